"""What the methods that compare whole pictures share: from the likeness to one example to a score for several.

The score is Rocchio's: the weighted mean likeness to the liked examples, less a part of that to the disliked. A match
is close enough to one liked example, and closer to it than to any disliked one.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

from inkling.messages import Model
from inkling.search import Aspect
from inkling_example.clue import Examples, examples_of
from inkling_runtime.modes import ArrayMethod, Descriptor, Evidence, NoOptions, Parts, Query, Refined, Scores
from inkling_runtime.modes.shard import View

Floats = NDArray[np.float32]

EMPHASIS = 4.0
"""Brings colours level with the embedding in the default, when they are what an example was marked for."""


class Comparison(NamedTuple):
    descriptor: Descriptor
    likeness: Callable[[Parts, Parts], Floats]
    """From what the catalog stores of an example, and a block of the index."""
    evidence: Evidence
    """The classic signatures' are logistic fits, a third of the way from "the same scene" to "the same subject"."""


class Wanted(NamedTuple):
    comparison: Comparison
    examples: Examples


def combined(likenesses: Iterable[Floats], shares: Sequence[float], gauge: Evidence) -> Refined:
    """From the likeness of some pictures to each example."""
    scores: Any = np.float32(0)
    liked: Any = np.float32(-np.inf)
    bar: Any = np.float32(gauge.threshold)
    for likeness, share in zip(likenesses, shares, strict=True):
        scores = scores + np.float32(share) * likeness
        if share > 0:
            liked = np.maximum(liked, likeness)
        else:
            bar = np.maximum(bar, likeness)
    return Refined(scores, evidence=(liked - bar) / np.float32(gauge.scale))


def scan(wanted: Wanted, block: Parts) -> Refined:
    comparison, examples = wanted
    if examples.shares == [1]:  # the method's own `evidence` then says the same, and only if it is needed
        return Refined(comparison.likeness(examples.parts[0], block))
    likenesses = (comparison.likeness(parts, block) for parts in examples.parts)
    return combined(likenesses, examples.shares, comparison.evidence)


def emphasised(examples: Examples, emphasis: float = EMPHASIS) -> float:
    """`emphasis` multiplies a method's weight when the examples are marked for its aspect."""
    return 1 + (emphasis - 1) * examples.marked


@dataclass(frozen=True, kw_only=True)
class Signature(ArrayMethod[Wanted]):
    """Its options choose a comparison, which may read another descriptor, but has the same evidence."""

    others: tuple[Descriptor, ...] = ()

    @property
    def descriptors(self) -> tuple[Descriptor, ...]:
        return self.descriptor, *self.others

    def scan_shard(self, prepared: Wanted, view: View) -> Scores:
        return view.score(prepared.comparison.descriptor, partial(scan, prepared))


def signature(
    name: str,
    summary: str,
    aspect: Aspect,
    compare: Callable[[Any], Comparison],
    *,
    options: type[Model] = NoOptions,
    others: tuple[Descriptor, ...] = (),
    emphasis: float = EMPHASIS,
    on_by_default: bool = True,
) -> Signature:
    def prepare(query: Query, chosen: Model) -> Wanted:
        comparison = compare(chosen)
        return Wanted(comparison, examples_of(query, comparison.descriptor, aspect))

    usual = compare(options())
    return Signature(
        name=name,
        summary=summary,
        descriptor=usual.descriptor,
        evidence=usual.evidence,
        others=others,
        options=options,
        prepare=prepare,
        scan=scan,
        trust=lambda wanted: emphasised(wanted.examples, emphasis),
        several=True,
        on_by_default=on_by_default,
    )


def by_codes(descriptor: Descriptor, evidence: Evidence) -> Comparison:
    """For a descriptor whose one part is `codes`."""
    return Comparison(descriptor, lambda example, block: closeness(example["codes"], block["codes"]), evidence)


def closeness(example: NDArray[np.uint8], stored: NDArray[np.uint8]) -> Floats:
    """The city-block distance between bytes, negated, as a share of its greatest value for one byte."""
    return _city_block(example.copy(), stored) / np.float32(-255)  # a copy is never read-only: one compilation


@njit(cache=True, nogil=True)
def _city_block(example: NDArray[np.uint8], stored: NDArray[np.uint8]) -> Floats:
    found = np.empty(len(stored), np.float32)
    for row in range(len(stored)):
        total = np.int32(0)
        for i in range(len(example)):
            # The casts stop Numba widening to 64 bits, which would lose the sum-of-differences instruction.
            total = np.int32(total + np.int32(abs(np.int32(np.int32(example[i]) - np.int32(stored[row, i])))))
        found[row] = total
    return found
