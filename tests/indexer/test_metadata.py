import io
import struct
import unicodedata
from datetime import datetime

import numpy as np
import pytest
import tifffile
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, PngImagePlugin
from PIL.ExifTags import GPS, IFD, Base

from inkling_indexer.metadata import Metadata, read_metadata, sidecars_of

NOON = datetime(2019, 6, 1, 12, 30, 5)


def exif(main=(), photo=(), gps=()):
    tags = Image.Exif()
    tags.update(dict(main))
    for pointer, directory in ((IFD.Exif, photo), (IFD.GPSInfo, gps)):
        if directory:
            tags[pointer] = dict(directory)
    return tags.tobytes()


CAMERA_EXIF = exif(
    {Base.Make: "NIKON CORPORATION", Base.Model: "NIKON D70"},
    {Base.DateTimeOriginal: "2019:06:01 12:30:05", Base.OffsetTimeOriginal: "+09:00"},
    {GPS.GPSLatitudeRef: "S", GPS.GPSLatitude: (33, 30, 0), GPS.GPSLongitudeRef: "W", GPS.GPSLongitude: (70, 15, 0)},
)
FROM_CAMERA = {"taken": NOON, "utc_offset_minutes": 540, "latitude": -33.5, "longitude": -70.25, "camera": "NIKON D70"}


def xmp(elements="", attributes=""):
    return f"""<?xpacket begin="\ufeff"?><x:xmpmeta xmlns:x="adobe:ns:meta/">
<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#"><rdf:Description
 xmlns:dc="http://purl.org/dc/elements/1.1/" xmlns:xap="http://ns.adobe.com/xap/1.0/"
 xmlns:exif="http://ns.adobe.com/exif/1.0/" xmlns:photoshop="http://ns.adobe.com/photoshop/1.0/"
 xmlns:lr="http://ns.adobe.com/lightroom/1.0/" xmlns:digiKam="http://www.digikam.org/ns/1.0/"
 xmlns:kw="http://www.metadataworkinggroup.com/schemas/keywords/"
 {attributes}>{elements}</rdf:Description></rdf:RDF></x:xmpmeta><?xpacket end="w"?>""".encode()


def listed(name, *items):
    return f"<{name}><rdf:Bag>{''.join(f'<rdf:li>{item}</rdf:li>' for item in items)}</rdf:Bag></{name}>"


def iptc(*datasets):
    return b"".join(struct.pack(">BBBH", 0x1C, record, number, len(data)) + data for record, number, data in datasets)


def segment(marker, data):
    return struct.pack(">BBH", 0xFF, marker, len(data) + 2) + data


def photoshop(block):
    return segment(0xED, b"Photoshop 3.0\08BIM\x04\x04\0\0" + struct.pack(">I", len(block)) + block)


def picture(kind="JPEG", segments=b"", **options):
    if kind == "HEIF":
        pytest.importorskip("pillow_heif").register_heif_opener()
    stream = io.BytesIO()
    Image.new("RGB", (16, 16)).save(stream, kind, **options)
    return io.BytesIO(stream.getvalue()[:2] + segments + stream.getvalue()[2:])


def box(kind, content):
    return struct.pack(">I4s", len(content) + 8, kind) + content


@pytest.fixture
def sidecar(tmp_path):
    def write(name, data):
        (tmp_path / name).write_bytes(data)
        return tmp_path / name

    return write


