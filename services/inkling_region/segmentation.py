"""Coarse regions, as in section 3.1 of Boujemaa et al., "IKONA" (2001).

Colours are quantised, each pixel is described by the distribution of those colours around it, and the distributions are
clustered; both steps use Competitive Agglomeration. A region may thus be a mixture, such as flowers among leaves.
Connected pieces are then merged on their adjacency graph.

Departures: colours are in CIELAB; distributions are compared by Hellinger's distance; and the borders, which the window
blurs, are moved back to where the colours change.
"""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from inkling.search import Box
from inkling_region.adjacency import Labels, merged
from inkling_vision.agglomeration import Competition, Floats, agglomerate, nearest, squared_distances
from inkling_vision.raster import fitted
from inkling_vision.shrinking import shrunk

SIDE = 96
"""Pictures are segmented at this size, at most."""
WINDOW = 0.09
"""The side of a pixel's neighbourhood, as a share of the picture's longer side."""
SAMPLE = 1_000
"""About this many pixels are clustered, and the rest join the nearest cluster."""
COLOURS = Competition(most=16, least_share=0.004, resolution=10, strength=0.3, rounds=8)
MIXTURES = Competition(most=14, least_share=0.01, resolution=0.4, strength=0.5, rounds=12)
"""Both were set by eye, on holiday photos. A stronger competition loses small things, such as a sail."""


def small_lab(pixels: NDArray[np.uint8]) -> Floats:
    """An sRGB picture in CIELAB, at the size at which it is segmented."""
    small = shrunk(pixels, *fitted(pixels.shape, min(SIDE, max(pixels.shape[:2]))))
    return np.asarray(cv2.cvtColor(np.divide(small, 255, dtype=np.float32), cv2.COLOR_RGB2Lab), np.float32)


def segment(lab: Floats) -> Labels:
    """Each pixel's region. Regions are connected, and numbered from the largest."""
    window = int(max(lab.shape[:2]) * WINDOW) // 2 * 2 + 1
    colours = _classified(np.moveaxis(lab, 2, 0).copy(), COLOURS)
    mixtures = _classified(np.sqrt(_local_shares(colours, window)), MIXTURES)
    return merged(_sharpened(mixtures, colours, window), colours, lab)


def extent(mask: NDArray[np.bool_]) -> Box:
    left, top, width, height = cv2.boundingRect(mask.view(np.uint8))
    return left / mask.shape[1], top / mask.shape[0], (left + width) / mask.shape[1], (top + height) / mask.shape[0]


def _classified(planes: Floats, competition: Competition) -> Labels:
    depth, height, width = planes.shape
    step = max(round((height * width / SAMPLE) ** 0.5), 1)
    centres = agglomerate(planes[:, ::step, ::step].reshape(depth, -1).T, competition).centres
    return nearest(squared_distances(planes.reshape(depth, -1), centres)).reshape(height, width)


def _local_shares(labels: Labels, window: int) -> Floats:
    """Labels x height x width."""
    own = labels.astype(np.uint8) == np.arange(labels.max() + 1, dtype=np.uint8)[:, None, None]
    return _blurred(own.view(np.uint8), window)


def _blurred(planes: NDArray[Any], window: int) -> Floats:
    blurred = np.empty(planes.shape, np.float32)
    for plane, result in zip(planes, blurred, strict=True):
        cv2.boxFilter(plane, cv2.CV_32F, (window, window), result)
    return blurred


def _sharpened(labels: Labels, colours: Labels, window: int) -> Labels:
    """Give each pixel to the class nearby in which its colour is most usual.

    This also dissolves the bands along borders, where the window sees both sides and so makes a class of its own.
    """
    for _ in range(2):
        classes, count = labels.max() + 1, colours.max() + 1
        usual = np.bincount((labels * count + colours).ravel(), minlength=classes * count).reshape(classes, count) + 1
        odds = _local_shares(labels, 2 * window - 1)
        odds *= (usual / usual.sum(axis=1, keepdims=True)).astype(np.float32).take(colours, axis=1)
        odds /= -odds.sum(axis=0)  # so that the likeliest is the nearest
        labels = nearest(_blurred(odds, window // 4 * 2 + 1).reshape(classes, -1)).reshape(labels.shape)
    return labels
