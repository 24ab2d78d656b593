"""`neighbours`: a leader gains if the example is its own nearest picture too, and if it is like the first leaders.

Nearness is not mutual. A typical beach is near every beach, and has many pictures nearer to it than the example is;
another shot of the example's beach has none. The first term is a soft count of those rivals, and finds the same
scene. The second is query expansion, which finds the same subject.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from inkling_example.clue import examples_of
from inkling_example.histogram import USUAL
from inkling_example.signature import Floats, closeness
from inkling_runtime.modes import Leaders, NoOptions, Parts, Query, Refined, Reranker, Unusable, blocks
from inkling_runtime.modes.encoded import EMBEDDING
from inkling_vision import virtual

BY_EMBEDDING, BY_COLOUR = 1 / 0.08, 0.25 / 2.4
"""Weighed as in the default blend, and each divided by its usual spread among photos."""
SOFTNESS = 0.4
"""A rival that is this much nearer than the example counts e times as much as one that is as near."""
MOST_FOR_A_RIVAL = 30
"""Or a picture would lose everything by having a copy."""
EXPANDED = 0.3
"""The share of the leaders that stand in for the example."""
EXPANSION = 0.1
"""The second term's weight. More favours the subject at the cost of the scene."""


class Given(NamedTuple):
    embeddings: list[Parts]
    histograms: list[Parts]
    liked: NDArray[np.bool_]


def _prepare(query: Query, _options: NoOptions) -> Given:
    embeddings, histograms = (examples_of(query, descriptor, None) for descriptor in (EMBEDDING, USUAL))
    if not (liked := np.array(embeddings.shares) > 0).any():
        raise Unusable("no example is liked")
    return Given(embeddings.parts, histograms.parts, liked)


def _nearness(embeddings: list[Parts], histograms: list[Parts], leaders: int) -> Floats:
    """Of each of the pictures to each of the first `leaders` of them."""
    units = virtual.decoded({"codes": np.stack([parts["codes"] for parts in embeddings])})
    colours = blocks.indexed(USUAL, histograms)["laplacian"]
    by_colour = np.stack([closeness(each, colours[:leaders]) for each in colours])
    return BY_EMBEDDING * (units @ units[:leaders].T) + BY_COLOUR * by_colour


def gains(among: Floats, liked: Floats, disliked: Floats) -> Floats:
    """From the nearness of the leaders, the best first, to each other, and of each example to them."""
    nearness = liked.max(axis=0)
    itself = np.eye(len(among), dtype=bool)
    rivals = np.vstack([np.where(itself, -np.inf, among), disliked])
    counts = np.exp(np.minimum((rivals - nearness) / SOFTNESS, np.log(MOST_FOR_A_RIVAL))).sum(axis=0)
    expanded = np.where(itself, nearness, among)[: max(round(EXPANDED * len(among)), 1)].mean(axis=0)
    return ((1 + counts) ** -0.5 + EXPANSION * (expanded - expanded.min())).astype(np.float32)


def _rerank(given: Given, leaders: Leaders) -> Refined:
    embeddings, histograms = (leaders.view.stored(descriptor, leaders.rows) for descriptor in (EMBEDDING, USUAL))
    known = np.array([row in embeddings and row in histograms for row in leaders.rows.tolist()], np.bool_)
    values = np.zeros(len(known), np.float32)
    if rows := leaders.rows[known].tolist():
        nearness = _nearness(
            [embeddings[row] for row in rows] + given.embeddings,
            [histograms[row] for row in rows] + given.histograms,
            len(rows),
        )
        among, of_examples = np.split(nearness, [len(rows)])
        values[known] = gains(among, of_examples[given.liked], of_examples[~given.liked])
    return Refined(values)


NEIGHBOURS = Reranker(
    name="neighbours",
    summary="Lifts the leaders to which the example is nearest in turn.",
    reads=(EMBEDDING, USUAL),
    prepare=_prepare,
    rerank=_rerank,
    several=True,
    needs_default_model=True,
)
