"""A stage's picture and its examples, as one list of liked and disliked pictures."""

from typing import NamedTuple

import numpy as np

from inkling.search import Aspect
from inkling_runtime.modes import Descriptor, Parts, Query, Unusable, WorkingCopy
from inkling_runtime.modes.query import Example
from inkling_vision import canvas

DISLIKE = 0.5
"""What the disliked examples weigh together against the liked, at equal weights. They share much with what is wanted,
or they would not have turned up, so at 1 they would cancel it."""


class Examples(NamedTuple):
    parts: list[Parts]
    shares: list[float]
    """Those of the liked examples add up to 1; the disliked have negative ones."""
    marked: float
    """The share of the weight that was given for this aspect in particular."""


def examples_of(query: Query, descriptor: Descriptor, aspect: Aspect | None) -> Examples:
    """Those that are marked for the aspect, and those that are not marked."""
    given = [*query.examples]
    if query.indexed or query.image is not None:
        given.insert(0, Example(query, 1.0, None))
    if not (chosen := [each for each in given if each.aspect in (None, aspect)]):
        raise Unusable(f"this method compares {aspect or 'everything'}, and every example is marked for something else")
    weights = np.array([each.weight for each in chosen])
    liked, disliked = weights[weights > 0], -weights[weights < 0]
    shares = weights / np.where(weights > 0, liked.sum(), disliked.sum())
    if len(liked) and len(disliked):
        shares[weights < 0] *= min(DISLIKE * disliked.mean() / liked.mean(), 1)
    marked = np.average([each.aspect is not None for each in chosen], weights=np.abs(weights))
    return Examples([described(each.query, descriptor) for each in chosen], shares.tolist(), float(marked))


def described(query: Query, descriptor: Descriptor) -> Parts:
    return query.stored(descriptor) or query.shared(picture_of).shared(descriptor.extract)


def picture_of(query: Query) -> WorkingCopy:
    """Use as `query.shared(picture_of)`."""
    assert query.image is not None
    pixels = canvas.flatten(query.image, query.base)
    if not query.indexed and pixels.min() == 255:
        raise Unusable("the canvas is blank: give a picture to use as the example")
    return query.working_copy(pixels)
