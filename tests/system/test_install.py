"""The product works when it is installed away from the checkout."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path
from zipfile import ZipFile

import pytest

from inkling_runtime.wiring import service_names
from tests.conftest import missing
from tests.support import CAT

CHECKOUT = Path(__file__).parents[2]


def run(*words, **options):
    return subprocess.run(list(map(str, words)), check=True, stdout=subprocess.PIPE, text=True, **options).stdout


@pytest.fixture
def uv():
    return shutil.which("uv", path=f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}") or missing(
        "needs uv"
    )


@pytest.fixture
def wheel(uv, tmp_path):
    run(uv, "build", "--quiet", "--out-dir", tmp_path, CHECKOUT)
    (wheel,) = tmp_path.glob("*.whl")
    return wheel


def install_package(uv, directory, *arguments):
    """Return the path of `inkling` in a new environment. No C compiler is available to the installer."""
    run(uv, "venv", "--quiet", "--python", sys.executable, directory)
    run(uv, "pip", "install", "--quiet", "--python", directory, *arguments, env=os.environ | {"CC": "false"})
    return directory / "bin" / "inkling"


def test_every_service_answers_from_a_wheel_with_the_latest_libraries(uv, wheel, model, tmp_path):
    inkling = install_package(uv, tmp_path / "env", f"inkling[heic,raw,chat,speech] @ {wheel.as_uri()}", "--refresh")
    lines = run(inkling, "doctor", "--data", tmp_path / "data", cwd=tmp_path).splitlines()
    assert dict(line.split(maxsplit=1) for line in lines) == dict.fromkeys(set(service_names()) - {"gateway"}, "ok")


def test_the_wheel_has_a_notice_that_accounts_for_every_data_file(wheel):
    with ZipFile(wheel) as archive:
        [notice] = [archive.read(name).decode() for name in archive.namelist() if name.endswith("/NOTICE")]
        data_files = [name for name in archive.namelist() if name.endswith((".npz", ".npy", ".f32", ".onnx", ".ogg"))]
    assert data_files
    assert [name for name in data_files if name not in notice] == []


def test_index_and_search_work_from_a_git_url(uv, sample_library, tmp_path):
    url = f"git+{CHECKOUT.as_uri()}" if (CHECKOUT / ".git").exists() else missing("needs a git checkout")
    inkling = install_package(uv, tmp_path / "env", "--constraint", CHECKOUT / "constraints.txt", url)
    data = "--data", tmp_path / "data"
    run(inkling, "index", sample_library.data.parent / "photos", *data, cwd=tmp_path)
    cat = sample_library.data.parent / "photos" / CAT
    printed = run(inkling, "search", "--text", "cat", "--edge", cat, "--color", cat, "--json", *data, cwd=tmp_path)
    assert json.loads(printed)["hits"][0]["path"] == CAT
    pages = "from inkling_web.app import create_app; print(create_app(None).jinja_env.list_templates())"
    assert ".html" in run(tmp_path / "env" / "bin" / "python", "-c", pages, cwd=tmp_path)
