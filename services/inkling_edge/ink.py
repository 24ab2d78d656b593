"""The strokes of a query, however it was drawn."""

import numpy as np

from inkling_edge import contours
from inkling_runtime.modes import Query, Unusable
from inkling_vision import canvas, paper
from inkling_vision.raster import Map, Mask, Pixels, distance_to, fitted, resized, skeleton, within, without_specks

LARGEST = 512
"""Larger canvases are shrunk to this side: no method looks closer."""
PHOTO_SIDE = 160
"""A 3:2 photo then has as many pixels as the library's contour maps."""
SHORTEST_CONTOUR = 6
OPAQUE = 128


def ink(query: Query) -> Map:
    """The query's lines in 0..1, in the canvas's proportions and at most LARGEST a side. Use as `query.shared(ink)`.

    Strokes keep their width, filled areas give their outlines, and a photo gives its contours.
    """
    if query.image is None:
        raise Unusable("there is no sketch: give an image")
    lines, covered = _drawn(query.image)
    if query.base is not None:
        lines = np.maximum(lines, _lines_of_base(query.base, covered))
    if lines.max() < 0.5:
        raise Unusable("the canvas is blank: draw the outlines of what you remember")
    return lines


def sketch(query: Query) -> contours.Contours:
    """The query's lines in the form of a picture's contours. Use as `query.shared(sketch)`."""
    return contours.of_lines(query.shared(ink))


def strokes(ink_map: Map, height: int, width: int, pen: float) -> Map:
    """The lines thinned and drawn again, antialiased and `pen` pixels wide, stretched over a frame of this size."""
    fine = 2 if max(height, width) <= LARGEST // 2 else 1
    distance = distance_to(skeleton(ink_map, fine * height, fine * width))
    return resized(np.clip(fine * pen / 2 + 0.5 - distance, 0, 1), height, width)


def _drawn(image: Pixels) -> paper.Drawing:
    alpha = np.ascontiguousarray(image[..., 3])
    if np.count_nonzero(alpha < paper.VISIBLE) > alpha.size / 4:
        marks = paper.pen_marks(within(alpha, LARGEST))
        if not paper.fills(marks >= 0.5).any():
            return paper.Drawing(marks, marks >= 0.5)
        if image[alpha > alpha.max() // 2, :3].min() >= OPAQUE:
            image = np.dstack([255 - image[..., :3], alpha])  # White paint would vanish on white.
    pixels = within(canvas.flatten(image, None), LARGEST)
    return paper.drawing(pixels) or paper.Drawing(_traced(pixels), within(alpha, LARGEST) >= OPAQUE)


def _lines_of_base(base: Pixels, covered: Mask) -> Map:
    pixels = resized(canvas.flatten(np.zeros_like(base), base), *covered.shape)
    known = resized(np.ascontiguousarray(base[..., 3]), *covered.shape) >= OPAQUE
    drawing = paper.drawing(pixels)
    if drawing is None:
        return _traced(pixels, known) * ~covered
    return drawing.lines * (~covered & (distance_to(~known) > 2))


def _traced(pixels: Pixels, known: Mask | None = None) -> Map:
    """A photo's main contours, as if drawn with a fine pen."""
    size = fitted(pixels.shape, PHOTO_SIDE)
    found = contours.of_photo(
        resized(pixels, *size), None if known is None else resized(known.astype(np.float32), *size) > 0.99
    )
    main = without_specks(found.strength > contours.STRONG / 2, SHORTEST_CONTOUR, found.strength > contours.STRONG)
    return np.minimum(2 * resized(main.astype(np.float32), *pixels.shape[:2]), 1)
