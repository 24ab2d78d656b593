"""Names through edits of their picture, and through renames that are undone."""

import re

import pytest
from click.testing import CliRunner
from PIL import ImageOps

from inkling.errors import NotFound
from inkling.keywords import UndoRename
from inkling.people import (
    DeleteUnconfirmedName,
    DenyName,
    ForgetAllPeople,
    ListFaces,
    ListPeople,
    NameFace,
    RenamePerson,
    UndoPersonRename,
)
from inkling.user_data_files import export_lines, parse_pages
from inkling_cli.main import main
from inkling_runtime.wiring import connect
from tests.face.conftest import edition, good, ids, library_in
from tests.face.portraits import STRANGERS, astronaut, side_by_side, stranger
from tests.support import index, search

PAIR = side_by_side(stranger(STRANGERS[0]), astronaut())
LEFT_BOX, RIGHT_BOX = (0.2, 0.4, 0.3, 0.6), (0.7, 0.4, 0.8, 0.6)


@pytest.fixture
def runtime(tmp_path):
    """A library of pair.png, with Sam on the left and Eileen on the right."""
    (tmp_path / "photos").mkdir()
    PAIR.save(tmp_path / "photos" / "pair.png")
    with edition("plain"), connect(library_in(tmp_path)) as runtime:
        index(runtime, tmp_path / "photos", methods=["face"])
        for name, box in (("Sam", LEFT_BOX), ("Eileen", RIGHT_BOX)):
            runtime.ask(NameFace(picture=ids(runtime)["pair.png"], name=name, box=box))
        yield runtime


@pytest.fixture
def replace_pair(runtime, tmp_path):
    def replace(image):
        image.save(tmp_path / "photos" / "pair.png")
        index(runtime)
        return list_names(runtime)

    return replace


def list_names(runtime):
    """Return the confirmed names from left to right, and the unconfirmed ones."""
    reply = runtime.ask(ListFaces(picture=ids(runtime)["pair.png"]))
    return [face.name for face in reply.faces if face.confirmed], reply.unconfirmed


def test_mirroring_keeps_each_name_on_its_face(replace_pair):
    assert replace_pair(ImageOps.mirror(PAIR)) == (["Eileen", "Sam"], [])


def test_a_name_that_is_cropped_out_finds_nothing_until_the_original_returns(runtime, replace_pair):
    assert replace_pair(PAIR.crop((160, 0, 320, 160))) == (["Eileen"], ["Sam"])
    assert [person.name for person in runtime.ask(ListPeople()).people] == ["Eileen"]
    assert good(search(runtime, {"mode": "text", "text": "Sam"})) == set()
    assert replace_pair(PAIR) == (["Sam", "Eileen"], [])


@pytest.mark.parametrize(("request_type", "expected"), [(NameFace, ["Sam"]), (DeleteUnconfirmedName, ["Eileen"])])
def test_an_unconfirmed_name_can_be_given_to_a_face_or_deleted(runtime, replace_pair, request_type, expected):
    replace_pair(PAIR.crop((160, 0, 320, 160)))
    runtime.ask(request_type(picture=ids(runtime)["pair.png"], name="Sam"))
    assert list_names(runtime) == (expected, [])


@pytest.mark.parametrize("mirrored", [False, True])
def test_undo_separates_merged_people_and_restores_their_denials_once(runtime, replace_pair, mirrored):
    runtime.ask(DenyName(picture=ids(runtime)["pair.png"], name="Eileen", box=LEFT_BOX))
    reply = runtime.ask(RenamePerson(name="Sam", to="eileen"))
    assert (reply.merged, list_names(runtime)[0]) == (True, ["eileen", "eileen"])
    expected = [("Sam", ["Eileen"]), ("Eileen", [])]
    if mirrored:
        replace_pair(ImageOps.mirror(PAIR))
        expected.reverse()
    with pytest.raises(NotFound):
        runtime.ask(UndoRename(undo=reply.undo))
    assert runtime.ask(UndoPersonRename(undo=reply.undo)).model_dump() == {"pictures": 1, "kept": 0}
    faces = runtime.ask(ListFaces(picture=ids(runtime)["pair.png"])).faces
    assert [(face.name, face.denied) for face in faces] == expected
    with pytest.raises(NotFound, match="can be undone once"):
        runtime.ask(UndoPersonRename(undo=reply.undo))


def test_undo_keeps_a_later_correction(runtime):
    runtime.ask(RenamePerson(name="Sam", to="Eileen"))
    runtime.ask(NameFace(picture=ids(runtime)["pair.png"], name="Max", box=LEFT_BOX))
    assert (runtime.ask(UndoPersonRename()).kept, list_names(runtime)[0]) == (1, ["Max", "Eileen"])


def test_forgetting_all_people_deletes_the_undo_log(runtime):
    assert not runtime.ask(RenamePerson(name="Sam", to="Samuel")).merged
    runtime.ask(ForgetAllPeople())
    with pytest.raises(NotFound):
        runtime.ask(UndoPersonRename())


def test_the_rename_command_reports_a_merge_and_prints_its_undo(runtime, tmp_path):
    def run_command(*arguments):
        return CliRunner().invoke(main, ["people", *arguments, "--data", str(tmp_path / "data")]).output

    output = run_command("rename", "Sam", "Eileen")
    assert "the two people are now one" in output
    assert "Restored 1 picture" in run_command("undo", re.search(r"people undo (\w+)", output)[1])
    assert list_names(runtime)[0] == ["Sam", "Eileen"]


def test_names_are_exported_and_imported(runtime, tmp_path):
    with connect(library_in(tmp_path / "fresh")) as fresh:
        index(fresh, tmp_path / "photos", methods=["face"])
        for page in [*parse_pages(export_lines(runtime))] * 2:
            fresh.ask(page)
        assert fresh.ask(ListPeople()) == runtime.ask(ListPeople())
        assert list_names(fresh) == (["Sam", "Eileen"], [])
