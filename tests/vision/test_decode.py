import errno
import io
import struct
import sys
import threading
import zlib
from concurrent.futures import ThreadPoolExecutor

import imagecodecs
import numpy as np
import pytest
import tifffile
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import ExifTags, Image, ImageCms, PngImagePlugin
from skimage.data import astronaut

from inkling_vision.decode import (
    EXTENSIONS,
    RAW_EXTENSIONS,
    Undecodable,
    decode,
    looks_like_picture,
    pipeline,
    profiles,
)
from inkling_vision.decode.memory import Budget

# Four flat quarters, wider than tall, so that each of the eight orientations looks different.
CORNERS = np.array([[[220, 30, 30], [30, 200, 30]], [[30, 30, 220], [230, 230, 40]]], np.uint8)
UPRIGHT = CORNERS.repeat(32, axis=0).repeat(48, axis=1)
# How a camera stores the upright picture, by the EXIF standard's definition of each orientation.
STORED = {
    1: UPRIGHT,
    2: UPRIGHT[:, ::-1],
    3: UPRIGHT[::-1, ::-1],
    4: UPRIGHT[::-1],
    5: UPRIGHT.transpose(1, 0, 2),
    6: np.rot90(UPRIGHT, 1),
    7: UPRIGHT[::-1, ::-1].transpose(1, 0, 2),
    8: np.rot90(UPRIGHT, -1),
}
# sRGB (200, 40, 41) in Display P3.
P3_RED, SRGB_RED = (184, 56, 49), (200, 40, 41)


def saved(image, kind, **options):
    if kind == "HEIF":
        pytest.importorskip("pillow_heif").register_heif_opener()
    stream = io.BytesIO()
    (image if isinstance(image, Image.Image) else Image.fromarray(image)).save(stream, kind, **options)
    return stream


def tiff(samples, **options):
    stream = io.BytesIO()
    tifffile.imwrite(stream, samples, **options)
    return stream


def exif_with(orientation, **photo_tags):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    if photo_tags:
        exif[ExifTags.IFD.Exif] = {ExifTags.Base[name]: value for name, value in photo_tags.items()}
    return exif.tobytes()


def flat(colour, mode="RGB"):
    return Image.new(mode, (32, 32), colour)


