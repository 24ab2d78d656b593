"""Angular radial partitioning (Chalechale, Mertins and Naghdy, 2004): how much edge lies in each sector of each ring.

Departures: the partition is finer than QUEST's 4 x 4, which found fewer sketches of every kind; counts are correlated
rather than compared by L1 distance; and a turned sketch is tried at each sector, where the paper takes each ring's
Fourier magnitudes and so forgets how the rings line up.
"""

import numpy as np
from numpy.typing import NDArray

from inkling.messages import Model
from inkling_edge import histogram
from inkling_edge.contours import SIDE, Contours, contours
from inkling_edge.ink import sketch
from inkling_runtime.modes import ArrayMethod, Descriptor, Evidence, Parts, Query
from inkling_vision.partition import angular_radial

ANGLES, RADII = 24, 12
REGIONS = angular_radial(SIDE, SIDE, ANGLES, RADII)


class Options(Model):
    turned: bool = False
    """Also match the sketch turned by any angle about the middle of the frame."""


def _pattern(lines: Contours) -> NDArray[np.float32]:
    return histogram.pattern(histogram.votes(lines, REGIONS, ANGLES * RADII, 1))


def _prepare(query: Query, options: Options) -> list[NDArray[np.float32]]:
    rings = _pattern(query.shared(sketch)).reshape(RADII, ANGLES)
    return [np.roll(rings, turn, axis=1).ravel() for turn in range(ANGLES if options.turned else 1)]


def _scan(turns: list[NDArray[np.float32]], block: Parts) -> NDArray[np.float32]:
    return np.maximum.reduce([histogram.correlations(turn, block) for turn in turns])


ARP = ArrayMethod(
    name="arp",
    summary="How much edge lies in each sector of rings about the middle. Rough and quick; can ignore turning.",
    descriptor=Descriptor("arp", 1, lambda picture: histogram.packed(_pattern(picture.shared(contours)))),
    options=Options,
    prepare=_prepare,
    scan=_scan,
    evidence=Evidence(threshold=0.66, scale=0.06),
)
