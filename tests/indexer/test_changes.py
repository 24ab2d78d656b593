"""What happens to a picture when its file is moved, saved again or deleted."""

import hashlib
import io
import os
import shutil

import pytest
from PIL import ImageEnhance

from inkling.indexing import Prune
from inkling_indexer.thumbnails import thumbnail_of
from inkling_runtime.catalog import schema
from inkling_vision.decode import decode
from tests.indexer.album import finished, jpeg, scene, xmp


@pytest.fixture
def id(album):
    """Of a.jpg, which has a note, and b.jpg beside it."""
    album.put("a.jpg", 1)
    album.put("b.jpg", 2)
    album.index()
    return album.annotate("a.jpg", "mine")


def test_a_move_or_a_swap_decodes_nothing_and_adds_nothing(album, id):
    since = album.column(schema.appearances.c.since)
    (album.folder / "a.jpg").rename(album.folder / "c.jpg")
    (album.folder / "b.jpg").rename(album.folder / "a.jpg")
    job = album.index()
    assert (job.added, job.removed, album.decodes, album.ids()["c.jpg"]) == (0, 0, [], id)
    assert (album.column(schema.appearances.c.since), album.words("a.jpg")) == (since, [])


@pytest.mark.parametrize("place", ["new", "new/deeper"])
def test_a_moved_root_leaves_no_ghost(album, id, tmp_path, place):
    since = album.column(schema.appearances.c.since)
    album.folder.rename(tmp_path / "on the way")
    os.renames(tmp_path / "on the way", tmp_path / place)
    job = album.index(tmp_path / "new")
    assert (job.added, job.removed, album.decodes, album.roots()) == (0, 0, [], {"new": True})
    assert album.column(schema.appearances.c.since) == since


def test_a_copy_that_comes_and_goes_takes_nothing_from_a_drive_that_is_away(album, id, tmp_path):
    (laptop := tmp_path / "laptop").mkdir()
    (laptop / "other.jpg").write_bytes(jpeg(scene(99)))
    album.index(laptop)
    album.folder.rename(tmp_path / "away")
    shutil.copy(tmp_path / "away" / "a.jpg", laptop / "copy.jpg")
    album.index()
    (laptop / "copy.jpg").unlink()
    album.index()
    finished(album.runtime, Prune())
    assert album.words("a.jpg") == ["mine"]


def test_a_backup_drive_that_is_away_is_not_taken_for_a_move(album, id, tmp_path):
    album.index(shutil.copytree(album.folder, tmp_path / "backup"))
    (tmp_path / "backup").rename(tmp_path / "away")
    (album.folder / "a.jpg").rename(album.folder / "c.jpg")
    album.index()
    assert album.roots() == {"photos": True, "backup": False}


@pytest.mark.parametrize("interlude", [None, "deleted", "emptied", "half written"])
def test_saving_again_keeps_the_id_and_the_note(album, id, interlude):
    if interlude == "deleted":
        (album.folder / "a.jpg").unlink()
    elif interlude:
        album.put("a.jpg", b"" if interlude == "emptied" else jpeg(1)[:9000])
    album.index()
    album.put("a.jpg", jpeg(1, quality=85, xmp=xmp("Kite")))
    album.index()
    assert (album.ids()["a.jpg"], album.extractions) == (id, [])
    assert (album.words("a.jpg"), album.words("a.jpg", "file")) == (["mine"], ["Kite"])


def test_a_thumbnail_from_a_larger_copy_is_still_recognised(album):
    """As libraries of format 0001 hold them."""
    image = scene(3, (1001, 667))
    album.put("a.jpg", jpeg(image))
    album.index()
    id = album.ids()["a.jpg"]
    with album.runtime.resources.catalog.write() as db:
        db.execute(schema.thumbnails.update().values(jpeg=thumbnail_of(decode(io.BytesIO(jpeg(image))).pixels)))
    album.put("a.jpg", jpeg(image, xmp=xmp("Kite")))
    album.index()
    assert album.ids()["a.jpg"] == id


@pytest.mark.parametrize(
    "edit",
    [
        lambda image: ImageEnhance.Brightness(image).enhance(1.3).rotate(90, expand=True),
        lambda image: image.crop((30, 10, 230, 170)),
    ],
    ids=["turned and brightened", "cropped"],
)
def test_an_edit_gets_fresh_descriptors_and_keeps_the_note(album, id, edit):
    album.put("a.jpg", jpeg(edit(scene(1))))
    album.index()
    assert album.extractions
    assert (album.words("a.jpg"), len(album.pictures())) == (["mine"], 2)


def test_another_picture_under_the_same_name_is_new(album, id):
    album.put("a.jpg", 3)
    album.index()
    assert (album.ids()["a.jpg"], album.words("a.jpg")) == (hashlib.sha256(jpeg(3)).hexdigest()[:32], [])


def test_a_sidecar_comes_and_goes_without_a_decode(album, id):
    sidecar = album.put("a.txt", b"A red kite")
    album.index()
    assert (album.words("a.jpg", "file"), album.decodes) == (["A red kite"], [])
    sidecar.unlink()
    album.index()
    assert album.words("a.jpg", "file") == []


@pytest.mark.parametrize("mount_point", [False, True])
def test_a_missing_or_empty_root_is_offline_and_survives_a_prune(album, id, tmp_path, mount_point):
    album.folder.rename(tmp_path / "away")
    if mount_point:
        album.put(".DS_Store", b"")
    assert "offline" in album.index().notes[0]
    finished(album.runtime, Prune())
    assert (album.roots(), album.words("a.jpg")) == ({"photos": False}, ["mine"])
    shutil.rmtree(album.folder, ignore_errors=True)
    (tmp_path / "away").rename(album.folder)
    assert (album.index().total, album.roots()) == (0, {"photos": True})


def test_a_deleted_picture_comes_back_with_its_note_until_that_is_deleted(album, id):
    (album.folder / "a.jpg").unlink()
    assert (album.index().removed, list(album.ids())) == (1, ["b.jpg"])
    back = album.put("back.jpg", 1)
    assert (album.index().added, album.decodes, album.words("back.jpg")) == (1, [], ["mine"])
    back.unlink()
    album.index()
    assert finished(album.runtime, Prune()).removed == 0
    assert finished(album.runtime, Prune(delete_orphans=[id])).removed == 1
    album.put("back.jpg", 1)
    album.index()
    assert (album.ids()["back.jpg"], album.words("back.jpg")) == (id, [])


def test_prune_removes_older_versions_of_descriptors_and_no_others(album, id):
    current = album.column(schema.descriptors.c.key)
    with album.catalog.change() as change:
        for key in (current[0].rpartition("-v")[0] + "-v0", "uninstalled-v1"):
            change.db.execute(schema.descriptors.insert().values(picture=1, key=key, revision=1, parts=b""))
    finished(album.runtime, Prune())
    assert album.column(schema.descriptors.c.key) == sorted([*current, "uninstalled-v1"])
