"""SIFT's directions and descriptors (Lowe, 2004), as square roots (Arandjelović and Zisserman, 2012).

Departure: gradients are taken on a grid of fixed size that is laid over the point, and not at every pixel near it.
"""

import numpy as np
from numba import njit

from inkling_keypoint.points import Floats

GRID = 16
"""Gradients a side. They are then about one sigma of the level's blur apart, so no detail falls between them."""
DIRECTIONS = 36
NEAR, SURROUNDINGS = 1.5, 9.0
"""For a point's direction, in its sigmas: the Gaussian that weighs the gradients, and the side of their grid."""
RIVAL = 0.8
"""A second direction with this share of the first one's votes is described too."""
CELLS, CELL, BINS = 4, 3.0, 8
"""A descriptor has 4 x 4 cells, each 3 sigmas wide. Gradients from half a cell further out still count."""
LENGTH = CELLS * CELLS * BINS
CLIP = 0.2
"""Of a descriptor's length, against the few strong gradients that lighting makes."""

_ACROSS = (np.arange(GRID) + 0.5) / GRID - 0.5
_RADII = (_ACROSS**2 + _ACROSS[:, None] ** 2).ravel()
_NEAR = np.exp(-_RADII * SURROUNDINGS**2 / (2 * NEAR**2)).astype(np.float32)
_WINDOW = np.exp(-_RADII * (CELLS + 1) ** 2 / (2 * (CELLS / 2) ** 2)).astype(np.float32)
_SHARES = np.maximum(1 - np.abs(_ACROSS * (CELLS + 1) + (CELLS - 1) / 2 - np.arange(CELLS)[:, None]), 0)
_POOLING = np.kron(_SHARES, np.eye(BINS)).T.astype(np.float32)
"""From the bins of the grid's columns to those of the cells' columns."""
_CELL, _BEYOND = np.divmod((_ACROSS + 0.5) * (CELLS + 1), 1)
_ROW, _LOWER = _CELL.astype(np.uint32), _BEYOND.astype(np.float32)
"""For each row of the grid: the row of cells above it, counted from -1, and its share in the next."""
_DOWN, _RIGHT = np.indices((GRID + 1, GRID + 1), np.float32).reshape(2, -1) - GRID / 2


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _gradients(level: Floats, x: float, y: float, side: float, direction: float, work: Floats) -> None:
    """On a square that is turned to `direction`. Leaves their lengths in work[0], and angles, in turns, in work[1]."""
    height, width = level.shape
    pixels, lengths, turns, samples = level.ravel(), work[0], work[1], work[2]
    cos, sin = np.float32(np.cos(direction) * side / GRID), np.float32(np.sin(direction) * side / GRID)
    zero, one, stride = np.float32(0), np.uint32(1), np.uint32(width)
    for i in range(len(_DOWN)):
        u = min(max(np.float32(x) + cos * _RIGHT[i] - sin * _DOWN[i], zero), np.float32(width - 1.01))
        v = min(max(np.float32(y) + sin * _RIGHT[i] + cos * _DOWN[i], zero), np.float32(height - 1.01))
        left, top = np.floor(u), np.floor(v)
        lengths[i], turns[i], samples[i] = u - left, v - top, top * np.float32(width) + left
    for i in range(len(_DOWN)):
        at = np.uint32(samples[i])
        upper = pixels[at] + lengths[i] * (pixels[at + one] - pixels[at])
        lower = pixels[at + stride] + lengths[i] * (pixels[at + stride + one] - pixels[at + stride])
        samples[i] = upper + turns[i] * (lower - upper)
    across, down = work[3], work[4]
    for row in range(GRID):
        for column in range(GRID):
            corner = row * (GRID + 1) + column
            falling, rising = (
                samples[corner + GRID + 2] - samples[corner],
                samples[corner + 1] - samples[corner + GRID + 1],
            )
            across[row * GRID + column], down[row * GRID + column] = falling + rising, falling - rising
    for i in range(GRID * GRID):
        dx, dy = across[i], down[i]
        # The arc tangent to a quarter of a degree, in a form that is vectorised.
        slope = min(abs(dx), abs(dy)) / max(abs(dx), abs(dy), np.float32(1e-9))
        turn = slope * (np.float32(0.125) + np.float32(0.04345) * (np.float32(1) - slope))
        turn = np.float32(0.25) - turn if abs(dy) > abs(dx) else turn
        turn = np.float32(0.5) - turn if dx < zero else turn
        lengths[i], turns[i] = np.sqrt(dx * dx + dy * dy), np.float32(1) - turn if dy < zero else turn


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def directions(levels: Floats, points: Floats) -> Floats:
    """For rows of x, y, layer and sigma in one octave: each one's direction, and its rival or less than 0."""
    found = np.empty((len(points), 2), np.float32)
    work, votes = np.empty((5, len(_DOWN)), np.float32), np.empty(DIRECTIONS + 6, np.float32)
    for n in range(len(points)):
        _gradients(levels[round(points[n, 2])], points[n, 0], points[n, 1], SURROUNDINGS * points[n, 3], 0.0, work)
        votes[:] = 0
        for i in range(GRID * GRID):
            place, vote = work[1, i] * np.float32(DIRECTIONS), work[0, i] * _NEAR[i]
            below = np.uint32(place)
            votes[below] += vote * (np.float32(below) + np.float32(1) - place)
            votes[below + np.uint32(1)] += vote * (place - np.float32(below))
        for i in range(6):
            votes[i] = votes[DIRECTIONS + i] = votes[i] + votes[DIRECTIONS + i]
        smooth = work[0]  # its bin i is the votes' i + 2
        for i in range(DIRECTIONS + 2):
            smooth[i] = votes[i] + votes[i + 4] + 4 * (votes[i + 1] + votes[i + 3]) + 6 * votes[i + 2]
        first = second = best = rival = 0.0
        for i in range(DIRECTIONS):
            before, peak, after = smooth[i], smooth[i + 1], smooth[i + 2]
            if peak > before and peak >= after and peak > second:
                second, rival = peak, i + 3 + (after - before) / (4 * peak - 2 * (before + after))
                if second > first:
                    first, second, best, rival = second, first, rival, best
        found[n, 0], found[n, 1] = best, rival if second > RIVAL * first else -1
    return found * np.float32(2 * np.pi / DIRECTIONS)


