"""Laying a query over a picture where its points were found, to compare their pixels."""

import cv2
import numpy as np
from cv2.typing import MatLike
from numpy.typing import NDArray

from inkling_keypoint.points import Floats, resized
from inkling_keypoint.views import UNIT_SQUARE

SIDE = 96
"""What both show is compared at no more than the area of a square of this side."""
SMALLEST = 32
"""Narrower patches are often alike by chance."""
MARGIN = 8
"""Pixels around the place, in which the fit may move."""
RIM = 2
"""The query's outermost pixels are left out, since their detail depends on what lies beyond."""
BROAD = 3.0
"""Shading broader than this many pixels is taken out: it changes with the light, and all horizons share it."""
FAINT = 2.0
"""Levels of grey that are noise, and are not amplified."""
STEPS = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 8, 1e-3)


def likeness(query: MatLike, picture: MatLike, homography: NDArray[np.float64]) -> float:
    """The correlation of two grey pictures' detail, after the fit of Evangelidis and Psarakis (2008).

    It runs from 0, for what a wrong place would give, to 1.
    `homography` is from fractions of the query to fractions of the picture. NaN if the place is too small to tell.
    """
    onto = np.diag([*picture.shape[::-1], 1]) @ homography
    corners = cv2.perspectiveTransform(UNIT_SQUARE[None, :, :2], onto)[0]
    left, top = np.floor(corners.min(axis=0)).clip(0).astype(int)
    right, bottom = np.ceil(corners.max(axis=0)).clip(0).astype(int)
    patch = picture[top:bottom, left:right]
    extent = np.linalg.norm(corners[[1, 3]] - corners[0], axis=1)
    shrink = min(1, SIDE / np.sqrt(max(min(patch.size, extent.prod()), 1)), np.sqrt(query.size / extent.prod()))
    if min(*patch.shape, *extent) * shrink < SMALLEST:
        return np.nan
    template = resized(np.asarray(patch, np.uint8), shrink)
    size = np.minimum(np.ceil(extent * shrink), query.shape[::-1]).astype(int)
    small = cv2.resize(query, size, interpolation=cv2.INTER_AREA)

    # Onto a canvas that holds the template with a margin. OpenCV counts from the middle of the first pixel.
    onto = np.diag([*np.divide(template.shape, patch.shape)[::-1], 1]) @ _shift(-left, -top) @ onto
    onto = (
        _shift(MARGIN - 0.5, MARGIN - 0.5) @ onto @ np.diag([*(1 / np.array(small.shape[::-1])), 1]) @ _shift(0.5, 0.5)
    )
    canvas = template.shape[1] + 2 * MARGIN, template.shape[0] + 2 * MARGIN
    laid = cv2.warpPerspective(small, onto, canvas, flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REFLECT)
    covered = cv2.warpPerspective(np.pad(np.ones_like(small[RIM:-RIM, RIM:-RIM]), RIM), onto, canvas)
    if np.count_nonzero(covered) < SMALLEST**2:
        return np.nan
    start = _shift(MARGIN, MARGIN).astype(np.float32)
    detail = _detail(template)
    try:
        alike = cv2.findTransformECC(detail, _detail(laid), start, cv2.MOTION_HOMOGRAPHY, STEPS, covered, 3)[0]
    except cv2.error:  # its way of saying that the two are unalike
        return 0.0
    return max(1 - (1 - alike) / (1 - _sameness(detail)), 0.0)


def _sameness(detail: Floats) -> float:
    """How well a patch fits itself in the wrong place. Lines of text, or stripes, fit any others that well."""
    fits = cv2.matchTemplate(detail, detail[MARGIN:-MARGIN, MARGIN:-MARGIN], cv2.TM_CCOEFF_NORMED)
    fits[1:-1, 1:-1] = 0
    return min(float(fits.max()), 0.99)


def _shift(x: float, y: float) -> NDArray[np.float64]:
    return np.array([[1.0, 0, x], [0, 1, y], [0, 0, 1]])


def _detail(grey: MatLike) -> Floats:
    """With the same contrast everywhere, so that one bright edge does not decide."""
    levels = grey.astype(np.float32)
    detail = cv2.GaussianBlur(levels, (0, 0), 0.6) - cv2.GaussianBlur(levels, (0, 0), BROAD)
    return np.asarray(detail / np.sqrt(cv2.GaussianBlur(detail**2, (0, 0), 2 * BROAD) + FAINT**2), np.float32)
