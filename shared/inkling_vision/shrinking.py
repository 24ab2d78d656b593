"""Shrinking a picture to a small one, several times as fast as OpenCV does."""

from typing import Any

import cv2
import numpy as np
from numba import njit
from numpy.typing import NDArray

WORTHWHILE = 3
"""With fewer rows than this to a new one, OpenCV is about as quick."""


def shrunk(pixels: NDArray[Any], height: int, width: int) -> NDArray[Any]:
    """`cv2.INTER_AREA` to a size that is no larger, and quicker for bytes, though a tie may round the other way.

    OpenCV goes along each row first, which cannot be vectorised. Here it is left only the new rows to do.
    """
    if pixels.dtype != np.uint8 or len(pixels) < WORTHWHILE * height:
        return cv2.resize(pixels, (width, height), interpolation=cv2.INTER_AREA)
    rows = np.ascontiguousarray(pixels).reshape(len(pixels), -1)
    rows.flags.writeable = False  # one signature for any picture
    means = _row_means(rows, height).reshape(height, *pixels.shape[1:])
    return np.rint(cv2.resize(means, (width, height), interpolation=cv2.INTER_AREA)).astype(np.uint8)


def scale_down(pixels: NDArray[np.uint8], scale: float) -> NDArray[np.uint8]:
    """Return `pixels` resized by the factor `scale`, or unchanged if `scale` is 1 or more."""
    if scale >= 1:
        return pixels
    height, width = (max(round(side * scale), 1) for side in pixels.shape[:2])
    return shrunk(pixels, height, width)


@njit(cache=True, nogil=True)
def _row_means(rows: NDArray[np.uint8], height: int) -> NDArray[np.float32]:
    count = len(rows)
    means, sums = np.empty((height, rows.shape[1]), np.float32), np.empty(rows.shape[1], np.int32)
    for new in range(height):
        # In units of which an old row is `height` high, and a new one `count`.
        top, bottom = new * count, (new + 1) * count
        sums[:] = 0
        for old in range(top // height, -(-bottom // height)):
            overlap, row = np.int32(min(bottom, (old + 1) * height) - max(top, old * height)), rows[old]
            for i in range(len(sums)):
                sums[i] += overlap * np.int32(row[i])
        for i in range(len(sums)):
            means[new, i] = np.float32(sums[i]) / np.float32(count)
    return means
