"""A date is a range of days. File metadata, imported columns, callers' fields and filters share this definition."""

import calendar
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from typing import Literal

DatePrecision = Literal["year", "month", "day"]
"""The smallest known unit of a date that has no time of day."""


@dataclass(frozen=True)
class DateRange:
    """Both ends are inclusive. One end of an open range is None."""

    earliest: date | None
    latest: date | None

    @classmethod
    def from_years(cls, first_year: int, last_year: int) -> DateRange:
        return cls(date(first_year, 1, 1), date(last_year, 12, 31))

    @classmethod
    def from_parts(cls, year: int, month: int = 0, day: int = 0) -> DateRange:
        """A `month` or `day` of 0 is unknown, as in IPTC. Raises ValueError if the date does not exist."""
        if day:
            return cls(date(year, month, day), date(year, month, day))
        if month:
            return cls(date(year, month, 1), date(year, month, calendar.monthrange(year, month)[1]))
        return cls.from_years(year, year)

    @classmethod
    def from_precision(cls, start: datetime, precision: DatePrecision | None) -> DateRange:
        """Return the days that `start` stands for. A `precision` of None means that the time of day is known."""
        month = 0 if precision == "year" else start.month
        return cls.from_parts(start.year, month, 0 if precision in ("year", "month") else start.day)

    @property
    def midpoint(self) -> datetime:
        """The sort key of the range; for an open range, its only end."""
        ends = [datetime.combine(end, time()) for end in (self.earliest, self.latest) if end]
        return ends[0] + timedelta(days=(ends[-1] - ends[0]).days // 2)

    @property
    def month(self) -> int | None:
        """The month, 1 to 12, if the whole range lies within one month."""
        if self.earliest and self.latest and self.earliest.replace(day=1) == self.latest.replace(day=1):
            return self.earliest.month
        return None

    def __contains__(self, day: date) -> bool:
        return (self.earliest or date.min) <= day <= (self.latest or date.max)


def format_date(start: datetime, precision: DatePrecision | None) -> str:
    """Return ISO 8601 text with only the known parts: 1978, 1978-06, 1978-06-17 or 1978-06-17T14:03:09."""
    return start.isoformat(timespec="seconds")[: {"year": 4, "month": 7, "day": 10, None: None}[precision]]
