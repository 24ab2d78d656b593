"""Who sees a name, and which pictures it makes good matches."""

import shutil

import pytest

from inkling import access
from inkling.errors import Invalid, NotFound
from inkling.indexing import RemoveFolders
from inkling.library import Annotate
from inkling.people import ClearFace, DenyName, ForgetAllPeople, ListFaces, ListPeople, NameFace, RenamePerson
from inkling.search import Search
from inkling_face.mentions import mentions
from inkling_runtime.catalog.schema import annotations
from inkling_runtime.wiring import Settings, connect
from tests.face.conftest import edition, good, ids, library_in
from tests.face.portraits import HER
from tests.indexer.album import finished
from tests.support import index, search


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("john smith", True),
        ("john at the beach", True),
        ("smith", True),
        ("rose", True),
        ("Rose in the garden", True),
        ("ann brown at home", True),
        ("John OR Rose", True),
        ("rose garden", False),
        ("brown", False),
        ("John OR dog", False),
        ("beach -John", False),
    ],
)
def test_a_text_requires_a_person_unless_it_may_mean_something_else(text, expected):
    assert mentions(text, {"john smith", "rose", "ann brown"}).requires_person is expected


def mark_names_unconfirmed(runtime):
    """As a crop does that removes the faces."""
    with runtime.resources.catalog.change() as change:
        statement = annotations.update().filter_by(source="face").values(confirmed=False)
        change.touch(change.db.scalars(statement.returning(annotations.c.picture)))


def test_only_faces_and_typed_data_make_a_good_match_for_a_known_name(model, photos, tmp_path):
    """The name is one that the encoder matches with cup.png."""
    with edition("plain", "example"), connect(Settings(data=tmp_path / "data")) as runtime:
        index(runtime, photos, methods=["face"], off=["ocr"])

        def find_good(text):
            return good(search(runtime, {"mode": "text", "text": text}))

        assert "cup.png" in find_good("Coffee Cup")
        runtime.ask(NameFace(picture=ids(runtime)["a.png"], name="Coffee Cup"))
        assert find_good("Coffee Cup") == find_good("Coffee Cup on a saucer") == HER
        runtime.ask(DenyName(picture=ids(runtime)["b.png"], name="Coffee Cup"))
        runtime.ask(Annotate(picture=ids(runtime)["s1.png"], note="taken by Coffee Cup"))
        assert {"a.png", "s1.png"} <= find_good("Coffee Cup") <= {"a.png", "s1.png", "pair.png"}
        index(runtime, off=["face"])
        assert find_good("Coffee Cup") == {"a.png", "s1.png"}
        mark_names_unconfirmed(runtime)
        assert find_good("Coffee Cup") == {"s1.png"}


def test_a_private_name_reaches_no_user_of_a_collection_that_has_the_same_picture(photos, tmp_path):
    (tmp_path / "shared").mkdir()
    for name in ("a.png", "b.png"):
        shutil.copy(photos / name, tmp_path / "shared")
    with edition("plain"), connect(library_in(tmp_path)) as runtime:
        index(runtime, photos, methods=["face"])
        index(runtime, tmp_path / "shared", collection="shared", methods=["face"])
        runtime.ask(access.AddUser(name="guest", password="long enough", rights={"shared": "manage"}))
        guest = runtime.enter(runtime.ask(access.CreateToken(user="guest", label="test")).secret, None, trusted=False)
        named, similar = (ids(runtime)[path] for path in ("a.png", "b.png"))
        by_name = Search(collection="shared", stages=[{"mode": "face", "text": "Eileen"}])
        runtime.ask(NameFace(picture=named, name="Eileen"))

        assert runtime.ask(by_name).good == 2
        with pytest.raises(Invalid):
            guest.ask(by_name)
        with pytest.raises(NotFound):
            guest.ask(RenamePerson(collection="shared", name="Eileen", to="Eve"))
        assert guest.ask(ListPeople(collection="shared")).people == []
        assert [guest.ask(ListFaces(picture=id)).faces[0].name for id in (named, similar)] == [None, None]
        guest.ask(ClearFace(picture=named))
        guest.ask(ForgetAllPeople(collection="shared"))
        assert runtime.ask(ListFaces(picture=named)).faces[0].name == "Eileen"

        finished(runtime, RemoveFolders(folders=[bytes(photos)]))
        runtime.ask(NameFace(picture=named, name="Eileen"))  # a correction stays as private as the name was
        assert guest.ask(ListPeople(collection="shared")).people == []

        mark_names_unconfirmed(runtime)
        runtime.ask(NameFace(picture=named, name="Eileen"))  # and so does a confirmation
        assert guest.ask(ListPeople(collection="shared")).people == []

        runtime.ask(NameFace(picture=named, name="Eileen", scope="shared"))
        assert guest.ask(by_name).good == 2
