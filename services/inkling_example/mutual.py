"""`mutual`: a leader gains by the patches of the encoder that it and the example choose in each other.

The same thing seen again has many such pairs, wherever it has moved to. Another thing of its kind has few.
"""

import numpy as np

from inkling_example.clue import examples_of
from inkling_example.signature import Floats
from inkling_runtime.modes import Leaders, NoOptions, Parts, Query, Refined, Reranker, Unusable
from inkling_runtime.modes.encoded import PATCHES
from inkling_vision import cells, vectors

DEPTH = 30
EXAMPLES = 3
"""The most liked ones. Each costs as much as the rest of the search."""
MOST = 0.25
"""Above the leaders' median. Two shots of one scene reach it; a copy would have three times as much."""


def _cells(parts: Parts) -> Floats:
    return vectors.unit(cells.unpack(parts).astype(np.float32))


def _prepare(query: Query, _options: NoOptions) -> list[Floats]:
    parts, shares, _ = examples_of(query, PATCHES, None)
    if max(shares) <= 0:
        raise Unusable("no example is liked")
    return [_cells(parts[i]) for i in np.argsort(np.negative(shares), kind="stable")[:EXAMPLES] if shares[i] > 0]


def agreement(first: Floats, second: Floats) -> float:
    """The cosines of the pairs of cells that are each other's nearest, summed, for each cell."""
    cosines = first @ second.T
    chosen, best = cosines.argmax(axis=1), cosines.max(axis=0)
    paired = np.zeros(len(second), np.bool_)
    paired[chosen[cosines[np.arange(len(first)), chosen] == best[chosen]]] = True
    return float(best[paired].sum()) / len(first)


def _rerank(examples: list[Floats], leaders: Leaders) -> Refined:
    def best_agreement(parts: Parts) -> float:
        its = _cells(parts)
        return max(agreement(example, its) for example in examples)

    found = {row: best_agreement(parts) for row, parts in leaders.view.stored(PATCHES, leaders.rows).items()}
    values = np.array([found.get(row, 0) for row in leaders.rows.tolist()], np.float32)
    return Refined((values - np.median(values)).clip(0, MOST))


MUTUAL = Reranker(
    name="mutual",
    summary="Lifts the leaders whose patches pair off with the example's.",
    reads=(PATCHES,),
    prepare=_prepare,
    rerank=_rerank,
    depth=DEPTH,
    several=True,
)
