"""`contours`: after a sketch, what the pictures accepted for layout have along its strokes.

It reads the patch features in which the `edge` mode matches drawings with photos. The sketch's own stage stays in
the chain, so together they search for the sketch as the accepted pictures have drawn it.
"""

import cv2
import numpy as np

from inkling_feedback.aspects import Judgement, judgement, parts_of, sketches
from inkling_runtime.modes import ArrayMethod, NoOptions, Parts, Query, Unusable
from inkling_runtime.modes.encoded import PATCHES
from inkling_vision import canvas, cells, heads
from inkling_vision.virtual import Floats, Space, VirtualImage

CONTRAST = 32
"""Levels from the paper's own at which a pixel is ink."""
CROSSED = 0.03
"""The share of a cell that a thin stroke across it covers."""
ELSEWHERE = 0.3
"""What a cell without strokes counts for, since the accepted picture's contours may run beside the drawn ones."""

Redrawn = tuple[Judgement, VirtualImage]


def along(sketch: Query) -> Floats:
    """A weight for each number of the `coarse` part of `PATCHES`."""
    assert sketch.image is not None
    grey = cv2.transform(canvas.flatten(sketch.image, None), np.full((1, 3), 1 / 3))
    paper = np.searchsorted(cv2.calcHist([grey], [0], None, [256], [0, 256]).cumsum(), grey.size / 2)  # the median
    ink = cv2.LUT(grey, (np.abs(np.arange(256) - paper) > CONTRAST).astype(np.float32))
    crossed = cv2.resize(ink, (cells.COARSE, cells.COARSE), interpolation=cv2.INTER_AREA) / CROSSED
    return np.repeat(crossed.clip(ELSEWHERE, 1).ravel(), heads.LEADING)


def prepare(query: Query, _options: NoOptions) -> Redrawn:
    if not (drawn := sketches(query)):
        raise Unusable("this method refines a sketch, so it needs an edge stage before it")
    weights = along(drawn[-1])

    def describe(marked: Query) -> Floats:
        coarse = cells.coarse(parts_of(marked, PATCHES), heads.LEADING)
        return np.divide(coarse * weights, cells.UNIT, dtype=np.float32)

    judged = judgement(query, "layout", describe)
    image = judged.image(Space.plain(len(weights)))  # the features are already measured from each cell's mean
    return judged, image._replace(vector=image.vector * weights)


def scan(prepared: Redrawn, block: Parts) -> Floats:
    judged, image = prepared
    return judged.scores(image, image.fits(block["coarse"], np.array(1 / cells.UNIT, np.float32)))


METHOD = ArrayMethod(
    name="contours",
    summary="After a sketch: the contours that the pictures accepted for layout have along its strokes.",
    descriptor=PATCHES,
    prepare=prepare,
    scan=scan,
    trust=lambda prepared: prepared[0].say,
    absolute=True,
    several=True,
)
