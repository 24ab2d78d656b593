"""The `faces` extra: dlib's detector, five landmarks and identity network (King 2017).

Its 68-point landmark model, which the same package holds, is not for commercial use and is never read.
"""

import os
from collections.abc import Iterator
from functools import lru_cache
from importlib.util import find_spec
from pathlib import Path
from threading import Lock
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection

from inkling.errors import Unavailable
from inkling_face import cascades
from inkling_face.poses import MARGIN, Grey, Pose, upright
from inkling_runtime.model_store import ModelKind
from inkling_runtime.settings import Settings
from inkling_vision.models import compute_model_id

LANDMARKS, NETWORK = "shape_predictor_5_face_landmarks.dat", "dlib_face_recognition_resnet_model_v1.dat"
DIMENSIONS = 128

_PACKAGE = find_spec("face_recognition_models")  # never imported: it needs a module that setuptools has dropped
INSTALLED = bool(find_spec("dlib") and (_PACKAGE or os.environ.get("INKLING_FACE_MODELS")))
"""Decided at import, since it sets the mode's methods and its descriptors' versions."""

FOUND_FROM = 72
"""The smallest face that the detector sees, in pixels of its own square."""
SMALLEST_PART, SMALLEST = 26, 36
"""The smallest face sought: as a part of the longer side, and in pixels. Any less would not be recognised."""
LARGE = 0.4
"""Of the shorter side."""
DOUBTFUL = -0.7
"""From this score to the detector's own threshold of 0, a face needs the cascade's word too, which errs elsewhere."""
SQUARE, SQUARE_DOWN = 0.85, 0.06
"""The detector's square, in sizes of a `Pose`."""
VIEW_FACE, VIEW_SIDE = 150, 240
"""A little more than the network sees, so that its own crop loses nothing."""

_lock = Lock()  # dlib's models keep working state


class _Models(NamedTuple):
    dlib: Any
    detector: Any
    landmarks: Any
    network: Any


def detect(grey: Grey, settings: Settings | None) -> list[Pose]:
    """The surest first."""
    height, width = grey.shape
    smallest, large = max(max(height, width) / SMALLEST_PART, SMALLEST), min(height, width) * LARGE
    if smallest > min(height, width):
        return []
    # Only large faces need a margin, and they can be sought in a small copy.
    passes = [(smallest, 0.0), (large, MARGIN)] if large > smallest else [(smallest, MARGIN)]
    with _lock:
        models = _models(_folder(settings))
        seen = [sighting for size, margin in passes for sighting in _sightings(models, grey, size, margin)]
    faces: list[Pose] = []
    for score, square, face in sorted(seen, reverse=True):
        new = 0 <= face.x < width and 0 <= face.y < height and not any(map(face.covers, faces))
        if new and (score >= 0 or cascades.confirms(grey, square)):
            faces.append(face)
    return faces


def _sightings(models: _Models, grey: Grey, smallest: float, margin: float) -> Iterator[tuple[float, Pose, Pose]]:
    """The detector's score and pose, and that pose corrected by the eyes."""
    frame, scale = Pose((grey.shape[1] - 1) / 2, (grey.shape[0] - 1) / 2, smallest), FOUND_FROM / smallest
    rows, columns = (round((side + 2 * margin * min(grey.shape)) * scale) for side in grey.shape)
    view = upright(grey, frame, FOUND_FROM, (rows, columns))
    shift = np.array([frame.x, frame.y]) - np.array([columns - 1, rows - 1]) / 2 / scale
    for square, score, _ in zip(*models.detector.run(view, 0, DOUBTFUL), strict=True):
        x, y = (np.array([square.center().x, square.center().y]) / scale + shift).tolist()
        size = square.width() / scale / SQUARE
        face = Pose(x, y - SQUARE_DOWN * size, size)
        # The corners of the eye on the picture's right, then of the other, and the base of the nose.
        points = np.array([(point.x, point.y) for point in models.landmarks(view, square).parts()]) / scale + shift
        yield score, face, face.with_eyes(points[2:4].mean(axis=0).tolist(), points[:2].mean(axis=0).tolist())


def identity(pixels: NDArray[np.uint8], face: Pose, settings: Settings | None) -> NDArray[np.float32]:
    """A vector that is near those of the same person's other photos."""
    view = upright(pixels, face, VIEW_FACE, (VIEW_SIDE, VIEW_SIDE))
    half, x, y = SQUARE * VIEW_FACE / 2, VIEW_SIDE / 2, VIEW_SIDE / 2 + SQUARE_DOWN * VIEW_FACE
    with _lock:
        models = _models(_folder(settings))
        square = models.dlib.rectangle(round(x - half), round(y - half), round(x + half), round(y + half))
        return np.array(models.network.compute_face_descriptor(view, models.landmarks(view, square)), np.float32)


def check(settings: Settings) -> str | None:
    """Why the extra cannot be used, if the user has asked for it."""
    if not INSTALLED:
        return "INKLING_FACE_MODELS is set, but dlib is not installed" if settings.face_models else None
    try:
        with _lock:
            _models(_folder(settings))
    except Unavailable as error:
        return str(error)
    return None


def _folder(settings: Settings | None) -> Path:
    if folder := (settings or Settings()).face_models:
        return folder
    assert _PACKAGE and _PACKAGE.origin
    return Path(_PACKAGE.origin).parent / "models"


def _identify_model(directory: Path) -> str:
    if missing := [name for name in (LANDMARKS, NETWORK) if not (directory / name).is_file()]:
        raise Unavailable(f"the face models' directory {directory} lacks {' and '.join(missing)}")
    try:
        return compute_model_id(directory / name for name in (LANDMARKS, NETWORK))
    except OSError as error:
        raise Unavailable(f"the face models in {directory} cannot be read: {error}") from None


def _matches_stored(db: Connection, settings: Settings) -> bool:
    from inkling_face.model_check import matches_stored  # it imports the descriptors, which import this module

    return matches_stored(db, settings)


MODEL_KIND = (
    ModelKind("face", "face_models", lambda settings: _identify_model(_folder(settings)), _matches_stored)
    if INSTALLED
    else None
)


def _models(directory: Path) -> _Models:
    return _load_models(directory, _identify_model(directory))


@lru_cache(2)  # the active and the pending model
def _load_models(directory: Path, _model_id: str) -> _Models:
    try:
        import dlib

        landmarks = dlib.shape_predictor(str(directory / LANDMARKS))
        network = dlib.face_recognition_model_v1(str(directory / NETWORK))
    except (ImportError, RuntimeError) as error:
        raise Unavailable(f"dlib cannot load the face models in {directory}: {' '.join(str(error).split())}") from None
    return _Models(dlib, dlib.get_frontal_face_detector(), landmarks, network)
