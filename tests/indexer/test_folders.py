"""Which files become pictures."""

import errno
import hashlib
import os
import shutil
import sys

import pytest

from inkling.errors import Invalid, NotFound, Unavailable
from inkling.indexing import RemoveFolders
from inkling_indexer import copies, entries, service, study
from inkling_indexer.exclusions import Exclusions
from inkling_runtime.bus.local import LocalBus
from inkling_runtime.catalog import schema
from inkling_runtime.modes.messages import Extract
from inkling_runtime.wiring import connect
from tests.indexer.album import Album, finished, jpeg, raw, tiff, xmp


def test_copies_are_one_picture_decoded_once_with_all_their_words(album):
    for name in ("a.jpg", "b/a.jpg", "c.jpg"):
        album.put(name, 1)
    album.put("a.xmp", xmp("Kite", "bird"))
    album.put("c.jpg.xmp", xmp("Milvus", "sky", "Bird"))
    assert album.index(leave_late=True).added == len(album.decodes) == 1
    [picture] = album.pictures()
    assert (picture.id, picture.title) == (hashlib.sha256(jpeg(1)).hexdigest()[:32], "Kite")
    assert picture.paths == ["a.jpg", "b/a.jpg", "c.jpg"]
    assert album.words("a.jpg", "file") == ["Milvus", "Kite", "bird", "sky"]


def test_a_rescan_opens_nothing_and_writes_nothing(album, monkeypatch):
    for name, content in {"a.jpg": 1, "bad.jpg": b"no", "film.mov": b"no"}.items():
        album.put(name, content)
    album.index()
    revision, opened = album.catalog.revision(), []
    monkeypatch.setattr(entries, "open_regular", opened.append)
    job = album.index()
    assert (opened, job.total, job.unchanged, album.catalog.revision()) == ([], 0, 1, revision)
    assert [file.path for file in job.skipped] == ["bad.jpg"]


def test_any_name_and_any_extension(album):
    names = [
        "caf\u00e9.jpg",
        "the\u0301.jpg",
        "写真/猫.JPG",
        "two\nlines%_.jpg",
        "wrong.png",
        "bare",
        "x.dat",
        ".dot.jpg",
    ]
    for seed, name in enumerate(names):
        album.put(name, seed)
    if sys.platform == "linux":  # APFS takes only UTF-8
        album.put(os.fsdecode(b"caf\xe9.jpg"), 20)
        names.append("caf\\xe9.jpg")
    assert album.index().added == len(names)
    assert sorted(album.ids()) == sorted(names)


def test_litter_and_our_own_folders_are_left_out(settings, tmp_path):
    own = {"data": tmp_path / "photos/data", "cache": tmp_path / "photos/cache"}
    with connect(settings.model_copy(update=own)) as runtime:
        album = Album(runtime, tmp_path / "photos")
        for name in ("a.jpg", "@eaDir/a.jpg", "#recycle/a.jpg", "._a.jpg", ".Trash/a.jpg", "data/a.jpg", "cache/a.jpg"):
            album.put(name, 1)
        assert (album.index().total, list(album.ids())) == (1, ["a.jpg"])


def test_links_are_followed_once_and_oddities_are_named(album, tmp_path):
    album.put("real/a.jpg", 1)
    album.put("../outside/b.jpg", 2)
    album.put("../private.jpg", 3)
    album.put("empty.jpg", b"")
    links = {
        "alias": "real",
        "real/loop": "..",
        "up": "..",
        "out": "../outside",
        "dead.jpg": "no",
        "self.jpg": "self.jpg",
    }
    for name, target in links.items():
        (album.folder / name).symlink_to(target)
    (tmp_path / "outside/back").symlink_to(album.folder)
    os.mkfifo(album.folder / "pipe.jpg")
    album.index()
    assert sorted(album.ids()) == ["out/b.jpg", "real/a.jpg"]
    dead = "a link that leads nowhere"
    assert album.skipped() == {
        "dead.jpg": dead,
        "self.jpg": dead,
        "pipe.jpg": "not a regular file",
        "empty.jpg": "empty file",
    }
    (tmp_path / "outside").rename(tmp_path / "unplugged")
    assert album.index().removed == 0


