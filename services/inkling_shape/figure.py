"""The one object that a picture or a query shows."""

from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from inkling.search import Box
from inkling_runtime.modes import Query, Unusable, WorkingCopy
from inkling_shape import backdrop, outlines
from inkling_shape.salient import salient
from inkling_vision import canvas, paper
from inkling_vision.raster import Mask, Pixels, distance_to, fitted, grown, within

SIDE = 400
"""Objects are separated at this size at most: a leg or a stalk is then still a pixel or two wide."""
GUESSED_SIDE = 128
"""And the salient part of a photo at this, which is more than is known of its border."""
SMALLEST = 5
"""In pixels. Anything less has no shape."""
MARGIN = 2
FRAME = 0.05
"""How far a frame or a scanner's lid may reach into the picture."""
WITHIN_A_FRAME = FRAME, FRAME, 1 - FRAME, 1 - FRAME
WHOLLY_PLAIN = 0.9
"""A second look must find this share of its edge to be backdrop."""
CRACK = 0.02
"""Pieces that lie within this share of the object's size belong to it."""


class Figure(NamedTuple):
    mask: Mask
    """One piece without holes, with a margin around it."""
    pixels: Pixels | None
    """The colours under the mask; None for a drawn outline, whose inside is paper."""
    box: Box
    isolated: bool
    """False for the salient part of a photo, whose border is a guess."""


