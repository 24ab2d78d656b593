"""The rules by which stages combine. Pictures are places in arrays here, and ties go to the lower place."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from inkling.search import FILTER, Box, Stage, StageSummary

Vector = NDArray[np.float32]
Places = NDArray[np.intp]

CERTAIN = 4.0
"""Evidence, in log odds, stops here either way, so that no one stage decides alone what is good."""
KEPT_WITHOUT_GOOD = 200
GLIMPSE = 32


class Judged(NamedTuple):
    scores: Vector
    evidence: Vector
    """Log odds of being a real match."""
    boxes: Callable[[int], list[Box]]


class Scorer(Protocol):
    coarse: Vector
    """Scores before any refinement."""
    leaders: int
    """How many pictures it wants to refine."""
    notes: list[str]

    def judge(self, leaders: Places) -> Judged: ...


class Step(NamedTuple):
    number: int
    weight: float
    scorer: Scorer


def best(scores: Vector, count: int) -> Places:
    """The indexes of the `count` highest scores, in order."""
    if count <= 0:
        return np.empty(0, np.intp)
    candidates = _at_least_the_best(scores, count)
    # One sort of whole numbers, score above place, is several times as fast as a stable sort of floats.
    bits = (np.float32(0) - scores[candidates]).view(np.int32)
    keys = (bits ^ (bits >> 31) & 0x7FFFFFFF).astype(np.int64) << 32 | candidates
    if len(keys) > 2 * count:
        keys = np.partition(keys, count)[:count]
    return np.sort(keys)[:count] & 0xFFFFFFFF


def _at_least_the_best(scores: Vector, count: int) -> Places:
    """Places are in random order, so the first few tell roughly how high the best are."""
    expected = count // GLIMPSE
    if (rank := expected + 4 * math.isqrt(expected) + 4) < len(glimpse := scores[: len(scores) // GLIMPSE]):
        candidates = np.flatnonzero(scores >= np.partition(glimpse, -rank)[-rank])
        if len(candidates) >= count:
            return candidates
    return np.arange(len(scores))


class Ranking:
    """The pictures in `scope` (ascending), by the weighted sum of some stages."""

    def __init__(self, steps: Sequence[Step], scope: Places, *, filtered: bool = False) -> None:
        self.scope = scope
        self._steps = [step for step in steps if step.weight]
        self.only_filtered = filtered and not self._steps
        """Then every picture is a good one, and none is better than another."""
        self._judged = [step.scorer.judge(self._leaders(step.scorer)) for step in self._steps]
        self._scores = self._sum([step.weight for step in self._steps], [each.scores for each in self._judged])

    def first(self, count: int) -> Places:
        return self.scope[best(self._scores, count)]

    @cached_property
    def good(self) -> int:
        """The length of the head of the ranking in which matches outnumber the rest by most."""
        wanted = sum(step.weight for step in self._steps if step.weight > 0)
        if not wanted:
            return len(self.scope) if self.only_filtered else 0
        # Matching an unwanted clue speaks against a picture; not matching it says nothing.
        evidence = [
            each.evidence if step.weight > 0 else np.maximum(each.evidence, 0)
            for step, each in zip(self._steps, self._judged, strict=True)
        ]
        matches = self._sum([step.weight / wanted for step in self._steps], evidence) > 0
        head = best(self._scores, 2 * int(np.count_nonzero(matches)))
        return int(np.argmax(np.concatenate([[0], np.cumsum(np.where(matches[head], 1, -1))])))

    def shares(self, places: Places, stages: int) -> NDArray[np.float64]:
        """Places x stages."""
        shares = np.zeros((len(places), stages))
        for step, judged in zip(self._steps, self._judged, strict=True):
            shares[:, step.number] = step.weight * judged.scores[places].astype(float)
        return shares

    def boxes(self, place: int) -> list[Box]:
        wanted = (each for step, each in zip(self._steps, self._judged, strict=True) if step.weight > 0)
        return [box for judged in wanted for box in judged.boxes(place)]

    def _leaders(self, scorer: Scorer) -> Places:
        """The stage's own favourites, and those of all stages together.

        Neither the size of a weight nor the order of the stages comes into it, so a sum commutes and reweighting
        has nothing new to refine.
        """
        if not scorer.leaders:
            return self.scope[:0]
        if len(self.scope) <= 2 * scorer.leaders:
            return self.scope
        own = best(self._within(scorer.coarse), scorer.leaders)
        if len(self._steps) == 1 and self._steps[0].weight > 0:
            return self.scope[np.sort(own)]
        return self.scope[np.union1d(own, best(self._together, scorer.leaders))]

    @cached_property
    def _together(self) -> Vector:
        return self._sum([np.sign(step.weight) for step in self._steps], [step.scorer.coarse for step in self._steps])

    def _sum(self, weights: Sequence[float], vectors: Sequence[Vector]) -> Vector:
        if len(vectors) == 1:
            return self._within(vectors[0]) if weights[0] == 1 else self._within(vectors[0]) * np.float32(weights[0])
        total = np.zeros(len(self.scope))  # in double precision, or rounding would depend on the stages' order
        for weight, vector in zip(weights, vectors, strict=True):
            total += self._within(vector) * np.float32(weight)
        return total.astype(np.float32)

    def _within(self, vector: Vector) -> Vector:
        return vector if len(vector) == len(self.scope) else vector[self.scope]


@dataclass(frozen=True)
class Outcome:
    ranking: Ranking
    stages: list[StageSummary]


class Passed(NamedTuple):
    """What a filter lets through."""

    passes: NDArray[np.bool_]
    unjudged: dict[str, NDArray[np.bool_]]
    """By what they lack, such as a date: the pictures that fail for want of it."""


def run(
    stages: Sequence[Stage],
    scorer: Callable[[Stage, Sequence[Stage]], Scorer],
    passing: Callable[[Stage], Passed],
    everything: Places,
    select_rejected: Callable[[Sequence[Stage]], NDArray[np.bool_]] | None = None,
) -> Outcome:
    """`scorer` takes a stage and those before it. `select_rejected` returns the mask of what some stages reject."""
    scope = everything
    so_far: list[Step] = []
    counted: list[Step] = []
    summaries = []
    for number, stage in enumerate(stages):
        notes = []
        if not stage.muted:
            if stage.combine == "expand":
                scope, counted = everything, list(so_far)
            elif stage.combine == "whitelist" and so_far:
                previous = Ranking(counted, scope)
                keep = stage.keep or previous.good
                if not keep:
                    keep = KEPT_WITHOUT_GOOD
                    notes.append(f"The stage before had no good matches, so its first {keep} were kept.")
                scope = np.sort(previous.first(keep))
                if select_rejected:
                    scope = scope[~select_rejected(stages[:number])[scope]]
                counted = counted if stage.mode == FILTER else []  # a filter has no order of its own
            if stage.mode == FILTER:
                passes, unjudged = passing(stage)
                for lack, lacking in sorted(unjudged.items()):
                    if count := int(lacking[scope].sum()):
                        notes.append(f"{count:,} of {len(scope):,} pictures have no {lack}, and are left out.")
                everything, scope = everything[passes[everything]], scope[passes[scope]]
            else:
                step = Step(number, stage.weight, scorer(stage, stages[:number]))
                notes = [*step.scorer.notes, *notes]
                so_far.append(step)
                counted.append(step)
        summaries.append(StageSummary(total=len(scope), notes=notes))
    filtered = any(stage.mode == FILTER and not stage.muted for stage in stages)
    return Outcome(Ranking(counted, scope, filtered=filtered), summaries)
