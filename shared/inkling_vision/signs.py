"""An embedding in one bit a dimension: the signs of its turned difference from the usual picture's.

This follows RaBitQ (Gao and Long, 2024), with a fixed centre, which `training/centre.py` makes, in place of clusters.
"""

import hashlib
from functools import cache
from importlib.resources import files

import numpy as np
from numpy.typing import NDArray

FILE = "centre.f32"
DIMENSIONS = 768
WORDS = DIMENSIONS // 64
_MIXED = 256
"""Dimensions that one Hadamard matrix mixes."""


@cache
def _turn() -> NDArray[np.float32]:
    """Entries of 1 and -1, so that its products with bytes are exact wherever a picture is in a block."""
    index = np.arange(_MIXED)
    return np.where(np.bitwise_count(index[:, None] & index) % 2, -1, 1).astype(np.float32)


@cache
def _flips() -> NDArray[np.float32]:
    return np.where(np.frombuffer(hashlib.shake_128().digest(DIMENSIONS), np.uint8) % 2, -1, 1).astype(np.float32)


@cache
def _centre() -> NDArray[np.float32]:
    return turned(np.frombuffer((files("inkling_vision") / FILE).read_bytes(), "<f4"))


def turned(vectors: NDArray[np.number]) -> NDArray[np.float32]:
    """Spreads the few large dimensions over the rest. Lengths grow by a constant factor."""
    return ((vectors * _flips()).reshape(-1, _MIXED) @ _turn()).astype(np.float32, copy=False).reshape(vectors.shape)


def packed(bits: NDArray[np.bool_] | NDArray[np.uint8]) -> NDArray[np.uint64]:
    return np.packbits(bits, axis=-1).view(np.uint64)


def sketched(codes: NDArray[np.int8], scales: NDArray[np.float32]) -> tuple[NDArray[np.uint64], NDArray[np.float32]]:
    """Each quantised vector's signs, and the mean size of what they stand for."""
    offsets = turned(codes)
    offsets *= scales[:, None]
    offsets -= _centre()
    return packed(offsets > 0), np.abs(offsets, out=offsets).mean(axis=1, dtype=np.float32)
