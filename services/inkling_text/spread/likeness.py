"""Pictures' embeddings, as keywords spread along them."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from inkling_runtime.modes import Fit, Refined, Scores
from inkling_runtime.modes.encoded import EMBEDDING
from inkling_runtime.modes.shard import View
from inkling_vision import virtual
from inkling_vision.virtual import Floats, Space, VirtualImage

WHITENING = Fit("embedding-whitening", 1, EMBEDDING, partial(virtual.learn, how=Space.whitening))


def space_of(view: View, fit: Fit) -> Space | None:
    """None while no picture has an embedding."""
    fitted = view.fit(fit)
    return Space(**fitted.parts) if fitted else None


def embeddings(view: View, rows: Sequence[int] | NDArray[np.int32]) -> tuple[NDArray[np.int32], Floats]:
    """Those of the rows that have one, in the same order, and theirs."""
    wanted, pieces = np.asarray(rows, np.int32), list[tuple[Any, Any]]()
    missing = np.ones(len(wanted), bool)
    for segment in view.segments(EMBEDDING) if len(wanted) else ():
        places = np.minimum(segment.rows.searchsorted(wanted), len(segment.rows) - 1)
        here = np.flatnonzero(segment.rows[places] == wanted)
        pieces.append((here, segment.parts["codes"][places[here]]))
        missing[here] = False
    if missing.any():  # another shard's, which take ten times as long
        stored = view.stored(EMBEDDING, wanted[missing])
        pieces += [
            ([at], stored[row]["codes"][None]) for at in np.flatnonzero(missing) if (row := wanted[at]) in stored
        ]
    if not pieces:
        return wanted[:0], np.empty((0, 0), np.float32)
    found, codes = map(np.concatenate, zip(*pieces, strict=True))
    order = np.argsort(found)
    return wanted[found[order]], virtual.decoded({"codes": codes[order]})


def scanned(view: View, image: VirtualImage) -> Scores:
    return view.score(EMBEDDING, lambda block: Refined(image.fits(block["codes"], block["scale"])))


def nearest(scores: Scores, among: NDArray[np.bool_], count: int) -> NDArray[np.int32]:
    """The rows with the highest scores, the best first."""
    rows, values = scores.rows[among], scores.values[among]
    leaders = np.argpartition(-values, count)[:count] if count < len(rows) else np.arange(len(rows))
    return rows[leaders[np.argsort(-values[leaders], kind="stable")]]


def sampled(rows: NDArray[np.integer], most: int) -> list[int]:
    """From ascending rows, and so spread evenly over the order in which the pictures were indexed."""
    return rows[:: -(-len(rows) // most) or 1].tolist()
