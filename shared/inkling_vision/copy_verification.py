"""Whether two aligned thumbnails are copies of one picture.

A fingerprint cannot tell a copy from the next shot. Three things can. An editor only cuts, scales and turns, so one
frame lies within the other, where a camera that moved shows something new. It keeps the detail, where the scene and
the camera's noise do not. And what it adds is a mark, where a subject that moved is also missing somewhere.

The limits below lie between edits of photos (benchmarks/duplicates.py) and near shots of scenes, objects and faces.
"""

from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from inkling_vision.alignment import GRAIN, Bytes, Floats, Matrix, Overlay, extract_detail, transform_corners
from inkling_vision.linework import is_line_drawing
from inkling_vision.shrinking import scale_down

SLACK = 0.45
"""Pixels by which a copy's frame may seem out of true: the tracker errs by up to 0.3."""
TILE = 14
"""Pixels a side."""
TYPICAL = 0.88
"""The least median correlation of the tiles' detail. A JPEG of quality 20 keeps 0.93."""
DIFFERENT = 0.6
"""A tile that correlates less has been changed."""
STIRRED, STAMPED = 2.5, 7.0
"""Times the median difference. Compression seldom takes a tile beyond the first, and a mark goes beyond the second."""
OBVIOUS = 11
"""Grey levels of difference that are a mark however noisy the rest is."""
EXPLAINED = 0.85
"""Added detail alone leaves a squared correlation that equals the energies' ratio. This is the allowance on that."""
MARKED = 0.15
"""The most of the tiles that a watermark or a label changes."""
MARGIN = 0.2
"""A label may hide what is this near to the edge."""
CLIPPED = 10
"""Levels from black or white."""
OTHER_COLOUR = 30
"""Levels of chroma by which a tile of a drawing has been recoloured."""
FLAT_LEVELS = 4
TONES = 5
GRAPHIC, PLAIN = 0.5, 0.75
"""The flatness of a screenshot or a chart, and of a plain figure."""


class Match(NamedTuple):
    picture_marked: bool = False
    other_marked: bool = False
    """It has a watermark or a label that the picture lacks."""


def verify_copy(
    aligned: Overlay, moved: Bytes, fixed: Bytes, *, reoriented: bool, allow_marks: bool = True
) -> Match | None:
    """Return None unless the RGB pictures `moved` and `fixed`, registered in `aligned`, are copies of one picture.

    `reoriented` tells that `moved` was mirrored or rotated by quarter turns before the alignment. With
    `allow_marks`, one of them may have a watermark or a label.
    """
    slack = SLACK / np.array(aligned.fixed.shape[1::-1])
    same_frame = has_same_frame(aligned.motion, slack)
    if not (same_frame or is_crop(aligned.motion, moved, fixed, slack)):
        return None
    if (reoriented or not same_frame) and _flatness(aligned.fixed) >= PLAIN:  # any disc is a crop of a smaller one
        return None
    return _match(aligned, allow_marks)


def has_same_frame(motion: Matrix, slack: Matrix) -> bool:
    """Return whether `motion` moves no corner by more than `slack`, in fractions of the width and height."""
    return bool((np.abs(transform_corners(motion) - transform_corners(np.eye(3))) <= slack).all())


def is_crop(motion: Matrix, moved: Bytes, fixed: Bytes, slack: Matrix) -> bool:
    """Whether one frame lies within the other, neither stretched nor sheared."""
    (a, b), (c, d) = motion[:2, :2] * np.array(moved.shape[1::-1])[:, None] / fixed.shape[1::-1]
    # A resize rounds each side to whole pixels, which stretches a little.
    true = abs(a - d) <= 2.5 * a * slack.max() and abs(b + c) <= a * slack.max()
    return true and any(
        (np.abs(transform_corners(way) - 0.5) <= 0.5 + slack).all() for way in (motion, np.linalg.inv(motion))
    )


