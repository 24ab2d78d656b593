"""All that a mode is written with. See docs/new-mode.md."""

from inkling_runtime.modes.descriptor import Descriptor, Index, Parts, WorkingCopy
from inkling_runtime.modes.fits import Fit, Fitted
from inkling_runtime.modes.method import (
    ArrayMethod,
    Evidence,
    ExclusiveScores,
    Leaders,
    Method,
    NoOptions,
    Refined,
    Reranker,
    Scores,
)
from inkling_runtime.modes.mode import Blend, Mode
from inkling_runtime.modes.query import Query, Unusable

__all__ = [
    "ArrayMethod",
    "Blend",
    "Descriptor",
    "Evidence",
    "ExclusiveScores",
    "Fit",
    "Fitted",
    "Index",
    "Leaders",
    "Method",
    "Mode",
    "NoOptions",
    "Parts",
    "Query",
    "Refined",
    "Reranker",
    "Scores",
    "Unusable",
    "WorkingCopy",
]
