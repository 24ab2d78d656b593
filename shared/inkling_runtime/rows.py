"""Requests between services about many pictures at once, which go by row."""

import numpy as np
from pydantic import ConfigDict

from inkling.messages import Model, Names, Request, Revision
from inkling.search import Stage


class Rows(Model):
    model_config = ConfigDict(arbitrary_types_allowed=True)

    rows: np.ndarray
    """In the order of the ranking; without stages, in order of id, which is random."""
    total: int
    good: int
    revision: int


class ListRows(Request[Rows]):
    """The first pictures that a chain finds, or those of whole collections."""

    service = "orchestrator"
    collection: Names
    stages: list[Stage]
    revision: Revision | None = None
    limit: int


class Copies(Model):
    model_config = ConfigDict(arbitrary_types_allowed=True)

    rows: np.ndarray
    """The pictures that have a duplicate."""
    groups: np.ndarray
    """For each of them, a number that the rest of its group shares."""


class FindCopies(Request[Copies]):
    service = "duplicates"
    collections: list[int]
    revision: int