def _flatness(rgb: Bytes) -> float:
    """The share of the picture that is flat areas of a few tones. A sky is flat too, but of many."""
    grey = cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)
    flat = cv2.morphologyEx(grey, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)) <= FLAT_LEVELS
    return float(np.sort(np.bincount(grey[flat].astype(np.intp) // FLAT_LEVELS))[-TONES:].sum() / grey.size)


def is_graphic(rgb: Bytes) -> bool:
    return _flatness(rgb) >= GRAPHIC or is_line_drawing(rgb)


class Tiles(NamedTuple):
    """The detail of two pictures that lie over each other, tile by tile."""

    strength: Floats
    """In grey levels, in the picture that has more."""
    correlation: Floats
    excess: Floats
    """How many times the second's energy the first has, with the median at 1."""

    @property
    def busy(self) -> NDArray[np.bool_]:
        return self.strength > 1.5 * GRAIN


def compare_tiles(laid: Overlay) -> Tiles:
    grid = max(laid.fixed.shape[1] // TILE, 1), max(laid.fixed.shape[0] // TILE, 1)
    first, second = extract_detail(laid.moved), extract_detail(laid.fixed)
    own, other, shared = (
        np.asarray(cv2.resize(each, grid, interpolation=cv2.INTER_AREA), np.float32) + 1e-3
        for each in (first * first, second * second, first * second)
    )
    tiles = Tiles(np.sqrt(np.maximum(own, other)), np.divide(shared, np.sqrt(own * other)), np.divide(own, other))
    return tiles._replace(excess=tiles.excess / np.median(tiles.excess[tiles.busy])) if tiles.busy.any() else tiles


def _match(laid: Overlay, allow_marks: bool) -> Match | None:
    tiles = compare_tiles(laid)
    if not tiles.busy.any() or np.median(tiles.correlation[tiles.busy]) < TYPICAL:
        return None
    changed = (tiles.correlation < DIFFERENT) & (tiles.strength > 2.5 * GRAIN)
    # On a page, a plan or a slide, one word or colour is the difference between two documents.
    if (changed.any() or _recoloured(laid)) and is_graphic(laid.fixed) and is_graphic(laid.moved):
        return None
    shared = tiles.correlation.clip(0, 1) ** 2
    difference = tiles.strength * np.sqrt(1 - shared)
    noise = np.median(difference[tiles.busy])
    if difference.max() > min(STAMPED * noise, OBVIOUS):
        if allow_marks:
            return _marked(laid, tiles, changed)
        if difference.max() > 1.5 * GRAIN:  # between nearly exact copies, `noise` is about 0
            return None
    # Detail that only one picture has lowers the correlation too. What lowers it further has moved.
    moved = shared < EXPLAINED * np.minimum(tiles.excess, 1 / tiles.excess)
    return None if (moved & (difference > max(STIRRED * noise, 1.5 * GRAIN))).any() else Match()


def _marked(laid: Overlay, tiles: Tiles, changed: NDArray[np.bool_]) -> Match | None:
    rows, columns = (slice(round(MARGIN * side), round((1 - MARGIN) * side)) for side in changed.shape)
    added = tiles.excess[rows, columns][changed[rows, columns]] > 1
    if changed.mean() > MARKED or (added.any() and not added.all()):
        return None
    # The picture with more detail there has the mark, unless the other has lost its own to white or black.
    levels = np.array([cv2.resize(rgb[..., 1], changed.shape[::-1], interpolation=cv2.INTER_AREA) for rgb in laid[:2]])
    telling = changed & ((levels > CLIPPED) & (levels < 255 - CLIPPED)).all(axis=0)
    balance = np.sum(np.sign(tiles.excess[telling] - 1) * tiles.strength[telling] ** 2)
    return Match(picture_marked=bool(balance > 0), other_marked=bool(balance < 0))


def _recoloured(laid: Overlay) -> bool:
    first, second = (cv2.cvtColor(scale_down(rgb, 1 / TILE), cv2.COLOR_RGB2YCrCb)[..., 1:] for rgb in laid[:2])
    return bool(cv2.absdiff(first, second).max() > OTHER_COLOUR)
