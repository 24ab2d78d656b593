"""Small pictures in CIELAB."""

from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from inkling_runtime.modes import WorkingCopy
from inkling_vision.shrinking import shrunk

Floats = NDArray[np.float32]

SIDE = 80
"""Pictures and paintings are squashed to this square, which every method's grid divides."""


class Thumbnail(NamedTuple):
    rgb: Floats
    """SIDE x SIDE x 3, in 0..1."""
    lab: Floats


def thumbnail(picture: WorkingCopy) -> Thumbnail:
    """Use as `picture.shared(thumbnail)`."""
    rgb = np.divide(squash(picture.pixels, SIDE), 255, dtype=np.float32)
    return Thumbnail(rgb, to_lab(rgb))


def squash(pixels: NDArray[Any], side: int) -> NDArray[Any]:
    """The mean of each cell of a square grid."""
    # OpenCV averages only when neither axis grows, so a long strip takes two steps.
    small = shrunk(pixels, min(pixels.shape[0], side), min(pixels.shape[1], side))
    if small.shape[:2] == (side, side):
        return small
    return cv2.resize(small, (side, side), interpolation=cv2.INTER_NEAREST_EXACT)


def to_lab(rgb: Floats) -> Floats:
    """From sRGB in 0..1, along the last axis. Every result fits a signed byte."""
    return np.asarray(cv2.cvtColor(rgb.reshape(1, -1, 3), cv2.COLOR_RGB2Lab), np.float32).reshape(rgb.shape)


def to_bytes(values: NDArray[np.floating]) -> NDArray[np.int8]:
    return np.rint(values).astype(np.int8)
