"""Laying a painting's regions on pictures, in many poses: the arithmetic of `layout`."""

from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

from inkling_color.pixels import Floats

# Fitted with the constants of `layout`.
MOTTLING = 7e-5
"""The error that each unit of variance within a region adds: red and green together are not brown."""
GRAIN = 11.0
"""Variance that no painting could explain, so that a blank wall does not show structure."""
LIGHTNESS_WEIGHT = 2
"""How much more lightness counts than colour in variances."""

TILE = 32
"""Pictures are matched this many at a time, one to a vector lane."""
GROUP = 4
"""Points are summed this many at a time."""


class Probe(NamedTuple):
    """A painting in all its poses, ready for one grid."""

    cells: NDArray[np.uint16]
    """Poses x points: the cell that each point falls in."""
    starts: NDArray[np.intp]
    """Region k has the points from starts[k] to starts[k + 1]."""
    targets: Floats
    """Regions x 5: the colour to expect, then the scaled errors in lightness and in chroma that cost nothing."""
    metrics: Floats
    """Regions x 5: what scales a difference in lightness, and projects one in (a, b) along and across the paint."""
    shares: Floats
    says: Floats
    structure: float
    costs: Floats
    """What is taken from each pose's score."""


@njit(cache=True, nogil=True, error_model="numpy", fastmath={"contract", "nnan", "nsz"})
def best_poses(grids: NDArray[np.int8], probe: Probe) -> tuple[Floats, NDArray[np.int32]]:
    """For n x cells x 3 grids, each one's best score and the pose that gives it."""
    one, weight, structure = np.float32(1), np.float32(LIGHTNESS_WEIGHT), np.float32(probe.structure)
    padded = -(-len(grids) // TILE) * TILE
    scores, chosen = np.full(padded, -np.inf, np.float32), np.zeros(padded, np.int32)
    # A run of TILE pictures' L, then a, then b, then the squared length of those, which for sRGB is under 30,000.
    planes = np.zeros((grids.shape[1], 4 * TILE), np.int16)
    # Their sums over a region, which has fewer than 256 points.
    sums, square_sums = np.zeros(3 * TILE, np.int16), np.zeros(TILE, np.int32)
    # Their means over the painting, then the regions' mean squared length, and the likeness.
    whole = np.zeros(6 * TILE, np.float32)
    for first in range(0, len(grids), TILE):
        _transpose(grids[first : first + TILE], planes)
        best, best_pose = scores[first : first + TILE], chosen[first : first + TILE]
        for pose in range(len(probe.cells)):
            whole.fill(0)
            for region in range(len(probe.shares)):
                start, end = probe.starts[region], probe.starts[region + 1]
                sums.fill(0)
                square_sums.fill(0)
                for i in range(start, end, GROUP):
                    p, q = probe.cells[pose, i], probe.cells[pose, i + 1]
                    r, s = probe.cells[pose, i + 2], probe.cells[pose, i + 3]
                    for j in range(3 * TILE):
                        sums[j] += planes[p, j] + planes[q, j] + planes[r, j] + planes[s, j]
                    for j in range(3 * TILE, 4 * TILE):
                        square_sums[j - 3 * TILE] += planes[p, j] + planes[q, j] + planes[r, j] + planes[s, j]
                each, share, say = one / np.float32(end - start), probe.shares[region], probe.says[region]
                light0, a0, b0 = probe.targets[region, 0], probe.targets[region, 1], probe.targets[region, 2]
                m0, m1, m2 = probe.metrics[region, 0], probe.metrics[region, 1], probe.metrics[region, 2]
                m3, m4 = probe.metrics[region, 3], probe.metrics[region, 4]
                slack0, slack1 = probe.targets[region, 3], probe.targets[region, 4]
                for j in range(TILE):
                    light, a, b = sums[j] * each, sums[TILE + j] * each, sums[2 * TILE + j] * each
                    squares, length = np.float32(square_sums[j]) * each, weight * light * light + a * a + b * b
                    e0, e1, e2 = (light - light0) * m0, (a - a0) * m1 + (b - b0) * m2, (a - a0) * m3 + (b - b0) * m4
                    e0, e1 = max(abs(e0) - slack0, np.float32(0)), max(abs(e1) - slack1, np.float32(0))
                    error = e0 * e0 + e1 * e1 + e2 * e2 + np.float32(MOTTLING) * (squares - length)
                    whole[j] += share * light
                    whole[TILE + j] += share * a
                    whole[2 * TILE + j] += share * b
                    whole[3 * TILE + j] += share * squares
                    whole[4 * TILE + j] += share * length
                    whole[5 * TILE + j] += say / (one + error)
            cost = probe.costs[pose]
            for j in range(TILE):
                light, a, b = whole[j], whole[TILE + j], whole[2 * TILE + j]
                length = weight * light * light + a * a + b * b
                explained = (whole[4 * TILE + j] - length) / (whole[3 * TILE + j] - length + np.float32(GRAIN))
                score = whole[5 * TILE + j] + structure * explained - cost
                best_pose[j] = pose if score > best[j] else best_pose[j]
                best[j] = max(score, best[j])
    return scores[: len(grids)], chosen[: len(grids)]


@njit(cache=True, nogil=True)
def _transpose(grids: NDArray[np.int8], planes: NDArray[np.int16]) -> None:
    for cell in range(len(planes)):
        for j in range(len(grids)):
            for channel in range(3):
                planes[cell, channel * TILE + j] = grids[j, cell, channel]
        for j in range(TILE):
            light, a, b = planes[cell, j], planes[cell, TILE + j], planes[cell, 2 * TILE + j]
            planes[cell, 3 * TILE + j] = LIGHTNESS_WEIGHT * light * light + a * a + b * b
