"""The docs and the project's configuration keep up with the code."""

import json
import re
import subprocess
import sys
import tomllib
from functools import cache, partial
from pathlib import Path

import pytest
from click.testing import CliRunner
from PIL import Image

from inkling.routes import ROUTES
from inkling_cli.main import main
from inkling_runtime import registry
from inkling_runtime.modes import Reranker
from inkling_runtime.wiring import Settings, connect
from inkling_web.app import create_app

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def doc(name):
    return (ROOT / "docs" / name).read_text()


def test_every_setting_is_documented():
    assert [name for name in Settings.model_fields if f"`INKLING_{name.upper()}`" not in doc("deployment.md")] == []


def test_every_route_is_documented():
    assert [route.path for route in ROUTES if f"`{route.verb} {route.path}`" not in doc("api.md")] == []


def test_every_method_has_a_row_of_figures():
    methods = [method.name for mode in registry.modes().values() for method in mode.load().methods]
    assert [name for name in methods if f"| `{name}` |" not in doc("quality.md")] == []


def test_every_mode_lists_its_methods():
    rows = {line.split("`")[1]: line for line in doc("searching.md").splitlines() if line.startswith("| [`")}
    for name, point in registry.modes().items():
        mode = point.load()
        offered = [mode.default, *mode.blends, *(each for each in mode.methods if not isinstance(each, Reranker))]
        assert [each.name for each in offered if f"`{each.name}`" not in rows[name]] == []
        marked = {each.name for each in mode.methods if not (each.on_by_default or mode.personal)}
        assert set(re.findall(r"`(\w+)`†", rows[name])) == marked & {each.name for each in offered}


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / file if file else page
        assert target.exists() and (not anchor or anchor in anchors(target)), f"{file}#{anchor}"


@pytest.mark.parametrize("contents", ["README.md", "docs/README.md"])
def test_every_page_can_be_found(contents):
    text = (ROOT / contents).read_text()
    assert [page.name for page in PAGES if page.name != "README.md" and page.name not in text] == []


def test_import_linter_knows_every_package():
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["importlinter"]["root_packages"]
    found = [
        init.parent.name for root in ("shared", "services", "frontend") for init in ROOT.glob(f"{root}/*/__init__.py")
    ]
    assert sorted(listed) == sorted(found)


@pytest.fixture
def example_package(tmp_path, monkeypatch):
    """Built and installed from the text of its page, and found by its entry point."""
    (package := tmp_path / "package").mkdir()
    for name, text in re.findall(r"^`(\S+)`:\n\n```\w+\n(.*?)```", doc("new-mode.md"), re.DOTALL | re.MULTILINE):
        (package / name).write_text(text)
    install = [sys.executable, "-m", "uv", "pip", "install", "--quiet", "--python", sys.executable]
    subprocess.run([*install, "--target", tmp_path / "site", package], check=True)
    monkeypatch.syspath_prepend(tmp_path / "site")
    monkeypatch.setattr(registry, "_group", cache(registry._group.__wrapped__))
    for name in registry.modes().keys() - {"brightness"}:  # they would only take time
        del registry.modes()[name]


def test_the_example_mode_works_once_it_is_installed(example_package, settings, tmp_path):
    (photos := tmp_path / "photos").mkdir()
    for colour in ("black", "grey", "white"):
        Image.new("RGB", (20, 20), colour).save(photos / f"{colour}.png")
    inkling = partial(CliRunner(env={"INKLING_DATA": str(settings.data), "INKLING_MODEL": settings.model}).invoke, main)
    command = re.search(r"^inkling (search .*)", doc("new-mode.md"), re.MULTILINE)[1]
    body = re.search(r"-d '(.*)'", doc("new-mode.md"))[1]

    assert inkling(["index", str(photos)]).exit_code == 0
    typed = json.loads(inkling([*command.split(), "--json"]).stdout)
    with connect(settings) as runtime:
        client = create_app(runtime).test_client()
        posted = client.post("/api/search", data=body).json
        assert "brightness" in [mode["name"] for mode in client.get("/api/modes").json["modes"]]
    for found in (typed, posted):
        assert [hit["path"] for hit in found["hits"]] == ["black.png", "grey.png", "white.png"]
