"""Small operations on maps of lines."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from inkling_vision.thinning import thinned

Map = NDArray[np.float32]
"""Height x width, in 0..1."""
Mask = NDArray[np.bool_]
Pixels = NDArray[np.uint8]

FAINTEST = 0.03
"""Just under what is left of one pixel at half strength, in a map shrunk four times each way."""


def resized(array: NDArray[Any], height: int, width: int) -> NDArray[Any]:
    """Average along an axis that shrinks, so that no thin line is skipped, and interpolate along one that grows."""
    smaller = cv2.resize(array, (min(width, array.shape[1]), min(height, array.shape[0])), interpolation=cv2.INTER_AREA)
    return cv2.resize(smaller, (width, height), interpolation=cv2.INTER_LINEAR)


def fitted(shape: tuple[int, ...], side: int) -> tuple[int, int]:
    """The height and width with these proportions whose longer side is `side`."""
    scale = side / max(shape[:2])
    return max(1, round(shape[0] * scale)), max(1, round(shape[1] * scale))


def within(array: NDArray[Any], side: int) -> NDArray[Any]:
    """Shrunk, if need be, to at most `side` pixels a side."""
    return array if max(array.shape[:2]) <= side else resized(array, *fitted(array.shape, side))


def blurred(array: NDArray[Any], sigma: float) -> NDArray[Any]:
    return cv2.GaussianBlur(array, (0, 0), sigma)


def grown(array: NDArray[Any], reach: int) -> NDArray[Any]:
    """The greatest value within `reach` pixels across and down."""
    square = np.ones((2 * reach + 1, 2 * reach + 1), np.uint8)
    return cv2.dilate(array.view(np.uint8) if array.dtype == bool else array, square).view(array.dtype)


def distance_to(mask: Mask) -> NDArray[np.float32]:
    """Each pixel's distance from the nearest one in the mask; huge if there is none."""
    return np.asarray(cv2.distanceTransform((~mask).view(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_5), np.float32)


def skeleton(lines: Map, height: int, width: int) -> Mask:
    """The middles of the lines, one pixel wide, on a frame of this size."""
    reach = round(2 * max(1, height / lines.shape[0], width / lines.shape[1]))
    lines = resized(lines, height, width)
    return thinned((lines > FAINTEST) & (lines >= grown(lines, reach) / 2))


def without_specks(mask: Mask, least: float, seeds: Mask | None = None) -> Mask:
    """The connected pieces that hold at least `least` pixels (of `seeds`, if given)."""
    count, labels = cv2.connectedComponents(mask.view(np.uint8))
    keep = np.bincount(labels[mask if seeds is None else mask & seeds].astype(np.intp), minlength=count) >= least
    return mask & np.take(keep, np.asarray(labels, np.int32))
