import numpy as np
import pytest

from inkling_example.estimate import Estimate
from inkling_runtime.modes import blocks
from inkling_runtime.modes.encoded import EMBEDDING, cosines
from inkling_vision import signs, vectors


def indexed(embeddings):
    codes, scales = vectors.quantise(vectors.unit(embeddings))
    return blocks.indexed(EMBEDDING, [{"codes": c, "scale": s} for c, s in zip(codes, scales, strict=True)])


@pytest.fixture(scope="module")
def embeddings():
    """Around the shipped centre, and spread mostly over a few directions, as those of photos are."""
    rng = np.random.default_rng(0)
    centre = np.frombuffer((signs.files("inkling_vision") / signs.FILE).read_bytes(), "<f4")
    themes = rng.normal(size=(20_000, 12)) @ rng.normal(size=(12, signs.DIMENSIONS))
    return vectors.unit(centre + 0.6 * vectors.unit(themes) + 0.3 * vectors.unit(rng.normal(size=themes.shape)))


def test_the_best_are_exact_and_the_rest_are_close(embeddings):
    library = indexed(embeddings)
    for query in embeddings[-5:]:
        exact, found = cosines(query, library), Estimate.calibrated(query, indexed(embeddings[:2048])).scan(library)
        best = np.argsort(-exact)[:5]
        assert np.argsort(-found)[:5].tolist() == best.tolist()
        assert found[best].tolist() == exact[best].tolist()
        assert np.abs(found - exact).mean() < exact.std() / 3
        assert np.count_nonzero(found == exact) < len(exact) / 50


def test_a_score_does_not_depend_on_the_block(embeddings):
    estimate = Estimate.calibrated(embeddings[0], indexed(embeddings[:2048]))
    pieces = [estimate.scan(indexed(each)) for each in np.split(embeddings[:300], [1, 66, 130])]
    assert np.concatenate(pieces).tolist() == estimate.scan(indexed(embeddings[:300])).tolist()


def test_pictures_that_are_all_alike_are_not_estimated(embeddings):
    alike = embeddings[0] + 0.002 * np.random.default_rng(1).normal(size=(600, signs.DIMENSIONS))
    assert Estimate.calibrated(vectors.unit(alike[0]), indexed(alike[1:])) is None
