"""Moves or copies a picture's annotations to its successor.

A picture that has no file left gives its annotations up, so each exists once and a deleted one cannot return. The link
to the successor stays in `removals`, and leads them back if the old file is restored. A picture that still has a file
keeps its annotations. The link then lists those that were copied, as the base of a three-way merge when one of
the two is removed.
"""

from collections.abc import Collection, Sequence
from functools import cache

from sqlalchemy import ColumnElement, Connection, func, select

from inkling_indexer import known
from inkling_indexer.succession import merging
from inkling_indexer.succession.edits import Edit, Version, estimate_edit, transform_box
from inkling_indexer.succession.merging import Record, compute_key
from inkling_indexer.succession.removals import read_capture_times
from inkling_runtime.catalog import Change
from inkling_runtime.catalog.queries import PLACES
from inkling_runtime.catalog.schema import appearances, contents, picture_metadata, pictures, removals, roots


def read_version(db: Connection, picture: int) -> Version:
    format = db.scalar(select(func.min(contents.c.format)).filter_by(picture=picture))
    former_time = select(func.min(removals.c.taken)).filter_by(picture=picture)
    taken = read_capture_times(db, [picture]).get(picture) or db.scalar(former_time)
    return Version(known.looks_of(db, picture), format, taken)


def list_collections(db: Connection, picture: int) -> set[int]:
    """Return the ids of the collections in which `picture` has a file."""
    return set(db.scalars(select(roots.c.collection).select_from(PLACES).where(appearances.c.picture == picture)))


def transfer_annotations(change: Change, source: int, target: int, base: Collection[str] = ()) -> bool:
    """Merge the annotations of `source` into `target`, and link the two. Return whether `target` changed.

    `base` has the keys of the annotations that both had earlier. One that either has deleted since stays deleted.
    """
    db, base = change.db, set(base)
    target_collections = {None, *list_collections(db, target)}
    records, metadata = (
        [record for record in read(db, source) if record["collection"] in target_collections]
        for read in (merging.read_annotations, merging.read_imported_metadata)
    )
    keys = set(map(compute_key, records))
    obsolete = [record for record in merging.read_annotations(db, target) if compute_key(record) in base - keys]
    merging.delete_annotations(db, obsolete)
    added = [record for record in records if compute_key(record) not in base]
    changed = copy_records(change, source, target, added, metadata) or bool(obsolete)

    is_move = not list_collections(db, source)
    if is_move:
        delete_records(change, source, records, metadata)
        _set_link(db, removals.c.picture == target, removals.c.successor == source, successor=None, transferred=None)
        _set_link(db, removals.c.successor == source, successor=target)
    _set_link(db, removals.c.picture == source, successor=target, transferred=None if is_move else sorted(keys))
    return changed


def synchronize_link(change: Change, picture: int) -> bool:
    """Apply the return or the removal of `picture` or of its successor. Return whether annotations were added."""
    db = change.db
    link = db.execute(select(removals).filter_by(picture=picture).where(removals.c.successor.is_not(None))).first()
    if link is None:
        return False
    if not list_collections(db, picture):
        return transfer_annotations(change, picture, link.successor, link.transferred or ())
    if not list_collections(db, link.successor):
        return transfer_annotations(change, link.successor, picture, link.transferred or ())
    if link.transferred is not None:
        return False
    records = [record for record in merging.read_annotations(db, link.successor) if record["collection"] is None]
    _set_link(db, removals.c.picture == picture, transferred=sorted(set(map(compute_key, records))))
    return copy_records(change, link.successor, picture, records, merging.read_imported_metadata(db, link.successor))


def copy_records(
    change: Change, source: int, target: int, records: Sequence[Record], metadata: Sequence[Record]
) -> bool:
    """Merge some annotations and imported metadata of `source` into `target`. Return whether `target` changed."""
    change.touch([target])
    added_metadata = merging.merge_imported_metadata(change.db, target, metadata)
    return (
        merging.merge_annotations(change.db, target, carry_boxes(change.db, source, target, records)) or added_metadata
    )


def delete_records(change: Change, picture: int, records: Sequence[Record], metadata: Sequence[Record]) -> None:
    merging.delete_annotations(change.db, records)
    change.db.execute(picture_metadata.delete().where(picture_metadata.c.id.in_([row["id"] for row in metadata])))
    change.touch([picture])


def carry_boxes(db: Connection, source: int, target: int, records: Sequence[Record]) -> list[Record]:
    """Return `records` of `source` with their boxes in the frame of `target`.

    A box that is cropped out, or whose transform is uncertain, becomes unconfirmed. Its `origin` names the picture on
    which it was last valid, so that a later version which shows that part again confirms it.
    """

    @cache
    def estimate_edit_from(picture_id: str) -> Edit | None:
        row = db.scalar(select(pictures.c.row).filter_by(id=picture_id))
        return estimate_edit(read_version(db, row), read_version(db, target), in_place=True) if row else None

    def carry_box(record: Record) -> Record:
        if record["box"] is None or not (record["confirmed"] or record["origin"]):
            return record
        origin = {"picture": source_id, "box": record["box"]} if record["confirmed"] else record["origin"]
        edit = estimate_edit_from(origin["picture"])
        if box := edit and transform_box(origin["box"], edit.transform):
            return record | {"box": list(box), "confirmed": True, "origin": None}
        return record | {"confirmed": False, "origin": origin}

    source_id = db.execute(select(pictures.c.id).filter_by(row=source)).scalar_one()
    return [carry_box(record) for record in records]


def _set_link(db: Connection, *conditions: ColumnElement[bool], **values: object) -> None:
    db.execute(removals.update().where(*conditions).values(**values))
