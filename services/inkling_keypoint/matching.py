"""Matching by whole signatures, in a block of leaders: from a query's words to the points that look the same."""

from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

from inkling_keypoint.points import Floats
from inkling_keypoint.vocabulary import WORDS, Probes
from inkling_runtime.modes import Parts
from inkling_vision.instructions import ones

POINT_BITS = 10
"""A posting is its picture's number, and then this many bits for the point's within it."""
REPEATS = 6
"""The most matches that one word of one query point makes in one picture, which bounds the cost of a pattern."""


class Postings(NamedTuple):
    starts: NDArray[np.int32]
    """Where each word's list begins, and the last one ends."""
    points: NDArray[np.uint32]
    signatures: NDArray[np.uint64]
    block: Parts


class Matches(NamedTuple):
    """In order of picture, and then of the query's point."""

    starts: NDArray[np.int64]
    """Where each picture's matches begin, and the last one's end."""
    asked: NDArray[np.int32]
    """The query's point."""
    found: NDArray[np.int32]
    """The picture's point, counted from its first."""
    surprise: Floats

    def only(self, kept: NDArray[np.bool_]) -> Matches:
        starts = np.concatenate([[0], np.cumsum(kept)])[self.starts]
        return Matches(starts, self.asked[kept], self.found[kept], self.surprise[kept])


def invert(block: Parts) -> Postings:
    starts, points, signatures = _invert(block["words"], block["signatures"], block["starts"])
    return Postings(starts, points, signatures, block)


def look_up(postings: Postings, probes: Probes, nearness: Floats, least: float) -> Matches:
    """All matches with at least this surprise."""
    pictures = len(postings.block["frame"])
    return Matches(*_look_up(*postings[:3], pictures, *probes, limits(nearness, probes.rarity, least), nearness))


def limits(nearness: Floats, rarity: Floats, least: float) -> NDArray[np.intp]:
    """For each probe, the distance from which a point is less surprising than `least`."""
    return np.searchsorted(-nearness, rarity - np.float32(least), side="right")


@njit(cache=True, nogil=True)
def _invert(
    words: NDArray[np.uint16], signatures: NDArray[np.uint64], firsts: NDArray[np.int64]
) -> tuple[NDArray[np.int32], NDArray[np.uint32], NDArray[np.uint64]]:
    starts = np.zeros(WORDS + 2, np.int32)  # shifted by one, so that filling the lists moves each start into place
    for word in words:
        starts[word + 2] += 1
    for word in range(WORDS):
        starts[word + 2] += starts[word + 1]
    points, listed = np.empty(len(words), np.uint32), np.empty(len(words), np.uint64)
    for picture in range(len(firsts) - 1):
        for i in range(firsts[picture], firsts[picture + 1]):
            place = starts[words[i] + 1]
            points[place], listed[place] = picture << POINT_BITS | i - firsts[picture], signatures[i]
            starts[words[i] + 1] += 1
    return starts[:-1], points, listed


@njit(cache=True, nogil=True)
def distance(differing: np.uint64, sure: np.uint64) -> np.int64:
    return ones(differing) + 2 * ones(differing & sure)


@njit(cache=True, nogil=True)
def _look_up(
    starts: NDArray[np.int32],
    points: NDArray[np.uint32],
    signatures: NDArray[np.uint64],
    pictures: int,
    words: NDArray[np.uint16],
    wanted: NDArray[np.uint64],
    sure: NDArray[np.uint64],
    rarity: Floats,
    limits: NDArray[np.intp],
    nearness: Floats,
) -> tuple[NDArray[np.int64], NDArray[np.int32], NDArray[np.int32], Floats]:
    """Reads the lists twice: to count each picture's matches, and then to put them in place."""
    ends = np.zeros(pictures + 2, np.int64)
    for filling in range(2):
        for picture in range(pictures):
            ends[picture + 2] += ends[picture + 1]
        asked, found = np.empty(ends[-1], np.int32), np.empty(ends[-1], np.int32)
        surprise = np.empty(ends[-1], np.float32)
        for point in range(words.shape[0]):
            for n in range(words.shape[1]):
                signature, mask, limit = wanted[point, n], sure[point, n], limits[point, n]
                last, repeats = np.int64(-1), 0
                for i in range(starts[words[point, n]], starts[words[point, n] + 1]):
                    apart = distance(signatures[i] ^ signature, mask)
                    if apart >= limit:
                        continue
                    owner = np.int64(points[i]) >> POINT_BITS
                    last, repeats = owner, repeats + 1 if owner == last else 0
                    if repeats >= REPEATS:
                        continue
                    if filling:
                        place = ends[owner + 1]
                        asked[place], found[place] = point, points[i] & (1 << POINT_BITS) - 1
                        surprise[place] = rarity[point, n] + nearness[apart]
                    ends[owner + 2 - filling] += 1
    return ends[:-1], asked, found, surprise
