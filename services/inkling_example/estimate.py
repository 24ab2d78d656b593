"""Cosines for very large libraries: estimated from an eighth of the bytes, and exact only for the likeliest."""

from dataclasses import dataclass

import numpy as np
from numba import njit
from numpy.typing import NDArray

from inkling_runtime.modes import Parts
from inkling_runtime.modes.encoded import cosines
from inkling_vision import signs, vectors
from inkling_vision.dot_kernel import products
from inkling_vision.instructions import ones, prefetch
from inkling_vision.signs import DIMENSIONS, WORDS

Floats = NDArray[np.float32]

PLANES = 3
"""The bits of a query's dimension. A fourth raises the correlation with the cosine by only 0.004."""
CLIPPED = 2.1
"""The deviations that those bits span: the best for a bell curve."""
TILE = 32
AHEAD = 4096
"""Bytes. The processor does not itself read ahead beyond a page."""
EXACT_SHARE = 0.004
"""At 250,000 pictures that is a thousand, of which the true first ten are seldom beyond the first hundred."""
LEAST_CORRELATION = 0.85
"""With the default encoder it is about 0.96. It is lower with another, and among pictures that are all alike."""


@dataclass(frozen=True)
class Estimate:
    query: NDArray[np.int16]
    step: np.float32
    planes: NDArray[np.uint64]
    slope: np.float32
    offset: np.float32
    bar: np.float32

    @classmethod
    def calibrated(cls, query: Floats, sample: Parts) -> Estimate | None:
        """On a random sample of the library. None if estimates would be poor there."""
        turned, top = signs.turned(query), 2**PLANES - 1
        levels = np.rint((turned / (CLIPPED * turned.std()) + 1) / 2 * top).clip(0, top).astype(np.uint8)
        planes = signs.packed(levels >> np.arange(PLANES, dtype=np.uint8)[:, None] & 1)
        raw = _agreement(planes, sample["signs"], sample["spread"], np.float32(1), np.float32(0))
        exact = cosines(query, sample)
        (raw_variance, covariance), (_, variance) = np.cov(raw, exact)
        if not covariance > LEAST_CORRELATION * np.sqrt(raw_variance * variance):
            return None
        slope = np.float32(covariance / raw_variance)
        offset = exact.mean() - slope * raw.mean()
        rank = max(round(EXACT_SHARE * len(raw)), 1)
        bar = np.partition(raw, -rank)[-rank] * slope + offset
        return cls(*vectors.in_whole_numbers(query), planes, slope, offset, bar)

    def scan(self, block: Parts) -> Floats:
        found = _agreement(self.planes, block["signs"], block["spread"], self.slope, self.offset)
        _make_exact(found, self.bar, self.query, self.step, block["codes"], block["scale"])
        return found


@njit(cache=True, nogil=True)
def _make_exact(
    found: Floats, bar: np.float32, query: NDArray[np.int16], step: np.float32, codes: NDArray[np.int8], scales: Floats
) -> None:
    for row in range(len(found)):
        if found[row] >= bar:
            found[row] = products(query, codes[row : row + 1])[0] * scales[row] * step


@njit(cache=True, nogil=True)
def _agreement(
    planes: NDArray[np.uint64], stored: NDArray[np.uint64], spread: Floats, slope: np.float32, offset: np.float32
) -> Floats:
    """The dot product of the query's levels with each picture's signs, times its spread, on a line."""
    found, counts = np.empty(len(stored), np.float32), np.empty(TILE * WORDS, np.uint16)
    fours = counts.view(np.uint64)
    # With the query repeated, a tile of pictures is one run of words, which vector instructions count.
    repeated = np.empty((PLANES, TILE * WORDS), np.uint64)
    for plane in range(PLANES):
        for i in range(TILE * WORDS):
            repeated[plane, i] = planes[plane, i % WORDS]
    low, middle, high = repeated[0], repeated[1], repeated[2]
    for start in range(0, len(stored), TILE):
        words, sizes, out = stored[start : start + TILE].ravel(), spread[start:], found[start : start + TILE]
        for line in range(0, TILE * WORDS * 8, 64):
            prefetch(np.intp(words.ctypes.data) + AHEAD + line)
        for i in range(len(words)):
            counts[i] = ones(words[i] ^ low[i]) + 2 * ones(words[i] ^ middle[i]) + 4 * ones(words[i] ^ high[i])
        for row in range(len(out)):
            sums = fours[3 * row] + fours[3 * row + 1] + fours[3 * row + 2]
            differing = np.int32(sums * np.uint64(0x0001000100010001) >> np.uint64(48))  # adds its four quarters
            out[row] = np.float32((2**PLANES - 1) * DIMENSIONS - 2 * differing) * sizes[row] * slope + offset
    return found
