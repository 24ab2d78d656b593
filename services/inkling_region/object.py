"""`object`: each of the encoder's patches within the chosen part finds its best match anywhere in a picture.

The patches are those of the whole picture, so an indexed one needs no pass of the encoder, and gives the same result as
its upload. They are whitened, so that what all photos share counts for little; that is done on the query's side alone,
which measures as well as on both.
"""

from functools import cache
from importlib.resources import files
from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

from inkling_region.locating import located, middles
from inkling_region.placement import Place, Placement, fit, nearness
from inkling_region.segmentation import extent
from inkling_region.selection import selection
from inkling_runtime.modes import ArrayMethod, Evidence, Parts, Query, Refined, blocks
from inkling_runtime.modes.encoded import PATCHES
from inkling_vision import vectors
from inkling_vision.agglomeration import Floats
from inkling_vision.cells import COARSE, GRID, UNIT, unpack
from inkling_vision.heads import DIMENSIONS, LEADING
from inkling_vision.raster import resized

COVARIANCE = "covariance.npy"
"""Of the cells of photos; `training/objects.py` makes it."""
PROBES = 32
"""The most cells of the query that are matched. Twice as many take twice as long, and add less than 0.01 to mAP."""
LENGTH = 4096
"""Probes are whole numbers, and this long, so that float32 sums their products with a cell exactly, in any order."""
QUARTER_LENGTH = 200
"""Likewise for the scan, where the product with a cell of up to 1.25 UNITs must fit in 16 bits."""
PICTURES_AT_ONCE = 4
"""Their cells and products stay in the processor's cache."""
CHANCE = 0.12
"""One cell finds its like by chance more easily than many do: a score loses this over the root of their number."""
EVIDENCE = Evidence(threshold=0.57, scale=0.03)
"""The best F1 for other views of a scene, on Holidays."""


class Wanted(NamedTuple):
    pairs: NDArray[np.int32]
    """2 x the leading dimensions: the part's quarters, for the scan, with the last two in the upper 16 bits."""
    quarter_gains: Floats
    """4 x coarse cells: the factor for each product, with what it loses for its position."""
    probes: Floats
    """Dimensions x probes."""
    gains: Floats
    """Cells x probes."""
    shares: Floats
    points: Floats
    """Probes x 2."""
    box: Floats
    place: Place


@cache
def metric(dimensions: int) -> Floats:
    """Whitens both sides of a product: the inverse of the covariance of the leading dimensions."""
    with (files("inkling_region") / COVARIANCE).open("rb") as file:
        return np.linalg.inv(np.load(file)[:dimensions, :dimensions])


def _prepare(query: Query, placement: Placement) -> Wanted:
    picture, mask = query.shared(selection)
    cells = unpack(query.whole.stored(PATCHES) or PATCHES.extract(query.working_copy(picture.pixels)))
    # Doubled first, so that a mask that is a little smaller than the grid is averaged and not interpolated.
    cover = resized(mask.astype(np.float32).repeat(2, axis=0).repeat(2, axis=1), GRID, GRID).ravel()
    inside = np.flatnonzero(cover >= 0.4 * cover.max())
    points, cells, cover = middles(GRID)[inside], cells[inside].astype(np.float32), cover[inside]

    pools = np.array([np.bincount(each, cover[each], len(inside)) / cover[each].sum() for each in _quarters(points)])
    quarters, quarter_gains = _probes(pools @ cells[:, :LEADING], pools @ points, QUARTER_LENGTH, COARSE, placement)
    some = np.linspace(0, len(inside) - 1, min(len(inside), PROBES)).round().astype(int)
    probes, gains = _probes(cells[some], points[some], LENGTH, GRID, placement)
    return Wanted(
        pairs=quarters[:2].astype(np.int32) + (quarters[2:].astype(np.int32) << 16),
        quarter_gains=np.ascontiguousarray(quarter_gains.T),
        probes=np.ascontiguousarray(probes.T),
        gains=gains,
        shares=cover[some] / cover[some].sum(),
        points=points[some],
        box=np.array(extent(mask), np.float32),
        place=Place.of(mask, placement)._replace(position=False),  # the gains see to that
    )


