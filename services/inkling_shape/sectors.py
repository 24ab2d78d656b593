"""An object as a sequence of sectors about its centre (after Müller, Rigoll and others, for museum objects).

A sector's shape stream says how much border lies at each distance, and which way it runs; its colour stream is its
mean colour. The paper samples the pixels of a polar raster; the border, which is sampled here, is the same for an
outline as for a silhouette.
"""

import cv2
import numpy as np
from numpy.typing import NDArray

from inkling_shape.border import traced
from inkling_shape.figure import Figure

SECTORS = 32
RINGS, DIRECTIONS = 4, 4
INNERMOST, OUTERMOST = 0.4, 1.9
"""The rings' radii; a disc's border lies at 1.41."""
SHAPE, COLOUR = RINGS * DIRECTIONS, 3
FEATURES = SHAPE + COLOUR
STREAMS = np.repeat(np.eye(2), [SHAPE, COLOUR], axis=1)
"""Which features belong to shape, and which to colour."""
BORDER_POINTS, COLOUR_POINTS = 256, 1024
EVENING = 0.5
"""Long objects would otherwise fall into a few sectors."""
ANGLES = 1024
"""Angles are rounded to so many, so that their shares in the bins can be looked up."""


def _shares(bins: int, reach: int) -> NDArray[np.float32]:
    """Each angle's share in each bin of a circle."""
    apart = np.abs((np.arange(ANGLES)[:, None] * bins / ANGLES - np.arange(bins) + bins / 2) % bins - bins / 2)
    return (np.maximum(1 - apart / reach, 0) / reach).astype(np.float32)


_IN_SECTORS, _IN_DIRECTIONS = _shares(SECTORS, 2), _shares(DIRECTIONS, 1)


def sequences(found: Figure, slips: tuple[complex, ...] = (0,)) -> NDArray[np.float32]:
    """Slips x SECTORS x FEATURES: the object as it is seen with each of these errors in its centre."""
    border = traced(found.mask, BORDER_POINTS, evening=EVENING)
    seen = np.empty((len(slips), SECTORS, FEATURES), np.float32)
    seen[..., :SHAPE], seen[..., SHAPE:] = _shape_stream(np.add.outer(slips, border)), _colour_stream(found)
    return seen


def mirrored(sequence: NDArray[np.float32]) -> NDArray[np.float32]:
    """The sectors come in the other order, and border that ran outwards runs inwards."""
    turned = np.arange(SHAPE).reshape(RINGS, DIRECTIONS)[:, -np.arange(DIRECTIONS)].ravel()
    return sequence[::-1, [*turned, *range(SHAPE, FEATURES)]]


def _shape_stream(borders: NDArray[np.complex128]) -> NDArray[np.float32]:
    """Square roots make the counts' errors about equal."""
    heading = (np.roll(borders, -1, axis=1) - np.roll(borders, 1, axis=1)) * borders.conj() * 1j
    radius = np.clip((np.abs(borders) - INNERMOST) / (OUTERMOST - INNERMOST), 0, 1)
    rings = np.maximum(1 - np.abs(radius[..., None] * (RINGS - 1) - np.arange(RINGS)), 0).astype(np.float32)
    cells = (rings[..., None] * _looked_up(_IN_DIRECTIONS, heading)[..., None, :]).reshape(len(borders), -1, SHAPE)
    return np.sqrt(_looked_up(_IN_SECTORS, borders).swapaxes(1, 2) @ cells * (SECTORS / BORDER_POINTS))


def _colour_stream(found: Figure) -> NDArray[np.floating]:
    """CIELAB, as OpenCV packs it in bytes, scaled to 0..1."""
    if found.pixels is None:
        return np.full((SECTORS, COLOUR), 0.5)
    inside = np.flatnonzero(found.mask)
    y, x = np.divmod(inside[:: len(inside) // COLOUR_POINTS + 1], found.mask.shape[1])
    lab = cv2.cvtColor(found.pixels[None, y, x], cv2.COLOR_RGB2Lab)[0]
    shares = _looked_up(_IN_SECTORS, x - x.mean() + 1j * (y - y.mean())) + 1e-4
    return shares.T @ (lab / np.float32(255)) / shares.sum(axis=0)[:, None]


def _looked_up(shares: NDArray[np.float32], vectors: NDArray[np.complex128]) -> NDArray[np.float32]:
    return shares.take(np.rint(np.angle(vectors) * (ANGLES / (2 * np.pi))).astype(np.intp), axis=0)
