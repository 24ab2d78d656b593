"""Every place in one drawing where the detail occurs."""

import math
from collections.abc import Callable, Iterator
from operator import itemgetter
from typing import NamedTuple

import cv2
import numpy as np
from numba import njit
from numpy.typing import NDArray

from inkling_shape.spot.detail import Detail
from inkling_shape.spot.p2dhmm import Model, match, model_of
from inkling_shape.spot.places import Places, Poses, poses_of, proposals
from inkling_shape.spot.settle import pyramid_of, settle
from inkling_shape.spot.sheet import Sheet

STRAYS, HATCHING = 0.1, 0.3
"""What stray lines cost, and lines that only hatching supplies, where missing ones cost 1. Some of a true match's
lines may run along the hatching, but not most, so that share is squared."""
MATCH = 0.15
"""Copies cost under 0.05, hand-drawn ones in hatching about 0.1, and chance from about 0.2."""
BEHIND = 0.08
"""A place that costs this much more than the best in the same drawing is something else."""
OVERLAP = 0.6
MOST_BOXES = 100
CLOSE_ENOUGH = 0.6
"""How well a settled place must fit to be worth the elastic match."""
SURE, PROMISING = 0.07, 0.3
"""With so little missing, no other pose is tried in that spot; with less than the second, other sizes are."""
RESIZING = np.array([[1, 1, factor, 1, 1, 1] for factor in (1.12, 1 / 1.12)], np.float32)
WORSE = 0.05
"""Another size may settle this much less closely, and still get the elastic match."""
SETTLING = 0.7
"""Settling works on a grid this much coarser than the elastic match's."""
SAME_PLACE = 0.04
"""Places are one if the detail's points lie within about this share of its size in both."""


class Effort(NamedTuple):
    finest: float
    """The first pass's smallest cell, in the sheet's cells. It sets the smallest detail that is found."""
    proposals: int
    failures: int
    """How many places may fail the elastic match. This and `proposals` grow with a sheet of over BUSY plain cells."""
    slack: int
    """See `proposals`."""


BUSY = 5_000
QUICK = Effort(2.0, 32, 4, 0)
THOROUGH = Effort(math.sqrt(2), 250, 12, 4)


class Wanted(NamedTuple):
    detail: Detail
    poses: Poses
    model: Model
    hull: NDArray[np.float32]

    @classmethod
    def of(cls, detail: Detail, *, mirrored: bool) -> Wanted:
        hull = np.asarray(cv2.convexHull(detail.points[:, :2].copy())[:, 0], np.float32)
        return cls(detail, poses_of(detail, mirrored=mirrored), model_of(detail), hull)


class Found(NamedTuple):
    cost: float
    """That of the best place, even if it is no match; infinite if there is none."""
    boxes: NDArray[np.float32]
    """Of the matches, the best first, in fractions of the drawing."""


NOTHING = Found(math.inf, np.empty((0, 4), np.float32))
Proposer = Callable[[Sheet, Poses, float, int, int], Places]


def find(sheet: Sheet, wanted: Wanted, effort: Effort, propose: Proposer = proposals) -> Found:
    busy = max(np.count_nonzero(sheet.plain) / BUSY, 1)
    places = propose(sheet, wanted.poses, effort.finest, round(busy * effort.proposals), effort.slack)
    tried = list(_matched(sheet, wanted, places, round(busy * effort.failures))) if len(places) else []
    tried.sort(key=itemgetter(0))
    best = tried[0][0] if tried else math.inf
    if not (good := [place for cost, place in tried if cost < min(MATCH, best + BEHIND)]):
        return NOTHING._replace(cost=best)
    boxes = _apart(_boxes(wanted.hull, np.array(good)))
    return Found(best, (boxes / np.array([sheet.width, sheet.height] * 2, np.float32)).clip(0, 1))


def _apart(boxes: NDArray[np.float32]) -> NDArray[np.float32]:
    """Without those that mostly cover an earlier one, or lie in it."""
    areas = np.prod(boxes[:, 2:] - boxes[:, :2], axis=1)
    sides = (np.minimum(boxes[:, None, 2:], boxes[:, 2:]) - np.maximum(boxes[:, None, :2], boxes[:, :2])).clip(0)
    clashes = sides[..., 0] * sides[..., 1] >= OVERLAP * np.minimum.outer(areas, areas)
    kept, free = [], np.ones(len(boxes), bool)
    for number in range(len(boxes)):
        if free[number]:
            kept.append(number)
            free &= ~clashes[number]
    return boxes[kept[:MOST_BOXES]]


def _matched(sheet: Sheet, wanted: Wanted, places: Places, failures: int) -> Iterator[tuple[float, Places]]:
    """The cost of each place that is worth the elastic match, and where it has settled."""
    pyramid, model = pyramid_of(sheet), wanted.model

    def settled(rough: Places) -> Places:
        settle(pyramid, wanted.detail.probes, SETTLING * model.across, rough)
        return rough

    places = settled(places)
    while failures and places[first := places[:, 5].argmax(), 5] >= CLOSE_ENOUGH:
        place = start = places[first].copy()
        fit = match(pyramid, model, place)
        if SURE < fit.missing < PROMISING:  # Parts of it may have settled on the lines beside their own.
            others = settled(place * RESIZING)
            _drop_repeats(others, place, False)
            for other in others[others[:, 5] > place[5] - WORSE]:
                if (its := match(pyramid, model, other)).missing < fit.missing:
                    place, fit = other, its
        yield fit.missing + STRAYS * fit.strays + HATCHING * fit.hatched**2, place
        _drop_repeats(places, start, fit.missing <= SURE)
        failures -= fit.missing > SURE


@njit(cache=True, nogil=True)
def _drop_repeats(places: Places, tried: Places, any_way: bool) -> None:
    """Zeroes the scores of the places that are in the same spot, and, unless `any_way`, lie the same way."""
    for n in range(len(places)):
        apart = max(abs(tried[0] - places[n, 0]), abs(tried[1] - places[n, 1]), abs(tried[2] - places[n, 2]))
        if apart <= SAME_PLACE * tried[2] and (
            any_way or (tried[4] == places[n, 4] and math.cos(tried[3] - places[n, 3]) > math.cos(2 * SAME_PLACE))
        ):
            places[n, 5] = 0


def _boxes(hull: NDArray[np.float32], places: Places) -> NDArray[np.float32]:
    """In the sheet's cells."""
    x, y, size, angle, flip, _ = places.T[..., None]
    points = (flip * hull[:, 0] + 1j * hull[:, 1]) * (size * np.exp(1j * angle)) + (x + 1j * y)
    both = np.stack([points.real, points.imag], axis=1)
    return np.hstack([both.min(axis=2) - 0.5, both.max(axis=2) + 0.5])