def corners(decoded):
    height, width = decoded.pixels.shape[:2]
    return decoded.pixels[height // 4 :: height // 2, width // 4 :: width // 2][:2, :2]


def assert_close(actual, expected, tolerance=2):
    assert np.abs(np.asarray(actual, int) - expected).max() <= tolerance, actual


def assert_upright(decoded, tolerance=8):
    assert (decoded.width, decoded.height) == (96, 64)
    assert_close(corners(decoded), CORNERS, tolerance)


class TestFormats:
    @pytest.mark.parametrize(
        ("kind", "name", "media_type"),
        [
            ("JPEG", "JPEG", "image/jpeg"),
            ("PNG", "PNG", "image/png"),
            ("WEBP", "WEBP", "image/webp"),
            ("AVIF", "AVIF", "image/avif"),
            ("GIF", "GIF", "image/gif"),
            ("TIFF", "TIFF", "image/tiff"),
            ("BMP", "BMP", "image/bmp"),
            ("HEIF", "HEIC", "image/heic"),
            ("JPEG2000", "JPEG 2000", "image/jp2"),
            ("PPM", "PNM", "image/x-portable-anymap"),
        ],
    )
    def test_the_bytes_decide_the_format_and_the_file_stays_open(self, kind, name, media_type, tmp_path):
        data = saved(UPRIGHT, kind).getvalue()
        (tmp_path / "wrong.NDPI").write_bytes(data)
        with (tmp_path / "wrong.NDPI").open("rb") as file:
            decoded = decode(file)
            assert not file.closed
        assert_upright(decoded)
        assert (decoded.format, decoded.media_type, decoded.pages) == (name, media_type, 1)
        assert decoded.pixels.dtype == np.uint8
        assert decoded.pixels.flags.c_contiguous
        assert looks_like_picture(data[:64])

    @pytest.mark.parametrize("kind", ["GIF", "WEBP", "PNG", "AVIF", "MPO"])
    def test_an_animation_is_its_first_frame_and_one_page(self, kind):
        second = Image.fromarray(255 - UPRIGHT)
        decoded = decode(saved(UPRIGHT, kind, save_all=True, append_images=[second]))
        assert_upright(decoded)
        assert decoded.pages == 1

    @pytest.mark.parametrize(
        "head",
        [
            b"",
            b"\0\0\0\x20ftypisom\0\0\x02\0isomiso2avc1mp41",
            b"\0\0\0\x14ftypqt  \0\0\0\0qt  \0\0\0\x08heic",
            b"RIFF\0\0\0\0AVI LIST",
            b"%PDF-1.7\n",
            b"PK\x03\x04",
            b"BMW service history, 2019 to 2024",
            b"P1 is the first priority",
            b'<?xml version="1.0"?><x:xmpmeta>',
        ],
    )
    def test_videos_and_documents_do_not_look_like_pictures(self, head):
        assert not looks_like_picture(head)

    def test_formats_that_we_refuse_still_count_as_pictures(self):
        assert {".psd", ".jxl", ".jpg", *RAW_EXTENSIONS} <= EXTENSIONS


class TestOrientation:
    @pytest.mark.parametrize("orientation", STORED)
    @pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "AVIF", "HEIF", "TIFF"])
    def test_is_applied_once(self, kind, orientation):
        assert_upright(decode(saved(STORED[orientation], kind, exif=exif_with(orientation)), side=48))

    @pytest.mark.parametrize("orientation", STORED)
    def test_is_applied_once_to_a_tiff_that_goes_through_libtiff(self, orientation):
        fax = Image.fromarray(STORED[orientation][..., 2] > 128)
        decoded = decode(saved(fax, "TIFF", compression="group4", exif=exif_with(orientation)))
        assert (decoded.width, decoded.height) == (96, 64)
        assert corners(decoded)[..., 0].tolist() == [[0, 0], [255, 0]]

    @pytest.mark.parametrize("pixels", [STORED[6], UPRIGHT], ids=["as shot", "turned by a converter"])
    def test_a_heic_with_no_rotation_box_follows_exif_unless_its_pixels_are_already_turned(self, pixels):
        data = saved(pixels, "HEIF", exif=exif_with(1, ExifImageWidth=64, ExifImageHeight=96)).getvalue()
        entry = b"\x01\x12\0\x03\0\0\0\x01\0"
        assert entry + b"\x01" in data
        assert_upright(decode(io.BytesIO(data.replace(entry + b"\x01", entry + b"\x06"))))

    @pytest.mark.parametrize("exif", [exif_with(0), exif_with(9), b"Exif\0\0rubbish"])
    def test_nonsense_leaves_the_picture_as_it_is(self, exif):
        assert_upright(decode(saved(UPRIGHT, "JPEG", exif=exif)))


class TestSize:
    @pytest.mark.parametrize("kind", ["JPEG", "PNG", "TIFF"])
    @pytest.mark.parametrize(
        ("size", "shape"),
        [((1, 1), (1, 1)), ((790, 36_000), (1024, 22)), ((5000, 1), (1, 1024)), ((2049, 1031), (515, 1024))],
    )
    def test_the_long_side_is_capped_and_never_enlarged(self, kind, size, shape):
        decoded = decode(saved(Image.new("L", size, 90), kind))
        assert (decoded.width, decoded.height) == size
        assert decoded.pixels.shape == (*shape, 3)
        assert_close(decoded.pixels, 90, 1)

    def test_shrinking_in_bands_equals_averaging_the_whole(self):
        noise = np.random.default_rng(0).integers(0, 256, (1200, 2000, 3), np.uint8)
        expected = noise.reshape(300, 4, 500, 4, 3).mean(axis=(1, 3))
        assert_close(decode(saved(noise, "BMP"), side=500).pixels, expected, 1)


