"""Parses free-text dates, such as "c. 1650" and "1620-40", into ranges of days."""

import re
from datetime import date, timedelta

from inkling.dates import DateRange
from inkling.months import MONTHS
from inkling.sources import DateOrder

CIRCA_YEARS = 5
"""Either way. Museums differ; five and ten are both usual."""

_MONTH_NUMBERS = {name[:size]: number for number, name in enumerate(MONTHS, 1) for size in (3, 4, 9)}
# Where each part of a decade or century starts and ends, in hundredths.
_PARTS = {
    **{"early": (0, 33), "mid": (33, 67), "late": (67, 100), "first half": (0, 50), "second half": (50, 100)},
    **{f"{nth} quarter": (25 * n, 25 * n + 25) for n, nth in enumerate(("first", "second", "third", "last"))},
}
_CIRCA = re.compile(r"(?:circa|ca?\.?|about|around|approx(?:imately|\.)?|um|vers|~) ?(?=\d|[a-z]{3})(.+)|(.+?) ?[?~]")
_OPEN = re.compile(r"(not )?(before|pre|after|post)[ -](.+)")
_PERIOD = re.compile(
    rf"(?:({'|'.join(_PARTS)})(?: of)?(?: the)?[ -])?"
    r"(?:(\d\d?)(?:st|nd|rd|th)[ -]?(?:century|centuries|cent\.?|c\.?)|(\d\d\d0)'?s|(\d\d\d)[-?x]|(\d\d)(?:--|\?\?|xx))"
)
_CLOCK = r"(?:(?:t|,? )\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)? ?(?:[ap]m|z|utc|[-+]\d\d:?\d\d)?)?"
_YEAR_FIRST = re.compile(rf"(\d{{4}})(?:([-/.:])(\d\d?)\2(\d\d?)|(\d\d)(\d\d)){_CLOCK}")
_YEAR_LAST = re.compile(rf"(\d\d?)([-/.]) ?(\d\d?)\2 ?(\d{{4}}){_CLOCK}")
_DAY = r"(\d\d?)(?:st|nd|rd|th|\.)?"
_NAMED_MONTH = re.compile(rf"(?:[a-z]+day,? )?(?:{_DAY}[ -])?([a-z]+)\.?(?: {_DAY})?,?[ -](\d{{4}}){_CLOCK}")
_SHORT_END = re.compile(r"(\d{4}) ?([-\u2013/]|to|or) ?(\d\d?)")
_SHORT_NUMBER = re.compile(r"[1-9]\d\d(?:\.0+)?")
_JOINT = re.compile(r" ?[-\u2013/] ?| (?:to|or|and) ")
_DASHES = str.maketrans("\u2010\u2011\u2012\u2014\u2212\u2019", "--\u2013\u2013-'", "[]()")


class AmbiguousDateError(ValueError):
    """The text has two readings. The message completes a sentence that starts with the text."""


def parse_date_range(text: str, order: DateOrder | None = None, *, short_years: bool = False) -> DateRange | None:
    """Return None unless all of `text` is a date.

    Raises AmbiguousDateError for 01/02/2024 without `order`, and for a bare number of three digits without
    `short_years`.
    """
    if not short_years and _SHORT_NUMBER.fullmatch(text.strip()):
        raise AmbiguousDateError("could be a year or a spreadsheet's serial number (write a year as AD 673)")
    if len(text) > 80:
        return None
    text = " ".join(text.casefold().translate(_DASHES).split()).removeprefix("between ").removeprefix("from ")
    try:
        if found := _OPEN.fullmatch(text):
            span = _build_open_range(
                _parse_range(found[3], order), before=found[2] in ("before", "pre"), negated=bool(found[1])
            )
        else:
            span = _parse_range(text, order)
    except AmbiguousDateError:
        raise
    except ValueError, OverflowError:  # no such day
        return None
    # A date to come is a placeholder, such as 9999, or a number that is no date.
    return span if span and (span.earliest or span.latest or date.max).year <= date.today().year + 1 else None


def _build_open_range(span: DateRange | None, *, before: bool, negated: bool) -> DateRange | None:
    if not (span and span.earliest and span.latest):
        return None
    if negated:
        return DateRange(span.earliest, None) if before else DateRange(None, span.latest)
    return DateRange(None, span.earliest - timedelta(1)) if before else DateRange(span.latest + timedelta(1), None)


