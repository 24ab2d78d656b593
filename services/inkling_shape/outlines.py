"""The area that pen strokes enclose, though they do not quite meet."""

from operator import itemgetter

import cv2
import numpy as np
from numpy.typing import NDArray

from inkling_vision.raster import Mask, distance_to, skeleton

WIDEST_PEN = 0.1
"""As a share of the drawing's longer side."""
BLOT, UNEVEN = 2, 1.5
"""Strokes may merge into blots this many times wider, while they hold at most so many times one pen's ink."""
SHORTEST_STROKES = 25
"""In pen widths. Anything stubbier is a thin object, such as a pencil or a horseshoe."""
HOLLOW = 1.25
"""An outline covers at least this many times the area of its ink."""
MOST_ENDS = 24
"""Bounds the work on a scribble."""
ONTO_A_STROKE = 3
"""An end would rather meet another end than the side of a stroke, unless that is this many times nearer."""
MOSTLY = 3
"""A link may be of any length if it multiplies the enclosed area by this."""
ROOMY, VERY_ROOMY = 1.5, 10
"""Otherwise it must enclose so many times its length squared: the first while the outline is open, then the second."""


def solid(marks: Mask) -> Mask:
    """With its holes filled."""
    borders, _ = cv2.findContours(marks.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    filled = np.zeros(marks.shape, np.uint8)
    cv2.drawContours(filled, borders, -1, 1, cv2.FILLED)
    return filled.view(bool)


def enclosed(marks: Mask) -> Mask | None:
    """The area within the strokes' middles; None if the marks are not strokes. They must not touch the frame."""
    depth = distance_to(~marks)
    widest = (2 * depth.max() - 1) / max(WIDEST_PEN * max(marks.shape), 3)
    if widest > BLOT:
        return None
    middles = skeleton(marks.astype(np.float32), *marks.shape)
    if not middles.any():
        return None
    pen = 2 * float(np.median(depth[middles])) - 1
    ink = int(np.count_nonzero(marks))
    length = ink / pen**2
    even = ink <= UNEVEN * (pen + 1) * np.count_nonzero(middles)
    if length < SHORTEST_STROKES or (widest > 1 and not (even and length >= BLOT * SHORTEST_STROKES)):
        return None
    linked = _linked(middles, ink)
    area = solid(linked | marks)
    # Where a gap lies beside a junction, thinning leaves no loose end.
    reach = 2 * pen
    padded = np.pad(area, margin := round(reach) + 2)
    closed = (distance_to(~solid(distance_to(padded) <= reach)) > reach)[margin:-margin, margin:-margin]
    if np.count_nonzero(closed) > 2 * np.count_nonzero(area):
        area |= closed
    if np.count_nonzero(area) < HOLLOW * ink:
        return None
    return solid(linked) | (distance_to(~area) > (pen + 1) / 2)


def _linked(middles: Mask, ink: int) -> Mask:
    """Links are tried from the shortest up, and kept if they join two strokes or close off an area."""
    lines = middles.astype(np.uint8)
    pieces, area = _measured(lines)
    for length, start, end in _links(middles):
        tried = lines.copy()
        cv2.line(tried, start, end, 1)
        new_pieces, new_area = _measured(tried)
        gain = new_area - area
        # While most is still open any gap is closed, so that a U stands for a bowl.
        closes = gain > MOSTLY * max(area, ink)
        # Once it is closed, a loose end is more often the tip of a tail, where two strokes ran together.
        closes |= gain > (ROOMY if area < ink else VERY_ROOMY) * length**2 + length
        if closes or (new_pieces < pieces and length < max(middles.shape) / 3):
            lines, pieces, area = tried, new_pieces, new_area
    return lines.view(bool)


def _measured(lines: NDArray[np.uint8]) -> tuple[int, float]:
    borders, _ = cv2.findContours(lines, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    return len(borders), sum(cv2.contourArea(border) for border in borders)


def _links(middles: Mask) -> list[tuple[float, list[int], list[int]]]:
    """From each loose end to the nearest other ends, and to the nearest stroke that passes it by."""
    neighbours = cv2.boxFilter(middles.view(np.uint8), -1, (3, 3), normalize=False)
    points = np.argwhere(middles)[:, ::-1]
    ends = np.argwhere(middles & (neighbours == 2))[:, ::-1]
    ends = ends[np.argsort(-np.hypot(*(ends - points.mean(axis=0)).T), kind="stable")[:MOST_ENDS]]
    borders = [each[:, 0] for each in cv2.findContours(middles.view(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)[0]]
    walk = np.concatenate(borders)
    starts = np.cumsum([0, *map(len, borders)])
    links = {}
    for end in ends:
        apart = np.hypot(*(walk - end).T)
        here = int(apart.argmin())
        number = np.searchsorted(starts, here, "right")
        first, last = starts[number - 1 : number + 1]
        along = np.full(len(walk), np.inf)
        steps = np.abs(np.arange(first, last) - here)
        along[first:last] = np.minimum(steps, last - first - steps)
        # The far side of the end's own stroke may belong to another border, and is as near as its near side.
        own = np.zeros(middles.shape, bool)
        own[tuple(walk[along <= 4 * apart + 4].T[::-1])] = True
        passing = np.flatnonzero(~own[tuple(walk.T[::-1])])
        targets = [*ends[np.argsort(np.hypot(*(ends - end).T), kind="stable")[1:4]]]
        if len(passing):
            targets.append(walk[passing[apart[passing].argmin()]])
        for target in targets:
            length = float(np.hypot(*(target - end)))
            rank = length if neighbours[target[1], target[0]] == 2 else ONTO_A_STROKE * length
            links[tuple(sorted([tuple(end.tolist()), tuple(target.tolist())]))] = rank, length
    return [(length, list(start), list(end)) for (start, end), (_, length) in sorted(links.items(), key=itemgetter(1))]
