"""Entropy maps of a face (Sahbi and Boujemaa 2001).

The paper takes the entropy of the grey levels in one region round each pixel. Here the regions are short lines in six
directions, since entropy is low along a contour and high across it, and two maps of brightness are added.
"""

import cv2
import numpy as np
from numba import njit
from numpy.typing import NDArray

from inkling_face.poses import Grey

DIRECTIONS, RADIUS = 6, 3
CHANNELS = DIRECTIONS + 3
BINS, SKIN_BIN = 32, 16
"""Grey levels are measured against the skin's, so that the exposure does not matter."""
SHARES = 16
"""A level is split between its two nearest bins in this many parts."""
SKIN = np.s_[36:82, 22:58]
GAINS = 20, 60, 60, 30
"""For the mean entropy, each direction's difference from it, brightness and local contrast. They give the channels
about the same spread among faces."""

_ANGLES = np.arange(DIRECTIONS)[:, None, None] * np.pi / DIRECTIONS + [0, np.pi / 2]
LINES = np.rint(np.sin(_ANGLES) * np.arange(-RADIUS, RADIUS + 1)[:, None]).astype(np.int64) + RADIUS
"""Directions x pixels x (row, column), from the corner of their square."""
_SHARE = np.arange(1, SHARES * (2 * RADIUS + 1) + 1) / (SHARES * (2 * RADIUS + 1))
_INFORMATION = np.concatenate([[0], -_SHARE * np.log2(_SHARE)]).astype(np.float32)


def maps(chip: Grey) -> NDArray[np.uint8]:
    """`CHANNELS` values for every second pixel of a chip."""
    levels = chip.astype(np.float32) / np.float32(max(np.percentile(chip[SKIN], 80), SKIN_BIN))
    directed = cv2.GaussianBlur(entropies(levels * SKIN_BIN), (0, 0), 0.7)
    mean = directed.mean(axis=2, keepdims=True)
    brightness = cv2.GaussianBlur(levels, (0, 0), 1.5)[::2, ::2]
    detail = brightness - cv2.GaussianBlur(brightness, (0, 0), 2.4)
    contrast = detail / (np.sqrt(cv2.GaussianBlur(detail * detail, (0, 0), 4)) + 0.02)
    channels = mean * GAINS[0], 128 + (directed - mean) * GAINS[1], brightness * GAINS[2], 128 + contrast * GAINS[3]
    return np.dstack(channels).clip(0, 255).astype(np.uint8)


def entropies(bins: NDArray[np.floating]) -> NDArray[np.float32]:
    """In bits, along each of `LINES` through every second pixel. A pixel's bin need not be a whole number."""
    parts = np.rint(bins.clip(0, BINS) * SHARES).astype(np.int32)
    return _entropies(np.pad(parts, RADIUS, "edge"), LINES, _INFORMATION)


@njit(cache=True, nogil=True)
def _entropies(
    parts: NDArray[np.int32], lines: NDArray[np.int64], information: NDArray[np.float32]
) -> NDArray[np.float32]:
    result = np.empty(((len(parts) - 2 * RADIUS) // 2, (parts.shape[1] - 2 * RADIUS) // 2, len(lines)), np.float32)
    counts, used = np.zeros(BINS + 2, np.int32), np.empty(lines.shape[1], np.int32)
    for y, x, line in np.ndindex(result.shape):
        for i in range(len(used)):
            level = parts[2 * y + lines[line, i, 0], 2 * x + lines[line, i, 1]]
            used[i] = level // SHARES
            counts[used[i]] += SHARES - level % SHARES
            counts[used[i] + 1] += level % SHARES
        total = 0.0
        for low in used:
            total += information[counts[low]] + information[counts[low + 1]]
            counts[low] = counts[low + 1] = 0
        result[y, x, line] = total
    return result
