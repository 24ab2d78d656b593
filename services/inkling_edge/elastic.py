"""Elastic matching of two grids of features: the image distortion model, under a pose for the whole sketch.

Each cell of the sketch takes its best dot product among the picture's cells around the place where the pose puts it,
less a cost for each step. The score is the weighted mean over cells, at the best pose.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

from inkling_edge.poses import View
from inkling_edge.products import Shorts, padded, product
from inkling_runtime.modes import Parts, Refined, Unusable, blocks
from inkling_vision import vectors
from inkling_vision.cells import COARSE, GRID, UNIT, unpack

Floats = NDArray[np.float32]

EXACT = 2**24
"""Sums of whole numbers below this are exact in float32, so BLAS gives one result wherever a picture is in a block."""
WHOLE = 2**24
"""As fine as float32."""
PICTURES_AT_ONCE = 8
"""Their products stay in the processor's cache."""
ROWS_AT_ONCE = 512
TEMPLATE_SPACING = (0.6, 0.2, 0.2)
"""Poses this close, in log size, x and y, share one template in a scan."""
CHANCE_CELLS = 15
"""A few cells fit something by chance, so the score of n cells is scaled by sqrt(n / (n + this))."""
CHANCE_POSES = 0.25
"""Likewise for many poses: a sketch's surprise rises by this times the logarithm of the number that cost nothing."""
TRUSTED_CELLS = 12
"""Nineteen in twenty sketches of a whole thing cross more cells than this, and count in full."""


class Tuning(NamedTuple):
    step: float
    """What a cell loses for each cell that it moves alone."""
    surprise: float
    """What the sketch loses for each unit of a pose's surprise."""
    leading: int
    """The dimensions that the descriptor keeps for scans."""
    blur: float
    """How far a cell spreads in a scan, in cells."""
    found: float
    """The score from which a box is given."""


@dataclass(frozen=True)
class Probe:
    """One view, ready to be matched."""

    codes: Shorts
    """Dimensions x cells, padded. Products of two vectors in UNITs fit 16 bits while they are below 2."""
    shares: NDArray[np.int64]
    """Each cell's weight, out of WHOLE."""
    places: NDArray[np.uint8]
    """Poses x cells: the picture's cell on which each falls."""
    costs: Floats
    boxes: Floats


class Matcher:
    """A sketch's views, each with its GRID x GRID features and their weights."""

    def __init__(self, views: Sequence[tuple[View, Floats, Floats]], tuning: Tuning, *, boxes: bool) -> None:
        self.tuning, self._boxes = tuning, boxes
        self.probes, templates = [], []
        views = [(view, cells, weights) for view, cells, weights in views if weights.any()]
        if not views:
            raise Unusable("the strokes are too small to follow: draw them larger")
        self._crossed = max(float(weights.sum()) for _, _, weights in views)
        self._free_poses = sum(np.count_nonzero(view.poses.surprises == 0) for view, _, _ in views)
        for view, cells, weights in views:
            rows, columns = np.nonzero(weights)
            features, shares = cells[rows, columns], weights[rows, columns] / weights.sum()
            points = view.poses.of((np.column_stack([columns, rows]) + 0.5) / GRID) * GRID
            self.probes.append(_probe(view, features, shares, points, tuning))
            templates.append(_templates(view, features[:, : tuning.leading] * shares[:, None], points, tuning.blur))
        self._templates = np.concatenate(templates)

    def trust(self) -> float:
        return min(self._crossed / TRUSTED_CELLS, 1) ** 0.5

    def scan(self, block: Parts) -> Floats:
        """Without the moves of single cells, on a coarser grid and fewer dimensions."""
        coarse = block["coarse"]
        if len(self._templates) == 1:
            return vectors.dot(self._templates[0], coarse, np.array(1 / UNIT, np.float32))
        step = 2 * np.abs(self._templates).sum(axis=1).max() * UNIT / EXACT + 1e-12
        codes = np.rint(self._templates.T / step).astype(np.float32)
        best = np.empty(len(coarse), np.float32)
        for start in range(0, len(coarse), ROWS_AT_ONCE):
            rows = slice(start, start + ROWS_AT_ONCE)
            best[rows] = (coarse[rows].astype(np.float32) @ codes).max(axis=1)
        return best * np.float32(step / UNIT)

    def refine(self, block: Parts) -> Refined:
        count = len(block["words"])
        values = np.empty((len(self.probes), count), np.float32)
        boxes = np.empty((*values.shape, 4), np.float32)
        step = round(self.tuning.step * UNIT**2)
        for start in range(0, count, PICTURES_AT_ONCE):
            rows = slice(start, start + PICTURES_AT_ONCE)
            codes = unpack(blocks.taken(block, rows)).swapaxes(0, 1).astype(np.int16, order="C")
            for index, probe in enumerate(self.probes):
                products = product(codes.reshape(-1, codes.shape[2]), probe.codes).reshape(*codes.shape[:2], -1)
                _let_cells_move(products.reshape(GRID * GRID, -1), step)
                posed = _posed(products, probe.shares, probe.places) / (WHOLE * UNIT**2) - probe.costs[:, None]
                values[index, rows], boxes[index, rows] = posed.max(axis=0), probe.boxes[posed.argmax(axis=0)]
        values = self.less_chance(values)
        best = values.argmax(axis=0), np.arange(count)
        boxes[values < self.tuning.found] = np.nan
        return Refined(values[best], boxes[best] if self._boxes else None)

    def less_chance(self, values: Floats) -> Floats:
        """Without what a few cells, or many poses, gain by luck."""
        luck = self.tuning.surprise * CHANCE_POSES * np.log(self._free_poses)
        return (values - np.float32(luck)) * np.float32(np.sqrt(self._crossed / (self._crossed + CHANCE_CELLS)))


