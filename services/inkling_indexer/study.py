"""The costly work on one file, which any thread may do: it reads the catalog, and writes nothing."""

import hashlib
import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from threading import Event
from typing import BinaryIO

from inkling.errors import InklingError
from inkling_indexer import known
from inkling_indexer.copies import Copies
from inkling_indexer.digests import build_digest, get_orientation_override
from inkling_indexer.entries import Entry, Skip, TryAgain, UnsupportedMediaError, extension_of
from inkling_indexer.extractors import Extractors, Turn
from inkling_indexer.jobs import check_stop
from inkling_indexer.likeness import Looks, is_related, is_same
from inkling_indexer.metadata import Metadata, read_metadata
from inkling_indexer.thumbnails import thumbnail_of
from inkling_indexer.unsupported import identify_media
from inkling_runtime.catalog.queries import shown
from inkling_runtime.modes.messages import Extracted
from inkling_runtime.service import Resources
from inkling_vision.decode import HEAD_BYTES, Undecodable, looks_like_picture

log = logging.getLogger(__name__)

READ_BYTES = 2**20


@dataclass(frozen=True)
class Reading:
    digest: str
    """As `digests.build_digest` gives it."""
    metadata: Metadata


@dataclass(frozen=True)
class Page:
    number: int
    pages: int
    format: str
    looks: Looks | None
    """None if the catalog knew its bytes already."""
    picture: int | None
    """The row of a picture that it has turned out to be; None for a new one."""
    descriptors: Extracted = field(repr=False)


class Student:
    """Both steps raise `Skip` for whatever is wrong with the file."""

    def __init__(self, resources: Resources, extractors: Extractors, stop: Event) -> None:
        self._catalog, self._extractors, self._stop = resources.catalog, extractors, stop
        self._precedence = resources.precedence

    def read(self, entry: Entry) -> Reading | None:
        """None for a file that neither is a picture nor claims to be one."""
        if entry.fault:
            raise entry.fault
        with self._opened(entry) as stream:
            if not looks_like_picture(head := stream.read(HEAD_BYTES)) and not entry.named_as_picture:
                if media := identify_media(extension_of(entry.location), head):
                    raise UnsupportedMediaError(media)
                return None
            file_hash = entry.file_hash or self._hash_file(stream)
            metadata = read_metadata(
                stream,
                [Path(location) for location in entry.sidecars],
                name=Path(entry.location).name,
                shared_sidecars=[Path(location) for location in entry.shared_sidecars],
            )
            return Reading(build_digest(file_hash, metadata.orientation_override), metadata)

    def _hash_file(self, stream: BinaryIO) -> str:
        stream.seek(0)
        file_hash = hashlib.sha256()
        while block := stream.read(READ_BYTES):
            check_stop(self._stop)
            file_hash.update(block)
        return file_hash.hexdigest()

    def study(self, entry: Entry, digest: str) -> list[Page]:
        """Decode and describe the pages that the catalog lacks, or lacks a descriptor of."""
        wanted = self._extractors.keys
        with self._catalog.read() as db:
            content = known.content_of(db, digest)
            rows = content.pictures if content else {}
            lacking = [number for number, row in rows.items() if not wanted <= known.keys_of(db, row)]
        if content and not lacking:
            return []
        with self._opened(entry) as stream:
            open_page = partial(Copies, stream, extra_orientation=get_orientation_override(digest))
            if content:
                return [self._known_page(entry, open_page(number), number, content) for number in lacking]
            pages = [self._new_page(entry, open_page(0), 0)]
            for number in range(1, pages[0].pages):
                try:
                    pages.append(self._new_page(entry, open_page(number), number))
                except Undecodable as error:  # the other pages are still worth having
                    if _may_pass(error):
                        raise
            return pages

    def _known_page(self, entry: Entry, copies: Copies, number: int, content: known.Content) -> Page:
        picture = content.pictures[number]
        descriptors = self._extractors.extract(copies, self._lacked_by(picture), shown(entry.path))
        return Page(number, content.pages, content.formats[number], None, picture, descriptors)

    def _new_page(self, entry: Entry, copies: Copies, number: int) -> Page:
        glance = copies.glance
        check_stop(self._stop)
        looks = Looks(glance.width, glance.height, thumbnail_of(glance.pixels))
        if picture := self._recognise(entry, number, looks, copies):
            keys = self._lacked_by(picture)
        elif self._extractors.turn is Turn.LEADING and not copies.quick:
            keys = self._extractors.keys_for(Turn.PROMPT)
        else:
            keys = self._extractors.keys
        descriptors = self._extractors.extract(copies, keys, shown(entry.path))
        return Page(number, glance.pages, glance.format, looks, picture, descriptors)

    def _lacked_by(self, picture: int) -> set[str]:
        with self._catalog.read() as db:
            return self._extractors.keys - known.keys_of(db, picture)

    def _recognise(self, entry: Entry, number: int, looks: Looks, copies: Copies) -> int | None:
        """New bytes may be the RAW of a JPEG beside them, or what was here before, saved again."""
        with self._catalog.read() as db:
            for row in known.companion_pictures(db, entry) if number == 0 else ():
                if is_related(known.looks_of(db, row), looks):
                    return row
            for row in known.former_pictures(db, entry, number):
                former = known.looks_of(db, row)
                if is_same(former, looks):
                    return row
                # A thumbnail that was made from a larger copy may differ from a glance's by a fraction of a pixel.
                if is_same(former, replace(looks, thumbnail=thumbnail_of(copies.plain.pixels))):
                    return row
        return None

    @contextmanager
    def _opened(self, entry: Entry) -> Iterator[BinaryIO]:
        self._precedence.give_way()
        try:
            with entry.open() as stream:
                yield stream
        except Skip, InklingError:
            raise
        except Undecodable as error:
            raise (TryAgain if _may_pass(error) else Skip)(str(error)) from None
        except MemoryError:
            raise TryAgain("not enough memory to read it") from None
        except Exception as error:  # a fault of ours that one file brings out must not cost the others
            log.exception("indexing %r failed", entry.location)
            raise TryAgain(f"Inkling failed on it ({type(error).__name__}); see the log") from None


def _may_pass(error: Undecodable) -> bool:
    return isinstance(error.__cause__, MemoryError)
