"""What is kept of a drawing: a grid whose cells say in which directions lines cross them, and which are hatching."""

import zlib
from typing import NamedTuple

import cv2
import numpy as np
from numba import njit
from numpy.typing import NDArray

from inkling_runtime.modes import Descriptor, Index, Parts, WorkingCopy
from inkling_runtime.modes.blocks import STARTS
from inkling_shape.spot.hatching import CELL, hatching
from inkling_shape.spot.ridges import DIRECTIONS, Ridges, inked, ridges
from inkling_vision.linework import is_line_drawing
from inkling_vision.raster import within

Bits = NDArray[np.uint8]
"""A bit for each direction."""

SMALL = 400
"""A drawing with no longer side than this is doubled, or its details would be only a few cells across."""
TINY = 32
MOST_POINTS = 300_000
"""Ten times a floor plan's. It bounds the time that any one picture can take."""


class Sheet(NamedTuple):
    x: NDArray[np.int32]
    y: NDArray[np.int32]
    lines: Bits
    plain: Bits
    """The lines that are not hatching."""
    height: int
    width: int


def _grid(found: Ridges, which: NDArray[np.bool_] | slice) -> Bits:
    cells = np.zeros([-(-side // CELL) for side in found.shape], np.uint8)
    bits = (1 << (found.direction[which].round().astype(np.intp) % DIRECTIONS)).astype(np.uint8)
    np.bitwise_or.at(cells, (found.y[which] // CELL, found.x[which] // CELL), bits)
    return cells


def _extract(picture: WorkingCopy) -> Parts:
    pixels = picture.pixels
    if min(pixels.shape[:2]) < TINY or not is_line_drawing(pixels):
        return {"size": np.zeros(2, np.int32), "packed": np.empty(0, np.uint8)}
    grey = inked(pixels)
    if max(grey.shape) <= SMALL:
        grey = np.asarray(cv2.resize(grey, None, fx=2, fy=2, interpolation=cv2.INTER_CUBIC), np.uint8)
    while len((found := ridges(grey)).x) > MOST_POINTS:
        grey = within(grey, round(0.7 * max(grey.shape)))
    return packed(_grid(found, slice(None)), _grid(found, ~hatching(found)))


def packed(cells: Bits, plain: Bits) -> Parts:
    """The gaps between marked cells and their two bytes, deflated. Blank cells break up gaps too long for a byte."""
    listed = cells.ravel() > 0
    listed[::255] = listed.any()
    places = np.flatnonzero(listed)
    planes = np.array([np.diff(places, prepend=0), cells.ravel()[places], plain.ravel()[places]], np.uint8)
    data = zlib.compress(planes.tobytes()) if len(places) else b""
    return {"size": np.array(cells.shape, np.int32), "packed": np.frombuffer(data, np.uint8)}


def unpacked(size: NDArray[np.int32], data: NDArray[np.uint8]) -> Sheet:
    height, width = size.tolist()
    x, y, lines, plain = _marked(np.frombuffer(zlib.decompress(data.data), np.uint8).reshape(3, -1), width)
    return Sheet(x, y, lines, plain, height, width)


@njit(cache=True, nogil=True)
def _marked(planes: NDArray[np.uint8], width: int) -> tuple[NDArray[np.int32], NDArray[np.int32], Bits, Bits]:
    most = planes.shape[1]
    xs, ys = np.empty(most, np.int32), np.empty(most, np.int32)
    lines, plain = np.empty(most, np.uint8), np.empty(most, np.uint8)
    x = y = count = 0
    for i in range(most):
        x += planes[0, i]
        while x >= width:
            x, y = x - width, y + 1
        if planes[1, i]:
            xs[count], ys[count], lines[count], plain[count] = x, y, planes[1, i], planes[2, i]
            count += 1
    return xs[:count], ys[:count], lines[:count], plain[:count]


def _drawn(block: Parts) -> Parts:
    """Searching a drawing takes far longer than reading it from the catalog, so the index only says which they are."""
    return {"drawn": np.diff(block[STARTS]) > 0}


LINES = Descriptor("shape-lines", 1, _extract, listed=("packed",), detailed=True, index=Index(_drawn))
