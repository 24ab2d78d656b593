"""What the overview reads from the catalog."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Column, Connection, Select, bindparam, select

from inkling_runtime.catalog.models import ModelSelection
from inkling_runtime.catalog.queries import PLACES, chunks, shown, stored_parts
from inkling_runtime.catalog.schema import files, pictures, roots
from inkling_runtime.modes.encoded import EMBEDDING

COLOURS = "color-histogram-v1"
"""The colour mode's roots of each colour's share, for libraries that have been indexed without the model."""


class Described(NamedTuple):
    rows: NDArray[np.int32]
    codes: NDArray[Any]
    by_colour: bool


class Listing(NamedTuple):
    id: str
    paths: list[str]


def described(db: Connection, rows: Sequence[int], models: ModelSelection) -> Described:
    """The pictures that have an embedding; or, if most have none, those that have colours."""
    embedded = Described(*_codes(db, EMBEDDING.bind(models).key, "codes", rows), by_colour=False)
    if 2 * len(embedded.rows) >= len(rows):
        return embedded
    coloured = Described(*_codes(db, COLOURS, "roots", rows), by_colour=True)
    return max(embedded, coloured, key=lambda each: len(each.rows))


def _codes(db: Connection, key: str, part: str, rows: Sequence[int]) -> tuple[NDArray[np.int32], NDArray[Any]]:
    """In the order of `rows`. They are read in their own order, which is much quicker, straight into their places."""
    place_of = {row: place for place, row in enumerate(rows)}
    known, codes = np.zeros(len(rows), np.bool_), None
    for some in chunks(sorted(rows)):
        for row, parts in stored_parts(db, key, some).items():
            if codes is None:
                codes = np.empty((len(rows), *parts[part].shape), parts[part].dtype)
            known[place_of[row]], codes[place_of[row]] = True, parts[part]
    if codes is None:
        return np.empty(0, np.int32), np.empty(0)
    return np.array(rows, np.int32)[known], codes if known.all() else codes[known]


def listings(db: Connection, rows: Sequence[int], collections: Sequence[int]) -> dict[int, Listing]:
    """By row, for the pictures that are still in these collections."""
    query = select(pictures.c.row, pictures.c.id, files.c.path, roots.c.collection).select_from(PLACES.join(pictures))
    found: dict[int, Listing] = {}
    for row, name, path, collection in _of_rows(db, query, pictures.c.row, rows):
        if collection in collections:  # in SQL, this tempts SQLite to walk all files for each chunk
            found.setdefault(row, Listing(name, [])).paths.append(shown(path))
    return found


def _of_rows(db: Connection, query: Select[Any], column: Column[int], rows: Sequence[int]) -> Iterator[Any]:
    query = query.where(column.in_(bindparam("rows", expanding=True)))
    for some in chunks(sorted(rows)):
        yield from db.execute(query, {"rows": some}).all()