def _quarters(points: Floats) -> list[NDArray[np.intp]]:
    """Halved along the longer side, twice. A point that is alone stands for both halves."""
    parts = [np.arange(len(points))]
    for _ in range(2):
        ordered = [part[np.argsort(points[part, points[part].var(axis=0).argmax()], kind="stable")] for part in parts]
        parts = [half for part in ordered for half in (part[: (len(part) + 1) // 2], part[len(part) // 2 :])]
    return parts


def _probes(cells: Floats, points: Floats, length: int, grid: int, placement: Placement) -> tuple[Floats, Floats]:
    """Whole numbers, and the gains with which a cell's product with its own probe is 1."""
    probes = np.rint(length * vectors.unit(cells @ metric(cells.shape[1])))
    gains = np.tile(1 / np.maximum(np.sum(probes * vectors.unit(cells), axis=1), 1), (grid * grid, 1))
    if placement.position:
        gains *= nearness.py_func(*(middles(grid)[:, None] - points).transpose(2, 0, 1))
    return probes.astype(np.float32), gains.astype(np.float32)


def _scan(wanted: Wanted, block: Parts) -> Floats:
    coarse = block["coarse"].reshape(-1, COARSE * COARSE, LEADING)
    return _coarse_matches(wanted.pairs, wanted.quarter_gains, coarse)


def _refine(wanted: Wanted, block: Parts) -> Refined:
    count = len(next(iter(block.values())))
    likeness = np.empty((count, len(wanted.shares)), np.float32)
    matched = np.empty(likeness.shape, np.int32)
    for start in range(0, count, PICTURES_AT_ONCE):
        rows = slice(start, start + PICTURES_AT_ONCE)
        cells = unpack(blocks.taken(block, rows))
        products = cells.reshape(-1, DIMENSIONS).astype(np.float32) @ wanted.probes
        _best_cells(products.reshape(-1, *wanted.gains.shape), wanted.gains, likeness[rows], matched[rows])
    likeness *= wanted.shares / UNIT
    values = likeness.sum(axis=1) - np.float32(CHANCE / np.sqrt(len(wanted.shares)))
    boxes = np.full((count, 4), np.nan, np.float32)
    placed = np.flatnonzero((values >= EVIDENCE.threshold) | wanted.place.size)
    boxes[placed] = located(wanted.box, wanted.points, middles(GRID)[matched[placed]], likeness[placed])
    if wanted.place.size:
        values *= np.array([fit(wanted.place, *box) for box in boxes.tolist()], np.float32)
        boxes[values < EVIDENCE.threshold] = np.nan
    return Refined(values, boxes)


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _coarse_matches(pairs: NDArray[np.int32], gains: Floats, coarse: NDArray[np.int8]) -> Floats:
    """Adding up a vector's lanes is most of the work, so each sum serves two quarters, in 16 bits each."""
    scores, sums = np.empty(len(coarse), np.float32), np.empty((3, coarse.shape[1]), np.int32)
    for row in range(len(coarse)):
        for cell in range(coarse.shape[1]):
            first = second = squares = np.int32(0)
            for i in range(LEADING):  # For the casts, see `vectors`.
                code = np.int32(coarse[row, cell, i])
                first, second = np.int32(first + code * pairs[0, i]), np.int32(second + code * pairs[1, i])
                squares = np.int32(squares + code * code)
            sums[0, cell], sums[1, cell], sums[2, cell] = first, second, squares
        best0 = best1 = best2 = best3 = np.float32(-1)
        for cell in range(COARSE * COARSE):
            scale = np.float32(1) / np.sqrt(np.float32(sums[2, cell]) + np.float32(1))
            low0, low1 = np.int16(sums[0, cell]), np.int16(sums[1, cell])
            best0 = max(best0, np.float32(low0) * scale * gains[0, cell])
            best1 = max(best1, np.float32(low1) * scale * gains[1, cell])
            best2 = max(best2, np.float32(np.int32(sums[0, cell] - low0) >> 16) * scale * gains[2, cell])
            best3 = max(best3, np.float32(np.int32(sums[1, cell] - low1) >> 16) * scale * gains[3, cell])
        scores[row] = (best0 + best1 + best2 + best3) / 4
    return scores


@njit(cache=True, nogil=True)
def _best_cells(products: Floats, gains: Floats, likeness: Floats, matched: NDArray[np.int32]) -> None:
    """From pictures x cells x probes, fills in each probe's best product, and its cell."""
    for row in range(len(products)):
        best, cells = likeness[row], matched[row]
        best[:], cells[:] = 0, 0
        for cell in range(products.shape[1]):
            for probe in range(products.shape[2]):
                product = products[row, cell, probe] * gains[cell, probe]
                better = product > best[probe]
                best[probe] = product if better else best[probe]
                cells[probe] = np.int32(cell) if better else cells[probe]


OBJECT = ArrayMethod(
    name="object",
    summary="The same thing, or one of its kind, by the picture model's features of each patch.",
    descriptor=PATCHES,
    options=Placement,
    prepare=_prepare,
    scan=_scan,
    refine=_refine,
    evidence=EVIDENCE,
)
