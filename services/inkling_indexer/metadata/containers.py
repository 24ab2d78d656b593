"""Finds the blocks of EXIF, IPTC and XMP in each kind of file, seeking past the pixels."""

import io
import re
import struct
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import BinaryIO

from PIL import AvifImagePlugin
from PIL.ExifTags import Base

from inkling_indexer.metadata import iptc
from inkling_indexer.metadata.directories import MAX_BLOCK, Directory
from inkling_indexer.metadata.exif import Exif
from inkling_vision.decode import formats, png
from inkling_vision.decode.errors import is_read_failure
from inkling_vision.decode.heif import open_heic

_EXIF_PREFIX = b"Exif\0\0"
_XMP_PREFIX = b"http://ns.adobe.com/xap/1.0/\0"
_EXTENDED_XMP_PREFIX = b"http://ns.adobe.com/xmp/extension/\0"
_PHOTOSHOP_PREFIX = b"Photoshop 3.0\0"
_APP1, _APP13, _START_OF_SCAN = 0xE1, 0xED, 0xDA
_JPEG_MARKER = re.compile(rb"\xff([\xc0-\xcf\xda-\xfe])(..)", re.DOTALL)
# How much padding or rubbish between two JPEG segments we step over.
_JPEG_GAP = 1024
_PANASONIC_PREVIEW = 0x2E
_RAF_PREVIEW_POINTER = 84
_XMP_BOX = bytes.fromhex("be7acfcb97a942e89c71999491e3afac")
_CANON_BOX = bytes.fromhex("85c0b687820f11e08111f4ce462b6a48")
_EXIF_BOX = b"JpgTiffExif->JP2"
_IPTC_BOX = bytes.fromhex("33c7a4d2b81d4723a0baf1a3e097ad38")
# Writers put a GIF's XMP before the first frame.
_GIF_SEARCH_BYTES = 1 << 18


@dataclass
class Blocks:
    exif: list[Exif] = field(default_factory=list)
    iptc: list[bytes] = field(default_factory=list)
    xmp: list[bytes] = field(default_factory=list)
    png_text: dict[bytes, bytes] = field(default_factory=dict)


def find_blocks(stream: BinaryIO) -> Blocks:
    """In a damaged file, those that come before the damage."""
    blocks = Blocks()
    try:
        stream.seek(0)
        found = formats.identify(stream.read(formats.HEAD_BYTES))
        stream.seek(0)
        if found in _FINDERS:
            _FINDERS[found](stream, blocks)
    except Exception as error:
        if is_read_failure(error):
            raise
    return blocks


def _in_tiff(stream: BinaryIO, blocks: Blocks) -> None:
    main = Directory(stream)
    blocks.exif.append(Exif.starting_at(main))
    blocks.xmp.append(main.data(Base.XMLPacket))
    blocks.iptc.append(main.data(Base.IPTCNAA))
    blocks.iptc.extend(iptc.in_photoshop_resources(main.data(Base.ImageResources)))


def _in_exif(data: bytes, blocks: Blocks) -> None:
    _in_tiff(io.BytesIO(data.removeprefix(_EXIF_PREFIX)), blocks)


def _jpeg_segments(stream: BinaryIO) -> Iterator[tuple[int, bytes]]:
    at = stream.tell()
    while (marker := _JPEG_MARKER.search(stream.read(_JPEG_GAP))) and (code := ord(marker[1])) != _START_OF_SCAN:
        length = max(int.from_bytes(marker[2]) - 2, 0)
        at = stream.seek(at + marker.end()) + length
        if code in (_APP1, _APP13):
            yield code, stream.read(length)
        stream.seek(at)


def _in_jpeg(stream: BinaryIO, blocks: Blocks) -> None:
    resources = []
    extensions: defaultdict[bytes, list[bytes]] = defaultdict(list)
    for code, data in _jpeg_segments(stream):
        if code == _APP13:
            resources.append(data.removeprefix(_PHOTOSHOP_PREFIX))
        elif data.startswith(_EXIF_PREFIX[:-1]):
            _in_exif(data[len(_EXIF_PREFIX) :], blocks)
        elif data.startswith(_XMP_PREFIX):
            blocks.xmp.append(data.removeprefix(_XMP_PREFIX))
        elif data.startswith(_EXTENDED_XMP_PREFIX):
            # A 32-byte identifier, the total length, the big-endian offset of this piece, and the piece.
            piece = data.removeprefix(_EXTENDED_XMP_PREFIX)
            extensions[piece[:32]].append(piece[36:])
    blocks.iptc.extend(iptc.in_photoshop_resources(b"".join(resources)))
    blocks.xmp.extend(b"".join(piece[4:] for piece in sorted(pieces)) for pieces in extensions.values())


def _in_png(stream: BinaryIO, blocks: Blocks) -> None:
    for kind, length in png.chunks(stream):
        if kind == b"eXIf":
            _in_exif(stream.read(min(length, MAX_BLOCK)), blocks)
        elif kind in png.TEXT_CHUNKS:
            with suppress(ValueError, IndexError, zlib.error):
                _in_png_text(kind, stream.read(min(length, MAX_BLOCK)), blocks)


