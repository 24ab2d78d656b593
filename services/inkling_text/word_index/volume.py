"""The inverted file of the entries of one range of rows. It is never changed, only replaced."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from inkling_runtime.modes.segment import Segment
from inkling_text.entries import Entry, Kind
from inkling_text.word_index import terms
from inkling_text.word_index.postings import Postings, postings_of
from inkling_text.word_index.terms import Terms

Numbers = NDArray[np.integer]

ROWS = 16_384
"""Fewer would slow a search of a million pictures, and more the first search after each change."""
SHORTEST_COUNTED = 4
"""In words. In a shorter entry, or in a path, a word that comes twice says no more."""


class Hits(NamedTuple):
    """Entries that match."""

    entry: NDArray[np.int64]
    """Its volume's number, then 32 bits of its own."""
    picture: NDArray[np.int32]
    kind: NDArray[np.uint8]
    length: NDArray[np.uint16]
    count: NDArray[np.float32]  # type: ignore[assignment]
    """How often, times its annotation's weight."""
    boxed: NDArray[np.bool_]

    def only(self, which: Any) -> Hits:
        return Hits._make(column[which] for column in self)

    @classmethod
    def joining(cls, pieces: Sequence[Hits]) -> Hits:
        some = [piece for piece in pieces if len(piece.entry)] or [NO_HITS]
        return cls._make(map(np.concatenate, zip(*some, strict=True))) if some[1:] else some[0]


NO_HITS = Hits._make(np.empty(0, dtype) for dtype in ("i8", "i4", "u1", "u2", "f4", "?"))


class Selection(NamedTuple):
    """The entries that one caller's search may match."""

    collections: tuple[int, ...]
    scopes: frozenset[int] | None
    """The visible values of `Entry.scope`; None for all."""
    revision: int