def test_nested_and_repeated_roots_list_each_file_once(album):
    album.put("a.jpg", 1)
    album.put("inner/b.jpg", 2)
    album.index()
    job = album.index(album.folder, album.folder / "inner", album.folder / "inner/..")
    assert (job.added, job.removed, album.decodes) == (0, 0, [])
    assert sorted(picture.paths for picture in album.pictures()) == [["a.jpg"], ["b.jpg"]]


def test_collections_share_pictures_and_a_folder_can_be_removed(album):
    album.put("a.jpg", 1)
    album.put("work/b.jpg", 2)
    album.index()
    assert (album.index(album.folder / "work", collection="work").added, album.decodes) == (1, [])
    assert finished(album.runtime, RemoveFolders(folders=[bytes(album.folder)])).removed == 2
    assert (album.ids(), list(album.ids("work")), list(album.ids(["default", "work"]))) == ({}, ["b.jpg"], ["b.jpg"])
    with pytest.raises(NotFound, match="photos is not one of the folders"):
        album.ask(RemoveFolders(folders=[bytes(album.folder)]))


def test_exclusions_stay_with_their_root(album):
    for seed, name in enumerate(["a.jpg", "drafts/b.jpg", "../other/drafts/c.jpg"]):
        album.put(name, seed)
    album.index()
    assert album.index(exclude=["Drafts"]).removed == 1
    album.index(album.folder.parent / "other")
    assert sorted(album.ids()) == ["a.jpg", "drafts/c.jpg"]


@pytest.mark.parametrize(
    ("pattern", "excluded"),
    (
        {"*.PNG": True, "b.png": True, "a/*": True, "/a/b.png": True, "**/a/**": True, "/top/a/b.png": True}
        | {"/b.png": False, "b": False, "/top/b.png": False}
    ).items(),
)
def test_patterns(pattern, excluded):
    assert Exclusions("/top", [pattern]).excludes("a/", "b.png", is_folder=False) == excluded


def test_each_page_of_a_tiff_is_a_picture(album):
    album.put("scan.tif", tiff(1, 2, 3))
    album.index()
    assert sorted(picture.page for picture in album.pictures()) == [0, 1, 2]
    before = {picture.id for picture in album.pictures()}
    album.put("scan.tif", tiff(1, 2))
    assert (album.index().removed, album.extractions) == (1, [])
    assert {picture.id for picture in album.pictures()} < before


def test_a_raw_and_its_jpeg_are_one_picture_and_the_raw_can_stand_alone(album):
    album.put("shot.DNG", raw(1))
    shot = album.put("shot.jpg", 1)
    album.put("other.dng", raw(2))
    album.put("other.jpg", 3)
    album.index()
    assert sorted(picture.paths for picture in album.pictures()) == [
        ["other.dng"],
        ["other.jpg"],
        ["shot.jpg", "shot.DNG"],
    ]
    assert len(album.extractions) == 3 * len(set(album.extractions))
    id = album.annotate("shot.jpg", "mine")
    shot.unlink()
    album.index()
    assert (album.ids()["shot.DNG"], album.words("shot.DNG")) == (id, ["mine"])


def test_a_jpeg_that_arrives_later_joins_its_raw(album):
    album.put("shot.dng", raw(1))
    album.put("backup/shot.dng", raw(1))
    album.index()
    album.annotate("shot.dng", "mine")
    album.put("shot.jpg", 1)
    album.index()
    assert (len(album.pictures()), album.words("shot.jpg")) == (1, ["mine"])