class TestTransparency:
    @pytest.mark.parametrize("kind", ["PNG", "WEBP", "TIFF", "AVIF"])
    def test_is_laid_on_white_or_kept_straight(self, kind):
        stream = saved(flat((200, 0, 0, 128), "RGBA"), kind)
        assert_close(decode(stream, side=8).pixels, (227, 127, 127), 3)
        assert_close(decode(stream, side=8, alpha=True).pixels, (200, 0, 0, 128), 3)

    @pytest.mark.parametrize(
        ("mode", "kind", "key"), [("P", "GIF", 0), ("P", "PNG", 0), ("L", "PNG", 0), ("I;16", "PNG", 0)]
    )
    def test_a_transparent_key_colour_is_white(self, mode, kind, key):
        assert_close(decode(saved(flat(key, mode), kind, transparency=key)).pixels, 255, 0)

    def test_hidden_colours_do_not_bleed_into_edges(self):
        stripes = np.tile(np.array([[255, 0, 0, 255], [0, 255, 0, 0]], np.uint8), (16, 8, 1))
        assert_close(decode(saved(stripes, "PNG"), side=8, alpha=True).pixels, (255, 0, 0, 128))

    def test_an_opaque_picture_gets_a_full_alpha_channel_on_request(self):
        assert_close(decode(saved(flat(70, "L"), "PNG"), alpha=True).pixels, (70, 70, 70, 255), 0)

    @pytest.mark.parametrize(
        ("meaning", "expected"),
        [("assocalpha", (227, 127, 127)), ("unassalpha", (177, 127, 127)), ("unspecified", (100, 0, 0))],
    )
    def test_a_tiff_says_what_its_fourth_sample_means(self, meaning, expected):
        samples = np.full((8, 8, 4), (100, 0, 0, 128), np.uint8)
        assert_close(decode(tiff(samples, photometric="rgb", extrasamples=[meaning])).pixels, expected)

    def test_cmyk_can_be_transparent_too(self):
        samples = np.full((8, 8, 5), (255, 0, 0, 0, 128), np.uint8)
        stream = tiff(samples, photometric="separated", planarconfig="contig", extrasamples=["unassalpha"])
        assert_close(decode(stream, side=4).pixels, (127, 255, 255))


