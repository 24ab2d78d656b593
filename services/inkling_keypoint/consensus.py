"""Geometric verification: the largest set of a picture's matches that one affine map explains.

One match, having a place, a size and a direction, proposes a whole map, which is then refitted to the matches that
agree with it (Philbin et al., 2007). Nothing is random. The score is that of Al Kabary et al. (2013) against
many-to-one matches, I + I / Q, for Q matches that agree and reach I distinct points.

Departures: in the first term a point counts from 0 to 1, by its surprise and by how well it fits. A match that fails
Lowe's ratio test is not dropped, which would lose facades and fabrics, but shares its weight with its rivals.
"""

from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

from inkling_keypoint.matching import POINT_BITS, Matches
from inkling_keypoint.points import SIZE_STEP, TURN_STEP, Floats
from inkling_runtime.modes import Parts

WORTHLESS, CONVINCING = 6.0, 16.0
"""The surprises at which a match counts 0 and 1. Some point of any picture reaches the first."""
RATIO = 2.0
"""The ratio test, as a difference of surprises: the runner-up must be e to this power times as likely by chance."""
TURN, GROWTH = 0.55, 0.45
"""How far a match's own rotation and the logarithm of its own scale may be from the map's."""
PIXELS = 3.0
"""How far a point may be from where the map puts it, in the coarser of the two pictures."""
SLACKS = (0.35, 0.15, 0.08, 0.04)
"""In each round of fitting: how much further, as a share of the distance from the middle of the matches."""
LEVER = 3.0
"""In a fit, a match's own scale and rotation count as two more points, so many pixels from it."""
SQUEEZE = 3.0
"""SIFT does not survive more foreshortening than this, so a map that has more is an accident."""
CROWD = 1_500
"""Scores are divided by the root of 1 + matches / CROWD. Two photos have tens of matches, but two pages in one typeface
have thousands, some of which agree by chance or spell the same word."""
SPOTS = 64
"""Points in one cell of a grid with this many a side are one point: they describe the same pixels."""

X, Y, U, V, SCALE, ANGLE, COS, SIN, WEIGHT, FIT = range(10)
"""The columns of a table of matches. The query's (X, Y) is the picture's (U, V)."""


class Consensus(NamedTuple):
    scores: Floats
    maps: NDArray[np.float64]
    """Pictures x 2 x 3, from the query's pixels to the picture's."""
    agreeing: NDArray[np.bool_]
    """For each match."""


def consensus(matches: Matches, places: Floats, block: Parts, tries: int) -> Consensus:
    """`places` are the query's. The `tries` weightiest matches of each picture propose a map."""
    return Consensus(*_consensus(*matches, places, block["places"], block["starts"], block["frame"], tries))


@njit(cache=True, nogil=True)
def _share(points: NDArray[np.int32], surprise: Floats, table: NDArray[np.float64], scratch: Floats) -> None:
    """The ratio test, among the matches of each of `points`. `scratch` is zero, and is left so."""
    best, rivals = scratch[0], scratch[1]
    for i in range(len(points)):
        best[points[i]] = max(best[points[i]], surprise[i])
    for i in range(len(points)):
        rivals[points[i]] += surprise[i] > best[points[i]] - RATIO
    for i in range(len(points)):
        table[i, WEIGHT] /= np.sqrt(rivals[points[i]] + (surprise[i] <= best[points[i]] - RATIO))
    for point in points:
        best[point] = rivals[point] = 0


@njit(cache=True, nogil=True, fastmath=True)
def _grow(table: NDArray[np.float64], seed: int) -> tuple[float, float, float, float, float, float]:
    """The map that one match leads to. Leaves each match's FIT to it, from 0 to 1."""
    x, y, u, v = table[seed, X], table[seed, Y], table[seed, U], table[seed, V]
    a, b, c, d = table[seed, COS], -table[seed, SIN], table[seed, SIN], table[seed, COS]
    scale, angle = table[seed, SCALE], table[seed, ANGLE]
    for slack in SLACKS:
        near = PIXELS**2 * max(a * d - b * c, 1.0)
        count = 0
        n = sx = sy = su = sv = xx = xy = yy = xu = yu = xv = yv = scales = turns = 0.0
        for i in range(len(table)):
            table[i, FIT] = 0
            turn = table[i, ANGLE] - angle
            turn -= 2 * np.pi * np.rint(turn / (2 * np.pi))
            if abs(turn) > TURN or abs(table[i, SCALE] - scale) > GROWTH:
                continue
            dx, dy, du, dv = table[i, X] - x, table[i, Y] - y, table[i, U] - u, table[i, V] - v
            miss = (a * dx + b * dy - du) ** 2 + (c * dx + d * dy - dv) ** 2
            fit = 1 - miss / (near + slack**2 * (du**2 + dv**2))
            if fit > 0:
                table[i, FIT], w = fit, fit * table[i, WEIGHT]
                count, n, scales, turns = count + 1, n + w, scales + w * table[i, SCALE], turns + w * turn
                sx, sy, su, sv = sx + w * dx, sy + w * dy, su + w * du, sv + w * dv
                cos, sin = LEVER**2 * table[i, COS], LEVER**2 * table[i, SIN]
                xx, xy, yy = xx + w * (dx * dx + LEVER**2), xy + w * dx * dy, yy + w * (dy * dy + LEVER**2)
                xu, yu = xu + w * (dx * du + cos), yu + w * (dy * du - sin)
                xv, yv = xv + w * (dx * dv + sin), yv + w * (dy * dv + cos)
        if count < 2 or slack == SLACKS[-1]:
            break
        xx, xy, yy = xx - sx * sx / n, xy - sx * sy / n, yy - sy * sy / n
        xu, yu, xv, yv = xu - sx * su / n, yu - sy * su / n, xv - sx * sv / n, yv - sy * sv / n
        spread = xx * yy - xy * xy
        a, b = (xu * yy - yu * xy) / spread, (yu * xx - xu * xy) / spread
        c, d = (xv * yy - yv * xy) / spread, (yv * xx - xv * xy) / spread
        x, y, u, v, scale, angle = x + sx / n, y + sy / n, u + su / n, v + sv / n, scales / n, angle + turns / n
    return a, b, u - a * x - b * y, c, d, v - c * x - d * y


