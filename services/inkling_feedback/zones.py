"""`zones`: layout as Duffing (1999) means it, which is where a picture's even zones lie, whatever their colours.

The paper compares Haralick's texture features tile by tile. Here a tile tells how strongly borders cross it, in each
of four directions, and how far its colour is from the picture's usual one.
"""

import math

import cv2
import numpy as np

from inkling_feedback.aspects import AspectMethod, Curve, Judgement, judgement, packed, parts_of, sketches
from inkling_feedback.looks import SIDE, small_lab
from inkling_runtime.modes import Descriptor, Evidence, Fit, NoOptions, Parts, Query, WorkingCopy
from inkling_vision import virtual
from inkling_vision.virtual import Floats

TILES = 8
GRAIN, SLACK = 1.0, 3.0
"""In pixels of the small copy: the blur that hides texture, and how far a border may shift."""
DIRECTIONS = np.arange(4) * np.pi / 4
FLAT = 1.0
"""A pattern much fainter than this, in CIELAB, is noise. An even picture is then like other even ones only."""
AFTER_A_SKETCH = Curve(gain=0.3)
"""The sketch itself has said where things are, and `contours` refines that."""

_POOLING = cv2.GaussianBlur(np.eye(SIDE, dtype=np.float32), (1, 0), SLACK).reshape(TILES, -1, SIDE).mean(axis=1)
"""Along one axis: the blur, and then the mean of each tile."""


def extract(picture: WorkingCopy) -> Parts:
    lab = cv2.GaussianBlur(picture.shared(small_lab), (0, 0), GRAIN)
    planes = np.ascontiguousarray(np.moveaxis(lab, 2, 0))  # NumPy is slow along an axis of three
    down, across = np.gradient(planes, axis=(1, 2))
    slopes = np.stack([np.linalg.norm(across * math.cos(to) + down * math.sin(to), axis=0) for to in DIRECTIONS])
    standing_out = np.linalg.norm(planes - np.median(planes, axis=(1, 2), keepdims=True), axis=0, keepdims=True)
    patterns = [_pattern(slopes), _pattern(standing_out)]
    evenness = np.sqrt(max(len(patterns) - sum(np.square(each).sum() for each in patterns), 0))
    return packed(np.concatenate([*patterns, [evenness]]))


def _pattern(maps: Floats) -> Floats:
    """Of nearly unit length, unless it is faint."""
    tiles = _POOLING @ maps @ _POOLING.T
    tiles = tiles.ravel() - tiles.mean()
    return tiles / np.hypot(np.linalg.norm(tiles), FLAT)


DESCRIPTOR = Descriptor("feedback-zones", 2, extract)


def prepare(query: Query, _options: NoOptions) -> Judgement:
    judged = judgement(query, "layout", lambda marked: virtual.decoded(parts_of(marked, DESCRIPTOR)))
    return judged._replace(curve=AFTER_A_SKETCH) if sketches(query) else judged


METHOD = AspectMethod(
    name="zones",
    summary="Zones and borders in the places where the accepted pictures have them, whatever their colours.",
    space=Fit("feedback-zones-space", 3, DESCRIPTOR, virtual.learn),
    prepare=prepare,
    alike=Evidence(threshold=0.53, scale=0.04),  # one pair of photos in about fifty is this close
)