class TestColour:
    @pytest.mark.parametrize("kind", ["PNG", "TIFF", "PPM"])
    def test_sixteen_bits_are_scaled_not_clipped(self, kind):
        ramp = (np.arange(256, dtype=np.uint16) * 257)[None]
        assert decode(saved(ramp, kind)).pixels[0, :, 0].tolist() == list(range(256))

    @pytest.mark.parametrize(
        ("samples", "expected"),
        [
            (np.array([0, 0.5, 1, 1.5], np.float32), [0, 128, 255, 255]),
            (np.array([0, 0.5, 1, np.nan], np.float16), [0, 128, 255, 0]),
            (np.array([0, 100, 200, 255], np.float64), [0, 100, 200, 255]),
            (np.array([-1000, 0, 1000, 4000], np.int16), [0, 51, 102, 255]),
        ],
    )
    def test_floats_and_signed_samples_get_a_fitting_range(self, samples, expected):
        assert_close(decode(tiff(samples[None])).pixels[0, :, 0], expected, 1)

    @pytest.mark.parametrize("kind", ["JPEG", "TIFF"])
    def test_cmyk_is_not_inverted(self, kind):
        assert_close(decode(saved(flat((0, 255, 255, 0), "CMYK"), kind)).pixels, (255, 0, 0))

    def test_lab_is_averaged_across_zero_and_converted(self):
        to_lab = ImageCms.buildTransform(ImageCms.createProfile("sRGB"), ImageCms.createProfile("LAB"), "RGB", "LAB")
        assert_upright(decode(saved(to_lab.apply(Image.fromarray(UPRIGHT)), "TIFF"), side=48), tolerance=10)
        nearly_grey = np.tile(np.array([[128, 1, 1], [128, 255, 255]], np.uint8), (8, 4, 1))
        assert_close(decode(tiff(nearly_grey, photometric="cielab"), side=4).pixels, 119)

    @pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "TIFF", "AVIF", "HEIF"])
    def test_a_wide_gamut_profile_is_converted(self, kind):
        stream = saved(flat(P3_RED), kind, icc_profile=profiles.from_code_points(12, 13))
        assert_close(decode(stream).pixels, SRGB_RED, 4)

    def test_a_colour_space_that_is_only_named_is_converted(self):
        data = saved(flat(P3_RED), "AVIF", quality=100).getvalue()
        assert_close(decode(io.BytesIO(data.replace(b"nclx\0\x01", b"nclx\0\x0c"))).pixels, SRGB_RED, 4)

    @pytest.mark.parametrize("transfer", [16, 18], ids=["PQ", "HLG"])
    def test_high_dynamic_range_puts_mid_grey_in_the_middle(self, transfer):
        # ITU-R BT.2408 has an 18% grey card at 38% of the signal in both.
        profile = profiles.from_code_points(9, transfer)
        assert_close(decode(saved(flat((97, 97, 97)), "PNG", icc_profile=profile)).pixels, 110, 12)

    def test_a_camera_set_to_adobe_rgb_needs_no_profile(self):
        exif = Image.Exif()
        exif[ExifTags.IFD.Exif] = {ExifTags.Base.ColorSpace: 0xFFFF, ExifTags.IFD.Interop: {1: "R03"}}
        # The red of sRGB is (219, 0, 0) in Adobe RGB.
        assert_close(decode(saved(flat((219, 0, 0)), "JPEG", exif=exif, quality=100)).pixels, (255, 0, 0), 3)

    @pytest.mark.parametrize(("gamma", "expected"), [(100_000, 188), (45_455, 128)])
    @pytest.mark.parametrize("mode", ["L", "RGB"])
    def test_the_gamma_of_a_png_is_honoured(self, mode, gamma, expected):
        chunks = PngImagePlugin.PngInfo()
        chunks.add(b"gAMA", struct.pack(">I", gamma))
        assert_close(decode(saved(flat(128, "L").convert(mode), "PNG", pnginfo=chunks)).pixels, expected, 1)

    @pytest.mark.parametrize(
        "profile", [b"not a profile", imagecodecs.cms_profile("gray", gamma=1.0)], ids=["bad", "grey"]
    )
    def test_a_profile_that_does_not_fit_is_ignored(self, profile):
        assert_upright(decode(saved(UPRIGHT, "PNG", icc_profile=profile)), tolerance=0)


