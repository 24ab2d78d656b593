"""A file as the indexer meets it, and the ways in which it can fail."""

import os
import stat
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from importlib.metadata import version
from importlib.util import find_spec
from typing import BinaryIO

from inkling_indexer.metadata import READER_VERSION
from inkling_indexer.unsupported import Media
from inkling_vision.decode import EXTENSIONS, RAW_EXTENSIONS

NO_STAMP = ""
"""Matches no file, so the next run looks again."""


class Skip(Exception):
    """The file gives no picture, and will not until it changes. The message is the cause."""


class UnsupportedMediaError(Skip):
    """The file is a video or a PDF. Such files are counted, and are not listed as failures."""

    def __init__(self, media: Media) -> None:
        super().__init__(f"{media} files are not indexed")
        self.media = media


class TryAgain(Skip):
    """The file cannot be read at the moment. Whatever it held before stays in the library."""


class Gone(TryAgain):
    """The file has disappeared since it was listed."""


@dataclass(frozen=True, slots=True)
class Entry:
    """A file under a root. A source of pictures that is not a folder overrides `open`."""

    root: int
    path: bytes
    """Relative to the root."""
    location: str
    size: int
    stamp: str
    sidecars: tuple[str, ...] = ()
    """Their locations."""
    shared_sidecars: tuple[str, ...] = ()
    """Those of `sidecars` that match other pictures too."""
    companions: tuple[bytes, ...] = ()
    """For a camera RAW, the paths of the other pictures with its stem."""
    changed: float = 0.0
    """When the file or a sidecar was last written to or renamed, in seconds since 1970."""
    fault: Skip | None = None
    """What the listing has found wrong with it already."""
    file_hash: str | None = None
    """The SHA-256 of the file, if the catalog has it and only the sidecars or the metadata reader have changed."""

    @property
    def named_as_picture(self) -> bool:
        return extension_of(self.location) in EXTENSIONS

    @property
    def named_as_raw(self) -> bool:
        return extension_of(self.location) in RAW_EXTENSIONS

    @contextmanager
    def open(self) -> Iterator[BinaryIO]:
        """Raises `TryAgain` unless the file is as it was listed, both before and after the block."""
        with open_regular(self.location) as stream:
            self._check(stream)
            try:
                yield stream
            finally:  # half a file looks damaged, and the change is then the true cause
                self._check(stream)

    def _check(self, stream: BinaryIO) -> None:
        if not is_stamp_of(self.stamp, os.fstat(stream.fileno())):
            raise TryAgain("changed while it was being read")


@contextmanager
def open_regular(location: str | bytes) -> Iterator[BinaryIO]:
    """Open a file without ever waiting on a pipe that has taken its place. Any OSError becomes `TryAgain`."""
    try:
        with open(location, "rb", opener=lambda path, flags: os.open(path, flags | os.O_NONBLOCK)) as stream:
            if not stat.S_ISREG(os.fstat(stream.fileno()).st_mode):
                raise TryAgain("not a regular file")
            yield stream
    except FileNotFoundError as error:
        raise Gone("no longer there") from error
    except OSError as error:
        raise unreadable(error) from error


def unreadable(error: OSError) -> TryAgain:
    return TryAgain(f"cannot be read: {error.strerror or error}")


def extension_of(name: str) -> str:
    return name[name.rfind(".") :].lower()


def stamp_of(status: os.stat_result, neighbours: Iterable[tuple[str, os.stat_result]] = (), context: str = "") -> str:
    """Changes with the file, with the named files beside it that bear on it, with `context` and with READER_VERSION.

    The change time catches tools that restore the modification time. Inode numbers are left out, since FAT and
    network mounts make up new ones.
    """
    related = ",".join(f"{name!a}{stamp_of(other)}" for name, other in neighbours)
    checksum = zlib.crc32(f"{READER_VERSION}{context}{related}".encode())
    return f"{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}/{checksum:x}"


def is_stamp_of(stamp: str, status: os.stat_result) -> bool:
    """Whether the file itself is unchanged, whatever has happened beside it."""
    return is_same_file_version(stamp, stamp_of(status))


def is_same_file_version(stamp: str, other_stamp: str) -> bool:
    return stamp.partition("/")[0] == other_stamp.partition("/")[0]


@cache
def decoders() -> str:
    """Ends the stamp of an undecodable file, so that a new release or extra gives it another try."""
    return " ".join(["", version("inkling"), *(name for name in ("pillow_heif", "rawpy") if find_spec(name))])