@pytest.mark.parametrize("error", [PermissionError(errno.EACCES, "Permission denied"), MemoryError()])
def test_a_passing_failure_loses_nothing_and_is_tried_again(album, monkeypatch, error):
    album.put("old.jpg", 1)
    album.index()
    album.put("old.jpg", 1)
    album.put("new.jpg", 2)
    with monkeypatch.context() as patch:
        patch.setattr(study, "read_metadata", lambda *_: (_ for _ in ()).throw(error))
        album.index()
    assert (list(album.ids()), list(album.skipped())) == (["old.jpg"], ["new.jpg", "old.jpg"])
    album.index()
    assert (sorted(album.ids()), album.skipped()) == (["new.jpg", "old.jpg"], {})


def test_a_newly_installed_extra_gives_undecodable_files_another_try(album, monkeypatch):
    album.put("shot.dng", raw(1))
    with monkeypatch.context() as patch:
        patch.setitem(sys.modules, "rawpy", None)
        entries.decoders.cache_clear()
        album.index()
    entries.decoders.cache_clear()
    assert "raw extra" in album.skipped()["shot.dng"]
    assert album.index().added == 1


def test_a_file_that_changes_while_it_is_read_waits_for_the_next_run(album, monkeypatch):
    album.put("a.jpg", 1)
    decode = copies.decode
    with monkeypatch.context() as patch:
        patch.setattr(copies, "decode", lambda stream, **_: album.put("a.jpg", 2) and decode(stream))
        album.index()
    assert (album.ids(), album.skipped()) == ({}, {"a.jpg": "changed while it was being read"})
    album.index()
    assert album.ids() == {"a.jpg": hashlib.sha256(jpeg(2)).hexdigest()[:32]}


def test_an_unreadable_subfolder_is_not_a_deletion(album, monkeypatch):
    album.put("a.jpg", 1)
    album.put("locked/deep/b.jpg", 2)
    album.index()
    scandir = os.scandir

    def refusing(path):  # the superuser, who runs tests in containers, ignores modes
        if str(path).endswith("locked/"):
            raise PermissionError(errno.EACCES, "Permission denied")
        return scandir(path)

    with monkeypatch.context() as patch:
        patch.setattr(os, "scandir", refusing)
        assert album.index().removed == 0
    assert album.skipped() == {"locked/": "cannot be read: Permission denied"}
    shutil.rmtree(album.folder / "locked")
    assert (album.index().removed, album.skipped()) == (1, {})


def test_a_mode_that_is_down_marks_no_file_and_is_made_up_for(album, monkeypatch):
    album.put("a.jpg", 1)
    deliver = LocalBus._deliver

    def failing(bus, address, request, envelope):
        if address == "example" or (address == "color" and isinstance(request, Extract)):
            raise Unavailable(f"the {address} service is not running")
        return deliver(bus, address, request, envelope)

    with monkeypatch.context() as patch:
        patch.setattr(LocalBus, "_deliver", failing)
        patch.setattr(service, "STARTUP_SECONDS", 0)
        job = album.index()
    assert (job.added, job.skipped) == (1, [])
    assert sum("mode was left out" in note for note in job.notes) == 2
    had = album.column(schema.descriptors.c.key)
    assert any("need no model" in note for note in album.index().notes)
    assert album.extractions
    assert album.column(schema.descriptors.c.key) == sorted(had + album.extractions)


def test_turning_methods_on_extracts_only_what_they_add(album):
    album.put("a.jpg", 1)
    album.index()
    had = album.column(schema.descriptors.c.key)
    album.index(methods=["all"])
    assert album.column(schema.descriptors.c.key) == sorted(had + album.extractions)
    assert "edge.arp" in album.column(schema.collections.c.methods)[0]


def test_mistakes_are_named(album):
    with pytest.raises(NotFound, match="photos/nowhere does not exist"):
        album.index(album.folder / "nowhere")
    with pytest.raises(Invalid, match="jpg is not a folder"):
        album.index(album.put("a.jpg", 1))
    with pytest.raises(Invalid, match="unknown method 'magic'"):
        album.index(methods=["magic"])
    assert album.roots() == {}
