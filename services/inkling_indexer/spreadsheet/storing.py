"""Writes imported cells as annotations. They replace the cells of the same columns from earlier imports."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import batched
from typing import Any

from sqlalchemy import Connection, Row, Table, select

from inkling.dates import DateRange
from inkling_indexer.spreadsheet.table import folded
from inkling_runtime.catalog import Catalog
from inkling_runtime.catalog.merged_metadata import build_date_values
from inkling_runtime.catalog.queries import PLACES, chunks
from inkling_runtime.catalog.schema import annotations, appearances, picture_metadata, roots
from inkling_runtime.catalog.visibility import get_or_create_scope, read_scopes

BATCH_SIZE = 1_000
"""Pictures per transaction, so that other writers never wait long."""


@dataclass(frozen=True, slots=True)
class Cell:
    field: str
    text: str
    date_range: DateRange | None = None
    number: float | None = None


@dataclass(frozen=True)
class _Update:
    """The changes to one picture."""

    obsolete_annotation_ids: list[int]
    cells: list[Cell]
    obsolete_date_ids: list[int]
    date_range: DateRange | None
    """The picture's new imported date, if one is to be inserted."""


class CellWriter:
    """For one import into `collection`. `date_column` is the one of `columns` that dates the pictures."""

    def __init__(self, catalog: Catalog, collection: int, columns: Sequence[str], date_column: str | None) -> None:
        self._catalog, self._collection, self._date_column = catalog, collection, date_column
        self._fold = cache(folded)
        self._column_indices = {self._fold(name): index for index, name in enumerate(columns)}

    def store_cells(self, cells: Mapping[int, list[Cell]], *, dry_run: bool) -> int:
        """Store `cells`, by picture row. Return the number of pictures that changed."""
        changed_count = 0
        for batch in batched(sorted(cells), BATCH_SIZE, strict=False):
            with self._catalog.read() as db:
                stale_rows = list(self._plan_updates(db, batch, cells))
            if stale_rows and not dry_run:
                with self._catalog.change() as change:
                    updates = self._plan_updates(change.db, stale_rows, cells)  # again, under the write lock
                    self._apply_updates(change.db, updates)
                    change.touch(updates)
            changed_count += len(stale_rows)
        return changed_count

    def _plan_updates(self, db: Connection, rows: Sequence[int], cells: Mapping[int, list[Cell]]) -> dict[int, _Update]:
        containing = defaultdict(set)
        query = select(appearances.c.picture, roots.c.collection).select_from(PLACES)
        for row, collection in db.execute(query.where(appearances.c.picture.in_(rows))):
            containing[row].add(collection)
        old_cells, old_dates = (
            self._read_replaceable(db, table, containing) for table in (annotations, picture_metadata)
        )
        updates = {row: self._plan_update(cells[row], old_cells[row], old_dates[row]) for row in containing}
        return {row: update for row, update in updates.items() if update}

    def _read_replaceable(
        self, db: Connection, table: Table, containing: Mapping[int, set[int]]
    ) -> defaultdict[int, list[Row[Any]]]:
        """Return the imported rows of this collection, and of collections that no longer contain their picture."""
        scopes, records = read_scopes(db), defaultdict(list)
        # With a condition on `source`, SQLite would scan that index instead of the one on `picture`.
        for record in db.execute(select(table).where(table.c.picture.in_(list(containing))).order_by(table.c.id)):
            scope = scopes.get(record.scope, frozenset())
            if record.source == "import" and (
                self._collection in scope or scope.isdisjoint(containing[record.picture])
            ):
                records[record.picture].append(record)
        return records

    def _plan_update(self, cells: list[Cell], old_cells: list[Row[Any]], old_dates: list[Row[Any]]) -> _Update | None:
        cells = sorted(dict.fromkeys(cells), key=lambda cell: self._column_indices[self._fold(cell.field)])
        replaced = [record for record in old_cells if self._fold(record.field) in self._column_indices]
        kept = [_to_cell(record) for record in old_cells if self._fold(record.field) not in self._column_indices]
        old_ranges = [_to_date_range(record) for record in old_dates]
        date_range = next(
            (cell.date_range for cell in cells if cell.date_range and cell.field == self._date_column), None
        )
        if date_range is None:  # an earlier date stays as long as a cell that this import does not date by has it
            remaining = {cell.date_range for cell in (kept if self._date_column else kept + cells)}
            date_range = next((each for each in old_ranges if each in remaining), None)
        is_same_date = old_ranges == ([date_range] if date_range else [])
        if is_same_date and cells == list(map(_to_cell, replaced)):
            return None
        obsolete_date_ids = [] if is_same_date else [record.id for record in old_dates]
        return _Update(
            [record.id for record in replaced], cells, obsolete_date_ids, None if is_same_date else date_range
        )

    def _apply_updates(self, db: Connection, updates: Mapping[int, _Update]) -> None:
        for ids in chunks([id for update in updates.values() for id in update.obsolete_annotation_ids]):
            db.execute(annotations.delete().where(annotations.c.id.in_(ids)))
        for ids in chunks([id for update in updates.values() for id in update.obsolete_date_ids]):
            db.execute(picture_metadata.delete().where(picture_metadata.c.id.in_(ids)))
        common = {"source": "import", "scope": get_or_create_scope(db, [self._collection])}
        cell_records = [
            common | {"picture": row} | _build_cell_values(cell)
            for row, update in updates.items()
            for cell in update.cells
        ]
        date_records = [
            common | {"picture": row} | build_date_values(update.date_range)
            for row, update in updates.items()
            if update.date_range
        ]
        for table, records in ((annotations, cell_records), (picture_metadata, date_records)):
            if records:
                db.execute(table.insert(), records)


def _build_cell_values(cell: Cell) -> dict[str, Any]:
    dates = cell.date_range or DateRange(None, None)
    return {
        "field": cell.field,
        "text": cell.text,
        "earliest": dates.earliest,
        "latest": dates.latest,
        "number": cell.number,
    }


def _to_cell(record: Row[Any]) -> Cell:
    date_range = DateRange(record.earliest, record.latest) if record.earliest or record.latest else None
    return Cell(record.field, record.text, date_range, record.number)


def _to_date_range(record: Row[Any]) -> DateRange:
    return DateRange(record.earliest and record.earliest.date(), record.latest and record.latest.date())
