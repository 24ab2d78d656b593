"""Which of a search's pictures pass a filter."""

from collections.abc import Hashable
from dataclasses import dataclass
from threading import Lock
from typing import Any

import numpy as np
from cachetools import LRUCache
from numpy.typing import NDArray

from inkling.errors import Invalid
from inkling.search import FILTER, ModeInfo, Stage
from inkling_orchestrator.chain import Passed
from inkling_orchestrator.filters import fields, grammar
from inkling_orchestrator.filters.followed import Followed
from inkling_orchestrator.filters.grammar import Condition, Expression
from inkling_orchestrator.filters.scope import Scope
from inkling_orchestrator.members import Members
from inkling_orchestrator.plans import check_inputs
from inkling_runtime.catalog import Catalog
from inkling_runtime.catalog.columns import changed_after, integers, last_change
from inkling_runtime.catalog.visibility import Visibility

Mask = NDArray[np.bool_]

DESCRIPTION = ModeInfo(
    name=FILTER,
    summary="Keep only some dates, folders, cameras, ratings, sizes, places or keywords: year:2019 -camera:canon.",
    inputs=["text", "pictures"],
    default="",
    methods=[],
)
MASKS_KEPT = 64
"""As many as one filter may need, at a byte a picture."""
COLUMNS_KEPT = 8
_REQUIRED_VALUES = {
    **dict.fromkeys(("date", "before", "after"), ("date", Condition("has", "date"))),
    "month": ("known month", Condition("month", "1..12")),
    "near": ("location", Condition("has", "location")),
}
"""What a picture must have for a field to say anything about it: its name, and the condition that tests for it."""


class Filters:
    def __init__(self, catalog: Catalog) -> None:
        self.catalog = catalog
        self._cache: LRUCache[Hashable, Mask] = LRUCache(MASKS_KEPT)
        self._met: LRUCache[Hashable, tuple[int, Mask]] = LRUCache(MASKS_KEPT)
        self._columns: LRUCache[Hashable, Followed[Any]] = LRUCache(COLUMNS_KEPT)
        self._lock = Lock()

    def passing(self, stage: Stage, members: Members) -> Passed:
        check_inputs(stage, DESCRIPTION.inputs)
        if stage.method or stage.options:
            raise Invalid("a filter has no methods or options; give its conditions as text, such as year:2019")
        passes, unjudged = np.ones(len(members), bool), {}
        if stage.text and stage.text.strip():
            expression = grammar.parse(stage.text)
            passes = self._evaluate(expression, members)
            for field in {fields.field_of(each) for each in grammar.conditions(expression)} & _REQUIRED_VALUES.keys():
                name, has_value = _REQUIRED_VALUES[field]
                unjudged[name] = ~self.meeting(has_value, members) & ~passes
        if stage.pictures is not None:
            passes = passes & members.among(stage.pictures)
        return Passed(passes, unjudged)

    def meeting(self, condition: Condition, members: Members) -> Mask:
        with self._lock:
            mask = self._cache.get(key := (members.token, condition))
        if mask is None:
            mask = self._by_row(condition, members.visibility).take(members.rows, mode="clip")
            with self._lock:
                self._cache[key] = mask
        return mask

    def knows(self, condition: Condition, visibility: Visibility) -> bool:
        with self.catalog.read() as db:
            return fields.is_known(Scope(db, visibility, self._column), condition)

    def _by_row(self, condition: Condition, visibility: Visibility) -> Mask:
        """It ends in False. When the library has changed, only the pictures that did are looked at again."""
        with self.catalog.read() as db:
            key = visibility, condition
            with self._lock:
                after, known = self._met.get(key, (0, np.zeros(1, bool)))
            if (latest := last_change(db)) <= after and after:
                return known
            rows = fields.rows_meeting(Scope(db, visibility, self._column, after), condition)
            [touched] = integers(db, changed_after(after)) if after else [rows[:0]]
        met = np.pad(known, (0, max(int(rows.max(initial=0)) + 2 - len(known), 0)))
        met[touched[touched < len(met)]], met[rows] = False, True
        with self._lock:
            self._met[key] = latest, met
        return met

    def _column(self, key: Hashable, fresh: Followed[Any]) -> Followed[Any]:
        with self._lock:
            return self._columns.setdefault(key, fresh)

    def _evaluate(self, expression: Expression, members: Members) -> Mask:
        if isinstance(expression, Condition):
            return self.meeting(expression, members)
        parts = [self._evaluate(part, members) for part in expression.parts]
        if expression.kind == "all":
            return np.logical_and.reduce(parts)
        return np.logical_or.reduce(parts) ^ (expression.kind == "none")


@dataclass(frozen=True)
class Facts:
    """What the reader of sentences asks about some collections."""

    filters: Filters
    members: Members

    def knows(self, condition: Condition) -> bool:
        return self.filters.knows(condition, self.members.visibility)

    def holds(self, condition: Condition) -> bool:
        return bool(self.filters.meeting(condition, self.members).any())
