"""Colour points of interest (Gouet and Boujemaa, 2001, as described by Boujemaa et al. for Ikona).

Harris corners of the three channels together are described by eight invariants of the first order: R, G, B, the
squared lengths of their gradients, and the dot products of red's gradient with the other two. So few numbers match in
many places, and a match may vote only if its neighbours in the query match nearby too, in the same directions.

Departures: points are found in a pyramid, for changes of size; the invariants are divided by the local brightness,
and the quadratic ones have their roots taken; and the votes are then verified like those of the other methods.
"""

import cv2
import numpy as np
from cv2.typing import MatLike
from numba import njit
from numpy.typing import NDArray

from inkling_keypoint.kind import Kind
from inkling_keypoint.matching import Matches
from inkling_keypoint.method import method
from inkling_keypoint.points import SIZE_STEP, SMALLEST_SIDE, TURN_STEP, Floats, Pixels, Points, resized, strongest
from inkling_runtime.modes import Parts

LEVELS, STEP = 6, 2**0.5
FINE, WINDOW, SMOOTH = 1.0, 1.5, 2.0
"""Gaussians, in a level's pixels: for the corners' gradients, for summing those, and for the invariants."""
EDGE = 0.04
"""Harris's constant."""
FAINTEST = 0.5
"""A corner's least gradient, in levels a pixel."""
CORNERS = 10_000
"""The most on one level. A fine pattern has more than `cv2.remap` takes."""
DARK = 10.0
"""Added to the brightness, so that the noise of shadows is not amplified."""
NEIGHBOURS, VOTES = 16, 2
"""Of a query point's nearest neighbours, how many must bear a match out."""
ASTRAY = 0.4
"""How far a neighbour may be from where it is expected, as a share of its distance."""


def cornerness(levels: Floats) -> Floats:
    """Of height x width x 3 levels, in the units of a gradient."""
    across, down = _gradients(cv2.GaussianBlur(levels, (0, 0), FINE))
    products = (across * across, across * down, down * down)
    xx, xy, yy = (cv2.GaussianBlur(cv2.transform(each, np.ones((1, 3))), (0, 0), WINDOW) for each in products)
    return np.sqrt(np.sqrt(np.maximum(xx * yy - xy * xy - EDGE * (xx + yy) ** 2, 0)))


def invariants(colour: Floats, across: Floats, down: Floats) -> Floats:
    """n x 8, from n x 3 colours and their derivatives."""
    lengths = across**2 + down**2
    dots = across[:, :1] * across[:, 1:] + down[:, :1] * down[:, 1:]
    return np.hstack([colour, lengths, dots])


def detect(pixels: Pixels, count: int) -> Points:
    found = [np.empty((0, 13), np.float32)]
    for level in range(LEVELS):
        if min((small := resized(pixels, STEP**-level)).shape[:2]) >= SMALLEST_SIDE:
            found.append(_corners(small.astype(np.float32), pixels.shape))
    table = np.concatenate(found)
    kept = table[strongest(table, table[:, 4], pixels.shape, count)]
    return Points(np.ascontiguousarray(kept[:, :4]), kept[:, 5:])


def _gradients(levels: MatLike) -> tuple[Floats, Floats]:
    across, down = (cv2.Sobel(levels, cv2.CV_32F, *order, ksize=1, scale=0.5) for order in ((1, 0), (0, 1)))
    return np.asarray(across, np.float32), np.asarray(down, np.float32)


