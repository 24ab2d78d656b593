"""The image distortion model (Keysers et al., 2007), with QUEST's settings: 32 x 32, warp range 2, local context 3.

Each pixel of the sketch moves, by up to two pixels each way, to where its 3 x 3 context differs least from the
picture's, and the squared differences are summed.

Departures: only drawn pixels are summed, since blank canvas says nothing; a move has a small price; and the two
channels hold the contour's direction as a doubled angle, where the paper has Sobel responses, whose sign a line lacks.
"""

from typing import NamedTuple

import cv2
import numpy as np
from numba import njit
from numpy.typing import NDArray

from inkling_edge.contours import Contours, contours
from inkling_edge.ink import sketch
from inkling_runtime.modes import ArrayMethod, Descriptor, Evidence, Parts
from inkling_vision.raster import blurred, grown, resized

SIZE = 32
WARP = 2
MOVES = 2 * WARP + 1
MOVE_COST = 5
"""For each squared pixel moved: about a twentieth of what it costs to find no line at all."""
PEAK = 7
"""The greatest length of a pixel's two channels. Both then fit one byte, as does a squared difference."""
GAIN = 20
"""Brings a straight line of about two thirds of full strength to PEAK."""
MARGIN = WARP + 1
PADDED = SIZE + 2 * MARGIN
LANES = 128
"""Pictures scored side by side: a whole number of unrolled vector steps, and few enough to stay in cache."""


class Template(NamedTuple):
    channels: NDArray[np.int16]
    """2 x SIZE x SIZE, each pixel at most PEAK long before rounding."""
    drawn: NDArray[np.bool_]


def channels(lines: Contours) -> NDArray[np.int16]:
    planes = cv2.polarToCart(lines.strength, 2 * lines.angle)
    cos, sin = (resized(blurred(plane, 2), SIZE, SIZE) for plane in planes)
    # The root of the strength, so that a faint contour is still a contour.
    length = np.hypot(cos, sin) + 1e-6
    return np.rint(np.stack([cos, sin]) * np.minimum(GAIN * np.sqrt(length), PEAK) / length).astype(np.int16)


def template(lines: Contours) -> Template:
    return Template(channels(lines), resized(lines.strength, SIZE, SIZE) > 0)


def pack(planes: NDArray[np.int16]) -> NDArray[np.uint8]:
    return ((planes[0] + PEAK) << 4 | (planes[1] + PEAK)).astype(np.uint8)


def distances(query: Template, pictures: NDArray[np.uint8]) -> NDArray[np.int32]:
    """The distance from the sketch to each packed picture (n x SIZE x SIZE). Beyond the frame, both are blank."""
    drawn, pictures = np.pad(query.drawn, 1), pictures.view()
    pictures.flags.writeable = False  # As the index is, or the kernel would be compiled twice.
    return _distances(np.pad(query.channels, ((0, 0), (1, 1), (1, 1))), drawn, grown(drawn, 1), pictures)


def _scan(query: Template, block: Parts) -> NDArray[np.float32]:
    """1 for the sketch itself, and 0 for a blank picture."""
    blank = distances(query, pack(np.zeros_like(query.channels))[None])[0]
    return (1 - distances(query, block["channels"]) / max(blank, 1)).astype(np.float32)


