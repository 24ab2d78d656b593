"""Which of a file's sources of metadata wins, and which sidecars apply to it."""

import io
from datetime import datetime

import numpy as np
import pytest
from PIL import Image
from PIL.ExifTags import GPS, Base

from inkling_indexer.metadata import Metadata, read_metadata
from inkling_indexer.metadata.record import merge
from inkling_vision.decode import decode
from tests.indexer.album import jpeg, scene
from tests.indexer.test_metadata import exif, iptc, photoshop, picture, xmp

NAMESPACES = 'xmlns:tiff="http://ns.adobe.com/tiff/1.0/" xmlns:crs="http://ns.adobe.com/camera-raw-settings/1.0/"'
NEW_YEARS_EVE = datetime(2019, 12, 31, 23, 30)


def build_exif(utc_offset=None, text="2019:12:31 23:30:00"):
    return exif(photo={Base.DateTimeOriginal: text} | ({Base.OffsetTimeOriginal: utc_offset} if utc_offset else {}))


@pytest.fixture
def read_with_sidecar(tmp_path):
    def read(stream, attributes, *, name="a.jpg", sidecar_name="a.xmp", is_shared=False):
        path = tmp_path / sidecar_name
        path.write_bytes(xmp(attributes=f"{NAMESPACES} {attributes}"))
        return read_metadata(stream, [path], name=name, shared_sidecars=[path] if is_shared else [])

    return read


@pytest.mark.parametrize(
    ("latitude", "longitude", "references", "expected"),
    [
        ("33.5", "70.5", "SW", (-33.5, -70.5)),
        ("33.5", "70.5", "NE", (33.5, 70.5)),
        ("-33.5", "-70.5", "SW", (-33.5, -70.5)),
        ("33,30", "70,30,0", ("South", "West"), (-33.5, -70.5)),
        ("33,30N", "70,30W", "SE", (33.5, -70.5)),
        ("33 deg 30' 0.00&quot; S", "W 70.5", ("", ""), (-33.5, -70.5)),
    ],
)
def test_the_hemisphere_may_be_a_separate_property(read_with_sidecar, latitude, longitude, references, expected):
    attributes = f'exif:GPSLatitude="{latitude}" exif:GPSLongitude="{longitude}"'
    attributes += f' exif:GPSLatitudeRef="{references[0]}" exif:GPSLongitudeRef="{references[1]}"'
    metadata = read_with_sidecar(picture(), attributes)
    assert (metadata.latitude, metadata.longitude) == expected


@pytest.mark.parametrize(("status", "expected"), [("A", 48.5), ("V", None)])
def test_a_void_position_is_ignored(read_with_sidecar, status, expected):
    tags = exif(gps={GPS.GPSLatitude: (48, 30, 0), GPS.GPSLongitude: (2, 0, 0), GPS.GPSStatus: status})
    assert read_metadata(picture(exif=tags)).latitude == expected
    attributes = f'exif:GPSLatitude="48,30N" exif:GPSLongitude="2,0E" exif:GPSStatus="{status}"'
    assert read_with_sidecar(picture(), attributes).latitude == expected


@pytest.mark.parametrize("utc_offset", ["-08:00", None])
@pytest.mark.parametrize("zone", ["Z", "+00:00", "-00:00", "+0000", ".000+00"])
def test_a_sidecar_in_utc_keeps_the_local_time(read_with_sidecar, utc_offset, zone):
    stream = picture(exif=build_exif(utc_offset))
    metadata = read_with_sidecar(stream, f'exif:DateTimeOriginal="2020-01-01T07:30:00{zone}"')
    assert (metadata.taken, metadata.sidecar_fields) == (NEW_YEARS_EVE, ())


@pytest.mark.parametrize(
    ("utc_offset", "text", "expected"),
    [
        ("-08:00", "2020-01-01T08:30:00+01:00", NEW_YEARS_EVE),  # the exporting computer's zone
        ("-08:00", "2019-12-31T23:30:00Z", NEW_YEARS_EVE),  # local time labelled as UTC
        ("-08:00", "2020-01-01T07:35:00Z", datetime(2019, 12, 31, 23, 35)),
        ("-08:00", "2020-01-01T00:30:00-08:00", datetime(2020, 1, 1, 0, 30)),
        ("+00:00", "2020-01-01T00:30:00+00:00", datetime(2020, 1, 1, 0, 30)),
        (None, "2020-01-01T00:30:00", datetime(2020, 1, 1, 0, 30)),
    ],
)
def test_a_corrected_time_wins_but_a_converted_one_does_not(read_with_sidecar, utc_offset, text, expected):
    assert read_with_sidecar(picture(exif=build_exif(utc_offset)), f'exif:DateTimeOriginal="{text}"').taken == expected


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"xmp": xmp(attributes='photoshop:DateCreated="1978"')}, (datetime(1978, 1, 1), "year")),
        ({"xmp": xmp(attributes='photoshop:DateCreated="1978-06"')}, (datetime(1978, 6, 1), "month")),
        ({"segments": photoshop(iptc((2, 55, b"19780000"), (2, 60, b"000000+0000")))}, (datetime(1978, 1, 1), "year")),
        ({"segments": photoshop(iptc((2, 55, b"19780617")))}, (datetime(1978, 6, 17), "day")),
        ({"exif": build_exif(text="1978:06:00 00:00:00")}, (datetime(1978, 6, 1), "month")),
        ({"exif": build_exif(text="1978:  :     :  :  ")}, (datetime(1978, 1, 1), "year")),
        (
            {"exif": build_exif(text="1978:01:01 00:00:00"), "xmp": xmp(attributes='photoshop:DateCreated="1978"')},
            (datetime(1978, 1, 1), "year"),
        ),
    ],
)
def test_a_partial_date_has_its_precision(options, expected):
    metadata = read_metadata(picture(**options))
    assert (metadata.taken, metadata.taken_precision) == expected