def _parse_range(text: str, order: DateOrder | None) -> DateRange | None:
    if span := _parse_single_date(text, order):
        return span
    found = _CIRCA.fullmatch(text)
    # One "c." is about the whole range; of two, each is about its own end.
    if found and not any(map(_CIRCA.fullmatch, _JOINT.split(found[1] or found[2]))):
        return _widen_circa(_parse_range(found[1] or found[2], order))
    if found := _SHORT_END.fullmatch(text):
        return _expand_abbreviated_range(int(found[1]), found[2], found[3])
    for joint in _JOINT.finditer(text):
        start, end = text[: joint.start()], text[joint.end() :]
        if start.endswith(("st", "nd", "rd", "th")):  # "16th-17th century"
            start += " century"
        if (last := _parse_range_end(end, order)) and (first := _parse_range_end(start, order)):
            in_order = first.earliest and last.latest and first.earliest <= last.latest
            return DateRange(first.earliest, last.latest) if in_order else None
    return None


def _parse_range_end(text: str, order: DateOrder | None) -> DateRange | None:
    if found := re.fullmatch(r"(\d{4})-(\d\d)", text):
        return DateRange.from_parts(int(found[1]), int(found[2]))
    found = _CIRCA.fullmatch(text)
    return _parse_single_date(text, order) or (
        _widen_circa(_parse_single_date(found[1] or found[2], order)) if found else None
    )


def _parse_single_date(text: str, order: DateOrder | None) -> DateRange | None:
    if found := re.fullmatch(r"(?:ad )?([1-9]\d{2,3})(?:\.0+| ad| ce)?", text):
        return DateRange.from_years(int(found[1]), int(found[1]))
    if found := _PERIOD.fullmatch(text):
        return _build_period(*found.groups())
    if found := _YEAR_FIRST.fullmatch(text):
        return DateRange.from_parts(int(found[1]), int(found[3] or found[5]), int(found[4] or found[6]))
    if found := _YEAR_LAST.fullmatch(text):
        first, second = int(found[1]), int(found[3])
        if order is None and first != second and 0 < min(first, second) <= max(first, second) <= 12:
            raise AmbiguousDateError("could be day first or month first (--dates dmy or --dates mdy tells which)")
        day_first = order == "dmy" if order else first > 12 or first == 0
        return DateRange.from_parts(int(found[4]), *((second, first) if day_first else (first, second)))
    if found := re.fullmatch(r"(\d\d?)[/.](\d{4})", text):
        return DateRange.from_parts(int(found[2]), int(found[1]))
    if (found := _NAMED_MONTH.fullmatch(text)) and found[2] in _MONTH_NUMBERS and not (found[1] and found[3]):
        return DateRange.from_parts(int(found[4]), _MONTH_NUMBERS[found[2]], int(found[1] or found[3] or 0))
    return None


def _build_period(
    part: str | None, nth: str | None, tens: str | None, decade: str | None, century: str | None
) -> DateRange:
    if nth or century:
        start, length = (int(nth) - 1 if nth else int(century or 0)) * 100, 100
    else:
        start = int(tens or f"{decade}0")
        # "1600s" is a decade to some and a century to others; the century holds both.
        length = 100 if tens and start % 100 == 0 and start < 2000 else 10
    low, high = _PARTS[part] if part else (0, 100)
    return DateRange.from_years(max(start + round(length * low / 100), 1), start + round(length * high / 100) - 1)


def _expand_abbreviated_range(year: int, joint: str, digits: str) -> DateRange | None:
    """From "1620-40", "1698-02" and "1620-05". Where it could be a month or a last year, the years hold both."""
    unit = 10 ** len(digits)
    end = year - year % unit + int(digits)
    if end > year:
        return DateRange.from_years(year, end)
    if joint in ("-", "/") and 1 <= int(digits) <= 12:
        return DateRange.from_parts(year, int(digits))
    return DateRange.from_years(year, end + unit) if end + unit - year <= unit // 2 else None


def _widen_circa(span: DateRange | None) -> DateRange | None:
    if not (span and span.earliest and span.latest) or (span.latest - span.earliest).days < 364:
        return span  # whoever knows the month is not in doubt about years
    return DateRange.from_years(max(span.earliest.year - CIRCA_YEARS, 1), span.latest.year + CIRCA_YEARS)
