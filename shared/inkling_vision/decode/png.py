"""PNG, whose text chunks must not stand in the way of its pixels."""

import io
import struct
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, BinaryIO, cast

import imagecodecs
import numpy as np
from numpy.typing import NDArray
from PIL import Image, PngImagePlugin

from inkling_vision.decode import formats, pillow, profiles
from inkling_vision.decode.bit_depth import REDUCED_DEPTHS, STORED_BITS, resolve_bit_depth
from inkling_vision.decode.raster import CHANNELS, Raster, row_ranges, to_eight_bits

TEXT_CHUNKS = (b"tEXt", b"zTXt", b"iTXt")
# Length and type before the data, and a checksum behind it.
_HEADER_BYTES, _CHECKSUM_BYTES = 8, 4
_MAX_EXIF_BYTES = 1 << 20
_BIT_DEPTH_OFFSET, _COLOUR_TYPE_OFFSET = 8, 9  # in IHDR
_COLOUR_FLAG = 2


def chunks(stream: BinaryIO) -> Iterator[tuple[bytes, int]]:
    """The type and length of each chunk, with the stream at the start of its data."""
    at = stream.seek(8)
    while len(header := stream.read(_HEADER_BYTES)) == _HEADER_BYTES and header[4:].isalpha() and header[4:] != b"IEND":
        length, kind = struct.unpack(">I4s", header)
        yield kind, length
        at = stream.seek(at + _HEADER_BYTES + length + _CHECKSUM_BYTES)


class _PixelsOnly(PngImagePlugin.PngImageFile):
    def load_end(self) -> None:
        """Leaves the chunks behind the pixels unread."""


class _WithoutText:
    """A view of a PNG stream in which reading jumps over the text chunks."""

    def __init__(self, stream: BinaryIO) -> None:
        self._jumps = {
            stream.tell() - _HEADER_BYTES: stream.tell() + length + _CHECKSUM_BYTES
            for kind, length in chunks(stream)
            if kind in TEXT_CHUNKS
        }
        self._read, self.seek, self.tell, self.fileno = stream.read, stream.seek, stream.tell, stream.fileno
        self.seek(0)

    def read(self, count: int = -1) -> bytes:
        while self.tell() in self._jumps:
            self.seek(self._jumps[self.tell()])
        return self._read(count)


def _open(stream: BinaryIO) -> Image.Image:
    try:
        image = _PixelsOnly(stream)
    except ValueError, SyntaxError:
        # Pillow refuses text above a megabyte, which Photoshop's editing history can reach, or with a bad checksum.
        image = _PixelsOnly(cast(BinaryIO, _WithoutText(stream)))
    if "exif" not in image.info:
        # ImageMagick writes it behind the pixels.
        for kind, length in chunks(stream):
            if kind == b"eXIf":
                image.info["exif"] = stream.read(min(length, _MAX_EXIF_BYTES))
    return image


def describe(stream: BinaryIO, side: int) -> Raster:
    declared_bits = _read_declared_depth(stream)
    stream.seek(0)
    raster = _describe_with_pillow(stream)
    return _describe_reduced_depth(stream, raster, declared_bits) if declared_bits else raster


def _read_declared_depth(stream: BinaryIO) -> int | None:
    """Return the reduced bit depth that the sBIT chunk of a 16-bit file declares for colour, if any."""
    colour_count = 1
    for kind, length in chunks(stream):
        if kind == b"IHDR":
            header = stream.read(_COLOUR_TYPE_OFFSET + 1)
            if header[_BIT_DEPTH_OFFSET:-1] != bytes([STORED_BITS]):
                break
            colour_count = 3 if header[_COLOUR_TYPE_OFFSET] & _COLOUR_FLAG else 1
        elif kind == b"sBIT":
            bits = max(stream.read(min(length, colour_count)), default=0)
            return bits if bits in REDUCED_DEPTHS else None
        elif kind == b"IDAT":
            break
    return None


def _describe_reduced_depth(stream: BinaryIO, raster: Raster, declared_bits: int) -> Raster:
    """Decode with libpng, since Pillow discards the low byte of colour samples. `raster` is the fallback."""

    def read_bands() -> Iterator[NDArray[Any]]:
        stream.seek(0)
        samples = np.atleast_3d(imagecodecs.png_decode(stream.read()))
        if samples.shape[2] == 2 and raster.space == "RGB":  # Pillow presents 16-bit grey with alpha as RGBA
            samples = samples[..., [0, 0, 0, 1]]
        bands = [samples[top:end] for top, end in row_ranges(raster.size)]
        bits = resolve_bit_depth((band[..., : CHANNELS[raster.space]] for band in bands), declared_bits)
        yield from (to_eight_bits(band, bits) for band in bands)

    # The file, and up to six samples of two bytes for each pixel.
    memory = stream.seek(0, io.SEEK_END) + 12 * raster.size[0] * raster.size[1]
    return replace(raster, bands=read_bands, memory=memory, fallback=raster)


def _describe_with_pillow(stream: BinaryIO) -> Raster:
    image = _open(stream)
    raster = pillow.describe(image, formats.PNG)
    if raster.profile or "srgb" in image.info or "gamma" not in image.info:
        return raster
    chromaticities = image.info.get("chromaticity", ())
    profile = profiles.from_gamma(
        image.info["gamma"], chromaticities if len(chromaticities) == 8 else None, raster.space == "L"
    )
    return replace(raster, profile=profile)
