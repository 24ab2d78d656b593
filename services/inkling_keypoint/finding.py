"""Finding a query's views in a block of pictures: how well, and where."""

from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

from inkling_keypoint.consensus import PIXELS, Consensus, consensus
from inkling_keypoint.kind import Kind
from inkling_keypoint.matching import Matches, Postings, invert, look_up
from inkling_keypoint.points import Floats, unpacked
from inkling_keypoint.views import UNIT_SQUARE, View
from inkling_runtime.modes import Parts, Refined
from inkling_runtime.modes.blocks import stacked, taken
from inkling_runtime.modes.shard import View as Library

TRIES = 16
PERSPECTIVE = 12
"""With fewer agreeing matches than this, a homography would only fit their errors."""
CLOSER_FIT = 0.7
"""A homography must leave less than this share of the affine map's squared error."""
DEEPEST = 4.0
"""How many times as far from the camera one corner of the query may be as another."""
INSTANCES = 8
"""The most boxes in one picture."""
FAINTER = 0.5
"""A further instance needs this share of the first one's score."""
MISSED, MISSED_SHARE = 12, 0.6
"""The box shrinks to the matches when so many more would be expected around them, in number and as a share of them."""
PART = 1 / 3
"""Matches over more of the frame than this stand for all of it: points near a query's edge seldom match."""
STRAYS = 0.04
"""The share of the matches, on each side, that may agree by chance."""


class Sighting(NamedTuple):
    homography: NDArray[np.float64]
    """From fractions of the query to fractions of the picture."""
    frame: Floats
    """The box around all of the query."""
    box: Floats
    """The same, unless only a part of the query is there, as with a thing among clutter."""


def log_odds(kind: Kind, scores: Floats) -> Floats:
    """On the common scale: near 0 for what chance gives, about 3 at the threshold, and slowly more from there."""
    return (1.5 * np.log1p((1.6 * scores / kind.threshold) ** 4)).astype(np.float32)


def evidence(kind: Kind, scores: Floats) -> Floats:
    """Each further point makes chance about e squared times less likely."""
    return 2 * (scores - kind.threshold)


def _verified(kind: Kind, view: View, postings: Postings) -> tuple[Matches, Consensus]:
    matches = look_up(postings, view.probes, kind.vocabulary.nearness, kind.least)
    if kind.screen:
        matches = kind.screen(matches, view.places, postings.block)
    return matches, consensus(matches, view.places, postings.block, TRIES)


def read(kind: Kind, library: Library, rows: NDArray[np.int32]) -> tuple[NDArray[np.bool_], Parts | None]:
    """Which of these pictures, of any shard, have points of this kind, and a block of those."""
    stored = library.stored(kind.descriptor, rows)
    held = [stored[row] for row in rows.tolist() if row in stored]
    return np.isin(rows, list(stored)), stacked(held, kind.descriptor.listed) if held else None


class Findings:
    """Each picture is judged by the view that fits it best."""

    def __init__(self, kind: Kind, views: Sequence[View], block: Parts) -> None:
        self._kind, self._views, self._block = kind, views, block
        postings = invert(block)
        self._verified = [_verified(kind, view, postings) for view in views]
        scores = np.array([agreed.scores for _, agreed in self._verified])
        self._best = scores.argmax(axis=0)
        self.scores: Floats = scores.max(axis=0)
        self.confident = self.scores > kind.threshold

    def refined(self, marked: NDArray[np.bool_], whole: Collection[int] = ()) -> Refined:
        """With boxes in the `marked` pictures. Those in `whole` are known to hold all of the query."""
        found = {
            picture: [each.frame if picture in whole else each.box for each in self.sightings(picture)]
            for picture in np.flatnonzero(marked).tolist()
        }
        boxes = np.full((len(self.scores), max(map(len, found.values()), default=1), 4), np.nan, np.float32)
        for picture, its in found.items():
            boxes[picture, : len(its)] = its
        return Refined(log_odds(self._kind, self.scores), boxes, evidence(self._kind, self.scores))

    def sightings(self, picture: int) -> Iterator[Sighting]:
        """Where the query is in a picture that has a score, the best place first."""
        view, (matches, agreed) = self._views[self._best[picture]], self._verified[self._best[picture]]
        mine = slice(*matches.starts[picture : picture + 2])
        asked, found, surprise = (each[mine] for each in matches[1:])
        fitted, agreeing = agreed.maps[picture], agreed.agreeing[mine]
        one = taken(self._block, slice(picture, picture + 1), self._kind.descriptor.listed)
        points = unpacked(one["places"], one["frame"][0])[:, :2]
        for _ in range(INSTANCES):
            yield (sighting := _sighting(view, points, one["frame"][0], asked, found, fitted, agreeing))
            left = ~_within(points[found] / one["frame"][0], sighting.box) & ~agreeing
            asked, found, surprise = asked[left], found[left], surprise[left]
            again = consensus(Matches(np.array([0, len(asked)]), asked, found, surprise), view.places, one, TRIES)
            if again.scores[0] <= max(self._kind.threshold, FAINTER * self.scores[picture]):
                return
            fitted, agreeing = again.maps[0], again.agreeing


