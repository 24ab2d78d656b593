"""Which fields the annotations have, and the keywords among them."""

from collections import defaultdict
from collections.abc import Collection, Iterator

from sqlalchemy import ColumnElement, Connection, bindparam, func, select

from inkling.keyword_syntax import is_keyword_field, list_annotation_keywords
from inkling_runtime.catalog.queries import ASSERTED, chunks
from inkling_runtime.catalog.schema import annotations
from inkling_runtime.catalog.visibility import Visibility


def list_fields(db: Connection) -> Iterator[tuple[str, str]]:
    """Yield each distinct (source, field), visible or not, by a skip scan. DISTINCT would read the whole index."""

    def list_values(column: ColumnElement[str], *conditions: ColumnElement[bool]) -> Iterator[str]:
        minimum = select(func.min(column)).where(*conditions)
        value = db.scalar(minimum)
        while value is not None:
            yield value
            value = db.scalar(minimum.where(column > value))

    for source in list_values(annotations.c.source):
        yield from ((source, field) for field in list_values(annotations.c.field, annotations.c.source == source))


def build_keyword_filter(db: Connection, visibility: Visibility) -> ColumnElement[bool]:
    """Return the SQL condition for the visible annotations that hold keywords."""
    fields = sorted({field for _, field in list_fields(db) if is_keyword_field(field)})
    return annotations.c.field.in_(fields) & visibility.build_filter()


def read_keywords(db: Connection, rows: Collection[int], visibility: Visibility) -> dict[int, set[str]]:
    """Return the visible keywords by picture row, without suggestions and dismissals. Rows with none are absent."""
    query = select(*annotations.c["picture", "source", "field", "text"])
    query = query.where(annotations.c.picture.in_(bindparam("rows", expanding=True)))
    query = query.where(ASSERTED, build_keyword_filter(db, visibility))
    keywords = defaultdict(set)
    for chunk in chunks(sorted(rows)):
        for row, source, field, text in db.execute(query, {"rows": chunk}).all():
            keywords[row].update(list_annotation_keywords(source, field, text))
    return dict(keywords)