class Volume:
    """Its segment's `rows` and `revisions` are each entry's picture, and since when it has had it."""

    def __init__(self, segment: Segment) -> None:
        self.segment, self.number = segment, segment.after // ROWS
        self._parts = segment.parts
        self._terms, self._starts, self._entries = (segment.parts[name] for name in ("terms", "starts", "entries"))

    @classmethod
    def of(
        cls, number: int, revision: int, new: Sequence[Entry], since: Numbers, old: Self | None, renewed: Numbers
    ) -> Self:
        """What `old` holds of other pictures than the `renewed`, and `new`, which is all that those now have."""
        postings, lengths = postings_of(new)
        columns: dict[str, Any] = {
            "rows": np.array([entry.picture for entry in new], np.int32),
            "revisions": since.astype(np.int64),
            "collection": np.array([entry.collection for entry in new], np.int32),
            "scope": np.array([entry.scope for entry in new], np.int32),
            "kind": np.array([entry.kind for entry in new], np.uint8),
            "length": lengths,
            "weight": np.array([entry.weight for entry in new], np.float32),
            "boxed": np.array([entry.box is not None for entry in new], bool),
        }
        boxes = np.array([entry.box for entry in new if entry.box], np.float32).reshape(-1, 4)
        columns["digest"] = postings.digests(
            [columns[name] for name in ("rows", "collection", "scope", "kind", "boxed")]
        )
        if old is not None:
            before: dict[str, Any] = {"rows": old.segment.rows, "revisions": old.segment.revisions, **old._parts}
            kept = ~np.isin(old.segment.rows, renewed)
            _backdate(columns, before["digest"][~kept], before["revisions"][~kept])
            columns = {name: np.concatenate([before[name][kept], column]) for name, column in columns.items()}
            boxes = np.concatenate([before["boxes"][kept[before["boxed"]]], boxes])
            postings = Postings.unfiled(before).then(kept, postings)
        rows, revisions = columns.pop("rows"), columns.pop("revisions")
        return cls(Segment(number * ROWS, revision, rows, revisions, columns | {"boxes": boxes} | postings.filed()))

    @cached_property
    def has_read(self) -> bool:
        return bool(np.any(self._parts["kind"] == Kind.READ.value))

    def holding(self, selection: Selection) -> NDArray[np.bool_] | None:
        """Return the mask of the entries in `selection`; None for all."""
        collections, scopes, revision = selection
        has_hidden_scopes = scopes is not None and not self._scopes <= scopes
        if self._collections <= set(collections) and self.segment.upto <= revision and not has_hidden_scopes:
            return None
        mask = np.isin(self._parts["collection"], collections) & (self.segment.revisions <= revision)
        return mask & np.isin(self._parts["scope"], list(scopes or ())) if has_hidden_scopes else mask

    def pictures(self, holding: NDArray[np.bool_] | None) -> int:
        return self._all_pictures if holding is None else self._count_pictures(holding)

    def phrase(self, words: Terms, holding: NDArray[np.bool_] | None) -> Hits:
        """The entries that have these terms in a row."""
        first, *others = spans = [self._span(word) for word in words]
        if any(span.start == span.stop for span in spans):
            return NO_HITS
        entries = self._entries[first]
        if others:
            starts = self._positions(first)
            for step, span in enumerate(others, 1):
                following = self._positions(span)
                starts = starts[following.take(following.searchsorted(starts + step), mode="clip") == starts + step]
            entries = starts >> 32
        entries = entries if holding is None else entries[holding[entries]]
        edges = np.ones(len(entries) + 1, bool)
        edges[1:-1] = entries[1:] != entries[:-1]
        bounds = edges.nonzero()[0]
        hits = self._hits(entries[bounds[:-1]])
        counted = (hits.length >= SHORTEST_COUNTED) & (hits.kind != Kind.PATH.value)
        np.multiply(hits.count, bounds[1:] - bounds[:-1], out=hits.count, where=counted, casting="unsafe")
        return hits

    def marked(self, marks: Terms, holding: NDArray[np.bool_] | None) -> Hits:
        """An entry for each of its marks that is among these."""
        places = self._terms.searchsorted(marks)
        places = places[self._terms.take(places, mode="clip") == marks]
        return self._having(places, holding)[0] if len(places) else NO_HITS

    def naming(self, strengths: NDArray[np.float32], holding: NDArray[np.bool_] | None) -> tuple[Hits, NDArray[Any]]:
        """An entry for each of its nouns that has any strength, and that strength."""
        own = strengths[self._nouns]
        hits, places = self._having(np.flatnonzero(own > 0), holding)
        return hits, own[places]

    def boxes(self, entries: Numbers) -> NDArray[np.float32]:
        return self._parts["boxes"][self._boxed.searchsorted(entries)]

    @cached_property
    def _collections(self) -> set[int]:
        return set(np.flatnonzero(np.bincount(self._parts["collection"])).tolist())

    @cached_property
    def _scopes(self) -> set[int]:
        return set(np.unique(self._parts["scope"]).tolist())

    @cached_property
    def _nouns(self) -> NDArray[np.int64]:
        return self._terms[: self._terms.searchsorted(terms.HASHED)].view(np.int64)

    @cached_property
    def _boxed(self) -> NDArray[np.intp]:
        return np.flatnonzero(self._parts["boxed"])

    @cached_property
    def _all_pictures(self) -> int:
        return self._count_pictures(slice(None))

    def _count_pictures(self, entries: Any) -> int:
        return int(np.count_nonzero(np.bincount(self.segment.rows[entries] % ROWS)))  # each has at least a path

    def _span(self, term: np.uint64) -> slice:
        place = self._terms.searchsorted(term)
        found = place < len(self._terms) and self._terms[place] == term
        return slice(self._starts[place], self._starts[place + 1]) if found else slice(0, 0)

    def _positions(self, span: slice) -> NDArray[np.int64]:
        return self._entries[span].astype(np.int64) << 32 | self._parts["places"][span]

    def _having(self, places: Numbers, holding: NDArray[np.bool_] | None) -> tuple[Hits, Numbers]:
        """The entries that have the terms at these places, and the place for each."""
        ends = self._starts[places + 1]
        lengths = ends - self._starts[places]
        entries = self._entries[np.arange(lengths.sum()) + np.repeat(ends - np.cumsum(lengths), lengths)]
        places = np.repeat(places, lengths)
        held = slice(None) if holding is None else holding[entries]
        return self._hits(entries[held]), places[held]

    def _hits(self, entries: Numbers) -> Hits:
        own = entries.astype(np.int64)
        facts = (self._parts[name].take(own) for name in ("kind", "length", "weight", "boxed"))
        return Hits(own + (self.number << 32), self.segment.rows.take(own), *facts)


def _backdate(columns: dict[str, NDArray[Any]], digests: Terms, revisions: NDArray[np.int64]) -> None:
    """An entry that was there before its picture changed keeps its age."""
    if len(digests):
        order = np.argsort(digests)
        found = order.take(digests[order].searchsorted(columns["digest"]), mode="clip")
        columns["revisions"] = np.where(digests[found] == columns["digest"], revisions[found], columns["revisions"])
