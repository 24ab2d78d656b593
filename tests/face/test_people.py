import pytest
from click.testing import CliRunner

from inkling.errors import Invalid, NotFound
from inkling.people import ClearFace, DenyName, ForgetPerson, ListFaces, ListPeople, NameFace, RenamePerson
from inkling_cli.main import main
from inkling_runtime.wiring import connect
from tests.face.conftest import good, ids, library_in
from tests.face.portraits import HER, astronaut
from tests.support import index, paths, search


def named(runtime, text, mode="face"):
    return search(runtime, {"mode": mode, "text": text})


def names(runtime, path):
    return [(face.name, face.confirmed) for face in runtime.ask(ListFaces(picture=ids(runtime)[path])).faces]


def name(runtime, path, person, request=NameFace, **more):
    return runtime.ask(request(picture=ids(runtime)[path], name=person, **more))


def test_a_name_finds_the_faces_like_it_even_those_indexed_later(runtime, tmp_path):
    name(runtime, "a.png", "Eileen  Collins")
    assert names(runtime, "a.png") == [("Eileen Collins", True)]
    assert names(runtime, "pair.png") == [(None, False), ("Eileen Collins", False)]
    (tmp_path / "later").mkdir()
    astronaut(-3, 1.15, 180).save(tmp_path / "later" / "new.png")
    index(runtime, tmp_path / "later")
    for mode in ("face", "text"):
        results = named(runtime, "eileen", mode)
        assert good(results) == {hit.path for hit in results.hits if hit.boxes} == HER | {"new.png"}
    with connect(library_in(tmp_path, shards=3)) as sharded:
        assert named(sharded, "eileen") == named(runtime, "eileen")


def test_a_wrong_match_can_be_denied_or_renamed_and_that_taken_back(runtime):
    name(runtime, "a.png", "Eileen")
    assert name(runtime, "b.png", "eileen", DenyName).faces[0].denied == ["eileen"]
    assert names(runtime, "b.png") == [(None, False)]
    assert {"a.png"} <= good(named(runtime, "Eileen")) <= HER - {"b.png"}
    name(runtime, "b.png", "Twin")
    assert "b.png" in good(named(runtime, "Twin")) - good(named(runtime, "Eileen"))
    assert "a.png" not in good(named(runtime, "Twin"))
    runtime.ask(ClearFace(picture=ids(runtime)["b.png"]))
    assert good(named(runtime, "Eileen")) == HER


def test_several_names_find_people_together_or_either_or_apart(runtime):
    name(runtime, "a.png", "Eileen")
    name(runtime, "pair.png", "Sam", box=(0.2, 0.4, 0.3, 0.6))
    together = named(runtime, "Eileen and Sam")
    assert good(together) == {"pair.png"} and len(together.hits[0].boxes) == 2
    assert good(named(runtime, "Eileen OR Sam")) >= HER | {"s0.png"}
    apart = named(runtime, "Eileen -Sam")
    assert good(apart) == {"a.png", "b.png"} and "pair.png" not in paths(apart)[:3]


def test_a_face_that_was_not_detected_can_be_named_for_its_own_picture(runtime):
    with pytest.raises(Invalid, match="2 faces were found"):
        name(runtime, "pair.png", "Sam")
    name(runtime, "cup.png", "Genie", box=(0.1, 0.1, 0.4, 0.5))
    assert names(runtime, "cup.png") == [("Genie", True)]
    results = named(runtime, "genie")
    assert good(results) == {"cup.png"} and results.hits[0].boxes == [(0.1, 0.1, 0.4, 0.5)]


def test_people_are_listed_merged_and_forgotten(runtime):
    name(runtime, "a.png", "Eileen")
    name(runtime, "b.png", "Eileen", DenyName)
    name(runtime, "b.png", "Aileen")
    assert [(each.name, each.named) for each in runtime.ask(ListPeople()).people] == [("Aileen", 1), ("Eileen", 1)]
    (merged,) = runtime.ask(RenamePerson(name="aileen", to="Eileen")).people
    assert (merged.name, merged.named) == ("Eileen", 2)
    assert runtime.ask(ListFaces(picture=ids(runtime)["b.png"])).faces[0].denied == []
    assert runtime.ask(ForgetPerson(name="EILEEN")).people == []
    assert names(runtime, "b.png") == [(None, False)]
    with pytest.raises(NotFound, match="no face has been named"):
        runtime.ask(ForgetPerson(name="Eileen"))


def test_the_command_line_names_a_face_by_its_number(runtime, photos, tmp_path):
    def people(*words):
        return CliRunner().invoke(main, ["people", *map(str, words), "--data", str(tmp_path / "data")])

    assert "2 faces found" in people("name", photos / "pair.png", "Eileen").output
    assert "no face 3" in people("name", photos / "pair.png", "Eileen", "--face", 3).output
    assert people("name", photos / "pair.png", "Eileen", "--face", 2).output.splitlines()[1].endswith("  Eileen")
    assert people("show", photos / "a.png").output.endswith("  Eileen?\n")
    assert people("list").output == "Eileen  (1 face named)\n"
