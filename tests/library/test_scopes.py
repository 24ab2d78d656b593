"""Who sees typed notes and keywords, and what a request changes."""

import pytest

from inkling import access
from inkling.errors import Forbidden
from inkling.keywords import EditKeywords, GetKeywords, ListKeywords, RenameKeyword
from inkling.library import Annotate, GetPicture
from inkling.search import Search
from inkling.sessions import CreateSession, ListSessions
from inkling_web.app import create_app
from tests.indexer.album import raw

pytestmark = pytest.mark.usefixtures("few_modes")


def index_collection(album, name):
    album.put(f"{name}/a.jpg", 1)
    album.index(album.folder / name, collection=name)
    return album.ids(name)["a.jpg"]


def add_user(album, name, **rights):
    album.ask(access.AddUser(name=name, password="long enough", rights=rights))
    return album.runtime.enter(album.ask(access.CreateToken(user=name, label="test")).secret, None, trusted=False)


def list_typed_texts(caller, picture):
    return sorted(each.text for each in caller.ask(GetPicture(picture=picture)).annotations)


def count_matches(caller, collection, word):
    """Return the number of matches by the word index, by a filter, and in the list of keywords."""
    stages = {"mode": "text", "method": "keywords", "text": word}, {"mode": "filter", "text": f"keyword:{word}"}
    listed = caller.ask(ListKeywords(collection=collection, containing=word)).total
    return [*(caller.ask(Search(collection=collection, stages=[stage])).good for stage in stages), listed]


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ({"note": "new"}, ["kite", "new"]),
        ({"keywords": ["owl"]}, ["old", "owl"]),
        ({}, ["kite", "old"]),
        ({"note": None, "keywords": None}, ["kite", "old"]),
        ({"note": ""}, ["kite"]),
        ({"keywords": []}, ["old"]),
    ],
)
def test_an_omitted_field_stays_as_it_is(album, body, expected):
    picture = index_collection(album, "default")
    album.ask(Annotate(picture=picture, note="old", keywords=["kite"]))
    assert (
        create_app(album.runtime).test_client().put(f"/api/pictures/{picture}/annotations", json=body).status_code
        == 200
    )
    assert list_typed_texts(album, picture) == expected


def test_text_is_private_until_the_shared_collection_is_chosen(album):
    picture = index_collection(album, "shared")
    index_collection(album, "private")
    album.ask(Annotate(picture=picture, note="private note", keywords=["owl"]))
    guest = add_user(album, "guest", shared="read")  # the account is newer than the text
    assert (list_typed_texts(guest, picture), count_matches(guest, "shared", "owl")) == ([], [0, 0, 0])
    album.ask(Annotate(picture=picture, note="shared note", keywords=["kite"], scope="shared"))
    assert list_typed_texts(guest, picture) == ["kite", "shared note"]
    assert count_matches(guest, "shared", "kite") == [1, 1, 1]
    assert list_typed_texts(album, picture) == ["kite", "owl", "private note", "shared note"]


def test_typed_data_follows_a_moved_picture_for_the_owner_alone(album):
    picture = index_collection(album, "private")
    album.put("private/b.jpg", 2)
    album.ask(Annotate(picture=picture, note="first", keywords=["owl"]))
    (album.folder / "private/a.jpg").unlink()
    album.index(album.folder / "private", collection="private")
    index_collection(album, "shared")
    guest = add_user(album, "guest", shared="read")
    assert (count_matches(album, "shared", "owl"), count_matches(guest, "shared", "owl")) == ([1, 1, 1], [0, 0, 0])
    album.ask(Annotate(picture=picture, note="first, corrected"))
    album.ask(EditKeywords(pictures=[picture], remove=[{"text": "owl"}], add=[{"text": "barn owl"}]))
    album.ask(RenameKeyword(collection="shared", keyword="barn owl", to="Tyto alba"))
    assert list_typed_texts(album, picture) == ["Tyto alba", "first, corrected"]
    assert list_typed_texts(guest, picture) == []


def test_a_note_is_replaced_after_a_copy_unless_an_account_would_lose_it(album):
    picture = index_collection(album, "shared")
    album.ask(Annotate(picture=picture, note="first"))
    index_collection(album, "private")
    album.ask(Annotate(picture=picture, note="second"))
    assert list_typed_texts(album, picture) == ["second"]
    guest = add_user(album, "guest", shared="manage")
    guest.ask(Annotate(picture=picture, note="from the guest"))
    album.ask(Annotate(picture=picture, note="third"))
    assert list_typed_texts(album, picture) == ["from the guest", "third"]
    assert list_typed_texts(guest, picture) == ["from the guest"]


def test_a_new_weight_keeps_a_shared_keyword_shared(album):
    picture = index_collection(album, "shared")
    index_collection(album, "private")
    album.ask(EditKeywords(pictures=[picture], add=[{"text": "kite"}], scope="shared"))
    album.ask(EditKeywords(pictures=[picture], add=[{"text": "kite", "weight": 0.5}]))
    [keyword] = album.ask(GetKeywords(picture=picture, collection="shared")).keywords
    assert (keyword.weight, keyword.scope) == (0.5, ["shared"])


def test_a_collection_that_the_writer_only_reads_still_makes_text_private(album):
    picture = index_collection(album, "shared")
    index_collection(album, "private")
    writer, guest = add_user(album, "writer", shared="manage", private="read"), add_user(album, "guest", shared="read")
    for note in ("first", "second"):
        writer.ask(Annotate(picture=picture, note=note))
    assert (list_typed_texts(writer, picture), list_typed_texts(guest, picture)) == (["second"], [])
    with pytest.raises(Forbidden, match="no right to manage private"):
        writer.ask(Annotate(picture=picture, note="third", scope="private"))


def test_the_format_of_a_private_file_is_hidden(album):
    index_collection(album, "shared")
    album.put("private/a.dng", raw(1))
    index_collection(album, "private")
    assert album.ids("private")["a.dng"] == album.ids("shared")["a.jpg"]
    guest, stages = add_user(album, "guest", shared="read"), [{"mode": "filter", "text": "format:raw"}]
    assert album.ask(Search(collection="private", stages=stages)).total == 1
    assert guest.ask(Search(collection="shared", stages=stages)).total == 0


def test_saved_searches_of_a_removed_user_pass_to_the_owner(album):
    index_collection(album, "shared")
    add_user(album, "guest", shared="read").ask(CreateSession(collection="shared", name="herons"))
    album.ask(access.RemoveUser(name="guest"))
    assert [session.name for session in album.ask(ListSessions()).sessions] == ["herons"]
    assert add_user(album, "guest", shared="read").ask(ListSessions()).sessions == []
