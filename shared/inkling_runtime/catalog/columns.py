"""Whole columns of the catalog as arrays. The database joins each into one string, which is several times quicker to
read than a million rows."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import ColumnElement, Connection, LargeBinary, Select, Text, cast, func, literal, select

from inkling.text_decoding import decode_path
from inkling_runtime.catalog.schema import changes

Integers = NDArray[np.int64]

BETWEEN = "\0"
"""Parts the strings of a column. Neither a path nor a stored text can hold it, but nor can the databases join by it."""
_BETWEEN_TEXTS = "\x01"
_BETWEEN_PATHS = b"\n//\n"
"""No file's path has two slashes in a row, and no URL has a line break."""
PIECE = 100_000
"""Rows whose strings are read at once. It bounds the memory."""


def integers(db: Connection, query: Select) -> list[Integers]:
    """An array for each column, all in the same order, which may be any. None may be null."""
    return list(map(_parsed, db.execute(select(*map(_joined, query.subquery().c))).one()))


def strings(
    db: Connection, query: Select, by: ColumnElement[int] | None = None
) -> Iterator[tuple[str, list[Integers]]]:
    """The first column, of texts or paths, with `BETWEEN` between them, and the others as `integers`.

    They come in pieces, which are ranges of the indexed column `by`; all at once without it.
    """
    pieces = [query]
    if by is not None:
        starts = range(0, (db.scalar(select(func.max(by))) or 0) + 1, PIECE)
        pieces = [query.where(by.between(start, start + PIECE - 1)) for start in starts]
    for piece in pieces:
        first, *others = piece.subquery().c
        if isinstance(first.type, LargeBinary):
            join = func.group_concat if db.dialect.name == "sqlite" else func.string_agg
            whole: Any = cast(join(first, literal(_BETWEEN_PATHS, LargeBinary)), LargeBinary)
        else:
            whole = func.aggregate_strings(func.replace(first, _BETWEEN_TEXTS, " "), _BETWEEN_TEXTS)
        joined, *numbers = db.execute(select(whole, *map(_joined, others))).one()
        if isinstance(joined, bytes):
            yield _decode_paths(joined), list(map(_parsed, numbers))
        elif joined is not None:
            yield joined.replace(BETWEEN, " ").replace(_BETWEEN_TEXTS, BETWEEN), list(map(_parsed, numbers))


def numbered(values: list[str]) -> tuple[list[str], NDArray[np.int32]]:
    """The distinct values, and which of them each is."""
    numbers = {value: number for number, value in enumerate(dict.fromkeys(values))}
    return list(numbers), np.fromiter(map(numbers.get, values), np.int32, len(values))


def changed_after(revision: int) -> Select:
    """The pictures whose files or annotations have changed since; some more than once."""
    return select(changes.c.picture).where(changes.c.revision > revision)


def last_change(db: Connection, upto: int | None = None) -> int:
    """The revision of the latest logged change, or 0.

    Whoever has followed the log `upto` a change, and is given another, has a catalog that was restored from a backup.
    """
    latest = select(func.coalesce(func.max(changes.c.revision), 0))
    return db.execute(latest if upto is None else latest.where(changes.c.revision <= upto)).scalar_one()


def _decode_paths(joined: bytes) -> str:
    if joined.isascii():
        return joined.replace(_BETWEEN_PATHS, BETWEEN.encode()).decode()
    return BETWEEN.join(map(decode_path, joined.split(_BETWEEN_PATHS)))


def _joined(column: ColumnElement[Any]) -> ColumnElement[str]:
    return func.aggregate_strings(cast(column, Text), ",")


def _parsed(joined: str | None) -> Integers:
    return np.fromstring(joined, np.int64, sep=",") if joined else np.empty(0, np.int64)
