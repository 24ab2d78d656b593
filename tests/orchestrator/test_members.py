import shutil

import pytest

from inkling_orchestrator import members
from inkling_runtime.wiring import connect
from tests.support import index, paths, random_pictures, search

RED = {"mode": "color", "text": "red"}

pytestmark = pytest.mark.usefixtures("few_modes")


@pytest.fixture(autouse=True)
def always_saved(monkeypatch):
    monkeypatch.setattr(members, "WORTH_SAVING", 1)


def found(settings, photos=None):
    """By a new process, which may first index."""
    with connect(settings) as runtime:
        if photos:
            index(runtime, photos)
    with connect(settings) as runtime:
        return sorted(paths(search(runtime, RED)))


def test_the_saved_list_catches_up_with_the_catalog(settings, tmp_path, monkeypatch):
    photos = random_pictures(tmp_path / "photos", range(3))
    assert found(settings, photos) == ["0.png", "1.png", "2.png"]
    (photos / "1.png").unlink()
    random_pictures(photos, [3])
    read = members._read
    monkeypatch.setattr(members, "_read", lambda db, within, only: read(db, within, only))  # never all of them
    assert found(settings, photos) == ["0.png", "2.png", "3.png"]


def test_a_list_from_after_a_backup_is_not_believed(settings, tmp_path):
    photos = random_pictures(tmp_path / "photos", range(2))
    found(settings, photos)
    backup = shutil.copy(settings.data / "catalog.sqlite3", tmp_path)
    assert len(found(settings, random_pictures(photos, [2, 3]))) == 4
    shutil.copy(backup, settings.data)
    with connect(settings) as runtime:
        assert search(runtime, RED).total == 2


def test_a_damaged_list_is_made_again(settings, tmp_path):
    found(settings, random_pictures(tmp_path / "photos", range(2)))
    [file] = settings.data.glob("indexes/*/members-*/*")
    for content in (b"", file.read_bytes()[:-3], bytes(40)):
        file.write_bytes(content)
        assert found(settings) == ["0.png", "1.png"]
