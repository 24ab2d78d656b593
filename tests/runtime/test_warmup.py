"""No first search waits for the compiler."""

import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest

from inkling.errors import Unavailable
from inkling.operations import WarmUp
from inkling.search import CheckHealth
from inkling_runtime import registry
from inkling_runtime.wiring import Settings, connect
from tests.support import CAT, doodle, index, inline, painting, random_pictures, search

ROOT = Path(__file__).parents[2]

OUTSIDER = {
    "outsider-1.dist-info/METADATA": "Name: outsider\nVersion: 1\n",
    "outsider-1.dist-info/entry_points.txt": "[inkling.modes]\nlevel = outsider.mode:MODE\n",
    "outsider/__init__.py": "",
    "outsider/sign.py": "SIGN = 1.0\n",
    "outsider/mode.py": """
import numpy as np
from numba import njit
from inkling_runtime.modes import ArrayMethod, Blend, Descriptor, Mode
from .sign import SIGN

@njit(cache=True, nogil=True)
def signed(level):
    return SIGN * level

LEVEL = Descriptor("level", 1, lambda picture: {"mean": np.float32(picture.pixels.mean())})
scan = lambda _, block: np.float32(signed(1.0)) * block["mean"]
METHOD = ArrayMethod(name="mean", summary="", descriptor=LEVEL, prepare=lambda *_: None, scan=scan)
BLEND = Blend(name="mean", summary="", weights={"mean": 1.0})
MODE = Mode(summary="", inputs=("text",), methods=(METHOD,), default=BLEND, extracts=(LEVEL,))
""",
    # The built-in modes would take minutes.
    "sitecustomize.py": """
from inkling_runtime import registry
for name in set(registry.modes()) - {"level"}:
    del registry.modes()[name]
""",
}


@pytest.fixture
def installed(tmp_path, monkeypatch):
    """Another package's mode, as the only one that new processes find."""
    for name, text in OUTSIDER.items():
        (file := tmp_path / "site" / name).parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text)
    own = {"COMPILE_AHEAD": "true", "THREADS": 1, **{name: tmp_path / name for name in ("DATA", "CACHE", "MODEL")}}
    for name, value in own.items():
        monkeypatch.setenv(f"INKLING_{name}", str(value))
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "site"))
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")  # bytecode would miss an edit within the same second
    return tmp_path / "site"


def python(*words, **variables):
    command = [sys.executable, *map(str, words)]
    return subprocess.run(command, env=os.environ | variables, cwd=ROOT, check=True, text=True, stdout=-1).stdout


def test_the_rehearsal_runs_every_kernel_with_the_types_that_real_searches_give_it(sample_library, tmp_path):
    library = shutil.copytree(sample_library.data, tmp_path / "library")
    report = json.loads(python("-m", "tests.runtime.rehearsed", tmp_path / "scratch", library))
    assert report.pop("rehearsed") > 50
    assert report == {"new": [], "unreached": [], "strided": []}


def test_indexing_compiles_once_and_again_when_what_a_kernel_imports_has_changed(installed, tmp_path):
    def ranking():
        said = python("-m", "inkling_cli", "search", "--level", "any", "--json", NUMBA_DEBUG_CACHE="1")
        assert "data loaded" in said and "data saved" not in said
        return [hit["path"] for hit in json.loads(said[said.index("{") :])["hits"]]

    def times_of_stamps():
        return [file.stat().st_mtime_ns for file in (tmp_path / "CACHE" / "kernels").glob("*.json")]

    python("-m", "inkling_cli", "index", random_pictures(tmp_path / "photos", range(3)))
    assert list((tmp_path / "DATA" / "indexes").glob("*/level-v1/*/[0-9]*"))
    brightest_first, stamped = ranking(), times_of_stamps()
    python("-m", "inkling_cli", "index")
    assert times_of_stamps() == stamped

    (installed / "outsider" / "sign.py").write_text("SIGN = -1.0\n")
    python("-m", "inkling_cli", "index")
    assert ranking() == brightest_first[::-1]


def test_it_is_not_healthy_while_it_compiles_and_stops_compiling_when_it_is_closed(installed, tmp_path, caplog):
    (installed / "sitecustomize.py").write_text(f"open({str(tmp_path / 'begun')!r}, 'w'); import time; time.sleep(600)")
    with connect(Settings()) as runtime:
        compilation = runtime.compilation()
        while not (tmp_path / "begun").exists():
            time.sleep(0.01)
        with pytest.raises(Unavailable, match="being compiled"):
            runtime.ask(CheckHealth())
    assert compilation.everything.is_set() and not caplog.records
    assert [each for each in (tmp_path / "CACHE" / "kernels").iterdir() if each.is_dir()] == []


@pytest.mark.parametrize("fault", ["a child dies", "the cache cannot be written"])
def test_a_failure_to_compile_ahead_is_a_warning(installed, tmp_path, caplog, fault):
    if fault == "a child dies":
        (installed / "sitecustomize.py").write_text("import os; os._exit(1)")
    else:
        (tmp_path / "CACHE").write_text("a file")
    with connect(Settings()) as runtime:
        runtime.compilation().everything.wait()
    assert "compiled by their first use" in caplog.text


def test_after_a_warm_up_no_default_has_an_index_to_build(sample_library, tmp_path):
    def segments():
        return sorted((tmp_path / "data" / "indexes").glob("*/*/*/[0-9]*"))

    shutil.copytree(sample_library.data, tmp_path / "data", ignore=shutil.ignore_patterns("indexes"))
    with connect(Settings(data=tmp_path / "data")) as runtime:
        index(runtime, random_pictures(tmp_path / "more", [1]))
        runtime.ask(WarmUp())
        built = segments()
        photo = {"id": search(runtime, {"mode": "filter", "text": f"name:{CAT}"}).hits[0].id}
        stages = {mode: {"image": photo} for mode in registry.modes() if mode != "face"}
        stages |= {"text": {"text": "cat"}, "feedback": {"examples": [{"image": photo}]}}
        stages |= {"edge": {"image": inline(doodle())}, "color": {"image": inline(painting()), "text": "blue"}}
        search(runtime, *({"mode": mode} | clue for mode, clue in stages.items()))
    assert built and segments() == built