class TestContainers:
    KITE = xmp(listed("dc:title", "Kite"), 'xap:Rating="4"')

    @pytest.mark.parametrize("kind", ["JPEG", "WEBP", "AVIF", "HEIF"])
    def test_exif_and_xmp_are_found(self, kind):
        found = read_metadata(picture(kind, exif=CAMERA_EXIF, xmp=self.KITE))
        assert found == Metadata(title="Kite", rating=4, **FROM_CAMERA)

    @pytest.mark.parametrize("compressed", [False, True])
    def test_png_has_them_in_chunks(self, compressed):
        chunks = PngImagePlugin.PngInfo()
        chunks.add_itxt("XML:com.adobe.xmp", self.KITE.decode(), zip=compressed)
        chunks.add_text("Description", "Café", zip=compressed)
        chunks.add_text("Raw profile type exif", f"\nexif\n{len(CAMERA_EXIF)}\n{CAMERA_EXIF.hex()}\n", zip=compressed)
        found = read_metadata(picture("PNG", pnginfo=chunks))
        assert found == Metadata(title="Kite", caption="Café", rating=4, **FROM_CAMERA)
        assert read_metadata(picture("PNG", exif=CAMERA_EXIF)) == Metadata(**FROM_CAMERA)

    @pytest.mark.parametrize("bigtiff", [False, True])
    @pytest.mark.parametrize("byteorder", "<>")
    def test_tiff_has_all_three_in_tags(self, bigtiff, byteorder):
        stream, block = io.BytesIO(), iptc((2, 25, b"bird"))
        tags = [(700, "B", len(self.KITE), self.KITE), (33723, "B", len(block), block), (272, "s", 0, "Scanner")]
        tifffile.imwrite(stream, np.zeros((4, 4), np.uint8), bigtiff=bigtiff, byteorder=byteorder, extratags=tags)
        assert read_metadata(stream) == Metadata(title="Kite", rating=4, keywords=("bird",), camera="Scanner")

    def test_raw_files_that_are_not_quite_tiff_are_read(self):
        olympus = b"MMOR" + CAMERA_EXIF[10:]
        fujifilm = b"FUJIFILMCCD-RAW ".ljust(84, b"\0") + struct.pack(">I", 88) + picture(exif=CAMERA_EXIF).getvalue()
        for data in (olympus, fujifilm):
            assert read_metadata(io.BytesIO(data)) == Metadata(**FROM_CAMERA)

    def test_cr3_has_each_directory_in_a_box(self):
        directories = box(b"CMT1", exif({Base.Model: "Canon EOS R"})[6:])
        directories += box(b"CMT2", exif({Base.DateTimeOriginal: "2019:06:01 12:30:05"})[6:])
        canon = box(b"uuid", bytes.fromhex("85c0b687820f11e08111f4ce462b6a48") + directories)
        data = box(b"ftyp", b"crx \0\0\0\1") + box(b"moov", canon)
        assert read_metadata(io.BytesIO(data)) == Metadata(taken=NOON, camera="Canon EOS R")

    def test_extended_xmp_is_put_together_in_order(self):
        def piece(start, end):
            header = b"http://ns.adobe.com/xmp/extension/\0" + b"0" * 32 + struct.pack(">II", len(self.KITE), start)
            return segment(0xE1, header + self.KITE[start:end])

        assert read_metadata(picture(segments=piece(300, None) + piece(0, 300))).title == "Kite"

    def test_the_pixels_are_not_read(self):
        stream = io.BytesIO(picture(exif=CAMERA_EXIF).getvalue() + bytes(1_000_000))
        assert read_metadata(stream).taken == NOON
        assert stream.tell() < 10_000


