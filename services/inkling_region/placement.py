"""How much a match loses by lying elsewhere in the frame, or by being of another size. The constants are judgements."""

from typing import NamedTuple

import numpy as np
from numba import njit

from inkling.messages import Model
from inkling_region.segmentation import extent
from inkling_vision.raster import Mask

FAR = 0.3
"""In fractions of the frame."""
UNLIKE = 1.2
"""The logarithm of a ratio of areas: about 3."""
KEPT = 0.5
"""What is left of a match, however ill it fits. At `FAR`, or at `UNLIKE`, it has come half of the way down."""


class Placement(Model):
    """What counts besides the look of the part."""

    position: bool = False
    """It should be at the same place in the frame."""
    size: bool = False
    """It should fill as much of the frame."""


class Place(NamedTuple):
    x: float
    y: float
    area: float
    position: bool
    size: bool

    @classmethod
    def of(cls, mask: Mask, placement: Placement) -> Place:
        x0, y0, x1, y1 = extent(mask)
        return cls((x0 + x1) / 2, (y0 + y1) / 2, (x1 - x0) * (y1 - y0), placement.position, placement.size)


@njit(cache=True, nogil=True)
def fit(place: Place, x0: float, y0: float, x1: float, y1: float) -> float:
    """The factor for a match in this box."""
    factor = 1.0
    if place.position:
        factor *= nearness((x0 + x1) / 2 - place.x, (y0 + y1) / 2 - place.y)
    if place.size:
        factor *= KEPT + (1 - KEPT) / (1 + (np.log((x1 - x0) * (y1 - y0) / place.area) / UNLIKE) ** 2)
    return factor


@njit(cache=True, nogil=True)
def nearness(across: float, down: float) -> float:
    return KEPT + (1 - KEPT) / (1 + (across**2 + down**2) / FAR**2)
