import shutil

import numpy as np
import pytest

from inkling_runtime.modes import Query
from inkling_runtime.wiring import Settings, connect
from inkling_text import rivals
from inkling_vision import vectors
from tests.support import CAT, COFFEE, ROCKET, paths, search
from tests.text.library import ask, good, say

BRICKS = "5.jpg"


@pytest.fixture(scope="module")
def library(sample_library):
    with connect(sample_library) as runtime:
        yield runtime


@pytest.fixture(scope="module")
def tagged(sample_library, tmp_path_factory):
    settings = Settings(data=shutil.copytree(sample_library.data, tmp_path_factory.mktemp("tagged") / "data"))
    with connect(settings) as runtime:
        say(runtime, BRICKS, "keyword", "tabby cat", "launch pad")
        say(runtime, CAT, "caption", "A tabby cat, our tabby cat Tom")
        say(runtime, CAT, "text in the picture", "tabby cat", source="ocr")
        yield runtime


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("cat", [CAT]),
        ("Katze", [CAT]),
        ("animal", [CAT]),
        ("a cup of coffee on a saucer", [COFFEE]),
        ("red", ["figures/rex", "figures/rrx"]),
        ("lion", []),
        ("beach", []),
        ("a cat on a skateboard in the snow", []),
        ("cat OR rocket", [CAT, ROCKET]),
        ('"tabby cat"', [CAT]),
        ("animal OR rocket -cat", [ROCKET]),
    ],
)
def test_good_hits_are_those_that_show_it(library, text, expected):
    assert sorted(good(library, None, text)) == expected


def test_a_minus_pushes_away(library):
    assert CAT in paths(ask(library, "meaning", "animal"))[:1]
    assert CAT not in paths(ask(library, "meaning", "animal -cat"))[:3]
    results = ask(library, None, "-cat")
    assert (paths(results)[-1], results.good) == (CAT, results.total - 1)


def test_an_exact_keyword_outranks_meaning_caption_and_text_together(tagged):
    assert good(tagged, None, "tabby cat") == [BRICKS, CAT]


def test_a_keyword_does_not_bury_what_the_next_clue_finds(tagged):
    rocket = ask(tagged, None, "rocket").hits[0].id
    both = search(tagged, {"mode": "text", "text": "launch pad"}, {"mode": "example", "image": {"id": rocket}})
    shares = {hit.path: hit.shares[0] for hit in both.hits}
    assert shares[ROCKET] < shares[BRICKS] < 17


def test_a_written_word_after_a_minus_overrules_meaning(tagged):
    assert good(tagged, None, "cat -tom") == [BRICKS]


def test_shards_change_nothing(tagged):
    with connect(tagged.resources.settings.model_copy(update={"shards": 3})) as sharded:
        for text in ("animal", "tabby OR coffee -rocket"):
            one, three = ask(tagged, None, text), ask(sharded, None, text)
            assert (one.hits, one.good) == (three.hits, three.good)


def test_the_best_rival_is_that_of_the_plain_product_wherever_a_picture_stands():
    known, chosen = rivals.vocabulary(), np.arange(0, 2000, 13)
    pictures = vectors.unit(known.embeddings(np.arange(rivals.AT_ONCE + 50)) - known.mean / 2)
    block, every = dict(zip(("codes", "scale"), vectors.quantise(pictures), strict=True)), np.arange(len(pictures))
    best = rivals._best(chosen, block, every)
    assert best == pytest.approx((pictures @ known.embeddings(chosen).T).max(axis=1), abs=5e-3)
    assert np.array_equal(rivals._best(chosen, block, every[7::3]), best[7::3])


def test_rivals_are_used_only_with_the_model_that_embedded_them(model):
    class Other:
        model_id = "other"
        text = staticmethod(model.text)

    assert len(rivals.claim(Query(encoder=lambda: model), "cat").rivals) == rivals.RIVALS
    assert not len(rivals.claim(Query(encoder=Other), "cat").rivals)
