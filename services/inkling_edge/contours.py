"""A picture's contours: the lines that someone would draw to show it."""

from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from inkling_runtime.modes import WorkingCopy
from inkling_vision import paper
from inkling_vision.raster import Map, Mask, Pixels, blurred, grown, resized, skeleton, within

SIDE = 128
"""Pictures and sketches alike are stretched over a square of this side, since a canvas stands for the whole frame."""
STRONG = 0.3
"""The strength above which a contour is worth drawing."""
CHROMA = 2.5
"""OpenCV stretches lightness to 0..255; this brings a and b to the same scale."""
AGREEMENT = 1.5
"""The sigma over which slopes must agree in direction, which those of grass or fur do not."""
LEAST_SLOPE = 1.5
"""Levels a pixel; less is shading, grain, or the steps of eight-bit colour."""
SURROUND = 25
REACH = 3
"""How far a step in the pixels can pull a contour."""


class Contours(NamedTuple):
    strength: Map
    """Lines one pixel wide, and 0 between them."""
    angle: NDArray[np.float32]
    """The direction along the line, in 0..pi: 0 is level, and pi/4 runs down to the right."""


def contours(picture: WorkingCopy) -> Contours:
    """SIDE x SIDE. Use as `picture.shared(contours)`."""
    pixels = within(picture.pixels, 2 * SIDE)
    drawing = paper.drawing(pixels)
    if drawing is not None and drawing.lines.any():
        return of_lines(drawing.lines)
    return of_photo(resized(pixels, SIDE, SIDE))


def of_lines(lines: Map) -> Contours:
    """The middles of drawn lines, SIDE x SIDE."""
    middles = skeleton(lines, SIDE, SIDE).astype(np.float32)
    return Contours(middles, _structure(blurred(middles, 0.8)[..., None])[1])


def of_photo(pixels: Pixels, known: Mask | None = None) -> Contours:
    """Boundaries of lightness and colour, at the size of the pixels, and only where these are `known`."""
    lab = cv2.cvtColor(pixels, cv2.COLOR_RGB2Lab).astype(np.float32) * np.array([1, CHROMA, CHROMA], np.float32)
    slope, angle = _structure(blurred(lab, 0.7))
    ridges = _ridges(slope, angle) & (slope > LEAST_SLOPE)
    if known is not None:
        ridges &= ~grown(~known, REACH)
    strength = np.zeros_like(slope)
    if ridges.any():
        # A boundary in a quiet part of the picture says more than one among many.
        contrast = slope[ridges] / np.sqrt(cv2.blur(slope, (SURROUND, SURROUND))[ridges] + 1)
        strength[ridges] = np.minimum(contrast / np.quantile(contrast, 0.97), 1) ** 1.5
    return Contours(strength, angle)


def _structure(planes: NDArray[np.float32]) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """The slope that neighbouring pixels of all planes agree on, and the direction along it (Di Zenzo, 1986)."""
    dx, dy = (cv2.Sobel(planes, cv2.CV_32F, *order, scale=1 / 8).reshape(planes.shape) for order in ((1, 0), (0, 1)))
    ones = np.ones(planes.shape[2], np.float32)
    cos, sin = blurred((dy * dy - dx * dx) @ ones, AGREEMENT), blurred((-2 * dx * dy) @ ones, AGREEMENT)
    energy, doubled = cv2.cartToPolar(cos, sin)
    return np.sqrt(energy, dtype=np.float32), np.asarray(doubled / 2, np.float32)


def _ridges(slope: NDArray[np.float32], angle: NDArray[np.float32]) -> Mask:
    """Where the slope peaks across the line."""
    dx, dy = cv2.polarToCart(slope * 128, angle + np.float32(np.pi / 2))
    return cv2.Canny(dx.astype(np.int16), dy.astype(np.int16), 1, 1, L2gradient=True) > 0
