"""JPEG, decoded at a half, a quarter or an eighth of its size where that is enough."""

import io
import re
from dataclasses import replace
from typing import IO, BinaryIO

from PIL import ExifTags, Image, ImageFile, JpegImagePlugin

from inkling_vision.decode import formats, pillow, profiles
from inkling_vision.decode.raster import Raster, fit

_END_MARKER = b"\xff\xd9"
# The Huffman tables and scan headers between the scans of a progressive file, and the most bytes that they take.
_BETWEEN_SCANS = re.compile(rb"\xff[\xc4\xda]")
_LONGEST_TABLES = 2048
_UNCALIBRATED = 0xFFFF
# What ends a scan.
_MARKER = re.compile(rb"\xff[^\0\xd0-\xd7\xff]")
# The headers of the progressive scans with the first component's detail, which an eighth of the size does not show.
_DETAIL = re.compile(rb"\xff\xda\0\x08\x01\x01.[\x01-\x3f]..", re.DOTALL)
# That of the one with the detail's last bit, which is a third of the work. At a quarter of the size, it moves pixels
# by about a seventh of the lowest frequencies' quantiser step: one level of 255 at this step, that of quality 70.
_LAST_BIT = re.compile(rb"\xff\xda\0\x08\x01\x01.\x01\x3f\x10", re.DOTALL)
_FINE_STEP = 7
_LOWEST_FREQUENCIES = (1, 8, 9)


class _ForgivingJpeg(JpegImagePlugin.JpegImageFile):
    """Ends a cut-off file properly. Pillow's switch for this acts on the whole process."""

    _has_ended = False
    first_scan = 0
    needless: re.Pattern[bytes] | None = None
    """The headers of scans whose data is left out. libjpeg takes them for scans that were cut short."""

    def load_read(self, read_bytes: int) -> bytes:
        if self._has_ended:
            return b""
        assert self.fp is not None
        start = self.fp.tell()
        data = self.fp.read(read_bytes + _LONGEST_TABLES)
        if self.needless and (header := self.needless.search(data, max(self.first_scan - start, 0))):
            _seek_marker(self.fp, start + header.end())
            return data[: header.end()]
        if len(data) == read_bytes + _LONGEST_TABLES:
            self.fp.seek(-_LONGEST_TABLES, io.SEEK_CUR)
            return data[:read_bytes]
        self._has_ended = True
        return _without_partial_tables(data) + _END_MARKER


def _seek_marker(file: IO[bytes], start: int) -> None:
    """Go to the next marker, or else to the end."""
    file.seek(start)
    while len(data := file.read(ImageFile.MAXBLOCK)) > 1:
        if marker := _MARKER.search(data):
            file.seek(marker.start() - len(data), io.SEEK_CUR)
            return
        file.seek(-1, io.SEEK_CUR)


def _without_partial_tables(tail: bytes) -> bytes:
    """libjpeg forgives a scan that stops short, but not half a table."""
    if not tail.endswith(_END_MARKER):
        for marker in _BETWEEN_SCANS.finditer(tail, max(len(tail) - _LONGEST_TABLES, 0)):
            start = marker.end()
            if start + max(int.from_bytes(tail[start : start + 2]), 2) > len(tail):
                return tail[: marker.start()]
    return tail


def describe(stream: BinaryIO, side: int) -> Raster:
    image = _ForgivingJpeg(stream)
    size, image.first_scan = image.size, stream.tell()
    image.draft(None, fit(size, side))
    raster = pillow.describe(image, formats.JPEG)
    profile = raster.profile or (profiles.adobe_rgb() if _is_adobe_rgb(image) else None)
    coefficients = 0
    if image.info.get("progressive"):
        # Two bytes for each sample of each component, whatever the scale of the output.
        blocks = [across * down for _, across, down, _ in image.layer]
        coefficients = 2 * size[0] * size[1] * sum(blocks) // max(blocks)
        if 4 * image.width < size[0] and blocks[0] == max(blocks):
            image.needless = _DETAIL
        elif 2 * image.width < size[0] and _is_finely_quantised(image):
            image.needless = _LAST_BIT
    return replace(raster, size=size, profile=profile, scratch=coefficients)


def _is_finely_quantised(image: JpegImagePlugin.JpegImageFile) -> bool:
    steps = image.quantization.get(image.layer[0][3])
    return bool(steps and max(steps[place] for place in _LOWEST_FREQUENCIES) <= _FINE_STEP)


def _is_adobe_rgb(image: Image.Image) -> bool:
    """Cameras set to Adobe RGB embed no profile. They mark the file as DCF's "option file" instead."""
    return (
        pillow.exif_directory(image, ExifTags.IFD.Exif).get(ExifTags.Base.ColorSpace) == _UNCALIBRATED
        and pillow.exif_directory(image, ExifTags.IFD.Interop).get(ExifTags.Interop.InteropIndex) == "R03"
    )
