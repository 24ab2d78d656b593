"""The colour layout descriptor of MPEG-7 (Kasutani and Yamada, 2001).

An 8 x 8 picture in YCbCr is compared by its lowest DCT coefficients: six of Y and three each of Cb and Cr. Here the
cells are kept instead of the quantised coefficients, and the transform is applied to their differences, with
unpainted cells' at zero. For a whole picture that is the standard's distance, less its quantisation.
"""

from typing import Any, NamedTuple

import cv2
import numpy as np
from numba import njit
from numpy.typing import NDArray

from inkling_color.clue import painting_of
from inkling_color.pixels import Floats, squash, thumbnail
from inkling_runtime.modes import ArrayMethod, Descriptor, Evidence, NoOptions, Parts, Query, WorkingCopy

CELLS = 8
ZIGZAG = ((0, 0), (0, 1), (1, 0), (2, 0), (1, 1), (0, 2))
WEIGHTS = ((2, 2, 2, 1, 1, 1), (2, 1, 1), (4, 2, 2))
"""The standard's recommended weights, for Y, Cb and Cr."""
CHANNELS = tuple(channel for channel, weights in enumerate(WEIGHTS) for _ in weights)
"""Of each coefficient."""
PEAK = 2**15 - 1


class Filters(NamedTuple):
    bases: NDArray[np.int16]
    """12 x 64: each coefficient's basis function, weighted, and masked by the paint. Whole numbers multiply fastest."""
    coefficients: NDArray[np.int32]
    """The painting's own."""
    unit: float


def _bases() -> Floats:
    bases = np.zeros((len(CHANNELS), CELLS, CELLS), np.float32)
    terms = (term for weights in WEIGHTS for term in zip(ZIGZAG, weights, strict=False))
    for basis, (place, weight) in zip(bases, terms, strict=True):
        basis[place] = np.sqrt(weight)
        basis[:] = cv2.idct(basis)
    return bases.reshape(len(CHANNELS), -1)


BASES = _bases()


def _ycbcr(rgb: Floats) -> Floats:
    """3 x 64, in 0..255."""
    return 255 * np.asarray(cv2.cvtColor(rgb, cv2.COLOR_RGB2YCrCb), np.float32).reshape(-1, 3).T[[0, 2, 1]]


def _extract(picture: WorkingCopy) -> Parts:
    cells = _ycbcr(squash(picture.shared(thumbnail).rgb, CELLS))
    return {"cells": np.rint(cells).clip(0, 255).astype(np.uint8, order="C")}


def _prepare(query: Query, options: NoOptions) -> Filters:
    painting = painting_of(query)
    weights = squash(painting.weights, CELLS)
    weighted = painting.rgb * cv2.cvtColor(painting.weights, cv2.COLOR_GRAY2RGB)
    cells = _ycbcr(squash(weighted, CELLS) / np.maximum(weights, 1e-9)[..., None])
    masked = BASES * (weights / weights.mean()).ravel()
    unit = float(np.abs(masked).max()) / PEAK
    bases = np.rint(masked / unit).astype(np.int16)
    return Filters(bases, np.rint(np.sum(bases * cells[CHANNELS, :], axis=1, dtype=float)).astype(np.int32), unit)


@njit(cache=True, nogil=True)
def distances(stored: NDArray[np.uint8], bases: NDArray[np.int16], own: NDArray[np.int32]) -> Floats:
    found = np.empty(len(stored), np.float32)
    for row in range(len(stored)):
        luma = _squares(stored, row, bases, own, 0) + _squares(stored, row, bases, own, 3)
        blue, red = _squares(stored, row, bases, own, 6), _squares(stored, row, bases, own, 9)
        found[row] = np.sqrt(luma) + np.sqrt(blue) + np.sqrt(red)
    return found


@njit(nogil=True, inline="always")
def _squares(stored: NDArray[np.uint8], row: int, bases: NDArray[np.int16], own: NDArray[np.int32], k: int) -> Any:
    """The squared differences of three coefficients, from the kth. For the casts, see `inkling_vision.vectors`."""
    first = second = third = np.int32(0)
    for i in range(CELLS * CELLS):
        level = np.int32(stored[row, CHANNELS[k], i])
        first = np.int32(first + level * np.int32(bases[k, i]))
        second = np.int32(second + level * np.int32(bases[k + 1, i]))
        third = np.int32(third + level * np.int32(bases[k + 2, i]))
    x, y, z = np.float32(first - own[k]), np.float32(second - own[k + 1]), np.float32(third - own[k + 2])
    return x * x + y * y + z * z


CLD = ArrayMethod(
    name="cld",
    summary="MPEG-7's colour layout: the lowest frequencies of an 8 x 8 picture.",
    descriptor=Descriptor("color-cld", 1, _extract),
    prepare=_prepare,
    scan=lambda wanted, block: distances(block["cells"], wanted.bases, wanted.coefficients) * -wanted.unit,
    evidence=Evidence(threshold=-450, scale=60),
)
