"""Which pictures meet one condition."""

import math
import re
from collections.abc import Callable
from datetime import datetime, time
from typing import Any

import numpy as np
from sqlalchemy import BigInteger, ColumnElement, Integer, and_, cast, extract, func, true

from inkling.errors import Invalid
from inkling.keyword_syntax import KEYWORD_FIELD, is_keyword_field
from inkling.submissions import REF
from inkling_orchestrator.filters import annotated, paths, ranges
from inkling_orchestrator.filters.folding import fold
from inkling_orchestrator.filters.grammar import Condition
from inkling_orchestrator.filters.ranges import Range
from inkling_orchestrator.filters.scope import Scope
from inkling_runtime.catalog.columns import Integers, integers
from inkling_runtime.catalog.queries import PLACES
from inkling_runtime.catalog.schema import appearances, picture_metadata, pictures, roots

EARTH_KM = 6371.0
NEAR_KM = 1.0
"""Where no distance is given."""
STEPS_A_DEGREE = 10**8
"""Places are read as whole numbers, of about a millimetre."""
SQUARE = 1.02
"""Sides that differ by less than this look equal."""
PANORAMA = 2.0

_UNITS = {"km": 1.0, "m": 0.001, "mi": 1.609344}
_DEGREES = r"\s*(-?\d+(?:\.\d+)?)\s*"
_PLACE = re.compile(rf"{_DEGREES},{_DEGREES}(?:,\s*(\d+(?:\.\d+)?)\s*(km|mi|m)?)?")
_WIDE, _TALL = pictures.c.width, pictures.c.height
_ORIENTATIONS = {
    **dict.fromkeys(("landscape", "horizontal", "wide"), _WIDE > _TALL * SQUARE),
    **dict.fromkeys(("portrait", "vertical", "tall"), _TALL > _WIDE * SQUARE),
    "square": (_WIDE <= _TALL * SQUARE) & (_TALL <= _WIDE * SQUARE),
    "panorama": _WIDE >= _TALL * PANORAMA,
}
_METADATA = picture_metadata.c
_HAS = {"date": _METADATA.sort_date, "location": _METADATA.latitude, "rating": _METADATA.rating}
_WRITTEN = ("title", "caption", "camera", "note", "keyword", "person", REF)
"""Fields that are known even while no picture has them."""
_ALIASES = {"tag": "keyword", "keywords": "keyword", "taken": "date", "year": "date", "stars": "rating", "in": "folder"}


def field_of(condition: Condition) -> str:
    return _ALIASES.get(fold(condition.field), fold(condition.field))


def is_known(scope: Scope, condition: Condition) -> bool:
    field = field_of(condition)
    return field in _OWN or field in _WRITTEN or bool(annotated.fields_in(scope, condition.field))


def rows_meeting(scope: Scope, condition: Condition) -> Integers:
    """Some may be in other collections. An imported column counts as well as a field of ours with its name."""
    field, value = field_of(condition), condition.value.strip()
    if field == KEYWORD_FIELD:
        return annotated.match_keyword(scope, annotated.find_fields(scope, is_keyword_field), value)
    columns = annotated.fields_in(scope, condition.field) | ({field} if field in _WRITTEN else set())
    if not columns and field not in _OWN:
        known = ", ".join(dict.fromkeys([*_OWN, *_WRITTEN, *sorted(annotated.fields_in(scope))]))
        raise Invalid(f"there is no field {condition.field!r} to filter by; there are: {known}")
    found = [annotated.match_value(scope, columns, value, whole=field == REF)] if columns else []
    try:
        found += [_OWN[field](scope, value)] if field in _OWN else []
    except Invalid as error:
        if not columns:
            raise Invalid(f"{condition}: {error}") from None
    return np.concatenate(found)


def _within(column: Any, span: Range) -> ColumnElement[bool]:
    low, high = span
    if math.isfinite(low) and math.isfinite(high):
        return column.between(low, high)  # evaluates `column` once
    return (true() if math.isinf(low) else column >= low) & (true() if math.isinf(high) else column <= high)


def _date(scope: Scope, value: str) -> Integers:
    """A day is the photo's own local day. A range, such as "1978" or "c. 1650", counts wherever it overlaps."""
    if not (days := ranges.dates(value)):
        return np.empty(0, np.int64)
    first, last = datetime.combine(days[0], time.min), datetime.combine(days[1], time.max)
    starts_in_time = _METADATA.earliest.is_(None) | (_METADATA.earliest <= last)
    ends_in_time = _METADATA.latest.is_(None) | (_METADATA.latest >= first)
    return scope.match_metadata(starts_in_time, ends_in_time, _METADATA.sort_date.is_not(None))


