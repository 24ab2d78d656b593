"""Reads that several services make."""

import re
from collections.abc import Collection, Iterator, Sequence
from datetime import UTC, datetime
from functools import lru_cache
from typing import Any

from sqlalchemy import Connection, Exists, Row, Select, bindparam, func, select

from inkling.errors import NotFound
from inkling.search import Picture
from inkling.submissions import REF
from inkling_runtime import rights
from inkling_runtime.catalog.merged_metadata import read_file_metadata
from inkling_runtime.catalog.schema import (
    CHUNK,
    annotations,
    appearances,
    collections,
    departures,
    descriptors,
    files,
    pictures,
    removals,
    roots,
)
from inkling_runtime.catalog.visibility import QUERY_CACHE_SIZE, Visibility, get_visibility
from inkling_runtime.packing import unpack

CALLER = "caller"

PLACES = appearances.join(files).join(roots)
"""Every place where a picture is kept."""

ASSERTED = annotations.c.confirmed & (annotations.c.weight > 0)
"""The annotations that are true of their picture: neither a mere suggestion, nor something that a user has denied."""

_SECRET_PARAMETER = re.compile(
    r"(?<=[?&;])([\w.-]*(?:auth|authorization|credential|hmac|jwt|key|secret|sig|signature|token)=)[^&;]*",
    re.IGNORECASE,
)
_ROWS: Any = bindparam("rows", expanding=True)
_ROW_OF = select(pictures.c.row).where(pictures.c.id == bindparam("id"))
_STORED = select(*descriptors.c["picture", "parts"]).where(
    descriptors.c.key == bindparam("key"), descriptors.c.picture.in_(_ROWS)
)


def now() -> datetime:
    """As the catalog keeps times."""
    return datetime.now(UTC).replace(tzinfo=None)


def caller_of(collection: int) -> str:
    """The source of the ids and fields that programs have given to a collection's pictures."""
    return f"{CALLER}:{collection}"


def chunks[T](values: Collection[T]) -> Iterator[Sequence[T]]:
    listed = list(values)
    return (listed[start : start + CHUNK] for start in range(0, len(listed), CHUNK))


def stored_parts(db: Connection, key: str, rows: Collection[int]) -> dict[int, dict[str, Any]]:
    """One descriptor, by row, for those of the pictures that have it."""
    return {row: unpack(packed) for row, packed in stored_bytes(db, key, rows).items()}


def stored_bytes(db: Connection, key: str, rows: Collection[int]) -> dict[int, bytes]:
    found = (db.execute(_STORED, {"key": key, "rows": some}).all() for some in chunks(rows))
    return {row: packed for some in found for row, packed in some}


def read_typed_fields(db: Connection, rows: Collection[int], visibility: Visibility) -> dict[int, set[str]]:
    """Return by picture row which of "note", "keyword" and "person" users have typed. Rows with none are absent."""
    query = select(*annotations.c["picture", "source", "field"])
    query = query.where(annotations.c.picture.in_(_ROWS), ASSERTED, visibility.build_filter())
    fields: dict[int, set[str]] = {}
    for chunk in chunks(rows):
        for row, source, field in db.execute(query, {"rows": chunk}):
            if source in ("user", "face"):  # in SQL, SQLite would prefer the index on `source`
                fields.setdefault(row, set()).add(field)
    return fields


def shown(path: bytes) -> str:
    """A path as text. Bytes that are not UTF-8 are spelt out, so that different names stay different.

    A URL's tokens and signatures are blanked for a caller whose rights are limited to some collections.
    """
    text = path.decode(errors="backslashreplace")
    if text.startswith(("http://", "https://")) and rights.allowed() is not None:
        return _SECRET_PARAMETER.sub(r"\1", text)
    return text


def find_collections(db: Connection, names: Sequence[str]) -> list[Row[Any]]:
    """One that the user may not use is as good as absent, here and in the queries below."""
    every = db.execute(select(collections).order_by(collections.c.name))
    known = {row.name: row for row in every if rights.may_use(row.name)}
    if missing := [name for name in names if name not in known]:
        # The name may be the server's default, which a restricted caller has not supplied and must not learn.
        subject = f"collection {missing[0]!r}" if rights.allowed() is None else "such collection"
        raise NotFound(f"there is no {subject}; there are: {', '.join(known) or 'none'}")
    return [known[name] for name in dict.fromkeys(names)]


