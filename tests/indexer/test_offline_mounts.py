"""A drive that is mounted inside a root, and drives that disconnect during a scan."""

import shutil

import pytest

from inkling.indexing import Watch
from inkling.library import GetPicture, GetStatus
from inkling_indexer import mounts, service, walk, watcher
from tests.indexer.album import eventually, jpeg, scene

DRIVE_PICTURE_COUNT = 6


class Drive:
    """Mounting needs privileges, so this swaps a directory and edits the mount table that the indexer reads."""

    def __init__(self, mount_point, table_path):
        self.mount_point, self._table_path = mount_point, table_path
        self._storage = table_path.with_name("storage")
        for seed in range(DRIVE_PICTURE_COUNT):
            (directory := self._storage / f"trip{seed % 2}").mkdir(parents=True, exist_ok=True)
            (directory / f"{seed}.jpg").write_bytes(jpeg(scene(seed, (64, 48))))
        self.mount()

    def mount(self):
        shutil.rmtree(self.mount_point, ignore_errors=True)
        self._storage.rename(self.mount_point)
        self._table_path.write_text("a / ext4\nb " + str(self.mount_point).replace(" ", "\\040") + " nfs\n")

    def unmount(self):
        self._table_path.write_text("a / ext4\n")
        self.mount_point.rename(self._storage)
        self.mount_point.mkdir()


@pytest.fixture
def create_drive(album, tmp_path, monkeypatch):
    monkeypatch.setattr(mounts, "_MOUNT_TABLE", tmp_path / "mounts")
    return lambda mount_point: Drive(mount_point, tmp_path / "mounts")


@pytest.fixture(params=["directory", "link"])
def drive(request, album, create_drive, tmp_path):
    album.put("local.jpg", 50)
    drive = create_drive(album.folder / "my nas" if request.param == "directory" else tmp_path / "mnt")
    if request.param == "link":
        (album.folder / "my nas").symlink_to(drive.mount_point)
    album.index()
    return drive


def get_offline_directories(album):
    return album.ask(GetStatus()).collections[0].roots[0].offline_directories


def is_available(album, path):
    return album.ask(GetPicture(picture=album.ids()[path])).files[0].available


@pytest.mark.parametrize("state", ["empty", "stray files", "removed"])
def test_a_disconnected_drive_keeps_its_pictures_while_the_root_stays_current(album, drive, state):
    ids = album.ids()
    drive.unmount()
    if state == "removed":
        drive.mount_point.rmdir()
    for seed in range(DRIVE_PICTURE_COUNT if state == "stray files" else 0):
        album.put(f"my nas/stray{seed}.jpg", 60 + seed)
    (album.folder / "local.jpg").rename(album.folder / "renamed.jpg")
    ids["renamed.jpg"] = ids.pop("local.jpg")
    for _ in range(2):
        job = album.index()
        assert (job.removed, album.ids(), album.roots()) == (0, ids, {"photos": True})
        assert get_offline_directories(album) == ["my nas"]
        assert job.notes[0].startswith(f"{album.folder}/my nas is missing")
    assert (is_available(album, "my nas/trip0/0.jpg"), is_available(album, "renamed.jpg")) == (False, True)
    drive.mount()
    assert (album.index().added, album.ids(), get_offline_directories(album)) == (0, ids, [])


def test_deletions_on_a_connected_drive_are_applied(album, drive):
    shutil.rmtree(drive.mount_point / "trip0")
    assert (album.index().removed, get_offline_directories(album)) == (DRIVE_PICTURE_COUNT // 2, [])


def test_confirmation_removes_the_pictures_of_a_disconnected_drive(album, drive):
    drive.unmount()
    album.index()
    assert (album.index(confirm_deleted=True).removed, get_offline_directories(album)) == (DRIVE_PICTURE_COUNT, [])


def test_the_watcher_follows_a_drive_that_disconnects_and_reconnects(album, drive, monkeypatch):
    for name in ("TICK_SECONDS", "ROOTS_SECONDS", "QUIET_SECONDS"):
        monkeypatch.setattr(watcher, name, 0.1)
    monkeypatch.setattr(service, "SETTLE_SECONDS", 0.2)
    album.ask(Watch())
    drive.unmount()
    eventually(lambda: get_offline_directories(album) == ["my nas"])
    assert len(album.pictures()) == DRIVE_PICTURE_COUNT + 1
    drive.mount()
    eventually(lambda: not get_offline_directories(album))


@pytest.mark.parametrize("reconnects", [False, True])
@pytest.mark.parametrize("directory", ["", "nas"])
def test_a_drive_that_disconnects_during_the_listing_loses_nothing(
    album, create_drive, monkeypatch, directory, reconnects
):
    drive = create_drive(album.folder / directory)
    album.put("local.jpg", 50)
    album.index()
    ids, list_directory = album.ids(), walk.Walk._list

    def list_with_outage(self, path):
        if not path.endswith("trip1/"):
            return list_directory(self, path)
        monkeypatch.setattr(walk.Walk, "_list", list_directory)
        drive.unmount()
        (drive.mount_point / "README.txt").touch()
        try:
            return list_directory(self, path)
        finally:
            if reconnects:
                drive.mount()

    monkeypatch.setattr(walk.Walk, "_list", list_with_outage)
    assert (album.index().removed, album.ids()) == (0, ids)


def test_stray_pictures_do_not_replace_those_of_an_unmounted_root(album, create_drive):
    drive = create_drive(album.folder)
    album.index()
    drive.unmount()
    for seed in range(DRIVE_PICTURE_COUNT):
        album.put(f"stray{seed}.jpg", 60 + seed)
    assert (album.index().removed, album.roots()) == (0, {"photos": False})
