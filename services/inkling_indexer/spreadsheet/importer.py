"""Gives each row to its pictures, and reports the rows that have none."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from sqlalchemy import Connection, select

from inkling.date_fields import is_creation_date_field
from inkling.dates import DateRange
from inkling.errors import Invalid
from inkling.sources import PROBLEMS_LISTED, ImportCatalogue, ImportReport, RowProblem
from inkling.text_decoding import decode_path
from inkling_indexer.metadata import values
from inkling_indexer.spreadsheet.columns import CellError, Column, DateColumn, GeneralColumn, infer_column
from inkling_indexer.spreadsheet.matching import File, Files
from inkling_indexer.spreadsheet.storing import Cell, CellWriter
from inkling_indexer.spreadsheet.table import Row, read_table
from inkling_runtime.catalog import Catalog
from inkling_runtime.catalog.queries import PLACES, find_collections, shown
from inkling_runtime.catalog.schema import appearances, files, roots

EXAMPLES = 5
"""How many files, lines or folders one message names."""


def import_catalogue(catalog: Catalog, request: ImportCatalogue) -> ImportReport:
    run = _Import(request)
    with catalog.read() as db:
        (collection,) = find_collections(db, [request.collection])
        library = Files(_list_files(db, collection))
    matched = run.without_repeats(list(run.matches(library)))
    # Copies of a file are one picture, which then gets the rows of them all.
    cells: dict[int, list[Cell]] = defaultdict(list)
    for row, named in matched:
        read = list(run.cells(row))
        for picture in named[0].pictures:
            cells[picture] += read
    names = run.table.names
    dated_by = None if run.dated_by is None else names[run.dated_by]
    changed = CellWriter(catalog, collection.id, names, dated_by).store_cells(cells, dry_run=request.dry_run)
    # Rows that were left out come first, so that the limit cuts off the lesser problems.
    problems = sorted(run.problems, key=lambda problem: (problem.kind == "cell", problem.line))
    return ImportReport(
        columns=names,
        date_columns=[names[place] for place in run.dates],
        dated_by=dated_by,
        rows=len(run.table.rows),
        imported=len(matched),
        changed=changed,
        notes=run.notes,
        problems=problems[:PROBLEMS_LISTED],
        problems_left_out=len(problems[PROBLEMS_LISTED:]),
    )


class _Import:
    def __init__(self, request: ImportCatalogue) -> None:
        self.request = request
        self.table = read_table(request.data, request.column, request.encoding)
        self.key = self.table.column(request.column)
        self.dated_by = self.table.column(request.date_column) if request.date_column else None
        self.columns = [self._infer_column(index) for index in range(len(self.table.names))]
        self.dates = [index for index, column in enumerate(self.columns) if isinstance(column, DateColumn)]
        if self.dated_by is None:
            creation_dates = (index for index in self.dates if is_creation_date_field(self.table.names[index]))
            self.dated_by = next(creation_dates, None)
        self.notes: list[str] = []
        if not request.encoding and not self.table.encoding.startswith(("ascii", "utf")):
            self.notes.append(f"The file was read as {self.table.encoding}. If letters look wrong, give --encoding.")
        self.problems: list[RowProblem] = []
        for line in self.table.overlong:
            self._report(line, "cell", "there are more cells than the header has; is a separator not in quotes?")

    def matches(self, library: Files) -> Iterator[tuple[Row, list[File]]]:
        ignored: dict[str, None] = {}
        for row in self.table.rows:
            cell = row.cells[self.key]
            match = library.named(cell, any_extension=self.request.any_extension)
            if not cell:
                self._report(row.line, "no file", f"the cell under {self.table.names[self.key]!r} is empty")
            elif not match.files:
                near = library.named(cell, any_extension=True).files
                hint = f"; --any-extension would match {near[0].path}" if near else ""
                self._report(row.line, "no file", f"{_quoted(cell)} matches no picture{hint}")
            elif any(file.pictures != match.files[0].pictures for file in match.files):
                paths = _some([f"{file.root}/{file.path}" if file.root else file.path for file in match.files])
                self._report(row.line, "several files", f"{_quoted(cell)} matches {len(match.files)} files: {paths}")
            else:
                ignored[match.ignored] = None
                yield row, match.files
        if folders := list(filter(None, ignored)):
            self.notes.append(f"Paths were matched without these folders, which the library lacks: {_some(folders)}")

    def without_repeats(self, matched: list[tuple[Row, list[File]]]) -> list[tuple[Row, list[File]]]:
        """Where rows about one file differ, nothing tells which is right, so none is imported."""
        rows: dict[File, list[Row]] = defaultdict(list)
        for row, named in matched:
            for file in named:
                rows[file].append(row)
        refused: set[int] = set()
        for file, (first, *others) in rows.items():
            differ = any(self._said(row) != self._said(first) for row in others)
            outcome = "they differ, so none of them was imported" if differ else "they say the same"
            for row in others:
                if row.line not in refused:
                    self._report(row.line, "repeated", f"line {first.line} names {file.path} too; {outcome}")
                refused.add(row.line)
            if differ:
                refused.add(first.line)
        return [(row, named) for row, named in matched if row.line not in refused]

    def cells(self, row: Row) -> Iterator[Cell]:
        for name, column, cell in zip(self.table.names, self.columns, row.cells, strict=True):
            if not (cell and (text := values.prose(cell))):
                continue
            if len(cell) > values.MAX_CAPTION:
                self._report(row.line, "cell", f"{name!r} was cut to {values.MAX_CAPTION:,} characters")
            try:
                value = column.parse_cell(text)
            except CellError as error:
                self._report(row.line, "cell", f"{_quoted(text)} under {name!r} {error}, so it is kept only as text")
                value = None
            yield Cell(name, text, date_range=value) if isinstance(value, DateRange) else Cell(name, text, number=value)

    def _infer_column(self, index: int) -> Column:
        if index == self.key != self.dated_by:
            return GeneralColumn(".", is_mostly_numeric=False)
        return infer_column(
            self.table.names[index],
            [row.cells[index] for row in self.table.rows if row.cells[index]],
            is_date=index == self.dated_by,
            date_order=self.request.date_order,
            decimal_separator=self.request.decimal_separator,
        )

    def _said(self, row: Row) -> list[str]:
        return [cell for place, cell in enumerate(row.cells) if place != self.key]

    def _report(self, line: int, kind: Any, cause: str) -> None:
        self.problems.append(RowProblem(line=line, kind=kind, cause=cause[:600]))


def _list_files(db: Connection, collection: Any) -> list[File]:
    """A path that is not UTF-8 is listed twice: as exports escape it, and as its owner spells it."""
    pictures: dict[tuple[bytes, bytes], set[int]] = defaultdict(set)
    query = select(roots.c.kind, roots.c.path, files.c.path, appearances.c.picture).select_from(PLACES)
    for kind, root, path, picture in db.execute(query.where(roots.c.collection == collection.id)):
        pictures[root if kind == "folder" else b"", path].add(picture)
    if not pictures:
        raise Invalid(f"the collection {collection.name!r} has no pictures yet; index them first")
    return [
        File(shown(root), spelling, frozenset(rows))
        for (root, path), rows in sorted(pictures.items())
        for spelling in dict.fromkeys([shown(path), decode_path(path)])
    ]


def _quoted(cell: str) -> str:
    return f'"{cell[:200]}"'


def _some(texts: list[str]) -> str:
    return ", ".join(texts[:EXAMPLES]) + (f" and {len(texts) - EXAMPLES} more" if len(texts) > EXAMPLES else "")
