"""The dates by which pictures are sorted, as arrays."""

import numpy as np
from sqlalchemy import BigInteger, Connection, Select, case, cast, extract, select

from inkling_runtime.catalog.columns import Integers, integers
from inkling_runtime.catalog.schema import picture_metadata
from inkling_runtime.catalog.visibility import Visibility

_FIRST_NON_FILE_RANK = 2**31


def read_sort_dates(db: Connection, visibility: Visibility, rows: Select | None = None) -> tuple[Integers, Integers]:
    """Return the distinct rows of the dated pictures, optionally only among `rows`, and their seconds since 1970.

    A date from a file precedes one from an import or a caller. Among files, the oldest collection wins.
    """
    table = picture_metadata
    rank = case(
        (table.c.source == "file", table.c.collection), else_=cast(table.c.id, BigInteger) + _FIRST_NON_FILE_RANK
    )
    seconds = cast(extract("epoch", table.c.sort_date), BigInteger)
    query = select(table.c.picture, seconds.label("seconds"), rank.label("rank"))
    query = query.where(table.c.sort_date.is_not(None), visibility.build_filter(table))
    pictures, dates, ranks = integers(db, query if rows is None else query.where(table.c.picture.in_(rows)))
    best_ranks = np.full(pictures.max(initial=0) + 1, np.iinfo(np.int64).max)
    np.minimum.at(best_ranks, pictures, ranks)
    is_best = ranks == best_ranks[pictures]
    return pictures[is_best], dates[is_best]
