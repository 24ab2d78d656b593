"""Which pictures a search covers.

Every vector of scores is aligned to a `Members`, which is in order of id. Ids depend on content alone, so sums,
samples and ties come out the same however a library was indexed or sharded.
"""

import hashlib
import os
import re
from collections import deque
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from threading import Lock
from typing import Any

import numpy as np
from cachetools import LRUCache
from numpy.typing import NDArray
from sqlalchemy import Connection, Select, func, select

from inkling_runtime.catalog import Catalog
from inkling_runtime.catalog.columns import changed_after, last_change
from inkling_runtime.catalog.queries import PLACES
from inkling_runtime.catalog.schema import appearances, library, pictures, roots
from inkling_runtime.catalog.sort_dates import read_sort_dates
from inkling_runtime.catalog.visibility import Visibility, get_visibility
from inkling_runtime.packing import pack, unpack

_RECORD = np.dtype([("id", "u8"), ("row", "i4"), ("since", "i8"), ("taken", "M8[s]")])
_ID = re.compile("[0-9a-f]{32}")
STATES_KEPT = 16
PICTURES_A_STATE = 250_000
"""A longer list counts as several, at about 60 bytes a picture."""
ORDERS_KEPT = 3
WORTH_SAVING = 1_000
"""Pictures read from the catalog, at 4 ms a thousand, from which a process leaves the list in a file for the next."""


@dataclass(frozen=True, eq=False)
class Members:
    collections: tuple[int, ...]
    revision: int
    records: NDArray[Any]
    readable: tuple[int, ...] | None = None
    """As in `Visibility`. Callers who may read different collections never share an instance, or a cached stage."""
    token: object = field(default_factory=object)
    """Stands for it in a key, without keeping its records alive."""
    _orders: deque[Any] = field(default_factory=lambda: deque(maxlen=ORDERS_KEPT))

    def __len__(self) -> int:
        return len(self.records)

    @property
    def visibility(self) -> Visibility:
        return Visibility(self.collections, self.readable)

    @property
    def size(self) -> int:
        """Roughly, in bytes, with what is derived from it."""
        return 2 * self.records.nbytes

    @cached_property
    def rows(self) -> NDArray[np.int32]:
        return np.ascontiguousarray(self.records["row"])

    @cached_property
    def _places(self) -> NDArray[np.int32]:
        places = np.full(self.rows.max(initial=0) + 2, -1, np.int32)
        places[self.rows] = np.arange(len(self))
        return places

    @cached_property
    def everything(self) -> NDArray[np.intp]:
        return np.arange(len(self))

    def replace_records(self, revision: int, records: NDArray[Any]) -> Members:
        """Return a new instance with the same collections and visibility."""
        return Members(self.collections, revision, records, self.readable)

    def among(self, ids: Iterable[str]) -> NDArray[np.bool_]:
        """Which members have one of these ids."""
        wanted = np.array([_leading(id) for id in ids if _ID.fullmatch(id)], np.uint64)
        return np.isin(self.records["id"], wanted)

    def places(self, rows: NDArray[np.int32]) -> NDArray[np.int32]:
        """Where each row stands; -1 for one that is no member."""
        return self._places.take(rows, mode="clip")

    def arranging(self, rows: NDArray[np.int32]) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        """The places of those rows that are members, ascending, and where each is among `rows`.

        Scans give the same rows time after time, so the answer for many is kept.
        """
        if len(rows) < len(self) / 8:
            places = self.places(rows).astype(np.intp)
            order = np.argsort(places)[np.count_nonzero(places < 0) :]
            return places[order], order
        for known, arranged in list(self._orders):
            if known is rows or np.array_equal(known, rows):
                return arranged
        sources = np.full(len(self) + 1, -1)
        sources[self.places(rows)] = np.arange(len(rows))
        present = sources[:-1] >= 0
        arranged = self.everything if present.all() else np.flatnonzero(present), sources[:-1][present]
        self._orders.append((rows, arranged))
        return arranged


