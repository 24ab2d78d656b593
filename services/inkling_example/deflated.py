"""Signatures that are mostly zeros or repeats are compressed in the catalog, and plain in the index."""

import zlib
from collections.abc import Callable
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from inkling_runtime.modes import Descriptor, Index, Parts, WorkingCopy
from inkling_runtime.modes.blocks import STARTS

STREAM = "deflated"


def deflating(
    name: str, version: int, extract: Callable[[WorkingCopy], NDArray[Any]], parts: Callable[[NDArray[Any]], Parts]
) -> Descriptor:
    """`extract` gives one array of a fixed size, and `parts` makes what scans read from pictures x its bytes."""

    def deflate(picture: WorkingCopy) -> Parts:
        return {STREAM: np.frombuffer(zlib.compress(extract(picture).tobytes()), np.uint8)}

    def inflate(block: Parts) -> Parts:
        each = [zlib.decompress(block[STREAM][start:end].data) for start, end in pairwise(block[STARTS].tolist())]
        return parts(np.frombuffer(b"".join(each), np.uint8).reshape(len(each), -1))

    return Descriptor(name, version, deflate, listed=(STREAM,), index=Index(inflate))


def inflated(stored: Parts, dtype: DTypeLike = np.uint8) -> NDArray[Any]:
    """What `extract` gave for one picture, as a row."""
    return np.frombuffer(zlib.decompress(stored[STREAM].data), dtype)