def _match_month(scope: Scope, value: str) -> Integers:
    """A date whose month is unknown, such as "1978", matches no month."""
    earliest, latest = _METADATA.earliest, _METADATA.latest
    is_one_month = and_(*(extract(unit, earliest) == extract(unit, latest) for unit in ("year", "month")))
    # SQLite stores ISO 8601 text, which it slices in less than half the time that it takes to parse.
    is_sqlite = scope.db.dialect.name == "sqlite"
    month = cast(func.substr(earliest, 6, 2), Integer) if is_sqlite else extract("month", earliest)
    return scope.match_metadata(_within(month, ranges.months(value)), (earliest == latest) | is_one_month)


def _near(scope: Scope, value: str) -> Integers:
    if not (found := _PLACE.fullmatch(value.lower())) or abs(float(found[1])) > 90 or abs(float(found[2])) > 180:
        raise Invalid("write latitude, longitude and distance, as in near:48.858,2.294,5km")
    north, east = math.radians(float(found[1])), math.radians(float(found[2]))
    reach = min((float(found[3]) * _UNITS[found[4] or "km"] if found[3] else NEAR_KM) / EARTH_KM, math.pi)
    band = _within(_METADATA.latitude, (math.degrees(north - reach), math.degrees(north + reach)))
    place = (cast(_METADATA[name] * STEPS_A_DEGREE, BigInteger).label(name) for name in ("latitude", "longitude"))
    query = scope.select_metadata(band, _METADATA.longitude.is_not(None)).add_columns(*place)
    rows, *steps = integers(scope.db, query)
    there, along = np.radians(np.divide(steps, STEPS_A_DEGREE))
    haversine = np.sin((there - north) / 2) ** 2 + math.cos(north) * np.cos(there) * np.sin((along - east) / 2) ** 2
    return rows[haversine <= math.sin(reach / 2) ** 2]


def _format(scope: Scope, value: str) -> Integers:
    name = value.upper().lstrip(".")
    name = {"JPG": "JPEG", "TIF": "TIFF", "HEIC": "HEIF"}.get(name, name)
    query = scope.select(appearances.c.picture, appearances.c.format == name).select_from(PLACES)
    # "+ 0" keeps the planner from walking all files of each root.
    return integers(scope.db, query.where((roots.c.collection + 0).in_(scope.collections)))[0]


def _size(scope: Scope, value: str) -> Integers:
    low, high = ranges.numbers(re.sub(r"(?i) ?(mp|megapixels?)", "", value))
    if low == high:  # a camera of "12 MP" has 12.2
        low, high = low - 0.5, high + 0.5
    return scope.pictures(_within(_WIDE * 1e-6 * _TALL, (low, high)))


def _orientation(scope: Scope, value: str) -> Integers:
    if fold(value) not in _ORIENTATIONS:
        raise Invalid("it may be landscape, portrait, square or panorama")
    return scope.pictures(_ORIENTATIONS[fold(value)])


def _has(scope: Scope, value: str) -> Integers:
    if (name := field_of(Condition(value, ""))) in _HAS:
        return scope.match_metadata(_HAS[name].is_not(None))
    if name == KEYWORD_FIELD:
        return annotated.having(scope, annotated.find_fields(scope, is_keyword_field))
    if not (columns := annotated.fields_in(scope, name) | annotated.fields_in(scope, value)) and name not in _WRITTEN:
        raise Invalid(f"it may be {', '.join([*_HAS, *_WRITTEN])}, or an imported column")
    return annotated.having(scope, columns)


def _measure(column: Any) -> Callable[[Scope, str], Integers]:
    return lambda scope, value: scope.pictures(_within(column, ranges.numbers(value)))


_OWN: dict[str, Callable[[Scope, str], Integers]] = {
    "date": _date,
    "before": lambda scope, value: _date(scope, f"<{value}"),
    "after": lambda scope, value: _date(scope, f">{value}"),
    "month": _match_month,
    "folder": paths.in_folder,
    "name": paths.named,
    "format": _format,
    "rating": lambda scope, value: scope.match_metadata(_within(_METADATA.rating, ranges.numbers(value))),
    "size": _size,
    "width": _measure(_WIDE),
    "height": _measure(_TALL),
    "orientation": _orientation,
    "near": _near,
    "has": _has,
}