@pytest.mark.parametrize(
    ("encoding", "keyword", "caption"),
    [
        ("cp1251", "Киев", "Летний день на реке"),
        ("mac-roman", "Zürich", "Schöne Grüße"),
        ("cp1252", "Zürich", "Schöne Grüße"),
        ("cp1252", "bridge", "Don’t look down"),
        ("cp932", "東京", "東京タワーの夜景"),
    ],
)
def test_undeclared_iptc_text_is_decoded_as_a_whole(encoding, keyword, caption):
    block = iptc((2, 25, keyword.encode(encoding)), (2, 120, caption.encode(encoding)))
    metadata = read_metadata(picture(segments=photoshop(block)))
    assert (metadata.keywords, metadata.caption) == ((keyword,), caption)


def test_undeclared_iptc_may_mix_legacy_text_with_truncated_utf_8():
    keywords = ["Größe ü".encode()[:-1], "Café".encode("cp1252"), "Köln".encode()]
    block = iptc(*((2, 25, keyword) for keyword in keywords))
    assert read_metadata(picture(segments=photoshop(block))).keywords == ("Größe", "Café", "Köln")


def test_a_sidecar_override_wins_across_files_and_a_repeated_value_does_not(read_with_sidecar):
    def read_camera_file(attributes):
        return read_with_sidecar(picture(exif=build_exif(), xmp=xmp(attributes='xap:Rating="0"')), attributes)

    edited = read_camera_file('xap:Rating="5" exif:DateTimeOriginal="1987-05-02T10:00:00"')
    repeated = read_camera_file('xap:Rating="0" exif:DateTimeOriginal="2019-12-31T23:30:00"')
    for sources in ([repeated, edited], [edited, repeated]):
        assert (merge(sources).rating, merge(sources).taken.year) == (5, 1987)


def test_only_a_deliberate_rating_of_zero_beats_stars(read_with_sidecar):
    cleared = read_with_sidecar(picture(xmp=xmp(attributes='xap:Rating="4"')), 'xap:Rating="0"')
    assert merge([Metadata(rating=4), cleared]).rating == 0
    assert merge([Metadata(rating=0), Metadata(rating=4)]).rating == 4


def test_a_capture_time_beats_another_files_time_of_digitizing():
    digitized = Metadata(taken=datetime(2024, 1, 2, 3), is_fallback_date=True)
    assert merge([digitized, Metadata(taken=NEW_YEARS_EVE)]).taken == NEW_YEARS_EVE


@pytest.mark.parametrize(
    ("declaration", "options", "is_applied"),
    [
        ('photoshop:SidecarForExtension="JPEG"', {}, True),
        ('photoshop:SidecarForExtension="jpg"', {"name": "a.png"}, False),
        ('photoshop:SidecarForExtension="MOV"', {}, False),
        ('photoshop:SidecarForExtension="NEF"', {}, False),
        ('photoshop:SidecarForExtension="NEF" exif:DateTimeOriginal="2019-12-31T23:30:00"', {}, True),
        ('photoshop:SidecarForExtension="NEF"', {"sidecar_name": "a.jpg.xmp"}, True),
        ('crs:RawFileName="a.NEF"', {"is_shared": True}, False),
        ('crs:RawFileName="a.NEF"', {}, True),
        ("", {"is_shared": True}, True),
    ],
)
def test_a_sidecar_for_another_file_is_not_applied(read_with_sidecar, declaration, options, is_applied):
    metadata = read_with_sidecar(picture(exif=build_exif()), f'xap:Rating="3" {declaration}', **options)
    assert (metadata.rating == 3) is is_applied


@pytest.mark.parametrize("embedded", range(1, 9))
@pytest.mark.parametrize("in_sidecar", range(1, 9))
def test_a_sidecar_orientation_replaces_the_embedded_one(read_with_sidecar, embedded, in_sidecar):
    def encode(orientation):
        return io.BytesIO(jpeg(scene(1, (48, 32)), exif=exif({Base.Orientation: orientation})))

    metadata = read_with_sidecar(encode(embedded), f'tiff:Orientation="{in_sidecar}"')
    actual = decode(encode(embedded), extra_orientation=metadata.orientation_override or 1)
    expected = decode(encode(in_sidecar))
    assert (actual.width, actual.height, metadata.orientation or 1) == (expected.width, expected.height, in_sidecar)
    assert np.array_equal(actual.pixels, expected.pixels)


