"""Guo and Hall's thinning (1989), with the result of OpenCV's, which visits every pixel of the frame in every round.

Zhang and Suen's, the usual one, erases diagonals two pixels wide.
"""

import numpy as np
from numba import njit
from numpy.typing import NDArray

NEIGHBOURS = np.array([(-1, 0), (-1, 1), (0, 1), (1, 1), (1, 0), (1, -1), (0, -1), (-1, -1)])
"""Down and across, clockwise from above."""


def _removable() -> NDArray[np.bool_]:
    """For each half of a round, and each set of neighbours as a byte."""
    around = np.unpackbits(np.arange(256, dtype=np.uint8)[None], axis=0, bitorder="little") > 0
    sides, corners = around[::2], around[1::2]
    pairs = corners | np.roll(sides, -1, axis=0)
    joined = np.sum(~sides & pairs, axis=0) == 1
    width = np.minimum(pairs.sum(axis=0), (sides | corners).sum(axis=0))
    spared = [(around[at] | around[at + 1] | ~around[at + 3]) & around[at + 2] for at in (4, 0)]
    return joined & (width >= 2) & (width <= 3) & ~np.array(spared)


_REMOVABLE = _removable()


def thinned(mask: NDArray[np.bool_]) -> NDArray[np.bool_]:
    padded = np.zeros((mask.shape[0] + 2, mask.shape[1] + 2), bool)
    padded[1:-1, 1:-1] = mask
    _thin(padded.ravel(), np.flatnonzero(padded), NEIGHBOURS @ (padded.shape[1], 1), _REMOVABLE)
    return padded[1:-1, 1:-1].copy()


@njit(cache=True, nogil=True)
def _thin(
    pixels: NDArray[np.bool_], left: NDArray[np.intp], steps: NDArray[np.intp], removable: NDArray[np.bool_]
) -> None:
    """`left` lists the pixels that are set, and is overwritten."""
    doomed = np.empty(len(left), np.intp)
    count, before = len(left), -1
    while count != before:
        before = count
        for half in range(2):
            kept = gone = 0
            for i in range(count):
                at, around = left[i], np.intp(0)
                for bit in range(8):
                    around |= np.intp(pixels[np.uintp(at + steps[bit])]) << bit
                left[kept] = doomed[gone] = at  # One of the two is written over, which is quicker than choosing.
                gone += removable[half, around]
                kept = i + 1 - gone
            for i in range(gone):
                pixels[doomed[i]] = False
            count = kept
