"""Which of a drawing's lines are hatching: four or more that run side by side, and close up into a patch."""

import cv2
import numpy as np
from numpy.typing import NDArray

from inkling_shape.spot.ridges import DIRECTIONS, Ridges, lines_of

CELL = 2
"""In pixels."""
GAP_CELLS, GAP_SHARE = 7, 1 / 80
"""The widest gap between its lines, in cells or as a share of the longer side, whichever is more."""
ASKEW = 0.55
"""In directions. A line that is further from its patch's mean direction crosses the hatching."""
BOLDER = 1.4
"""And one that is this much stronger is drawn over it."""
CRUMB = 4
"""In pixels. Lines of hatching seem to swerve for so long where they cross or end."""


def hatching(found: Ridges) -> NDArray[np.bool_]:
    gap = max(GAP_CELLS, round(GAP_SHARE * max(found.shape) / CELL)) | 1
    patch = 2 * gap + 1
    height, width = (side // CELL + 1 + 2 * gap for side in found.shape)
    cells = (found.y // CELL + gap) * width + found.x // CELL + gap
    hatched, patches = np.zeros(len(cells), bool), np.zeros((height, width), bool)
    for middle in np.arange(DIRECTIONS) + 0.5:
        turns = (found.direction - middle + DIRECTIONS / 2) % DIRECTIONS - DIRECTIONS / 2
        some = np.flatnonzero(np.abs(turns) < 1)
        marked = np.zeros((height, width), np.uint8)
        marked.flat[cells[some]] = 1
        core = cv2.erode(cv2.dilate(marked, _square(gap)), _square(patch + gap - 1))
        if not core.any():
            continue
        region = cv2.dilate(core, _square(patch + 2 * gap)) > 0
        patches |= region
        some = some[region.flat[cells[some]]]
        count, turn, strength = (
            _summed(cells[some], values, height, width, patch) for values in (1, turns[some], found.strength[some])
        )
        hatched[some] |= (np.abs(turns[some] - turn / count) < ASKEW) & (
            found.strength[some] < BOLDER * strength / count
        )
    rest = np.flatnonzero(~hatched & patches.flat[cells])
    pieces = lines_of(found.x[rest].astype(np.intp), found.y[rest].astype(np.intp), found.direction[rest])
    hatched[rest] = np.bincount(pieces)[pieces] <= CRUMB
    return hatched


def _square(side: int) -> NDArray[np.uint8]:
    return np.ones((side, side), np.uint8)


def _summed(
    cells: NDArray[np.integer], values: NDArray[np.floating] | int, height: int, width: int, side: int
) -> NDArray[np.float32]:
    """Over the square around each of the cells."""
    plane = np.bincount(cells, np.broadcast_to(values, len(cells)), height * width).astype(np.float32)
    return np.asarray(
        cv2.boxFilter(plane.reshape(height, width), -1, (side, side), normalize=False), np.float32
    ).ravel()[cells]
