"""The share of a picture in each of about 800 bins of colour, and an inverted file of those."""

from functools import cache
from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

from inkling_color.clusters import label_means
from inkling_color.pixels import Floats, thumbnail
from inkling_color.shades import coordinates
from inkling_runtime.modes import Descriptor, Index, Parts, WorkingCopy

Bytes = NDArray[np.uint8]

LEVELS = 32
"""Levels of red, green and blue in the table that gives a pixel's bin."""
LIGHTNESS_STEP = 11.2
CHROMA_RINGS, HUES = (3, 8, 15, 25, 40, 60), (1, 4, 9, 18, 24, 30, 30)
"""Where each ring of chroma ends, and how many hues it has: vivid colours are told apart more finely."""
PEAK = 255
"""Shares are stored as square roots, so that a byte can hold a tenth of a percent."""
LONGEST_GAP = 255
NEGLIGIBLE = 1e-4
"""A bin that belongs to a colour less than this is not read. No share is then out by more than this."""


class Bins(NamedTuple):
    table: NDArray[np.intp]
    """The bin of each colour of the RGB lattice."""
    colors: Floats
    """The `coordinates` of each bin's mean colour."""


@cache
def bins() -> Bins:
    lattice = (np.indices((LEVELS,) * 3).reshape(3, -1).T / (LEVELS - 1)).astype(np.float32, order="C")
    hue, lightness, chroma = coordinates(lattice)
    ring = np.digitize(chroma, CHROMA_RINGS)
    hues = np.array(HUES)[ring]
    # Offset, so that no colour of the lattice lies on a border and falls to either side by rounding.
    sector = ((hue + 0.01) / 360 * hues + 0.5).astype(int) % hues
    keys = ((lightness // LIGHTNESS_STEP).astype(int) * len(HUES) + ring) * max(HUES) + sector
    used, table = np.unique(keys, return_inverse=True)
    return Bins(table.reshape((LEVELS,) * 3), coordinates(label_means(table, lattice, np.ones_like(hue), len(used))[0]))


def _extract(picture: WorkingCopy) -> Parts:
    levels = np.rint(picture.shared(thumbnail).rgb * (LEVELS - 1)).astype(np.intp).reshape(-1, 3)
    counts = np.bincount(bins().table[tuple(levels.T)], minlength=bins().colors.shape[1])
    return {"roots": np.rint(PEAK * np.sqrt(counts / len(levels))).astype(np.uint8)}


def _inverted(block: Parts) -> Parts:
    """A photo fills one bin in six, and a colour few more, so this is both smaller and quicker than the histograms."""
    starts, postings = _postings(block["roots"])
    return {"starts": starts, "postings": postings, "pictures": np.array([len(block["roots"])])}


def shares(members: Floats, index: Parts) -> Floats:
    """Colours x pictures, from how much each bin belongs to each colour."""
    return _shares(members, index["starts"], index["postings"], index["pictures"].item())


@njit(cache=True, nogil=True)
def _postings(roots: Bytes) -> tuple[NDArray[np.int64], Bytes]:
    """Bin b has the postings from starts[b] to starts[b + 1]: each the gap from the picture before, and the root.

    Postings whose root is 0 bridge the gaps that are too long for a byte.
    """
    starts, postings = np.zeros(roots.shape[1] + 1, np.int64), np.empty((0, 2), np.uint8)
    for writing in (False, True):
        counts, last = np.zeros(roots.shape[1], np.int64), np.zeros(roots.shape[1], np.int64)
        for picture in range(len(roots)):
            for b in range(roots.shape[1]):
                if roots[picture, b] or picture - last[b] == LONGEST_GAP:
                    if writing:
                        postings[starts[b] + counts[b], 0] = picture - last[b]
                        postings[starts[b] + counts[b], 1] = roots[picture, b]
                    counts[b] += 1
                    last[b] = picture
        if not writing:
            for b in range(len(counts)):
                starts[b + 1] = starts[b] + counts[b]
            postings = np.empty((starts[-1], 2), np.uint8)
    return starts, postings


@njit(cache=True, nogil=True)
def _shares(members: Floats, starts: NDArray[np.int64], postings: Bytes, pictures: int) -> Floats:
    found = np.zeros((len(members), pictures), np.float32)
    for color in range(len(members)):
        for b in range(members.shape[1]):
            if members[color, b] >= NEGLIGIBLE:
                picture, weight = np.uint64(0), members[color, b] / np.float32(PEAK**2)
                for i in range(np.uint64(starts[b]), np.uint64(starts[b + 1])):
                    picture += postings[i, 0]
                    root = np.float32(postings[i, 1])
                    found[color, picture] += weight * root * root
    return found


HISTOGRAM = Descriptor("color-histogram", 1, _extract, index=Index(_inverted, whole=True))