def _sighting(
    view: View,
    points: Floats,
    frame: NDArray[np.uint16],
    asked: NDArray[np.int32],
    found: NDArray[np.int32],
    fitted: NDArray[np.float64],
    agreeing: NDArray[np.bool_],
) -> Sighting:
    framing = np.vstack([view.framing, [0, 0, 1]])
    sources, targets = view.places[asked, :2], points[found]
    onto = np.vstack([fitted, [0, 0, 1]])
    for _ in range(2):  # The second fit takes in the far corners, where no affine map held.
        if (better := _in_perspective(sources[agreeing], targets[agreeing], fitted, framing)) is None:
            break
        onto = better
        agreeing = agreeing | (np.linalg.norm(_mapped(sources, onto) - targets, axis=1) < PIXELS)
    onto = np.diag([*(1 / frame), 1]) @ onto
    box = _bounds(_mapped(UNIT_SQUARE[:, :2], onto @ framing)).clip(0, 1)
    matched = np.quantile(targets[agreeing] / frame, [STRAYS, 1 - STRAYS], axis=0).ravel()
    # Points lie somewhat inside the edge of the thing that they are on, and more so when they are few.
    matched += np.outer([-1, 1], matched[2:] - matched[:2]).ravel() * (2 * STRAYS + 1 / agreeing.sum())
    matched = matched.clip(np.tile(box[:2], 2), np.tile(box[2:], 2))
    # Only the stronger half of the points: the rest may be noise, which nobody would expect to match.
    both = (each[: len(each) // 2] for each in (_mapped(view.places[:, :2], onto), points / frame))
    around = min(_within(each, box).sum() / max(int(_within(each, matched).sum()), 1) for each in both) - 1
    part = around > max(MISSED_SHARE, MISSED / agreeing.sum()) and _area(matched) < PART * _area(box)
    return Sighting(onto @ framing, box.astype(np.float32), (matched if part else box).astype(np.float32))


def _in_perspective(
    sources: Floats, targets: Floats, affine: NDArray[np.float64], framing: NDArray[np.float64]
) -> NDArray[np.float64] | None:
    """A homography, if the matches call for one. From a few, or from one corner, it would go wild elsewhere."""
    if len(sources) < PERSPECTIVE or (homography := cv2.findHomography(sources, targets)[0]) is None:
        return None
    depths = UNIT_SQUARE @ (homography @ framing)[2]
    its, plain = (((_mapped(sources, each) - targets) ** 2).sum() for each in (homography, [*affine, (0, 0, 1)]))
    return np.asarray(homography, float) if its < CLOSER_FIT * plain and DEEPEST * depths.min() > depths.max() else None


def _mapped(points: NDArray[np.floating], homography: ArrayLike) -> NDArray[np.float64]:
    return np.asarray(cv2.perspectiveTransform(points[None].astype(float), np.asarray(homography))[0], float)


def _bounds(points: NDArray[np.floating]) -> NDArray[np.float64]:
    return np.concatenate([points.min(axis=0), points.max(axis=0)], dtype=np.float64)


def _area(box: NDArray[np.float64]) -> float:
    return float(np.prod(box[2:] - box[:2]))


def _within(points: NDArray[np.floating], box: NDArray[np.floating]) -> NDArray[np.bool_]:
    return np.logical_and.reduce((points >= box[:2]) & (points <= box[2:]), axis=1)
