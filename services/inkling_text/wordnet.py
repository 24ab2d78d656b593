"""WordNet's English nouns (Fellbaum, 1998): their senses, kinds and parts. `training/nouns.py` makes the table.

A concept, which WordNet calls a synset, is a number. It means nothing beyond this table, so it is never stored.
"""

from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from functools import cache, cached_property, lru_cache
from importlib.resources import files
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from inkling_text import words

FILE = "nouns.npz"
LONGEST_NOUN = 4
"""In words; fewer than one noun in a thousand is longer."""
USUALLY_NOUN = 0.3
"""The least share of a word's uses that are as a noun, for it to be taken for one: "orange" is, and "white" is not."""
UNLIKELY, LIKELY = 0.3, 0.7
"""A sense counts for nothing up to the first likelihood, and in full from the second."""
RARER_FORM = 0.5
"""What the senses of "glasses" count for beside those of "glass"."""
_ENDINGS = (("s", ""), ("ses", "s"), ("xes", "x"), ("zes", "z"), ("ches", "ch"), ("shes", "sh"), ("ies", "y"),
            ("men", "man"))  # fmt: skip
"""Those of WordNet's own `morphy`."""


def _credence(likelihood: NDArray[np.floating] | float) -> NDArray[np.floating]:
    return np.clip((likelihood - UNLIKELY) / (LIKELY - UNLIKELY), 0, 1)


@lru_cache(2**16)
def _regular_forms(word: str) -> tuple[str, ...]:
    """It, and what it may be the regular plural of."""
    endings = () if word.endswith("ss") else _ENDINGS
    return word, *(word.removesuffix(ending) + stem for ending, stem in endings if word.endswith(ending))


class _Lists:
    """A list of numbers for each number."""

    def __init__(self, values: NDArray[Any], lengths: NDArray[Any]) -> None:
        self._values, self._lengths = values, lengths
        self._starts = np.concatenate([[0], np.cumsum(lengths, dtype=np.int64)])

    def __call__(self, number: int) -> list[int]:
        return self._values[self._starts[number] : self._starts[number + 1]].tolist()

    def of_all(self, numbers: NDArray[np.integer]) -> NDArray[Any]:
        lengths = self._lengths[numbers].astype(np.int64)
        return self._values[
            np.arange(lengths.sum()) + np.repeat(self._starts[numbers + 1] - np.cumsum(lengths), lengths)
        ]

    @cached_property
    def owners(self) -> NDArray[np.int32]:
        """The list that each of the numbers is in."""
        return np.repeat(np.arange(len(self._lengths), dtype=np.int32), self._lengths)

    def inverse(self, count: int) -> Self:
        owners = np.sort(self._values.astype(np.int64) << 32 | self.owners).astype(np.int32)  # the lower half
        return type(self)(owners, np.bincount(self._values, minlength=count))


