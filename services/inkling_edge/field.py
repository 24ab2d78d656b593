"""`field`: elastic matching of the directions in which contours run. It needs no encoder."""

import numpy as np
from numpy.typing import NDArray

from inkling_edge import contours, histogram
from inkling_edge.elastic import Matcher, Tuning
from inkling_edge.ink import sketch
from inkling_edge.poses import views
from inkling_runtime.modes import ArrayMethod, Descriptor, Evidence, Index, Parts, Query, WorkingCopy
from inkling_runtime.modes.freedom import Freedom
from inkling_vision import cells, vectors
from inkling_vision.cells import GRID
from inkling_vision.raster import blurred

DIRECTIONS = 6
BLUR = 0.5
"""In half cells."""
QUIET = 0.6
"""A cell whose votes are much weaker than this gets a short vector, rather than its noise magnified."""
GRAZED = 0.15
"""A sketch's cells with vectors shorter than this share of the longest are left out."""
EVIDENCE = Evidence(threshold=0.45, scale=0.04)
"""Reached by a careful tracing or a plain figure, and seldom by a sketch from memory."""
TUNING = Tuning(step=0.2, surprise=0.04, leading=DIRECTIONS, blur=1.0, found=EVIDENCE.threshold)
_HADAMARD = np.array([[1, 1, 1, 1], [1, -1, 1, -1], [1, 1, -1, -1], [1, -1, -1, 1]], np.float32) / 2


def field(lines: contours.Contours) -> NDArray[np.float32]:
    """For each cell: its votes by direction, then how they differ across, down and diagonally within it."""
    roots = np.sqrt(blurred(histogram.field(lines, 2 * GRID, DIRECTIONS), BLUR))
    quarters = roots.reshape(GRID, 2, GRID, 2, DIRECTIONS).transpose(0, 2, 1, 3, 4).reshape(GRID, GRID, 4, DIRECTIONS)
    quarters = quarters - histogram.CLUTTER * quarters.mean(axis=(2, 3), keepdims=True)
    quarters /= np.sqrt(np.square(quarters).sum(axis=(2, 3), keepdims=True) + QUIET**2)
    return np.matmul(_HADAMARD, quarters).reshape(GRID, GRID, -1)


def extract(picture: WorkingCopy) -> Parts:
    return cells.pack(field(picture.shared(contours.contours)))


def describe(lines: contours.Contours) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """A sketch's unit vectors, and their weights."""
    found = field(lines)
    lengths = np.linalg.norm(found, axis=2)
    return vectors.unit(found), lengths * (lengths >= GRAZED * lengths.max())


def prepare(query: Query, freedom: Freedom) -> Matcher:
    described = [
        (view, *describe(contours.of_lines(view.lines) if freedom.given else query.shared(sketch)))
        for view in views(query, freedom)
    ]
    return Matcher(described, TUNING, boxes=freedom.given)


DESCRIPTOR = Descriptor("field", 3, extract, index=Index(lambda block: {"coarse": cells.coarse(block, TUNING.leading)}))

METHOD = ArrayMethod(
    name="field",
    summary="Contours that run the same way in about the same places.",
    descriptor=DESCRIPTOR,
    options=Freedom,
    prepare=prepare,
    scan=Matcher.scan,
    refine=Matcher.refine,
    evidence=EVIDENCE,
    trust=Matcher.trust,
)
