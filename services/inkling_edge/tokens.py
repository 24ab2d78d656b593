"""Sketch tokens (Lim, Zitnick and Dollár, 2013) in a bag of visual words (Wang and others, 2015).

A token is a kind of small patch of a drawing: a line, a curve, a corner, a junction. Each patch of a picture is
shared among the tokens that it resembles; histograms of tokens in 2 x 2 blocks make a local descriptor; and the
nearest visual word stands for that. Both vocabularies come from drawings that training/tokens.py makes.

Departures: a patch is compared with the tokens through its contours, where the papers train a random forest on
photos that people have traced; and the bag remembers where each word was, so that words count only near their place.
"""

from functools import cache
from importlib.resources import files
from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from inkling_edge import histogram
from inkling_edge.contours import Contours, contours
from inkling_edge.ink import sketch
from inkling_runtime.modes import ArrayMethod, Descriptor, Evidence, Parts
from inkling_vision import vectors
from inkling_vision.raster import blurred

CELLS, DIRECTIONS = 32, 6
"""A patch is 3 x 3 cells."""
PLACES = CELLS // 2
"""Words across and down."""
SHARPNESS = 10
"""A token whose cosine with a patch is 0.1 lower gets 1/e of the share."""
SLACK = 0.8
"""The deviation of a word from its place, in places; chosen by measurement."""


class Vocabulary(NamedTuple):
    tokens: NDArray[np.float32]
    words: NDArray[np.float32]


@cache
def vocabulary() -> Vocabulary:
    with files("inkling_edge").joinpath("tokens.npz").open("rb") as file, np.load(file) as arrays:
        return Vocabulary(*(vectors.unit(arrays[name].astype(np.float32)) for name in Vocabulary._fields))


def patches(lines: Contours) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """Round each cell, the directions in 3 x 3 cells as a unit vector; and how much contour the cell itself holds."""
    field = histogram.field(lines, CELLS, DIRECTIONS)
    roots = histogram.distinct(blurred(field, 0.6))
    windows = sliding_window_view(np.pad(roots, ((1, 1), (1, 1), (0, 0))), (3, 3), axis=(0, 1))
    return vectors.unit(windows.reshape(CELLS * CELLS, -1)), field.sum(axis=2).ravel()


def local_descriptors(lines: Contours, tokens: NDArray[np.float32]) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """At each place, the tokens in four blocks as a unit vector; and the place's weight."""
    looks, mass = patches(lines)
    odds = np.exp(SHARPNESS * (looks @ tokens.T))
    counts = (odds * (mass / odds.sum(axis=1))[:, None]).reshape(CELLS, CELLS, -1)
    blocks = np.pad(np.sqrt(blurred(counts, 1)), ((1, 1), (1, 1), (0, 0)))
    blocks -= blocks.mean(axis=2, keepdims=True)
    # A place is 2 x 2 cells, and its blocks are centred on the cells just off its corners.
    corners = [blocks[y : y + CELLS : 2, x : x + CELLS : 2] for y in (0, 3) for x in (0, 3)]
    weight = np.sqrt(mass.reshape(PLACES, 2, PLACES, 2).sum(axis=(1, 3)))
    return vectors.unit(np.concatenate(corners, axis=2).reshape(PLACES**2, -1)), weight.ravel()


def bag(lines: Contours) -> Parts:
    """The nearest word at each place, and its weight."""
    likeness, weights = _likeness(lines)
    codes, scale = vectors.quantise(weights)
    return {"words": likeness.argmax(axis=1).astype(np.uint8), "weights": codes, "scale": scale}


def worth(lines: Contours) -> NDArray[np.float32]:
    """Places x words: what each is worth in a picture, such that the sketch's own bag scores 1."""
    likeness, weights = _likeness(lines)
    near = np.exp(-(np.subtract.outer(np.arange(PLACES), np.arange(PLACES)) ** 2) / (2 * SLACK**2))
    table = ((likeness - likeness.mean(axis=1, keepdims=True)) * weights[:, None]).reshape(PLACES, -1)
    table = (near @ (near @ table).reshape(PLACES, PLACES, -1)).reshape(likeness.shape)  # Down, and then across.
    own = weights @ table[np.arange(len(table)), likeness.argmax(axis=1)]
    return (table / max(own, 1e-6)).astype(np.float32)


def _likeness(lines: Contours) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    tokens, words = vocabulary()
    local, weights = local_descriptors(lines, tokens)
    return local @ words.T, vectors.unit(weights)


@njit(cache=True, nogil=True)
def _sum(worth: NDArray[np.float32], words: NDArray[np.uint8], weights: NDArray[np.int8]) -> NDArray[np.float32]:
    sums = np.zeros(len(words), np.float32)
    for row in range(len(words)):
        total = np.float32(0)
        for place in range(words.shape[1]):
            total += worth[place, words[row, place]] * np.float32(weights[row, place])
        sums[row] = total
    return sums


TOKENS = ArrayMethod(
    name="tokens",
    summary="Compares the kinds of small stroke (lines, curves, corners, junctions) and roughly where they are.",
    descriptor=Descriptor("tokens", 1, lambda picture: bag(picture.shared(contours))),
    prepare=lambda query, _: worth(query.shared(sketch)),
    scan=lambda query, block: _sum(query, block["words"], block["weights"]) * block["scale"],
    evidence=Evidence(threshold=0.66, scale=0.06),
    on_by_default=False,
)
