"""Values that stand for a range: `2019-07`, `2019..2021`, `>=4`, `12mp+`."""

import calendar
import math
import re
from collections.abc import Callable
from datetime import date

from inkling.errors import Invalid
from inkling.months import MONTHS
from inkling.number_parsing import parse_number

Range = tuple[float, float]
"""Both ends are included. Days go by their ordinal."""

_DAY = re.compile(r"(\d{4})(?:[-/.](\d\d?)(?:[-/.](\d\d?))?)?")
_BARE_NUMBER = re.compile(r"-?\d+([., ']\d+)*(e[-+]?\d+)?")
"""Without a unit: "10b" is text, and must not match "10a"."""
_DECADE = re.compile(r"(\d{3}0)'?s")
_YEARS = re.compile(r"(\d{4})[-\u2013](\d{4})")


def dates(value: str) -> tuple[date, date] | None:
    """The first day and the last; None if it has none."""
    low, high = _range(_YEARS.sub(r"\1..\2", value), _period)
    low, high = math.ceil(max(low, 1)), math.floor(min(high, date.max.toordinal()))
    return (date.fromordinal(low), date.fromordinal(high)) if low <= high else None


def numbers(value: str) -> Range:
    return _range(value, _number)


def months(value: str) -> Range:
    return _range(value, _month)


def month_span(year: int, first: int, last: int) -> tuple[date, date]:
    """`last` may pass 12, into the next year."""
    later, month = divmod(last - 1, 12)
    return date(year, first, 1), date(year + later, month + 1, calendar.monthrange(year + later, month + 1)[1])


def _range(value: str, read: Callable[[str], Range]) -> Range:
    value = value.strip().lower()
    if ".." in value:
        start, _, end = value.partition("..")
        low, high = read(start)[0] if start else -math.inf, read(end)[1] if end else math.inf
        if low > high:
            raise Invalid(f"the range {value} ends before it starts")
        return low, high
    if value.endswith("+"):
        value = f">={value[:-1]}"
    sign = value[: len(value) - len(value.lstrip("<>="))]
    low, high = read(value[len(sign) :])
    above, below = math.nextafter(high, math.inf), math.nextafter(low, -math.inf)
    sides = {">": (above, math.inf), ">=": (low, math.inf), "<": (-math.inf, below), "<=": (-math.inf, high)}
    return sides.get(sign, (low, high))


def _period(text: str) -> Range:
    try:
        if decade := _DECADE.fullmatch(text):
            first, last = month_span(int(decade[1]), 1, 120)
        elif found := _DAY.fullmatch(text):
            year, month, day = (int(part) if part else None for part in found.groups())
            first, last = month_span(year or 0, *((1, 12) if month is None else (month, month)))
            first, last = (first, last) if day is None else (first.replace(day=day),) * 2
        else:
            raise ValueError
    except ValueError:
        raise Invalid(f"{text!r} is not a date; write 2019, 2019-07, 2019-07-14, 1990s or 2019..2021") from None
    return first.toordinal(), last.toordinal()


def _number(text: str) -> Range:
    if not _BARE_NUMBER.fullmatch(text) or (number := parse_number(text, ".")) is None:
        raise Invalid(f"{text!r} is not a number; write 4, >=4 or 2..4")
    return number, number


def _month(text: str) -> Range:
    for number, name in enumerate(MONTHS, 1):
        if text in (str(number), f"{number:02}") or (len(text) >= 3 and name.startswith(text)):
            return number, number
    raise Invalid(f"{text!r} is not a month; write july, 7 or 6..8")
