"""Dynamic space warping: the cheapest way to lay one grid of features over another."""

import numpy as np
from numba import njit
from numpy.typing import NDArray

from inkling_face.entropy import CHANNELS

LANES = 64
"""Faces that are matched side by side, so that each step of the recursion is one vector instruction."""
MOST_SHIFTS = 7
NEVER = 30_000
"""More than any warp may cost, and within 16 bits."""


@njit(cache=True, nogil=True)
def distances(
    probes: NDArray[np.uint8], grids: NDArray[np.uint8], suppression: int, dilation: int, row_dilation: int
) -> NDArray[np.int16]:
    """From each probe to each grid. Both are n x rows x columns x CHANNELS.

    A probe is sampled twice as densely, and has a margin: cell (i, j) may take its sample (2i + down, 2j + right)
    for any `down` and `right` that fit. Substituting it costs the sum of their absolute differences, and suppressing
    it costs `suppression`. A row has one `down`. From one cell to the next `right` may change by one,
    for `dilation`; from one row to the next `down` may, for `row_dilation`.
    """
    count, rows, columns, _ = grids.shape
    downs, rights = probes.shape[1] - 2 * (rows - 1), probes.shape[2] - 2 * (columns - 1)
    result = np.empty((len(probes), count), np.int16)
    row = np.zeros((columns, CHANNELS + 1, LANES), np.int16)
    # The cheapest ways so far, by shift, between margins that no way takes.
    along = np.empty((columns + 1, MOST_SHIFTS + 2, LANES), np.int16)
    total = np.empty((len(probes), rows + 1, MOST_SHIFTS + 2, LANES), np.int16)
    _start(along, rights)
    for probe in range(len(probes)):
        _start(total[probe], downs)
    most, step, row_step = np.int16(suppression), np.int16(dilation), np.int16(row_dilation)
    # The casts keep Numba from widening to 64 bits, which would leave a quarter of the lanes.
    for first in range(0, count, LANES):
        lanes = min(LANES, count - first)
        for i in range(rows):
            for n in range(lanes):
                for j in range(columns):
                    for c in range(CHANNELS):
                        row[j, c, n] = grids[np.uint64(first + n), i, j, c]
            for j in range(columns):
                for n in range(LANES):
                    levels = np.int16(0)
                    for c in range(CHANNELS):
                        levels = np.int16(levels + row[j, c, n])
                    row[j, CHANNELS, n] = levels
            for probe in range(len(probes)):
                for down in range(downs):
                    for j in range(columns):
                        for right in range(rights):
                            y, x = np.uint64(2 * i + down), np.uint64(2 * j + right)
                            for n in range(LANES):
                                # |a - b| = 2 max(a, b) - a - b, which saves an instruction for each channel.
                                greater = own = np.int16(0)
                                for c in range(CHANNELS):
                                    greater = np.int16(greater + max(row[j, c, n], np.int16(probes[probe, y, x, c])))
                                    own = np.int16(own + probes[probe, y, x, c])
                                cost = min(np.int16(2 * greater - own - row[j, CHANNELS, n]), most)
                                moved = np.int16(min(along[j, right, n], along[j, right + 2, n]) + step)
                                along[j + 1, right + 1, n] = min(along[j, right + 1, n], moved) + cost
                    for right in range(1, rights):
                        for n in range(LANES):
                            along[columns, 1, n] = min(along[columns, 1, n], along[columns, right + 1, n])
                    for n in range(LANES):
                        moved = np.int16(min(total[probe, i, down, n], total[probe, i, down + 2, n]) + row_step)
                        total[probe, i + 1, down + 1, n] = (
                            min(total[probe, i, down + 1, n], moved) + along[columns, 1, n]
                        )
        for probe in range(len(probes)):
            for n in range(lanes):
                least = total[probe, rows, 1, n]
                for down in range(1, downs):
                    least = min(least, total[probe, rows, down + 1, n])
                result[probe, first + n] = least
    return result


@njit
def _start(ways: NDArray[np.int16], shifts: int) -> None:
    for step in range(len(ways)):
        for shift in range(MOST_SHIFTS + 2):
            for n in range(LANES):
                ways[step, shift, n] = 0 if 0 < shift <= shifts else NEVER
