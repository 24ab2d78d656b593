"""From a rough place to the size, angle and position at which the detail lies best on the lines.

Each probe looks along its normal for a line of its direction, and least squares moves the detail onto what they find
(Harris and Stennett, 1990).
"""

from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

from inkling_shape.spot.detail import Points
from inkling_shape.spot.places import Places
from inkling_shape.spot.ridges import DIRECTIONS
from inkling_shape.spot.sheet import Sheet

LEVELS = 7
ROUNDS = (0.1, 0.1, 32), (0.08, 0.06, 32), (0.06, 0.035, 64), (0.04, 0.022, 64), (0.035, 0.018, 64)
"""How far the probes look and beyond what distance a line counts for less, as shares of the detail's size; and how
many probes there are."""
HOPELESS = 0.5
"""How closely they must lie on lines for another round to be worth its while."""
STEP = 0.7
"""In cells: a longer one could pass through a slanted line."""
HATCHED = 0.5
"""What a line of hatching counts for."""


class Pyramid(NamedTuple):
    cells: NDArray[np.uint16]
    """Grids of doubling cells, end to end. A cell has its lines, and above them its plain ones."""
    grids: NDArray[np.int64]
    """Each one's start, height and width."""


@njit(cache=True, nogil=True)
def pyramid_of(sheet: Sheet) -> Pyramid:
    grids, size = np.empty((LEVELS, 3), np.int64), 0
    for level in range(LEVELS):
        grids[level, 0], grids[level, 1], grids[level, 2] = (
            size,
            (sheet.height >> level) + 1,
            (sheet.width >> level) + 1,
        )
        size += grids[level, 1] * grids[level, 2]
    cells = np.zeros(size, np.uint16)
    for i in range(len(sheet.x)):
        cells[np.uint64(sheet.y[i] * (sheet.width + 1) + sheet.x[i])] = sheet.lines[i] | sheet.plain[i] << 8
    for level in range(LEVELS - 1):
        width = grids[level, 2]
        for row in range(grids[level, 1]):
            fine = cells[grids[level, 0] + row * width :]
            coarse = cells[grids[level + 1, 0] + (row >> 1) * grids[level + 1, 2] :]
            for column in range(width >> 1):
                coarse[column] |= fine[2 * column] | fine[2 * column + 1]
            coarse[width - 1 >> 1] |= fine[width - 1]
    return Pyramid(cells, grids)


@njit
def level_for(widest: float) -> int:
    """That of the coarsest grid whose cells are no wider than this, or else the finest."""
    level = 0
    while level < LEVELS - 1 and 2 << level <= widest:
        level += 1
    return level


@njit
def nearest_bits(direction: float, count: int) -> int:
    """The bits of the `count` directions that are nearest to this one."""
    bits = ((1 << count) - 1) << (int(direction + 8 * DIRECTIONS + 1 - count / 2) % DIRECTIONS)
    return (bits | bits >> DIRECTIONS) & 255


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def settle(pyramid: Pyramid, probes: Points, across: float, places: Places) -> None:
    """Moves each place, and replaces its score by how closely the probes then lie on lines, from 0 to 1.

    The probes use the coarsest grid on which the detail is `across` cells long.
    """
    normals, system = np.empty((len(probes), 2)), np.empty((4, 5))
    for i in range(len(probes)):
        turn = probes[i, 2] * np.pi / DIRECTIONS
        normals[i, 0], normals[i, 1] = -np.sin(turn), np.cos(turn)
    for number in range(len(places)):
        place = places[number]
        level = level_for(place[2] / across)
        cell, grid = 1 << level, pyramid.cells[pyramid.grids[level, 0] :]
        height, width = np.uint64(pyramid.grids[level, 1]), np.uint64(pyramid.grids[level, 2])
        x, y, size, angle, flip = place[0] / cell, place[1] / cell, place[2] / cell, np.float64(place[3]), place[4]
        closeness = 0.0
        for reach, tolerance, count in ROUNDS:
            cos, sin = np.cos(angle), np.sin(angle)
            steps, scale = int(reach * size / STEP + 1.5), 1 / max(tolerance * size, 1)
            for row in range(4):
                for column in range(5):
                    system[row, column] = 0
            closeness = 0.0
            for i in range(count):
                u, v = flip * probes[i, 0], probes[i, 1]
                px, py = cos * u - sin * v, sin * u + cos * v
                u, v = flip * normals[i, 0], normals[i, 1]
                nx, ny = cos * u - sin * v, sin * u + cos * v
                bits = nearest_bits(flip * probes[i, 2] + angle * (DIRECTIONS / np.pi), 2)
                off, weight = _look(grid, height, width, x + size * px, y + size * py, nx, ny, bits, steps)
                weight /= 1 + (off * scale) ** 4
                closeness += weight / count
                slopes = nx, ny, nx * px + ny * py, ny * px - nx * py, off
                for row in range(4):
                    for column in range(5):
                        system[row, column] += weight * slopes[row] * slopes[column]
            if closeness < HOPELESS:
                break
            _solve(system)
            x, y, angle = x + system[0, 4], y + system[1, 4], angle + system[3, 4] / size
            size *= min(max(1 + system[2, 4] / size, 0.8), 1.25)
        place[0], place[1], place[2], place[3], place[5] = x * cell, y * cell, size * cell, angle, closeness


@njit(fastmath=True, inline="always")
def _look(
    grid: NDArray[np.uint16], height: int, width: int, x: float, y: float, nx: float, ny: float, bits: int, steps: int
) -> tuple[float, float]:
    """How far along the normal the nearest plain line lies, or else the nearest hatching, and what it counts for."""
    off = weight = 0.0
    for step in range(1, 2 * steps + 2):
        along = STEP * (step >> 1) * (2 * (step & 1) - 1)
        column, row = np.uint64(int(x + along * nx + 1) - 1), np.uint64(int(y + along * ny + 1) - 1)
        if column < width and row < height and grid[row * width + column] & bits:
            plain = grid[row * width + column] >> 8 & bits
            if plain or not weight:
                off, weight = (column + 0.5 - x) * nx + (row + 0.5 - y) * ny, 1.0 if plain else HATCHED
            if plain:
                break
    return off, weight


@njit(fastmath=True, error_model="numpy", inline="always")
def _solve(system: NDArray[np.float64]) -> None:
    """By elimination, into the last column. The damping holds what the lines leave free, such as a circle's angle."""
    for i in range(4):
        system[i, i] += 0.1
    for i in range(4):
        for row in range(4):
            if row != i:
                factor = system[row, i] / system[i, i]
                for column in range(5):
                    system[row, column] -= factor * system[i, column]
    for i in range(4):
        system[i, 4] /= system[i, i]