def find_picture(db: Connection, picture_id: str, *, even_deleted: bool = False) -> int:
    """The row of a picture that is in some collection. A saved search may go on using a deleted one as its example."""
    if even_deleted and rights.allowed() is None and (row := db.scalar(_ROW_OF, {"id": picture_id})):
        return row
    query = select(pictures.c.row).where(pictures.c.id == picture_id)
    present = query.select_from(PLACES.join(pictures)).where(rights.usable_roots()).limit(1)
    row = db.scalar(present)
    if row is None and even_deleted:  # it has been in a collection that the user may use
        row = db.scalar(query.select_from(departures.join(roots).join(pictures)).where(rights.usable_roots()).limit(1))
    if row is None and even_deleted:
        removed = query.select_from(removals.join(pictures, removals.c.picture == pictures.c.row).join(collections))
        row = db.scalar(removed.where(collections.c.name.in_(rights.allowed() or ())).limit(1))
    if row is None:
        raise NotFound(f"there is no picture with the id {picture_id!r}")
    return row


def build_readable_file_filter(visibility: Visibility) -> Exists:
    """Return the SQL condition that the picture of a `removals` row has a file in a readable collection."""
    readable_files = select(appearances).select_from(PLACES).where(appearances.c.picture == removals.c.picture)
    if visibility.readable is not None:
        readable_files = readable_files.where(roots.c.collection.in_(visibility.readable))
    return readable_files.exists()


def select_removed_rows(collection_ids: Collection[int], visibility: Visibility) -> Select[int]:
    """Select the pictures that have left one of `collection_ids`, and have neither a readable file nor a successor."""
    query = select(removals.c.picture).where(removals.c.collection.in_(collection_ids), removals.c.successor.is_(None))
    return query.where(~build_readable_file_filter(visibility))


_WHERE_KEPT = (
    select(~roots.c.online, appearances.c.format == "RAW", files.c.path, roots.c.path, collections.c.name)
    .add_columns(appearances.c.page, roots.c.collection, *pictures.c["row", "id", "width", "height"])
    .select_from(PLACES.join(pictures).join(collections))
    .where(pictures.c.row.in_(_ROWS))
)
"""Its columns sort a picture's best place first."""
_NOTES_SHOWN = (
    select(*annotations.c["picture", "source", "field", "text"])
    .where(annotations.c.picture.in_(_ROWS))
    .where(annotations.c.field.in_(["title", "Title", "TITLE"]) | annotations.c.source.startswith(CALLER))
    .order_by(annotations.c.source != "file", func.coalesce(annotations.c.collection, 0).desc(), annotations.c.id)
)


@lru_cache(QUERY_CACHE_SIZE)
def _build_notes_query(visibility: Visibility) -> Select:
    return _NOTES_SHOWN.where(visibility.build_filter())


def describe_pictures(db: Connection, rows: Collection[int], within: Sequence[int] | None = None) -> dict[int, Picture]:
    """By row, for those that are in the collections `within` (in any, if None)."""
    return {row: Picture(**fields) for row, fields in picture_fields(db, rows, within).items()}


def picture_fields(db: Connection, rows: Collection[int], within: Sequence[int] | None) -> dict[int, dict[str, Any]]:
    """What `describe_pictures` makes its models of. Every page of hits waits for this."""
    found: dict[int, dict[str, Any]] = {}
    callers, allowed = set(), rights.allowed()
    places = sorted(tuple(place) for some in chunks(rows) for place in db.execute(_WHERE_KEPT, {"rows": some}).all())
    for _, _, path, root, name, page, collection, row, id, width, height in places:
        if (within is not None and collection not in within) or (allowed is not None and name not in allowed):
            continue
        callers.add(collection)
        path = shown(path)
        if row not in found:
            found[row] = {"id": id, "collection": name, "root": shown(root), "path": path, "paths": [path]}
            found[row] |= {"page": page, "width": width, "height": height, "refs": [], "fields": {}}
        elif path not in found[row]["paths"]:
            found[row]["paths"].append(path)
    visibility = get_visibility(db, within)
    for row, metadata in read_file_metadata(db, found, visibility).items():
        found[row] |= {"taken": metadata.earliest, "taken_precision": metadata.precision}
    sources, notes = {caller_of(collection) for collection in callers}, _build_notes_query(visibility)
    for row, source, field, text in (note for some in chunks(found) for note in db.execute(notes, {"rows": some})):
        if source.startswith(CALLER) and source not in sources:
            continue
        if field.lower() == "title":
            found[row]["title"] = text  # the last wins: a catalogue over the file
        if source in sources and field == REF:
            found[row]["refs"].append(text)
        elif source in sources:
            found[row]["fields"][field] = text
    return found
