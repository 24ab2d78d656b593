"""Borders matched point by point, by dynamic programming over height functions (Wang, Bai and others, 2012).

Each point describes the rest of the border by its heights above the point's tangent. Two departures from the paper:
the alignment may start anywhere, in one pass around a ring, and a second view is matched as well. That one has its
cracks closed and its length evened out, and so sees the outline that a person would remember.
"""

import numpy as np
from numba import njit
from numpy.typing import NDArray

from inkling_runtime.modes import ArrayMethod, Descriptor, Index, Parts, Query, Refined, WorkingCopy
from inkling_shape import figure, verdict
from inkling_shape.border import Curve, traced
from inkling_shape.options import Mirroring
from inkling_vision.raster import Mask, distance_to

Views = NDArray[np.uint8]
"""... x VIEWS x FEATURES x POINTS."""

VIEWS, FEATURES, POINTS = 2, 16, 64
MIRRORED_FEATURES = np.array([np.arange(FEATURES)[::-1], np.roll(np.arange(FEATURES)[::-1], FEATURES // 2)])
"""The first view has a height for each stretch; the second has half as many, and then how far ahead they lie."""
FINE = 4
"""Samples of the border for each of its points."""
CLOSING = 0.1
"""Cracks are closed with a disc of this radius, as a share of the root of the area."""
EVENING = 0.5
ZERO = 128
GAINS = 700, 400
"""They fill a byte, and give the two views about the same say."""
SLIDE = 70
"""What it costs to match two points with one, or to skip one: about what a poor pair of points costs."""
DEAREST = 1000
"""The most that a pair of points costs, so that a path fits in 16 bits."""
FARTHEST = 600.0
"""About the distance between the least alike of shapes."""
MATCH, DOUBT = 210, 20
"""Objects this far apart are as often of one kind as not, and the odds change by a factor of e over the second."""


def views(mask: Mask) -> Views:
    heights = _seen(traced(mask, FINE * POINTS), FEATURES).imag
    heights *= _nearness(FEATURES) / np.maximum(np.abs(heights).max(axis=1, keepdims=True), 1e-6)
    places = _seen(traced(_closed(mask), FINE * POINTS, evening=EVENING), FEATURES // 2)
    places *= _nearness(FEATURES // 2, 0.5) / np.maximum(np.abs(places).mean(axis=1, keepdims=True), 1e-6)
    both = np.stack([heights * GAINS[0], np.vstack([places.imag, places.real]) * GAINS[1]])
    return np.ascontiguousarray(ZERO + both.round().clip(1 - ZERO, ZERO - 1), np.uint8)


def mirrored(seen: Views) -> Views:
    """The border is walked the other way: heights stay, and what lay ahead lies behind."""
    image = seen[..., np.arange(VIEWS)[:, None], MIRRORED_FEATURES, ::-1]
    image[..., 1, FEATURES // 2 :, :] = np.negative(
        image[..., 1, FEATURES // 2 :, :]
    )  # about ZERO, as bytes wrap round
    return np.ascontiguousarray(image)


def _seen(border: Curve, stretches: int) -> Curve:
    """Stretches x POINTS: where each stretch of the border lies on average, seen from a point along its tangent."""
    points = border[::FINE]
    tangents = np.exp(1j * np.angle(np.roll(points, -1) - np.roll(points, 1)))
    twice = np.concatenate([border, border, border[:1]])
    sums = np.cumsum(twice) - twice / 2  # of the middles between samples, but for a constant
    length = len(border) // stretches
    ends = sums[np.add.outer(np.arange(stretches + 1) * length, np.arange(0, len(border), FINE))]
    return (np.diff(ends, axis=0) / length - points) / tangents


def _nearness(stretches: int, power: float = 1.0) -> NDArray[np.float64]:
    """Weights that favour the stretches beside a point, which a bent limb leaves as they were."""
    middles = np.arange(stretches) + 0.5
    weights = np.minimum(middles, stretches - middles) ** -power
    return (weights / weights.sum())[:, None]


def _closed(mask: Mask) -> Mask:
    radius = CLOSING * np.sqrt(np.count_nonzero(mask))
    mask = np.pad(mask, round(radius) + 2)
    return mask | (distance_to(distance_to(mask) > radius) > radius)


def distances(poses: Views, others: Views, pairs: NDArray[np.intp] | None = None) -> NDArray[np.float32]:
    """Pairs x VIEWS: what a point costs in the cheapest alignment of an object, in any pose, with another.

    `poses` is objects x poses x views. A pair is an index into it and one into `others`: by default 0 and each.
    """
    one, other = (np.zeros(len(others), np.intp), np.arange(len(others))) if pairs is None else pairs
    count, others = poses.shape[1], others.view()
    others.flags.writeable = False  # as blocks are, or the kernel would be compiled a second time
    each = np.add.outer(one * count, np.arange(count)).ravel()
    found = _aligned(poses.reshape(-1, *others.shape[1:]), each, others, other.repeat(count))
    return np.minimum(found[::count], found[count - 1 :: count])


@njit(cache=True, nogil=True)
def _aligned(poses: Views, one: NDArray[np.intp], others: Views, other: NDArray[np.intp]) -> NDArray[np.float32]:
    found = np.empty((len(one), VIEWS), np.float32)
    wide = np.empty((2, VIEWS, FEATURES + 1, POINTS), np.uint16)
    # The margin repeats the points at the ring's other end.
    paths = np.zeros((POINTS + 1, VIEWS, POINTS + 2), np.uint16)
    # The casts keep Numba from widening to 64 bits, which would leave a quarter of the lanes.
    for pair in range(len(one)):
        for side in range(2):
            seen = others[other[pair]] if side else poses[one[pair]]
            for view in range(VIEWS):
                for j in range(POINTS):
                    total = np.uint16(0)
                    for f in range(FEATURES):
                        wide[side, view, f, j] = seen[view, f, j]
                        total = np.uint16(total + seen[view, f, j])
                    wide[side, view, FEATURES, j] = total
        for i in range(POINTS):
            for view in range(VIEWS):
                for j in range(POINTS):
                    greater = np.uint16(0)
                    for f in range(FEATURES):
                        greater = np.uint16(greater + max(wide[0, view, f, i], wide[1, view, f, j]))
                    # |a - b| = 2 max(a, b) - a - b, which takes two instructions a feature instead of three.
                    cost = np.uint16(2 * greater - wide[0, view, FEATURES, i] - wide[1, view, FEATURES, j])
                    slid = np.uint16(min(paths[i, view, j], paths[i, view, j + 2]) + SLIDE)
                    paths[i + 1, view, j + 2] = min(cost, np.uint16(DEAREST)) + min(paths[i, view, j + 1], slid)
                for j in range(2):
                    paths[i + 1, view, j] = paths[i + 1, view, POINTS + j]
        for view in range(VIEWS):
            least = paths[POINTS, view, 0]
            for j in range(POINTS):
                least = min(least, paths[POINTS, view, j])
            found[pair, view] = least / POINTS
    return found


def _extract(picture: WorkingCopy) -> Parts:
    found = picture.shared(figure.of_picture)
    seen = views(found.mask) if found else np.zeros((VIEWS, FEATURES, POINTS), np.uint8)
    return {"views": seen, **verdict.facts(found)}


def posed(seen: Views, *, mirror: bool) -> Views:
    """From objects x views to objects x poses x views."""
    return np.stack([seen, mirrored(seen)] if mirror else [seen], axis=1)


def _views_of_query(query: Query) -> Views:
    return views(query.shared(figure.of_query).mask)


def prepare(query: Query, options: Mirroring) -> Views:
    stored = query.stored(CONTOURS)
    seen = stored["views"] if stored and stored["standing"] != verdict.BLANK else query.shared(_views_of_query)
    return posed(seen[None], mirror=options.mirrored)


def _refine(poses: Views, block: Parts) -> Refined:
    apart = distances(poses, block["views"]).sum(axis=1)
    return verdict.judged(-apart, block, match=-MATCH, doubt=DOUBT, worst=-FARTHEST)


CONTOURS = Descriptor("shape-contour", 2, _extract, index=Index(lambda _: {}))
"""Only leaders are aligned, and those are read from the catalog."""
CONTOUR = ArrayMethod(
    name="contour",
    summary="The objects' borders, aligned point by point.",
    descriptor=CONTOURS,
    options=Mirroring,
    prepare=prepare,
    refine=_refine,
)
