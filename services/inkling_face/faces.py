"""The faces in a picture, which all the mode's descriptors list in the same order."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from inkling_face import cascades, extra, poses
from inkling_face.poses import Grey, Pose
from inkling_runtime.modes import Descriptor, Index, Parts, Refined, WorkingCopy
from inkling_runtime.modes.blocks import STARTS

WITH_THE_EXTRA = 100
"""Added to every descriptor's version, so that installing or removing the extra has the faces found anew."""
MOST_FACES = 64
BLACK, BAR_SIDE, BAR_AREA = 8, 7, (0.01, 0.45)
"""A bar over a face: its highest level, its least thickness in pixels, and its share of the picture."""


class Found:
    """Some faces of one picture."""

    def __init__(self, picture: WorkingCopy, faces: list[Pose]) -> None:
        self.picture, self.poses = picture, faces

    @cached_property
    def boxes(self) -> NDArray[np.float32]:
        return np.array([pose.box(*self.picture.pixels.shape[:2]) for pose in self.poses], np.float32).reshape(-1, 4)

    @cached_property
    def chips(self) -> Grey:
        chips = [poses.chip(self.picture.shared(grey), pose) for pose in self.poses]
        return np.array(chips, np.uint8).reshape(-1, poses.CHIP_HEIGHT, poses.CHIP_WIDTH)


def grey(picture: WorkingCopy) -> Grey:
    return np.asarray(cv2.cvtColor(picture.pixels, cv2.COLOR_RGB2GRAY))


def find(picture: WorkingCopy) -> Found:
    def detect(levels: Grey) -> list[Pose]:
        return extra.detect(levels, picture.settings) if extra.INSTALLED else cascades.detect(levels)

    faces = detect(picture.shared(grey))
    if not faces and (unbarred := _without_bars(picture.shared(grey))) is not None:
        faces = detect(unbarred)
    return Found(picture, sorted(faces[:MOST_FACES]))


def _without_bars(levels: Grey) -> Grey | None:
    """A black bar over the eyes or the mouth stops a detector, where one in the colour of the skin seldom does."""
    square = np.ones((BAR_SIDE, BAR_SIDE), np.uint8)
    bars = cv2.morphologyEx((levels <= BLACK).astype(np.uint8), cv2.MORPH_OPEN, square)
    if not BAR_AREA[0] < bars.mean() < BAR_AREA[1]:
        return None
    bars = cv2.dilate(bars, np.ones((3, 3), np.uint8))
    rim = levels[cv2.dilate(bars, square) > bars]
    return np.where(bars, np.median(rim), levels).astype(np.uint8) if len(rim) else None


def per_face(
    name: str, version: int, describe: Callable[[Found], Parts], parts: tuple[str, ...], index: Index | None = None
) -> Descriptor:
    """A descriptor that lists each face's `box`, and the `parts` that `describe` gives."""

    def extract(picture: WorkingCopy) -> Parts:
        found = picture.shared(find)
        return {"box": found.boxes, **describe(found)}

    return Descriptor(
        name,
        version + WITH_THE_EXTRA * extra.INSTALLED,
        extract,
        listed=("box", *parts),
        index=index,
        model=extra.MODEL_KIND,
    )


CHIPS = per_face("face-chips", 1, lambda found: {"chip": found.chips}, ("chip",), Index(lambda _: {}))
"""Read for single pictures and for fits, and never scanned."""


def best_faces(block: Parts, scores: NDArray[Any], odds: NDArray[Any] | None = None, faceless: float = 0) -> Refined:
    """From values for faces to values for pictures, each of which is as good as its best face.

    `odds` are the log odds that a face is the one sought, and decide whether it gets a box.
    """
    starts = block[STARTS]
    with_faces = np.flatnonzero(starts[1:] > starts[:-1])

    def best(values: NDArray[Any], otherwise: float) -> NDArray[np.float32]:
        found = np.full(len(starts) - 1, otherwise, np.float32)
        found[with_faces] = np.maximum.reduceat(values, starts[with_faces])
        return found

    values = best(np.maximum(scores, faceless + 1e-4), faceless)
    if odds is None:
        return Refined(values)
    likely = np.flatnonzero(odds > 0)
    likely = likely[np.argsort(-odds[likely], kind="stable")]
    owners, first = np.unique(np.searchsorted(starts, likely, "right") - 1, return_index=True)
    boxes = np.full((len(values), 4), np.nan, np.float32)
    boxes[owners] = block["box"][likely[first]]
    return Refined(values, boxes, best(odds, -np.inf))
