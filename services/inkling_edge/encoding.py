"""A sketch as the encoder sees it: one pass for each view, shared by the methods that need it."""

from collections.abc import Callable
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from inkling_edge.ink import LARGEST, ink, strokes
from inkling_edge.poses import View, views
from inkling_runtime.modes import Query, Unusable
from inkling_runtime.modes.encoded import get_default_features
from inkling_runtime.modes.freedom import Freedom
from inkling_vision import canvas, heads, paper
from inkling_vision.cells import GRID
from inkling_vision.raster import Map, Pixels, resized, within

if TYPE_CHECKING:
    from inkling_vision.encoder import Features

SIDE = 224
PEN = 2.5
"""The width of the strokes that the heads were fitted to."""
CROSSED = 0.15
"""The share of a cell that one stroke across it covers."""
PHOTO_GAIN = 0.45
"""A photo matches itself with a cosine of 1, and a good sketch of it with about this."""


class Encoded(NamedTuple):
    view: View
    cells: heads.Floats
    weights: Map
    """For each cell: 1 if a whole stroke crosses it."""
    subject: heads.Floats


def encoded(query: Query, freedom: Freedom) -> list[Encoded]:
    return query.shared(_step(freedom))


def on_paper(lines: Map) -> Pixels:
    return np.dstack([255 - (255 * lines).astype(np.uint8)] * 3)


@cache
def _step(freedom: Freedom) -> Callable[[Query], list[Encoded]]:
    """The same function for the same freedom, by which a query recognises the step."""

    def step(query: Query) -> list[Encoded]:
        found = views(query, freedom)
        if query.base is not None and not freedom.given:
            base = canvas.flatten(np.zeros_like(query.base), query.base)
            if paper.drawing(within(base, LARGEST)) is None:
                return [_over_photo(query, found[0], base)]
        return [_drawing(query, view) for view in found]

    return step


def _drawing(query: Query, view: View) -> Encoded:
    lines = strokes(view.lines, SIDE, SIDE, PEN)
    features = _features(query, on_paper(lines))
    return Encoded(view, heads.drawing_cells(features), _weights(lines), heads.drawing_subject(features))


def _over_photo(query: Query, view: View, base: Pixels) -> Encoded:
    """The photo is encoded as itself, since half a photo's traced contours are hard to recognise.

    It counts only along those contours, so not where it was rubbed out. New strokes take half of the say.
    """
    features = _features(query, base)
    cells, weights = PHOTO_GAIN * heads.photo_cells(features), _weights(strokes(view.lines, SIDE, SIDE, PEN))
    subject = np.append(features.embedding, np.float32(0))
    try:
        drawn = _drawing(query, view._replace(lines=ink(Query(encoder=query.encoder, image=query.image))))
    except Unusable:  # Nothing is drawn.
        return Encoded(view, cells, weights, subject)
    new = drawn.weights > 0
    weights[new] = 0
    weights += drawn.weights * max(1, float(weights.sum() / drawn.weights.sum()))
    return Encoded(view, np.where(new[..., None], drawn.cells, cells), weights, PHOTO_GAIN * subject + drawn.subject)


def _features(query: Query, pixels: Pixels) -> Features:
    return get_default_features(query.working_copy(pixels))


def _weights(lines: Map) -> Map:
    return np.minimum(resized(lines, GRID, GRID) / CROSSED, 1)
