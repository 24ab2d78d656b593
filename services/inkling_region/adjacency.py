"""Merging the pieces of a segmentation on their region adjacency graph."""

import cv2
import numpy as np
from numpy.typing import NDArray

from inkling_vision.agglomeration import Floats

Labels = NDArray[np.intp]

MOST = 10
"""Regions in a picture."""
SMALLEST = 0.008
"""A region's least share of the picture."""
SAME = 0.2
"""Neighbours this alike are one region: the squared difference of their mixtures, from 0 to 2."""
REACH = 20.0
"""In CIELAB. Colours this far apart are 1/e alike, so the bands of a gradient, such as a sky, join again."""


def merged(classes: Labels, colours: Labels, lab: Floats) -> Labels:
    """From each pixel's class and quantised colour to connected regions, numbered from the largest."""
    pieces = _connected(classes)
    count, kinds = pieces.max() + 1, colours.max() + 1
    counts = np.bincount((pieces * kinds + colours).ravel(), minlength=count * kinds).reshape(count, kinds)
    areas = counts.sum(axis=1) / pieces.size
    mixtures = counts / counts.sum(axis=1, keepdims=True) @ _axes(colours, lab)
    touching = adjacency(pieces)
    owners = np.arange(count)
    while pair := _next_pair(areas, mixtures, touching):
        kept, gone = pair
        mixtures[kept] += (mixtures[gone] - mixtures[kept]) * areas[gone] / (areas[kept] + areas[gone])
        areas[kept] += areas[gone]
        areas[gone] = np.inf
        touching[kept] |= touching[gone]
        touching[:, kept] = touching[kept]
        touching[gone] = touching[:, gone] = touching[kept, kept] = False
        owners[owners == gone] = kept
    ranks = np.argsort(np.argsort(np.where(np.isinf(areas), 1, -areas), kind="stable"))
    return ranks[owners][pieces]


def _connected(classes: Labels) -> Labels:
    """On a grid twice as fine, where two pixels are joined through the point between them if they are of one class."""
    joined = np.zeros(np.multiply(classes.shape, 2) - 1, np.uint8)
    joined[::2, ::2] = 1
    joined[1::2, ::2], joined[::2, 1::2] = classes[1:] == classes[:-1], classes[:, 1:] == classes[:, :-1]
    return cv2.connectedComponents(joined, connectivity=4)[1][::2, ::2].astype(np.intp) - 1


def _axes(colours: Labels, lab: Floats) -> NDArray[np.float64]:
    """Takes shares of the colours to a space whose distance is their colour quadratic distance."""
    flat = colours.ravel()
    sums = np.column_stack([np.bincount(flat, channel) for channel in lab.reshape(-1, 3).T])
    means = sums / np.maximum(np.bincount(flat), 1)[:, None]
    values, vectors = np.linalg.eigh(np.exp(-np.sum((means[:, None] - means) ** 2, axis=2) / REACH**2))
    return vectors * np.sqrt(np.maximum(values, 0))


def adjacency(pieces: Labels) -> NDArray[np.bool_]:
    """Which pieces share a border."""
    count = pieces.max() + 1
    touching, rows = np.zeros((count, count), bool), pieces * count
    touching.ravel()[rows[1:] + pieces[:-1]] = touching.ravel()[rows[:, 1:] + pieces[:, :-1]] = True
    np.fill_diagonal(touching, False)
    return touching | touching.T


def _next_pair(
    areas: NDArray[np.float64], mixtures: NDArray[np.float64], touching: NDArray[np.bool_]
) -> tuple[int, int] | None:
    """Specks go first, then neighbours that are alike, and then, while there are too many, what costs least."""
    if areas[smallest := int(areas.argmin())] < SMALLEST:
        others = np.flatnonzero(touching[smallest])
        return others[np.sum((mixtures[others] - mixtures[smallest]) ** 2, axis=1).argmin()], smallest
    first, second = np.nonzero(touching)
    if not len(first):
        return None
    costs = np.sum((mixtures[first] - mixtures[second]) ** 2, axis=1)
    if costs.min() > SAME:
        if np.isfinite(areas).sum() <= MOST:
            return None
        costs *= np.sqrt(np.minimum(areas[first], areas[second]))  # a small thing that stands out may stay
    return first[costs.argmin()], second[costs.argmin()]
