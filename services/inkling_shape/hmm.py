"""One hidden Markov model per object, over its sectors (Müller, Rigoll and others, for museum objects).

The states form a ring that may be entered anywhere, which makes rotation free. Models are those that hmmlearn's `fit`
gives, and the score is the best path's, as its `decode` gives it.
"""

from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray
from pydantic import Field

from inkling_runtime.modes import ArrayMethod, Descriptor, Parts, Query, Refined, WorkingCopy
from inkling_shape import figure, sectors, verdict
from inkling_shape.options import Mirroring
from inkling_shape.sectors import COLOUR, DIRECTIONS, FEATURES, SECTORS, SHAPE, STREAMS

Floats = NDArray[np.float32]
Bytes = NDArray[np.uint8]

STATES = SECTORS
SLIPS = 0, 0.06, 0.06j, -0.06, -0.06j
"""Errors in the centre, which give the model five sequences to learn its variances from."""
DEVIATION = 0.1
"""Of a feature, before the model has seen anything."""
PRIOR = 10
"""How many observations that is worth. Left to themselves, the variances of one picture would fit nothing else."""
SLIDE = 1e-9
"""The chance of staying in a state, and of skipping one. Neighbouring sectors overlap, so they overstate their
evidence many times, and only a chance as small as this holds against them."""
LEVELS = 100
"""Means are kept as bytes, in hundredths."""
VIVID = 12
"""The chroma, in CIELAB, below which a query is a silhouette, whose tone means nothing."""
WORST = -80
"""About the score of the least alike of shapes."""
MATCH, DOUBT = -4.0, 1.5
"""The score at which objects are as often of one kind as not, and the step that changes the odds by e."""

_SLID = np.float32(np.log(SLIDE))
_LOG_PEAKS = (np.log(np.arange(256).clip(1) / (2 * np.pi)) / 2).astype(np.float32)
"""Of a normal density, by its precision."""


class Options(Mirroring):
    colour: float = Field(default=0.2, ge=0, le=1)
    """The weight of the colour stream, where shape has 1. Outlines and grey silhouettes have no colour."""


class Wanted(NamedTuple):
    sequence: Floats
    """SECTORS x FEATURES."""
    colour: float
    mirrored: bool


def fitted(sequences: Floats) -> Parts:
    """A round of Baum-Welch, in closed form: each state starts on its own sector, and no slip is worth a slide.

    A state has one precision for each stream, a whole number that the prior keeps below 256.
    """
    means = sequences.mean(axis=0)
    scatter = STREAMS @ np.square(sequences - means).sum(axis=0).T / STREAMS.sum(axis=1, keepdims=True)
    precisions = (PRIOR + len(sequences)) / (PRIOR * DEVIATION**2 + scatter)
    return {"means": _bytes(means.T * LEVELS), "precisions": _bytes(np.maximum(precisions, 1))}


def _bytes(values: NDArray[np.floating]) -> Bytes:
    return np.ascontiguousarray(values.round().clip(0, 255), np.uint8)


def _extract(picture: WorkingCopy) -> Parts:
    found = picture.shared(figure.of_picture)
    sequences = sectors.sequences(found, SLIPS) if found else np.zeros((1, SECTORS, FEATURES), np.float32)
    return {**fitted(sequences), **verdict.facts(found)}


def _prepare(query: Query, options: Options) -> Wanted:
    stored = query.stored(MODELS)
    if stored and stored["standing"] != verdict.BLANK:
        sequence = np.divide(stored["means"].T, LEVELS, dtype=np.float32)
    else:
        (sequence,) = sectors.sequences(query.shared(figure.of_query))
    coloured = np.hypot(*(sequence[:, -2:].T * 255 - 128)).mean() > VIVID
    return Wanted(sequence, options.colour if coloured else 0.0, options.mirrored)


def log_probabilities(wanted: Wanted, block: Parts) -> Floats:
    """For each model, that of the best path of the likelier pose, with the colour stream raised to its weight."""
    terms = np.hstack([wanted.sequence / LEVELS, np.square(wanted.sequence) @ STREAMS.T / -2]).astype(np.float32, "C")
    inwards, outwards = terms[:, 1:SHAPE:DIRECTIONS], terms[:, 3:SHAPE:DIRECTIONS]
    inwards[:], outwards[:] = (inwards + outwards) / 2, (inwards - outwards) / 2
    return _best_paths(terms, np.float32(wanted.colour), wanted.mirrored, block["means"], block["precisions"])


