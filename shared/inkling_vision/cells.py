"""A picture as a grid of feature vectors, stored in four bits a dimension."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

GRID = 14
"""Cells a side: the encoder's patches."""
COARSE = GRID // 2
UNIT = 127
"""The code for 1."""
BITS = 4
"""They move a sketch's scores by 3% of their spread among pictures. Three bits move them twice as far."""


def pack(cells: NDArray[np.float32]) -> dict[str, NDArray[Any]]:
    """From GRID x GRID vectors of about unit length."""
    from inkling_vision import bits  # It imports Numba, which a search for words does without.

    return bits.pack(np.rint(cells * UNIT).clip(-UNIT, UNIT).astype(np.int8).reshape(GRID * GRID, -1), BITS)


def unpack(parts: Mapping[str, NDArray[Any]]) -> NDArray[np.int8]:
    """(Pictures x) cells x dimensions, in UNITs."""
    from inkling_vision import bits

    return bits.unpack(parts, GRID * GRID)


def coarse(parts: Mapping[str, NDArray[Any]], leading: int) -> NDArray[np.int8]:
    """What scans read: the `leading` dimensions, pooled to COARSE x COARSE, in one row for each picture."""
    cells = unpack({name: part[..., :leading] for name, part in parts.items()})
    rows = cells.reshape(-1, 2, COARSE, 2, cells.shape[-1])
    pairs = np.add(rows[:, 0], rows[:, 1], dtype=np.int16)
    return ((pairs[:, :, 0] + pairs[:, :, 1] + 2) >> 2).astype(np.int8).reshape(*cells.shape[:-2], -1)
