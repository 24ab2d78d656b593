"""Colour moments over angular radial regions (Giangreco, Al Kabary and Schuldt, 2012, as described for QUEST).

Each region has the mean, variance and covariance of its CIELAB channels, compared by a weighted epsilon-insensitive
L1 distance. Here second moments are kept as signed square roots, so that all nine numbers are in CIELAB units, and a
region counts by how much of it is painted. The paper gives no weights or epsilon.
"""

from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

from inkling_color.clue import painting_of
from inkling_color.clusters import label_means
from inkling_color.pixels import SIDE, Floats, thumbnail, to_bytes
from inkling_runtime.modes import ArrayMethod, Descriptor, Evidence, NoOptions, Parts, Query, WorkingCopy
from inkling_vision.partition import angular_radial

ANGLES, RADII = 8, 4
REGIONS = angular_radial(SIDE, SIDE, ANGLES, RADII).ravel()
AREAS = np.bincount(REGIONS).astype(np.float32)
FIRST, SECOND = [0, 1, 2, 0, 0, 1], [0, 1, 2, 1, 2, 2]
"""The pairs of channels: three variances, then three covariances."""
WEIGHTS = np.array([1, 1, 1, 0.2, 0.2, 0.2, 0.1, 0.1, 0.1], np.float32)
"""Flat paint says little about variance."""
EPSILON = np.float32(2)
"""About the least difference in CIELAB that can be seen."""


class Moments(NamedTuple):
    values: Floats
    weights: Floats


def moments(lab: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """Regions x 9, and each region's share of the weight."""
    channels = lab.reshape(-1, 3).T.copy()
    products = np.vstack([channels, channels[FIRST] * channels[SECOND]]).T
    raw, shares = label_means(REGIONS, products, weights.ravel(), ANGLES * RADII)
    central = raw[:, 3:] - raw[:, FIRST] * raw[:, SECOND]
    return np.hstack([raw[:, :3], np.sign(central) * np.sqrt(np.abs(central))]), shares


def _extract(picture: WorkingCopy) -> Parts:
    values, _ = moments(picture.shared(thumbnail).lab, np.ones((SIDE, SIDE), np.float32))
    return {"moments": to_bytes(values).ravel()}


def _prepare(query: Query, options: NoOptions) -> Moments:
    painting = painting_of(query)
    values, shares = moments(painting.lab, painting.weights)
    # Regions are of unequal area, and the paper counts them alike.
    painted = shares / AREAS
    return Moments(values.ravel(), np.outer(painted / painted.sum(), WEIGHTS).ravel())


@njit(cache=True, nogil=True, fastmath=True)
def distances(stored: NDArray[np.int8], values: Floats, weights: Floats) -> Floats:
    found = np.empty(len(stored), np.float32)
    for row in range(len(stored)):
        total = np.float32(0)
        for i in range(len(values)):
            total += weights[i] * max(abs(np.float32(stored[row, i]) - values[i]) - EPSILON, np.float32(0))
        found[row] = total
    return found


MOMENTS = ArrayMethod(
    name="moments",
    summary="The mean, variance and covariance of colour in 32 angular radial regions.",
    descriptor=Descriptor("color-moments", 1, _extract),
    prepare=_prepare,
    scan=lambda wanted, block: -distances(block["moments"], *wanted),
    evidence=Evidence(threshold=-24, scale=3),
)
