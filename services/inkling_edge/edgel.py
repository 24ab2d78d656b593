"""An inverted index of edgels, searched by oriented chamfer matching (Cao, Wang, Zhang and Zhang, 2011).

An edgel, a place and one of six directions, is a word. The sketch becomes a hit map: the words within a tolerance of
a stroke that runs the same way. Only those words' lists of pictures are read. The score is the geometric mean of the
share of the picture's edgels that are hit and the share of the sketch that they account for.

Departures: the grid is coarser than the paper's; a picture keeps its strongest edgels, with weights; a hit counts for
less with distance; and the match from sketch to picture, which the paper makes for the leaders only, is made for
all pictures in the same pass, by cutting the sketch into pieces and marking those that are met in a bit mask.
"""

from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray
from pydantic import Field

from inkling.messages import Model
from inkling_edge import histogram
from inkling_edge.contours import SIDE, Contours, contours
from inkling_edge.ink import sketch
from inkling_runtime.modes import ArrayMethod, Descriptor, Evidence, Index, Parts

GRID = 48
DIRECTIONS = 6
WORDS = GRID * GRID * DIRECTIONS
EDGELS = 512
"""Kept for each picture."""
PIECES = 64
"""The bits of a mask."""
LEVELS = np.array([0.25, 0.5, 1])
"""Shares of the tolerance. A piece counts once for each within which it is met."""
TURN = 0.6
"""How far a stroke may turn from a word's direction, in steps. Over a half, so that one on the fence hits both."""


class Options(Model):
    tolerance: float = Field(0.1, ge=0.03, le=0.25)
    """How far a stroke may lie from its contour, as a share of the frame."""


class HitMap(NamedTuple):
    closeness: NDArray[np.float32]
    """For each word, from 1 on a stroke to 0 beyond the tolerance."""
    pieces: NDArray[np.uint64]
    """Words x levels: the pieces of the sketch that the word accounts for."""


def edgels(lines: Contours) -> Parts:
    """The strongest words and their weights; a weight of 0 marks an empty place."""
    on = np.flatnonzero(lines.strength > 0)
    direction = np.rint(lines.angle.ravel()[on] * (DIRECTIONS / np.pi)).astype(np.intp) % DIRECTIONS
    strength = np.zeros(WORDS, np.float32)
    np.maximum.at(strength, histogram.grid(GRID).ravel()[on] * DIRECTIONS + direction, lines.strength.ravel()[on])
    weights = np.rint(255 * strength).astype(np.uint8)
    words = np.argsort(255 - weights, kind="stable")[:EDGELS]
    return {"words": words.astype(np.uint16), "weights": weights[words]}


def hit_map(lines: Contours, tolerance: float) -> HitMap:
    places = np.argwhere(lines.strength > 0)
    angles = lines.angle[places[:, 0], places[:, 1]] * (DIRECTIONS / np.pi)
    cells = np.ascontiguousarray((places + 0.5) * GRID / SIDE - 0.5)
    return HitMap(*_hit_map(cells, angles, _spread(cells), LEVELS * tolerance * GRID))


def invert(block: Parts) -> Parts:
    """Word w has `starts[w]:starts[w + 1]` of `pictures` and `weights`; `totals` is each picture's weight."""
    starts, pictures, weights = _invert(block["words"], block["weights"])
    totals = block["weights"].sum(axis=1, dtype=np.int32)
    return {"starts": starts, "pictures": pictures, "weights": weights, "totals": totals}


def chamfer(hits: HitMap, index: Parts) -> NDArray[np.float32]:
    hit, met = _look_up(*hits, index["starts"], index["pictures"], index["weights"], len(index["totals"]))
    of_sketch = np.bitwise_count(met).mean(axis=1) / PIECES
    return np.sqrt(of_sketch * hit / np.maximum(index["totals"], 1)).astype(np.float32)


