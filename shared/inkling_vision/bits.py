"""Tables of bytes in three or four bits a number, each column spread evenly over its own range."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numba import njit
from numpy.typing import NDArray

WORD = 16
"""Bits. A word holds one column of several consecutive rows, so that a row is unpacked by vector instructions."""


def pack(table: NDArray[np.int8], bits: int) -> dict[str, NDArray[Any]]:
    """From rows x columns of -127..127, with rows that fill their words. A column of a small range is kept exactly."""
    lows = table.min(axis=0)
    above = table.astype(np.int32) - lows
    spans = above.max(axis=0) + 1
    together = WORD // bits
    levels = (((2 * above + 1) << bits) // (2 * spans)).reshape(-1, together, table.shape[1])
    words = np.sum(levels << bits * np.arange(together)[:, None], axis=1)
    return {"words": words.astype(np.uint16), "lows": lows, "spans": spans.astype(np.uint8)}


def unpack(parts: Mapping[str, NDArray[Any]], rows: int) -> NDArray[np.int8]:
    """(Pictures x) rows x columns. The bits follow from the number of words that hold the rows."""
    *pictures, length, columns = parts["words"].shape
    words = _read_only(parts["words"], length, columns)
    lows, spans = _read_only(parts["lows"], columns), _read_only(parts["spans"], columns)
    tables = np.empty((len(words), rows, columns), np.int8)
    _unpack(words, lows, spans, rows // length, tables)
    return tables.reshape(*pictures, rows, columns)


def _read_only(array: NDArray[Any], *shape: int) -> NDArray[Any]:
    """So that the kernel has one signature."""
    view = np.ascontiguousarray(array).reshape(-1, *shape)
    view.flags.writeable = False
    return view


@njit(cache=True, nogil=True)
def _unpack(
    words: NDArray[np.uint16], lows: NDArray[np.int8], spans: NDArray[np.uint8], together: int, tables: NDArray[np.int8]
) -> None:
    """Each level stands for the middle of its share of the range. The casts keep the arithmetic in 16 bits."""
    bits = WORD // together
    mask, half = np.uint16((1 << bits) - 1), np.uint16(1 << 7 - bits)
    for picture in range(len(words)):
        for row in range(tables.shape[1]):
            word, shift = row // together, np.uint16(row % together * bits) & np.uint16(15)
            for i in range(tables.shape[2]):
                level = np.uint16(words[picture, word, i] >> shift) & mask
                share = np.uint16(np.uint16(2 * level + 1) * half)  # of 256
                tables[picture, row, i] = lows[picture, i] + (np.uint16(share * spans[picture, i]) >> 8)