class Membership:
    """Follows the change log."""

    def __init__(self, catalog: Catalog, indexes: Path) -> None:
        self._catalog, self._folder = catalog, indexes / "members-v2"
        self._latest: LRUCache[Visibility, Members] = LRUCache(STATES_KEPT)
        self._earlier: LRUCache[tuple[Visibility, int], Members] = LRUCache(STATES_KEPT, _states)
        self._lock = Lock()

    def latest(self, collections: tuple[int, ...]) -> Members:
        with self._lock, self._catalog.read() as db:
            revision = db.execute(select(library.c.revision)).scalar_one()
            visibility = Visibility(collections, get_visibility(db).readable)
            if (known := self._latest.get(visibility)) is None:
                known = self._first(db, Members(collections, revision, np.empty(0, _RECORD), visibility.readable))
            elif known.revision != revision:
                known = known.replace_records(revision, _caught_up(db, known)[0])
            self._latest[visibility] = known
            return known

    def _first(self, db: Connection, empty: Members) -> Members:
        """Fill `empty` through a file, which may be deleted at any time."""
        file = self._folder / hashlib.sha256(repr(empty.visibility).encode()).hexdigest()[:32]
        if (saved := _saved(db, file, empty)) is not None:
            records, read = _caught_up(db, saved)
        else:
            records = _read(db, empty)
            read = len(records)
        if read >= WORTH_SAVING:
            logged = last_change(db)
            with suppress(OSError):
                self._folder.mkdir(parents=True, exist_ok=True)
                draft = file.with_suffix(f".{os.getpid()}")
                draft.write_bytes(pack([logged, records.tobytes()]))
                draft.replace(file)
        return empty.replace_records(empty.revision, records)

    def at(self, latest: Members, revision: int | None) -> Members:
        """The pictures that were there at `revision`. Some may have gone since."""
        revision = latest.revision if revision is None else min(revision, latest.revision)
        key = latest.visibility, revision
        with self._lock:
            if key not in self._earlier:
                self._earlier[key] = (
                    latest
                    if revision == latest.revision
                    else latest.replace_records(revision, latest.records[latest.records["since"] <= revision])
                )
            return self._earlier[key]


def _states(members: Members) -> int:
    return min(1 + len(members) // PICTURES_A_STATE, STATES_KEPT // 2)


def _leading(id: str) -> int:
    return int(id[:16], 16)


def _read(db: Connection, members: Members, rows: Select | None = None) -> NDArray[Any]:
    """Return the current records for the collections and visibility of `members`, optionally only among `rows`."""
    query = (
        select(pictures.c.id, pictures.c.row, func.min(appearances.c.since))
        .select_from(PLACES.join(pictures))
        .where(roots.c.collection.in_(members.collections))
        .group_by(pictures.c.row)
    )
    found = db.execute(query if rows is None else query.where(pictures.c.row.in_(rows)))
    records = np.fromiter(((_leading(name), row, since, None) for name, row, since in found), _RECORD)
    dated_rows, seconds = read_sort_dates(db, members.visibility, rows)
    dates = np.full(dated_rows.max(initial=0) + 2, np.datetime64("NaT", "s"))
    dates[dated_rows] = seconds.astype("M8[s]")
    records["taken"] = dates.take(records["row"], mode="clip")
    return records[np.argsort(records["id"])]


def _saved(db: Connection, file: Path, empty: Members) -> Members | None:
    """A catalog that was restored from a backup does not know the revision at which a later file was saved."""
    with suppress(OSError, ValueError):
        revision, records = unpack(file.read_bytes())
        if last_change(db, revision) == revision:
            return empty.replace_records(revision, np.frombuffer(records, _RECORD))
    return None


def _caught_up(db: Connection, known: Members) -> tuple[NDArray[Any], int]:
    """The records now, and how many changes there have been."""
    touched = changed_after(known.revision)
    stale = known.places(np.fromiter(db.scalars(touched), np.int32))
    if not len(stale):
        return known.records, 0
    kept = np.delete(known.records, stale[stale >= 0])
    fresh = _read(db, known, touched)
    return np.insert(kept, np.searchsorted(kept["id"], fresh["id"]), fresh), len(stale)
