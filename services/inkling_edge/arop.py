"""Angular radial orientation partitioning of global and salient contour maps (Zhang et al., 2016).

The global map holds every contour, where it lies in the frame. The salient map holds those within the rectangle round
the salient regions, and is compared with the rectangle round the strokes, so it forgives the subject's place and size.

This follows the account in Khan and Loganathan's survey. The contour detector, the numbers of bins and the use of
correlation are ours, as is partitioning each rectangle rather than the frame, which measured better.
"""

import cv2
import numpy as np
from numpy.typing import NDArray

from inkling_edge import histogram
from inkling_edge.contours import SIDE, Contours, contours
from inkling_edge.ink import sketch
from inkling_edge.saliency import saliency
from inkling_runtime.modes import ArrayMethod, Descriptor, Evidence, NoOptions, Parts, Query, WorkingCopy
from inkling_vision.partition import angular_radial
from inkling_vision.raster import Mask, Pixels, resized, without_specks

ANGLES, DIRECTIONS = 12, 8
GLOBAL_RADII, SALIENT_RADII = 4, 3
FRAME = angular_radial(SIDE, SIDE, ANGLES, GLOBAL_RADII)
RECTANGLE = angular_radial(SIDE, SIDE, ANGLES, SALIENT_RADII)
SALIENT = 0.35
"""The survey reports the best matches at thresholds of 0.3 to 0.5."""
SALIENT_SHARE = 1 / 3
SMALLEST_REGION = 2
"""In cells of the saliency map."""


def salient_area(pixels: Pixels) -> Mask:
    """SIDE x SIDE: the salient regions, or the whole frame if there are none."""
    regions = without_specks(saliency(pixels) >= SALIENT, SMALLEST_REGION)
    return resized(regions.astype(np.float32), SIDE, SIDE) > 0.25 if regions.any() else np.ones((SIDE, SIDE), bool)


def _patterns(lines: Contours, subject: Mask) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    x, y, across, down = cv2.boundingRect(subject.view(np.uint8))
    box = np.s_[y : y + down, x : x + across]
    rows, columns = (((np.arange(length) + 0.5) * SIDE / length).astype(np.intp) for length in (down, across))
    salient = Contours(lines.strength[box], lines.angle[box])
    return (
        histogram.pattern(histogram.votes(lines, FRAME, ANGLES * GLOBAL_RADII, DIRECTIONS)),
        histogram.pattern(histogram.votes(salient, RECTANGLE[rows][:, columns], ANGLES * SALIENT_RADII, DIRECTIONS)),
    )


def _extract(picture: WorkingCopy) -> Parts:
    return histogram.packed(np.concatenate(_patterns(picture.shared(contours), salient_area(picture.pixels))))


def _prepare(query: Query, _: NoOptions) -> NDArray[np.float32]:
    lines = query.shared(sketch)
    whole, subject = _patterns(lines, lines.strength > 0)
    return np.concatenate([(1 - SALIENT_SHARE) * whole, SALIENT_SHARE * subject])


AROP = ArrayMethod(
    name="arop",
    summary="Which way the edges run in each sector, in the whole picture and in what stands out of it.",
    descriptor=Descriptor("arop", 1, _extract),
    prepare=_prepare,
    scan=histogram.correlations,
    evidence=Evidence(threshold=0.65, scale=0.07),
)
