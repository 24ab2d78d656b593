"""A query's points, as they are and as another camera would have seen them."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from inkling.search import Box
from inkling_keypoint.kind import Kind
from inkling_keypoint.points import SMALLEST_SIDE, Floats, Pixels, grey, resized, unpacked
from inkling_keypoint.vocabulary import PROBED, Probes
from inkling_runtime.modes import Parts, Query, Unusable
from inkling_vision.canvas import flatten

FLAT = 3
"""Levels of grey that are the whole range of a blank picture."""
TILT, DIRECTIONS = 2.5, 6
"""Foreshortening by 66°, at every 30°. A descriptor's own tolerance bridges the gaps."""
TILTED_SIDE = 400
"""The query is tilted at no more than this size: its finest points would not survive the tilt."""
CLOSER = 1.5
"""How much larger the close view is than the plain one."""
UNIT_SQUARE = np.array([[0, 0, 1], [1, 0, 1], [1, 1, 1], [0, 1, 1]], float)


class Effort(NamedTuple):
    points: int
    words: int
    """Under how many each is looked up."""


FULL = Effort(1_200, PROBED)
"""More points than a picture keeps, since a query may hold much beside the thing that is wanted."""
CLOSE, TILTED = Effort(1_800, 5), Effort(500, 5)
BRIEF = Effort(600, 5)
"""For comparing whole pictures."""


class View(NamedTuple):
    places: Floats
    probes: Probes
    framing: NDArray[np.float64]
    """2 x 3, from fractions of the query to the pixels of this view."""


def pixels_of(query: Query) -> Pixels:
    """RGB. For `Query.shared`."""
    if query.image is None:
        raise Unusable("the keypoint mode needs a picture: a crop, a photo of a print, or a picture with a box")
    if min(query.image.shape[:2]) < SMALLEST_SIDE:
        height, width = query.image.shape[:2]
        raise Unusable(
            f"{width} x {height} pixels is too small to have keypoints; give at least {SMALLEST_SIDE} a side"
        )
    pixels = flatten(query.image, None)
    if np.ptp(grey(pixels)) <= FLAT:
        raise Unusable("the picture is blank, so it has no keypoints; give a part with some detail")
    return pixels


def plain(kind: Kind, query: Query, effort: Effort = FULL) -> list[View]:
    """An indexed picture has its points already. A box on it is also looked at afresh, for its finer ones."""
    if not (parts := query.whole.stored(kind.descriptor)):
        return [_seen(kind, query.shared(pixels_of), effort)]
    kept = stored(kind, parts, effort, query.box or (0, 0, 1, 1))
    if not query.box and len(kept.places):
        return [kept]
    return [kept, _seen(kind, query.shared(pixels_of), effort)]


def stored(kind: Kind, parts: Parts, effort: Effort, box: Box = (0, 0, 1, 1)) -> View:
    places = unpacked(parts["places"], parts["frame"])
    low, high = np.reshape(box, (2, 2)) * parts["frame"]
    inside = ((places[:, :2] >= low) & (places[:, :2] <= high)).all(axis=1)
    vectors = kind.vocabulary.decode(parts["words"][inside], parts["signatures"][inside])
    probes = kind.vocabulary.probes(vectors, effort.words)
    return View(places[inside], probes, np.column_stack([np.diag(high - low), low]))


def mirrored(kind: Kind, query: Query) -> list[View]:
    return [_seen(kind, query.shared(pixels_of), FULL, np.diag([-1.0, 1.0]))]


def further(kind: Kind, query: Query, each: Callable[..., Iterable[View]] = map) -> Iterable[View]:
    """From closer by, for a small thing in a large query, and from the sides, as in ASIFT (Morel and Yu, 2009).

    `each` is `map`, or a pool's, which starts on them at once.
    """
    pixels = query.shared(pixels_of)
    turns = np.arange(DIRECTIONS) * np.pi / DIRECTIONS
    tilts = (np.diag([1 / TILT, 1]) @ [[np.cos(turn), np.sin(turn)], [-np.sin(turn), np.cos(turn)]] for turn in turns)
    small = resized(pixels, min(TILTED_SIDE / max(pixels.shape[:2]), 1))
    looks = [(pixels, CLOSE, None, CLOSER), *((small, TILTED, tilt) for tilt in tilts)]
    return each(lambda look: _seen(kind, *look), looks)


def _seen(kind: Kind, pixels: Pixels, effort: Effort, warp: NDArray[np.float64] | None = None, zoom: float = 1) -> View:
    pixels = resized(pixels, zoom * min(kind.side / max(pixels.shape[:2]), 1))
    framing = np.column_stack([np.diag(pixels.shape[1::-1]), [0.0, 0.0]])
    if warp is not None:
        pixels, framing = _warped(pixels, warp, framing)
    places, vectors = kind.detect(pixels, effort.points)
    back = cv2.transform(places[None, :, :2], cv2.invertAffineTransform(framing))[0] if len(places) else places
    inside = ((back >= 0) & (back <= 1)).all(axis=1)
    return View(places[inside], kind.vocabulary.probes(kind.vocabulary.project(vectors[inside]), effort.words), framing)


def _warped(
    pixels: Pixels, warp: NDArray[np.float64], framing: NDArray[np.float64]
) -> tuple[Pixels, NDArray[np.float64]]:
    """`warp` may squeeze along x. That is done last and by averaging, so that nothing aliases."""
    corners = UNIT_SQUARE @ (warp @ framing).T
    moved = np.column_stack([warp, -corners.min(axis=0)])
    width, height = np.ceil(np.ptp(corners, axis=0)).astype(int)
    wide = round(width / np.linalg.norm(warp[0]))
    upright = moved * [[wide / width], [1]]
    upright[:, 2] += (upright[:, :2].sum(axis=1) - 1) / 2  # OpenCV counts from the middle of the first pixel
    # A plain surround, so that no points are spent outside the picture.
    turned = cv2.warpAffine(pixels, upright, (wide, height), borderValue=cv2.mean(pixels))
    squeezed = cv2.resize(turned, (width, height), interpolation=cv2.INTER_AREA)
    return np.asarray(squeezed), moved @ np.vstack([framing, [0, 0, 1]])
