"""Coarse-to-fine face detection, with no extra install.

After Sahbi and Boujemaa, as the IKONA overview describes it: poses are split ever more finely, and only what a coarse
cell accepts is searched further. Where they train a support vector machine for each cell, this uses one of the boosted
cascades that OpenCV ships, on copies of the picture that are scaled and turned to the cell's pose.
"""

import threading
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from inkling_face.poses import EYES_APART, EYES_DOWN, MARGIN, Grey, Pose, upright

FACE_CASCADE, EYE_CASCADE = "haarcascade_frontalface_alt2.xml", "haarcascade_eye.xml"
WINDOW = 20
"""The size of both cascades, in pixels."""

COARSE_CELLS = ((0, 30, 28), (-30, 10, 56), (30, 10, 56))
"""A tilt, and the smallest face sought at it: as a part of the longer side, and in pixels. The cascade bears about 15
degrees either way, and tilted faces are too rare to pay for a search at full resolution."""
COARSE_STEP, FINE_STEP = 1.2, 1.07
FINE_FACE, FINE_SIDE, FINE_SIZES = 36, 58, (26, 50)
FINE_TILTS = (-20, -10, 10, 20)
PROMISING, CONVINCING = 2, 12
"""How many windows must accept a place: at its coarse tilt for the others to be tried, and at all of them together.
A clear face gets about a hundred."""
MOST_PLACES = 200

EYE_FACE, EYE_VIEW, EYE_CENTRE, EYE_SIZES = 130, (56, 100), (49.5, 42.0), (20, 44)
EYE_REACH, EYE_AGREEMENT = 0.1, 0.03
"""In sizes of the face: how far an eye may be from its usual place, and a sighting of it from the others."""

_local = threading.local()


def detect(grey: Grey) -> list[Pose]:
    """The surest first."""
    faces: list[tuple[int, Pose]] = []
    tried: list[Pose] = []
    for _, place in sorted(_coarse(grey), reverse=True)[:MOST_PLACES]:
        if not any(_same_cell(place, other) for other in tried):
            tried.append(place)
            if len(votes := _fine(grey, place)) >= CONVINCING:
                faces.append((len(votes), Pose(*votes.mean(axis=0).tolist())))
                tried.append(faces[-1][1])
    kept: list[Pose] = []
    for _, face in sorted(faces, reverse=True):
        if not any(face.covers(other) for other in kept):
            kept.append(face)
    return [_by_eyes(grey, face) for face in kept]


def confirms(grey: Grey, place: Pose) -> bool:
    """Whether there is a face at a place that another detector suspects. It takes less than it would alone."""
    return len(_fine(grey, place)) >= CONVINCING / 2


def _same_cell(a: Pose, b: Pose) -> bool:
    return a.covers(b) and 0.75 < a.size / b.size < 1.33 and abs(a.angle - b.angle) < max(FINE_TILTS)


def _coarse(grey: Grey) -> Iterator[tuple[int, Pose]]:
    """Places worth a closer look, each with the number of windows that accept it."""
    height, width = grey.shape
    for tilt, part, pixels in COARSE_CELLS:
        smallest = max(max(height, width) / part, pixels)
        if smallest > min(height, width):
            continue
        frame = Pose((width - 1) / 2, (height - 1) / 2, smallest, tilt)
        cos, sin = abs(np.cos(np.radians(tilt))), abs(np.sin(np.radians(tilt)))
        margins = 0 if tilt else 2 * MARGIN * min(height, width)
        spans = np.array([height * cos + width * sin, width * cos + height * sin]) + margins
        rows, columns = np.ceil(spans * WINDOW / smallest).astype(int).tolist()
        found = _accepted(FACE_CASCADE, grey, frame, WINDOW, (rows, columns), COARSE_STEP)
        for x, y, size, _ in found:
            if 0 <= x < width and 0 <= y < height:
                near = (np.hypot(found[:, 0] - x, found[:, 1] - y) < size / 4) & (abs(found[:, 2] / size - 1) < 0.3)
                yield int(near.sum()), Pose(*found[near].mean(axis=0).tolist())


def _fine(grey: Grey, place: Pose) -> NDArray[np.float64]:
    """The poses near `place` that the cascade accepts."""

    def accepted(tilt: float) -> NDArray[np.float64]:
        frame = place._replace(angle=place.angle + tilt)
        return _accepted(FACE_CASCADE, grey, frame, FINE_FACE, (FINE_SIDE, FINE_SIDE), FINE_STEP, FINE_SIZES)

    votes = accepted(0)
    return np.concatenate([votes, *map(accepted, FINE_TILTS)]) if len(votes) >= PROMISING else votes


def _by_eyes(grey: Grey, face: Pose) -> Pose:
    """The finest step. The cascade gives a face's size to about 7%, and the eyes, where both show, to 2.5%."""
    found = _accepted(EYE_CASCADE, grey, face, EYE_FACE, EYE_VIEW, 1.1, EYE_SIZES, EYE_CENTRE)[:, :2]
    eyes = []
    for side in (-0.5, 0.5):
        near = found[np.abs(found - face.at(side * EYES_APART, EYES_DOWN)).max(axis=1) < EYE_REACH * face.size]
        if len(near) < PROMISING:
            return face
        middle = np.median(near, axis=0)
        agreeing = near[np.hypot(*(near - middle).T) < EYE_AGREEMENT * face.size]
        eyes.append((agreeing.mean(axis=0) if len(agreeing) else middle).tolist())
    return face.with_eyes(*eyes)


def _accepted(
    cascade: str,
    grey: Grey,
    frame: Pose,
    size: float,
    shape: tuple[int, int],
    step: float,
    sizes: tuple[int, int] = (0, 0),
    centre: tuple[float, float] | None = None,
) -> NDArray[np.float64]:
    """Every window that a cascade accepts in an `upright` view, as a pose in the picture."""
    view = upright(grey, frame, size, shape, centre)
    found = _cascade(cascade).detectMultiScale(view, step, 0, minSize=(sizes[0],) * 2, maxSize=(sizes[1],) * 2)
    right, down = np.add(centre, 0.5) if centre else (shape[1] / 2, shape[0] / 2)
    poses = [
        (*frame.at((x + side / 2 - right) / size, (y + side / 2 - down) / size), frame.size * side / size, frame.angle)
        for x, y, side, _ in sorted(map(tuple, found))  # OpenCV's threads report in any order
    ]
    return np.array(poses).reshape(-1, 4)


def _cascade(name: str) -> Any:
    """One for each thread, since a classifier keeps the picture that it is working on."""
    if name not in vars(_local):
        from cv2.data import haarcascades

        vars(_local)[name] = cv2.CascadeClassifier(str(Path(haarcascades) / name))
    return vars(_local)[name]
