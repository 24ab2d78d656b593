"""Objects with known shapes."""

import cv2
import numpy as np

from inkling_runtime.modes import Query

_TURN = np.linspace(0, 2 * np.pi, 120, endpoint=False)


def _corners(text):
    return np.array([complex(*map(float, point.split(","))) for point in text.split()]) / 10


SHAPES = {
    "disc": 0.5 * np.exp(1j * _TURN),
    "flower": (0.35 + 0.15 * np.cos(5 * _TURN)) * np.exp(1j * _TURN),
    "square": _corners("-4,-4 4,-4 4,4 -4,4"),
    "triangle": _corners("0,-5 4.5,3 -4.5,3"),
    "boot": _corners("-3,-5 0,-5 0,1 4,2.5 4,4 -3,4"),
    "flag": _corners("-3,-5 4,-5 4,-3 -1,-3 -1,-1 2,-1 2,1 -1,1 -1,5 -3,5"),
    "arrow": _corners("-5,-1 1,-1 1,-3 5,0 1,3 1,1 -5,1"),
    "cross": _corners("-1,-5 1,-5 1,-1 5,-1 5,1 1,1 1,5 -1,5 -1,1 -5,1 -5,-1 -1,-1"),
}


def placed(name, side=160, size=0.6, degrees=0, at=(0.5, 0.5), mirrored=False):
    z = SHAPES[name].conj() if mirrored else SHAPES[name]
    z = (z * size * np.exp(1j * np.radians(degrees)) + complex(*at)) * side
    return np.column_stack([z.real, z.imag]).round().astype(np.int32)


def mask(name, side=160, **pose):
    return cv2.fillPoly(np.zeros((side, side), np.uint8), [placed(name, side, **pose)], 1).view(bool)


def picture(name, colour=(0, 0, 0), backdrop=(255, 255, 255), side=160, **pose):
    return np.where(mask(name, side, **pose)[..., None], colour, backdrop).astype(np.uint8)


def outline(name, gaps=(), side=240, pen=3, **pose):
    """Drawn with a pen that is lifted over each gap, given as a start and a length in shares of the way round."""
    corners = placed(name, side, **pose) @ [1, 1j]
    corners = np.append(corners, corners[0])
    along = np.concatenate([[0], np.cumsum(np.abs(np.diff(corners)))])
    pixels = np.full((side, side, 3), 255, np.uint8)
    for share in np.arange(0, 1, 0.001):
        if not any(start <= share < start + length for start, length in gaps):
            z = np.interp(share * along[-1], along, corners)
            cv2.circle(pixels, (round(z.real), round(z.imag)), pen // 2, (0, 0, 0), -1)
    return pixels


def query_of(pixels):
    opaque = pixels if pixels.shape[2] == 4 else np.dstack([pixels, np.full(pixels.shape[:2], 255, np.uint8)])
    return Query(encoder=None, image=opaque)


def overlap(one, other):
    """Of two boxes: intersection over union."""
    both = np.prod(np.clip(np.minimum(one[2:], other[2:]) - np.maximum(one[:2], other[:2]), 0, None))
    return both / (sum((box[2] - box[0]) * (box[3] - box[1]) for box in (one, other)) - both)
