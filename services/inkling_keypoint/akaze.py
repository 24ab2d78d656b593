"""AKAZE (Alcantarilla, Nuevo and Bartoli, 2013), in place of SURF, which OpenCV's wheels leave out.

Departure: its 486 bits are not compared as they are, but go through a vocabulary like any other descriptor.
"""

from collections.abc import Sequence

import cv2
import numpy as np

from inkling_keypoint.kind import Kind
from inkling_keypoint.method import method
from inkling_keypoint.points import SMALLEST_SIDE, Floats, Pixels, Points, grey, strongest

BITS = 486
RESPONSE = 2e-5
"""A fiftieth of the usual threshold, which leaves soft pictures with no points."""
BORDER = 32
"""AKAZE finds nothing this near the edge, which would be most of a small crop, so the edge is drawn out."""


def detect(pixels: Pixels, count: int) -> Points:
    """Only the strongest points are described."""
    finder, shape = cv2.xfeatures2d.AKAZE.create(threshold=RESPONSE, nOctaveLayers=3), pixels.shape[:2]
    padded = np.pad(grey(pixels), BORDER, "edge")
    if min(shape) >= SMALLEST_SIDE and (found := finder.detect(padded)):
        table = _table(found)
        inside = np.flatnonzero(((table[:, 1::-1] > 0) & (table[:, 1::-1] < shape)).all(axis=1))
        chosen = inside[strongest(table[inside], table[inside, 4], shape, count)]
        kept, described = finder.compute(padded, [found[i] for i in chosen])
        if kept:
            bits = np.unpackbits(np.asarray(described, np.uint8), axis=1, count=BITS, bitorder="little")
            return Points(np.ascontiguousarray(_table(kept)[:, :4]), bits.astype(np.float32))
    return Points(np.empty((0, 4), np.float32), np.empty((0, BITS), np.float32))


def _table(found: Sequence[cv2.KeyPoint]) -> Floats:
    table = np.array([(*point.pt, point.size, point.angle, point.response) for point in found], np.float32)
    table[:, :2] += 0.5 - BORDER  # OpenCV counts from the middle of the first pixel
    table[:, 2], table[:, 3] = np.log(table[:, 2]), np.radians(table[:, 3])
    return table


KIND = Kind(name="akaze", version=2, detect=detect, side=480, kept=750, least=10.5, threshold=6.0)
AKAZE = method(KIND, "AKAZE points, which stand in for SURF's. They are worse than SIFT's on small crops.")
