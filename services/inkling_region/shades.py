"""A region's shades: a fine classification of its own pixels, in place of a palette that all pictures share.

A shade has four coordinates, in units at which two shades are 1/e alike: lightness, two of colour, and roughness. The
units were chosen among a few on the Holidays set.
"""

from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from inkling_vision.agglomeration import Competition, Floats, agglomerate, squared_distances

LIGHTNESS = 20.0
"""In CIELAB. It is wide, since exposure differs from one photo of a thing to the next."""
CHROMA, CHROMA_KNEE = 6.0, 10.0
"""Chroma counts by its logarithm, as in CIEDE2000: near-greys are told apart more finely than vivid colours."""
ROUGHNESS, SMOOTH = 1.3, 0.3
"""Roughness is the logarithm of the local contrast, in lightness, plus what noise gives a smooth surface."""
STEP = 0.5
LATTICE = (11, 64, 64, 11)
"""Shades are stored as places on this lattice, which spans sRGB in steps of `STEP`."""
ORIGIN = np.array([0, -15.5, -15.5, ROUGHNESS * np.log(SMOOTH)], np.float32)
SIZES = np.array(LATTICE, np.int32)[:, None]
STRIDES = (SIZES.prod() // SIZES.cumprod(axis=0)).astype(np.int32)
DAMPING = 0.75
"""A shade's share is divided by this power of the share of all that are like it. So it matters more that a shade is
there than how much of it there is, which changes with the framing."""
FARTHEST = 16
"""Squared distances are cut here, where likeness is nil, since denormal numbers are slow to multiply."""

Places = NDArray[np.int32]
"""On the flattened lattice."""


class Shades(NamedTuple):
    places: Places
    weights: Floats


def coordinates(lab: Floats) -> Floats:
    """4 x height x width, from the lattice's origin."""
    lightness, a, b = np.moveaxis(lab, 2, 0).copy()
    chroma = np.sqrt(a * a + b * b) + 1e-6
    scale = CHROMA * np.log(1 + chroma / CHROMA_KNEE) / chroma
    contrast = cv2.blur(np.abs(lightness - cv2.blur(lightness, (3, 3))), (3, 3))
    roughness = ROUGHNESS * np.log(contrast + SMOOTH)
    return np.array([lightness / LIGHTNESS, a * scale, b * scale, roughness]) - ORIGIN[:, None, None]


def pixel_places(lab: Floats) -> Places:
    """Height x width."""
    return _places(coordinates(lab).reshape(len(LATTICE), -1)).reshape(lab.shape[:2])


def shades(pixels: Places, most: int, area: float = 1.0) -> Shades:
    """From the places of n pixels, which cover `area` of their picture."""
    places, counts = np.unique(pixels, return_counts=True)
    axes = on_axes(places)
    fine = Competition(most=most, least_share=0.1 / most, resolution=1.5 * STEP, strength=0.1, rounds=3)
    labels = agglomerate(axes.T, fine, np.sqrt(counts, dtype=np.float32)).labels  # the root leaves rare colours a shade
    populations = np.bincount(labels, counts)
    places = _places(np.array([np.bincount(labels, axis) for axis in axes * counts]) / populations)
    shares = populations * (area / len(pixels))
    return Shades(places, (shares / (likeness(places) @ shares) ** DAMPING).astype(np.float32))


def likeness(places: Places) -> Floats:
    """Of each shade to each other: the matrix of the quadratic distance."""
    axes = on_axes(places)
    return np.exp(-np.minimum(squared_distances(axes, axes.T.copy()), FARTHEST))


def every_shade(pixels: Places) -> Shades:
    """For a query, whose shades cost no disk and no scanning, so need no clustering. That finds a little more."""
    places, counts = np.unique(pixels, return_counts=True)
    shares = np.divide(counts, len(pixels), dtype=np.float32)
    return Shades(places, shares / attraction(Shades(places, shares))[places] ** DAMPING)


def attraction(wanted: Shades) -> Floats:
    """For each place on the lattice, the sum of its weighted likenesses to these shades."""
    # The likeness is a product over the axes, so this is a blur along each in turn, of the box that holds the shades.
    steps = wanted.places // STRIDES % SIZES
    low, high = steps.min(axis=1), steps.max(axis=1) + 1
    box = np.zeros(high - low, np.float32)
    np.add.at(box, tuple(steps - low[:, None]), wanted.weights)
    reach, spans = round(FARTHEST**0.5 / STEP), []
    for start, end, size in zip(low, high, LATTICE, strict=True):
        spans.append(span := slice(max(start - reach, 0), min(end + reach, size)))
        gaps = np.subtract.outer(np.arange(start, end), np.arange(span.start, span.stop), dtype=np.float32) * STEP
        box = box.reshape(end - start, -1).T @ np.exp(-np.minimum(gaps**2, FARTHEST))
    table = np.zeros(LATTICE, np.float32)
    table[tuple(spans)] = box.reshape([span.stop - span.start for span in spans])
    return table.ravel()


def on_axes(places: Places) -> Floats:
    """4 x n."""
    return np.multiply(places // STRIDES % SIZES, STEP, dtype=np.float32)


def _places(axes: NDArray[np.floating]) -> Places:
    steps = np.minimum(np.maximum(np.rint(axes / STEP).astype(np.int32), 0), SIZES - 1)
    return (steps * STRIDES).sum(axis=0, dtype=np.int32)