def _spread(places: NDArray[np.float64]) -> NDArray[np.intp]:
    """PIECES of the places, each as far as can be from those before it."""
    chosen, distance = np.zeros(PIECES, np.intp), np.full(len(places), np.inf)
    for piece in range(PIECES):
        chosen[piece] = distance.argmax()
        distance = np.minimum(distance, ((places - places[chosen[piece]]) ** 2).sum(axis=1))
    return chosen


@njit(cache=True, nogil=True)
def _hit_map(
    cells: NDArray[np.float64], angles: NDArray[np.float32], pieces: NDArray[np.intp], tolerances: NDArray[np.float64]
) -> tuple[NDArray[np.float32], NDArray[np.uint64]]:
    closeness, masks = np.zeros(WORDS, np.float32), np.zeros((WORDS, len(tolerances)), np.uint64)
    bits = np.zeros(len(cells), np.uint64)
    for piece in range(PIECES):
        bits[pieces[piece]] |= np.uint64(1) << np.uint64(piece)
    reach = tolerances[-1]
    for i in range(len(cells)):
        down, across = cells[i]
        for direction in range(DIRECTIONS):
            if abs((angles[i] - direction + DIRECTIONS / 2) % DIRECTIONS - DIRECTIONS / 2) > TURN:
                continue
            for y in range(max(0, int(down - reach)), min(GRID, int(down + reach) + 1)):
                for x in range(max(0, int(across - reach)), min(GRID, int(across + reach) + 1)):
                    word, distance = (y * GRID + x) * DIRECTIONS + direction, np.hypot(y - down, x - across)
                    closeness[word] = max(closeness[word], 1 - distance / reach)
                    for level in range(len(tolerances)):
                        if distance < tolerances[level]:
                            masks[word, level] |= bits[i]
    return closeness, masks


@njit(cache=True, nogil=True)
def _invert(
    words: NDArray[np.uint16], weights: NDArray[np.uint8]
) -> tuple[NDArray[np.int64], NDArray[np.int32], NDArray[np.uint8]]:
    """A counting sort, which needs no memory beyond its result."""
    counts = np.zeros(WORDS + 1, np.int64)
    for picture, i in np.ndindex(words.shape):
        counts[words[picture, i] + 1] += weights[picture, i] > 0
    starts = np.cumsum(counts)
    ends = starts.copy()
    pictures, listed = np.empty(starts[-1], np.int32), np.empty(starts[-1], np.uint8)
    for picture, i in np.ndindex(words.shape):
        if weights[picture, i]:
            word = words[picture, i]
            pictures[ends[word]], listed[ends[word]] = picture, weights[picture, i]
            ends[word] += 1
    return starts, pictures, listed


@njit(cache=True, nogil=True)
def _look_up(
    closeness: NDArray[np.float32],
    pieces: NDArray[np.uint64],
    starts: NDArray[np.int64],
    pictures: NDArray[np.int32],
    weights: NDArray[np.uint8],
    count: int,
) -> tuple[NDArray[np.float32], NDArray[np.uint64]]:
    hit, met = np.zeros(count, np.float32), np.zeros((count, len(LEVELS)), np.uint64)
    for word in range(WORDS):
        close, inner, middle, outer = closeness[word], pieces[word, 0], pieces[word, 1], pieces[word, 2]
        if close:
            for i in range(np.uintp(starts[word]), np.uintp(starts[word + 1])):
                picture = np.uint32(pictures[i])
                hit[picture] += close * np.float32(weights[i])
                met[picture, 0] |= inner
                met[picture, 1] |= middle
                met[picture, 2] |= outer
    return hit, met


DESCRIPTOR = Descriptor("edgel", 1, lambda picture: edgels(picture.shared(contours)), index=Index(invert, whole=True))

EDGEL = ArrayMethod(
    name="edgel",
    summary="Looks up the pictures that have edges where the strokes are, running the same way. For careful tracings.",
    descriptor=DESCRIPTOR,
    options=Options,
    prepare=lambda query, options: hit_map(query.shared(sketch), options.tolerance),
    scan=chamfer,
    evidence=Evidence(threshold=0.66, scale=0.04),
    on_by_default=False,
)
