"""The middles of a drawing's lines, with their directions: dark or light, faint, grainy or crossing.

A line is a ridge of the second derivative across it (Steger, 1998). That is averaged along each of eight directions,
which beats down grain and gives both lines at a crossing. A filled area gives a ridge just inside its edge, which is
where a line that touches it would be.
"""

from functools import reduce
from typing import NamedTuple

import cv2
import numpy as np
from numba import njit
from numpy.typing import NDArray

from inkling_vision.raster import Map, Pixels, blurred, resized

DIRECTIONS = 8
"""Over half a turn, so that a cell's directions fit in a byte."""
SIGMA = 1.1
"""Parts lines that are four pixels apart."""
ALONG = 4
"""How many pixels are averaged to either side."""
MARGIN = ALONG + 2
ABOVE_GRAIN = 2.8
"""In deviations."""
FAINTEST, BESIDE_BOLD = 0.5, 0.12
"""A line must be about four grey levels deep, and have this share of the boldest lines' strength."""
SECOND = 0.45
"""A second direction at a point has this share of the first one's strength. Less is a ragged edge."""
SHORTEST, SURE = 14, 2.5
"""A piece's length times its strength over the threshold, which counts up to the second. Grain seldom makes more."""
BEND = 1.0
"""In directions: how far a line may turn from one pixel to the next."""
CLEAR, WORTH_HALVING = 6, 1.3
"""While the boldest lines stand fewer deviations than this above the grain, the picture is halved, if that
gains this factor."""
SMALLEST_HALF = 150

_ANGLES = np.arange(DIRECTIONS) * np.pi / DIRECTIONS
_COS, _SIN = np.cos(_ANGLES), np.sin(_ANGLES)
_STEERING = np.column_stack([_SIN**2, -2 * _SIN * _COS, _COS**2]).astype(np.float32)
_STEPS = np.round(np.arange(-ALONG, ALONG + 1)[:, None] * np.column_stack([_COS, _SIN])[:, None]).astype(np.int64)
_ACROSS = np.round(np.column_stack([-_SIN, _COS])).astype(np.int64)


class Ridges(NamedTuple):
    x: NDArray[np.int32]
    y: NDArray[np.int32]
    direction: NDArray[np.float32]
    """From 0 to DIRECTIONS, turning from the x axis towards the y axis."""
    strength: NDArray[np.float32]
    shape: tuple[int, int]
    """The height and width at which they were found."""


class _Look(NamedTuple):
    curvatures: NDArray[np.float32]
    strongest: Map
    grain: float
    bold: float


