"""Infers the type of each column from its name and cells, and parses the cells."""

from collections.abc import Sequence
from dataclasses import dataclass

from inkling import date_fields
from inkling.date_parsing import AmbiguousDateError, parse_date_range
from inkling.dates import DateRange
from inkling.keyword_syntax import is_keyword_field
from inkling.number_parsing import AmbiguousNumberError, DecimalSeparator, infer_decimal_separator, parse_number
from inkling.sources import DateOrder

TYPE_SAMPLE_SIZE = 200
MIN_NUMBER_FRACTION = 0.5
"""Of a column's cells. From here on, a cell with digits that is not a number is reported."""


class CellError(ValueError):
    """The cell is kept only as text. The message completes a sentence that starts with the cell."""


@dataclass(frozen=True)
class TextColumn:
    def parse_cell(self, text: str) -> None:
        return None


@dataclass(frozen=True)
class DateColumn:
    order: DateOrder | None
    has_short_years: bool
    has_serial_dates: bool

    def parse_cell(self, text: str) -> DateRange | None:
        if self.has_serial_dates and date_fields.is_bare_number(text):
            raise CellError("may be a spreadsheet's serial number (format the column as dates, and save it again)")
        try:
            date_range = parse_date_range(text, self.order, short_years=self.has_short_years)
        except AmbiguousDateError as error:
            raise CellError(str(error)) from None
        if date_range is None and not date_fields.is_unknown_marker(text):
            raise CellError("is not a date in a known form")
        return date_range


@dataclass(frozen=True)
class GeneralColumn:
    """Any of its cells may be a number."""

    decimal_separator: DecimalSeparator | None
    is_mostly_numeric: bool

    def parse_cell(self, text: str) -> float | None:
        try:
            number = parse_number(text, self.decimal_separator)
        except AmbiguousNumberError as error:
            raise CellError(f"{error} (--decimal point or --decimal comma tells which)") from None
        if number is None and self.is_mostly_numeric and any(map(str.isdigit, text)):
            raise CellError("is not a number in a known form")
        return number


Column = TextColumn | DateColumn | GeneralColumn


def infer_column(
    name: str,
    texts: Sequence[str],
    *,
    is_date: bool = False,
    date_order: DateOrder | None = None,
    decimal_separator: DecimalSeparator | None = None,
) -> Column:
    """`texts` are the non-empty cells. The keyword arguments are the user's choices, which override the inference."""
    sample = texts[:TYPE_SAMPLE_SIZE]
    if is_keyword_field(name) and not is_date:
        return TextColumn()
    if is_date or date_fields.is_date_field(name, sample):
        return DateColumn(date_order, date_fields.has_short_years(name, texts), date_fields.has_serial_dates(texts))
    number_count = sum(parse_number(text, ".") is not None for text in sample)
    return GeneralColumn(
        decimal_separator or infer_decimal_separator(set(texts)), number_count >= MIN_NUMBER_FRACTION * len(sample)
    )
