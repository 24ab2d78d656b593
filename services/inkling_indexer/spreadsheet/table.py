"""Finds the table in a CSV file. The name of one column tells both the separator and the header row."""

import csv
import io
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice, zip_longest

from inkling.errors import Invalid
from inkling.text_decoding import MAC_TEXT_ENCODINGS, detect_encoding
from inkling_indexer.metadata import values

SEPARATORS = ",;\t|"
HEADER_WITHIN = 100
"""Rows that are not empty. Titles and notes above a header take a handful."""

_DECLARED = re.compile(r'"?sep=(.)"?[,;\t]*[\r\n]', re.IGNORECASE)
# How ZIP (.xlsx, .ods, .numbers) and OLE (.xls) files start.
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


@dataclass(frozen=True)
class Row:
    line: int
    cells: list[str]


@dataclass(frozen=True)
class Table:
    names: list[str]
    """Distinct, and never empty."""
    rows: list[Row]
    """Each has a cell for every name."""
    overlong: list[int]
    """The lines of rows that go on after the header has ended."""
    encoding: str

    def column(self, name: str) -> int:
        found = [place for place, each in enumerate(self.names) if folded(each) == folded(name)]
        if not found:
            raise Invalid(f"there is no column {name!r}; there are: {', '.join(self.names)}")
        return found[0]


def folded(name: str) -> str:
    return (values.name(name) or "").casefold()


def read_table(data: bytes, column: str, encoding: str | None = None) -> Table:
    """Without `encoding`, it is detected."""
    if data.startswith(_WORKBOOKS):
        raise Invalid("this is a workbook or an archive, not CSV; open it in your spreadsheet and save it as CSV")
    encoding = encoding or detect_encoding(data, MAC_TEXT_ENCODINGS)
    text = _decode_file(data, encoding)
    if "\0" in text[:32]:  # further on it is a database's stray character, which the cell loses
        raise Invalid("this is not text, or it is UTF-16 without a byte order mark; save it as CSV in UTF-8")
    separator, header = _find_header(text, column)
    rows = [row for row in _rows(text, separator, after=header.line) if row.cells != header.cells]
    width = len(header.cells)
    overlong = [row.line for row in rows if any(row.cells[width:])]
    filled = {place for row in (header, *rows) for place, cell in enumerate(row.cells) if cell}
    places = sorted(filled)
    names = _distinct(
        values.name(cell or "") or f"Column {place + 1}"
        for place, cell in zip_longest(range(places[-1] + 1), header.cells[: places[-1] + 1])
        if place in filled
    )
    for row in rows:
        row.cells[:] = [row.cells[place] if place < len(row.cells) else "" for place in places]
    return Table(names, rows, overlong, encoding)


def _decode_file(data: bytes, encoding: str) -> str:
    try:
        return data.decode(encoding).removeprefix("\ufeff")
    except LookupError:
        raise Invalid(f"encoding {encoding!r} is unknown; examples are utf-8, cp1252, cp1251 and mac-roman") from None
    except UnicodeError as error:
        raise Invalid(
            f"the file is not text in {encoding} ({error}); save it as CSV in UTF-8, or give --encoding"
        ) from None


def _rows(text: str, separator: str, after: int | None = None) -> Iterator[Row]:
    """The rows that are not empty. Below the line `after`, quotes must be in order, or one could swallow rows."""
    lines = io.StringIO(text, newline="")
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    skipped = 0
    if after is not None:
        while reader.line_num < after:
            next(reader)
        skipped = reader.line_num
        reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    line = skipped + 1
    try:
        for cells in reader:
            if any(cells := [cell.strip() for cell in cells]):
                yield Row(line, cells)
            line = skipped + reader.line_num + 1
    except csv.Error as error:
        raise Invalid(
            f"line {line}: a quotation mark is not closed, or text follows it ({error}); "
            'put the whole cell in quotes, and write each one inside it as ""'
        ) from None


def _find_header(text: str, column: str) -> tuple[str, Row]:
    declared = _DECLARED.match(text)
    tops: list[tuple[str, Row]] = []
    for separator in declared[1] if declared else SEPARATORS:
        with suppress(Invalid):  # the wrong separator makes nonsense of the quotes
            tops.extend((separator, row) for row in islice(_rows(text, separator), HEADER_WITHIN))
    if not tops:
        raise Invalid("the file is empty")
    wide = [(separator, row) for separator, row in tops if _filled(row) > 1]
    if not wide:
        raise Invalid("the file has only one column; columns must be set apart by commas, semicolons, tabs or bars")
    wanted = folded(column)
    if naming := [(separator, row) for separator, row in wide if wanted in map(folded, row.cells)]:
        # A note above the table, such as "File, catalogue.xlsx", is narrower than the header.
        return max(naming, key=lambda top: (_filled(top[1]), -top[1].line))
    likely = max((row for _, row in wide), key=lambda row: (_filled(row), -row.line))
    names = ", ".join(filter(None, map(values.name, likely.cells)))[:1000]
    raise Invalid(f"there is no column {column!r}; line {likely.line} has: {names}")


def _filled(row: Row) -> int:
    return sum(map(bool, row.cells))


def _distinct(names: Iterator[str]) -> list[str]:
    given: dict[str, str] = {}
    for name in names:
        unique, number = name, 1
        while folded(unique) in given:
            number += 1
            unique = f"{name[: values.MAX_NAME - 10]} ({number})"
        given[folded(unique)] = unique
    return list(given.values())
