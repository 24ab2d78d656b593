"""Which pictures have which keywords, in arrays that can be asked either way round."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from inkling_runtime.modes.descriptor import Memo
from inkling_text import matching, words
from inkling_text.spread.tags import Tag

Numbers = NDArray[np.int32]
Placed = list[tuple[int, Tag]]
"""With their pictures' rows, ascending."""


class Holders(NamedTuple):
    """The pictures that have one keyword."""

    rows: Numbers
    weights: NDArray[np.float32]
    """Each one's highest."""
    clips: Placed
    denied: list[int]
    """Those for which it has been dismissed."""


class Tags(Memo):
    """With suggestions from feedback, and dismissals."""

    def __init__(self, distinct: list[Tag], rows: Numbers, numbers: Numbers) -> None:
        """Picture `rows[i]` has the tag `distinct[numbers[i]]`. The rows are ascending."""
        super().__init__()
        self._distinct, self._rows, self._numbers = distinct, rows, numbers
        self._holders: dict[str, Holders] = {}

    def after(self, touched: Iterable[int], fresh: Mapping[int, tuple[Tag, ...]]) -> Tags:
        """With `fresh` for all that the touched pictures now have."""
        if not (changed := sorted(row for row in touched if self.of(row) != fresh.get(row, ()))):
            return self
        known = {tag: number for number, tag in enumerate(self._distinct)}
        added = [(row, known.setdefault(tag, len(known))) for row in changed for tag in fresh.get(row, ())]
        rows, numbers = np.array(added, np.int32).reshape(-1, 2).T
        kept = ~np.isin(self._rows, changed)
        at = self._rows[kept].searchsorted(rows)
        return Tags(list(known), np.insert(self._rows[kept], at, rows), np.insert(self._numbers[kept], at, numbers))

    def of(self, row: int) -> tuple[Tag, ...]:
        start, end = self._rows.searchsorted(np.array([row, row + 1], np.int32)).tolist()
        return tuple(self._distinct[number] for number in self._numbers[start:end].tolist())

    def asserted(self, row: int) -> dict[str, float]:
        """A picture's keywords, and their weights."""
        return {tag.key: tag.weight for tag in sorted(self.of(row), key=lambda tag: tag.weight) if tag.asserted}

    def placed(self, key: str) -> Placed:
        return self._placed(self._by_key.get(key, ()))

    def holders(self, key: str) -> Holders:
        if (known := self._holders.get(key)) is None:
            asserted = {number: tag for number in self._by_key.get(key, ()) if (tag := self._distinct[number]).asserted}
            rows = matching.distinct(map(self._having, asserted))
            weights = np.zeros(len(rows), np.float32)
            for number, tag in sorted(asserted.items(), key=lambda each: each[1].weight):
                weights[rows.searchsorted(self._having(number))] = tag.weight
            denied = self._placed(number for number in self._by_key.get(key, ()) if self._distinct[number].weight < 0)
            clips = self._placed(number for number, tag in asserted.items() if tag.box)
            known = Holders(rows, weights, clips, [row for row, _ in denied])
            if key in self._by_key:
                self._holders[key] = known
        return known

    def spelling(self, key: str) -> str:
        """The commonest."""
        numbers, counts = self._by_key[key], Counter[str]()
        for number in [number for number in numbers if self._distinct[number].asserted] or numbers:
            counts[self._distinct[number].text] += len(self._having(number))
        return min(counts, key=lambda text: (-counts[text], text))

    @cached_property
    def offered(self) -> list[str]:
        """The keys that are more than dismissals."""
        return [key for key, numbers in self._by_key.items() if any(self._distinct[n].weight > 0 for n in numbers)]

    @cached_property
    def judged(self) -> Numbers:
        """The pictures that have a keyword, or for which one has been dismissed."""
        confirmed = np.array([tag.confirmed for tag in self._distinct], bool)
        return matching.distinct([self._rows[confirmed[self._numbers]]])

    @cached_property
    def by_lemma(self) -> dict[str, list[str]]:
        """The keys that some words stand for. "Animals|Dogs" is found under each of its levels, and as a whole."""
        found = defaultdict(list)
        for key in self._by_key:
            for spelt in set(map(words.folded, {key, *key.split("|")})) - {""}:
                found[spelt].append(key)
        return dict(found)

    @cached_property
    def _by_key(self) -> dict[str, list[int]]:
        found = defaultdict(list)
        for number in np.flatnonzero(np.diff(self._inverted[1])).tolist():
            found[self._distinct[number].key].append(number)
        return dict(found)

    @cached_property
    def _inverted(self) -> tuple[Numbers, NDArray[np.intp]]:
        """The rows in order of tag, and where each tag's start."""
        rows = np.sort(self._numbers.astype(np.int64) << 32 | self._rows).astype(np.int32)  # the lower half
        return rows, np.cumsum(np.bincount(self._numbers + 1, minlength=len(self._distinct) + 1))

    def _having(self, number: int) -> Numbers:
        rows, starts = self._inverted
        return rows[starts[number] : starts[number + 1]]

    def _placed(self, numbers: Iterable[int]) -> Placed:
        placed = [(row, self._distinct[number]) for number in numbers for row in self._having(number).tolist()]
        return sorted(placed, key=lambda each: (each[0], each[1].box or ()))
