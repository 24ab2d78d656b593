"""Corrects imported cells and callers' fields from their stored text, and counts videos and PDFs.

Earlier formats parsed a cell as a number at query time, read a spreadsheet's serial number as a year, and decoded
every CSV file that was not UTF-8 as Windows-1252. File metadata is corrected by the next scan instead.
"""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime, time
from typing import Any

import sqlalchemy as sa
from alembic import op

from inkling.date_fields import has_serial_dates, has_short_years, is_bare_number
from inkling.number_parsing import AmbiguousNumberError, infer_decimal_separator, parse_number
from inkling.text_decoding import detect_encoding

revision = "0006"
down_revision = "0005"

_VIDEO_EXTENSIONS = b"3g2 3gp avi divx flv insv lrv m2t m2ts m4v mkv mov mp4 mpeg mpg mts mxf ogv qt vob webm wmv"
_MEDIA_BY_EXTENSION = {b"pdf": "pdf"} | dict.fromkeys(_VIDEO_EXTENSIONS.split(), "video")
# No Western word has four accented letters in a row. Cyrillic, Greek, Hebrew or Arabic read as Windows-1252 does.
_MISDECODED_WORD = re.compile("[\xc0-\xff]{4}")


def upgrade() -> None:
    db = op.get_bind()
    tables = sa.MetaData()
    tables.reflect(db, only=["annotations", "picture_metadata", "files"])
    annotations = tables.tables["annotations"]
    is_cell = (annotations.c.source == "import") | (
        annotations.c.source.like("caller:%") & (annotations.c.field != "ref")
    )
    for source, field in db.execute(
        sa.select(annotations.c.source, annotations.c.field).where(is_cell).distinct()
    ).all():
        query = sa.select(*annotations.c["id", "picture", "scope", "text", "earliest", "latest"])
        cells = db.execute(query.where(annotations.c.source == source, annotations.c.field == field)).all()
        for scope in {cell.scope for cell in cells}:
            column = [cell for cell in cells if cell.scope == scope]
            _fill_numbers(db, annotations, column, is_imported=source == "import")
            _clear_serial_numbers(db, tables, source, field, column)
            if source == "import":
                _repair_encoding(db, annotations, field, column)
    _mark_unsupported_files(db, tables.tables["files"])


def _update_rows(db: sa.Connection, table: sa.Table, records: list[dict[str, Any]]) -> None:
    """Each of `records` has a `row_id` and the new values."""
    if records:
        db.execute(table.update().where(table.c.id == sa.bindparam("row_id")), records)


def _fill_numbers(db: sa.Connection, annotations: sa.Table, cells: Sequence[Any], *, is_imported: bool) -> None:
    undated = [cell for cell in cells if not (cell.earliest or cell.latest)]
    separator = infer_decimal_separator({cell.text for cell in undated}) if is_imported else "."
    records = []
    for cell in undated:
        with suppress(AmbiguousNumberError):
            if (number := parse_number(cell.text, separator)) is not None:
                records.append({"row_id": cell.id, "number": number})
    _update_rows(db, annotations, records)


def _clear_serial_numbers(
    db: sa.Connection, tables: sa.MetaData, source: str, field: str, cells: Sequence[Any]
) -> None:
    texts = [cell.text for cell in cells]
    serials = [cell for cell in cells if cell.earliest and is_bare_number(cell.text)]
    if not has_serial_dates(texts):
        serials = [] if has_short_years(field, texts) else [cell for cell in serials if cell.earliest.year < 1000]
    records = [{"row_id": cell.id, "earliest": None, "latest": None} for cell in serials]
    _update_rows(db, tables.tables["annotations"], records)
    dates = tables.tables["picture_metadata"]
    for cell in serials:
        earliest = datetime.combine(cell.earliest, time.min)
        db.execute(dates.delete().filter_by(picture=cell.picture, source=source, earliest=earliest))


def _repair_encoding(db: sa.Connection, annotations: sa.Table, field: str, cells: Sequence[Any]) -> None:
    originals = {}
    for text in {field, *(cell.text for cell in cells)}:
        if _MISDECODED_WORD.search(text):
            with suppress(UnicodeEncodeError):
                originals[text] = text.encode("cp1252")
    encoding = detect_encoding(b"\n".join(sorted(originals.values())))
    repaired = {text: data.decode(encoding, "replace") for text, data in originals.items()}
    records = [
        {"row_id": cell.id, "field": repaired.get(field, field), "text": repaired.get(cell.text, cell.text)}
        for cell in cells
        if field in repaired or cell.text in repaired
    ]
    _update_rows(db, annotations, records)


def _mark_unsupported_files(db: sa.Connection, files: sa.Table) -> None:
    query = sa.select(files.c.id, files.c.path).where(files.c.digest.is_(None), files.c.skipped.is_(None))
    records = [
        {"row_id": id, "unsupported": media}
        for id, path in db.execute(query)
        if (media := _MEDIA_BY_EXTENSION.get(path.rpartition(b".")[2].lower()))
    ]
    _update_rows(db, files, records)
