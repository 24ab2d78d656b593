"""Where a face is, and the small upright copy of it that methods describe."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from inkling.search import Box

Grey = NDArray[np.uint8]

CHIP_FACE = 56
"""A face's size in its chip, in pixels."""
CHIP_WIDTH, CHIP_HEIGHT = 80, 104
CHIP_CENTRE = 39.5, 57.5
"""Room for the hair, which is much of what a drawing gets right."""
EYES_APART, EYES_DOWN = 0.345, -0.108
"""In sizes of the face: the averages in the cascade's squares."""
EYES_SAY = 0.85
"""Not all, since the eyes of a turned head are close together and off its middle."""
MARGIN = 0.15
"""Added round a picture, as a part of its shorter side: a tight crop cuts off some of what a detector wants to see."""


class Pose(NamedTuple):
    """A square from the forehead to the chin, as OpenCV's cascades frame a face, in pixels."""

    x: float
    y: float
    size: float
    angle: float = 0.0
    """Clockwise, in degrees."""

    def with_eyes(self, left: Sequence[float], right: Sequence[float]) -> Pose:
        """Corrected by the centres of the eyes, the one on the picture's left first."""
        across, down = right[0] - left[0], right[1] - left[1]
        size, angle = math.hypot(across, down) / EYES_APART, math.degrees(math.atan2(down, across))
        between = Pose((left[0] + right[0]) / 2, (left[1] + right[1]) / 2, size, angle)
        told = (*between.at(0, -EYES_DOWN), size, angle)
        return Pose(*(EYES_SAY * new + (1 - EYES_SAY) * old for new, old in zip(told, self, strict=True)))

    def at(self, right: float, down: float) -> tuple[float, float]:
        """The point that lies so many sizes from the centre, along the face's own axes."""
        cos, sin = math.cos(math.radians(self.angle)), math.sin(math.radians(self.angle))
        return self.x + self.size * (right * cos - down * sin), self.y + self.size * (right * sin + down * cos)

    def box(self, height: int, width: int) -> Box:
        x, y, half = self.x + 0.5, self.y + 0.5, self.size / 2
        left, top = max((x - half) / width, 0), max((y - half) / height, 0)
        return left, top, min((x + half) / width, 1), min((y + half) / height, 1)

    def covers(self, other: Pose) -> bool:
        """Whether the two are sightings of one face."""
        return math.hypot(self.x - other.x, self.y - other.y) < 0.45 * max(self.size, other.size)


def upright(
    pixels: NDArray[np.uint8],
    pose: Pose,
    size: float,
    shape: tuple[int, int],
    centre: tuple[float, float] | None = None,
) -> NDArray[np.uint8]:
    """A picture of this height and width, with the face at `centre` and of this size. The borders are drawn out."""
    height, width = shape
    x, y = centre or ((width - 1) / 2, (height - 1) / 2)
    # Sampling at about the source's own resolution and then averaging keeps a large face from aliasing.
    fine = max(1, min(round(pose.size / size + 0.25), 8))
    origin = np.array(pose.at(((0.5 / fine - 0.5) - x) / size, ((0.5 / fine - 0.5) - y) / size))
    axes = (np.array([pose.at(1, 0), pose.at(0, 1)]) - (pose.x, pose.y)).T / (size * fine)
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    large = cv2.warpAffine(
        pixels, np.column_stack([axes, origin]), (width * fine, height * fine), None, flags, cv2.BORDER_REPLICATE
    )
    return np.asarray(cv2.resize(large, (width, height), interpolation=cv2.INTER_AREA))


def chip(grey: Grey, pose: Pose) -> Grey:
    return upright(grey, pose, CHIP_FACE, (CHIP_HEIGHT, CHIP_WIDTH), CHIP_CENTRE)


def main_face(boxes: NDArray[np.float32]) -> int:
    """Which of at least one box a picture is of: a large one, near the middle."""
    sizes = np.sqrt((boxes[:, 2:] - boxes[:, :2]).prod(axis=1))
    offsets = np.hypot(*((boxes[:, :2] + boxes[:, 2:]) / 2 - 0.5).T)
    return int(np.argmax(sizes * (1 - offsets)))


def face_at(boxes: NDArray[np.float32], box: Sequence[float]) -> int | None:
    """Which of the boxes is meant by another, which may be a dot on a face or hold a whole person."""
    given = np.array(box)
    shared = (np.minimum(boxes[:, 2:], given[2:]) - np.maximum(boxes[:, :2], given[:2])).clip(0).prod(axis=1)
    areas, area = (boxes[:, 2:] - boxes[:, :2]).prod(axis=1), (given[2:] - given[:2]).prod()
    overlaps = np.where(shared > np.minimum(areas, area) / 2, shared / (areas + area - shared), 0)
    return int(np.argmax(overlaps)) if overlaps.any() else None
