import json
import shutil
from threading import Event

import pytest
from click.testing import CliRunner
from PIL import Image, ImageDraw, ImageOps

from inkling.duplicates import LISTED, ListDuplicates
from inkling.errors import NotFound
from inkling_cli.main import main
from inkling_example.duplicates import groups
from inkling_runtime.wiring import Settings, connect
from tests.example.scenes import photo
from tests.support import index, inline, paths, random_pictures, search

CAT, COFFEE = photo("chelsea"), photo("coffee")
CATS = ["cat.png", "cat copy.png", "cat.jpg", "framed.png", "marked.png", "small.png"]


@pytest.fixture(scope="module")
def album(tmp_path_factory):
    folder = tmp_path_factory.mktemp("album")
    photos = random_pictures(folder / "photos", range(5))
    for name in ("cat.png", "cat copy.png", "cat.jpg"):
        CAT.save(photos / name)
    CAT.resize((150, 100)).save(photos / "small.png")
    ImageOps.expand(CAT, 12, "white").save(photos / "framed.png")
    ImageDraw.Draw(marked := CAT.copy()).text((180, 170), "(c) Inkling", "white", font_size=18)
    marked.save(photos / "marked.png", compress_level=0)
    COFFEE.save(photos / "coffee.jpg")
    shutil.copy(photos / "0.png", photos / "0 again.png")
    settings = Settings(data=folder / "data", model=str(folder / "no-model"))
    with connect(settings) as runtime:
        index(runtime, photos)
    return settings


@pytest.fixture
def photos(tmp_path):
    (folder := tmp_path / "photos").mkdir()
    CAT.save(folder / "cat.png")
    CAT.resize((150, 100)).save(folder / "small.png")
    return folder


@pytest.fixture
def compared(monkeypatch):
    """The rows that have been compared."""
    rows, compare = [], groups.Groups._compare
    monkeypatch.setattr(
        groups.Groups, "_compare", lambda self, row, *rest: rows.append(row) or compare(self, row, *rest)
    )
    return rows


def listed(runtime, **fields):
    while (reply := runtime.ask(ListDuplicates(**fields))).pending:
        Event().wait(0.05)
    return [[copy.path for copy in group.copies] for group in reply.groups]


def test_groups_have_the_best_copy_first_and_identical_files_too(album):
    with connect(album) as runtime:
        assert listed(runtime) == [CATS, ["0.png", "0 again.png"]]
        reply = runtime.ask(ListDuplicates())
    cats = reply.groups[0]
    assert [copy.kind for copy in cats.copies] == ["best", "identical", *["similar"] * 4]
    assert cats.spare == sum((album.data.parent / "photos" / name).stat().st_size for name in CATS[1:])
    assert (reply.total, reply.spare, reply.unindexed) == (2, cats.spare + reply.groups[1].spare, 0)


def test_groups_come_by_page_or_by_picture(album):
    with connect(album) as runtime:
        assert listed(runtime, offset=1, limit=1) == [["0.png", "0 again.png"]]
        for image, expected in ((CAT, [CATS]), (COFFEE, [])):
            hit = search(runtime, {"mode": "example", "method": "copies", "image": inline(image)}).hits[0]
            assert listed(runtime, picture=hit.id) == expected
        for fields in ({"picture": "abc"}, {"collection": "other"}):
            with pytest.raises(NotFound):
                listed(runtime, **fields)


def test_results_fold_copies_and_the_copies_method_finds_just_those(album):
    stage = {"mode": "example", "method": "copies", "image": inline(ImageOps.mirror(CAT).resize((240, 160)))}
    with connect(album) as runtime:
        listed(runtime)
        found, folded = search(runtime, stage), search(runtime, stage, fold=True)
    assert {path for hit in found.hits[: found.good] for path in hit.paths} == set(CATS)
    assert (len(folded.hits[0].copies), len(set(paths(folded)) & set(CATS))) == (4, 1)


