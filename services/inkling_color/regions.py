"""A painting as a few regions of one colour each."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from inkling_color.clue import painting_of
from inkling_color.clusters import cluster, label_means
from inkling_color.pixels import SIDE, Floats
from inkling_runtime.modes import Query

MOST = 7
"""Colours from the paint, and again from a photo: few people use more, and each costs time."""
SLIGHTEST = 0.004
"""A colour with less of the weight than this is a slip of the brush."""


def _z_order() -> NDArray[np.intp]:
    y, x = np.divmod(np.arange(SIDE * SIDE), SIDE)
    bits = np.arange(SIDE.bit_length())[:, None]
    return np.argsort(((x >> bits & 1) << 2 * bits | (y >> bits & 1) << 2 * bits + 1).sum(axis=0))


Z_ORDER = _z_order()
"""Cells in an order that keeps neighbours together, so that even steps through it spread over an area."""
MIDDLES = ((np.indices((SIDE, SIDE))[::-1].reshape(2, -1).T + 0.5) / SIDE).astype(np.float32, order="C")
"""The x and y of each cell."""


class Region(NamedTuple):
    rgb: Floats
    lab: Floats
    painted: bool
    area: float
    """As a share of the frame."""
    cells: NDArray[np.intp]
    weights: Floats

    def points(self, count: int) -> Floats:
        """Evenly spread places, as count x 2 (x, y) in fractions of the frame."""
        running = self.weights.cumsum()
        return MIDDLES[self.cells[running.searchsorted((np.arange(count) + 0.5) / count * running[-1])]]


def regions(query: Query) -> list[Region]:
    """Use as `query.shared(regions)`. There is at least one."""
    painting = painting_of(query)
    known, painted, found = painting.weights > 0, painting.painted, []
    for layer, by_hand in ((painted, True), (known & ~painted, False)):
        if not layer.any():
            continue
        cells = Z_ORDER[layer.take(Z_ORDER)]
        rgb, lab = (colors.reshape(-1, 3).take(cells, axis=0) for colors in (painting.rgb, painting.lab))
        weights = painting.weights.take(cells)
        labels = cluster(lab, weights, MOST)
        (rgb, shares), (lab, _) = label_means(labels, rgb, weights, MOST), label_means(labels, lab, weights, MOST)
        areas = np.bincount(labels, painting.cover.take(cells)) / SIDE**2
        for label in np.flatnonzero(shares >= SLIGHTEST):
            own = np.flatnonzero(labels == label)
            found.append(Region(rgb[label], lab[label], by_hand, float(areas[label]), cells[own], weights[own]))
    return found
