"""The small copies of a picture that its signatures share. Use them as `picture.shared(small)`."""

import cv2
import numpy as np
from numpy.typing import NDArray

from inkling_runtime.modes import WorkingCopy
from inkling_vision.shrinking import scale_down

Bytes = NDArray[np.uint8]

SMALL_SIDE = 256
GREY_SIDE = 128
TILES = 4
"""A side. With `GREY_SIDE`, that gives the tiles of 32 x 32 pixels of Duffing (1999)."""


def small(picture: WorkingCopy) -> Bytes:
    """RGB, in its own proportions, so that texture is judged at one scale whatever the file's size."""
    return scale_down(picture.pixels, SMALL_SIDE / max(picture.pixels.shape[:2]))


def grey(picture: WorkingCopy) -> Bytes:
    """Squashed to a square."""
    return squashed(np.asarray(cv2.cvtColor(picture.shared(small), cv2.COLOR_RGB2GRAY)), GREY_SIDE)


def squashed(pixels: Bytes, side: int) -> Bytes:
    return np.asarray(cv2.resize(pixels, (side, side), interpolation=cv2.INTER_AREA))


def tiled(square: NDArray[np.generic]) -> NDArray[np.generic]:
    """Tiles, row by row, x their height x their width."""
    side = len(square) // TILES
    return square.reshape(TILES, side, TILES, side).swapaxes(1, 2).reshape(-1, side, side)


def to_bytes(values: NDArray[np.floating]) -> Bytes:
    """From 0..1, as one row."""
    return np.rint(values.ravel().clip(0, 1) * 255).astype(np.uint8)
