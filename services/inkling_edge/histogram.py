"""Histograms of contours by place and direction, and how they are compared."""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from inkling_edge.contours import SIDE, Contours
from inkling_runtime.modes import Parts
from inkling_vision import vectors

CLUTTER = 0.7
"""How much of a region's mean over directions is taken off. Foliage runs every way, and would match any stroke."""


@cache
def grid(cells: int) -> NDArray[np.intp]:
    """Label each pixel of the frame with its cell, row by row."""
    steps = np.arange(SIDE) * cells // SIDE
    return steps[:, None] * cells + steps


def votes(lines: Contours, regions: NDArray[np.intp], count: int, directions: int) -> NDArray[np.float32]:
    """`count` regions x directions. Each contour pixel shares its strength between the two nearest directions."""
    on = np.flatnonzero(lines.strength > 0)
    strength, first = lines.strength.ravel()[on], regions.ravel()[on] * directions
    upper, below = np.modf(lines.angle.ravel()[on] * (directions / np.pi))
    bins = np.concatenate([first + (below.astype(np.intp) + step) % directions for step in (0, 1)])
    shares = np.concatenate([strength * (1 - upper), strength * upper])
    return np.bincount(bins, shares, count * directions).astype(np.float32).reshape(-1, directions)


def field(lines: Contours, cells: int, directions: int) -> NDArray[np.float32]:
    """The votes on a grid: cells x cells x directions."""
    return votes(lines, grid(cells), cells * cells, directions).reshape(cells, cells, directions)


def distinct(histograms: NDArray[np.float32]) -> NDArray[np.float32]:
    """What stands out of each histogram along the last axis. The square root lets short lines count."""
    roots = np.sqrt(histograms)
    return np.subtract(roots, np.float32(CLUTTER) * roots.mean(axis=-1, keepdims=True))


def pattern(histogram: NDArray[np.float32]) -> NDArray[np.float32]:
    """A flat unit vector, such that dot products are correlations."""
    roots = distinct(histogram)
    return vectors.unit(roots.ravel() - roots.mean())


def packed(vector: NDArray[np.float32]) -> Parts:
    codes, scale = vectors.quantise(vector)
    return {"codes": codes, "scale": scale}


def correlations(vector: NDArray[np.float32], block: Parts) -> NDArray[np.float32]:
    return vectors.dot(vector, block["codes"], block["scale"])
