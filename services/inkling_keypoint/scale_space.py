"""SIFT's detector (Lowe, 2004): the extrema of differences of Gaussians, over place and scale.

Departures: the picture is enlarged by less than two and blurred by less, which reaches the same finest scale with
half the work; and an extremum is interpolated once, and never moved to another sample.
"""

import cv2
import numpy as np
from numba import njit
from numpy.typing import NDArray

from inkling_keypoint.points import Floats

LAYERS = 3
"""An octave."""
ENLARGED, SIGMA = 1.5, 1.2
"""The first level's size against the picture's, and its blur. Lowe has 2 and 1.6."""
CAMERA = 0.5
"""The blur that a picture is taken to have."""
CONTRAST = 0.425
"""In levels of grey. An eighth of the usual threshold, so that haze and dusk have points."""
RIDGE = 10
"""An extremum that is curved this many times as much one way as the other could slide along an edge."""
BORDER = 3
"""Pixels of an octave in which nothing is looked for."""


def octaves(grey: NDArray[np.uint8]) -> list[Floats]:
    """Each is LAYERS + 3 ever more blurred levels. Pixel n of one is pixel 2n of the one before."""
    sigmas = SIGMA * 2 ** (np.arange(LAYERS + 3) / LAYERS)
    steps = np.sqrt(np.diff(sigmas**2, prepend=(CAMERA * ENLARGED) ** 2))
    enlarged = cv2.resize(grey.astype(np.float32), None, fx=ENLARGED, fy=ENLARGED, interpolation=cv2.INTER_LINEAR)
    first, made = _blurred(np.asarray(enlarged, np.float32), steps[0]), []
    while min(first.shape) > 2 * BORDER + 2:
        made.append(levels := np.empty((len(steps), *first.shape), np.float32))
        levels[0] = first
        for layer in range(1, len(steps)):
            _blurred(levels[layer - 1], steps[layer], levels[layer])
        first = levels[LAYERS, ::2, ::2]
    return made


def _blurred(level: Floats, sigma: float, into: Floats | None = None) -> Floats:
    taps = cv2.getGaussianKernel(2 * round(3 * sigma) + 1, sigma, cv2.CV_32F)
    return np.asarray(cv2.sepFilter2D(level, -1, taps, taps, into))


@njit(cache=True, nogil=True, fastmath=True)
def extrema(levels: Floats) -> Floats:
    """A row for each in one octave: x, y and the layer, all between samples, and the contrast."""
    _, height, width = levels.shape
    found, count = np.empty((height * width // 4, 4), np.float32), 0
    # The differences of the last three rows, and the most and least that each of their columns holds.
    recent = np.zeros((LAYERS + 2, 3, width), np.float32)
    most, least = np.empty((LAYERS + 2, width), np.float32), np.empty((LAYERS + 2, width), np.float32)
    high, low = np.empty(width, np.float32), np.empty(width, np.float32)
    eights = np.zeros(width // 8 + 1, np.uint64)
    flags = eights.view(np.uint8)
    for y in range(BORDER - 2, height - BORDER):
        for s in range(LAYERS + 2):
            new, upper, lower = recent[s, (y + 1) % 3], levels[s + 1, y + 1], levels[s, y + 1]
            for x in range(width):
                new[x] = upper[x] - lower[x]
            _bounds(recent[s], recent[s], most[s], least[s])
        for s in range(1, LAYERS + 1 if y >= BORDER else 0):
            _bounds(most[s - 1 : s + 2], least[s - 1 : s + 2], high, low)
            row = recent[s, y % 3]
            for x in range(width - 2 * BORDER):
                at = x + BORDER
                peak = (row[at] >= high[at - 1]) & (row[at] >= high[at]) & (row[at] >= high[at + 1])
                pit = (row[at] <= low[at - 1]) & (row[at] <= low[at]) & (row[at] <= low[at + 1])
                flags[at] = (peak & (row[at] > np.float32(CONTRAST / 2))) | (
                    pit & (row[at] < np.float32(-CONTRAST / 2))
                )
            for n in range(len(eights)):
                for x in range(8 * n, 8 * n + 8 if eights[n] else 0):
                    if flags[x] and count < len(found):
                        count += _interpolate(recent, s, y, x, found[count])
    return found[:count].copy()


@njit(cache=True, nogil=True, fastmath=True)
def _bounds(highs: Floats, lows: Floats, most: Floats, least: Floats) -> None:
    """Of three rows."""
    for x in range(len(most)):
        most[x] = max(highs[0, x], highs[1, x], highs[2, x])
    for x in range(len(least)):
        least[x] = min(lows[0, x], lows[1, x], lows[2, x])


@njit(cache=True, nogil=True, fastmath=True)
def _interpolate(d: Floats, s: int, row: int, x: int, into: Floats) -> bool:
    """The vertex of the quadratic through an extremum's neighbours; false if it is faint, far off or on an edge."""
    up, y, down = (row - 1) % 3, row % 3, (row + 1) % 3
    middle = d[s, y, x]
    gx, xx = (d[s, y, x + 1] - d[s, y, x - 1]) / 2, d[s, y, x + 1] + d[s, y, x - 1] - 2 * middle
    gy, yy = (d[s, down, x] - d[s, up, x]) / 2, d[s, down, x] + d[s, up, x] - 2 * middle
    gs, ss = (d[s + 1, y, x] - d[s - 1, y, x]) / 2, d[s + 1, y, x] + d[s - 1, y, x] - 2 * middle
    xy = (d[s, down, x + 1] - d[s, down, x - 1] - d[s, up, x + 1] + d[s, up, x - 1]) / 4
    xs = (d[s + 1, y, x + 1] - d[s + 1, y, x - 1] - d[s - 1, y, x + 1] + d[s - 1, y, x - 1]) / 4
    ys = (d[s + 1, down, x] - d[s + 1, up, x] - d[s - 1, down, x] + d[s - 1, up, x]) / 4
    # The Hessian's cofactors.
    a, b, c = yy * ss - ys * ys, xs * ys - xy * ss, xy * ys - xs * yy
    e, f, flat = xx * ss - xs * xs, xy * xs - xx * ys, xx * yy - xy * xy
    determinant = xx * a + xy * b + xs * c
    if RIDGE * (xx + yy) ** 2 >= (RIDGE + 1) ** 2 * flat or not determinant:
        return False
    dx, dy = -(a * gx + b * gy + c * gs) / determinant, -(b * gx + e * gy + f * gs) / determinant
    ds = -(c * gx + f * gy + flat * gs) / determinant
    into[0], into[1], into[2], into[3] = x + dx, row + dy, s + ds, abs(middle + (gx * dx + gy * dy + gs * ds) / 2)
    return bool(max(abs(dx), abs(dy), abs(ds)) < 1 and into[3] > CONTRAST)
