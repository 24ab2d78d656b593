import json
import subprocess
import sys

import pytest
from click.testing import CliRunner

from inkling_cli.main import main
from inkling_cli.search import stages
from inkling_runtime.wiring import connect
from tests.support import CAT, doodle, encoded, inline, search

MODES = ["text", "example", "edge", "color"]


@pytest.fixture
def run(sample_library):
    return lambda *words: CliRunner().invoke(main, ["search", *map(str, words), "--data", str(sample_library.data)])


@pytest.fixture
def sketch(tmp_path):
    doodle().save(tmp_path / "doodle.png")
    return str(tmp_path / "doodle.png")


def test_stages_come_in_the_order_typed_each_with_its_own_settings(sketch):
    typed = (
        "--color",
        "teal 0.5",
        "--edge",
        sketch,
        "--keep",
        "5",
        "--option",
        "mirrored=true",
        "--text=dog",
        "--weight",
        "-1",
    )
    assert stages(typed, MODES) == [
        {"mode": "color", "text": "teal 0.5"},
        {
            "mode": "edge",
            "image": {"data": encoded(doodle())},
            "combine": "whitelist",
            "keep": "5",
            "options": {"mirrored": True},
        },
        {"mode": "text", "text": "dog", "weight": "-1"},
    ]


def test_json_is_the_reply_of_the_api(run, sketch, sample_library):
    printed = json.loads(run("--text", "a cat", "--edge", sketch, "--json").stdout)
    with connect(sample_library) as runtime:
        expected = search(runtime, {"mode": "text", "text": "a cat"}, {"mode": "edge", "image": inline(doodle())})
    assert printed == expected.model_dump(mode="json")


def test_good_hits_are_starred(run):
    first, second = run("--text", "a cat", "--limit", 2).stdout.splitlines()
    assert (first.split()[0], first.endswith(CAT), second.split()[0]) == ("1*", True, "2")


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ((), "query is empty"),
        (("--text", "a", "--collection", "attic", "--collection", "default"), "no collection 'attic'"),
        (("--text", "red", "kite"), "put quotes around"),
        (("--smell", "roses"), "unknown mode or option --smell"),
        (("--weight", "2"), "clue before it"),
        (("--edge", "missing.png"), "missing.png"),
        (("--color", "missing.png"), "No such file"),
        (("--edge", __file__), "picture"),
        (("--text", "a", "--weight", "heavy"), "weight"),
    ],
)
def test_a_mistake_gets_a_message_that_names_it(run, words, cause):
    result = run(*words)
    assert (isinstance(result.exception, SystemExit), cause in result.stderr) == (True, True), result.stderr


def test_a_sentence_is_read_into_stages_and_marks_gather_in_one(run, sketch):
    reply = run("a cat, not in the figures folder", "--json", "--advice")
    assert (json.loads(reply.stdout)["total"], json.loads(reply.stdout)["hits"][0]["path"]) == (8, CAT)
    assert "only -folder:figures" in reply.stderr
    [stage] = stages(("--like", sketch, "--unlike", sketch, "--weight", "3", "--aspect", "color"), MODES)
    assert [(each["weight"], each.get("aspect")) for each in stage["examples"]] == [(1, None), ("-3", "colour")]


def test_a_search_by_words_imports_nothing_heavy_that_it_does_not_need(sample_library):
    program = "import atexit, sys; atexit.register(lambda: print(*sys.modules)); import inkling_cli.__main__"
    command = [sys.executable, "-c", program, "search", "--text", "cat", "--limit=1", "--data", sample_library.data]
    hit, modules = subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()
    assert hit.endswith(CAT)
    assert not {"numba", "cv2", "scipy", "inkling_face", "inkling_example", "alembic"} & set(modules.split())
