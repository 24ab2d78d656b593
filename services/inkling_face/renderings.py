"""Made-up pencil portraits, which stand in for the drawings that nobody has made of a collection's faces."""

import cv2
import numpy as np

from inkling_face.entropy import SKIN
from inkling_face.poses import CHIP_CENTRE, Grey
from inkling_face.slices import gradients
from inkling_vision.raster import blurred

WOBBLE, SHIFT, STRETCH = 1.1, 0.7, 0.03
"""An artist's errors of proportion, and ours of alignment: deviations in pixels, pixels, and parts of the size."""


def pencil(chip: Grey, random: np.random.Generator) -> Grey:
    """Each call has another hand: more lines or more shading, a finer or a coarser point, and its own errors."""
    levels = _misdrawn(chip.astype(np.float32) + 4, random)
    creases = np.minimum(levels / blurred(levels, random.uniform(1, 3)), 1) ** random.uniform(1, 3)
    smooth = blurred(levels, 0.7)
    outlines = np.exp(-gradients(smooth)[0] / smooth * random.uniform(0, 1))
    shading = 1 - random.uniform(0.1, 0.7) * (1 - np.minimum(levels / np.median(levels[SKIN]), 1))
    grain = 1 + blurred(random.normal(0, 0.5, levels.shape), 0.6).astype(np.float32)
    ink = (1 - creases * outlines * shading) * grain
    return (250 * (1 - ink) + random.normal(0, 1, levels.shape)).clip(0, 255).astype(np.uint8)


def _misdrawn(levels: np.ndarray, random: np.random.Generator) -> np.ndarray:
    places = np.moveaxis(np.indices(levels.shape)[::-1], 0, 2)
    wobble = cv2.resize(random.normal(0, WOBBLE, (5, 4, 2)), levels.shape[::-1], interpolation=cv2.INTER_CUBIC)
    moved = places + wobble + random.normal(0, STRETCH) * (places - CHIP_CENTRE) + random.normal(0, SHIFT, 2)
    x, y = np.moveaxis(moved, 2, 0).astype(np.float32, order="C")
    return cv2.remap(levels, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
