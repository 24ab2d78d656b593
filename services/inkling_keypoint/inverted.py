"""The inverted file: for each word, the points of all pictures that have it, in eight bytes each.

From its lowest bit, a posting holds half of the point's signature, its place more coarsely than the catalog does, and
its picture. So a scan reads one run of memory for a word, and nothing else.
"""

from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

from inkling_keypoint.matching import REPEATS, distance
from inkling_keypoint.vocabulary import BITS, WORDS
from inkling_runtime.modes import Parts
from inkling_vision.instructions import prefetch

HALF = np.uint64(2 ** (BITS // 2) - 1)
X, Y, SIZE, TURN, PICTURE = 32, 38, 44, 48, 52
"""Where a posting's fields begin."""
PAGE = 2 ** (64 - PICTURE)
"""Each so many pictures of a segment have lists of their own."""
PROBE = 8
"""In a match, the signature gives way to its distance, and from this bit on to the number of the probe."""
AHEAD, LINE = 6, 8
"""Lists are short and far apart, so the one so many probes ahead is sent for, in cache lines of so many postings."""


class Wanted(NamedTuple):
    """An entry for each probe."""

    words: NDArray[np.uint16]
    signatures: NDArray[np.uint64]
    sure: NDArray[np.uint64]
    limits: NDArray[np.intp]
    """The distance from which a posting does not match."""


def of(block: Parts) -> Parts:
    """The inverted file of a block of stored pictures. Read-only, like a mapped one, so one kernel serves both."""
    lists, postings = _invert(block["words"], block["signatures"], block["places"], block["starts"])
    lists.flags.writeable = postings.flags.writeable = False
    return {"lists": lists, "postings": postings, "frame": block["frame"]}


def look_up(index: Parts, page: int, wanted: Wanted) -> tuple[NDArray[np.int64], NDArray[np.uint64]]:
    """Where each of the page's pictures' matches begin, and those matches, in order of picture and then of probe."""
    return _look_up(index["lists"][page], index["postings"], *wanted)


@njit(cache=True, nogil=True)
def _invert(
    words: NDArray[np.uint16], signatures: NDArray[np.uint64], places: NDArray[np.uint8], firsts: NDArray[np.int64]
) -> tuple[NDArray[np.uint32], NDArray[np.uint64]]:
    """Of one picture's points with one word, only the REPEATS strongest are listed."""
    pictures = len(firsts) - 1
    listed, seen, total = np.empty(len(words), np.bool_), np.zeros(WORDS, np.uint16), 0
    for picture in range(pictures):
        for i in range(firsts[picture], firsts[picture + 1]):
            seen[words[i]] += 1
            listed[i] = seen[words[i]] <= REPEATS
            total += listed[i]
        for word in words[firsts[picture] : firsts[picture + 1]]:
            seen[word] = 0
    lists, postings = np.zeros((-(-pictures // PAGE), WORDS + 1), np.uint32), np.empty(total, np.uint64)
    for page, starts in enumerate(lists):
        first, last = page * PAGE, min((page + 1) * PAGE, pictures)
        starts[0] = lists[page - 1, WORDS]  # still 0 for the first page
        for i in range(firsts[first], firsts[last]):
            starts[words[i]] += listed[i]
        for word in range(WORDS):
            starts[word + 1] += starts[word]
        for picture in range(last - 1, first - 1, -1):  # Filling a list from its end moves its start into place.
            for i in range(firsts[picture], firsts[picture + 1]):
                if not listed[i]:
                    continue
                x, y = np.int64(places[i, 0]) >> 2, np.int64(places[i, 1]) >> 2
                size, turn = np.minimum(np.int64(places[i, 2]) >> 3, 15), np.int64(places[i, 3]) >> 4
                where = x << X | y << Y | size << SIZE | turn << TURN | picture - first << PICTURE
                starts[words[i]] -= 1
                postings[starts[words[i]]] = np.uint64(where) | signatures[i] & HALF
    return lists, postings


@njit(cache=True, nogil=True)
def _look_up(
    lists: NDArray[np.uint32],
    postings: NDArray[np.uint64],
    words: NDArray[np.uint16],
    signatures: NDArray[np.uint64],
    sure: NDArray[np.uint64],
    limits: NDArray[np.intp],
) -> tuple[NDArray[np.int64], NDArray[np.uint64]]:
    spans, most = np.zeros((len(words) + AHEAD, 2), np.int64), 1
    for probe, word in enumerate(words):
        spans[probe, 0], spans[probe, 1] = lists[word], lists[word + 1]
        most += spans[probe, 1] - spans[probe, 0]
    found, count, base = np.empty(most, np.uint64), np.uint64(0), np.intp(postings.ctypes.data)
    for probe in range(len(words)):
        for i in range(spans[probe + AHEAD, 0], spans[probe + AHEAD, 1] + LINE - 1, LINE):
            prefetch(base + i * postings.itemsize)
        signature, mask, limit, number = signatures[probe], sure[probe], limits[probe], probe << PROBE
        for posting in postings[spans[probe, 0] : spans[probe, 1]]:
            apart = distance((posting ^ signature) & HALF, mask)
            found[count] = posting & ~HALF | np.uint64(number | apart)
            count += np.uint64(apart < limit)  # No branch could be predicted.
    starts, matches = np.zeros(PAGE + 2, np.int64), np.empty(count, np.uint64)
    for match in found[:count]:
        starts[np.intp(match >> PICTURE) + 2] += 1
    for picture in range(PAGE):
        starts[picture + 2] += starts[picture + 1]
    for match in found[:count]:
        end = np.intp(match >> PICTURE) + 1
        matches[starts[end]] = match
        starts[end] += 1
    return starts, matches
