import pytest

from inkling.errors import Invalid
from inkling.library import ListPictures
from inkling_runtime.wiring import connect
from tests.spread import planted
from tests.spread.planted import good, names, stems
from tests.support import CAT, COFFEE, ROCKET, paths, search


def feedback(examples, **fields):
    return {"mode": "feedback", "examples": examples, **fields}


def found(library, *stages):
    return search(library.runtime, *stages)


def scores(results):
    return dict(zip(stems(results), (hit.score for hit in results.hits), strict=True))


def example(library, name):
    return {"mode": "example", "method": "embedding", "image": {"id": library.ids[name]}}


def test_one_thumb_finds_its_subject_and_calls_only_that_good(library):
    assert good(found(library, feedback(library.marks("a0")))) == names("a")


def test_two_subjects_can_be_wanted_and_a_rejected_picture_comes_last(library):
    results = found(library, feedback(library.marks("a0 a1 a2 b0 b1", "a7 c0")))
    assert good(results) == names("a", "b") - {"a7"}
    assert set(stems(results)[-2:]) == {"a7", "c0"}


def test_a_thumb_is_the_same_as_three_marks(library):
    three = [mark for aspect in ("theme", "colour", "layout") for mark in library.marks("a0", "b0", 4, aspect)]
    assert scores(found(library, feedback(three))) == scores(found(library, feedback(library.marks("a0", "b0"))))


def test_a_heavier_mark_counts_for_more_and_a_pass_for_nothing(library):
    marks = library.marks("a0", weight=10) + library.marks("b0", weight=2)
    ranking = stems(found(library, feedback(marks)))
    assert "".join(name[0] for name in ranking[:16] if name != "b0") == "a" * 8 + "b" * 7
    assert stems(found(library, feedback(marks + library.marks("c0", weight=0)))) == ranking


def test_rejections_alone_sink_their_likes_and_make_nothing_good(library):
    results = found(library, feedback(library.marks(rejected="a0 a1")))
    assert (results.good, set(stems(results)[-8:])) == (0, names("a"))


def test_a_rejection_leaves_the_rest_of_an_earlier_clue_good(library):
    library.tag("blorp", "a0 b0 c0")
    words = {"mode": "text", "method": "keywords", "text": "blorp"}
    assert good(found(library, words, feedback(library.marks(rejected="b0")))) == {"a0", "c0"}


def test_the_example_counts_as_accepted_even_where_its_score_does_not(library):
    whitelisted = feedback(library.marks("b0"), combine="whitelist", keep=48)
    assert set(stems(found(library, example(library, "a0"), whitelisted))[:16]) == names("a", "b")


def test_a_change_of_mind_overrides_the_earlier_round(library):
    second = feedback(library.marks(rejected="b0"), combine="whitelist", keep=48)
    ranking = stems(found(library, feedback(library.marks("a0 b0")), second))
    assert (set(ranking[:8]), ranking[-1]) == (names("a"), "b0")


def test_keywords_of_accepted_pictures_lift_others_and_those_of_rejected_ones_sink_them(library):
    stage = feedback(library.marks("a0 a1", "b0"))
    before = scores(found(library, stage))
    library.tag("lisbon", "a0 a1 e0")
    library.tag("porto", "b0 e1")
    after = scores(found(library, stage))
    assert after["e0"] > before["e0"] + 1
    assert after["e1"] < before["e1"] - 1
    assert after["e2"] == before["e2"]


def test_a_method_without_marks_for_its_aspect_says_so(library):
    with pytest.raises(Invalid, match="for its colour"):
        found(library, feedback(library.marks("a0", aspect="theme"), method="colours"))
    with pytest.raises(Invalid, match="needs an edge stage"):
        found(library, feedback(library.marks("a0"), method="contours"))


def test_three_shards_rank_as_one(settings):
    rankings = []
    for shards in (1, 3):
        with planted.opened(settings.model_copy(update={"shards": shards})) as library:
            library.tag("blorp", "a0 a1 b3")
            marks = library.marks("a0 a1", "b0") + library.marks("c0", weight=5, aspect="colour")
            tunnel = {"mode": "text", "method": "tunnel", "text": "blorp"}
            rankings.append([found(library, stage).hits for stage in (feedback(marks), tunnel)])
    assert rankings[0] == rankings[1]


def test_with_the_real_model_earlier_words_count_and_a_part_can_be_marked(sample_library):
    with connect(sample_library) as runtime:
        ids = {each.path: each.id for each in runtime.ask(ListPictures()).pictures}
        words = {"mode": "text", "method": "meaning", "text": "a cat"}
        rejection = feedback([{"image": {"id": ids[ROCKET]}, "weight": -1}], combine="whitelist", keep=12)
        ranking = paths(search(runtime, words, rejection))
        assert (ranking[0], ranking[-1]) == (CAT, ROCKET)
        part = search(runtime, feedback([{"image": {"id": ids[COFFEE]}, "box": [0.15, 0, 0.85, 0.9]}]))
        assert paths(part)[: part.good] == [COFFEE]
