"""Lists, attaches and deletes typed data whose picture has no file in any collection that the caller may read."""

from collections.abc import Collection
from typing import Any

from sqlalchemy import Connection, Select, func, select

from inkling.errors import Forbidden, Invalid, NotFound
from inkling.user_data import AttachOrphan, ListOrphans, OrphanKey, Orphans
from inkling_indexer.succession import merging
from inkling_indexer.succession.merging import Record
from inkling_indexer.succession.removals import has_file, has_typed_data
from inkling_indexer.succession.transfer import copy_records, delete_records, list_collections
from inkling_indexer.user_data.records import REMOVED_PICTURES, RecordReader, filter_managed
from inkling_runtime import rights
from inkling_runtime.catalog import Change
from inkling_runtime.catalog.queries import build_readable_file_filter, find_collections, find_picture
from inkling_runtime.catalog.schema import collections, pictures, removals, thumbnails
from inkling_runtime.catalog.scope_resolver import ScopeResolver
from inkling_runtime.catalog.visibility import get_visibility


def list_orphans(db: Connection, request: ListOrphans) -> Orphans:
    reader = RecordReader(db)
    query = _select_orphans(db, [row.id for row in find_collections(db, request.collection)])
    page = query.order_by(removals.c.revision.desc(), removals.c.path, removals.c.picture)
    removed = db.execute(page.limit(request.limit).offset(request.offset)).all()
    total = db.execute(select(func.count()).select_from(query.subquery())).scalar_one()
    return Orphans(total=total, orphans=reader.build_orphans(removed))


def read_thumbnail(db: Connection, key: OrphanKey) -> bytes:
    return db.execute(select(thumbnails.c.jpeg).filter_by(picture=_find_orphan(db, key))).scalar_one()


def attach_orphan(change: Change, request: AttachOrphan) -> None:
    source, target = _find_orphan(change.db, request), find_picture(change.db, request.picture)
    target_collections = {None, *list_collections(change.db, target)}
    records, metadata = (
        [record for record in editable if record["collection"] in target_collections]
        for editable in _read_editable(change.db, source)
    )
    if not records:
        raise Invalid("the orphan has only callers' fields, which need a picture in their own collection")
    copy_records(change, source, target, records, metadata)
    delete_records(change, source, records, metadata)


def delete_orphan(change: Change, key: OrphanKey) -> None:
    row = _find_orphan(change.db, key)
    delete_records(change, row, *_read_editable(change.db, row))


def _select_orphans(db: Connection, collection_ids: Collection[int]) -> Select[Any]:
    """A picture that has left several of `collection_ids` is listed once."""
    visibility, collection_ids = get_visibility(db), filter_managed(db, collection_ids)
    picture, other = removals.c.picture, removals.alias()
    earlier = select(other).where(other.c.picture == picture, other.c.collection < removals.c.collection)
    return REMOVED_PICTURES.where(
        removals.c.collection.in_(collection_ids),
        ~build_readable_file_filter(visibility),
        has_typed_data(picture, visibility.build_filter()),
        removals.c.successor.is_(None) | ~has_file(picture),
        ~earlier.where(other.c.collection.in_(collection_ids)).exists(),
    )


def _find_orphan(db: Connection, key: OrphanKey) -> int:
    [collection] = find_collections(db, [key.collection])
    query = _select_orphans(db, [collection.id]).where(pictures.c.id == key.orphan)
    if (row := db.scalar(query)) is None:
        raise NotFound(f"the collection {key.collection!r} has no orphan with the id {key.orphan!r}")
    return row


def _read_editable(db: Connection, row: int) -> tuple[list[Record], list[Record]]:
    """Return the annotations and the imported metadata of picture `row` that the caller may change."""
    resolver = ScopeResolver(db)
    managed = {collection.id for collection in db.execute(select(collections)) if rights.may_use(collection.name)}

    def is_editable(record: Record) -> bool:
        return record["collection"] in managed if record["collection"] else resolver.is_editable(record["scope"])

    if not (records := list(filter(is_editable, merging.read_annotations(db, row)))):
        raise Forbidden("the orphan's data belongs to a collection that you have no right to manage")
    return records, list(filter(is_editable, merging.read_imported_metadata(db, row)))
