"""Reads originals for those who look at or download a picture. Only catalogued files can be reached."""

import hashlib
import os
from collections.abc import Callable
from threading import Lock
from typing import Any, BinaryIO

from cachetools import LRUCache
from sqlalchemy import Row, select

from inkling.errors import Conflict, InklingError, Invalid, NotFound, Unavailable
from inkling.indexing import GetPreview, OriginalPart, ReadOriginal
from inkling.messages import Content
from inkling_indexer.digests import get_file_hash, get_orientation_override
from inkling_indexer.entries import Skip, is_stamp_of, open_regular, stamp_of
from inkling_indexer.known import looks_of
from inkling_indexer.thumbnails import preview_of
from inkling_runtime import rights
from inkling_runtime.catalog import Catalog
from inkling_runtime.catalog.queries import PLACES, find_picture, shown
from inkling_runtime.catalog.schema import appearances, files, roots
from inkling_vision.decode import HEAD_BYTES, Undecodable, decode
from inkling_vision.decode.formats import RAW, identify

PART_BYTES = 8 * 2**20
"""Half of RabbitMQ's default limit for a message."""
DIGESTS_KEPT = 64
"""So that a touched file is hashed once for a download, and not once for each part."""


class Originals:
    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog
        self._digests: LRUCache[tuple[int, str], str] = LRUCache(DIGESTS_KEPT)
        self._lock = Lock()

    def preview(self, request: GetPreview) -> Content:
        def render(place: Row[Any], stream: BinaryIO) -> bytes:
            orientation = get_orientation_override(place.digest)
            return preview_of(decode(stream, page=place.page, side=request.side, extra_orientation=orientation).pixels)

        picture, places = self._places(request.picture)
        try:
            jpeg = self.use_first_available(places, render)
        except InklingError, Undecodable:
            with self._catalog.read() as db:
                jpeg = looks_of(db, picture).thumbnail
        return Content(data=jpeg, media_type="image/jpeg")

    def read(self, request: ReadOriginal) -> OriginalPart:
        def part(place: Row[Any], stream: BinaryIO) -> OriginalPart:
            size = os.fstat(stream.fileno()).st_size
            if request.offset > size:
                raise Invalid(f"the offset {request.offset:,} is beyond the file's {size:,} bytes")
            format = RAW if place.format == RAW.name else identify(stream.read(HEAD_BYTES))
            stream.seek(request.offset)
            return OriginalPart(
                data=stream.read(PART_BYTES),
                media_type=format.media_type if format else "application/octet-stream",
                file=place.id,
                name=shown(place.path.rpartition(b"/")[2]),
                size=size,
            )

        _, places = self._places(request.picture)
        chosen = [place for place in places if request.file in (None, place.id)]
        if not chosen and request.file is not None:
            raise NotFound(f"the picture {request.picture} has no file {request.file} to download")
        return self.use_first_available(chosen, part)

    def _places(self, picture_id: str) -> tuple[int, list[Row[Any]]]:
        with self._catalog.read() as db:
            picture = find_picture(db, picture_id)
            query = (
                select(files, appearances.c.page, appearances.c.format, roots.c.path.label("top"))
                .select_from(PLACES)
                .where(appearances.c.picture == picture, roots.c.kind == "folder", rights.usable_roots())
                .order_by(~roots.c.online, appearances.c.format == RAW.name, files.c.path, roots.c.path)
            )
            return picture, list(db.execute(query))

    def use_first_available[T](self, places: list[Row[Any]], use: Callable[[Row[Any], BinaryIO], T]) -> T:
        """Use the first file that is there, and still holds the bytes that were indexed."""
        failures: list[InklingError] = []
        for place in places:
            try:
                with open_regular(place.top + b"/" + place.path) as stream:
                    status = os.fstat(stream.fileno())
                    if is_stamp_of(place.stamp, status) or self._digest(place.id, stream, status) == get_file_hash(
                        place.digest
                    ):
                        result = use(place, stream)
                        if is_stamp_of(stamp_of(status), os.fstat(stream.fileno())):
                            return result
                failures.append(Conflict(f"{shown(place.path)} has changed since it was indexed"))
            except Skip as fault:
                failures.append(Unavailable(f"the original {shown(place.path)} is not available: {fault}"))
        raise failures[0] if failures else NotFound("no original of this picture is kept")

    def _digest(self, file: int, stream: Any, status: os.stat_result) -> str:
        key = file, stamp_of(status)
        with self._lock:
            digest = self._digests.get(key)
        if not digest:
            digest = hashlib.file_digest(stream, "sha256").hexdigest()
            stream.seek(0)
            with self._lock:
                self._digests[key] = digest
        return digest