@pytest.mark.parametrize(
    ("size", "attributes", "is_shared", "expected"),
    [
        ((32, 48), "", False, 6),
        ((48, 32), "", True, 6),
        ((32, 48), "", True, None),  # an upright export beside its RAW
        ((32, 48), 'crs:RawFileName="a.NEF"', False, None),
        ((32, 48), 'tiff:ImageWidth="48" tiff:ImageLength="32"', False, None),  # the pixels were rotated since
    ],
)
def test_pixels_that_are_already_upright_are_not_rotated_again(
    read_with_sidecar, size, attributes, is_shared, expected
):
    stream = io.BytesIO(jpeg(Image.new("RGB", size)))
    metadata = read_with_sidecar(stream, f'tiff:Orientation="6" {attributes}', is_shared=is_shared)
    assert metadata.orientation_override == expected


def build_gps_exif(references, status="A"):
    coordinates = {GPS.GPSLatitude: (10.0, 0.0, 0.0), GPS.GPSLongitude: (20.0, 0.0, 0.0), GPS.GPSStatus: status}
    return exif(gps=coordinates | {GPS.GPSLatitudeRef: references[0], GPS.GPSLongitudeRef: references[1]})


@pytest.mark.parametrize(
    ("embedded", "attributes", "expected"),
    [
        (("NE", "V"), 'exif:GPSLatitude="10,0N" exif:GPSLongitude="20,0E"', (None, None)),
        (("NE", "V"), 'exif:GPSLatitude="11,0N" exif:GPSLongitude="20,0E"', (11, 20)),
        (("NE",), 'exif:GPSLatitude="10,0N" exif:GPSLongitude="20,0E" exif:GPSStatus="V"', (None, None)),
        (("NE",), 'exif:GPSLatitude="11,0N" exif:GPSLongitude="20,0E" exif:GPSStatus="V"', (10, 20)),
        (("SW",), 'exif:GPSLatitude="10" exif:GPSLongitude="20"', (-10, -20)),
        (("SW",), 'exif:GPSLatitude="10,0N" exif:GPSLongitude="20,0E"', (10, 20)),
        (
            ("NE",),
            'exif:GPSLatitude="33/1 60/2 0/1 S" exif:GPSLongitude="141/2" exif:GPSLongitudeRef="W"',
            (-33.5, -70.5),
        ),
    ],
)
def test_a_copied_position_keeps_its_status_and_hemispheres(read_with_sidecar, embedded, attributes, expected):
    metadata = read_with_sidecar(picture(exif=build_gps_exif(*embedded)), attributes)
    assert (metadata.latitude, metadata.longitude) == expected


def test_a_void_position_stays_void_in_embedded_xmp():
    packet = xmp(attributes='exif:GPSLatitude="10,0N" exif:GPSLongitude="20,0E"')
    assert read_metadata(picture(exif=build_gps_exif("NE", "V"), xmp=packet)) == Metadata()


def test_a_utc_time_without_seconds_keeps_the_local_time(read_with_sidecar):
    stream = picture(exif=build_exif(text="2019:12:31 23:30:17"))
    assert read_with_sidecar(stream, 'photoshop:DateCreated="2020-01-01T07:30Z"').taken == NEW_YEARS_EVE.replace(
        second=17
    )


@pytest.mark.parametrize(
    "declaration", ['dc:format="image/jpeg"', 'xmlns:mm="http://ns.adobe.com/xap/1.0/mm/" mm:PreservedFileName="a.JPG"']
)
@pytest.mark.parametrize(("name", "expected"), [("a.jpg", 5), ("a.png", None)])
def test_a_shared_sidecar_applies_to_the_format_that_it_names(read_with_sidecar, declaration, name, expected):
    assert read_with_sidecar(picture(), f'{declaration} xap:Rating="5"', name=name, is_shared=True).rating == expected


@pytest.mark.parametrize(
    ("declaration", "encoding", "caption"),
    [(b"\x1b%G", "cp1252", "Straße in Köln"), (b"\x1b-L", "iso8859-5", "Москва")],
)
def test_iptc_may_have_a_legacy_or_stale_declaration(declaration, encoding, caption):
    block = iptc((1, 90, declaration), (2, 120, caption.encode(encoding)))
    assert read_metadata(picture(segments=photoshop(block))).caption == caption


def test_acdsee_categories_are_hierarchical_keywords(read_with_sidecar):
    tree = "<Categories><Category>Trips<Category>2024</Category></Category></Categories>".replace("<", "&lt;")
    attributes = f'xmlns:a="http://ns.acdsee.com/iptc/1.0/" a:keywords="lake" a:categories="{tree}"'
    assert read_with_sidecar(picture(), attributes).keywords == ("lake", "Trips|2024")


def test_a_sidecar_that_disappears_after_the_listing_raises(tmp_path):
    with pytest.raises(FileNotFoundError):
        read_metadata(picture(), [tmp_path / "a.xmp"])
