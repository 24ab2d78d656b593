"""Drawings, the paper that they come on, and the pictures that they are drawn over.

Pictures are height x width x 4, with straight alpha, unless said otherwise.
"""

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

PAPER_TOLERANCE = 6
"""Levels by which blank paper may differ from its colour: what JPEG leaves in flat areas."""
SOLID_INK = 64
"""Levels from the paper beyond which a pixel beside blank paper is all ink, rather than a stroke's soft rim."""
FILL_SIDE = 96
"""Holes are filled at this size: a fill should hold no detail, and its cost grows with its area."""


def is_opaque(image: NDArray[np.uint8]) -> bool:
    return bool(image[..., 3].min() == 255)


def lift(image: NDArray[np.uint8], paper: int = 255) -> NDArray[np.uint8]:
    """Make an opaque drawing's paper, of the given grey level, transparent. Pale paint stays, apart from its rim."""
    contrast = np.maximum.reduce(cv2.split(cv2.absdiff(image, np.full_like(image, paper)))[:3])
    blank = contrast <= PAPER_TOLERANCE
    rim = cv2.dilate(blank.astype(np.uint8), np.ones((3, 3), np.uint8)) > 0
    alpha = np.where(rim, np.minimum(contrast / SOLID_INK, 1) * 255, 255)
    return np.dstack([image[..., :3], np.where(blank, 0, alpha).astype(np.uint8)])


def overlay(image: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """What a drawing adds to a base. An opaque one must be on paper: white, or black if it is mostly that."""
    if not is_opaque(image):
        return image
    mostly_black = (image[..., :3].max(axis=-1) <= PAPER_TOLERANCE).mean() > 0.5
    return lift(image, 0 if mostly_black else 255)


def flatten(image: NDArray[np.uint8], base: NDArray[np.uint8] | None) -> NDArray[np.uint8]:
    """The drawing over its base, or on white, as RGB.

    Holes in the base are filled from their surroundings, or the encoder would search for a white patch of that shape.
    """
    if base is None and is_opaque(image):
        return np.asarray(cv2.cvtColor(image, cv2.COLOR_RGBA2RGB), np.uint8)
    backdrop = np.full_like(image, 255) if base is None else _filled(base)
    drawing = image if base is None else overlay(image)
    return np.array(Image.alpha_composite(Image.fromarray(backdrop), Image.fromarray(drawing)).convert("RGB"))


def _filled(base: NDArray[np.uint8]) -> NDArray[np.uint8]:
    if is_opaque(base):
        return base
    picture = Image.fromarray(base)
    # Pillow weights colours by alpha as it resizes, so nothing that was rubbed out leaks into the fill.
    small = np.array(picture.resize((FILL_SIDE, FILL_SIDE), Image.Resampling.BOX))
    holes = small[..., 3] < 128
    small[holes] = 255
    fill = cv2.inpaint(np.ascontiguousarray(small[..., :3]), holes.astype(np.uint8), 3, cv2.INPAINT_TELEA)
    backdrop = Image.fromarray(fill).resize(picture.size, Image.Resampling.BICUBIC).convert("RGBA")
    return np.array(Image.alpha_composite(backdrop, picture))
