"""Which rows of `annotations` and `picture_metadata` the current caller may read.

A row has a `collection` or a `scope`:

- Data from files, web sites and callers' fields has a `collection`. It counts where that collection is queried.
- Typed and imported data has a `scope`, which is a set of collections. It follows the picture into any collection, and
  is visible to callers who may read every collection of the scope. The machine's owner therefore always sees it.

A row with neither is visible only to callers with access to all collections, unless it is text read from the pixels.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable
from typing import NamedTuple

from sqlalchemy import ColumnElement, Connection, FromClause, select, true

from inkling_runtime import rights
from inkling_runtime.catalog.schema import annotations, collections, grants, scope_collections, scopes

OCR_FIELD = "text in the picture"
"""The annotation field of text that a descriptor has read from the pixels."""
QUERY_CACHE_SIZE = 64
"""Statements kept per visibility, where building one would take longer than running it."""


class Visibility(NamedTuple):
    """Hashable: every cache of data derived from annotations or picture metadata has this in its key."""

    collections: tuple[int, ...] | None
    """Sorted ids of the queried collections; None for all."""
    readable: tuple[int, ...] | None
    """Sorted ids of the collections that the caller may read; None for all."""

    def build_filter(self, table: FromClause = annotations) -> ColumnElement[bool]:
        """Return the SQL condition for the visible rows of `table`: `annotations` or `picture_metadata`."""
        queried = self.readable if self.collections is None else self.collections
        if queried is None:
            return true()
        # "+ 0" keeps the planner from choosing an index on `collection` over the one on `picture`.
        in_queried = (table.c.collection + 0).in_(queried)
        if self.readable is None:
            return in_queried | table.c.collection.is_(None)
        condition = in_queried | table.c.scope.in_(select(scopes.c.id).where(self.build_scope_filter()))
        if "field" in table.c:
            condition |= table.c.collection.is_(None) & table.c.scope.is_(None) & (table.c.field == OCR_FIELD)
        return condition

    def build_scope_filter(self) -> ColumnElement[bool]:
        """Return the SQL condition for the visible rows of `scopes`."""
        if self.readable is None:
            return true()
        hidden = select(scope_collections.c.scope).where(scope_collections.c.collection.not_in(self.readable))
        return scopes.c.id.not_in(hidden)


UNRESTRICTED = Visibility(None, None)
"""For maintenance code whose results reach no caller."""


def get_visibility(db: Connection, collection_ids: Iterable[int] | None = None) -> Visibility:
    """Return the current caller's visibility in `collection_ids`, or in all readable collections if that is None."""
    queried = None if collection_ids is None else tuple(sorted(set(collection_ids)))
    if (allowed := rights.allowed()) is None:
        return Visibility(queried, None)
    # `allowed` lacks the read-only collections during a request that needs the right to manage.
    granted = select(grants.c.collection).where(grants.c.user == (rights.user() or ""))
    query = select(collections.c.id).where(collections.c.name.in_(allowed) | collections.c.id.in_(granted))
    readable = tuple(sorted(db.scalars(query)))
    return Visibility(None if queried is None else tuple(id for id in queried if id in readable), readable)


def read_scopes(db: Connection, visibility: Visibility = UNRESTRICTED) -> dict[int, frozenset[int]]:
    """Return the collection ids of each visible scope, by scope id."""
    members = defaultdict(set)
    query = select(scope_collections).join(scopes).where(visibility.build_scope_filter())
    for scope, collection in db.execute(query):
        members[scope].add(collection)
    return {scope: frozenset(ids) for scope, ids in members.items()}


def read_scope_names(db: Connection, visibility: Visibility) -> dict[int | None, list[str]]:
    """Return the sorted collection names of each visible scope, by scope id. None maps to an empty list."""
    names = dict(db.execute(select(collections.c.id, collections.c.name)).all())
    return {None: []} | {scope: sorted(names[id] for id in ids) for scope, ids in read_scopes(db, visibility).items()}


def get_or_create_scope(db: Connection, collection_ids: Collection[int]) -> int:
    """Return the id of the scope of exactly `collection_ids`. `db` must belong to a `Catalog.change`."""
    if not (ids := sorted(set(collection_ids))):
        raise ValueError("collection_ids is empty; such a scope would be visible to every caller")
    key = ",".join(map(str, ids))
    if (scope := db.scalar(select(scopes.c.id).filter_by(key=key))) is None:
        scope = db.execute(scopes.insert().returning(scopes.c.id), {"key": key}).scalar_one()
        db.execute(scope_collections.insert(), [{"scope": scope, "collection": id} for id in ids])
    return scope
