"""Which copy is the best, and which copies hold annotations."""

import os
import shutil
import time

import pytest
from click.testing import CliRunner
from PIL import ExifTags, Image

from inkling import access
from inkling.duplicates import ListDuplicates
from inkling.library import Annotate, ListPictures
from inkling_cli.main import main
from inkling_example.duplicates import groups
from inkling_runtime import registry
from inkling_runtime.wiring import connect, mode_names
from tests.example.scenes import photo
from tests.support import index, random_pictures

CAT = photo("chelsea")
YEAR_SECONDS = 365 * 24 * 3600


@pytest.fixture
def runtime(settings, monkeypatch):
    for mode in set(mode_names()) - {"example", "text"}:
        monkeypatch.delitem(registry.modes(), mode)
    with connect(settings) as runtime:
        yield runtime


@pytest.fixture
def save_picture(tmp_path):
    def save(path, image=CAT, age_years=0, **options):
        (file := tmp_path / "photos" / path).parent.mkdir(parents=True, exist_ok=True)
        image.save(file, **options)
        os.utime(file, (mtime := 1_700_000_000 - age_years * YEAR_SECONDS, mtime))
        return file

    return save


def list_copies(services, **fields):
    while (reply := services.ask(ListDuplicates(**fields))).pending:
        time.sleep(0.05)
    [group] = reply.groups
    return group.copies


def find_best_path(runtime, tmp_path):
    index(runtime, tmp_path / "photos")
    return list_copies(runtime)[0].path


def build_camera_exif():
    exif = Image.Exif()
    exif[ExifTags.Base.Model] = "EOS 5D"
    exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.DateTimeOriginal] = "2020:05:01 12:00:00"
    return exif


@pytest.mark.parametrize(
    "copy_path",
    ["Backup/cat.jpg", "PhotoBackups2019/a.jpg", "x.bak/cat.jpg", "cat (1).jpg", "cat - Kopie.jpg"],
)
def test_a_path_that_names_a_copy_loses_even_if_it_is_shorter_and_older(runtime, save_picture, tmp_path, copy_path):
    save_picture(copy_path, age_years=1)
    save_picture("2019/Copacabana holiday/cat.jpg")
    assert find_best_path(runtime, tmp_path) == "2019/Copacabana holiday/cat.jpg"


@pytest.mark.parametrize("copy_file", [shutil.copy, shutil.copy2])
def test_the_earlier_file_wins_where_no_path_names_a_copy(runtime, save_picture, tmp_path, copy_file):
    original = save_picture("2019/holiday/cat.jpg")
    time.sleep(0.05)  # longer than the resolution of ctime
    copy_file(original, tmp_path / "photos/a.jpg")
    assert find_best_path(runtime, tmp_path) == "2019/holiday/cat.jpg"


def test_a_backup_wins_over_a_recompressed_file(runtime, save_picture, tmp_path):
    save_picture("Backup/cat.jpg", quality=95)
    save_picture("cat.jpg", quality=60)
    assert find_best_path(runtime, tmp_path) == "Backup/cat.jpg"


@pytest.mark.parametrize(("path", "image"), [("converted.png", CAT), ("enlarged.jpg", CAT.resize((600, 400)))])
def test_a_camera_file_wins_over_a_later_conversion_or_enlargement(runtime, save_picture, tmp_path, path, image):
    save_picture("original.jpg", age_years=1, exif=build_camera_exif())
    save_picture(path, image)
    assert find_best_path(runtime, tmp_path) == "original.jpg"


def test_the_api_and_the_command_show_which_copy_is_annotated(runtime, settings, save_picture, tmp_path):
    save_picture("cat.png")
    save_picture("small.png", CAT.resize((150, 100)))
    index(runtime, tmp_path / "photos")
    runtime.ask(Annotate(picture=list_copies(runtime)[1].id, note="Chelsea", keywords=["cat"]))
    assert [copy.annotated for copy in list_copies(runtime)] == [[], ["note", "keywords"]]
    lines = CliRunner().invoke(main, ["duplicates", "--data", settings.data]).stdout.splitlines()
    assert [line.rpartition("/")[2] for line in lines[:2]] == ["cat.png", "small.png  [has note, keywords]"]


def test_a_guest_learns_nothing_about_a_private_collection(runtime, save_picture, tmp_path, monkeypatch):
    save_picture("shared/cat.png")
    small = save_picture("shared/small.png", CAT.resize((150, 100)))
    (private := tmp_path / "private").mkdir()
    shutil.copy(small, private)
    index(runtime, private, collection="private")
    [picture] = runtime.ask(ListPictures(collection="private")).pictures
    runtime.ask(Annotate(picture=picture.id, note="secret"))
    index(runtime, small.parent)
    runtime.ask(access.AddUser(name="guest", password="long enough", rights={"default": "read"}))
    guest = runtime.enter(runtime.ask(access.CreateToken(user="guest", label="test")).secret, None, trusted=False)
    assert [copy.annotated for copy in list_copies(runtime)] == [[], ["note"]]
    assert [copy.annotated for copy in list_copies(guest)] == [[], []]

    monkeypatch.setattr(groups.Groups, "_compare_new", lambda self: None)
    index(runtime, random_pictures(private, range(3)), collection="private")
    assert (runtime.ask(ListDuplicates()).pending, guest.ask(ListDuplicates()).pending) == (3, 0)