@njit(cache=True, nogil=True)
def _distances(
    query: NDArray[np.int16], drawn: NDArray[np.bool_], context: NDArray[np.bool_], pictures: NDArray[np.uint8]
) -> NDArray[np.int32]:
    """Pictures lie along the last axis, so that every inner loop is long, contiguous and narrow.

    A pixel's differences under all moves are worked out once, for the up to nine contexts that hold it.
    """
    totals = np.zeros((len(pictures) + LANES - 1) // LANES * LANES, np.int32)
    tile = np.zeros((3, PADDED, PADDED * LANES), np.uint8)
    tile[:2] = PEAK
    differences = np.empty((3, SIZE + 2, MOVES * MOVES * LANES), np.uint8)
    tile_pairs, difference_pairs = tile.view(np.uint16), differences.view(np.uint16)
    sums = np.empty(MOVES * MOVES * LANES, np.int16)
    best = np.empty(LANES, np.int16)
    for start in range(0, len(pictures), LANES):
        _interleave(pictures[start : start + LANES], tile)
        total = totals[start : start + LANES]
        for y in range(SIZE + 2):
            for x in range(SIZE + 2):
                if context[y, x]:
                    _differ(query[0, y, x], query[1, y, x], tile_pairs, y, x, difference_pairs[y % 3, x])
            for x in range(1, SIZE + 1):
                if y and drawn[y - 1, x]:
                    _sum_context(differences, x, sums)
                    _cheapest(sums, best)
                    for lane in range(len(total)):
                        total[lane] += best[lane]
    return totals[: len(pictures)]


@njit(inline="always")
def _interleave(pictures: NDArray[np.uint8], tile: NDArray[np.uint8]) -> None:
    """Fill the tile's planes: each channel plus PEAK, and the sum of their squares. Pixels move four at a time."""
    quads = pictures.reshape(len(pictures), SIZE * SIZE).view(np.uint32)
    columns = np.empty((SIZE * SIZE // 4, LANES + 16), np.uint32)  # Rows a power of two apart would fight for cache.
    for lane in range(len(pictures)):
        for i in range(len(columns)):
            columns[i, lane] = quads[lane, i]
    packed = np.empty(SIZE * LANES, np.uint8)
    for y in range(SIZE):
        for x in range(SIZE):
            for lane in range(LANES):
                packed[x * LANES + lane] = columns[(y * SIZE + x) >> 2, lane] >> np.uint32(8 * (x & 3))
        row = y + MARGIN
        for i in range(SIZE * LANES):
            cos, sin, at = packed[i] >> 4, packed[i] & 15, MARGIN * LANES + i
            tile[0, row, at], tile[1, row, at] = cos, sin
            tile[2, row, at] = (cos - PEAK) ** 2 + (sin - PEAK) ** 2


@njit(inline="always")
def _differ(cos: int, sin: int, tile: NDArray[np.uint16], y: int, x: int, out: NDArray[np.uint16]) -> None:
    """|p - q|^2 as |p|^2 - 2 p.q + |q|^2, for two pictures in each number.

    The formula is linear in the tile's planes and each result fits its byte, so the two do not disturb each other.
    """
    constant = (cos * cos + sin * sin + 2 * PEAK * (cos + sin)) * 0x0101
    span, first = MOVES * LANES // 2, np.uintp(x * LANES // 2)
    for down in range(MOVES):
        row = np.uintp(y + down)
        for i in range(span):
            at = first + np.uintp(i)
            out[down * span + i] = tile[2, row, at] - 2 * cos * tile[0, row, at] - 2 * sin * tile[1, row, at] + constant


@njit(inline="always")
def _sum_context(differences: NDArray[np.uint8], x: int, sums: NDArray[np.int16]) -> None:
    for i in range(len(sums)):
        total = 0
        for row in range(3):
            total += differences[row, x - 1, i] + differences[row, x, i] + differences[row, x + 1, i]
        sums[i] = total


@njit(inline="always")
def _cheapest(sums: NDArray[np.int16], best: NDArray[np.int16]) -> None:
    best[:] = np.iinfo(np.int16).max
    for move in range(MOVES * MOVES):
        price = MOVE_COST * ((move // MOVES - WARP) ** 2 + (move % MOVES - WARP) ** 2)
        for lane in range(LANES):
            best[lane] = min(best[lane], np.int16(sums[move * LANES + lane] + price))


IDM = ArrayMethod(
    name="idm",
    summary="Lets each bit of a stroke move a little to meet a contour that runs the same way.",
    descriptor=Descriptor("idm", 1, lambda picture: {"channels": pack(channels(picture.shared(contours)))}),
    prepare=lambda query, _: template(query.shared(sketch)),
    scan=_scan,
    evidence=Evidence(threshold=0.83, scale=0.07),
)
