"""The face that a query means."""

import math
from collections.abc import Callable

import cv2
import numpy as np

from inkling.search import Box, Outline
from inkling_face import cascades, extra, faces, poses
from inkling_face.faces import CHIPS, Found
from inkling_face.poses import Pose
from inkling_runtime.modes import Descriptor, Parts, Query, Unusable, WorkingCopy
from inkling_vision import canvas

NO_FACE = "no face was found in the picture; if there is one, draw a box round it"
CLOSER_FACE, CLOSER_SIDE = 110, 220
"""The view in which a face that was missed is sought again."""
HEAD_SHAPES = 0.6, 1.1
"""Width over height, for a picture that may be a head and nothing else."""
SMALLEST = 12
"""In pixels: less than this holds nothing of a face."""


def described(query: Query, descriptor: Descriptor, describe: Callable[[Found], Parts]) -> Parts:
    """The parts of the one face: stored ones if there are any, and else from `describe`."""
    if (stored := query.whole.stored(descriptor)) is not None:
        if (index := _meant(stored["box"], query.box)) is not None:
            return {name: part[index] for name, part in stored.items()}
        if not query.box:
            raise Unusable(NO_FACE)
    return {name: part[0] for name, part in describe(query.shared(_face)).items()}


def chip(query: Query) -> poses.Grey:
    return described(query, CHIPS, lambda found: {"chip": found.chips})["chip"]


def outline(query: Query) -> list[Outline]:
    stored = query.stored(CHIPS)
    boxes = query.shared(_picture).shared(faces.find).boxes if stored is None else stored["box"]
    return [Outline(box=box) for box in boxes.astype(float).round(4).tolist()]


def _meant(boxes: np.ndarray, box: Box | None) -> int | None:
    if not len(boxes):
        return None
    return poses.face_at(boxes, box) if box else poses.main_face(boxes)


def _picture(query: Query) -> WorkingCopy:
    if query.image is None:
        raise Unusable("give a picture of a face, or the name of someone whose face has been named")
    return query.working_copy(canvas.flatten(query.image, None))


def _face(query: Query) -> Found:
    picture = query.whole.shared(_picture)
    found = picture.shared(faces.find)
    index = _meant(found.boxes, query.box)
    return Found(picture, [_missed(picture, query.box) if index is None else found.poses[index]])


def _missed(picture: WorkingCopy, box: Box | None) -> Pose:
    """A face that detection missed, as it may one that is small, covered or crudely drawn. The user says it is one."""
    grey = picture.shared(faces.grey)
    if box:
        left, top, right, bottom = (np.array(box) * np.tile(grey.shape[::-1], 2)).tolist()
        width, height = right - left, bottom - top
    else:  # without the blank paper round a drawing
        left, top, width, height = cv2.boundingRect((grey < 255 - canvas.PAPER_TOLERANCE).astype(np.uint8))
    if min(width, height) < SMALLEST or np.ptp(grey[int(top) : int(top + height), int(left) : int(left + width)]) == 0:
        raise Unusable("the box is too small or too plain to hold a face" if box else NO_FACE)
    # A head that fills a frame is about this large, and its face is below the middle if the frame is tall.
    guess = Pose(left + width / 2 - 0.5, top + height / 2 + (height - width) / 4, 0.95 * math.sqrt(width * height))
    if box or extra.INSTALLED:  # or else the cascades have just had this same look
        closer = cascades.detect(poses.upright(grey, guess, CLOSER_FACE, (CLOSER_SIDE, CLOSER_SIDE)))
        for seen in closer:
            centre = guess.at(*((each - (CLOSER_SIDE - 1) / 2) / CLOSER_FACE for each in seen[:2]))
            if (face := Pose(*centre, seen.size * guess.size / CLOSER_FACE, seen.angle)).covers(guess):
                return face
    if not box and not HEAD_SHAPES[0] <= width / height <= HEAD_SHAPES[1]:
        raise Unusable(NO_FACE)
    return guess