class Nouns:
    def __init__(self, table: Mapping[str, NDArray[Any]]) -> None:
        self._table = table
        self.lemmas = table["lemmas"].tobytes().decode().split("\n")
        """Sorted; a noun's number is its place here. A dictionary of them would take a search's time to make."""
        self.concepts = len(table["names"])
        self._followers = lru_cache(2**16)(self._words_after)
        self._singulars = dict(line.split("\t") for line in table["plurals"].tobytes().decode().split("\n"))
        self._plurals = sorted(self._singulars)
        self._senses = _Lists(table["senses"], table["senses.lengths"])
        self._likelihoods = _Lists(table["likelihoods"], table["senses.lengths"])
        self.generics = _Lists(table["generics"], table["generics.lengths"])
        """What a concept is directly a kind, or an instance, of."""
        self.parts = _Lists(table["parts"], table["parts.lengths"])

    @cached_property
    def kinds(self) -> _Lists:
        return self.generics.inverse(self.concepts)

    @cached_property
    def wholes(self) -> _Lists:
        return self.parts.inverse(self.concepts)

    @cached_property
    def _senses_of(self) -> _Lists:
        """For each concept, its places among all nouns' senses."""
        senses = self._table["senses"]
        return _Lists(senses, np.ones(len(senses), np.uint8)).inverse(self.concepts)

    def name(self, concept: int) -> str:
        return self.lemmas[self._table["names"][concept]]

    def visible(self, concept: int) -> bool:
        """Whether it is a thing that a picture can show, rather than an act, a quality or an idea."""
        return bool(self._table["visible"][concept])

    def senses(self, text: str) -> dict[int, float]:
        """The concepts that a noun, singular or plural, may stand for. The likeliest is first and has 1."""
        found: dict[int, float] = {}
        for rank, place in enumerate(self.numbers(words.folded(text))):
            for concept, likelihood in zip(self._senses(place), self._likelihoods(place), strict=True):
                found[concept] = max(found.get(concept, 0.0), likelihood / 255 * (RARER_FORM if rank else 1))
        return dict(sorted(found.items(), key=lambda sense: -sense[1]))

    def meanings(self, text: str) -> dict[int, float]:
        """The `senses` that are worth believing, each with its credence from 0 to 1."""
        return {concept: float(_credence(each)) for concept, each in self.senses(text).items() if each > UNLIKELY}

    def names_a_thing(self, noun: str) -> bool:
        """Whether a folded word is usually a noun. WordNet knows "in" as an inch, and "he" as helium."""
        if (len(noun) < 3 and noun not in ("ox", "tv")) or noun in words.FILLERS:
            return False
        return any(self._table["noun_shares"][number] >= 255 * USUALLY_NOUN for number in self.numbers(noun))

    def segments(self, text: str) -> list[str]:
        """The folded words, with those of a compound noun kept together: a "hot dog" is no dog."""
        split, found, start = words.split(text), [], 0
        while start < len(split):
            noun = run = split[start]
            end = start + 1
            for later in range(end, min(start + LONGEST_NOUN, len(split))):
                if self._followers(run).isdisjoint(_regular_forms(split[later])):
                    break
                if self.numbers(run := f"{run} {split[later]}"):
                    noun, end = run, later + 1
            found.append(noun)
            start = end
        return found

    def by_noun(self, values: NDArray[np.float32]) -> NDArray[np.float32]:
        """From a value for each concept, each noun's largest, times the credence of that sense."""
        some = self._senses_of.of_all(np.flatnonzero(values > 0))
        weighed = values[self._table["senses"][some]] * _credence(self._table["likelihoods"][some] / np.float32(255))
        largest = np.zeros(len(self.lemmas), np.float32)
        np.maximum.at(largest, self._senses.owners[some], weighed)
        return largest

    def descendants(self, concepts: Sequence[int]) -> Iterator[NDArray[np.int32]]:
        """The concepts, then their kinds, then the kinds of those. One with two generics may come twice."""
        level = np.array(concepts, np.int32)
        while len(level):
            yield level
            level = self.kinds.of_all(level)

    def ancestors(self, concept: int) -> dict[int, int]:
        """The concept and all that it is a kind of, with the fewest steps up to each, the nearest first."""
        steps, frontier = {concept: 0}, [concept]
        for current in frontier:
            for generic in self.generics(current):
                if generic not in steps:
                    steps[generic] = steps[current] + 1
                    frontier.append(generic)
        return steps

    def numbers(self, word: str) -> list[int]:
        """The nouns that a folded word is a form of, the commonest first: "shoes" is one, and the plural of another."""
        forms = dict.fromkeys([word, self._singulars.get(word, word), *(_regular_forms(word) if len(word) > 3 else ())])
        found = [place for form in forms if form in self.lemmas[(place := bisect_left(self.lemmas, form)) : place + 1]]
        return sorted(found, key=lambda number: -int(self._table["uses"][number])) if len(found) > 1 else found

    def _words_after(self, run: str) -> frozenset[str]:
        """In the compounds that start with these words."""
        first, past = f"{run} ", f"{run}!"  # "!" is the character after the space
        spans = (each[bisect_left(each, first) : bisect_left(each, past)] for each in (self.lemmas, self._plurals))
        return frozenset(noun[len(run) + 1 :].partition(" ")[0] for span in spans for noun in span)


@cache
def nouns() -> Nouns:
    with (files("inkling_text") / FILE).open("rb") as file, np.load(file) as arrays:
        return Nouns(dict(arrays))
