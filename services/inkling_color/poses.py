"""The ways in which a painting may lie on the picture that it stands for."""

from functools import cache
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from inkling_color.pixels import Floats
from inkling_runtime.modes.freedom import Freedom

SLIP = np.array([0.07, 0.07, 0.09, 0.04, 0.03])
"""Deviations of ordinary misremembering: x and y (of the frame), log size, turn (radians) and log stretch."""
FREE_SLIP = 0.8
"""Free poses are spread thinner, so they stay nearer to what was asked for."""
SMALLEST, LARGEST = 0.16, 1.4
"""What `any_size` may make of the paint's longer side, in frames. The least is three cells of the finer grid."""
OVERHANG = 0.04
"""How far paint may go past the frame's edge when it is tried anywhere."""
SQUARE_TURNS = 0.5
"""This share of turned poses are by right angles, which is how whole pictures get turned."""
BASES = (2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37)


def pose_factor(freedom: Freedom) -> int:
    """About how many times as many poses it takes to cover these freedoms."""
    return 8**freedom.anywhere * 4**freedom.any_size * 8**freedom.turned * 2**freedom.mirrored


class Poses(NamedTuple):
    maps: Floats
    """n x 2 x 3: affine maps from the canvas to the picture, both in fractions of the frame."""
    slips: Floats
    """How far each is from what was asked for, as a sum of squared deviations."""

    def place(self, points: Floats) -> Floats:
        """From m x 2 points to n x 2 x m."""
        placed = self.maps.reshape(-1, 3) @ np.vstack([points.T, np.ones(len(points), np.float32)])
        return placed.reshape(len(self.maps), 2, -1)


def poses(outline: Floats, aspect: float, freedom: Freedom, plain: int, free: int) -> Poses:
    """`plain` poses near the painting as it is, the first exactly so, then `free` that use the freedoms.

    `outline` is points that span the paint.
    """
    is_free = np.arange(plain + free) >= plain
    chance = _halton(plain + free).T
    # The evenest axes go to the slips of plain poses, and to the freedoms of the others.
    slips = _normal(plain + free)[:, : len(SLIP)].copy()
    slips[plain:] = _normal(plain + free)[plain:, -len(SLIP) :] * FREE_SLIP
    slips[plain:, :3] *= [not freedom.anywhere, not freedom.anywhere, not freedom.any_size]
    x, y, size, turn, stretch = (slips * SLIP).T
    low, high = outline.min(axis=0), outline.max(axis=0)
    flip = np.ones(len(slips))

    if freedom.any_size:
        extent = max(float((high - low).max()), SMALLEST / 2)
        least, most = np.log([min(SMALLEST / extent, 1), LARGEST / extent])
        size += is_free * (least + chance[3] * (most - least))
        # A cutting keeps its own proportions, whereas a canvas takes the frame's.
        stretch += is_free * chance[6] * np.log(aspect) / 2
    if freedom.turned:
        angle = np.where(chance[5] < SQUARE_TURNS, np.floor(4 * chance[2]) / 4, chance[2])
        turn += is_free * 2 * np.pi * angle
    if freedom.mirrored:
        flip[is_free & (chance[4] < (0.5 if pose_factor(freedom) > 2 else 1))] = -1

    wide, tall, cos, sin = flip * np.exp(size + stretch), np.exp(size - stretch), np.cos(turn), np.sin(turn)
    linear = np.stack([wide * cos, -tall * sin, wide * sin, tall * cos], axis=1).reshape(-1, 2, 2)
    # Free poses turn and mirror the whole canvas, but change the size of the paint where it is.
    centre = (low + high) / 2
    pivot = np.exp(-size * (is_free & freedom.any_size))[:, None]
    centres = 0.5 + pivot * (linear @ (centre - 0.5)) + np.column_stack([x, y])
    if freedom.anywhere:
        room = np.abs(1 - np.abs(linear) @ (high - low)) / 2 + OVERHANG
        centres[plain:] = (0.5 + (2 * chance[:2].T - 1) * room)[plain:]
    maps = np.concatenate([linear, (centres - linear @ centre)[..., None]], axis=2)
    return Poses(maps.astype(np.float32), (slips**2).sum(axis=1).astype(np.float32))


@cache
def plain_poses(count: int) -> Poses:
    """With no freedom, they are the same for every painting."""
    return poses(np.array([[0, 0], [1, 1]], np.float32), 1, Freedom(), count, 0)


@cache
def _halton(count: int) -> Floats:
    """Points in the unit cube that leave smaller gaps than random ones."""
    points = np.zeros((count, len(BASES)), np.float32)
    for axis, base in enumerate(BASES):
        index, place = np.arange(1, count + 1), 1.0
        while index.any():
            index, digit = np.divmod(index, base)
            place /= base
            points[:, axis] += digit * place
    return points


@cache
def _normal(count: int) -> Floats:
    deviates = np.vectorize(NormalDist().inv_cdf)(_halton(count - 1))
    return np.vstack([np.zeros(len(BASES)), deviates]).astype(np.float32)
