"""Reads single tags from TIFF directories, the structure of EXIF and of most RAW files.

Pillow's reader loads every value of a directory, which in a layered TIFF is hundreds of megabytes, and gives up at
the first bad offset. This one reads only what is asked for, so a bad tag costs only itself.
"""

import io
import struct
from typing import BinaryIO

MAX_BLOCK = 16 * 2**20
"""The most bytes that we read of any one piece of metadata."""

# The struct code and the numbers per value, by TIFF type. Rationals are two numbers.
_TYPES = {
    **dict.fromkeys((1, 2, 6, 7), ("B", 1)),
    **{3: ("H", 1), 4: ("I", 1), 5: ("I", 2), 8: ("h", 1), 9: ("i", 1), 10: ("i", 2)},
    **{11: ("f", 1), 12: ("d", 1), 13: ("I", 1), 16: ("Q", 1), 18: ("Q", 1)},
}
_BIG_TIFF = 43
_MAX_ENTRIES = 4096
_MAX_NUMBERS = 16


class Directory:
    """A missing or broken tag reads as empty."""

    def __init__(self, stream: BinaryIO, offset: int | None = None) -> None:
        """The directory at `offset`, or else the first, of the TIFF structure that `stream` starts with."""
        self._stream = stream
        self._size = stream.seek(0, io.SEEK_END)
        header = self._read(0, 16).ljust(16, b"\0")
        self.order = "<" if header.startswith(b"II") else ">"
        is_big = struct.unpack_from(f"{self.order}H", header, 2)[0] == _BIG_TIFF
        self._pointer = struct.Struct(self.order + ("Q" if is_big else "I"))
        if offset is None:
            offset = self._pointer.unpack_from(header, self._pointer.size)[0]
        counter = struct.Struct(self.order + ("Q" if is_big else "H"))
        entry = struct.Struct(self.order + ("HHQ8s" if is_big else "HHI4s"))
        count = counter.unpack(self._read(offset, counter.size).ljust(counter.size, b"\0"))[0] if offset else 0
        table = self._read(offset + counter.size, min(count, _MAX_ENTRIES) * entry.size)
        whole = table[: len(table) - len(table) % entry.size]
        self._entries = {tag: rest for tag, *rest in entry.iter_unpack(whole) if rest[0] in _TYPES}

    def data(self, tag: int) -> bytes:
        """The bytes of a value as stored, whatever type it claims."""
        if tag not in self._entries:
            return b""
        kind, count, inline = self._entries[tag]
        code, numbers = _TYPES[kind]
        length = count * numbers * struct.calcsize(self.order + code)
        if length <= len(inline):
            return bytes(inline[:length])
        return self._read(self._pointer.unpack(inline)[0], length) if length <= MAX_BLOCK else b""

    def numbers(self, tag: int) -> list[float]:
        data = self.data(tag)
        if not data:
            return []
        kind, count, _ = self._entries[tag]
        code, numbers = _TYPES[kind]
        layout = struct.Struct(f"{self.order}{min(count, _MAX_NUMBERS) * numbers}{code}")
        found = layout.unpack_from(data) if len(data) >= layout.size else ()
        if numbers == 1:
            return list(found)
        # Phones write 0/0 for seconds that they do not use.
        return [top / bottom if bottom else 0.0 for top, bottom in zip(found[::2], found[1::2], strict=True)]

    def child(self, tag: int) -> Directory:
        """The directory that a tag points to; an empty one if there is none."""
        offsets = [offset for offset in self.numbers(tag) if isinstance(offset, int)]
        return Directory(self._stream, offsets[0] if offsets else 0)

    def _read(self, offset: int, length: int) -> bytes:
        if not 0 <= offset < self._size:
            return b""
        self._stream.seek(offset)
        return self._stream.read(length)