def test_the_command_lists_every_file_and_changes_none(album, monkeypatch):
    monkeypatch.setattr("inkling_example.duplicates.service.LISTED", LISTED // 50)
    before = {file: file.read_bytes() for file in (album.data.parent / "photos").iterdir()}
    text, as_json = (CliRunner().invoke(main, ["duplicates", "--data", album.data, *more]) for more in ([], ["--json"]))
    assert text.stdout.split()[:5] == ["best", "300", "x", "200", "PNG"]
    assert text.stdout.splitlines()[-1].startswith("2 groups, with 6 files (")
    assert [copy["path"] for copy in json.loads(as_json.stdout)["groups"][0]["copies"]] == CATS
    assert {file: file.read_bytes() for file in (album.data.parent / "photos").iterdir()} == before


def test_an_empty_library_has_none(tmp_path):
    assert CliRunner().invoke(main, ["duplicates", "--data", tmp_path]).stdout == "No duplicates.\n"


def test_each_picture_is_compared_once_and_groups_follow_the_folder(settings, database, photos, compared):
    settings = settings.model_copy(update={"database": database})
    with connect(settings) as runtime:
        index(runtime, photos)
        assert listed(runtime) == [["cat.png", "small.png"]]
    with connect(settings) as runtime:
        CAT.crop((10, 10, 280, 190)).save(photos / "cropped.png")
        index(runtime, photos)
        assert listed(runtime) == [["cat.png", "cropped.png", "small.png"]]
        (photos / "cat.png").unlink()
        index(runtime, photos)
        assert listed(runtime) == [["cropped.png", "small.png"]]
    assert len(compared) == len(set(compared)) == 3


def test_saved_groups_that_are_damaged_are_made_again(settings, photos):
    with connect(settings) as runtime:
        index(runtime, photos)
        listed(runtime)
    (saved,) = settings.data.rglob("groups-*")
    saved.write_bytes(saved.read_bytes()[:30])
    with connect(settings) as runtime:
        assert listed(runtime) == [["cat.png", "small.png"]]


def test_a_long_comparison_holds_no_request_up(settings, photos, monkeypatch):
    go_on, judge = Event(), groups.judge
    monkeypatch.setattr(groups, "PATIENCE", 0.05)
    monkeypatch.setattr(groups, "judge", lambda *pair: go_on.wait(60) and judge(*pair))
    with connect(settings) as runtime:
        index(runtime, photos)
        reply = runtime.ask(ListDuplicates())
        go_on.set()
        assert (reply.total, reply.pending) == (0, 2)
        assert listed(runtime) == [["cat.png", "small.png"]]


def test_only_the_collections_that_are_asked_for_count_and_a_file_counts_once(settings, photos, tmp_path):
    (other := tmp_path / "other").mkdir()
    (photos / "small.png").rename(other / "small.png")
    with connect(settings) as runtime:
        for folder, collection in ((photos, "default"), (photos, "again"), (other, "other")):
            index(runtime, folder, collection=collection)
        assert listed(runtime, collection=["default", "again"]) == []
        assert listed(runtime, collection=["default", "other"]) == [["cat.png", "small.png"]]


@pytest.mark.parametrize(("second", "copies"), [("12:00:00", True), ("12:00:02", False), ("13:00:00", True)])
def test_shots_taken_moments_apart_are_not_copies_however_alike(settings, tmp_path, second, copies):
    (photos := tmp_path / "photos").mkdir()
    for quality, time in ((90, "12:00:00"), (80, second)):
        (exif := Image.Exif()).get_ifd(0x8769)[0x9003] = f"2020:05:01 {time}"
        CAT.save(photos / f"{quality}.jpg", quality=quality, exif=exif)
    with connect(settings) as runtime:
        index(runtime, photos)
        assert listed(runtime) == ([["90.jpg", "80.jpg"]] if copies else [])
