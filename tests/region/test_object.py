"""`object` on made-up cells, where the answers are known."""

import numpy as np
import pytest

from inkling_region.object import CHANCE, EVIDENCE, OBJECT, metric
from inkling_region.placement import Placement
from inkling_runtime.modes import blocks
from inkling_vision import cells, heads, vectors
from tests.region.figures import query

THING = vectors.unit(np.random.default_rng(0).normal(size=(4, 4, heads.DIMENSIONS)))
WHITE = np.full((84, 84, 3), 255, np.uint8)


def picture(seed, thing=None, x=0, y=0, apart=1):
    grid = vectors.unit(np.random.default_rng(seed).normal(size=(cells.GRID, cells.GRID, heads.DIMENSIONS)))
    if thing is not None:
        grid[y : y + apart * len(thing) : apart, x : x + apart * len(thing) : apart] = thing
    return cells.pack(grid)


def scan(prepared, block):
    return OBJECT.scan(prepared, OBJECT.descriptor.index.build(block))


def box(x, y, side=4):
    return tuple(np.divide([x, y, x + side, y + side], cells.GRID) + 1e-9)


def wanted(where=None, **options):
    clue = query(WHITE, where or box(2, 2), stored=lambda _: picture(1, THING, 2, 2))
    return OBJECT.prepare(clue, Placement(**options))


def test_a_thing_is_found_and_boxed_when_moved_or_mirrored():
    block = blocks.stacked([picture(2, THING, 8, 6), picture(3, THING[:, ::-1], 0, 10), picture(4)])
    values, boxes, _ = OBJECT.refine(wanted(), block)
    assert (values > EVIDENCE.threshold).tolist() == [True, True, False]
    assert boxes[:2] == pytest.approx(np.array([box(8, 6), box(0, 10)]), abs=0.02)
    assert np.isnan(boxes[2]).all()
    scanned = scan(wanted(), block)
    assert min(scanned[:2]) > scanned[2] + 0.3


def test_position_counts_only_if_asked():
    block = blocks.stacked([picture(2, THING, 2, 2), picture(3, THING, 10, 10)])
    here, there = OBJECT.refine(wanted(), block).values
    assert here == pytest.approx(there, abs=0.03)
    for scores in (OBJECT.refine(wanted(position=True), block).values, scan(wanted(position=True), block)):
        assert scores[1] < 0.7 * scores[0]


def test_size_counts_only_if_asked():
    block = blocks.stacked([picture(2, THING, 8, 8), picture(3, THING, apart=4)])
    free, sized = (OBJECT.refine(wanted(size=flag), block).values for flag in (False, True))
    assert [free[1], sized[0]] == pytest.approx([free[0]] * 2, abs=0.03)
    assert sized[1] < 0.7 * sized[0]


def test_the_score_is_the_mean_of_each_whitened_cells_best_match():
    own, other = cells.unpack(picture(1, THING, 2, 2)).reshape(14, 14, -1)[2:6, 2:6].reshape(16, -1), picture(5)
    whitened = own @ metric(heads.DIMENSIONS)
    products = whitened @ cells.unpack(other).T / cells.UNIT
    products /= np.sum(whitened * vectors.unit(own * 1.0), 1)[:, None]
    found = OBJECT.refine(wanted(), blocks.stacked([other])).values.item()
    assert found == pytest.approx(products.max(axis=1).mean() - CHANCE / 4, abs=2e-3)


def test_the_scan_is_the_mean_of_each_quarters_best_coarse_cell():
    block, own = blocks.stacked([picture(5), picture(6, THING, 8, 4)]), cells.unpack(picture(1, THING, 2, 2))
    quarters = own.reshape(7, 2, 7, 2, -1).mean(axis=(1, 3))[1:3, 1:3, : heads.LEADING].reshape(4, -1)
    whitened = quarters @ metric(heads.LEADING)
    coarse = vectors.unit(OBJECT.descriptor.index.build(block)["coarse"].reshape(2, -1, heads.LEADING) * 1.0)
    products = coarse @ whitened.T / np.sum(whitened * vectors.unit(quarters), axis=1)
    assert scan(wanted(), block) == pytest.approx(products.max(axis=1).mean(axis=1), abs=0.01)


def test_a_score_does_not_depend_on_the_block():
    pictures, prepared = [picture(seed) for seed in range(2, 9)], wanted(box(1, 1, 9))
    for score in (scan, lambda *given: OBJECT.refine(*given).values):
        alone = [score(prepared, blocks.stacked([each])).item() for each in pictures]
        assert score(prepared, blocks.stacked(pictures)).tolist() == alone


def test_a_box_smaller_than_a_cell_searches_for_that_cell():
    found = OBJECT.refine(wanted((0.17, 0.17, 0.171, 0.171)), blocks.stacked([picture(2, THING, 9, 9)]))
    assert found.boxes[0] == pytest.approx([0.67] * 4, abs=0.02)
