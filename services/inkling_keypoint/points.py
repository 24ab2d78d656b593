"""Points of interest: choosing among them, and keeping their places in four bytes."""

from collections.abc import Callable
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Pixels = NDArray[np.uint8]

SMALLEST_SIDE = 16
"""A picture that is narrower has no room for a point's surroundings."""
CELLS = 6
"""Points compete within the cells of a grid with this many a side."""
CROWDING = 1.1
"""The n-th strongest point of a cell has its strength divided by n to this power."""
LARGENESS = 0.3
"""A point's strength is multiplied by its size to this power, since large points outlast blur and shrinking."""
SIZE_STEP = 1 / 32
"""Of the logarithm of a size, as it is stored."""
TURN_STEP = 2 * np.pi / 256


class Points(NamedTuple):
    places: Floats
    """n x 4: x and y in pixels, the logarithm of the size, and the direction in radians from x towards y."""
    vectors: Floats
    """What each looks like."""


Detector = Callable[[Pixels, int], Points]
"""At most so many points of an RGB picture, the best first. Some may then come again, turned another way."""


def resized(pixels: Pixels, scale: float) -> Pixels:
    height, width = pixels.shape[:2]
    size = max(round(width * scale), 1), max(round(height * scale), 1)
    if scale == 1:
        return pixels
    if scale > 1:
        return np.asarray(cv2.resize(pixels, size, interpolation=cv2.INTER_CUBIC))
    if scale > 1 / 4:  # OpenCV halves several times as fast as it shrinks by any other factor.
        pixels = np.asarray(cv2.resize(pixels, (2 * size[0], 2 * size[1]), interpolation=cv2.INTER_LINEAR))
    return np.asarray(cv2.resize(pixels, size, interpolation=cv2.INTER_AREA))


def grey(pixels: Pixels) -> Pixels:
    return np.asarray(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY))


def strongest(places: Floats, responses: Floats, shape: tuple[int, ...], count: int) -> NDArray[np.intp]:
    """Which points to keep, the best first, so that a crop of a quiet corner still holds some."""
    strength = responses * np.exp(LARGENESS * places[:, 2])
    cell = (places[:, 1::-1] * CELLS / shape[:2]).astype(np.intp).clip(0, CELLS - 1) @ [CELLS, 1]
    order = np.argsort(-strength, kind="stable")
    return order[np.argsort(-strength[order] / (1 + earlier(cell[order])) ** CROWDING, kind="stable")[:count]]


def earlier(groups: NDArray[np.integer]) -> NDArray[np.intp]:
    """For each entry, how many before it are of the same group. Groups are numbered below 65,536."""
    order = np.argsort(groups.astype(np.uint16), kind="stable")  # a radix sort
    counts = np.empty_like(order)
    counts[order] = np.arange(len(order)) - np.searchsorted(groups[order], groups[order])
    return counts


def packed(places: Floats, frame: NDArray[np.uint16]) -> NDArray[np.uint8]:
    """`frame` is the picture's width and height."""
    steps = np.floor(places / _steps(frame))
    steps[:, 3] %= 256
    return steps.clip(0, 255).astype(np.uint8)


def unpacked(places: NDArray[np.uint8], frame: NDArray[np.uint16]) -> Floats:
    return (places + np.float32(0.5)) * _steps(frame)


def _steps(frame: NDArray[np.uint16]) -> Floats:
    return np.array([*frame / 256, SIZE_STEP, TURN_STEP], np.float32)
