"""The part of a photo that stands out, by minimum barrier distance (Zhang et al., 2015).

A pixel's barrier is the range of colour on the easiest path to it from the frame's edge. As in the paper it is
approximated by raster scans, summed over the CIELAB channels and weighted towards the middle; Otsu's threshold takes
the place of the paper's contrast stretch.
"""

import cv2
import numpy as np
from numba import njit
from numpy.typing import NDArray

from inkling_vision.raster import Mask, Pixels, blurred, resized, within

SIDE = 96
SCANS = 3
"""As in the paper."""


def salient(pixels: Pixels) -> Mask:
    small = blurred(within(pixels, SIDE), 0.8)
    barrier = sum(barriers(np.asarray(plane, np.uint8)) for plane in cv2.split(cv2.cvtColor(small, cv2.COLOR_RGB2Lab)))
    down, across = (np.linspace(-1, 1, side) ** 2 for side in small.shape[:2])
    weighted = blurred((barrier * (1 - (down[:, None] + across) / 4)).astype(np.float32), 1)
    levels = (weighted * (255 / max(float(weighted.max()), 1))).astype(np.uint8)
    threshold, _ = cv2.threshold(levels, 0, 255, cv2.THRESH_OTSU)
    return resized(levels, *pixels.shape[:2]) > threshold


@njit(cache=True, nogil=True)
def barriers(plane: Pixels) -> NDArray[np.int32]:
    height, width = plane.shape
    highest, lowest = plane.copy(), plane.copy()
    found = np.zeros((height, width), np.int32)
    found[1:-1, 1:-1] = 256
    for scan in range(SCANS):
        step = -1 if scan % 2 else 1
        for row in range(1, height - 1):
            y = row if step > 0 else height - 1 - row
            for column in range(1, width - 1):
                x = column if step > 0 else width - 1 - column
                for before in ((y - step, x), (y, x - step)):
                    high, low = max(highest[before], plane[y, x]), min(lowest[before], plane[y, x])
                    if high - low < found[y, x]:
                        found[y, x], highest[y, x], lowest[y, x] = high - low, high, low
    return found
