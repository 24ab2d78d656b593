"""Laying one picture exactly over another, from a rough guess."""

from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from inkling_vision.shrinking import scale_down

Bytes = NDArray[np.uint8]
Floats = NDArray[np.float32]
Matrix = NDArray[np.floating]

SIDES = (80, 320)
"""The sizes at which the guess is improved. At the first, it is off by no more than the tracker can follow."""
POINTS = 80
FEWEST_POINTS = 10
FAINTEST = 0.03
"""A corner is followed if it has this share of the strongest one's strength."""
TRACKED = 15
"""The side of the square that is followed about each point, in pixels."""
STRAY = 0.7
"""Pixels by which a point may disagree with the rest."""
AGREEING = 0.6
"""The least share of points that agree."""
GRAIN = 2.0
"""Grey levels of detail that compression adds or takes away."""


class Overlay(NamedTuple):
    moved: Bytes
    fixed: Bytes
    """RGB, at the resolution of the coarser picture, and cut to what both show."""
    motion: Matrix
    """From fractions of the fixed picture to those of the moved one."""


def estimate_window_motion(window: Matrix, anchor: Matrix) -> Matrix:
    """The motion that takes a window of the fixed picture, `anchor`, to one of the moved picture."""
    scale = (window[2:] - window[:2]) / (anchor[2:] - anchor[:2])
    return _affine(scale, window[:2] - scale * anchor[:2])


def align_pictures(moved: Bytes, fixed: Bytes, motion: Matrix) -> Overlay | None:
    """None if no one affine motion fits. Points are followed by Lucas and Kanade's method, on detail alone."""
    for side in SIDES:
        density = min(1, *(np.diag(motion)[:2] * _size(moved) / _size(fixed)), side / max(fixed.shape[:2]))
        target = scale_down(fixed, density)
        source = scale_down(moved, float(max(_size(target) / np.diag(motion)[:2] / _size(moved))))
        laid, inside = _warped(source, target, motion)
        if (step := _step(laid[inside], target[inside])) is None:
            return None
        to_part = _affine(np.ones(2), -np.array([inside[1].start, inside[0].start])) @ _to_pixels(target)
        motion = motion @ np.linalg.inv(to_part) @ step @ to_part
        if np.diag(motion).min() <= 0 or np.linalg.det(motion) <= 0:
            return None
    laid, inside = _warped(source, target, motion)
    return Overlay(laid[inside], target[inside], motion)


def extract_detail(rgb: Bytes) -> Floats:
    """Brightness without its broad shading, which edits change, and without the finest grain."""
    grey = cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY).astype(np.float32)
    return np.asarray(cv2.GaussianBlur(grey, (5, 5), 1) - cv2.blur(grey, (9, 9)))


def _step(moved: Bytes, fixed: Bytes) -> Matrix | None:
    if min(fixed.shape[:2]) < TRACKED:
        return None
    here, there = _evened(fixed), _evened(moved)
    spacing = np.sqrt(here.size / POINTS) / 2
    points = cv2.goodFeaturesToTrack(here, POINTS, FAINTEST, spacing, blockSize=5)
    if points is None or len(points) < FEWEST_POINTS:
        return np.eye(3)  # The guess stands, and it is exact for a picture that was only resized.
    found, _, _ = cv2.calcOpticalFlowPyrLK(here, there, points, points.copy(), winSize=(TRACKED, TRACKED), maxLevel=1)
    step, agreeing = cv2.estimateAffine2D(points, found, ransacReprojThreshold=STRAY, maxIters=50)
    return None if step is None or agreeing.mean() < AGREEING else np.vstack([step, [0, 0, 1]])


def _evened(rgb: Bytes) -> Bytes:
    """Detail at one contrast everywhere, since the tracker expects the same tones in both pictures."""
    levels = extract_detail(rgb)
    spread = np.sqrt(cv2.blur(levels * levels, (TRACKED, TRACKED)) + (2 * GRAIN) ** 2)
    return (128 + 40 * levels / spread).clip(0, 255).astype(np.uint8)


def _warped(source: Bytes, target: Bytes, motion: Matrix) -> tuple[Bytes, tuple[slice, slice]]:
    """`source` in the frame of `target`, and the part of that frame that it covers, less a rim that may be blurred."""
    height, width = target.shape[:2]
    mapping = (_to_pixels(source) @ motion @ np.linalg.inv(_to_pixels(target)))[:2]
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    laid = cv2.warpAffine(source, mapping, (width, height), flags=flags, borderMode=cv2.BORDER_REPLICATE)
    inner = np.sort(transform_corners(np.linalg.inv(motion)), axis=0)[1:3]
    (left, top), (right, bottom) = np.rint(inner.clip(0, 1) * (width, height)).astype(int)
    return np.asarray(laid, np.uint8), (slice(top + 2, max(bottom - 2, 0)), slice(left + 2, max(right - 2, 0)))


def transform_corners(motion: Matrix) -> Matrix:
    """Where the four corners of a frame go."""
    return (motion @ [[0, 1, 0, 1], [0, 0, 1, 1], [1, 1, 1, 1]])[:2].T


def _size(pixels: Bytes) -> Matrix:
    return np.array(pixels.shape[1::-1], float)


def _to_pixels(pixels: Bytes) -> Matrix:
    return _affine(_size(pixels), np.full(2, -0.5))


def _affine(scale: Matrix, shift: Matrix) -> Matrix:
    return np.array([[scale[0], 0, shift[0]], [0, scale[1], shift[1]], [0, 0, 1]])
