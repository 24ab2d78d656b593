"""The places, sizes and directions at which a sketch is tried.

A *view* is the sketch redrawn, which features must be computed from again. A *pose* only moves a view's cells about.
Coordinates are (x, y) in fractions of the frame.
"""

from itertools import product
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from inkling_edge.ink import ink
from inkling_runtime.modes import Query
from inkling_runtime.modes.freedom import Freedom
from inkling_vision.cells import GRID
from inkling_vision.raster import FAINTEST, Map, Mask

SIZES = (0.8, 0.9, 1.0, 1.12, 1.25)
SIZE_ERROR = 0.2
"""How far the logarithm of a size is usually misremembered."""
PLACE_ERROR = 0.1
"""Likewise a place, as a share of the frame."""
REACH = 2
"""Cells by which the default moves a sketch as a whole."""
ANY_SIZES = 2 ** (np.arange(-2, 3) / 4)
"""Features bear this much scaling, so two views cover every size from a quarter of the frame to all of it."""
FILLS = (0.75, 0.38)
TURNED_FILL = 0.6
"""One size for each direction, since every view costs a pass of the encoder."""
TURNS = 12
SMALLEST = 0.25
"""A view is shrunk no further, which bounds its canvas when a long strip is turned."""
OVERHANG = 0.1
"""How far a sketch that may be anywhere can reach beyond the frame."""


class Poses(NamedTuple):
    """Each takes a point of a view to `point * size + shift`."""

    sizes: NDArray[np.float64]
    shifts: NDArray[np.float64]
    surprises: NDArray[np.float64]
    """Half the squared error, in units of the usual error."""

    def of(self, points: NDArray[np.floating]) -> NDArray[np.float64]:
        """Poses x points x 2."""
        return points * self.sizes[:, None, None] + self.shifts[:, None]


class View(NamedTuple):
    lines: Map
    corners: NDArray[np.float64]
    """Of the box around the lines, 2 x 2."""
    poses: Poses


def views(query: Query, freedom: Freedom) -> list[View]:
    lines = query.shared(ink)
    place = _corners(lines).mean(axis=0)
    if not freedom.given:
        return [_view(lines, place, freedom)]
    fills = ((TURNED_FILL,) if freedom.turned else FILLS) if freedom.any_size else (None,)
    angles = np.arange(TURNS if freedom.turned else 1) * 360 / TURNS
    found = []
    for mirror, angle, fill in product((False, True)[: 1 + freedom.mirrored], angles, fills):
        redrawn = _redrawn(lines[:, ::-1] if mirror else lines, angle, fill)
        found.append(_view(redrawn, np.abs([mirror, 0] - place), freedom))
    return found


def _marked(lines: Map) -> Mask:
    return lines >= np.minimum(FAINTEST, lines.max())


def _corners(lines: Map) -> NDArray[np.float64]:
    x, y, across, down = cv2.boundingRect(_marked(lines).view(np.uint8))
    return np.array([(x, y), (x + across, y + down)]) / lines.shape[::-1]


def _redrawn(lines: Map, angle: float, fill: float | None) -> Map:
    """Turned and centred, with the longer side of its box at `fill` of the frame, or else at its own size."""
    frame = np.array(lines.shape[::-1])
    turn = cv2.getRotationMatrix2D((0, 0), angle, 1)[:, :2]
    points = np.argwhere(_marked(lines))[:, ::-1] @ turn.T
    low, high = points.min(axis=0), points.max(axis=0)
    extent = ((high - low + 1) / frame).max()
    size = max(fill / extent if fill else min(1, 1 / extent), SMALLEST)
    # The canvas grows rather than the drawing shrinking, which would break thin lines.
    canvas, size = np.rint(frame / min(size, 1)).astype(int), max(size, 1)
    matrix = np.column_stack([size * turn, (canvas - 1 - size * (low + high)) / 2])
    return np.asarray(cv2.warpAffine(np.ascontiguousarray(lines), matrix, canvas.tolist()), np.float32)


def _view(lines: Map, place: NDArray[np.float64], freedom: Freedom) -> View:
    """`place` is where the middle of the lines is expected."""
    corners = _corners(lines)
    middle, half = corners.mean(axis=0), (corners[1] - corners[0]) / 2
    rows = []
    for size in ANY_SIZES if freedom.any_size else SIZES:
        if freedom.anywhere:
            reach = np.floor(np.maximum(0.5 + OVERHANG - size * half, 0) * GRID).astype(int)
        else:
            reach = np.array([REACH, REACH])
        steps = np.array(list(product(*(range(-each, each + 1) for each in reach)))) / GRID
        surprises = np.full(len(steps), 0 if freedom.any_size else (np.log(size) / SIZE_ERROR) ** 2 / 2, float)
        if not freedom.anywhere:
            surprises += np.square(steps / PLACE_ERROR).sum(axis=1) / 2
        shifts = (0.5 if freedom.anywhere else place) + steps - size * middle
        rows.append(Poses(np.full(len(steps), size), shifts, surprises))
    return View(lines, corners, Poses(*map(np.concatenate, zip(*rows, strict=True))))
