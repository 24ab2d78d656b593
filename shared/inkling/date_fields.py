"""Decides which imported columns and callers' fields hold dates. A bare 1650 may be a width, so names count too."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress

from inkling.date_parsing import AmbiguousDateError, parse_date_range
from inkling.dates import DateRange

_YEAR_WORDS = r"years?|\w*jahr|jaar|ann[eé]e|anno|año|år"
_YEAR_NAME = re.compile(rf"\b({_YEAR_WORDS})\b")
_DATE_NAME = re.compile(
    rf"\b(dat(e[ds]?|um|ing|ation|ierung|ering|etime)|\w*datum|{_YEAR_WORDS}|fecha|created|taken|when|period|century)\b"
)
# Events in the history of the record or of a person, not of the picture.
_OTHER_EVENT_NAME = re.compile(
    r"acqui|accession|scan|digiti|modif|updat|added|enter|catalog|record|upload|birth|born|death|died|artist|erwerb"
)
_NUMERIC = re.compile(r"\d+([-/.,]\d+)?")
_FOUR_DIGITS = re.compile(r"\d{4}(\.0+)?")
_FIVE_DIGITS = re.compile(r"\d{5}([.,]\d+)?")
_BARE_NUMBER = re.compile(r"\d{1,5}([.,]\d+)?")
_SERIAL_OR_FULL_DATE = re.compile(r"\d{5}|\d+([-/.])\d+\1\d+")
_UNKNOWN = re.compile(r"[-?\s]*|\[?(n\.? ?d\.?|s\.? ?d\.?|o\.? ?j\.?|n/a|undated|unknown|no date)\]?", re.IGNORECASE)
MIN_DATE_FRACTION = 0.8
"""Of the values of a field whose name does not indicate dates."""


def is_unknown_marker(text: str) -> bool:
    """Whether `text` is a placeholder for a missing value, such as "n.d." or "?"."""
    return bool(_UNKNOWN.fullmatch(text))


def is_date_field(name: str, texts: Iterable[str]) -> bool:
    known = [text for text in texts if not is_unknown_marker(text)]
    dates = [text for text in known if _is_date(text)]
    if _DATE_NAME.search(_split_words(name)):  # "Created by" matches too, so the values are checked
        return bool(dates) or not known or any(character.isdigit() for text in known for character in text)
    return len(dates) >= MIN_DATE_FRACTION * len(known) and not all(map(_NUMERIC.fullmatch, dates))


def is_creation_date_field(name: str) -> bool:
    """Whether a date field with this `name` may give the date on which the picture was made."""
    return not _OTHER_EVENT_NAME.search(name.casefold())


def has_short_years(name: str, texts: Sequence[str]) -> bool:
    """Whether a bare number of three digits in this date field is a year, and not a spreadsheet's serial number."""
    if any(map(_SERIAL_OR_FULL_DATE.match, texts)):
        return False
    return bool(_YEAR_NAME.search(_split_words(name))) or any(map(_FOUR_DIGITS.fullmatch, texts))


def has_serial_dates(texts: Sequence[str]) -> bool:
    """Whether most of a date field's `texts` are serial numbers of five digits. Any bare number may then be one."""
    return 2 * sum(bool(_FIVE_DIGITS.fullmatch(text)) for text in texts) >= len(texts) > 0


def is_bare_number(text: str) -> bool:
    return bool(_BARE_NUMBER.fullmatch(text))


def parse_date_field(name: str, text: str) -> DateRange | None:
    """Parse a single value that has no column around it. Returns None if it is ambiguous or not a date."""
    with suppress(AmbiguousDateError):
        if is_date_field(name, [text]):
            return parse_date_range(text, short_years=has_short_years(name, [text]))
    return None


def _split_words(name: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", name).casefold()


def _is_date(text: str) -> bool:
    try:
        return parse_date_range(text) is not None
    except AmbiguousDateError:
        return True
