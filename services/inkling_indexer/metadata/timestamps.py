"""Parses the capture times of EXIF, IPTC and XMP, and chooses among several for one picture."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime, time, timedelta

from inkling.dates import DatePrecision, DateRange

# EXIF's 2020:05:17 14:03:09, XMP's 2020-05-17T14:03:09.5+02:00 or a prefix of it, and IPTC's 20200517 140309+0200.
_TIMESTAMP = re.compile(
    r"(\d{4})(?:[-:/.]?(\d\d)(?:[-:/.]?(\d\d)(?:[T ]+(\d\d):?(\d\d)(?::?(\d\d)(?:[.,]\d+)?)?)?)?)?"
    r" ?(Z|UTC|GMT|[-+]\d\d(?::?\d\d)?)?[ :]*",
    re.ASCII | re.IGNORECASE,
)
_UTC_OFFSET = re.compile(r"([-+])(0\d|1[0-4]):?([0-5]\d)?", re.ASCII)
# Archives date a reproduction by its original, so dates from before photography are valid.
_MIN_YEAR = 1000
# A timestamp of zero in Windows, OLE, QuickTime and Unix.
_EPOCHS = {datetime(1601, 1, 1), datetime(1899, 12, 30), datetime(1904, 1, 1), datetime(1970, 1, 1)}
_MAX_ZONE_DIFFERENCE = timedelta(hours=26)
_MAX_UTC_OFFSET = timedelta(hours=14)
_UTC_OFFSET_STEP = timedelta(minutes=15)
_PRECISION_RANKS = {"year": 0, "month": 1, "day": 2, None: 3}


@dataclass(frozen=True)
class Timestamp:
    start: datetime
    """Naive, as written. Unknown parts have their lowest value."""
    precision: DatePrecision | None = None
    """None if the time of day is known."""
    utc_offset_minutes: int | None = None


def parse_timestamp(text: str, utc_offset: str = "") -> Timestamp | None:
    """Return None for an invalid or implausible date. `utc_offset` applies if `text` has no offset."""
    if not (match := _TIMESTAMP.fullmatch(text.strip())):
        return None
    year, month, day, hour, minute, second = (int(part or 0) for part in match.groups()[:6])
    try:
        start = datetime(year, month or 1, day or 1, hour, minute, second)
    except ValueError:
        return None
    has_time = match[4] is not None
    if year < _MIN_YEAR or start > datetime.now() + _MAX_ZONE_DIFFERENCE:
        return None
    # IPTC writes 00 for an unknown month or day.
    if not month:
        return Timestamp(datetime(year, 1, 1), "year")
    if not day:
        return Timestamp(datetime(year, month, 1), "month")
    if not has_time:
        return Timestamp(start, "day")
    return None if start in _EPOCHS else Timestamp(start, None, _parse_utc_offset(match[7] or utc_offset))


def select_timestamp(candidates: Iterable[Timestamp | None]) -> Timestamp | None:
    """Return the first candidate, refined by the later ones that describe the same moment."""
    selected = None
    for candidate in filter(None, candidates):
        selected = _refine_timestamp(selected, candidate) if selected else candidate
    return selected


def _refine_timestamp(preferred: Timestamp, other: Timestamp) -> Timestamp:
    """Return `preferred` with the precision or the local time zone of `other`, where the two are consistent."""
    if preferred.start == other.start and (preferred.precision or other.precision):
        # A format that needs a full date pads 1978 to 1978:01:01 00:00:00, so the coarser one is the true one.
        return min(preferred, other, key=lambda timestamp: _PRECISION_RANKS[timestamp.precision])
    if preferred.precision or preferred.start.time() == time.min:
        is_finer = _PRECISION_RANKS[other.precision] > _PRECISION_RANKS[preferred.precision or "day"]
        if is_finer and other.start.date() in DateRange.from_precision(preferred.start, preferred.precision):
            return other
    if preferred.precision or other.precision or preferred.utc_offset_minutes is None:
        return preferred
    # XMP may omit the seconds.
    difference = (other.start if preferred.start.second else other.start.replace(second=0)) - preferred.start
    is_utc = preferred.utc_offset_minutes == 0
    if not difference:
        return other if is_utc else preferred
    if other.utc_offset_minutes is None:
        is_local_time = is_utc and abs(difference) <= _MAX_UTC_OFFSET and not difference % _UTC_OFFSET_STEP
        return Timestamp(other.start, None, difference // timedelta(minutes=1)) if is_local_time else preferred
    if other.utc_offset_minutes == 0:
        return preferred
    # Exporters convert to UTC or to the computer's time zone. `other` is nearer to the camera, so its zone is local.
    zone_difference = timedelta(minutes=other.utc_offset_minutes - preferred.utc_offset_minutes)
    if difference == zone_difference or (is_utc and abs(difference) <= _MAX_ZONE_DIFFERENCE):
        return Timestamp(preferred.start + zone_difference, None, other.utc_offset_minutes)
    return preferred


def _parse_utc_offset(text: str) -> int | None:
    if text.upper() in ("Z", "UTC", "GMT"):
        return 0
    if not (match := _UTC_OFFSET.fullmatch(text.strip())):
        return None
    return (-1 if match[1] == "-" else 1) * (int(match[2]) * 60 + int(match[3] or 0))
