"""The scope in which a request stores typed data, and the stored data that it may change."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from typing import Any

from sqlalchemy import ColumnElement, Connection, bindparam, select, true

from inkling.errors import Forbidden
from inkling_runtime import rights
from inkling_runtime.catalog.queries import PLACES, chunks, find_collections
from inkling_runtime.catalog.schema import annotations, appearances, collections, grants, roots, users
from inkling_runtime.catalog.visibility import get_or_create_scope, get_visibility, read_scopes

_ROWS: Any = bindparam("rows", expanding=True)
_COLLECTIONS_QUERY = (
    select(appearances.c.picture, roots.c.collection).select_from(PLACES).where(appearances.c.picture.in_(_ROWS))
)


class ScopeResolver:
    """For one request of the current caller, inside one `Catalog.change`.

    `scope_names` is the request's `scope` field. If it is given, the request reads and writes that scope alone. If it
    is None, new data gets all readable collections that contain the picture, which is the most private choice, and
    all visible data is editable whose scope includes a collection that the caller may manage.
    """

    def __init__(self, db: Connection, scope_names: Sequence[str] | None = None) -> None:
        self._db = db
        self.visibility = get_visibility(db)
        self._scopes = read_scopes(db, self.visibility)
        self._scope_ids = {ids: scope for scope, ids in self._scopes.items()}
        readable = self.visibility.readable
        ids_by_name = {row.name: row.id for row in db.execute(select(collections))}
        self._managed = {id for name, id in ids_by_name.items() if rights.may_use(name)}
        self._readable = set(ids_by_name.values() if readable is None else readable)
        self._requested: frozenset[int] | None = None
        if scope_names is not None:
            find_collections(db, [name for name in scope_names if ids_by_name.get(name) not in self._readable])
            self._requested = frozenset(ids_by_name[name] for name in scope_names)
            if self._requested.isdisjoint(self._managed):
                raise Forbidden(f"scope: you have no right to manage {', '.join(scope_names)}")

    def resolve_scopes(self, rows: Collection[int]) -> dict[int, int]:
        """Return the scope id for new data, by picture row, for the `rows` that are in a readable collection."""
        containing = defaultdict(set)
        for chunk in chunks(rows):
            for row, collection in self._db.execute(_COLLECTIONS_QUERY, {"rows": chunk}):
                if collection in self._readable:
                    containing[row].add(collection)
        return {row: self._get_scope_id(self._requested or frozenset(ids)) for row, ids in containing.items()}

    def combine_scopes(self, scope_ids: Iterable[int | None]) -> int | None:
        """Return the scope that only callers who see all of the visible `scope_ids` can see."""
        members: set[int] = set()
        for scope in scope_ids:
            if scope is None:
                return None
            members |= self._scopes[scope]
        return self._get_scope_id(frozenset(members))

    def is_editable(self, scope: int | None) -> bool:
        """Return whether this request may change or delete typed data whose scope id is `scope`."""
        if self._requested is not None:
            return scope is not None and self._scopes.get(scope) == self._requested
        if self.visibility.readable is None:
            return True
        return scope in self._scopes and not self._scopes[scope].isdisjoint(self._managed)

    def build_editable_filter(self) -> ColumnElement[bool]:
        """Return `is_editable` as an SQL condition on `annotations`."""
        if self._requested is None and self.visibility.readable is None:
            return true()
        return annotations.c.scope.in_([scope for scope in self._scopes if self.is_editable(scope)])

    def would_lose_readers(self, old_scope: int | None, new_scope: int) -> bool:
        """Return whether an account that sees the picture and data in `old_scope` may not read `new_scope`."""
        if old_scope is None:
            return False
        granted = defaultdict(set)
        for user, collection in self._db.execute(
            select(*grants.c["user", "collection"]).join(users).where(~users.c.admin)
        ):
            granted[user].add(collection)
        old, new = self._scopes[old_scope], self._scopes[new_scope]
        return any(old <= ids and not new.isdisjoint(ids) and not new <= ids for ids in granted.values())

    def _get_scope_id(self, collection_ids: frozenset[int]) -> int:
        if collection_ids not in self._scope_ids:
            scope = self._scope_ids[collection_ids] = get_or_create_scope(self._db, collection_ids)
            self._scopes[scope] = collection_ids
        return self._scope_ids[collection_ids]
