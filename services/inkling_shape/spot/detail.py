"""The detail that is looked for, as points on its lines."""

from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from inkling_runtime.modes import Query, Unusable
from inkling_shape.spot.hatching import hatching
from inkling_shape.spot.ridges import DIRECTIONS, Ridges, inked, ridges
from inkling_vision import canvas
from inkling_vision.raster import Pixels, distance_to, fitted, grown, resized

Points = NDArray[np.float32]
"""Rows of x, y and direction. The middle of the detail's box is at 0, 0, and its longer side is 1."""

PEN = 2.5
"""The width in pixels at which lines are found best."""
SIDES = 110, 320
"""The least and the greatest size at which a clean drawing is read."""
CLEAN = 0.7
"""With this share of its pixels at the paper's own level, a drawing has no grain to mind."""
MARGIN = 8
RUNNING_OUT = 0.2
"""Points of hatching in the margin, for each pixel of height and width: a quarter of it is then hatched."""
MOST_POINTS, PROBES = 4000, 64
TURN_WEIGHT = 0.25
"""In spreading probes, a right angle counts as about a third of the detail's size."""


class Detail(NamedTuple):
    points: Points
    probes: Points
    """Any first few are spread over places and directions, so that a short cross line has its say."""
    width: float
    height: float
    hidden: NDArray[np.float32]
    """The directions of the hatching that it lay on. Its own lines in those directions may have been lost."""


def of_query(query: Query) -> Detail:
    if (image := query.image) is None:
        raise Unusable("there is no detail to look for: give an image")
    if query.base is None and np.mean(image[..., 3] == 0) > 0.25:
        return of_grey(255 - image[..., 3])
    return of_grey(inked(canvas.flatten(image, query.base)), cut_out=query.box is not None)


def of_grey(grey: Pixels, *, cut_out: bool = False) -> Detail:
    """`cut_out` says that the detail was boxed in a larger drawing, whose other lines may reach into the box."""
    found = ridges(_framed(grey))
    kept = ~_ground(found)
    counts = np.bincount(found.direction[~kept].round().astype(np.intp) % DIRECTIONS)
    hidden = np.flatnonzero(counts > counts.sum() / 4).astype(np.float32)
    if cut_out or not kept.all():
        kept &= ~_strays(found, kept)
    some = np.flatnonzero(kept)[:: np.count_nonzero(kept) // MOST_POINTS + 1]
    x, y, direction = found.x[some], found.y[some], found.direction[some]
    if len(x) < 2 * MARGIN or (side := max(np.ptp(x), np.ptp(y))) < MARGIN:
        raise Unusable("no lines can be made out: draw the detail, or box it in a drawing")
    across, down = ((each - (each.min() + each.max()) / 2) / side for each in (x, y))
    points = np.column_stack([across, down, direction]).astype(np.float32)
    if _is_straight(points):
        raise Unusable("a straight line is found everywhere: draw more of the detail")
    return Detail(points, _spread(points), float(np.ptp(across)), float(np.ptp(down)), hidden)


def _is_straight(points: Points) -> bool:
    return bool(np.linalg.eigvalsh(np.cov(points[:, :2].T))[0] < 0.02**2)


def _framed(grey: Pixels) -> Pixels:
    """At a size that suits its pen, with paper around it."""
    paper = int(np.median(grey))
    if np.mean(np.abs(grey.astype(np.int16) - paper) <= 3) < CLEAN or grey.min() > paper - 12:
        side = int(np.clip(max(grey.shape), SIDES[0], 2 * SIDES[1]))
        return resized(grey, *fitted(grey.shape, side))
    ink = grey < paper - (paper - int(grey.min())) // 3
    x, y, across, down = cv2.boundingRect(ink.view(np.uint8))
    depth = distance_to(~np.pad(ink, 1))
    pen = 2 * float(np.median(depth[(depth > 0) & (depth >= grown(depth, 1))])) - 1
    tight = grey[y : y + down, x : x + across]
    side = round(np.clip(max(tight.shape) * min(PEN / pen, 1), *SIDES))
    return np.pad(resized(tight, *fitted(tight.shape, side)), MARGIN, constant_values=paper)


def _ground(found: Ridges) -> NDArray[np.bool_]:
    """Hatching that runs out of the frame is what the detail lies on, and no part of it."""
    hatched = hatching(found)
    at_the_edge = _inset(found) < MARGIN
    return hatched & (np.count_nonzero(hatched & at_the_edge) > RUNNING_OUT * sum(found.shape))


def _inset(found: Ridges) -> NDArray[np.int32]:
    height, width = found.shape
    return np.minimum(np.minimum(found.x, width - 1 - found.x), np.minimum(found.y, height - 1 - found.y))


def _strays(found: Ridges, kept: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """Small pieces at the edge of the box, and the crumbs that hatching leaves."""
    marked = np.zeros(found.shape, bool)
    marked[found.y[kept], found.x[kept]] = True
    count, labels = cv2.connectedComponents(grown(marked, 1).view(np.uint8))
    pieces = np.asarray(labels, np.intp)[found.y, found.x]
    at_the_edge = np.bincount(pieces, _inset(found) <= MARGIN + 2, count) > 0
    sizes = np.bincount(pieces, kept, count)
    return (sizes < np.where(at_the_edge, sizes.max() / 4, MARGIN))[pieces]


def _spread(points: Points) -> Points:
    """Each is the farthest from those before it. Points near corners, whose direction is unsure, are passed over."""
    turns = np.exp(2j * np.pi * points[:, 2] / DIRECTIONS)
    places = points[:, 0] + 1j * points[:, 1]
    some = np.arange(0, len(points), len(points) // 600 + 1)
    near = np.abs(places[some, None] - places) < 0.025
    sureness = (near @ turns / near.sum(axis=1) * turns[some].conj()).real
    some = some[sureness >= min(0.8, np.median(sureness))]
    places, turns = places[some], turns[some] * TURN_WEIGHT / np.sqrt(2)
    chosen, apart = [], np.abs(places) + 9
    for _ in range(PROBES):
        chosen.append(last := int(apart.argmax()))
        apart = np.minimum(apart, np.hypot(np.abs(places - places[last]), np.abs(turns - turns[last])))
    return points[some[chosen]]
