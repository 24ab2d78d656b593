"""Hash tables that find the pictures whose fingerprint is near a probe, without looking at the others.

A key is the signs of some frequencies. A copy's differ mostly where the probe's own value is near 0, so each key is
also tried with its weakest bits flipped (multi-probe hashing). The tables are plain arrays, so they can be mapped.
"""

from typing import Any, NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

from inkling_runtime.modes import Parts

Codes = NDArray[np.int8]
Ints = NDArray[np.int32]
Entries = NDArray[np.int64]

UNIT = 127
"""The length of a code."""
BITS = 22
"""Four million keys for the half million anchors of 250,000 pictures."""
TABLES = np.array([np.arange(1, 1 + BITS), np.r_[1:7, 1 + BITS : 2 * BITS - 5]])
"""The frequencies that make each table's key. The lowest are the steadiest, so both have those."""
KEY_BITS = BITS + 1
"""The table's number comes first, so that all keys can be in one sorted list."""
FLIPPED = 6
"""With 4, one crop in fifty is missed."""
NEAR = 0.78
"""The least cosine of a candidate. Crops between two windows have 0.83 at worst."""
FILTER_BITS_A_KEY, KEYS_A_BUCKET = 32, 2
"""At least, and at most. Together they add about 9 bytes to an entry's 8."""


class Candidate(NamedTuple):
    picture: int
    """Its place in the block."""
    anchor: int
    probe: int
    cosine: float


def tables(block: Parts) -> Parts:
    """From `anchors`: pictures x anchors x frequencies.

    `entries` are ascending, each a key and then its anchor. Most keys that are tried are not there, which `present`, a
    bit for each value of a key's last bits, nearly always tells. The others are in the bucket of their first bits.
    """
    anchors = block["anchors"]
    codes = anchors.reshape(-1, anchors.shape[2])
    owners = np.flatnonzero(codes.any(axis=1))
    entries = np.sort(_keys(codes[owners]).astype(np.int64) << 32 | owners[:, None], axis=None)
    keys = (entries >> 32).astype(np.int32)
    present = np.zeros(2 ** min((FILTER_BITS_A_KEY * len(keys) + 8).bit_length(), KEY_BITS), np.bool_)
    present[keys % len(present)] = True
    bits = min((len(keys) // KEYS_A_BUCKET).bit_length(), KEY_BITS)
    return {
        "anchors": anchors,
        "entries": entries,
        "present": np.packbits(present, bitorder="little"),
        "buckets": np.searchsorted(keys, np.arange(2**bits + 1) << KEY_BITS - bits).astype(np.int32),
    }


def _keys(codes: Codes) -> Ints:
    """Codes x `TABLES`."""
    signs = np.zeros((len(codes), len(TABLES), 32), np.bool_)
    signs[..., :BITS] = codes[:, TABLES] > 0
    signs[:, 1, BITS] = True
    return np.packbits(signs, bitorder="little").view("<i4").reshape(-1, len(TABLES))


class Lookup:
    """Of one picture's probes, in any number of blocks."""

    def __init__(self, probes: Codes) -> None:
        self._probes = np.array(probes)
        self._tried = _variants(self._probes, _keys(probes))

    def near(self, block: Parts, crowd: int | None = None) -> list[Candidate]:
        """In a block of `tables`: the nearest first, each picture once.

        Of the anchors with one key, only the last `crowd` are looked at.
        """
        _, each, length = block["anchors"].shape
        codes = block["anchors"].reshape(-1, length)
        table = (block[name] for name in ("entries", "present", "buckets"))
        found = np.array(_near(self._probes, self._tried, codes, *table, crowd or len(codes)), np.int64)[1:]
        products, anchors, chosen = found[np.lexsort((found[:, 2], found[:, 1], -found[:, 0]))].T
        first = np.sort(np.unique(anchors // each, return_index=True)[1])
        fields = *np.divmod(anchors, each), chosen, products / UNIT**2
        return list(map(Candidate, *(field[first].tolist() for field in fields), strict=True))


@njit(cache=True, nogil=True)
def _variants(probes: Codes, keys: Ints) -> Ints:
    """For each probe, its keys with each set of their weakest bits flipped."""
    variants = np.empty((len(probes), len(TABLES) << FLIPPED), np.int32)
    strengths = np.empty(BITS, np.int32)
    for probe in range(len(probes)):
        for table in range(len(TABLES)):
            for bit in range(BITS):
                strengths[bit] = abs(probes[probe, TABLES[table, bit]]) << 5 | bit
            own = variants[probe, table << FLIPPED :]
            own[0] = keys[probe, table]
            for flipped in range(FLIPPED):
                weakest = strengths[0]
                for bit in range(BITS):
                    weakest = min(weakest, strengths[bit])
                strengths[weakest & 31] = 1 << 30
                for i in range(1 << flipped):
                    own[(1 << flipped) + i] = own[i] ^ 1 << (weakest & 31)
    return variants


@njit(cache=True, nogil=True)
def _near(
    probes: Codes, tried: Ints, codes: Codes, entries: Entries, present: NDArray[np.uint8], buckets: Ints, crowd: int
) -> list[tuple[Any, ...]]:
    """Products, anchors and probes, after one row of zeros.

    Each step is a loop of its own, with few branches, so that its waits for memory overlap.
    """
    found: list[tuple[Any, ...]] = [(0, 0, 0)]
    mask, shift = 8 * len(present) - 1, KEY_BITS
    while 1 << KEY_BITS - shift < len(buckets) - 1:
        shift -= 1
    likely, places = np.empty(tried.shape[1] + 1, np.int64), np.empty(tried.shape[1], np.int64)
    lasts, owners = np.empty(tried.shape[1], np.int64), np.empty(len(entries) + 1, np.int32)
    for probe in range(len(probes)):
        count = 0
        for key in tried[probe]:
            likely[count] = key
            count += present[np.uint32((key & mask) >> 3)] >> (key & 7) & 1
        for i in range(count):
            places[i] = max(buckets[(likely[i] >> shift) + 1] - 1, 0)
        for i in range(count):
            lasts[i] = entries[places[i]] >> 32
        met = 0
        for i in range(count):
            place, key = places[i], likely[i]
            if lasts[i] > key:
                low = buckets[key >> shift]
                while low < place:
                    middle = (low + place) >> 1
                    low, place = (middle + 1, place) if entries[middle] >> 32 <= key else (low, middle)
                place -= 1
            for entry in range(place, max(place - crowd, -1), -1):
                if entries[entry] >> 32 != key:
                    break
                owners[met] = entries[entry] & 0xFFFFFFFF
                met += 1
        for anchor in owners[:met]:
            product = np.int32(0)
            for i in range(codes.shape[1]):
                product = np.int32(product + np.int32(probes[probe, i]) * np.int32(codes[anchor, i]))
            if product >= NEAR * UNIT**2:
                found.append((np.int64(product), np.int64(anchor), probe))
    return found
