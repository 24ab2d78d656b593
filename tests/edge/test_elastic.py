from itertools import product

import numpy as np
import pytest

from inkling_edge import elastic, field, patches
from inkling_edge.elastic import Matcher, Tuning
from inkling_edge.poses import views
from inkling_runtime.modes import Query, Unusable, WorkingCopy
from inkling_runtime.modes.blocks import joined, stacked
from inkling_runtime.modes.encoded import PATCHES
from inkling_runtime.modes.freedom import Freedom
from inkling_vision import cells, vectors
from inkling_vision.cells import GRID
from inkling_vision.encoder import Features
from tests.edge import figures

TUNING = Tuning(step=0.07, surprise=0.02, leading=8, blur=1.0, found=0.0)


def random_grids(count, seed):
    return vectors.unit(np.random.default_rng(seed).normal(size=(count, GRID, GRID, 128)))


def block(grids):
    return stacked([cells.pack(grid) for grid in grids])


def indexed(parts):
    return joined([{"coarse": cells.coarse(parts, TUNING.leading)}])


def matcher(freedom):
    weights = np.zeros((GRID, GRID), np.float32)
    weights[4:10:2, 5:9] = np.linspace(0.2, 1, 4)
    sketch, found = random_grids(1, 0)[0], views(figures.query(figures.drawn("disc")), freedom)
    return Matcher([(view, sketch, weights) for view in found], TUNING, boxes=True), found, sketch, weights


def test_the_kernel_agrees_with_the_formula():
    match, (view,), sketch, weights = matcher(Freedom())
    pictures = random_grids(3, 1)
    pictures[0] = np.roll(sketch, (1, -2), axis=(0, 1))
    places = np.array(list(product(range(GRID), repeat=2)))

    def score(picture, size, shift, surprise):
        total = 0
        for y, x in np.argwhere(weights):
            target = np.floor(((np.array([x, y]) + 0.5) / GRID * size + shift) * GRID)[::-1]
            steps = np.abs(places - target).sum(axis=1)
            total += weights[y, x] * np.max(picture.reshape(GRID**2, -1) @ sketch[y, x] - TUNING.step * steps)
        return total / weights.sum() - TUNING.surprise * surprise

    chance = np.sqrt(weights.sum() / (weights.sum() + elastic.CHANCE_CELLS))
    stored = cells.unpack(block(pictures)) / cells.UNIT
    expected = [chance * max(score(picture, *pose) for pose in zip(*view.poses, strict=True)) for picture in stored]
    np.testing.assert_allclose(match.refine(block(pictures)).values, expected, atol=0.003)


@pytest.mark.parametrize("freedom", [Freedom(), Freedom(anywhere=True, any_size=True)])
def test_a_score_does_not_depend_on_the_rest_of_the_block(freedom):
    match, pictures = matcher(freedom)[0], random_grids(21, 2)
    for score in (lambda parts: match.scan(indexed(parts)), lambda parts: match.refine(parts).values):
        alone = np.concatenate([score(block([picture])) for picture in pictures])
        np.testing.assert_array_equal(score(block(pictures)), alone)


def test_a_scan_for_anywhere_leads_with_the_moved_figure():
    sketch = figures.drawn("kite", shift=np.array([-0.42, 0.38]))
    scores = figures.scores(field.METHOD, sketch, map(figures.photo, figures.OUTLINES), scanned=True, anywhere=True)
    assert list(figures.OUTLINES)[scores.argmax()] == "kite"


def test_a_long_strip_can_be_turned_every_way():
    strip = np.full((3, 2000, 4), 255, np.uint8)
    strip[1, 100:1900, :3] = 0
    options = dict.fromkeys(["anywhere", "any_size", "turned", "mirrored"], True)
    for scanned in (True, False):
        assert np.isfinite(figures.scores(field.METHOD, strip, [figures.photo("bench")], scanned=scanned, **options))


def test_heads_are_not_applied_to_another_model_of_the_same_shape():
    class Other:
        def picture(self, pixels, *, urgent=False):
            return Features(vectors.unit(np.ones(768)), dict.fromkeys(range(12), np.ones((14, 14, 768))), "other")

    with pytest.raises(Unusable, match="default model"):
        PATCHES.extract(WorkingCopy(figures.photo("disc"), Other))
    with pytest.raises(Unusable, match="default model"):
        patches.prepare(Query(encoder=Other, image=figures.drawn("disc")), Freedom())