def _in_png_text(kind: bytes, chunk: bytes, blocks: Blocks) -> None:
    key, _, text = chunk.partition(b"\0")
    is_compressed = kind == b"zTXt" or (kind == b"iTXt" and text[0] == 1)
    if kind != b"tEXt":
        text = text[1:] if kind == b"zTXt" else text[2:].split(b"\0", 2)[2]
    if is_compressed:
        text = zlib.decompressobj().decompress(text, MAX_BLOCK)
    if key == b"XML:com.adobe.xmp":
        blocks.xmp.append(text)
    elif key in (b"Title", b"Description"):
        blocks.png_text[key] = text
    elif key.startswith(b"Raw profile type "):
        # ImageMagick, GIMP and Exiv2 write a name, a length and then the block in hexadecimal.
        name, data = key.split()[-1].lower(), bytes.fromhex(text.split(None, 2)[2].decode())
        if name in (b"exif", b"app1"):
            _in_exif(data, blocks)
        elif name == b"xmp":
            blocks.xmp.append(data)
        elif name in (b"iptc", b"8bim"):
            blocks.iptc.extend([data, *iptc.in_photoshop_resources(data)])


def _in_webp(stream: BinaryIO, blocks: Blocks) -> None:
    at = stream.seek(12)
    while len(header := stream.read(8)) == 8 and header[:3].isalnum():
        kind, length = struct.unpack("<4sI", header)
        if kind == b"EXIF":
            _in_exif(stream.read(min(length, MAX_BLOCK)), blocks)
        elif kind == b"XMP ":
            blocks.xmp.append(stream.read(min(length, MAX_BLOCK)))
        at = stream.seek(at + 8 + length + length % 2)


def _in_gif(stream: BinaryIO, blocks: Blocks) -> None:
    # The packet is stored whole, and closed by a run of bytes that counts down from 0xff.
    packet = stream.read(_GIF_SEARCH_BYTES).partition(b"\x21\xff\x0bXMP DataXMP")[2]
    blocks.xmp.append(packet.partition(b"\x01\xff\xfe")[0])


def _in_image_info(info: dict, blocks: Blocks) -> None:
    _in_exif(info.get("exif") or b"", blocks)
    blocks.exif[-1] = replace(blocks.exif[-1], original_orientation=info.get("original_orientation"))
    blocks.xmp.append(info.get("xmp") or b"")
    blocks.iptc.extend(item["data"] for item in info.get("metadata", ()) if item["type"] == "iptc")


def _boxes(stream: BinaryIO, start: int, end: int) -> Iterator[tuple[bytes, int, int]]:
    """The type (or UUID), start and end of the content of each box, as JPEG 2000 and CR3 have them."""
    while start + 8 <= end:
        stream.seek(start)
        length, kind = struct.unpack(">I4s", stream.read(8))
        if length == 1:
            length = int.from_bytes(stream.read(8))
        if length < 8:  # Zero marks the last box, which is the pixels.
            return
        yield stream.read(16) if kind == b"uuid" else kind, stream.tell(), start + length
        start += length


def _in_boxes(stream: BinaryIO, blocks: Blocks) -> None:
    def content(start: int, end: int) -> bytes:
        stream.seek(start)
        return stream.read(min(max(end - start, 0), MAX_BLOCK))

    for kind, start, end in _boxes(stream, 0, stream.seek(0, io.SEEK_END)):
        if kind == _XMP_BOX:
            blocks.xmp.append(content(start, end))
        elif kind == _EXIF_BOX:
            _in_exif(content(start, end), blocks)
        elif kind == _IPTC_BOX:
            blocks.iptc.append(content(start, end))
        elif kind == b"moov":
            # Canon stores each EXIF directory as a TIFF structure of its own.
            for span in [span for name, *span in _boxes(stream, start, end) if name == _CANON_BOX]:
                parts = {name: content(*inner) for name, *inner in _boxes(stream, *span)}
                main, photo, gps = (Directory(io.BytesIO(parts.get(name, b""))) for name in (b"CMT1", b"CMT2", b"CMT4"))
                blocks.exif.append(Exif(main, photo, gps))


def _in_raw(stream: BinaryIO, blocks: Blocks) -> None:
    head = stream.read(formats.HEAD_BYTES)
    if head.startswith(b"FUJIFILM"):
        stream.seek(_RAF_PREVIEW_POINTER)
        stream.seek(int.from_bytes(stream.read(4)))
        _in_jpeg(stream, blocks)
    elif head[4:8] == b"ftyp":
        _in_boxes(stream, blocks)
    elif head.startswith(b"\0MRM"):
        stream.seek(0)
        _in_exif(stream.read(min(int.from_bytes(head[4:8]) + 8, MAX_BLOCK)).partition(b"\0TTW")[2][4:], blocks)
    elif head[6:14] != b"HEAPCCDR":  # Canon's CRW predates the use of EXIF in RAW files.
        _in_tiff(stream, blocks)
        _in_jpeg(io.BytesIO(Directory(stream).data(_PANASONIC_PREVIEW)), blocks)


_FINDERS: dict[formats.Format | None, Callable[[BinaryIO, Blocks], None]] = {
    formats.JPEG: _in_jpeg,
    formats.PNG: _in_png,
    formats.WEBP: _in_webp,
    formats.GIF: _in_gif,
    formats.TIFF: _in_tiff,
    formats.JPEG2000: _in_boxes,
    formats.RAW: _in_raw,
    formats.AVIF: lambda stream, blocks: _in_image_info(AvifImagePlugin.AvifImageFile(stream).info, blocks),
    formats.HEIC: lambda stream, blocks: _in_image_info(open_heic(stream).info, blocks),
}