def described(levels: Floats, points: Floats, turned: Floats) -> Floats:
    """n x 128 of length 1, for `points` as above that are `turned` to these directions."""
    bins = (_columns(levels, points, turned).reshape(-1, GRID * BINS) @ _POOLING).reshape(-1, LENGTH)
    np.minimum(bins, CLIP * np.sqrt(np.einsum("ij,ij->i", bins, bins))[:, None], out=bins)
    return np.sqrt(bins / np.maximum(bins.sum(axis=1, keepdims=True), 1e-9))


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _columns(levels: Floats, points: Floats, turned: Floats) -> Floats:
    """Histograms for each row of cells and each column of the grid."""
    size = GRID * BINS
    made, work = np.empty((len(points), CELLS * size), np.float32), np.empty((5, len(_DOWN)), np.float32)
    bins = np.empty((CELLS + 2) * size, np.float32)
    for n in range(len(points)):
        side = (CELLS + 1) * CELL * points[n, 3]
        _gradients(levels[round(points[n, 2])], points[n, 0], points[n, 1], side, np.float64(turned[n]), work)
        bins[:] = 0
        for i in range(GRID * GRID):
            place, vote = work[1, i] * np.float32(BINS), work[0, i] * _WINDOW[i]
            below, lower = np.uint32(place), _LOWER[i // GRID]
            onward = vote * (place - np.float32(below))
            cell = np.uint64(_ROW[i // GRID] * size + i % GRID * BINS)
            for its, share in ((below, vote - onward), (np.uint32(below + 1), onward)):
                at = cell + its % np.uint64(BINS)
                bins[at] += share - share * lower
                bins[at + np.uint64(size)] += share * lower
        for i in range(CELLS * size):
            made[n, i] = bins[size + i]
    return made
