"""Dense SIFT and multi-scale local binary patterns of a face, in upright slices (Klare, Li and Jain 2011).

Neighbouring SIFT descriptors share their cells, so each cell is kept once, and is normalised by the contrast round it.
Gradients have no sign, since a pencil draws a line where a photo has a step. The patterns are the centre-symmetric
kind (Heikkilä et al. 2009), with 16 bins instead of 59. Together that takes a seventh of the paper's room.
"""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from inkling_face.poses import CHIP_HEIGHT, CHIP_WIDTH, Grey
from inkling_vision.raster import blurred

STRIPS = 5
"""Each gives one slice of SIFT cells, and then each gives one of patterns."""
SIFT_CELL, ORIENTATIONS = 4, 8
PATTERN_CELL, PATTERNS, RADII = 8, 16, (1, 3)
LENGTH = CHIP_HEIGHT * CHIP_WIDTH // SIFT_CELL**2 * ORIENTATIONS // STRIPS
"""Of a slice, of either kind."""
PEAK = 127
DARKEST = 20
"""Added to levels before their logarithm, so that noise in the shadows is not taken for detail."""
FAINT, FLAT = 0.065, 0.05
"""Differences of log level: the gradient below which contrast is not made up, and the least that a pattern notices."""

_ROWS, _COLUMNS = np.indices((CHIP_HEIGHT, CHIP_WIDTH)) // PATTERN_CELL
_PATTERN_CELLS = _ROWS * (CHIP_WIDTH // PATTERN_CELL) + _COLUMNS


def describe(chip: Grey) -> NDArray[np.int8]:
    """2 `STRIPS` x `LENGTH`, from 0 to `PEAK`."""
    levels = chip.astype(np.float32)
    both = [strip.ravel() for cells in (_sift(levels), _patterns(levels)) for strip in np.split(cells, STRIPS, axis=1)]
    return np.rint(np.minimum(both, 1) * PEAK).astype(np.int8)


def pooled(sift: NDArray[Any]) -> NDArray[Any]:
    """From ... x `STRIPS` x `LENGTH` to one vector, of the sums over each two cells by two."""
    cells = sift.reshape(-1, 2, CHIP_WIDTH // SIFT_CELL // STRIPS // 2, 2, ORIENTATIONS)
    rows = cells[:, 0] + cells[:, 1]
    return (rows[:, :, 0] + rows[:, :, 1]).reshape(*sift.shape[:-2], STRIPS * LENGTH // 4)


def gradients(values: NDArray[np.float32]) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """Their length, and their angle in radians."""
    length, angle = cv2.cartToPolar(cv2.Sobel(values, -1, 1, 0, ksize=1), cv2.Sobel(values, -1, 0, 1, ksize=1))
    return np.asarray(length, np.float32), np.asarray(angle, np.float32)


def _sift(levels: NDArray[np.float32]) -> NDArray[np.float32]:
    length, angle = gradients(np.log(blurred(levels, 0.7) + DARKEST))
    length = (length / (blurred(length, 6) + FAINT)).ravel()
    share, low = np.modf(angle.ravel() * (ORIENTATIONS / np.pi))
    planes, pixels, bins = np.zeros((len(length), ORIENTATIONS), np.float32), np.arange(len(length)), low.astype(int)
    planes[pixels, bins % ORIENTATIONS] = length * (1 - share)
    planes[pixels, (bins + 1) % ORIENTATIONS] = length * share
    pooled = blurred(planes.reshape(*levels.shape, ORIENTATIONS), 0.4 * SIFT_CELL)
    return pooled[SIFT_CELL // 2 :: SIFT_CELL, SIFT_CELL // 2 :: SIFT_CELL]


def _patterns(levels: NDArray[np.float32]) -> NDArray[np.float64]:
    scales = []
    for radius in RADII:
        padded = np.pad(np.log(blurred(levels, 0.5 + 0.3 * radius) + DARKEST), radius, "edge")
        moved = np.lib.stride_tricks.sliding_window_view(padded, levels.shape)
        slant, codes = round(radius * 0.71), _PATTERN_CELLS * PATTERNS
        for bit, (y, x) in enumerate([(0, radius), (slant, slant), (radius, 0), (slant, -slant)]):
            codes += (moved[radius + y, radius + x] > moved[radius - y, radius - x] + FLAT) * 2**bit
        counts = np.bincount(codes.ravel(), minlength=(_PATTERN_CELLS[-1, -1] + 1) * PATTERNS)
        scales.append(np.sqrt(counts).reshape(CHIP_HEIGHT // PATTERN_CELL, -1, PATTERNS) / PATTERN_CELL)
    return np.concatenate(scales, axis=2)
