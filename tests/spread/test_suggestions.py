import shutil

import pytest

from inkling.errors import NotFound
from inkling.indexing import RemoveFolders
from inkling.keywords import GetKeywords, ListCandidates, ListKeywords, NoteFeedback
from inkling.library import GetPicture
from tests.spread import planted
from tests.spread.planted import good, names
from tests.support import index, search


def about(library, name, **fields):
    return library.ask(GetKeywords(picture=library.ids[name], **fields))


def suggested(library, name, **fields):
    return {each.text: each.weight for each in about(library, name, **fields).suggestions}


def candidates(library, keyword):
    return {each.path.removesuffix(".png") for each in library.ask(ListCandidates(keyword=keyword)).pictures}


def note(library, text, **marks):
    return library.ask(NoteFeedback(text=text, marks={library.ids[name]: weight for name, weight in marks.items()}))


def test_a_keyword_is_suggested_for_look_alikes_and_for_nothing_else(library):
    assert suggested(library, "a5") == {}
    library.tag("Blorp", "a0 a1")
    library.tag("zib", "b0")
    (suggestion,) = about(library, "a5").suggestions
    assert (suggestion.text, suggestion.source) == ("Blorp", "look-alikes")
    assert suggestion.weight > 0.9
    assert set(suggestion.like) == {library.ids["a0"], library.ids["a1"]}
    assert [list(suggested(library, name)) for name in ("b5", "c5", "a0")] == [["zib"], [], []]
    assert candidates(library, "BLORP") == names("a") - {"a0", "a1"}


def test_keywords_that_go_together_are_all_suggested_and_a_chance_one_weighs_less(library):
    library.tag("dog", "a0 a1 a2 a3")
    library.tag("animal", "a0 a1 a2 a3 b0 b1")
    library.tag("holiday", "a0 c0 d0 e0")
    weights = suggested(library, "a7")
    assert weights["dog"] > 0.9
    assert weights["animal"] > 0.7
    assert weights.get("holiday", 0) < 0.5


def test_a_suggestion_is_no_keyword_until_it_is_confirmed(library):
    words = {"mode": "text", "method": "keywords", "text": "red kite"}
    assert note(library, "a red kite", a0=10, b0=1, c0=-1).pictures == 2
    assert note(library, "a red kite", a0=10, b0=1, c0=-1).pictures == 0
    assert [suggested(library, name) for name in ("a0", "b0", "c0", "a1")] == [
        {"red kite": 0.9},
        {"red kite": 0.5},
        {},
        {},
    ]
    assert about(library, "a0").suggestions[0].source == "feedback"
    assert library.ask(GetPicture(picture=library.ids["a0"])).annotations == []
    assert (good(search(library.runtime, words)), candidates(library, "red kite")) == (set(), {"a0", "b0"})

    library.tag("Red kite", "a0")
    assert note(library, "red kite", a0=-1, b0=-1).pictures == 1
    assert good(search(library.runtime, words)) == {"a0"}
    assert (suggested(library, "a0"), suggested(library, "b0")) == ({}, {})


@pytest.mark.parametrize("text", ["two dogs run along the beach", "cat OR dog", "-cat", "?!", ""])
def test_only_a_few_plain_words_become_a_suggestion(library, text):
    assert note(library, text, a0=1).pictures == 0


def test_a_dismissal_holds_against_look_alikes_and_feedback_until_it_is_undone(library):
    library.tag("blorp", "a0")
    before = suggested(library, "a2")["blorp"]
    library.edit("a1", dismiss=["Blorp"])
    note(library, "blorp", a1=10)
    assert (suggested(library, "a1"), about(library, "a1").dismissed) == ({}, ["Blorp"])
    assert "a1" not in candidates(library, "blorp")
    assert suggested(library, "a2").get("blorp", 0) < before - 0.1
    library.edit("a1", remove=[{"text": "blorp"}])
    assert list(suggested(library, "a1")) == ["blorp"]


def test_keywords_stay_within_their_collection_and_leave_with_their_pictures(library, tmp_path):
    (other := tmp_path / "other").mkdir()
    shutil.copy(planted.photos() / "a5.png", other)
    index(library.runtime, other, collection="other")
    library.tag("blorp", "a0")
    assert (list(suggested(library, "a5")), suggested(library, "a5", collection="other")) == (["blorp"], {})
    library.ask(RemoveFolders(folders=[bytes(planted.photos())]))
    index(library.runtime)
    assert (library.ask(ListKeywords()).total, suggested(library, "a5")) == (0, {})
    with pytest.raises(NotFound, match="no picture has the keyword 'blorp'"):
        candidates(library, "blorp")
