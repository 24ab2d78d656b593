"""The first pass: where a coarse copy of the detail finds lines of the right directions, at every size and angle.

It follows LINE-2D (Hinterstoisser et al., 2012): each direction has a map of how well a point would fit in each cell,
and a pose's score in all places at once is a sum of shifted maps, a byte for each place.
"""

import math
from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

from inkling_shape.spot.detail import Detail, Points
from inkling_shape.spot.ridges import DIRECTIONS
from inkling_shape.spot.sheet import Sheet

Bytes = NDArray[np.uint8]
Places = NDArray[np.float32]
"""Rows of x, y and size in the sheet's cells, angle, flip and score."""

SPAN = 12
"""The least size of a square detail, in a level's cells. A slender one gets more, or its sides would merge."""
LEVEL = math.sqrt(2)
PROBES = 32
ANY, PLAIN, CLOSE = 3, 2, 2
"""A probe's points for a line within a cell of it, for that not being hatching, and for its lying in the probe's cell.
All the probes' together must fit in a byte."""
FULL = PROBES * (ANY + PLAIN + CLOSE)
LEAST = round(0.58 * FULL)
GLANCED = 8
"""Most poses are given up in most places after so many probes."""
LANES, CHUNK = 64, 32
"""Places that are scored side by side, and how many such runs stay in the processor's nearest cache for all poses."""


class Poses(NamedTuple):
    """In groups of a quarter turn. Each group proposes its own places, since a detail may look much alike in two."""

    shifts: NDArray[np.int64]
    """Groups x poses x PROBES x 3: each probe's x and y in cells, and its pair of directions."""
    settings: NDArray[np.float32]
    """Groups x poses x 3: the size in cells, the angle, and -1 for the mirror image or else 1."""
    reach: int
    span: float


def poses_of(detail: Detail, *, mirrored: bool) -> Poses:
    slender = 1 / max(min(detail.width, detail.height), 1 / 8)
    span = SPAN * slender ** (1 / 3)
    # Steps of size and angle that move the detail's ends by about a cell and a half.
    sizes, angles = round(span / 6), round(span / 2)
    settings = np.array(
        [
            [
                (span * LEVEL ** (size / sizes), (quarter + angle / angles) * np.pi / 2, flip)
                for size in range(sizes)
                for angle in range(angles)
            ]
            for quarter, flip in _distinct(detail.points, (1, -1) if mirrored else (1,))
        ]
    )
    size, angle, flip = np.moveaxis(settings, 2, 0)[..., None]
    places, directions = _moved(detail.probes[:PROBES], angle, flip)
    shifts = np.stack(
        [(places * size).real.round(), (places * size).imag.round(), np.floor(directions) % DIRECTIONS], -1
    )
    return Poses(shifts.astype(np.int64), settings.astype(np.float32), int(np.abs(shifts[..., :2]).max()) + 1, span)


def _moved(
    points: Points, angle: NDArray[np.float64] | float, flip: NDArray[np.float64] | int
) -> tuple[NDArray[np.complex128], NDArray[np.float64]]:
    x, y, direction = points.T
    return (flip * x + 1j * y) * np.exp(1j * angle), flip * direction + angle * DIRECTIONS / np.pi


