import re

import pytest
from click.testing import CliRunner

from inkling.errors import NotFound
from inkling.keywords import GetKeywords, RenameKeyword, UndoRename
from inkling_cli.main import main
from inkling_runtime.rights import Principal, act_as


def read_keywords(library):
    replies = {name: library.ask(GetKeywords(picture=library.ids[name])) for name in ("a0", "a1", "a2", "a3")}
    return {name: (sorted(map(repr, reply.keywords)), reply.dismissed) for name, reply in replies.items()}


@pytest.fixture
def before(library):
    library.tag("heron", "a0 a1 a3", weight=0.4)
    library.tag("heron", "a0", box=(0, 0, 0.5, 0.5))
    library.tag("Egret", "a1 a2", weight=0.8)
    library.edit("a3", dismiss=["egret"])
    return read_keywords(library)


def test_a_dry_run_reports_a_merge_and_changes_nothing(library, before):
    replies = [library.ask(RenameKeyword(keyword="heron", to=to, dry_run=True)) for to in ("egret", "crane", "Heron")]
    assert [(each.pictures, each.merged, each.existing, each.undo) for each in replies] == [
        (3, True, 2, None),
        (3, False, 0, None),
        (3, False, 0, None),
    ]
    assert read_keywords(library) == before


def test_undo_restores_weights_clips_spellings_and_dismissals_once(library, before):
    undo = library.ask(RenameKeyword(keyword="heron", to="egret")).undo
    assert read_keywords(library) != before
    with act_as(Principal("someone else")), pytest.raises(NotFound):
        library.ask(UndoRename(undo=undo))
    assert library.ask(UndoRename(undo=undo)).pictures == 3
    assert read_keywords(library) == before
    with pytest.raises(NotFound, match="can be undone once"):
        library.ask(UndoRename(undo=undo))


def test_undo_keeps_later_edits(library, before):
    library.ask(RenameKeyword(keyword="heron", to="egret"))
    library.edit("a0", remove=[{"text": "egret"}])
    library.tag("pond", "a1")
    reply = library.ask(UndoRename())
    assert (reply.pictures, reply.kept) == (2, 1)
    library.edit("a1", remove=[{"text": "pond"}])
    assert read_keywords(library) == before | {"a0": ([], [])}


def test_the_command_warns_of_a_merge_and_prints_its_undo(library, settings, before):
    def run_command(*words):
        result = CliRunner().invoke(main, ["keywords", *words, "--data", str(settings.data)])
        assert result.exit_code == 0, result.output
        return result.output

    assert "Would change 3 pictures" in run_command("rename", "heron", "egret", "--dry-run")
    output = run_command("rename", "heron", "egret")
    assert "'egret' is on 2 pictures already" in output
    assert "Restored 3 pictures" in run_command("undo", re.search(r"keywords undo (\w+)", output)[1])
    assert read_keywords(library) == before
