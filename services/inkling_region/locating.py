"""From the cells that a part's patches matched to the box in which it was found."""

from functools import cache

import numpy as np

from inkling_vision.agglomeration import Floats
from inkling_vision.cells import GRID

STRAY = 2.0
"""A match this many times as far from the middle as the median one is left out."""
CELL_VARIANCE = 1 / (12 * GRID**2)
"""Of a point within a cell, so that a single cell has a size."""


@cache
def middles(grid: int) -> Floats:
    """The x and y of each cell's middle, in fractions of the frame."""
    return ((np.indices((grid, grid))[::-1].reshape(2, -1).T + 0.5) / grid).astype(np.float32)


def located(box: Floats, points: Floats, matches: Floats, weights: Floats) -> Floats:
    """Pictures x 4: the query's `box`, moved and stretched as its `points` (m x 2) were to `matches` (n x m x 2).

    Only their middle and spread are compared, not their order, so the thing may be turned, mirrored or bent.
    """
    distances = np.linalg.norm(matches - np.median(matches, axis=1, keepdims=True), axis=2)
    weights = (weights + 1e-9) * (distances <= STRAY * np.median(distances, axis=1, keepdims=True) + 1 / GRID)
    weights = (weights / weights.sum(axis=1, keepdims=True))[..., None]
    (middle, spread), (new_middle, new_spread) = _moments(points, weights), _moments(matches, weights)
    corners = (box.reshape(2, 2) - middle) * (new_spread / spread) + new_middle
    return corners.reshape(-1, 4).clip(0, 1)


def _moments(points: Floats, weights: Floats) -> tuple[Floats, Floats]:
    middle = np.sum(points * weights, axis=1, keepdims=True)
    return middle, np.sqrt(np.sum((points - middle) ** 2 * weights, axis=1, keepdims=True) + CELL_VARIANCE)
