"""Conditions on annotations: titles, keywords, imported columns and callers' fields."""

from collections.abc import Callable
from contextlib import suppress
from datetime import date
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import ColumnElement, Integer, Text, cast, false, select

from inkling.errors import Invalid
from inkling.keyword_syntax import KEYWORD_FIELD, get_keyword_key, list_annotation_keywords, list_match_keys
from inkling_orchestrator.filters import ranges
from inkling_orchestrator.filters.folding import fold
from inkling_orchestrator.filters.followed import Followed, folded
from inkling_orchestrator.filters.scope import Scope
from inkling_runtime.catalog.annotation_fields import list_fields
from inkling_runtime.catalog.columns import Integers, numbered
from inkling_runtime.catalog.queries import ASSERTED, PLACES
from inkling_runtime.catalog.schema import annotations, appearances, roots

DATED = annotations.c.earliest.is_not(None) | annotations.c.latest.is_not(None)
_KEY_DELIMITER = "\n"
"""No folded text contains it."""


class _Texts(NamedTuple):
    distinct: NDArray[Any]
    """Folded."""
    indices: NDArray[np.int32]
    """For each annotation, the index into `distinct`."""
    is_date: NDArray[np.bool_]
    is_number: NDArray[np.bool_]


class _Keywords(NamedTuple):
    match_keys: NDArray[Any]
    """For each distinct annotation, the folded keys that match it, each enclosed in `_KEY_DELIMITER`."""
    indices: NDArray[np.int32]


def fields_in(scope: Scope, name: str | None = None) -> set[str]:
    """Return the visible fields of the collections' pictures; with `name`, only its spellings."""
    return find_fields(scope, lambda field: name is None or fold(field) == fold(name))


def find_fields(scope: Scope, predicate: Callable[[str], bool]) -> set[str]:
    """Return the visible fields of the collections' pictures that satisfy `predicate`."""
    member = select(appearances.c.picture).select_from(PLACES).where(roots.c.collection.in_(scope.collections))
    member = member.where(appearances.c.picture == annotations.c.picture)
    used = select(annotations.c.id).where(member.exists(), scope.visibility.build_filter()).limit(1)
    return {
        field
        for source, field in list_fields(scope.db)
        if predicate(field) and scope.db.scalar(used.filter_by(source=source, field=field))
    }


def having(scope: Scope, fields: set[str]) -> Integers:
    return scope.rows(annotations.c.picture, *_asserted(scope, fields))


def match_keyword(scope: Scope, fields: set[str], value: str) -> Integers:
    """Return the rows of the pictures that have the keyword `value`, or a hierarchical one with those levels."""
    key = _KEY_DELIMITER + fold(get_keyword_key(value)) + _KEY_DELIMITER
    cell = (annotations.c.source + " " + annotations.c.text).label("cell")
    query = select(cell, annotations.c.picture).where(*_asserted(scope, fields))
    column = scope.kept(
        ("keywords", *sorted(fields), scope.visibility), Followed(query, annotations.c.id, _index_keywords)
    )
    return column.rows(scope.db, lambda keywords: (np.strings.find(keywords.match_keys, key) >= 0)[keywords.indices])


def match_value(scope: Scope, fields: set[str], value: str, *, whole: bool) -> Integers:
    """Return the rows that match `value`: numbers and dates by range, and text in part unless `whole` is set."""
    text, asserted, numbered_rows, dated_rows = fold(value), _asserted(scope, fields), None, None
    with suppress(Invalid):
        numbered_rows = None if whole else _match_number(scope, fields, *ranges.numbers(value))
    with suppress(Invalid):
        days = ranges.dates(value)
        dated_rows = scope.rows(annotations.c.picture, *asserted, _overlaps(*days) if days else false())

    def match_text(texts: _Texts) -> NDArray[np.bool_]:
        mask = is_equal = (texts.distinct == text)[texts.indices]
        if not whole:
            mask = (np.strings.find(texts.distinct, text) >= 0)[texts.indices]
        if numbered_rows is not None:
            mask = np.where(texts.is_number, is_equal, mask)
        return mask if dated_rows is None else mask & ~texts.is_date

    flags = cast(DATED, Integer).label("is_date"), cast(annotations.c.number.is_not(None), Integer).label("is_number")
    query = select(annotations.c.text, annotations.c.picture, *flags).where(*asserted)
    column = scope.kept(("texts", *sorted(fields), scope.visibility), Followed(query, annotations.c.id, _index_texts))
    matches = column.rows(scope.db, match_text), numbered_rows, dated_rows
    return np.concatenate([rows for rows in matches if rows is not None])


def _match_number(scope: Scope, fields: set[str], low: float, high: float) -> Integers:
    """A year in a date field is a number too, but is matched as a date."""
    query = select(cast(annotations.c.number, Text).label("number"), annotations.c.picture)
    query = query.where(*_asserted(scope, fields), annotations.c.number.is_not(None), ~DATED)
    numbers = Followed(query, annotations.c.id, lambda texts: np.array(texts, np.float64))
    column = scope.kept(("numbers", *sorted(fields), scope.visibility), numbers)
    return column.rows(scope.db, lambda values: (low <= values) & (values <= high))


def _index_texts(texts: list[str], is_date: Integers, is_number: Integers) -> _Texts:
    distinct, indices = numbered(texts)
    return _Texts(folded(distinct), indices, is_date > 0, is_number > 0)


def _index_keywords(cells: list[str]) -> _Keywords:
    """Each cell is an annotation's source, a space, and its text."""
    distinct, indices = numbered(cells)
    match_keys = [
        _KEY_DELIMITER + "".join(map(_join_match_keys, list_annotation_keywords(source, KEYWORD_FIELD, text)))
        for source, _, text in (cell.partition(" ") for cell in distinct)
    ]
    return _Keywords(np.array(match_keys, np.dtypes.StringDType()), indices)


@lru_cache(2**14)
def _join_match_keys(keyword: str) -> str:
    return "".join(fold(key) + _KEY_DELIMITER for key in list_match_keys(keyword))


def _overlaps(first: date, last: date) -> ColumnElement[bool]:
    """Whether an annotation is a date, or a range of them, that has any of these days."""
    earliest, latest = annotations.c.earliest, annotations.c.latest
    return DATED & (earliest.is_(None) | (earliest <= last)) & (latest.is_(None) | (latest >= first))


def _asserted(scope: Scope, fields: set[str]) -> list[ColumnElement[bool]]:
    return [annotations.c.field.in_(fields), ASSERTED, scope.visibility.build_filter()]