def border_of(mask: Mask) -> NDArray[np.int32]:
    """The pixels around the largest piece, as x and y, always in the same sense."""
    borders, _ = cv2.findContours(mask.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
    return np.asarray(max(borders, key=lambda each: cv2.contourArea(each) + len(each) / 2)[:, 0], np.int32)


def of_picture(picture: WorkingCopy) -> Figure | None:
    """Use as `picture.shared(of_picture)`."""
    return separate(picture.pixels)


def of_query(query: Query) -> Figure:
    """Use as `query.shared(of_query)`."""
    if (image := query.image) is None:
        raise Unusable("there is no shape: give an image")
    if query.base is not None:
        found = separate(canvas.flatten(image, query.base))
    elif np.mean(image[..., 3] < backdrop.VISIBLE) > FRAME:
        alpha = within(np.ascontiguousarray(image[..., 3]), SIDE)
        found = _figure(alpha > max(alpha.max() // 3, backdrop.VISIBLE), within(canvas.flatten(image, None), SIDE))
    else:
        found = separate(canvas.flatten(image, None), sketches=True)
    if found is None:
        raise Unusable("no shape can be made out: draw an outline, or give a picture of one object")
    return found


def separate(pixels: Pixels, *, sketches: bool = False) -> Figure | None:
    """None for a blank picture. `sketches` also looks for a pencil drawing on badly lit paper, which takes longer."""
    small = _shrunk(pixels, SIDE)
    marks = backdrop.foreground(small)
    if sketches and (marks is None or marks.mean() > FRAME) and (drawn := paper.drawing(small)):
        found = _figure(drawn.covered, small)
        # A pale object that fills the frame looks like a sheet, and the backdrop around it like ink.
        rim = np.concatenate([drawn.covered[[0, -1]].ravel(), drawn.covered[:, [0, -1]].ravel()])
        if found and found.pixels is None and rim.mean() < FRAME:
            return found
    if marks is None:
        if framed := _inside(small, WITHIN_A_FRAME, WHOLLY_PLAIN):
            return framed
        smaller = _shrunk(small, GUESSED_SIDE)
        return _figure(salient(smaller), smaller, isolated=False)
    if not (found := _figure(marks, small)):
        return None
    x0, y0, x1, y1 = found.box
    if found.mask.mean() > 1 - 2 * FRAME and min(x1 - x0, y1 - y0) > 1 - 2 * FRAME:
        return _inside(pixels, WITHIN_A_FRAME, WHOLLY_PLAIN) or found
    if small is not pixels and max(found.mask.shape) < SIDE / 2:
        return _inside(pixels, (x0 - FRAME, y0 - FRAME, x1 + FRAME, y1 + FRAME)) or found
    return found


def _shrunk(pixels: Pixels, side: int) -> Pixels:
    """As `within`, in a fraction of the time. Interpolation skips no pixel while it shrinks by less than half."""
    while max(pixels.shape[:2]) >= 2 * side and min(pixels.shape[:2]) > 1:
        pixels = np.asarray(cv2.resize(pixels, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA))
    return np.asarray(cv2.resize(pixels, fitted(pixels.shape, side)[::-1])) if max(pixels.shape[:2]) > side else pixels


def _inside(pixels: Pixels, box: Box, plain: float = backdrop.PLAIN) -> Figure | None:
    """A second look, at a part of the picture."""
    size = np.tile(pixels.shape[1::-1], 2)
    left, top, right, bottom = corners = (np.clip(box, 0, 1) * size).round().astype(int)
    if min(right - left, bottom - top) < SMALLEST:
        return None
    part = _shrunk(pixels[top:bottom, left:right], SIDE)
    marks = backdrop.foreground(part, plain)
    if marks is None or not (found := _figure(marks, part)):
        return None
    x0, y0, x1, y1 = (np.tile(corners[:2], 2) + np.array(found.box) * np.tile(corners[2:] - corners[:2], 2)) / size
    return found._replace(box=(x0, y0, x1, y1))


def _figure(marks: Mask, pixels: Pixels, *, isolated: bool = True) -> Figure | None:
    if not marks.any():
        return None
    marks = _without_dust(marks)
    x, y, across, down = cv2.boundingRect(marks.view(np.uint8))
    tight = _framed(marks[y : y + down, x : x + across])
    drawn = outlines.enclosed(tight) if isolated else None
    if drawn is None and not backdrop.is_flat(backdrop.channels(pixels.reshape(-1, 3)[np.flatnonzero(marks)[::7]])):
        tight = ~grown(~grown(tight, 1), 1)  # Print and reflections often have the backdrop's own colour.
    mask = _main_piece(tight if drawn is None else drawn)[MARGIN:-MARGIN, MARGIN:-MARGIN]
    left, top, across, down = cv2.boundingRect(mask.astype(np.uint8))
    if max(across, down) < SMALLEST:
        return None
    mask = _framed(mask[top : top + down, left : left + across])
    x, y = x + left, y + top
    colours = _framed(pixels[y : y + down, x : x + across])
    height, width = marks.shape
    box = x / width, y / height, (x + across) / width, (y + down) / height
    return Figure(mask, colours if drawn is None else None, box, isolated)


def _framed(array: NDArray[Any]) -> NDArray[Any]:
    return cv2.copyMakeBorder(array.view(np.uint8), MARGIN, MARGIN, MARGIN, MARGIN, cv2.BORDER_CONSTANT).view(
        array.dtype
    )


def _without_dust(marks: Mask) -> Mask:
    _, labels, stats, _ = cv2.connectedComponentsWithStats(marks.view(np.uint8))
    sides = np.asarray(stats)[:, [cv2.CC_STAT_WIDTH, cv2.CC_STAT_HEIGHT]].max(axis=1)
    sides[0] = 0
    kept = sides > CRACK * sides.max()
    return marks if kept[1:].all() else kept.take(np.asarray(labels, np.int32))


def _main_piece(marks: Mask) -> Mask:
    """The largest, with those that only a crack or a highlight parts from it."""
    marks = outlines.solid(marks)
    main = _largest(marks)
    if np.count_nonzero(main) > (1 - CRACK) * np.count_nonzero(marks):
        return main
    reach = CRACK * max(marks.shape)
    bridges = (distance_to(main) + distance_to(marks & ~main)) <= reach + 1
    return _largest(marks | bridges)


def _largest(marks: Mask) -> Mask:
    """With its holes filled."""
    return cv2.drawContours(np.zeros(marks.shape, np.uint8), [border_of(marks)], 0, 1, cv2.FILLED).view(bool)
