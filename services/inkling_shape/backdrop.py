"""An object against a plain backdrop: of any colour, evenly lit or shading smoothly, with or without a soft shadow."""

import cv2
import numpy as np
from numpy.typing import NDArray

from inkling_vision.raster import Mask, Pixels, blurred, grown, resized

GLANCE = 48
"""The side at which the backdrop is modelled."""
VISIBLE = 12
"""Levels by which an object must differ from a backdrop without grain."""
PLAIN = 0.8
"""The share of the frame's edge that the backdrop must hold."""
PLAIN_FOR_SILHOUETTES = 0.15
"""A silhouette is often cropped so tightly that it takes most of the edge."""
CORNER_VOTE = 12
"""Objects seldom reach into the corners, so each counts for a quarter of a side."""
GROWING = 5
"""Rounds of fitting the backdrop to the edge. Each takes in a little more of a shaded one."""
RINGING = 0.1
"""JPEG's ripples stay below about this share of a silhouette's contrast; a photo's softer edges make less."""
DEEPEST_SHADOW, SHADOW_TINT, SHADOW_SLOPE = 0.5, 10, 8
"""A soft shadow keeps this share of the light, keeps the hue within these levels, and varies by these in 3 pixels."""

_Y, _X = np.indices((GLANCE, GLANCE), np.float32).reshape(2, -1) / (GLANCE - 1) * 2 - 1
_TERMS = np.stack([np.ones_like(_X), _X, _Y, _X * _Y, _X**2, _Y**2])
_EDGE = (np.abs(_X) == 1) | (np.abs(_Y) == 1)
_VOTES = np.where(np.abs(_X * _Y) == 1, CORNER_VOTE, 1)[_EDGE]
_RIDGE = np.eye(len(_TERMS), dtype=np.float32) / 10
"""Keeps the surface level where no sample says otherwise."""

Colours = NDArray[np.float32]
"""Channels x samples: NumPy is slow over a short last axis."""


def foreground(pixels: Pixels, plain: float = PLAIN) -> Mask | None:
    """What differs from the backdrop, which may be nothing; None if there is no plain backdrop."""
    rows, columns = (np.linspace(0, side - 1, GLANCE).round().astype(int) for side in pixels.shape[:2])
    sample = channels(pixels.take(rows, axis=0).take(columns, axis=1).reshape(-1, 3))
    surface, fits = _surface(sample)
    share = fits[_EDGE].mean()
    if share < (PLAIN_FOR_SILHOUETTES if plain <= PLAIN else plain):
        return None
    if not (flat := is_flat(sample.compress(~fits, axis=1))) and share < plain:
        return None
    grain = 1.4826 * float(_median(np.abs(sample - surface)[:, fits].ravel()))  # the deviation of a normal distribution
    if grain > VISIBLE / 6:
        pixels = blurred(pixels, 1)
    backdrop = resized(_image(surface), *pixels.shape[:2])
    contrast = _greatest(cv2.absdiff(pixels, backdrop))
    marked = contrast > max(VISIBLE, 3 * grain, (RINGING if flat else RINGING / 2) * float(contrast.max()))
    marked &= ~_shadow(pixels, backdrop, marked)
    # A blurred edge lies where the contrast is half of what it is just inside.
    return marked & ((contrast >= grown(contrast, 1) // 2) | ~grown(~marked, 1))


def channels(colours: Pixels) -> Colours:
    return np.ascontiguousarray(colours.T, np.float32)


def is_flat(colours: Colours) -> bool:
    """Whether nearly all are one colour, as a silhouette's are."""
    return not colours.size or bool(np.mean(np.abs(colours - _median(colours)[:, None]).max(axis=0) <= VISIBLE) > 0.85)


def _surface(sample: Colours) -> tuple[Colours, Mask]:
    """A quadratic in each channel, grown from the commonest colour on the edge, and the samples that it fits."""
    edge, along = sample.compress(_EDGE, axis=1), _TERMS.compress(_EDGE, axis=1)
    alike = np.abs(edge[:, ::4, None] - edge[:, None]).max(axis=0) <= VISIBLE
    fits = alike[np.argmax(alike @ _VOTES)]
    for _ in range(GROWING):
        terms, known = along.compress(fits, axis=1), edge.compress(fits, axis=1)
        mean = known.mean(axis=1, keepdims=True)
        factors = np.linalg.solve(terms @ terms.T + _RIDGE, terms @ (known - mean).T).T
        error = np.abs(edge - mean - factors @ along).max(axis=0)
        limit = max(VISIBLE, 2.5 * _median(error[fits]))
        fits = error <= limit
    surface = mean + factors @ _TERMS
    return surface, np.abs(sample - surface).max(axis=0) <= limit


def _median(values: NDArray[np.float32]) -> NDArray[np.float32]:
    """Along the last axis, in a fraction of the time that NumPy's own takes."""
    return np.sort(values)[..., values.shape[-1] // 2]


def _image(surface: Colours) -> Pixels:
    return np.ascontiguousarray(surface.T.clip(0, 255).round(), np.uint8).reshape(GLANCE, GLANCE, 3)


def _shadow(pixels: Pixels, backdrop: Pixels, marked: Mask) -> Mask:
    """The backdrop, and what fades into it. A grey object has an edge, which stops the fading."""
    grey, light = (cv2.cvtColor(each, cv2.COLOR_RGB2GRAY) for each in (pixels, backdrop))
    slope = cv2.morphologyEx(grey, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
    dimmed = (
        marked & (slope <= SHADOW_SLOPE) & (grey < light) & (grey > cv2.convertScaleAbs(light, alpha=DEEPEST_SHADOW))
    )
    if not dimmed.any():
        return ~marked
    expected = cv2.multiply(backdrop, cv2.merge([cv2.divide(grey, light, scale=255)] * 3), scale=1 / 255)
    dimmed &= _greatest(cv2.absdiff(pixels, expected)) <= SHADOW_TINT
    count, labels = cv2.connectedComponents((dimmed | ~marked).view(np.uint8), connectivity=4)
    rim = np.concatenate([labels[0], labels[-1], labels[:, 0], labels[:, -1]])
    open_to_the_edge = np.bincount(rim.astype(np.intp), minlength=count) > 0
    return ~marked | (dimmed & open_to_the_edge.take(np.asarray(labels, np.int32)))


def _greatest(channels: NDArray[np.generic]) -> Pixels:
    red, green, blue = cv2.split(np.asarray(channels, np.uint8))
    return np.asarray(np.maximum(np.maximum(red, green), blue), np.uint8)