def _distinct(points: Points, flips: tuple[int, ...]) -> list[tuple[int, int]]:
    """The quarter turns and flips that do not repeat an earlier one, as they do for a symmetric detail."""
    kept: dict[tuple[int, int], NDArray[np.complex128]] = {}
    for flip in flips:
        for quarter in range(4):
            places = _moved(points[:: len(points) // 1500 + 1], quarter * np.pi / 2, flip)[0]
            if all(np.quantile(np.abs(places[::7, None] - each).min(axis=1), 0.97) > 0.025 for each in kept.values()):
                kept[quarter, flip] = places
    return list(kept)


def cells(sheet: Sheet, poses: Poses, finest: float) -> list[float]:
    """Each level's. The small maps come first, so that the large ones have a high score to beat."""
    levels = math.floor(math.log(1.1 * max(sheet.height, sheet.width) / (finest * poses.span), LEVEL)) + 1
    return [finest * LEVEL**level for level in reversed(range(levels))]


def proposals(sheet: Sheet, poses: Poses, finest: float, most: int, slack: int) -> Places:
    """The best places, first the best.

    A pose is given up where its first few probes score `slack` less than their share of what it takes to be kept.
    """
    # Each place that is kept beats the last of the best so far, whose score can rise only so often.
    found, count = np.empty((most * (FULL + 1 - LEAST), 6), np.float32), 0
    tally = np.zeros(FULL + 2, np.int64)
    for cell in cells(sheet, poses, finest):
        count = _sweep(*fits_of(sheet, cell, poses.reach), poses, cell, most, slack, tally, found, count)
    return found[np.argsort(-found[:count, 5], kind="stable")[:most]]


@njit(cache=True, nogil=True)
def fits_of(sheet: Sheet, cell: float, reach: int) -> tuple[Bytes, int, int]:
    """For each pair of neighbouring directions, a probe's points in each cell; the maps lie end to end.

    It also gives the length of a row, and how many cells there are between the margins.
    """
    stride = int(sheet.width / cell) + 2 + reach
    first, places = reach * (stride + 1), (int(sheet.height / cell) + 1) * stride
    length = places + 2 * first + LANES
    corners, close = np.zeros(length + stride + 1, np.uint16), np.zeros(length, np.uint8)
    scale = np.float32(2 / cell)
    for i in range(len(sheet.x)):
        x, y = int((sheet.x[i] + np.float32(0.5)) * scale), int((sheet.y[i] + np.float32(0.5)) * scale)
        corners[np.uint64(first + (y + 1 >> 1) * stride + (x + 1 >> 1))] |= sheet.lines[i] | sheet.plain[i] << 8
        close[np.uint64(first + (y >> 1) * stride + (x >> 1))] |= sheet.plain[i]
    lines, plain, below = np.zeros(length, np.uint8), np.zeros(length, np.uint8), corners[stride:]
    for i in range(length):
        around = np.uint16(corners[i] | corners[i + 1] | below[i] | below[i + 1])
        lines[i], plain[i] = around & 255, around >> 8
    fits = np.zeros(DIRECTIONS * length, np.uint8)
    for direction in range(DIRECTIONS):
        pair = np.uint8(1 << direction | 1 << (direction + 1) % DIRECTIONS)
        its = fits[direction * length :]
        for i in range(length):
            its[i] = ANY * (lines[i] & pair != 0) + PLAIN * (plain[i] & pair != 0) + CLOSE * (close[i] & pair != 0)
    return fits, stride, places


@njit(cache=True, nogil=True)
def _sweep(
    fits: Bytes,
    stride: int,
    places: int,
    poses: Poses,
    cell: float,
    most: int,
    slack: int,
    tally: NDArray[np.int64],
    found: Places,
    count: int,
) -> int:
    """Adds each group's peaks to the `count` that are `found`, if they are among the `most` best, and gives the count.

    `tally` says how many have each score or more.
    """
    shifts, least, blocks = poses.shifts, LEAST, (places + LANES - 1) // LANES
    # Unsigned, or every index would be checked for counting from the end.
    starts = np.zeros(shifts.shape[1] * PROBES, np.uint64)
    margin = stride + 1
    best, which = np.zeros(blocks * LANES + 2 * margin, np.uint8), np.zeros(blocks * LANES, np.uint8)
    sums, touched = np.zeros(LANES, np.uint8), np.zeros(blocks, np.uint8)
    while tally[least] >= most:
        least += 1
    for group in range(len(shifts)):
        gate = np.uint8(max(least * GLANCED // PROBES - slack, 0))
        for pose in range(shifts.shape[1]):
            its = starts[pose * PROBES :]
            for probe in range(PROBES):
                x, y, pair = shifts[group, pose, probe, 0], shifts[group, pose, probe, 1], shifts[group, pose, probe, 2]
                its[probe] = pair * (len(fits) // DIRECTIONS) + (y + poses.reach) * stride + x + poses.reach
        for chunk in range(0, blocks, CHUNK):
            for pose in range(shifts.shape[1]):
                its = starts[pose * PROBES :]
                for block in range(chunk, min(chunk + CHUNK, blocks)):
                    at = np.uint64(block * LANES)
                    if not _any_reaches(fits, at, its, GLANCED, gate):
                        continue
                    if not _any_reaches(fits, at, its, PROBES, np.uint8(least)):
                        continue
                    touched[block] = 1
                    for i in range(LANES):
                        sums[i] = _sum(fits, at + np.uint64(i), its, PROBES)
                    its_best, its_which = best[block * LANES + margin :], which[block * LANES :]
                    for i in range(len(sums)):
                        score, so_far, its_pose = (
                            sums[i],
                            its_best[i],
                            its_which[i],
                        )  # read first, or it is not vectorised
                        its_which[i] = np.uint8(pose) if score > so_far else its_pose
                        its_best[i] = max(score, so_far)
        for block in range(blocks):
            for place in range(block * LANES, min((block + touched[block]) * LANES, places)):
                score = best[np.uint64(place + margin)]
                if score < least or not _is_peak(best, place + margin, stride):
                    continue
                setting = poses.settings[group, which[place]]
                found[count, 0], found[count, 1] = (place % stride + 0.5) * cell, (place // stride + 0.5) * cell
                found[count, 2], found[count, 3] = setting[0] * cell, setting[1]
                found[count, 4], found[count, 5] = setting[2], score
                count += 1
                for lower in range(least, score + 1):
                    tally[lower] += 1
                while tally[least] >= most:
                    least += 1
        for i in range(len(best)):
            best[i] = 0
        for i in range(blocks):
            touched[i] = 0
    return count


@njit(inline="always")
def _any_reaches(fits: Bytes, at: np.uint64, starts: NDArray[np.uint64], probes: int, least: np.uint8) -> bool:
    """Whether so many probes score this much in any of LANES places. It writes nothing, so it stays in registers."""
    reached = False
    for i in range(LANES):
        reached |= _sum(fits, at + np.uint64(i), starts, probes) >= least
    return reached


@njit(inline="always")
def _sum(fits: Bytes, at: np.uint64, starts: NDArray[np.uint64], probes: int) -> np.uint8:
    total = np.uint8(0)
    for probe in range(probes):
        total = np.uint8(total + fits[at + starts[probe]])
    return total


@njit
def _is_peak(scores: Bytes, at: int, stride: int) -> bool:
    before = max(scores[at - 1], scores[at - stride - 1], scores[at - stride], scores[at - stride + 1])
    after = max(scores[at + 1], scores[at + stride - 1], scores[at + stride], scores[at + stride + 1])
    return before < scores[at] and after <= scores[at]
