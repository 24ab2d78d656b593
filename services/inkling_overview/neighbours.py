"""Nearest neighbours, a strip of the matrix of cosines at a time."""

import numpy as np
from numpy.typing import NDArray

from inkling_vision.agglomeration import Floats

STRIP = 256


def nearest(points: Floats, among: Floats | None, count: int) -> NDArray[np.intp]:
    """For each unit vector, its `count` nearest `among` others, the nearest first; if None, among the other points."""
    found = np.empty((len(points), count), np.intp)
    for start in range(0, len(points), STRIP):
        distances = -points[start : start + STRIP] @ (points if among is None else among).T
        if among is None:
            np.fill_diagonal(distances[:, start:], np.inf)
        some = distances.argmin(axis=1)[:, None] if count == 1 else np.argpartition(distances, count - 1)[:, :count]
        order = np.lexsort((some, np.take_along_axis(distances, some, axis=1)))
        found[start : start + STRIP] = np.take_along_axis(some, order, axis=1)
    return found