def inked(pixels: Pixels) -> Pixels:
    """Grey, with the lines darker than the paper."""
    grey = np.asarray(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), np.uint8)
    step = max(1, min(grey.shape) // 256)
    sample = cv2.blur(grey, (2, 2))[::step, ::step]
    marks = sample.astype(np.float32) - cv2.medianBlur(np.ascontiguousarray(sample), 21)
    return 255 - grey if np.mean(marks * marks * marks) > 0 else grey


def ridges(grey: Pixels) -> Ridges:
    grey, look = _clearest(grey)
    threshold = max(ABOVE_GRAIN * look.grain, BESIDE_BOLD * look.bold, FAINTEST)
    y, x = (each + MARGIN - 1 for each in np.nonzero(_inner(look.strongest, 1) > 0.8 * threshold))
    strengths = _strengths(look.curvatures, x, y)
    which, direction, strength = _peaks(
        strengths, reduce(np.maximum, strengths.T), x, y, *look.strongest.shape, threshold
    )
    x, y = x[which], y[which]
    pieces = lines_of(x, y, direction)
    kept = np.bincount(pieces, np.minimum(strength / threshold, SURE))[pieces] >= SHORTEST
    height, width = grey.shape
    x, y = (np.clip(each[kept] - MARGIN, 0, side - 1).astype(np.int32) for each, side in ((x, width), (y, height)))
    return Ridges(x, y, direction[kept], strength[kept], (height, width))


def _clearest(grey: Pixels) -> tuple[Pixels, _Look]:
    """Wide, soft lines stand out of the grain only in a smaller copy. Thin ones gain nothing there."""
    best = grey, _look(grey)
    while best[1].bold < CLEAR * best[1].grain and min(grey.shape) >= 2 * SMALLEST_HALF:
        grey = resized(grey, grey.shape[0] // 2, grey.shape[1] // 2)
        look = _look(grey)
        if look.bold * best[1].grain > WORTH_HALVING * best[1].bold * look.grain:
            best = grey, look
    return best


def _inner(plane: Map, beyond: int) -> Map:
    return plane[MARGIN - beyond : beyond - MARGIN, MARGIN - beyond : beyond - MARGIN]


def _look(grey: Pixels) -> _Look:
    smooth = blurred(np.pad(grey, MARGIN, "symmetric").astype(np.float32), SIGMA)
    curvatures, strongest = _curvatures(smooth)
    step = max(1, round(np.sqrt(grey.size) / 48))
    y, x = np.mgrid[: grey.shape[0] : step, : grey.shape[1] : step].reshape(2, -1) + MARGIN
    # The quietest direction is the one that hatching disturbs least.
    grain = 1.4826 * np.median(np.abs(_strengths(curvatures, x, y)), axis=0).min()
    # A drawing has at least enough line to cross it.
    some = _inner(strongest, 0)[::2, ::2]
    rank = max(some.size - 1 - max(grey.shape) // 2, 0)
    y, x = (2 * each + MARGIN for each in np.divmod(np.argpartition(some, rank, axis=None)[rank:], some.shape[1]))
    return _Look(curvatures, strongest, float(grain), float(np.median(_strengths(curvatures, x, y).max(axis=1))))


@njit(cache=True, nogil=True, fastmath=True)
def _curvatures(smooth: Map) -> tuple[NDArray[np.float32], Map]:
    """The Hessian's three entries, and its greater eigenvalue."""
    height, width = smooth.shape
    found, strongest = np.zeros((3, height, width), np.float32), np.zeros((height, width), np.float32)
    half, quarter = np.float32(0.5), np.float32(0.25)
    for y in range(1, height - 1):
        above, here, below = smooth[y - 1], smooth[y], smooth[y + 1]
        for x in range(width - 2):
            xx = here[x] + here[x + 2] - here[x + 1] - here[x + 1]
            yy = above[x + 1] + below[x + 1] - here[x + 1] - here[x + 1]
            xy = (above[x] + below[x + 2] - above[x + 2] - below[x]) * quarter
            found[0, y, x + 1], found[1, y, x + 1], found[2, y, x + 1] = xx, xy, yy
            strongest[y, x + 1] = (xx + yy) * half + np.sqrt((xx - yy) * (xx - yy) * quarter + xy * xy)
    return found, strongest


@njit(cache=True, nogil=True, fastmath=True)
def _strengths(curvatures: NDArray[np.float32], x: NDArray[np.intp], y: NDArray[np.intp]) -> NDArray[np.float32]:
    """Points x DIRECTIONS."""
    found = np.empty((len(x), DIRECTIONS), np.float32)
    for point in range(len(x)):
        for direction in range(DIRECTIONS):
            xx = xy = yy = np.float32(0)
            for step in range(2 * ALONG + 1):
                row = np.uint64(y[point] + _STEPS[direction, step, 1])
                column = np.uint64(x[point] + _STEPS[direction, step, 0])
                xx += curvatures[0, row, column]
                xy += curvatures[1, row, column]
                yy += curvatures[2, row, column]
            steered = _STEERING[direction, 0] * xx + _STEERING[direction, 1] * xy + _STEERING[direction, 2] * yy
            found[point, direction] = steered / (2 * ALONG + 1)
    return found


@njit(cache=True, nogil=True)
def _peaks(
    strengths: NDArray[np.float32],
    strongest: NDArray[np.float32],
    x: NDArray[np.intp],
    y: NDArray[np.intp],
    height: int,
    width: int,
    threshold: float,
) -> tuple[NDArray[np.int32], NDArray[np.float32], NDArray[np.float32]]:
    """The points and directions that are stronger than those beside them, in place and in direction."""
    numbers = np.zeros((height, width), np.int32)  # from 1
    for point in range(len(x)):
        numbers[y[point], x[point]] = point + 1
    most = len(x) * DIRECTIONS // 2
    which, directions, found = np.empty(most, np.int32), np.empty(most, np.float32), np.empty(most, np.float32)
    count = 0
    for point in range(len(x)):
        for direction in range(DIRECTIONS):
            own = strengths[point, direction]
            before, after = strengths[point, direction - 1], strengths[point, (direction + 1) % DIRECTIONS]
            if own <= threshold or own < SECOND * strongest[point] or own <= before or own < after:
                continue
            dx, dy = _ACROSS[direction]
            one, other = numbers[y[point] + dy, x[point] + dx] - 1, numbers[y[point] - dy, x[point] - dx] - 1
            if (one >= 0 and strengths[one, direction] >= own) or (other >= 0 and strengths[other, direction] > own):
                continue
            which[count], found[count] = point, own
            directions[count] = (direction + (after - before) / (2 * (2 * own - before - after))) % DIRECTIONS
            count += 1
    return which[:count], directions[:count], found[:count]


@njit(cache=True, nogil=True)
def lines_of(x: NDArray[np.intp], y: NDArray[np.intp], direction: NDArray[np.float32]) -> NDArray[np.intp]:
    """The first point of each point's line, for points in reading order. A speck beside a line is no part of it."""
    first = np.arange(len(x))
    above = 0
    for point in range(len(x)):
        while y[above] < y[point] - 1 or (y[above] < y[point] and x[above] < x[point] - 1):
            above += 1
        for other, step in ((above, 1), (point - 1, -1)):
            while 0 <= other < point and y[other] == y[point] - (step > 0) and abs(x[other] - x[point]) <= 1:
                turn = abs(direction[point] - direction[other])
                if min(turn, DIRECTIONS - turn) <= BEND:
                    one, two = _root(first, point), _root(first, other)
                    first[max(one, two)] = min(one, two)
                other += step
    for point in range(len(x)):
        first[point] = first[first[point]]
    return first


@njit
def _root(first: NDArray[np.intp], point: int) -> int:
    while first[point] != point:
        first[point] = first[first[point]]
        point = first[point]
    return point