class TestTiff:
    @pytest.mark.parametrize("compression", [None, "lzw", "zlib", "packbits"])
    @pytest.mark.parametrize("layout", [{"rowsperstrip": 7}, {"rowsperstrip": 64}, {"tile": (48, 80)}], ids=str)
    @pytest.mark.parametrize("planar", [False, True])
    @pytest.mark.parametrize("deep", [False, True])
    def test_every_layout_gives_the_same_pixels(self, compression, layout, planar, deep):
        samples = UPRIGHT.astype(np.uint16) * 257 if deep else UPRIGHT
        stream = tiff(
            np.moveaxis(samples, 2, 0) if planar else samples,
            photometric="rgb",
            planarconfig="separate" if planar else "contig",
            compression=compression,
            byteorder=">" if deep else "<",
            bigtiff=planar,
            **layout,
        )
        assert np.array_equal(decode(stream).pixels, UPRIGHT)

    @pytest.mark.parametrize("mode", ["RGB", "YCbCr"])
    @pytest.mark.parametrize("compression", ["jpeg", "tiff_lzw"])
    def test_jpeg_and_ycbcr_inside_give_rgb(self, mode, compression):
        assert_upright(decode(saved(Image.fromarray(UPRIGHT).convert(mode), "TIFF", compression=compression)))

    def test_a_palette_is_looked_up(self):
        assert_upright(decode(saved(Image.fromarray(UPRIGHT).quantize(4), "TIFF")), tolerance=0)

    def test_zero_can_be_white(self):
        assert decode(tiff(np.array([[False, True]]), photometric="miniswhite")).pixels[0, :, 0].tolist() == [255, 0]

    def test_pages_leave_out_thumbnails_and_pyramid_levels(self):
        stream = io.BytesIO()
        with tifffile.TiffWriter(stream) as writer:
            writer.write(np.full((64, 64), 10, np.uint8), tile=(16, 16))
            writer.write(np.full((32, 32), 11, np.uint8), tile=(16, 16))
            writer.write(np.full((20, 30), 20, np.uint8))
            writer.write(np.full((4, 6), 21, np.uint8), subfiletype=1)
            writer.write(np.full((10, 15), 30, np.uint8))
        pages = [decode(stream, page=number) for number in range(3)]
        assert [(page.pixels[0, 0, 0], page.width, page.pages) for page in pages] == [
            (10, 64, 3),
            (20, 30, 3),
            (30, 15, 3),
        ]
        with pytest.raises(Undecodable, match="no page 4: the file has 3"):
            decode(stream, page=3)

    def test_a_broken_page_costs_only_itself(self):
        stream = io.BytesIO()
        with tifffile.TiffWriter(stream) as writer:
            writer.write(UPRIGHT)
            writer.write(UPRIGHT)
        cut = io.BytesIO(stream.getvalue()[:-5000])
        assert_upright(decode(cut))
        with pytest.raises(Undecodable, match="cut off"):
            decode(cut, page=1)


def dng(orientation=1, preview=None):
    """A 96 x 64 sensor that saw UPRIGHT, behind a JPEG preview if one is given."""
    pytest.importorskip("rawpy")
    scene = STORED[orientation]
    rows, columns = np.indices(scene.shape[:2])
    mosaic = scene[rows, columns, rows % 2 + columns % 2].astype(np.uint16) * 257
    xyz_to_srgb = [32406, -15372, -4986, -9689, 18758, 415, 557, -2040, 10570]
    camera = [
        (274, "H", 1, orientation),
        (50706, "B", 4, (1, 4, 0, 0)),
        (50708, "s", 0, "Test camera"),
        (50721, "2i", 9, [part for value in xyz_to_srgb for part in (value, 10_000)]),
        (50728, "2I", 3, (1, 1) * 3),
    ]
    pattern = [(33421, "H", 2, (2, 2)), (33422, "B", 4, (0, 1, 1, 2))]
    stream = io.BytesIO()
    with tifffile.TiffWriter(stream) as writer:
        if preview is not None:
            writer.write(preview, compression="jpeg", subfiletype=1, subifds=1, extratags=camera)
        writer.write(mosaic, photometric="cfa", extratags=pattern + (camera if preview is None else []))
    return stream


class TestRaw:
    @pytest.mark.parametrize("side", [32, 1024])
    @pytest.mark.parametrize("orientation", STORED)
    def test_sensor_data_is_developed_upright(self, orientation, side):
        decoded = decode(dng(orientation), side=side)
        assert (decoded.format, decoded.width, decoded.height) == ("RAW", 96, 64)
        assert decoded.pixels.shape[1] == min(side, 96)
        assert np.array_equal(corners(decoded) > 170, CORNERS > 170)

    @pytest.mark.parametrize("orientation", STORED)
    def test_a_large_enough_preview_is_used_and_turned_once(self, orientation):
        negative = 255 - STORED[orientation][::2, ::2]
        stream = dng(orientation, negative)
        assert_close(corners(decode(stream, side=48)), 255 - CORNERS, 12)
        assert np.array_equal(corners(decode(stream, side=64)) > 170, CORNERS > 170)

    def test_a_preview_stored_upright_is_not_turned_again(self):
        assert_upright(decode(dng(6, UPRIGHT)))

    def test_the_preview_stands_in_when_the_sensor_data_cannot_be_developed(self, monkeypatch):
        monkeypatch.setattr("inkling_vision.decode.raw._SMALLEST_USEFUL_PREVIEW", 48)
        decoded = decode(io.BytesIO(dng(1, UPRIGHT[::2, ::2]).getvalue()[:-6000]))
        assert_upright(decoded, tolerance=12)
        assert decoded.pixels.shape == (32, 48, 3)


