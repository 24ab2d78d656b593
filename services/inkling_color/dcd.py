"""The dominant colour descriptor of MPEG-7 (Manjunath, Ohm, Vasudevan and Yamada, 2001).

A picture is five colours and their shares, compared by a quadratic form in which two colours are similar by
1 - distance / REACH. The standard keeps a picture's own colours so far apart that their cross terms vanish; here they
may be close, and those terms are kept. Colours are in CIELAB, and the optional variances and coherence are left out.
"""

from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

from inkling_color.clue import painting_of
from inkling_color.clusters import cluster, label_means
from inkling_color.pixels import SIDE, Floats, squash, thumbnail, to_bytes
from inkling_runtime.modes import ArrayMethod, Descriptor, Evidence, NoOptions, Parts, Query, WorkingCopy

COLORS = 5
REACH = 40.0
"""Colours this far apart have nothing in common. It is wider than for photos alone, since paint is inexact."""
WHOLE = 255


class Dominant(NamedTuple):
    colors: NDArray[np.int8]
    """5 x 3; a picture with fewer gives the rest no share."""
    shares: NDArray[np.uint8]
    energy: Floats
    """Its similarity to itself."""


def dominant(lab: Floats, weights: Floats) -> Dominant:
    """From n colours and their weights."""
    means, parts = label_means(cluster(lab, weights, COLORS), lab, weights, COLORS)
    colors, shares = to_bytes(means), np.rint(WHOLE * parts).astype(np.uint8)
    colors.flags.writeable = shares.flags.writeable = False  # as a block is, so that one compiled kernel serves both
    return Dominant(colors, shares, similarities(colors[None], shares[None], colors, shares).reshape(()))


def _extract(picture: WorkingCopy) -> Parts:
    lab = squash(picture.shared(thumbnail).lab, SIDE // 2).reshape(-1, 3)
    return dominant(lab, np.ones(len(lab), np.float32))._asdict()


def _prepare(query: Query, options: NoOptions) -> Dominant:
    painting = painting_of(query)
    known = np.flatnonzero(painting.weights > 0)
    return dominant(painting.lab.reshape(-1, 3).take(known, axis=0), painting.weights.take(known))


def _scan(wanted: Dominant, block: Parts) -> Floats:
    shared = similarities(block["colors"], block["shares"], wanted.colors, wanted.shares)
    return -np.sqrt(np.maximum(block["energy"] + wanted.energy - 2 * shared, 0))


@njit(cache=True, nogil=True)
def similarities(
    colors: NDArray[np.int8], shares: NDArray[np.uint8], other_colors: NDArray[np.int8], other_shares: NDArray[np.uint8]
) -> Floats:
    """The loop runs over the colours of all pictures as one list, since five are too few to vectorise."""
    levels, closeness = colors.reshape(-1), np.zeros(shares.size, np.float32)
    for j in range(COLORS):
        light, a, b = np.float32(other_colors[j, 0]), np.float32(other_colors[j, 1]), np.float32(other_colors[j, 2])
        share = np.float32(other_shares[j] / (REACH * WHOLE**2))
        for i in range(len(closeness)):
            x, y, z = levels[3 * i] - light, levels[3 * i + 1] - a, levels[3 * i + 2] - b
            closeness[i] += share * max(np.float32(REACH) - np.sqrt(x * x + y * y + z * z), np.float32(0))
    found = np.zeros(len(colors), np.float32)
    for row in range(len(colors)):
        for i in range(COLORS):
            found[row] += closeness[COLORS * row + i] * shares[row, i]
    return found


DCD = ArrayMethod(
    name="dcd",
    summary="MPEG-7's dominant colours: five colours and their shares, wherever they are.",
    descriptor=Descriptor("color-dcd", 1, _extract),
    prepare=_prepare,
    scan=_scan,
    evidence=Evidence(threshold=-0.35, scale=0.04),
)
