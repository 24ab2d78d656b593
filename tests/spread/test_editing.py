import pytest
from pydantic import ValidationError

from inkling.errors import NotFound
from inkling.keyword_files import table
from inkling.keywords import (
    DeleteKeyword,
    EditKeywords,
    FindPictures,
    GetKeywords,
    ListKeywords,
    ListRealisations,
    RenameKeyword,
)
from inkling.library import Annotate, GetPicture
from inkling.sources import ImportCatalogue
from inkling_runtime.wiring import connect
from tests.spread.planted import Library
from tests.support import index, random_pictures

CLIP = (0.1, 0.2, 0.5, 0.6)


def keywords(library, name):
    found = library.ask(GetKeywords(picture=library.ids[name])).keywords
    return {(each.text, each.weight, each.box) for each in found}


def counts(library, **fields):
    return [(each.text, each.pictures) for each in library.ask(ListKeywords(**fields)).keywords]


def test_keywords_are_added_reweighted_renamed_exported_and_deleted_on_both_databases(settings, database, tmp_path):
    with connect(settings.model_copy(update={"database": database})) as runtime:
        index(runtime, photos := random_pictures(tmp_path / "photos", range(3)))
        library = Library(runtime)
        assert library.tag("  red   Kite ", "0 1").pictures == 2
        assert library.tag("red Kite", "0 1").pictures == 0
        library.tag("red Kite", "0", weight=0.5)
        library.tag("red Kite", "0", box=CLIP)
        library.tag("bird", "1 2")
        assert keywords(library, "0") == {("red Kite", 0.5, None), ("red Kite", 1, CLIP)}
        assert library.ask(RenameKeyword(keyword="RED KITE", to="bird")).pictures == 2
        assert (counts(library), keywords(library, "1")) == ([("bird", 3)], {("bird", 1, None)})
        (clip,) = library.ask(ListRealisations(keyword="bird")).realisations
        assert (clip.path, clip.box) == ("0.png", CLIP)
        assert len(list(table(runtime, ["default"]))) == 4
        assert len(library.ask(FindPictures(paths=[bytes(photos / "1.png")])).pictures) == 1
        assert library.ask(DeleteKeyword(keyword="bird")).pictures == 3
        assert counts(library) == []


def test_a_clip_is_removed_by_its_box_and_all_of_a_keyword_without_one(library):
    library.edit("a0", add=[{"text": "cat"}, {"text": "cat", "box": CLIP}, {"text": "cat", "box": (0, 0, 0.3, 0.3)}])
    library.edit("a0", remove=[{"text": "cat", "box": (0, 0, 0.3001, 0.3)}])
    assert keywords(library, "a0") == {("cat", 1, None), ("cat", 1, CLIP)}
    library.edit("a0", remove=[{"text": "Cat"}], add=[{"text": "lynx"}])
    assert keywords(library, "a0") == {("lynx", 1, None)}


def test_notes_and_keywords_leave_each_other_alone(library):
    library.ask(Annotate(picture=library.ids["a0"], note="cat", keywords=["pet"]))
    library.edit("a0", add=[{"text": "Tom", "box": CLIP}], dismiss=["cat"])
    shown = library.ask(GetPicture(picture=library.ids["a0"])).annotations
    assert {(each.field, each.text) for each in shown} == {("note", "cat"), ("keyword", "pet"), ("keyword", "Tom")}


def test_imported_keywords_count_but_are_not_the_users_to_remove(library):
    library.ask(ImportCatalogue(data=b'file,Keywords\na0.png,"tram, Lisbon"\na1.png,"Smith, J.; tram"', column="file"))
    library.tag("tram", "a2")
    assert counts(library) == [("tram", 3), ("Lisbon", 1), ("Smith, J.", 1)]
    assert counts(library, containing="LIS") == [("Lisbon", 1)]
    changed = library.ask(DeleteKeyword(keyword="tram"))
    assert (changed.pictures, changed.kept, counts(library, limit=1)) == (1, 2, [("tram", 2)])


def test_renaming_keeps_a_keyword_where_the_old_name_was_dismissed(library):
    library.edit("a0", add=[{"text": "cat"}], dismiss=["kitty"])
    library.ask(RenameKeyword(keyword="kitty", to="cat"))
    assert keywords(library, "a0") == {("cat", 1, None)}


def test_an_unknown_picture_changes_nothing(library):
    with pytest.raises(NotFound, match="nothing was changed"):
        library.ask(EditKeywords(pictures=[library.ids["a0"], "nobody"], add=[{"text": "cat"}]))
    assert counts(library) == []


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({}, "give a keyword"),
        ({"add": [{"text": " "}]}, "blank"),
        ({"add": [{"text": "cat", "weight": -1}]}, "greater than 0"),
        ({"add": [{"text": "cat", "box": (0.5, 0, 0.4, 1)}]}, "x0 < x1"),
        ({"dismiss": list("abcdefghijk"), "pictures": ["x"] * 10_000}, "in parts"),
    ],
)
def test_a_wrong_edit_is_refused(changes, cause):
    with pytest.raises(ValidationError, match=cause):
        EditKeywords(**{"pictures": ["x"]} | changes)
