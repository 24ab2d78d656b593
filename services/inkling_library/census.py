"""Who is in which collection, and who has which descriptor: in memory, and kept current from the change logs.

The page asks for counts every second and pages through the whole library, which is too often for SQL to count or
sort a million pictures.
"""

from collections.abc import Collection, Sequence
from concurrent.futures import Executor
from functools import partial
from threading import Lock
from typing import Any, NamedTuple

import numpy as np
from cachetools import LRUCache
from numpy.typing import NDArray
from sqlalchemy import Connection, Select, func, select

from inkling_runtime.catalog import Catalog
from inkling_runtime.catalog.columns import Integers, changed_after, integers
from inkling_runtime.catalog.models import strip_key_suffix
from inkling_runtime.catalog.queries import PLACES
from inkling_runtime.catalog.schema import appearances, descriptors, erasures, library, pictures, roots
from inkling_runtime.catalog.sort_dates import read_sort_dates
from inkling_runtime.catalog.visibility import Visibility, get_visibility

Flags = NDArray[np.bool_]

UNDATED = np.iinfo(np.int64).min
"""Sorts below any date."""
DATE_ORDER_CACHE_SIZE = 4
"""Each takes 16 bytes per picture."""


class _DateOrder(NamedTuple):
    revision: int
    seconds: Integers
    """By row."""
    order: NDArray[np.intp]


class Census:
    """Its arrays are indexed by row. Each is brought up to date when it is needed."""

    def __init__(self, catalog: Catalog, compute: Executor) -> None:
        self._catalog, self._compute = catalog, compute
        self._lock = Lock()
        self._revision = self._size = 0
        self._members: dict[int, Flags] = {}
        self._described: dict[str, tuple[int, Flags]] = {}
        self._date_orders: LRUCache[Visibility, _DateOrder] = LRUCache(DATE_ORDER_CACHE_SIZE)

    def counts(self, collections: Sequence[int], needs: Sequence[Collection[str]]) -> list[list[int]]:
        """For each collection, how many of its pictures have all of each set of descriptors."""
        with self._lock, self._catalog.read() as db:
            self._catch_up(db)
            self._describe(db, {key for keys in needs for key in keys})
            having = [np.logical_and.reduce([self._described[key][1] for key in keys]) for keys in needs]
            members = (self._in_any([collection]) for collection in collections)
            return [[int(np.count_nonzero(each & has)) for has in having] for each in members]

    def newest_first(self, collections: Sequence[int]) -> NDArray[np.intp]:
        """Rows by date taken, then the undated; the latest to be indexed leads among equals."""
        with self._lock, self._catalog.read() as db:
            self._catch_up(db)
            order = self._sort_by_date(db, get_visibility(db, collections))
            return order[self._in_any(collections)[order]]

    def _in_any(self, collections: Sequence[int]) -> Flags:
        found = np.zeros(self._size, np.bool_)
        for collection in self._members.keys() & set(collections):
            found |= self._members[collection]
        return found

    def _catch_up(self, db: Connection) -> None:
        if (revision := db.execute(select(library.c.revision)).scalar_one()) == self._revision:
            return
        self._size = max(self._size, (db.scalar(select(func.max(pictures.c.row))) or 0) + 1)
        places = select(appearances.c.picture, roots.c.collection).select_from(PLACES)
        stale, (rows, collections) = self._changed(db, self._revision, places)
        for collection in self._members.keys() | set(np.flatnonzero(np.bincount(collections)).tolist()):
            members = self._members[collection] = self._grown(self._members.get(collection, np.zeros(0, np.bool_)))
            members[stale], members[rows[collections == collection]] = False, True
        self._revision = revision

    def _sort_by_date(self, db: Connection, visibility: Visibility) -> NDArray[np.intp]:
        cached = self._date_orders.get(visibility) or _DateOrder(0, np.zeros(0, np.int64), np.zeros(0, np.intp))
        if cached.revision == self._revision:
            return cached.order
        changed = changed_after(cached.revision) if cached.revision else None
        seconds = self._grown(cached.seconds, UNDATED)
        if changed is not None:
            [stale] = integers(db, changed)
            seconds[stale[stale < self._size]] = UNDATED
        rows, dates = read_sort_dates(db, visibility, changed)
        seconds[rows] = dates
        order = cached.order if np.array_equal(cached.seconds, seconds) else np.argsort(seconds, kind="stable")[::-1]
        self._date_orders[visibility] = _DateOrder(self._revision, seconds, order)
        return order

    def _changed(self, db: Connection, after: int, query: Select) -> tuple[Integers, list[Integers]]:
        """The rows that have changed since, and what a query, whose first column is the row, now says of them."""
        if not after:
            return np.empty(0, np.int64), integers(db, query)
        [stale] = integers(db, changed := changed_after(after))
        return stale[stale < self._size], integers(db, query.where(query.selected_columns[0].in_(changed)))

    def _describe(self, db: Connection, keys: set[str]) -> None:
        erased: dict[str, int] = dict(db.execute(select(erasures.c.key, erasures.c.revision)).all())
        behind = [key for key in keys if self._described.get(key, (-1,))[0] != self._revision]
        afresh = [key for key in behind if self._described.get(key, (-1,))[0] < erased.get(strip_key_suffix(key), 0)]
        for key in set(behind) - set(afresh):
            after, having = self._described[key]
            having = self._grown(having)
            having[integers(db, self._with(key).where(descriptors.c.revision > after))[0]] = True
            self._described[key] = self._revision, having
        if afresh:
            total = db.execute(select(func.count()).select_from(pictures)).scalar_one()
            read = self._compute.map(partial(self._all_having, total=total), afresh)
            self._described |= {key: (self._revision, having) for key, having in zip(afresh, read, strict=True)}

    def _all_having(self, key: str, total: int) -> Flags:
        """Most often all pictures have it, and counting them is several times quicker than listing them."""
        with self._catalog.read() as db:
            having = np.full(self._size, db.scalar(self._with(key).with_only_columns(func.count())) == total)
            if not having.all():
                having[integers(db, self._with(key))[0]] = True
        return having

    def _with(self, key: str) -> Select:
        return select(descriptors.c.picture).where(descriptors.c.key == key, descriptors.c.revision <= self._revision)

    def _grown(self, array: NDArray[Any], filling: int = 0) -> NDArray[Any]:
        return np.pad(array, (0, self._size - len(array)), constant_values=filling)
