"""Converts catalog rows to the models of `inkling.user_data`, as far as the caller may read them."""

from collections import defaultdict
from collections.abc import Collection
from typing import Any

from sqlalchemy import Connection, Row, Table, select

from inkling.user_data import Orphan, ScopedRecord, UserAnnotation
from inkling_indexer.succession.removals import IS_TYPED
from inkling_runtime import rights
from inkling_runtime.catalog.queries import CALLER, shown
from inkling_runtime.catalog.schema import annotations, collections, grants, pictures, removals
from inkling_runtime.catalog.visibility import get_visibility, read_scope_names

IS_EXPORTED = IS_TYPED | (annotations.c.source == "feedback")

REMOVED_PICTURES = select(
    *pictures.c["row", "id", "width", "height"], *removals.c["root", "path", "page", "digests"], collections.c.name
).select_from(removals.join(pictures, removals.c.picture == pictures.c.row).join(collections))


def filter_managed(db: Connection, collection_ids: Collection[int]) -> list[int]:
    """Return the `collection_ids` that the caller may manage. Mere readers do not see removed pictures."""
    if rights.allowed() is None:
        return list(collection_ids)
    managed = select(grants.c.collection).filter_by(user=rights.user() or "", right="manage")
    return list(db.scalars(managed.where(grants.c.collection.in_(collection_ids))))


class RecordReader:
    def __init__(self, db: Connection) -> None:
        self._db = db
        self.visibility = get_visibility(db)
        self._scope_names = read_scope_names(db, self.visibility)
        self._collection_names = dict(db.execute(select(collections.c.id, collections.c.name)).all())

    def read_records[M: ScopedRecord](self, model: type[M], table: Table, rows: Collection[int]) -> dict[int, list[M]]:
        """Return by picture row the typed rows of `table`, which is `annotations` or `picture_metadata`."""
        is_typed = IS_EXPORTED if table is annotations else table.c.source != "file"
        query = select(table).where(table.c.picture.in_(rows), is_typed, self.visibility.build_filter(table))
        records = defaultdict(list)
        for row in self._db.execute(query.order_by(table.c.id)):
            values = {name: getattr(row, name) for name in model.model_fields}
            if row.source.startswith(CALLER):
                values |= {"source": CALLER, "scope": [self._collection_names[row.collection]]}
            else:
                values["scope"] = self._scope_names[row.scope]
            records[row.picture].append(model(**values))
        return records

    def build_orphans(self, removed: Collection[Row[Any]]) -> list[Orphan]:
        """`removed` are rows of `REMOVED_PICTURES`."""
        records = self.read_records(UserAnnotation, annotations, [picture.row for picture in removed])
        return [Orphan(**build_location(picture), annotations=records[picture.row]) for picture in removed]


def build_location(picture: Row[Any]) -> dict[str, Any]:
    """Return the fields that `Orphan` and `PictureRecord` share."""
    location = {"collection": picture.name, "root": shown(picture.root), "path": shown(picture.path)}
    return location | {name: getattr(picture, name) for name in ("id", "page", "width", "height")}
