"""`orientation`: the histogram of edge directions, the signature of shape and structure in Boujemaa et al. (2001).

The paper only names it. Here it is taken over the whole picture and, more coarsely, by tile. A pixel is an edge by
degrees, as its gradient grows, so there is no threshold for a picture to fall just short of.
"""

import cv2
import numpy as np

from inkling_example.pixels import grey, tiled, to_bytes
from inkling_example.signature import by_codes, signature
from inkling_runtime.modes import Descriptor, Evidence, Parts, WorkingCopy

DIRECTIONS = 32
TILE_DIRECTIONS = 8
HALF_EDGE = 6
"""The slope, in grey levels a pixel, at which a pixel is half an edge."""


def _extract(picture: WorkingCopy) -> Parts:
    x, y = (cv2.Scharr(picture.shared(grey), cv2.CV_32F, dx, 1 - dx, scale=1 / 32) for dx in (1, 0))
    squares = x * x + y * y
    edges, turns = tiled(squares / (squares + HALF_EDGE**2)), tiled(np.arctan2(y, x) / np.pi)
    whole = _shares(turns.reshape(1, -1), edges, DIRECTIONS)
    # The whole picture's histogram is doubled, to weigh a quarter of what the tiles do together.
    tiles = _shares(turns.reshape(len(turns), -1), edges, TILE_DIRECTIONS)
    return {"codes": to_bytes(np.concatenate([2 * np.sqrt(whole), np.sqrt(tiles)]))}


def _shares(turns: np.ndarray, edges: np.ndarray, directions: int) -> np.ndarray:
    """For each row of `turns`, the share of its pixels that are edges of each direction."""
    bins = np.rint(turns * directions).astype(np.intp) % directions + directions * np.arange(len(turns))[:, None]
    return np.bincount(bins.ravel(), edges.ravel(), directions * len(turns)) / turns.shape[1]


COMPARISON = by_codes(Descriptor("example-orientation", 1, _extract), Evidence(threshold=-4.4, scale=1))

ORIENTATION = signature(
    "orientation", "Edges that run the same ways, in the same places.", "layout", lambda _: COMPARISON
)
