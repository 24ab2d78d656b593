"""Records the paths that pictures leave. The records are the work list of the successor search."""

from collections.abc import Collection, Iterable
from datetime import datetime
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, bindparam, exists, select

from inkling_runtime.catalog import Change
from inkling_runtime.catalog.queries import chunks
from inkling_runtime.catalog.schema import annotations, appearances, picture_metadata, removals

NOT_SEARCHED = 0
"""The `searched_revision` of a removal that no search has seen."""

IS_TYPED = annotations.c.source.in_(["user", "face", "import"]) | annotations.c.source.startswith("caller:")
"""The annotations that cannot be recomputed. A picture that has one and no file is an orphan."""


class Location(NamedTuple):
    picture: int
    root: bytes
    path: bytes
    page: int


def has_file(picture: ColumnElement[int]) -> ColumnElement[bool]:
    return exists().where(appearances.c.picture == picture).correlate_except(appearances)


def has_typed_data(picture: ColumnElement[int], *conditions: ColumnElement[bool]) -> ColumnElement[bool]:
    return exists().where(annotations.c.picture == picture, IS_TYPED, *conditions).correlate_except(annotations)


def record_removals(change: Change, collection: int, locations: Iterable[Location]) -> None:
    """Store each picture's last location in `collection`, and schedule the search for its successor."""
    db, by_picture = change.db, {location.picture: location for location in locations}
    in_collection = removals.c.collection == collection
    for rows in chunks(by_picture):
        existing = set(db.scalars(select(removals.c.picture).where(in_collection, removals.c.picture.in_(rows))))
        capture_times = read_capture_times(db, rows)
        state = {"revision": change.revision, "searched_revision": NOT_SEARCHED, "collection": collection}
        records: list[dict[str, Any]] = [
            by_picture[row]._asdict() | state | {"taken": capture_times.get(row)} for row in rows
        ]
        if updates := [record | {"row": record["picture"]} for record in records if record["picture"] in existing]:
            db.execute(removals.update().where(in_collection, removals.c.picture == bindparam("row")), updates)
        if inserts := [record for record in records if record["picture"] not in existing]:
            db.execute(removals.insert(), inserts)


def schedule_search(db: Connection, rows: Collection[int]) -> None:
    """Make the next search reconsider the removed pictures among `rows`."""
    db.execute(removals.update().where(removals.c.picture.in_(rows)).values(searched_revision=NOT_SEARCHED))


def read_capture_times(db: Connection, rows: Collection[int]) -> dict[int, datetime]:
    """Return the exact capture time by picture row, for those of `rows` whose files state one."""
    table = picture_metadata.c
    query = select(table.picture, table.earliest).where(table.picture.in_(rows), table.source == "file")
    return dict(db.execute(query.where(table.earliest == table.latest)).all())
