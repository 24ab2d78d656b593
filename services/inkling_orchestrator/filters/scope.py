"""Where a condition is looked for."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import ColumnElement, Connection, Select, select

from inkling_orchestrator.filters.followed import Followed
from inkling_runtime.catalog import columns
from inkling_runtime.catalog.columns import Integers
from inkling_runtime.catalog.schema import picture_metadata, pictures
from inkling_runtime.catalog.visibility import Visibility


@dataclass(frozen=True)
class Scope:
    db: Connection
    visibility: Visibility
    kept: Callable[[Hashable, Followed[Any]], Followed[Any]]
    """Gives the one that it has under this key, or else keeps this one."""
    after: int = 0
    """Only the pictures that have changed since this revision need be looked at."""

    @property
    def collections(self) -> Sequence[int]:
        return self.visibility.collections or ()

    def select(self, row: ColumnElement[int], *conditions: ColumnElement[bool]) -> Select:
        query = select(row).where(*conditions)
        return query.where(row.in_(columns.changed_after(self.after))) if self.after else query

    def rows(self, row: ColumnElement[int], *conditions: ColumnElement[bool]) -> Integers:
        return columns.integers(self.db, self.select(row, *conditions))[0]

    def pictures(self, *conditions: ColumnElement[bool]) -> Integers:
        return self.rows(pictures.c.row, *conditions)

    def select_metadata(self, *conditions: ColumnElement[bool]) -> Select:
        """Select the picture of each visible row of `picture_metadata` that satisfies `conditions`."""
        return self.select(picture_metadata.c.picture, *conditions, self.visibility.build_filter(picture_metadata))

    def match_metadata(self, *conditions: ColumnElement[bool]) -> Integers:
        return columns.integers(self.db, self.select_metadata(*conditions))[0]
