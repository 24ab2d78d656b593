"""The scan: how many of a picture's matches in the inverted file agree with one of its best few.

A match gives a scale, a rotation and a shift, as in `consensus`, but here that map is never refitted, and places and
signatures are coarse. The score is good enough to choose the leaders, and low enough not to pass a verified one.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

from inkling_keypoint.consensus import GROWTH, TURN
from inkling_keypoint.inverted import PAGE, PROBE, SIZE, Wanted, X, Y, look_up
from inkling_keypoint.inverted import TURN as DIRECTION
from inkling_keypoint.kind import Kind
from inkling_keypoint.matching import limits
from inkling_keypoint.points import SIZE_STEP, TURN_STEP, Floats, earlier
from inkling_keypoint.views import View
from inkling_runtime.modes import Parts

PROBES = 5_000
"""The most words that a view is looked up under, which bounds a scan's time whatever the query."""
ALIKE = 12
"""The most probes of one word, which bounds the cost of a pattern."""
STRONG = 300
"""The query's point of this rank is half as likely as its first to be among those that a picture keeps."""
STRICTER = 1.5
"""A scan asks for this much more surprise than refinement does."""
WORTHLESS, CONVINCING = 8.0, 20.0
"""The surprises at which a match counts 0 and 1."""
SEEDS = 6
PIXELS, SLACK = 10.0, 0.4
"""How far a point may be from where a seed puts it: in pixels, and as a share of its distance from the seed."""
CROWD = 60
"""As in `consensus`, for the fewer matches of a scan."""

CELLS = 1 << Y - X
_TURNS = np.exp(1j * TURN_STEP * np.arange(256)).astype(np.complex64)
_SCALES = np.exp(SIZE_STEP * np.arange(-256, 256)).astype(np.float32)


class Asking(NamedTuple):
    """A view, as a scan needs it. All but `nearness` have an entry for each probe, in order of the view's points."""

    wanted: Wanted
    rarity: Floats
    spots: NDArray[np.complex64]
    shapes: NDArray[np.int32]
    """The size and the direction, in the steps in which they are stored."""
    nearness: Floats


def asking(kind: Kind, view: View) -> Asking:
    """With the probes that promise the most matches for the length of their lists."""
    words, signatures, sure, rarity = view.probes
    promise = rarity - np.log1p(np.arange(len(words)) / STRONG)[:, None]
    best = np.argsort(-promise, axis=None)[:PROBES]
    chosen = np.unravel_index(np.sort(best[earlier(words.ravel()[best]) < ALIKE]), words.shape)
    nearness = kind.vocabulary.half_nearness
    places = view.places[chosen[0]]
    return Asking(
        Wanted(
            words[chosen], signatures[chosen], sure[chosen], limits(nearness, rarity[chosen], kind.least + STRICTER)
        ),
        rarity[chosen],
        (places[:, 0] + 1j * places[:, 1]).astype(np.complex64),
        np.rint(places[:, 2:] / (SIZE_STEP, TURN_STEP)).astype(np.int32, order="C"),
        nearness,
    )


def scores(views: Sequence[Asking], index: Parts) -> Floats:
    """Each picture is judged by the view that fits it best."""
    return np.maximum.reduce([_scores(asked, index) for asked in views])


def _scores(asked: Asking, index: Parts) -> Floats:
    frames = index["frame"]
    return np.concatenate(
        [
            _agreement(*look_up(index, page, asked.wanted), frames[page * PAGE : (page + 1) * PAGE], *asked[1:])
            for page in range(len(index["lists"]))
        ]
    )


@njit(cache=True, nogil=True, fastmath=True)
def _agreement(
    starts: NDArray[np.int64],
    matches: NDArray[np.uint64],
    frames: NDArray[np.uint16],
    rarity: Floats,
    spots: NDArray[np.complex64],
    shapes: NDArray[np.int32],
    nearness: Floats,
) -> Floats:
    found, count = np.zeros(len(frames), np.float32), len(matches)
    probes, cells = np.empty(count, np.uint32), np.empty(count, np.uint32)
    growths, turns = np.empty(count, np.int32), np.empty(count, np.int32)
    weights, untried = np.empty(count, np.float32), np.empty(count, np.float32)
    for i in range(count):
        match = np.int64(matches[i])
        probe = np.uint32((match & (1 << X) - 1) >> PROBE)
        probes[i], cells[i] = probe, match >> X & CELLS * CELLS - 1
        growths[i] = (match >> SIZE & 15) * 8 + 4 - shapes[probe, 0]
        turns[i] = (match >> DIRECTION & 15) * 16 + 8 - shapes[probe, 1]
        surprise = rarity[probe] + nearness[match & (1 << PROBE) - 1]
        weights[i] = untried[i] = min((surprise - WORTHLESS) * (1 / (CONVINCING - WORTHLESS)), 1.0)
    counted, trial = np.zeros(CELLS * CELLS, np.int32), 0
    for picture in range(len(frames)):
        first, last = np.uint64(starts[picture]), np.uint64(starts[picture + 1])
        best = 0.0
        for n in range(min(starts[picture + 1] - starts[picture], SEEDS)):
            seed = first + np.uint64(n)
            if last - first > SEEDS:
                for i in range(first, last):
                    seed = np.uint64(i) if untried[i] > untried[seed] else seed
                untried[seed] = -np.inf
            trial += 1
            total, counted[cells[seed]], previous = float(weights[seed]), trial, spots[probes[seed]]
            for i in range(first, last):
                turned = abs(np.int8(turns[i] - turns[seed]) + 0) > TURN / TURN_STEP
                if turned | (abs(growths[i] - growths[seed]) > GROWTH / SIZE_STEP) | (i == seed):
                    continue
                # A point counts once, the query's as well as the picture's.
                if counted[cells[i]] == trial or spots[probes[i]] == previous:
                    continue
                change = _SCALES[growths[seed] + 256 & 511] * _TURNS[turns[seed] & 255]
                fit = _fit(change * (spots[probes[i]] - spots[probes[seed]]), cells[i], cells[seed], frames[picture])
                if fit > 0:
                    total, counted[cells[i]], previous = total + weights[i] * np.sqrt(fit), trial, spots[probes[i]]
            best = max(best, total)
        found[picture] = best / np.sqrt(1 + (last - first) / CROWD)
    return found


@njit(cache=True, nogil=True, fastmath=True)
def _fit(expected: complex, cell: int, seed: int, frame: NDArray[np.uint16]) -> float:
    """1 if a cell is where it is expected from the seed's, and below 0 if it is too far from there."""
    across = (np.int64(cell) % CELLS - np.int64(seed) % CELLS) * frame[0] / CELLS
    down = (np.int64(cell) // CELLS - np.int64(seed) // CELLS) * frame[1] / CELLS
    miss = (across - expected.real) ** 2 + (down - expected.imag) ** 2
    return float(1 - miss / (PIXELS**2 + SLACK**2 * (across**2 + down**2)))
