"""`tags`: each keyword has a weight, and a picture scores for those that it has.

Typed words give their keywords a weight. In a `feedback` stage, each round of marks for theme then moves the weights
as in Duffing (1999): smoothly further while the user keeps wanting or refusing a keyword, and afresh on a change of
mind. The paper gives no formula; here a round's vote is the keyword's share among the accepted pictures, less its
share among the rejected.
"""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from inkling_runtime.modes import Method, NoOptions, Query, Scores, Unusable
from inkling_runtime.modes.query import Example
from inkling_runtime.modes.shard import View
from inkling_text import matching, syntax
from inkling_text.spread import states, themes
from inkling_text.spread.tagging import Tags

TYPED = 0.5
"""The weight that a typed keyword starts with."""
MOST = 6.0
"""In log odds. A picture's keywords repeat each other, so their sum levels off here."""
SURE = 4.0

Round = dict[int, float]
"""By row, the weight of each mark."""


class History(NamedTuple):
    wanted: list[str]
    unwanted: list[str]
    rounds: list[Round]


def prepare(query: Query, _options: NoOptions) -> History:
    if not query.examples:
        parsed = syntax.parse(query.text or "")
        return History(parsed.wanted, list(parsed.unwanted), [])
    if not (latest := _round(query.examples)):
        raise Unusable("no picture of the library is accepted or rejected for its theme")
    history = History([], [], [])
    for mode, earlier, wanted in query.earlier:
        if mode == "text":
            (history.wanted if wanted else history.unwanted).extend(syntax.parse(earlier.text or "").wanted)
        elif mode == "feedback" and wanted:
            history.rounds.append(_round(earlier.examples))
    history.rounds.append(latest)
    return history


def _round(examples: Sequence[Example]) -> Round:
    ordered = (each for aspect in (None, "theme") for each in examples if each.aspect == aspect)
    return {row: each.weight for each in ordered if (row := each.query.whole.picture)}


def votes(known: Tags, marks: Round) -> dict[str, float]:
    """From -1 to 1. Untagged pictures abstain, and one more abstention keeps a lone mark from being the last word."""
    heaviest = max(map(abs, marks.values()), default=1.0)
    found: dict[str, float] = defaultdict(float)
    for sign in (1, -1):
        side = [(known.asserted(row), abs(mark) / heaviest) for row, mark in marks.items() if mark * sign > 0]
        total = 1 + sum(say for keywords, say in side if keywords)
        for keywords, say in side:
            for key, weight in keywords.items():
                found[key] += sign * say * weight / total
    return found


def updated(weights: Mapping[str, float], voted: Mapping[str, float]) -> dict[str, float]:
    moved = dict(weights)
    for key, vote in voted.items():
        before = weights.get(key, 0.0)
        moved[key] = vote if before * vote < 0 else before + (1 - abs(before)) * vote
    return moved


def _typed(known: Tags, texts: list[str], weight: float) -> dict[str, float]:
    asked = (theme for text in texts for theme in themes.themes(known, text))
    return {key: weight for theme in asked for key in known.by_lemma.get(theme, ())}


def _have_all(known: Tags, texts: list[str], size: int) -> NDArray[np.bool_]:
    """By row, whether a picture has every keyword of any of the texts."""
    found = np.zeros(size, bool)
    for asked in filter(None, (themes.themes(known, text) for text in texts)):
        having = np.zeros((len(asked), size), bool)
        for has, theme in zip(having, asked, strict=True):
            for key in known.by_lemma.get(theme, ()):
                has[known.holders(key).rows] = True
        found |= having.all(axis=0)
    return found


@dataclass(frozen=True, kw_only=True)
class Weights(Method[History]):
    def scan_shard(self, prepared: History, view: View) -> Scores:
        _, members, known = states.current(view)
        weights = _typed(known, prepared.wanted, TYPED) | _typed(known, prepared.unwanted, -TYPED)
        for marks in prepared.rounds:
            weights = updated(weights, votes(known, marks))
        held = [(known.holders(key), weight) for key, weight in sorted(weights.items())]
        rows = matching.distinct(holders.rows for holders, _ in held)
        sums = np.zeros(len(rows))
        for holders, weight in held:
            rarity = math.log((len(members) + 1) / max(len(holders.rows), 1))
            sums[rows.searchsorted(holders.rows)] += weight * rarity * holders.weights
        scores = Scores(rows, (MOST * np.tanh(sums / MOST)).astype(np.float32))
        if not prepared.rounds:  # that marked pictures share a keyword does not make all its pictures good
            size = int(rows.max(initial=0)) + 1
            good = _have_all(known, prepared.wanted, size) & ~_have_all(known, prepared.unwanted, size)
            scores = scores._replace(evidence=np.where(good[rows], SURE, -SURE).astype(np.float32))
        return matching.of_shard(scores, view)


METHOD = Weights(
    name="tags",
    summary="Whole keywords, by how well each fits its picture. In feedback, their weights follow the marks.",
    prepare=prepare,
    absolute=True,
    several=True,
)
