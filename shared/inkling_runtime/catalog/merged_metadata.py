"""A picture's date, rating and position, merged over the visible rows of `picture_metadata`."""

from collections.abc import Collection
from datetime import datetime, time
from functools import lru_cache
from itertools import batched
from typing import NamedTuple

from sqlalchemy import Connection, Select, bindparam, select

from inkling.dates import DatePrecision, DateRange
from inkling_runtime.catalog.schema import CHUNK, picture_metadata
from inkling_runtime.catalog.visibility import QUERY_CACHE_SIZE, Visibility


class PictureMetadata(NamedTuple):
    earliest: datetime | None = None
    """The date range from the picture's files. Imported dates are excluded."""
    latest: datetime | None = None
    rating: int | None = None
    latitude: float | None = None
    longitude: float | None = None

    @property
    def precision(self) -> DatePrecision | None:
        """The unit that the date range spans; None for an instant or without a date."""
        if not self.earliest or not self.latest or self.earliest == self.latest:
            return None
        if self.earliest.month != self.latest.month:
            return "year"
        return "day" if self.earliest.day == self.latest.day else "month"


def build_date_values(days: DateRange) -> dict[str, datetime | None]:
    """Return the date columns of `picture_metadata` for a range of whole `days`."""
    return {
        "earliest": datetime.combine(days.earliest, time.min) if days.earliest else None,
        "latest": datetime.combine(days.latest, time(23, 59, 59)) if days.latest else None,
        "sort_date": days.midpoint,
    }


@lru_cache(QUERY_CACHE_SIZE)
def _build_file_metadata_query(visibility: Visibility) -> Select:
    table = picture_metadata
    query = select(table.c.picture, *table.c[PictureMetadata._fields])
    query = query.where(table.c.picture.in_(bindparam("rows", expanding=True)), table.c.source == "file")
    return query.where(visibility.build_filter(table)).order_by(table.c.collection)


def read_file_metadata(db: Connection, rows: Collection[int], visibility: Visibility) -> dict[int, PictureMetadata]:
    """Return the merged metadata by picture row. Each value is from the oldest collection that has it.

    A row without visible metadata is absent.
    """
    query = _build_file_metadata_query(visibility)
    merged: dict[int, PictureMetadata] = {}
    for chunk in batched(rows, CHUNK, strict=False):
        for row, *values in db.execute(query, {"rows": chunk}):
            pairs = zip(merged.get(row, values), values, strict=True)
            merged[row] = PictureMetadata._make(fallback if value is None else value for value, fallback in pairs)
    return merged
