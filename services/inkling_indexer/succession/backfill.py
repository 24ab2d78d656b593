"""Fills `removals` for the pictures that left a path before catalog format 0005.

Until then an edit in place copied annotations with their boxes unchanged, and the old picture kept them too. So the
boxes are corrected here, and the old picture is linked to the new one. This needs image processing, which is why it is
no migration. It finds nothing to do once every removed picture has its row.
"""

from itertools import batched, groupby
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, exists, func, select

from inkling_indexer import known
from inkling_indexer.likeness import is_related
from inkling_indexer.succession import candidates, merging
from inkling_indexer.succession.merging import compute_key
from inkling_indexer.succession.removals import Location, has_file, has_typed_data, record_removals
from inkling_indexer.succession.transfer import carry_boxes, list_collections, synchronize_link
from inkling_runtime.catalog import Catalog, Change
from inkling_runtime.catalog.schema import (
    CHUNK,
    annotations,
    appearances,
    collections,
    departures,
    pictures,
    removals,
    roots,
)


def backfill_removals(catalog: Catalog) -> int:
    """Return the number of rows that were missing."""
    with catalog.read() as db:
        departed, unlocated = _read_departures(db), _read_unlocated_orphans(db)
    corrected: set[int] = set()
    # In order of row, so that a box is carried from the oldest version that has it: the one that it was drawn on.
    for batch in batched((list(group) for _, group in groupby(departed, lambda row: row.picture)), CHUNK, strict=False):
        with catalog.change() as change:
            for rows in batch:
                if change.db.scalar(select(_has_removal(rows[0].picture))):  # a concurrent process inserted it
                    continue
                for row in rows:
                    record_removals(change, row.collection, [Location(row.picture, row.root, row.path, row.page)])
                if rows[0].has_typed_data:
                    _link_edited_version(change, rows[0].picture, corrected)
    if unlocated:
        with catalog.change() as change:
            collection = change.db.execute(select(func.min(collections.c.id))).scalar_one()
            record_removals(change, collection, [Location(row, b"", b"", 0) for row in unlocated])
    return len(departed) + len(unlocated)


def _has_removal(picture: ColumnElement[int] | int) -> ColumnElement[bool]:
    return exists().where(removals.c.picture == picture).correlate_except(removals)


def _read_departures(db: Connection) -> list[Row[Any]]:
    picture = departures.c.picture
    query = select(picture, roots.c.collection, roots.c.path.label("root"), departures.c.path, departures.c.page)
    query = query.add_columns(has_typed_data(picture).label("has_typed_data")).join_from(departures, roots)
    return list(db.execute(query.where(~_has_removal(picture)).order_by(picture, departures.c.revision)))


def _read_unlocated_orphans(db: Connection) -> list[int]:
    """The departures of a root were deleted with it."""
    row = pictures.c.row
    has_departure = exists().where(departures.c.picture == row)
    return list(db.scalars(select(row).where(~has_file(row), ~has_departure, ~_has_removal(row), has_typed_data(row))))


def _link_edited_version(change: Change, old: int, corrected: set[int]) -> None:
    """`corrected` has the ids of the annotations whose boxes have been carried already, and is updated."""
    db = change.db
    old_records = merging.read_annotations(db, old)
    old_keys = set(map(compute_key, old_records))
    for new in candidates.find_in_place(db, [old], require_new=True).get(old, ()):
        new_records = merging.read_annotations(db, new)
        shared_keys = old_keys & set(map(compute_key, new_records))
        if not is_related(known.looks_of(db, old), known.looks_of(db, new)):
            continue
        old_boxes = [(record["source"], record["box"]) for record in old_records if record["box"]]
        copied = [r for r in new_records if (r["source"], r["box"]) in old_boxes and r["id"] not in corrected]
        if old < new:  # otherwise `new` is the restored original, on which the boxes were drawn
            for record in carry_boxes(db, old, new, copied):
                values = {name: record[name] for name in ("box", "confirmed", "origin")}
                db.execute(annotations.update().filter_by(id=record["id"]).values(**values))
                corrected.add(record["id"])
            change.touch([new])
        base = old_keys if _was_frozen_before(db, old, new) else shared_keys
        db.execute(removals.update().filter_by(picture=old).values(successor=new, transferred=sorted(base)))
        synchronize_link(change, old)
        return


def _was_frozen_before(db: Connection, old: int, new: int) -> bool:
    """Return whether `old` has not changed since `new` arrived, so that all its annotations were copied to `new`."""
    last_departure = db.scalar(select(func.max(departures.c.revision)).filter_by(picture=old))
    arrival = db.scalar(select(func.min(appearances.c.since)).filter_by(picture=new))
    return not list_collections(db, old) and last_departure <= arrival
