"""Which term stands at which place of which entry: from entries, and to and from the arrays of an inverted file."""

from collections.abc import Sequence, Sized
from itertools import chain
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from inkling_runtime.modes import Parts
from inkling_text import entries
from inkling_text.entries import Entry, Kind
from inkling_text.word_index import terms
from inkling_text.word_index.terms import Terms

LAST_PLACE = 2**16 - 1
"""Words further into an entry all count as standing here, so they make no phrase."""
_SPREAD = np.uint64(0x9E3779B97F4A7C15)
"""Knuth's multiplier for hashing."""


class Postings(NamedTuple):
    """Those of one term are in order of entry, and then of place."""

    terms: Terms
    entries: NDArray[np.int32]
    places: NDArray[np.uint16]

    def then(self, kept: NDArray[np.bool_], later: Postings) -> Postings:
        """Those of the entries that are kept, and then those of some more, numbered afresh."""
        staying = kept[self.entries]
        numbers = np.cumsum(kept, dtype=np.int32) - 1
        return Postings(
            np.concatenate([self.terms[staying], later.terms]),
            np.concatenate([numbers[self.entries[staying]], later.entries + np.int32(np.count_nonzero(kept))]),
            np.concatenate([self.places[staying], later.places]),
        )

    def digests(self, facts: Sequence[NDArray[Any]]) -> Terms:
        """For each entry, a hash of its terms and of these facts."""
        digests = np.zeros(len(facts[0]), np.uint64)
        np.add.at(digests, self.entries, self.terms * (2 * self.places.astype(np.uint64) + 1))
        for fact in facts:
            digests = (digests ^ fact.astype(np.uint64)) * _SPREAD
        return digests

    def filed(self) -> dict[str, NDArray[Any]]:
        order = np.argsort(self.terms, kind="stable")  # quick where most are in order, as they are after `then`
        ordered = self.terms[order]
        starts = np.flatnonzero(np.diff(ordered, prepend=~ordered[:1]))
        return {
            "terms": ordered[starts],
            "starts": np.append(starts, len(order)).astype(np.int32),
            "entries": self.entries[order],
            "places": self.places[order],
        }

    @classmethod
    def unfiled(cls, parts: Parts) -> Self:
        return cls(np.repeat(parts["terms"], np.diff(parts["starts"])), parts["entries"], parts["places"])


def postings_of(listed: Sequence[Entry]) -> tuple[Postings, NDArray[np.uint16]]:
    """With each entry's length in words."""
    made = [entries.tokens(entry.kind, entry.text) for entry in listed]
    words, marks, nouns = [each.words for each in made], [each.marks for each in made], [each.nouns for each in made]
    owners = [_owners(words), _owners(marks), _owners(nouns)]
    spelt = terms.of_words(list(chain.from_iterable(words)))
    read = np.array([entry.kind == Kind.READ for entry in listed], bool)[owners[0]]
    found = (
        np.where(read, terms.as_read(spelt), spelt),
        terms.of_marks(chain.from_iterable(marks)),
        np.fromiter(chain.from_iterable(nouns), np.uint64),
    )
    places = np.zeros(sum(map(len, found)), np.uint16)
    places[: len(spelt)] = np.minimum(np.arange(len(spelt)) - owners[0].searchsorted(owners[0]), LAST_PLACE)
    lengths = np.minimum([each.length for each in made], LAST_PLACE).astype(np.uint16)
    return Postings(np.concatenate(found), np.concatenate(owners), places), lengths


def _owners(lists: Sequence[Sized]) -> NDArray[np.int32]:
    return np.repeat(np.arange(len(lists), dtype=np.int32), list(map(len, lists)))
