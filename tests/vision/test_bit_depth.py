"""Samples of 10 to 14 bits in a 16-bit file."""

import io
import struct
import zlib

import imagecodecs
import numpy as np
import pytest
import tifffile

from inkling_vision.decode import decode

IHDR_END = 33


def encode_png(samples, bits):
    data, chunk = imagecodecs.png_encode(samples), b"sBIT" + bytes([bits] * np.atleast_3d(samples).shape[2])
    framed = struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk))
    return io.BytesIO(data[:IHDR_END] + framed + data[IHDR_END:])


def encode_tiff(samples, **options):
    tifffile.imwrite(stream := io.BytesIO(), samples, metadata=None, **options)
    return stream


ENCODERS = {
    "grey PNG": encode_png,
    "RGB PNG": lambda samples, bits: encode_png(np.dstack([samples] * 3), bits),
    "PNG with alpha": lambda samples, bits: encode_png(np.dstack([samples, np.full_like(samples, 65535)]), bits),
    "MaxSampleValue": lambda samples, bits: encode_tiff(samples, extratags=[(281, "H", 1, 2**bits - 1)]),
    "RGB SMaxSampleValue": lambda samples, bits: encode_tiff(
        np.dstack([samples] * 3), photometric="rgb", compression="zlib", extratags=[(341, "H", 3, [2**bits - 1] * 3)]
    ),
    "OME": lambda samples, bits: encode_tiff(samples, description=f'<Pixels SignificantBits="{bits}"/>'),
    "ImageJ": lambda samples, bits: encode_tiff(samples, description=f"ImageJ=1.54\nmin=0.0\nmax={2**bits - 1}.0\n"),
}


def build_ramp(maximum):
    return np.linspace(0, maximum, 200).round().astype(np.uint16)[None]


def assert_ramp(stream, maximum):
    assert np.abs(decode(stream).pixels[0, :, 0] - np.linspace(0, maximum, 200)).max() <= 1.5


@pytest.mark.parametrize("encode", ENCODERS.values(), ids=ENCODERS)
@pytest.mark.parametrize("bits", [10, 12, 14])
class TestDeclaredDepth:
    def test_unscaled_samples_fill_the_range(self, encode, bits):
        assert_ramp(encode(build_ramp(2**bits - 1), bits), 255)

    def test_scaled_samples_are_not_scaled_again(self, encode, bits):
        assert_ramp(encode(build_ramp(2**bits - 1) << 16 - bits, bits), 255)

    def test_a_dark_picture_with_scaled_samples_stays_dark(self, encode, bits):
        samples = build_ramp(2 ** (2 * bits - 16) - 1) << 16 - bits
        assert_ramp(encode(samples, bits), samples.max() / 257)


@pytest.mark.parametrize("extratags", [[], [(281, "H", 1, 4000)]])
def test_a_dark_picture_without_a_declared_depth_stays_dark(extratags):
    assert_ramp(encode_tiff(build_ramp(4000), extratags=extratags), 4000 / 257)


def test_formats_with_a_native_depth_fill_the_range():
    ramp = build_ramp(4095)
    assert_ramp(io.BytesIO(b"P5 200 1 4095\n" + ramp.astype(">u2").tobytes()), 255)
    assert_ramp(io.BytesIO(imagecodecs.jpeg2k_encode(np.repeat(ramp, 64, 0), bitspersample=12, reversible=True)), 255)