def png_chunk(kind, data):
    return struct.pack(">I4s", len(data), kind) + data + struct.pack(">I", zlib.crc32(kind + data))


class TestBadInput:
    @pytest.mark.parametrize(
        ("data", "cause"),
        [
            (b"", "empty file"),
            (b"<html>404</html>", "not a picture"),
            (b"8BPS\0\x01" + bytes(40), "Photoshop .* does not read"),
            (b"\xff\x0a" + bytes(40), "JPEG XL .* does not read"),
            (b"\xff\xd8\xff\xe0" + bytes(40), "damaged JPEG"),
            (b"II*\0\xff\xff\xff\x7f", "damaged TIFF"),
            (saved(UPRIGHT, "PNG").getvalue()[:100], "damaged PNG"),
        ],
        ids=lambda value: value if isinstance(value, str) else "",
    )
    def test_the_error_names_the_cause(self, data, cause):
        with pytest.raises(Undecodable, match=cause):
            decode(io.BytesIO(data))

    @pytest.mark.parametrize("progressive", [False, True])
    def test_a_jpeg_may_lack_its_last_bytes(self, progressive):
        data = saved(UPRIGHT.repeat(4, axis=0), "JPEG", progressive=progressive).getvalue()
        for missing in range(1, 80):
            assert_close(corners(decode(io.BytesIO(data[:-missing])))[0], CORNERS[0], 8)

    @pytest.mark.parametrize(
        "chunk",
        [png_chunk(b"zTXt", b"History\0\0" + zlib.compress(b"x" * 3_000_000)), png_chunk(b"tEXt", b"a\0b")[:-1] + b"?"],
        ids=["long", "bad checksum"],
    )
    def test_the_text_in_a_png_is_no_reason_to_refuse_it(self, chunk):
        data = saved(UPRIGHT, "PNG").getvalue()
        assert_upright(decode(io.BytesIO(data[:33] + chunk + data[33:-12] + chunk + data[-12:])))

    def test_the_exif_behind_the_pixels_of_a_png_counts(self):
        data = saved(STORED[6], "PNG").getvalue()
        assert_upright(decode(io.BytesIO(data[:-12] + png_chunk(b"eXIf", exif_with(6)[6:]) + data[-12:])))

    def test_too_many_pixels_are_refused_from_the_header_alone(self):
        header = png_chunk(b"IHDR", struct.pack(">IIBBBBB", 50_000, 50_000, 8, 2, 0, 0, 0))
        with pytest.raises(Undecodable, match="too many pixels: 50,000 x 50,000"):
            decode(io.BytesIO(b"\x89PNG\r\n\x1a\n" + header + png_chunk(b"IDAT", b"")))
        with pytest.raises(Undecodable, match="the limit is 100"):
            decode(saved(UPRIGHT, "JPEG"), max_pixels=100)

    @pytest.mark.parametrize(
        ("module", "head", "message"),
        [("pillow_heif", b"\0\0\0\x10ftypheic\0\0\0\0", "needs the heic extra"), ("rawpy", b"IIRO\x08", "raw extra")],
    )
    def test_a_missing_extra_is_named(self, module, head, message, monkeypatch):
        monkeypatch.setitem(sys.modules, module, None)
        with pytest.raises(Undecodable, match=message):
            decode(io.BytesIO(head))

    def test_a_failing_disk_is_not_blamed_on_the_file(self):
        class Failing(io.BytesIO):
            def read(self, size=-1):
                if self.tell() > 100:
                    raise OSError(errno.EIO, "Input/output error")
                return super().read(size)

        with pytest.raises(OSError, match="Input/output"):
            decode(Failing(saved(UPRIGHT, "JPEG").getvalue()))

    @pytest.mark.filterwarnings("ignore")
    @pytest.mark.parametrize("kind", ["JPEG", "PNG", "GIF", "WEBP", "TIFF", "BMP", "AVIF"])
    @settings(max_examples=60, derandomize=True, deadline=None)
    @given(changes=st.lists(st.tuples(st.integers(0, 299), st.integers(0, 255)), min_size=1, max_size=4))
    def test_damage_gives_a_picture_or_undecodable(self, kind, changes):
        data = bytearray(saved(UPRIGHT[::4, ::4], kind).getvalue())
        for place, value in changes:
            data[place % len(data)] = value
        try:
            pixels = decode(io.BytesIO(data), side=16, max_pixels=100_000).pixels
        except Undecodable as error:
            assert str(error)
        else:
            assert pixels.shape[2] == 3
            assert max(pixels.shape) <= 16


