"""Renaming and deleting a keyword, where files are removed or edited before or afterwards."""

import pytest
from PIL import ImageEnhance

from inkling.keywords import DeleteKeyword, RenameKeyword, UndoRename
from inkling.library import Annotate
from tests.indexer.album import jpeg, scene

pytestmark = pytest.mark.usefixtures("few_modes")


def index_tagged_pictures(album, **keywords_by_name):
    for seed, name in enumerate(keywords_by_name):
        album.put(f"{name}.jpg", seed)
    album.index()
    for name, keywords in keywords_by_name.items():
        album.ask(Annotate(picture=album.ids()[f"{name}.jpg"], keywords=keywords))


@pytest.mark.parametrize("other_keywords", [[], ["heron"]])
@pytest.mark.parametrize(
    ("change", "expected"), [(DeleteKeyword(keyword="heron"), []), (RenameKeyword(keyword="heron", to="owl"), ["owl"])]
)
def test_a_deleted_or_renamed_keyword_does_not_return_with_a_restored_file(album, other_keywords, change, expected):
    index_tagged_pictures(album, a=["heron"], b=other_keywords)
    (album.folder / "a.jpg").unlink()
    album.index()
    assert album.ask(change).pictures == 1 + len(other_keywords)
    album.put("a.jpg", 0)
    album.index()
    assert album.words("a.jpg") == expected


@pytest.mark.parametrize("keywords", [["heron"], ["egret", "heron"]])
def test_undo_reaches_a_picture_that_was_edited_after_the_rename(album, keywords):
    index_tagged_pictures(album, a=keywords, b=["egret"])
    album.ask(RenameKeyword(keyword="heron", to="egret"))
    album.put("a.jpg", jpeg(ImageEnhance.Brightness(scene(0)).enhance(1.3)))
    album.index()
    assert album.words("a.jpg") == ["egret"]
    reply = album.ask(UndoRename())
    assert (reply.pictures, reply.kept, sorted(album.words("a.jpg"))) == (1, 0, keywords)