def _corners(levels: Floats, shape: tuple[int, ...]) -> Floats:
    """A row for each: its place in a picture of `shape`, its strength, and its vector."""
    strength = cornerness(levels)
    peaks = (strength >= cv2.dilate(strength, np.ones((5, 5), np.uint8))) & (strength > FAINTEST)
    y, x = (each + 2 for each in np.nonzero(peaks[2:-2, 2:-2]))
    most = np.argsort(-strength[y, x], kind="stable")[:CORNERS]
    y, x = y[most], x[most]
    if not len(x):
        return np.empty((0, 13), np.float32)

    def vertex(before: Floats, after: Floats) -> Floats:
        return (after - before) / np.maximum(4 * strength[y, x] - 2 * (before + after), 1e-6)

    exact = x + vertex(strength[y, x - 1], strength[y, x + 1]), y + vertex(strength[y - 1, x], strength[y + 1, x])

    def at(image: MatLike) -> Floats:
        return np.asarray(cv2.remap(image, np.dstack(exact).astype(np.float32), None, cv2.INTER_LINEAR)[0], np.float32)

    smooth = cv2.GaussianBlur(levels, (0, 0), SMOOTH)
    colour, across, down = at(smooth), *map(at, _gradients(smooth))
    light = at(cv2.blur(levels, (15, 15))).mean(axis=1, keepdims=True) + DARK
    vectors = invariants(colour / light, across * SMOOTH / light, down * SMOOTH / light)
    vectors[:, 3:] = np.sign(vectors[:, 3:]) * np.sqrt(np.abs(vectors[:, 3:]))
    wide, high = np.divide(shape[1::-1], levels.shape[1::-1])
    size, direction = np.full(len(x), np.log(2 * SMOOTH * wide)), np.arctan2(down.sum(axis=1), across.sum(axis=1))
    columns = (exact[0] + 0.5) * wide, (exact[1] + 0.5) * high, size, direction, strength[y, x], vectors
    return np.column_stack(columns).astype(np.float32)


def voted(matches: Matches, places: Floats, block: Parts) -> Matches:
    """The matches that their neighbours bear out."""
    from scipy.spatial import KDTree

    if len(places) <= VOTES:
        return matches.only(np.zeros(len(matches.asked), bool))
    apart, nearest = KDTree(places[:, :2]).query(places[:, :2], min(NEIGHBOURS, len(places)))
    neighbours = np.where(apart > 2 * SMOOTH, nearest, -1)  # the same corner on another level is no witness
    votes = _votes(*matches[:3], places, neighbours, block["places"], block["starts"], block["frame"])
    return matches.only(votes >= VOTES)


@njit(cache=True, nogil=True)
def _votes(
    starts: NDArray[np.int64],
    asked: NDArray[np.int32],
    found: NDArray[np.int32],
    query: Floats,
    neighbours: NDArray[np.intp],
    places: NDArray[np.uint8],
    firsts: NDArray[np.int64],
    frames: NDArray[np.uint16],
) -> NDArray[np.int32]:
    votes, begins = np.zeros(len(asked), np.int32), np.full(len(query), -1)
    for picture in range(len(frames)):
        first, last = starts[picture], starts[picture + 1]
        for i in range(last - 1, first - 1, -1):
            begins[asked[i]] = i
        wide, high = frames[picture, 0] / 256, frames[picture, 1] / 256
        for i in range(first, last):
            mine, its = query[asked[i]], places[firsts[picture] + found[i]]
            change = np.exp(complex((its[2] + 0.5) * SIZE_STEP - mine[2], (its[3] + 0.5) * TURN_STEP - mine[3]))
            for neighbour in neighbours[asked[i]]:
                if votes[i] == VOTES:
                    break
                if neighbour < 0 or not first <= begins[neighbour] < last:
                    continue
                expected = change * complex(query[neighbour, 0] - mine[0], query[neighbour, 1] - mine[1])
                j = begins[neighbour]
                while j < last and asked[j] == neighbour:
                    other = places[firsts[picture] + found[j]]
                    offset = complex((other[0] + 0.0 - its[0]) * wide, (other[1] + 0.0 - its[1]) * high)
                    miss = offset - expected
                    if miss.real**2 + miss.imag**2 < ASTRAY**2 * (expected.real**2 + expected.imag**2):
                        votes[i] += 1
                        break
                    j += 1
    return votes


KIND = Kind(name="harris", version=2, detect=detect, side=400, kept=750, least=8.5, threshold=4.0, screen=voted)
HARRIS = method(KIND, "Colour Harris points that vote with their neighbours. Colours must match.")
