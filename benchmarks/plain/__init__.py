"""The baselines: each method as a capable programmer would first write it, in NumPy or with the usual library.

There is a module for each mode, whose `PLAIN` has an entry for each of its methods but the rerankers.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from inkling_runtime.modes import Descriptor, Parts, Query, blocks
from inkling_runtime.modes.shard import View


@dataclass(frozen=True)
class Pictures:
    """Those that a baseline is to score."""

    view: View
    rows: NDArray[np.int32]

    def each(self, descriptor: Descriptor) -> list[Parts]:
        """As the catalog stores them."""
        stored = self.view.stored(descriptor, self.rows)
        return [stored[row] for row in self.rows.tolist()]

    def block(self, descriptor: Descriptor) -> Parts:
        return blocks.stacked(self.each(descriptor), descriptor.listed)


@dataclass(frozen=True, kw_only=True)
class Plain:
    how: str
    """A few words for the table, such as "float32 product" or "OpenCV's brute-force matcher"."""
    load: Callable[[Pictures], Any]
    """Whatever can be done before the query is known, such as unpacking to float32. It is not timed."""
    score: Callable[[Any, Any], NDArray[np.floating]]
    """From the prepared query and what was loaded to the method's full score for every picture."""
    prepare: Callable[[Query], Any] | None = None
    """By default the method's own, with its default options."""
    most: int | None = None
    """For the slow: it scores only so many pictures, and its time is scaled up to the library's size."""
