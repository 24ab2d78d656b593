"""A root that loses nearly all its pictures at once, and files that are counted but not indexed."""

import shutil

import pytest
from click.testing import CliRunner

from inkling.library import GetStatus, ListSkipped
from inkling.submissions import AddPicture, GetSubmission
from inkling_cli.main import main
from tests.indexer.album import eventually, jpeg, scene

PICTURE_COUNT = 10


@pytest.fixture
def library(album):
    for seed in range(PICTURE_COUNT):
        album.put(f"trip{seed % 2}/{seed}.jpg", jpeg(scene(seed, (64, 48))))
    album.index()
    return album


def unmount(library):
    drive = library.folder.rename(library.folder.with_name("drive"))
    library.folder.mkdir()
    return drive


@pytest.mark.parametrize(("name", "content"), [(".mountcheck", b""), ("sub/README.txt", b"x"), ("stray.jpg", 99)])
def test_a_mount_point_with_a_stray_file_is_offline_until_the_drive_returns(library, name, content):
    ids = library.ids()
    drive = unmount(library)
    library.put(name, content)
    for _ in range(2):
        job = library.index()
        assert (job.removed, library.roots(), library.ids()) == (0, {"photos": False}, ids)
        assert "--confirm-deleted" in job.notes[0]
    shutil.rmtree(library.folder)
    drive.rename(library.folder)
    assert (library.index().added, library.roots(), library.ids()) == (0, {"photos": True}, ids)


def test_a_scan_of_one_directory_notices_that_the_whole_drive_is_gone(library):
    unmount(library)
    submission = library.ask(AddPicture(path=str(library.put("trip0/new.jpg", 99))))
    eventually(lambda: library.ask(GetSubmission(submission=submission.id)).state != "waiting")
    assert (library.roots(), len(library.pictures())) == ({"photos": False}, PICTURE_COUNT)


@pytest.mark.parametrize("kept_count", [0, 1])
def test_confirmed_deletions_are_applied(library, kept_count):
    for path in sorted(library.folder.rglob("*.jpg"))[kept_count:]:
        path.unlink()
    assert (library.index().removed, library.roots()) == (0, {"photos": False})
    assert library.index(confirm_deleted=True).removed == PICTURE_COUNT - kept_count
    assert (library.index().removed, library.roots()) == (0, {"photos": True})


def test_a_missing_directory_stays_offline_despite_confirmation(library):
    shutil.rmtree(library.folder)
    assert (library.index(confirm_deleted=True).removed, library.roots()) == (0, {"photos": False})


def test_deleting_fewer_pictures_needs_no_confirmation(library):
    for path in sorted(library.folder.rglob("*.jpg"))[2:]:
        path.unlink()
    assert (library.index().removed, library.roots()) == (PICTURE_COUNT - 2, {"photos": True})


def test_files_that_move_to_another_root_are_not_lost(library, tmp_path):
    (archive := tmp_path / "archive").mkdir()
    library.put("notes.txt", b"x")
    for name in ("trip0", "trip1"):
        (library.folder / name).rename(archive / f"old-{name}")
    assert (library.index(archive).removed, library.roots()) == (0, {"archive": True, "photos": True})


def test_files_that_are_converted_or_excluded_are_not_lost(library):
    for path in list(library.folder.rglob("*.jpg")):
        scene(int(path.stem), (64, 48)).save(path.with_suffix(".png"))
        path.unlink()
    assert (library.index().added, library.roots()) == (PICTURE_COUNT, {"photos": True})
    assert (library.index(exclude=["*.png"]).removed, library.roots()) == (PICTURE_COUNT, {"photos": True})


def test_videos_and_pdfs_are_counted_by_extension_or_content(album):
    movie = b"\0\0\0\x18ftypisom" + bytes(20)
    files = {"a.MOV": b"x", "clip": movie, "song.m4a": movie, "scan.dat": b"%PDF-1.7", "app.ts": b"Graph", "a.jpg": 1}
    for name, content in files.items():
        album.put(name, content)
    job = album.index()
    [collection], skipped = album.ask(GetStatus()).collections, album.ask(ListSkipped())
    assert [(each.videos, each.pdfs) for each in (job, collection, skipped)] == [(2, 1)] * 3
    assert (job.skipped, skipped.total) == ([], 0)

    album.put("clip", 2)
    (album.folder / "scan.dat").unlink()
    job = album.index()
    assert (job.videos, job.pdfs) == (1, 0)


def test_the_commands_print_the_counts(settings, tmp_path):
    (directory := tmp_path / "photos").mkdir()
    for name in ("a.mp4", "b.mkv", "c.pdf"):
        (directory / name).write_bytes(b"x")
    for arguments in (["index", str(directory)], ["status"]):
        output = CliRunner().invoke(main, [*arguments, "--data", str(settings.data)]).output
        assert "Not indexed: 2 videos and 1 PDF." in output
