"""What stands out in a picture, by region contrast (Cheng et al., 2015).

Regions here are the cells of a grid, each with its mean colour. The paper segments the picture and compares colour
histograms, which would cost many times what the contour map does.
"""

from functools import cache

import cv2
import numpy as np
from numpy.typing import NDArray

from inkling_vision.raster import Map, Pixels, resized

CELLS = 16
NEIGHBOURHOOD = 0.4
"""The squared distance, in frames, over which another region's say falls by a factor of e."""
CENTRE = 4.0
"""How quickly saliency falls with the squared distance from the middle."""


def saliency(pixels: Pixels) -> Map:
    """CELLS x CELLS, with 1 at the most salient cell; 0 throughout for a picture of one colour."""
    # Skipping pixels of a large picture still leaves at least 64 to each cell.
    step = max(1, min(pixels.shape[:2]) // (8 * CELLS))
    lab = cv2.cvtColor(resized(pixels[::step, ::step], CELLS, CELLS), cv2.COLOR_RGB2Lab).reshape(-1, 3)
    squares = np.zeros((len(lab), len(lab)), np.float32)
    for plane in lab.T.astype(np.float32):
        squares += (plane[:, None] - plane) ** 2
    contrast = (np.sqrt(squares) * _weights()).sum(axis=1)
    return (contrast / contrast.max(initial=1e-6)).reshape(CELLS, CELLS)


@cache
def _weights() -> NDArray[np.float32]:
    places = (np.indices((CELLS, CELLS)).reshape(2, -1).T + 0.5) / CELLS - 0.5
    near = np.exp(-((places[:, None] - places) ** 2).sum(axis=2) / NEIGHBOURHOOD)
    central = np.exp(-CENTRE * (places**2).sum(axis=1, keepdims=True))
    return (central * near / near.sum(axis=1, keepdims=True)).astype(np.float32)
