"""Five measures of how much colour varies about a pixel, each 0 in a flat area and below 1.

They are those that Boujemaa et al. (2001) list for weighted histograms. The paper gives no formulas; these use the
3 x 3 neighbourhood, and CIELAB in OpenCV's bytes.
"""

from collections.abc import Callable
from functools import cached_property
from itertools import combinations
from typing import Any, Literal

import cv2
import numpy as np
from numpy.typing import NDArray

from inkling_example.pixels import Bytes

Floats = NDArray[np.float32]
Weighting = Literal["laplacian", "probability", "entropy", "typicality", "outlier"]

HUES, SATURATIONS, VALUES = 16, 4, 4
PALE_HUES, DARK_HUES = 8, 4
"""At the lowest saturation and value, where finer hues are noise: without them, Holidays and Corel-1000 rank better."""
HALF_LAPLACIAN = 20
HALF_DISTANCE = 4
"""Where the measures reach a half: about their medians over photos, so that all levels are used."""
NOISE = 2
"""The least that a neighbourhood is taken to spread."""


def _numbering() -> tuple[Bytes, Bytes]:
    """What each byte of hue, saturation and value adds to the number of a cell of HSV, and each cell's colour."""
    level = np.arange(256)
    turned = (level + 128 // HUES) % 256  # so that red is in the middle of a bin
    terms = turned * HUES // 256 * SATURATIONS * VALUES, level * SATURATIONS // 256 * VALUES, level * VALUES // 256
    hue, saturation, value = np.indices((HUES, SATURATIONS, VALUES)).reshape(3, -1)
    hue = hue * np.select([value == 0, saturation == 0], [DARK_HUES, PALE_HUES], HUES) // HUES
    colours = np.unique((hue * SATURATIONS + saturation) * VALUES + value, return_inverse=True)[1]
    return np.array(terms, np.uint8), colours.astype(np.uint8)


_TERMS, _COLOUR = _numbering()
COLOURS = int(_COLOUR.max()) + 1


class Neighbourhoods:
    def __init__(self, rgb: Bytes) -> None:
        self._rgb = rgb
        self.lab = cv2.cvtColor(rgb, cv2.COLOR_RGB2Lab)

    @cached_property
    def colours(self) -> Bytes:
        hue, saturation, value = map(
            cv2.LUT, cv2.split(cv2.cvtColor(self._rgb, cv2.COLOR_RGB2HSV_FULL)), _TERMS, strict=False
        )
        return np.asarray(cv2.LUT(hue + saturation + value, _COLOUR), np.uint8)

    @cached_property
    def alike(self) -> Bytes:
        """For each of the nine places, how many of the nine have its quantised colour."""
        around = _around(self.colours)
        counts = np.ones((9, *self.colours.shape), np.uint8)
        for first, second in combinations(range(9), 2):
            same = (around[first] == around[second]).view(np.uint8)
            counts[first] += same
            counts[second] += same
        return counts


def laplacian(picture: Neighbourhoods) -> Floats:
    """High at corners and isolated colours."""
    size = np.sqrt(_squared(cv2.Laplacian(picture.lab, cv2.CV_32F, borderType=cv2.BORDER_REPLICATE)))
    return size / (size + HALF_LAPLACIAN)


def probability(picture: Neighbourhoods) -> Floats:
    """How unlikely the pixel's colour is in its neighbourhood."""
    return 1 - picture.alike[4] / np.float32(9)


def entropy(picture: Neighbourhoods) -> Floats:
    """Of the neighbourhood's colours, as a share of its greatest value."""
    fives, fours = (some.prod(axis=0, dtype=np.uint16) for some in (picture.alike[:5], picture.alike[5:]))  # 9**5 fits
    return np.subtract(1, np.log(np.multiply(fives, fours, dtype=np.float32)) / np.float32(9 * np.log(9)))


def typicality(picture: Neighbourhoods) -> Floats:
    """How little the pixel belongs to the fuzzy set of colours like its neighbourhood's mean."""
    lab = picture.lab.astype(np.float32)
    distance = _squared(lab - _mean(lab))
    return distance / (distance + HALF_DISTANCE**2)


def outlier(picture: Neighbourhoods) -> Floats:
    """The test of a switching median filter: the distance from the median, against the usual one thereabouts."""
    distance = np.sqrt(_squared(cv2.absdiff(picture.lab, cv2.medianBlur(picture.lab, 3)).astype(np.float32)))
    return distance / (distance + _mean(distance) / 2 + NOISE)


MEASURES: dict[Weighting, Callable[[Neighbourhoods], Floats]] = {
    "laplacian": laplacian,
    "probability": probability,
    "entropy": entropy,
    "typicality": typicality,
    "outlier": outlier,
}


def _around(plane: NDArray[Any]) -> list[NDArray[Any]]:
    height, width = plane.shape
    padded = cv2.copyMakeBorder(plane, 1, 1, 1, 1, cv2.BORDER_REPLICATE)
    return [padded[y : y + height, x : x + width] for y in range(3) for x in range(3)]


def _mean(values: NDArray[Any]) -> NDArray[Any]:
    return cv2.blur(values, (3, 3), borderType=cv2.BORDER_REPLICATE)


def _squared(vectors: NDArray[Any]) -> Floats:
    squares = vectors * vectors
    return squares[..., 0] + squares[..., 1] + squares[..., 2]