@njit(cache=True, nogil=True)
def _score(table: NDArray[np.float64], asked: NDArray[np.int32], spots: NDArray[np.int32], scratch: Floats) -> float:
    """I + I / Q. A query's point, whose matches lie together, counts once too."""
    total = own = 0.0
    agreeing = distinct = 0
    for i in range(len(table)):
        if i and asked[i] != asked[i - 1]:
            own = 0.0
        if table[i, FIT]:
            worth, had = table[i, FIT] * table[i, WEIGHT], scratch[spots[i]]
            gain = max(worth - max(had, own), 0.0)
            agreeing, distinct, total = agreeing + 1, distinct + (had == 0), total + gain
            scratch[spots[i]], own = max(worth, had), max(worth, own)
    for spot in spots:
        scratch[spot] = 0
    return total + distinct / max(agreeing, 1)


@njit(cache=True, nogil=True)
def _consensus(
    starts: NDArray[np.int64],
    asked: NDArray[np.int32],
    found: NDArray[np.int32],
    surprise: Floats,
    query: Floats,
    places: NDArray[np.uint8],
    firsts: NDArray[np.int64],
    frames: NDArray[np.uint16],
    tries: int,
) -> tuple[Floats, NDArray[np.float64], NDArray[np.bool_]]:
    scores, maps = np.zeros(len(frames), np.float32), np.zeros((len(frames), 2, 3))
    agreeing = np.zeros(len(asked), np.bool_)
    most = 0
    for picture in range(len(frames)):
        most = max(most, starts[picture + 1] - starts[picture])
    tables, spots, untried = np.empty((most, FIT + 1)), np.empty(most, np.int32), np.empty(most)
    scratch = np.zeros((2, max(len(query), 1 << POINT_BITS, SPOTS * SPOTS)), np.float32)
    for picture in range(len(frames)):
        first, last = starts[picture], starts[picture + 1]
        if last - first < 2:
            continue
        table = tables[: last - first]
        for i in range(len(table)):
            mine, its, row = query[asked[first + i]], places[firsts[picture] + found[first + i]], table[i]
            row[X], row[Y] = mine[0], mine[1]
            row[U], row[V] = (its[0] + 0.5) * frames[picture, 0] / 256, (its[1] + 0.5) * frames[picture, 1] / 256
            row[SCALE], row[ANGLE] = (its[2] + 0.5) * SIZE_STEP - mine[2], (its[3] + 0.5) * TURN_STEP - mine[3]
            scale = np.exp(row[SCALE])
            row[COS], row[SIN] = scale * np.cos(row[ANGLE]), scale * np.sin(row[ANGLE])
            row[WEIGHT] = min((surprise[first + i] - WORTHLESS) / (CONVINCING - WORTHLESS), 1.0)
            spots[i] = its[1] * SPOTS // 256 * SPOTS + its[0] * SPOTS // 256
        _share(asked[first:last], surprise[first:last], table, scratch)
        _share(found[first:last], surprise[first:last], table, scratch)
        for i in range(len(table)):
            untried[i] = table[i, WEIGHT]
        for _try in range(tries):
            seed = 0
            for i in range(len(table)):
                seed = i if untried[i] > untried[seed] else seed
            if not untried[seed]:
                break
            untried[seed] = 0
            fitted = a, b, _, c, d, _ = _grow(table, seed)
            if a * a + b * b + c * c + d * d > (SQUEEZE + 1 / SQUEEZE) * (a * d - b * c):
                continue
            score = _score(table, asked[first:last], spots[: len(table)], scratch[0])
            if score > scores[picture]:
                scores[picture] = score
                for k in range(6):
                    maps[picture, k // 3, k % 3] = fitted[k]
                for i in range(len(table)):
                    agreeing[first + i] = table[i, FIT] > 0
        scores[picture] /= np.sqrt(1 + len(table) / CROWD)
    return scores, maps, agreeing
