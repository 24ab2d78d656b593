"""A column of the catalog's strings, digested: in memory from the first filter that asks, and kept current."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from threading import Lock
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import ColumnElement, Connection, Select

from inkling_orchestrator.filters.folding import fold
from inkling_runtime.catalog import columns
from inkling_runtime.catalog.columns import BETWEEN, Integers, changed_after, last_change

MOST_PIECES = 256
"""Each change adds a piece. Past this many, all is read afresh."""


class Followed[T]:
    """The query's columns are the string, the picture's row, and any more numbers for `digest`; see `strings`."""

    def __init__(self, query: Select, by: ColumnElement[int], digest: Callable[..., T]) -> None:
        self._query, self._by, self._digest = query, by, digest
        self._pieces: list[tuple[NDArray[np.int32], T]] = []  # a row is 0 where the string has gone
        self._revision = 0
        self._lock = Lock()

    def rows(self, db: Connection, meets: Callable[[T], NDArray[np.bool_]]) -> Integers:
        with self._lock:
            if (latest := last_change(db)) > self._revision:
                self._pieces, self._revision = self._caught_up(db), latest
            pieces = self._pieces
        return np.concatenate([np.empty(0, np.int64), *(rows[meets(digested)] for rows, digested in pieces)])

    def _caught_up(self, db: Connection) -> list[tuple[NDArray[np.int32], T]]:
        def digested(piece: tuple[str, list[Integers]]) -> tuple[NDArray[np.int32], T]:
            joined, (rows, *others) = piece
            return rows.astype(np.int32), self._digest(joined.split(BETWEEN), *others)

        if self._revision and len(self._pieces) < MOST_PIECES:
            [touched] = columns.integers(db, changed := changed_after(self._revision))
            kept = [(rows * ~np.isin(rows, touched), each) for rows, each in self._pieces]
            read = columns.strings(db, self._query.where(self._query.selected_columns[1].in_(changed)))
        else:
            kept, read = [], columns.strings(db, self._query, self._by)
        with ThreadPoolExecutor(1) as aside:  # one piece is digested while the database joins the next
            return [*kept, *aside.map(digested, read)]


def folded(texts: list[str]) -> NDArray[Any]:
    return np.strings.strip(np.array(fold(BETWEEN.join(texts)).split(BETWEEN), np.dtypes.StringDType()), " ")