@njit(cache=True, nogil=True, fastmath=True)
def _best_paths(terms: Floats, colour: np.float32, mirrored: bool, means: Bytes, precisions: Bytes) -> Floats:
    """A Gaussian's exponent is a weighted sum of the terms: a sector's features, and each stream's squared length.

    A mirror swaps each ring's directions 1 and 3. Their sum and their difference stand in for them, so that the two
    poses differ only in the sign of the differences, and the mirror image's path runs round the ring backwards.
    """
    found = np.empty(len(means), np.float32)
    weights = np.empty((FEATURES + 3, STATES), np.float32)
    # The margins repeat the states at the ring's other end.
    paths, images = np.zeros((SECTORS + 1, STATES + 2), np.float32), np.zeros((SECTORS + 1, STATES + 2), np.float32)
    for model in range(len(means)):
        _weigh(means[model], precisions[model], colour, weights)
        for t in range(SECTORS):
            for s in range(STATES):
                even, odd = weights[FEATURES + 2, s], np.float32(0)
                for f in range(FEATURES + 2):
                    if f < SHAPE and f % DIRECTIONS == 3:
                        odd += weights[f, s] * terms[t, f]
                    else:
                        even += weights[f, s] * terms[t, f]
                paths[t + 1, s + 2] = even + odd + max(paths[t, s + 1], max(paths[t, s], paths[t, s + 2]) + _SLID)
                images[t + 1, s] = even - odd + max(images[t, s + 1], max(images[t, s], images[t, s + 2]) + _SLID)
            for s in range(2):
                paths[t + 1, s], images[t + 1, STATES + s] = paths[t + 1, STATES + s], images[t + 1, s]
        ends = images[SECTORS] if mirrored else paths[SECTORS]
        best = ends[0]
        for s in range(0, STATES, 2):
            best = max(best, max(max(paths[SECTORS, s], paths[SECTORS, s + 1]), max(ends[s], ends[s + 1])))
        found[model] = best - np.float32(np.log(STATES))
    return found


@njit(fastmath=True, inline="always")
def _weigh(means: Bytes, precisions: Bytes, colour: np.float32, weights: Floats) -> None:
    """Fills in one model's weight for each term in each state, and a last row of constants."""
    for s in range(STATES):
        shape, tint = np.float32(precisions[0, s]), colour * np.float32(precisions[1, s])
        squares = np.float32(0)
        for f in range(0, SHAPE, DIRECTIONS):
            a, b = np.float32(means[f, s]), np.float32(means[f + 1, s])
            c, d = np.float32(means[f + 2, s]), np.float32(means[f + 3, s])
            weights[f, s], weights[f + 2, s] = a * shape, c * shape
            weights[f + 1, s], weights[f + 3, s] = (b + d) * shape, (b - d) * shape
            squares += (a * a + b * b + c * c + d * d) * shape
        for f in range(SHAPE, FEATURES):
            weights[f, s] = np.float32(means[f, s]) * tint
            squares += weights[f, s] * np.float32(means[f, s])
        weights[FEATURES, s], weights[FEATURES + 1, s] = shape, tint
        weights[FEATURES + 2, s] = squares * np.float32(-0.5 / LEVELS**2)
    for s in range(STATES):
        weights[FEATURES + 2, s] += np.float32(SHAPE) * _LOG_PEAKS[precisions[0, s]]
        weights[FEATURES + 2, s] += np.float32(COLOUR) * colour * _LOG_PEAKS[precisions[1, s]]


def _scan(wanted: Wanted, block: Parts) -> Refined:
    paths = log_probabilities(wanted, block)
    # Per sector, and against what a sequence would get that lay on the means of an unfitted model.
    values = paths / SECTORS + np.float32((SHAPE + COLOUR * wanted.colour) * np.log(DEVIATION * np.sqrt(2 * np.pi)))
    return verdict.judged(values, block, match=MATCH, doubt=DOUBT, worst=WORST)


MODELS = Descriptor("shape-hmm", 2, _extract)
HMM = ArrayMethod(
    name="hmm",
    summary="A hidden Markov model of each object's shape and colour, sector by sector.",
    descriptor=MODELS,
    options=Options,
    prepare=_prepare,
    scan=_scan,
)