class TestMemory:
    def test_a_tiff_is_read_in_less_memory_than_its_pixels_take(self, monkeypatch):
        monkeypatch.setattr(pipeline, "BUDGET", Budget(48 * 2**20))
        blank = np.zeros((8000, 8000), np.uint8)
        for layout in ({"rowsperstrip": 8000}, {"tile": (256, 256), "compression": "packbits"}):
            assert decode(tiff(blank, **layout), side=256).pixels.shape == (256, 256, 3)

    def test_what_cannot_fit_is_refused(self, monkeypatch):
        monkeypatch.setattr(pipeline, "BUDGET", Budget(2**20))
        with pytest.raises(Undecodable, match="the limit is 1 MiB"):
            decode(saved(Image.new("RGB", (1000, 1000)), "BMP"))

    def test_a_borrower_waits_until_there_is_room(self):
        budget, entered = Budget(10), threading.Event()

        def borrow():
            with budget.borrow(6):
                entered.set()

        with ThreadPoolExecutor(1) as pool:
            with budget.borrow(6), budget.borrow(4):
                pool.submit(borrow)
                assert not entered.wait(0.05)
            assert entered.wait(60)

    def test_threads_get_the_pixels_that_one_thread_gets(self):
        noise = np.random.default_rng(0).integers(0, 256, (8, 200, 300, 3), np.uint8)
        files = [saved(pixels, "JPEG", icc_profile=profiles.adobe_rgb()).getvalue() for pixels in noise]
        alone = [decode(io.BytesIO(data)).pixels for data in files]
        with ThreadPoolExecutor(8) as pool:
            together = list(pool.map(lambda data: decode(io.BytesIO(data)).pixels, files * 4))
        assert np.array_equal(together, alone * 4)


@pytest.mark.parametrize(("kind", "width", "expected"), [("JPEG", 392, 98), ("JPEG", 380, 100), ("PNG", 392, 100)])
def test_a_size_that_is_enough_is_taken_only_where_it_saves_work(kind, width, expected):
    file = io.BytesIO()
    Image.new("RGB", (width, 200)).save(file, kind)
    assert decode(file, side=100, enough=97).pixels.shape[1] == expected


@pytest.mark.parametrize("options", [{}, {"restart_marker_rows": 1}])
@pytest.mark.parametrize(
    ("quality", "side", "exact"), [(75, 128, False), (95, 128, False), (50, 64, True), (50, 128, True), (75, 256, True)]
)
def test_a_much_reduced_progressive_jpeg_is_within_a_level_without_its_last_bit(quality, side, exact, options):
    def pixels(**more):
        file = io.BytesIO()
        Image.fromarray(astronaut()).save(file, "JPEG", quality=quality, **options, **more)
        return decode(file, side=side).pixels.astype(int)

    error = np.abs(pixels(progressive=True) - pixels()).mean()
    assert (error == 0, error < 1) == (exact, True)