def _probe(view: View, features: Floats, shares: Floats, points: NDArray[np.float64], tuning: Tuning) -> Probe:
    cell = np.floor(points)
    inside = cell.clip(0, GRID - 1)
    costs = tuning.surprise * view.poses.surprises + tuning.step * np.abs(cell - inside).sum(axis=2) @ shares
    return Probe(
        codes=padded(np.rint(features.T * UNIT)),
        shares=np.rint(shares * WHOLE).astype(np.int64),
        places=(inside @ [1, GRID]).astype(np.uint8),
        costs=costs.astype(np.float32),
        boxes=view.poses.of(view.corners).reshape(-1, 4).clip(0, 1).astype(np.float32),
    )


def _templates(view: View, features: Floats, points: NDArray[np.float64], blur: float) -> Floats:
    """The features spread over the coarse grid: at the likeliest pose, and at equally likely ones unlike it."""
    poses = view.poses
    likeliest = np.flatnonzero(poses.surprises == poses.surprises.min())
    traits = np.column_stack([np.log(poses.sizes), poses.of(view.corners).mean(axis=1)])[likeliest]
    traits = (traits - np.median(traits, axis=0)) / TEMPLATE_SPACING
    order = np.argsort(np.abs(traits - np.rint(traits)).sum(axis=1), kind="stable")
    chosen = likeliest[order[np.unique(np.rint(traits[order]).astype(int), axis=0, return_index=True)[1]]]
    middles = (np.arange(COARSE) + 0.5) * GRID / COARSE
    spread = np.exp(-np.square((points[chosen, :, :, None] - middles) / blur) / 2)
    spread /= np.maximum(spread.sum(axis=3, keepdims=True), 1e-9)
    cover = (spread[:, :, 1, :, None] * spread[:, :, 0, None, :]).reshape(len(chosen), len(features), -1)
    return (cover.transpose(0, 2, 1) @ features).reshape(len(chosen), -1).astype(np.float32)


@njit(cache=True, nogil=True)
def _let_cells_move(products: Shorts, step: int) -> None:
    """A distance transform: two sweeps along each axis give every place its best product, less the steps to it.

    `products` is places x (pictures x the sketch's cells), so that the inner loop is long.
    """
    for stride, apart in ((1, GRID), (GRID, 1)):
        for line in range(GRID):
            for at in range(1, 2 * GRID - 1):
                # Out to the line's far end, and back.
                here, before = min(at, 2 * GRID - 2 - at), min(at - 1, 2 * GRID - 1 - at)
                _relax(products[line * apart + here * stride], products[line * apart + before * stride], step)


@njit(inline="always")
def _relax(here: Shorts, beside: Shorts, step: int) -> None:
    for i in range(len(here)):
        here[i] = max(here[i], np.int16(beside[i] - step))


@njit(cache=True, nogil=True)
def _posed(products: Shorts, shares: NDArray[np.int64], places: NDArray[np.uint8]) -> NDArray[np.int64]:
    """Poses x pictures: the weighted sum of the products, places x pictures x cells, where each pose puts the cells."""
    totals = np.empty((len(places), products.shape[1]), np.int64)
    last, cells, flat = products.shape[1] - 1, products.shape[2], products.ravel()
    width = products[0].size
    for first in range(0, last + 1, 4):
        # Four pictures share each look-up, and their sums do not wait for one another.
        second, third, fourth = min(first + 1, last), min(first + 2, last), min(first + 3, last)
        of_a, of_b, of_c, of_d = (
            flat[first * cells :],
            flat[second * cells :],
            flat[third * cells :],
            flat[fourth * cells :],
        )
        for pose in range(len(places)):
            a = b = c = d = 0
            for cell in range(len(shares)):
                at, share = np.uintp(places[pose, cell] * width + cell), shares[cell]
                a, b, c, d = a + share * of_a[at], b + share * of_b[at], c + share * of_c[at], d + share * of_d[at]
            totals[pose, first], totals[pose, second], totals[pose, third], totals[pose, fourth] = a, b, c, d
    return totals
