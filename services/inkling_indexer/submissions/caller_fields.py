"""Stores the ids and fields that programs give to the pictures of one collection."""

from collections.abc import Mapping, Sequence
from typing import Any

from sqlalchemy import Connection, select

from inkling.date_fields import is_creation_date_field, parse_date_field
from inkling.dates import DateRange
from inkling.number_parsing import parse_number
from inkling.submissions import REF
from inkling_runtime.catalog.merged_metadata import build_date_values
from inkling_runtime.catalog.queries import caller_of
from inkling_runtime.catalog.schema import annotations, picture_metadata


def store_fields(
    db: Connection, collection: int, rows: Sequence[int], fields: Mapping[str, str], ref: str | None
) -> None:
    """Replace `fields` on the pictures `rows`, add `ref`, and update the date that their fields give them."""
    key = {"source": caller_of(collection), "collection": collection}
    # Selected by source and field, SQLite would read those of every picture.
    query = select(annotations).where(annotations.c.picture.in_(rows)).order_by(annotations.c.id)
    replaced = [each.id for each in db.execute(query) if each.source == key["source"] and each.field in fields]
    db.execute(annotations.delete().where(annotations.c.id.in_(replaced)))
    for field, text in {**fields, **({REF: ref} if ref else {})}.items():
        values = key | {"field": field, "text": text} | ({} if field == REF else _parse_value(field, text))
        db.execute(annotations.insert().values(values), [{"picture": row} for row in rows])

    dates: dict[int, DateRange] = {}
    for each in db.execute(query):
        if each.source == key["source"] and (each.earliest or each.latest) and is_creation_date_field(each.field):
            dates.setdefault(each.picture, DateRange(each.earliest, each.latest))
    db.execute(picture_metadata.delete().filter_by(source=key["source"]).where(picture_metadata.c.picture.in_(rows)))
    if records := [key | {"picture": row} | build_date_values(date) for row, date in dates.items()]:
        db.execute(picture_metadata.insert(), records)


def delete_fields(db: Connection, collection: int, rows: Sequence[int]) -> None:
    for table in (annotations, picture_metadata):
        db.execute(table.delete().filter_by(source=caller_of(collection)).where(table.c.picture.in_(rows)))


def _parse_value(field: str, text: str) -> dict[str, Any]:
    """Return the date range and the number that `text` stands for. Programs write a decimal point."""
    date = parse_date_field(field, text)
    return {"earliest": date and date.earliest, "latest": date and date.latest, "number": parse_number(text, ".")}