class TestFields:
    def test_keywords_are_merged_from_every_field_without_repeats(self):
        tree = """<kw:Keywords rdf:parseType="Resource"><kw:Hierarchy><rdf:Bag><rdf:li rdf:parseType="Resource">
            <kw:Keyword>Sky</kw:Keyword><kw:Children><rdf:Bag><rdf:li kw:Keyword="Blue"/></rdf:Bag></kw:Children>
            </rdf:li></rdf:Bag></kw:Hierarchy></kw:Keywords>"""
        packet = xmp(
            listed("dc:subject", "Kite", "AC/DC", " ")
            + listed("lr:hierarchicalSubject", "Animals|Birds|Kite", "darktable|exported")
            + listed("digiKam:TagsList", "Animals/Birds/Kite", "Places/Wales")
            + tree
        )
        stream = picture(
            segments=photoshop(iptc((2, 25, b"kite"), (2, 25, b"Smith, John"))),
            xmp=packet,
            exif=exif({Base.XPKeywords: "KITE; 猫\0".encode("utf-16-le")}),
        )
        expected = ("Kite", "AC/DC", "Animals|Birds|Kite", "Places|Wales", "Sky|Blue", "Smith, John", "猫")
        assert read_metadata(stream).keywords == expected

    def test_keywords_in_one_string_are_split(self):
        packet = xmp(attributes='xmlns:pdf="http://ns.adobe.com/pdf/1.3/" pdf:Keywords="red kite, sky; Wales"')
        assert read_metadata(picture(xmp=packet)).keywords == ("red kite", "sky", "Wales")

    def test_words_come_from_xmp_then_iptc_then_exif(self):
        options = {"exif": exif({Base.ImageDescription: "exif"})}
        assert read_metadata(picture(**options)).caption == "exif"
        options["segments"] = photoshop(iptc((2, 120, b"iptc")))
        assert read_metadata(picture(**options)).caption == "iptc"
        assert read_metadata(picture(**options, xmp=xmp(listed("dc:description", "xmp")))).caption == "xmp"

    def test_the_default_language_wins(self):
        languages = '<rdf:li xml:lang="de">Milan</rdf:li><rdf:li xml:lang="x-default">Kite</rdf:li>'
        assert read_metadata(picture(xmp=xmp(f"<dc:title><rdf:Alt>{languages}</rdf:Alt></dc:title>"))).title == "Kite"

    @pytest.mark.parametrize("text", ["OLYMPUS DIGITAL CAMERA   ", "SONY DSC", "   ", "DCIM\\100GOPRO", "Acme X1"])
    def test_what_a_camera_writes_is_no_caption(self, text):
        tags = exif({Base.ImageDescription: text, Base.Make: "Acme", Base.Model: "X1"})
        assert read_metadata(picture(exif=tags)) == Metadata(camera="Acme X1")

    @pytest.mark.parametrize("text", ["€5", "©", "Ærø", "My first digital camera"])
    @pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
    def test_undeclared_text_is_read_exactly(self, text, encoding):
        assert read_metadata(picture(segments=photoshop(iptc((2, 120, text.encode(encoding)))))).caption == text

    def test_declared_utf_8_may_be_cut_in_a_character(self):
        block = iptc((1, 90, b"\x1b%G"), (2, 5, "日本語".encode()[:-1]))
        assert read_metadata(picture(segments=photoshop(block))).title == "日本"

    @pytest.mark.parametrize(
        "text",
        ["0000:00:00 00:00:00", "    :  :     :  :  ", "2019:02:30 10:00:00", "1970:01:01 00:00:00", "2999", "?"],
    )
    def test_a_nonsense_date_is_unknown(self, text):
        assert read_metadata(picture(exif=exif(photo={Base.DateTimeOriginal: text}))).taken is None

    @pytest.mark.parametrize(
        ("text", "expected"),
        [("2019-06-01T12:30:05.25-07:00", NOON), ("2019-06-01T12:30:05Z", NOON), ("1970", datetime(1970, 1, 1))],
    )
    def test_a_date_is_the_time_as_written(self, text, expected):
        assert read_metadata(picture(xmp=xmp(attributes=f'photoshop:DateCreated="{text}"'))).taken == expected

    def test_iptc_joins_date_and_time(self):
        block = iptc((2, 55, b"20190601"), (2, 60, b"123005+0200"))
        assert read_metadata(picture(segments=photoshop(block))).taken == NOON

    def test_the_time_of_an_edit_is_not_the_time_of_capture(self):
        tags = exif({Base.DateTime: "2024:01:01 10:00:00", Base.Software: "GIMP", Base.Model: "X1"})
        assert read_metadata(picture(exif=tags)).taken is None

    @pytest.mark.parametrize(
        ("latitude", "longitude", "expected"),
        [
            ("48,30.0N", "2,15,0W", (48.5, -2.25)),
            ("-48.5", "0", (-48.5, 0)),
            ("0,0N", "0,0E", (None, None)),
            ("91,0N", "2,0E", (None, None)),
            ("nan", "2", (None, None)),
            ("48,30N", "", (None, None)),
        ],
    )
    def test_a_position_is_whole_and_on_earth(self, latitude, longitude, expected):
        packet = xmp(attributes=f'exif:GPSLatitude="{latitude}" exif:GPSLongitude="{longitude}"')
        found = read_metadata(picture(xmp=packet))
        assert (found.latitude, found.longitude) == expected

    @pytest.mark.parametrize(("text", "stars"), [("3.0", 3), ("-1", -1), ("0", 0), ("99", None), ("nan", None)])
    def test_a_rating_is_in_range(self, text, stars):
        assert read_metadata(picture(xmp=xmp(attributes=f'xap:Rating="{text}"'))).rating == stars


