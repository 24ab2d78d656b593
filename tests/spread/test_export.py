import csv
import io
import json
import shutil
import zipfile
from xml.etree import ElementTree

import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st

from inkling import keyword_files
from inkling.keywords import ExportKeywords, GetKeywords, Keyword, TaggedFile
from inkling.sources import ImportCatalogue
from inkling_cli.main import main
from inkling_indexer.metadata import xmp
from tests.spread import planted
from tests.support import index

AWKWARD = ["=1+1", "Smith, John", '<b>"R&D"</b>', "東京"]


@pytest.fixture
def run(library, settings):
    def run(*words):
        return CliRunner().invoke(main, ["keywords", *map(str, words), "--data", str(settings.data)])

    return run


def file_with(*keywords):
    listed = [Keyword(text=text, source="user", weight=1, box=box) for text, box in keywords]
    return TaggedFile(root="/", path="a.jpg", name="a.jpg", keywords=listed, width=40, height=30)


def test_the_table_is_harmless_and_imports_as_the_same_keywords(library, settings, tmp_path):
    library.edit("a0", add=[{"text": text} for text in AWKWARD])
    library.tag("Smith, John", "b0")
    library.edit("c0", dismiss=["cat"])
    text = "".join(keyword_files.table(library, ["default"]))
    rows = list(csv.reader(io.StringIO(text.removeprefix("\ufeff"))))
    assert len(rows) == 3
    assert not any(part.strip().startswith("=") for row in rows for cell in row for part in cell.split(";"))
    with planted.opened(settings.model_copy(update={"data": tmp_path / "fresh"})) as fresh:
        assert fresh.ask(ImportCatalogue(data=text.encode(), column="path")).imported == 2
        for name, expected in (("a0", AWKWARD), ("b0", ["Smith, John"])):
            assert [each.text for each in fresh.ask(GetKeywords(picture=fresh.ids[name])).keywords] == expected


def test_a_sidecar_is_read_back_and_holds_clips_as_regions():
    packet = keyword_files.sidecar(file_with(*((text, None) for text in AWKWARD), ("Pets|Cat", (0.1, 0.2, 0.5, 1))))
    assert set(xmp.parse(packet).metadata.keywords) == {*AWKWARD, "Cat", "Pets|Cat"}
    area = ElementTree.fromstring(packet).find(".//{*}RegionList//{*}Area")
    assert [float(value) for value in list(area.attrib.values())[:4]] == [0.3, 0.6, 0.4, 0.8]


@given(st.text(min_size=1))
def test_any_keyword_makes_well_formed_xml(text):
    assert ElementTree.fromstring(keyword_files.sidecar(file_with((text, (0, 0, 1, 1))))).find(".//{*}li") is not None


def test_pages_of_an_export_cover_each_file_once_and_roots_are_kept_apart(library, tmp_path):
    (second := tmp_path / "photos").mkdir()
    shutil.copy(planted.photos() / "a0.png", second)
    index(library.runtime, second)
    library.tag("cat", "a0 b0")
    first = library.ask(ExportKeywords(limit=2))
    rest = library.ask(ExportKeywords(limit=2, after=first.next))
    assert (len(first.files), len(rest.files), rest.next) == (2, 1, None)
    packed = zipfile.ZipFile(io.BytesIO(b"".join(keyword_files.archive(library, ["default"]))))
    assert sorted(packed.namelist()) == ["photos (2)/a0.png.xmp", "photos/a0.png.xmp", "photos/b0.png.xmp"]


def test_the_command_tags_by_path_suggests_and_confirms(run, library):
    photos = planted.photos()
    assert "Changed 2 pictures" in run("add", "blorp", photos / "a0.png", library.ids["a1"]).output
    assert "? blorp  (suggested by look-alikes)" in run("show", photos / "a2.png").output
    run("dismiss", "blorp", photos / "a7.png")
    assert "Changed 5 pictures" in run("suggest", "blorp", "--confirm", "0").output
    assert "Changed 48 pictures" in run("add", "all", photos, "--weight", "0.5").output
    run("rename", "blorp", "zib")
    run("remove", "zib", photos / "a0.png")
    run("delete", "all", "--yes")
    assert [(each["text"], each["pictures"]) for each in json.loads(run("list", "--json").stdout)["keywords"]] == [
        ("zib", 6)
    ]
    missing = run("add", "cat", photos / "a")
    assert (missing.exit_code, "holds no picture" in missing.output) == (1, True)


def test_the_command_overwrites_nothing_unasked(run, library, tmp_path):
    out = tmp_path / "out"
    assert "nothing to export" in run("export", out).output
    library.tag("cat", "a0 b0")
    assert run("export", out).exit_code == 0
    (precious := tmp_path / "precious").write_text("edits")
    (out / "a0.png.xmp").symlink_to(precious)
    refused = run("export", out, "--format", "xmp")
    assert (refused.exit_code, "--overwrite" in refused.output) == (1, True)
    assert run("export", out, "--format", "xmp", "--overwrite").exit_code == 0
    assert sorted(file.name for file in out.iterdir()) == ["a0.png.xmp", "b0.png.xmp", "keywords.csv"]
    assert (precious.read_text(), "cat" in (out / "a0.png.xmp").read_text()) == ("edits", True)


def test_the_command_writes_beside_originals_only_when_asked(run, library, tmp_path):
    (folder := tmp_path / "other").mkdir()
    shutil.copy(planted.photos() / "a0.png", folder)
    index(library.runtime, folder, collection="other")
    library.tag("cat", "a0")
    (tmp_path / "link").symlink_to(folder)
    refused = run("export", tmp_path / "link" / "new", "--format", "xmp")
    assert ("--beside-originals" in refused.output, len(list(folder.iterdir()))) == (True, 1)
    run("export", folder, "--format", "xmp", "--beside-originals", "--collection", "other")
    assert (folder / "a0.png.xmp").exists()
