"""Visual words with a Hamming embedding (Jégou, Douze and Schmid, 2008): a point's looks in ten bytes.

The 65,536 words are pairs from two codebooks of 256, one for each half of the vector (Babenko and Lempitsky, 2012),
so a vocabulary is small enough to ship, and no library has to learn one. A signature holds the signs of what the
word leaves over.

Departures: the query's 32 surest bits count three times; and in place of one threshold and idf weights, a match has a
*surprise*, minus the logarithm of the chance that a random point would come as near.
"""

from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from inkling_keypoint.points import Floats

CODES = 256
WORDS = CODES * CODES
BITS = 64
FARTHEST = 2 * BITS
"""The distance between opposite signatures."""
RARITY_STEP = 1 / 16
PROBED = 10
"""A query's point is looked up under at most this many of its nearest words."""
_RANKS = np.array([(a, b) for a in range(PROBED) for b in range(PROBED // (a + 1))]).T
"""The pairs of ranks in the two codebooks that can be among the nearest words."""


class Probes(NamedTuple):
    """Each is points x words, the nearest word first."""

    words: NDArray[np.uint16]
    signatures: NDArray[np.uint64]
    sure: NDArray[np.uint64]
    """The bits that noise is least likely to flip."""
    rarity: Floats
    """The surprise of sharing the word."""


class Vocabulary(NamedTuple):
    mean: Floats
    projection: Floats
    """From a descriptor to the space of the codebooks."""
    codebooks: Floats
    """2 x CODES x half of that space."""
    planes: Floats
    """From that space to the bits: one or more rotations, side by side."""
    spread: Floats
    """The mean distance of a point from each plane."""
    rarity: NDArray[np.uint8]
    """Minus the logarithm of each word's frequency, in steps."""
    nearness: Floats
    """By distance: minus the logarithm of the share of a word's points that come as near by chance."""

    @property
    def half_nearness(self) -> Floats:
        """For half a signature. At half the distance it says half as much, unless it spans the space by itself."""
        return self.nearness[::2] * min(BITS / 2 / len(self.planes), 1.0)

    def project(self, vectors: Floats) -> Floats:
        return (vectors - self.mean) @ self.projection

    def centres(self, words: NDArray[np.uint16]) -> Floats:
        return np.concatenate([self.codebooks[0, words // CODES], self.codebooks[1, words % CODES]], axis=-1)

    def encode(self, projected: Floats) -> tuple[NDArray[np.uint16], NDArray[np.uint64]]:
        first, second = (distances.argmin(axis=1) for distances in self._distances(projected))
        words = (first * CODES + second).astype(np.uint16)
        return words, _bits((projected - self.centres(words)) @ self.planes > 0)

    def decode(self, words: NDArray[np.uint16], signatures: NDArray[np.uint64]) -> Floats:
        """Roughly what was encoded."""
        signs = np.unpackbits(signatures.view(np.uint8)).reshape(-1, BITS) * np.float32(2) - 1
        return self.centres(words) + (signs * self.spread) @ self.planes.T * (len(self.planes) / BITS)

    def probes(self, projected: Floats, count: int = PROBED) -> Probes:
        rows = np.arange(len(projected))[:, None]
        first, second = self._distances(projected)
        a, b = (_nearest(each)[:, ranks] for each, ranks in zip((first, second), _RANKS, strict=True))
        nearest = _nearest(first[rows, a] + second[rows, b])[:, :count]
        a, b = (np.ascontiguousarray(each[rows, nearest]) for each in (a, b))  # or kernels would be compiled twice
        words = (a * CODES + b).astype(np.uint16)
        halves = self.codebooks @ self.planes.reshape(2, -1, BITS)
        sides = halves[0].take(a, axis=0)
        sides += halves[1].take(b, axis=0)
        np.subtract((projected @ self.planes)[:, None], sides, out=sides)
        signatures = _bits(sides > 0)
        # In each half of the signature, since a scan has only one.
        margins = np.abs(sides, out=sides).reshape(-1, BITS // 2)
        sure = (margins >= np.sort(margins)[:, BITS // 4, None]).reshape(sides.shape)
        # To come as near from the n-th word is about n times as likely.
        rarity = self.rarity[words] * RARITY_STEP - np.log(np.arange(1, count + 1))
        return Probes(words, signatures, _bits(sure), rarity.astype(np.float32))

    def _distances(self, projected: Floats) -> list[Floats]:
        """Squared, from each half to its codes, less a constant for each point."""
        halves = zip(np.hsplit(projected, 2), self.codebooks, strict=True)
        return [(codes**2).sum(axis=1) - half @ (2 * codes.T) for half, codes in halves]


def _nearest(distances: Floats) -> NDArray[np.int32]:
    """The columns of each row's PROBED least. A column's number takes the place of its distance's last eight bits,
    since sorting is several times as fast as `argsort`."""
    keys = (distances - distances.min(axis=1, keepdims=True)).view(np.int32)
    keys &= -CODES
    keys |= np.arange(distances.shape[1], dtype=np.int32)
    keys.sort()
    return keys[:, :PROBED] % CODES


def _bits(flags: NDArray[np.bool_]) -> NDArray[np.uint64]:
    return np.packbits(flags).view(np.uint64).reshape(flags.shape[:-1])


def path_of(name: str) -> Path:
    return Path(__file__).with_name(f"{name}.npz")


@cache
def shipped(name: str) -> Vocabulary:
    """Made by training/vocabularies.py."""
    with np.load(path_of(name)) as arrays:
        return Vocabulary(**arrays)