class TestSidecars:
    def test_later_ones_win_single_values_and_all_add_keywords(self, sidecar):
        stream = picture(
            exif=CAMERA_EXIF, xmp=xmp(listed("dc:subject", "a") + listed("dc:title", "t"), 'xap:Rating="5"')
        )
        paths = [
            sidecar("p.xmp", xmp(listed("dc:subject", "b"), 'xap:Rating="2" exif:DateTimeOriginal="1950-03-04"')),
            sidecar("p.jpg.xmp", xmp(listed("dc:description", "from XMP"), 'xap:Rating="0"')),
            sidecar("p.TXT", b"from text"),
        ]
        expected = {**FROM_CAMERA, "taken": datetime(1950, 3, 4), "taken_precision": "day", "utc_offset_minutes": None}
        expected["sidecar_fields"] = ("caption", "rating", "taken")
        assert read_metadata(stream, paths) == Metadata("t", "from text", ("b", "a"), 0, **expected)

    @pytest.mark.parametrize("text", ["2019-06-01T03:30:05Z", "2019-06-01"])
    def test_the_same_moment_in_utc_or_as_a_bare_day_keeps_the_local_time(self, sidecar, text):
        path = sidecar("p.xmp", xmp(attributes=f'exif:DateTimeOriginal="{text}"'))
        assert read_metadata(picture(exif=CAMERA_EXIF), [path]).taken == NOON

    @pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
    def test_a_caption_is_read_as_editors_save_it(self, sidecar, encoding):
        path = sidecar("p.txt", "Café\xa0“Zoë” \r\nsecond line\r\n".encode(encoding))
        assert read_metadata(picture(), [path]).caption == "Café “Zoë”\nsecond line"

    @pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be", "utf-16-le"])
    def test_xmp_is_read_in_each_of_its_encodings(self, sidecar, encoding):
        path = sidecar("p.xmp", xmp(listed("dc:title", "猫")).decode().encode(encoding))
        assert read_metadata(picture(), [path]).title == "猫"

    def test_empty_and_broken_ones_change_nothing(self, sidecar):
        entities = b'<!DOCTYPE x [<!ENTITY a "aaaa">]>' + xmp(listed("dc:title", "&a;"))
        paths = [sidecar("p.txt", b" \n"), sidecar("p.xmp", b"<x"), sidecar("q.xmp", entities)]
        assert read_metadata(picture(exif=CAMERA_EXIF), paths) == Metadata(**FROM_CAMERA)

    def test_names_come_in_rising_priority(self):
        names = ["a.jpg.txt", "A.TXT", "a.JPG.xmp", "a.xmp", "a.jpg", "a.NEF", "b.jpg", "c.pdf", "c.txt", "a.b.txt"]
        assert sidecars_of(names) == {
            "a.jpg": ["a.xmp", "a.JPG.xmp", "A.TXT", "a.jpg.txt"],
            "a.NEF": ["a.xmp", "A.TXT"],
        }

    def test_names_match_in_either_unicode_form_and_without_an_extension(self):
        names = ["caf\u00e9.jpg", "cafe\u0301.xmp", "scan", "scan.txt", "\udcff.png", "\udcff.txt"]
        assert sidecars_of(names) == {name: [own] for name, own in zip(names[::2], names[1::2], strict=True)}

    def test_a_picture_does_not_take_its_neighbours_sidecar(self):
        assert sidecars_of(["a.jpg", "A.jpg", "a.xmp", "A.jpg.txt"]) == {"a.jpg": ["a.xmp"], "A.jpg": ["A.jpg.txt"]}
        assert sidecars_of(["a.jpg", "a.jpg.png", "a.jpg.xmp"]) == {"a.jpg": ["a.jpg.xmp"]}


def assert_storable(found):
    for text in filter(None, [found.title, found.caption, found.camera, *found.keywords]):
        assert b"\0" not in text.encode()
        assert unicodedata.is_normalized("NFC", text)
        assert len(text) <= 20_000


class TestDamage:
    def test_one_bad_exif_offset_loses_one_field(self):
        at = CAMERA_EXIF.index(struct.pack(">HH", Base.Make, 2)) + 8
        broken = CAMERA_EXIF[:at] + b"\x7f\xff\xff\xff" + CAMERA_EXIF[at + 4 :]
        assert read_metadata(picture(segments=segment(0xE1, broken))) == Metadata(**FROM_CAMERA)

    def test_xmp_survives_control_characters_ampersands_and_a_lost_end(self):
        packet = xmp(listed("dc:title", "R&D\x01&#0; &amp; co") + listed("dc:subject", "kept") + "<dc:description><rdf")
        assert read_metadata(picture(xmp=packet)) == Metadata(title="R&D & co", keywords=("kept",))

    def test_text_is_bounded_and_composed(self, sidecar):
        found = read_metadata(picture(), [sidecar("p.txt", "e\u0301\0".encode() * 100_000)])
        assert found.caption.startswith("\u00e9" * 10_000)
        assert_storable(found)

    @pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "TIFF"])
    @settings(max_examples=150, derandomize=True, deadline=None)
    @given(changes=st.lists(st.tuples(st.integers(0, 1500), st.integers(0, 255)), max_size=12))
    def test_any_damage_gives_storable_fields(self, kind, changes):
        segments = photoshop(iptc((2, 5, b"title"), (2, 55, b"20190601"))) if kind == "JPEG" else b""
        data = bytearray(picture(kind, segments, exif=CAMERA_EXIF, xmp=TestContainers.KITE).getvalue())
        for place, value in changes:
            data[place % len(data)] = value
        assert_storable(read_metadata(io.BytesIO(data)))
