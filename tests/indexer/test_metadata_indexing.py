"""File metadata as searches see it, and its correction in a library that is already indexed."""

import io
import json

import pytest
from PIL import Image
from PIL.ExifTags import Base

from inkling.indexing import GetPreview, ReadOriginal
from inkling_indexer import entries, study
from inkling_runtime.catalog import schema
from tests.indexer.album import jpeg, raw
from tests.indexer.test_metadata import exif, xmp
from tests.support import search

CAMERA_TAGS = {
    "exif": exif(photo={Base.DateTimeOriginal: "2019:07:14 16:02:11"}),
    "xmp": xmp(attributes='xap:Rating="0"'),
}
EDITS = xmp(attributes='xap:Rating="5" exif:DateTimeOriginal="1987-05"')
ROTATION = xmp(attributes='xmlns:tiff="http://ns.adobe.com/tiff/1.0/" tiff:Orientation="6"')


def count_matches(album, text):
    return len(search(album.runtime, {"mode": "filter", "text": text}).hits)


@pytest.mark.parametrize("name", ["sorted/a.jpg", "backup/a.dng"])
def test_a_sidecar_of_a_copy_or_a_raw_beats_the_camera_values(album, name):
    album.put("backup/a.jpg", jpeg(1, **CAMERA_TAGS))
    album.put(name, raw(1) if name.endswith(".dng") else jpeg(1, **CAMERA_TAGS))
    album.put(f"{name}.xmp", EDITS)
    album.index()
    assert len(album.pictures()) == 1
    expected = {"rating:5": 1, "date:1987-05-20": 1, "month:may": 1, "year:2019": 0}
    assert {text: count_matches(album, text) for text in expected} == expected


def test_a_copy_that_was_saved_again_beats_an_untouched_copy(album):
    for directory in ("backup", "sorted"):
        album.put(f"{directory}/a.jpg", jpeg(1, **CAMERA_TAGS))
    album.index()
    album.put("sorted/a.jpg", jpeg(1, xmp=EDITS))
    album.index()
    assert (len(album.pictures()), count_matches(album, "rating:5 year:1987")) == (1, 1)


def test_a_new_reader_version_corrects_metadata_without_hashing_or_decoding(album, monkeypatch):
    album.put("a.jpg", jpeg(1, xmp=xmp(attributes='photoshop:DateCreated="1978"')))
    with monkeypatch.context() as old_reader:
        old_reader.setattr(entries, "READER_VERSION", 1)
        album.index()
    picture_id = album.annotate("a.jpg", "mine")
    with album.catalog.change() as change:
        change.db.execute(schema.files.update().values(metadata=json.dumps({"taken": "1978-01-01T00:00:00"})))
        change.db.execute(schema.picture_metadata.update().values(latest=schema.picture_metadata.c.earliest))
    assert count_matches(album, "date:1978-07") == 0

    monkeypatch.delattr(study.Student, "_hash_file")
    job = album.index()
    assert (job.done, job.skipped, album.decodes, album.extractions) == (1, [], [], [])
    assert (count_matches(album, "date:1978-07"), count_matches(album, "month:january")) == (1, 0)
    assert (album.ids(), album.words("a.jpg"), album.index().total) == ({"a.jpg": picture_id}, ["mine"], 0)


def test_a_sidecar_rotates_one_copy_and_keeps_its_note(album):
    original = album.put("a.jpg", 1)
    album.put("copy.jpg", 1)
    album.index()
    first_id = album.annotate("a.jpg", "mine")
    sidecar = album.put("a.jpg.xmp", ROTATION)
    album.index()
    sizes = {picture.path: (picture.width, picture.height) for picture in album.pictures()}
    assert (sizes, album.words("a.jpg")) == ({"a.jpg": (180, 240), "copy.jpg": (240, 180)}, ["mine"])

    original.touch()  # the original is then verified by its hash
    rotated_id = album.ids()["a.jpg"]
    assert Image.open(io.BytesIO(album.ask(GetPreview(picture=rotated_id, side=120)).data)).size == (90, 120)
    assert album.ask(ReadOriginal(picture=rotated_id)).data == original.read_bytes()

    sidecar.unlink()
    album.index()
    assert (album.ids()["a.jpg"], album.decodes) == (first_id, [])


@pytest.mark.parametrize("date", ["", 'exif:DateTimeOriginal="2019-07-14T16:02:11"'])
@pytest.mark.parametrize(("name", "declaration"), [("a.dng.xmp", ""), ("a.xmp", 'photoshop:SidecarForExtension="DNG"')])
def test_rotating_a_raw_in_its_sidecar_rotates_the_jpeg_beside_it(album, name, declaration, date):
    album.put("a.jpg", jpeg(1, **CAMERA_TAGS))
    album.put("a.dng", raw(1))
    album.index()
    album.annotate("a.jpg", "mine")
    album.put(
        name, xmp(attributes=f'xmlns:tiff="http://ns.adobe.com/tiff/1.0/" tiff:Orientation="6" {declaration} {date}')
    )
    album.index()
    assert [(picture.width, picture.height) for picture in album.pictures()] == [(180, 240)]
    assert album.words("a.jpg") == ["mine"]
