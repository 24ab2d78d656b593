"""Whether a picture is a photo, a line drawing or a colour painting, by its looks or by what its sender says."""

import io
import re

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

MODES = {"photo": "example", "drawing": "edge", "painting": "color"}

_NAMES = {
    "photo": "photo|photograph|example",
    "drawing": "(?:line |pencil )?(?:drawing|sketch|doodle)|lines|outlines?",
    "painting": "(?:colou?r )?painting|colou?r (?:sketch|drawing)|colou?rs?",
}
_NAMED = re.compile(
    r"(?:(?:(?:search|use|take|treat|try)(?: it| this| that)? )?"
    r"(?P<explicit>as|by|this is|it['\u2019]?s|that['\u2019]?s) )?"
    rf"(?:(?:an?|my|the|these|this|its) )?(?:{'|'.join(f'(?P<{kind}>{names})' for kind, names in _NAMES.items())})"
    r"(?: of |\s*[,.:;!-]+\s*|$)",
    re.IGNORECASE,
)
_POINTING = re.compile(
    r"(?:(?:find|more|something|it|looks?|looked|a bit) )*(?:like |similar to )?(?:this|that)(?: one)?"
    r"(?:,? (?:but|and) |\s*[,.:;!?]+\s*|$)",
    re.IGNORECASE,
)

FORMATS = "JPEG", "PNG", "WEBP", "GIF", "BMP"
"""What drawing programs and chat apps write. Anything else, such as HEIC or RAW, comes from a camera."""
MOST_PIXELS = 30_000_000
SIDE = 192

# Chosen on drawn figures and on half of the pictures of several public sets.
WIDEST_PEN = 11
"""In pixels at SIDE."""
INK = 0.12
"""How much darker than the paper beside it a stroke is."""
LEAST_INK, MOST_INK = 0.003, 0.4
"""Shares of the frame. The least is one stroke across half of it."""
PAPER_SATURATION = 0.3
"""White paper under a warm lamp."""
PAPER_STEP = 0.14
"""Paper's brightness changes by less than this over three pixels, even at the rim of a shadow."""
BLEMISHES = 0.02
"""The share of the paper that may be otherwise, as where strokes run together."""
GRAIN = 0.02
"""The darkness of bare paper's own texture."""
DARK = 64
"""A canvas that is darker than this, and flat as the night sky is not, has pale lines."""
CANVAS_LEVELS, FLAT_LEVELS = 12, 4
"""How far JPEG takes a pixel from the canvas's colour, and from the paint around it."""
POTS, PAINTED = 8, 0.62
"""This many flat colours make up this share of a painting."""


def named(text: str, *, caption: bool) -> tuple[str | None, str]:
    """The kind that a text begins by naming, and the rest. Outside a caption it takes "as a drawing" or the like."""
    if (found := _NAMED.match(text)) and (caption or (found["explicit"] and found.end() == len(text))):
        return next(kind for kind in _NAMES if found[kind]), text[found.end() :]
    return None, text[found.end() :] if caption and (found := _POINTING.match(text)) else text


def recognised(file: bytes) -> str:
    """What cannot be read here passes as a photo: the search itself says what is wrong with it."""
    try:
        with Image.open(io.BytesIO(file), formats=FORMATS) as image:
            image.draft("RGB", (2 * SIDE, 2 * SIDE))
            if image.width * image.height > MOST_PIXELS:
                return "photo"
            pixels = _on_paper(image.convert("RGBA").resize((SIDE, SIDE), Image.Resampling.BOX))
    except OSError, ValueError, SyntaxError, Image.DecompressionBombError:
        return "photo"
    ground = np.median(pixels, axis=(0, 1))
    dark_canvas = ground.max() < DARK and (np.abs(pixels - ground).max(axis=2) <= 1).mean() > 0.5
    if _is_lines(255 - pixels if dark_canvas else pixels):
        return "drawing"
    return "painting" if _is_paint(pixels) else "photo"


def _on_paper(image: Image.Image) -> NDArray[np.uint8]:
    return np.array(Image.alpha_composite(Image.new("RGBA", image.size, "white"), image))[..., :3].copy()


def _is_lines(pixels: NDArray[np.uint8]) -> bool:
    """Whether blank paper is left once the thin dark marks are taken away. The table may show at the rim."""
    middle = np.s_[SIDE // 8 : -SIDE // 8, SIDE // 8 : -SIDE // 8]
    paper = cv2.morphologyEx(pixels, cv2.MORPH_CLOSE, np.ones((WIDEST_PEN, WIDEST_PEN), np.uint8))
    bright, dim = (np.maximum(each, 1).astype(np.float32) for each in (paper.max(axis=2), paper.min(axis=2)))
    darkness = 1 - pixels.min(axis=2) / dim
    ink = darkness > INK
    bare = cv2.dilate(ink.astype(np.uint8), np.ones((3, 3), np.uint8)) == 0
    steps = cv2.morphologyEx(dim, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)) / dim
    blemished = (steps > PAPER_STEP) | (1 - dim / bright > PAPER_SATURATION)
    if ink.mean() < LEAST_INK or ink[middle].mean() > MOST_INK or blemished[middle].mean() > BLEMISHES:
        return False
    return bool(bare[middle].any() and np.median(darkness[middle][bare[middle]]) < GRAIN)


def _is_paint(pixels: NDArray[np.uint8]) -> bool:
    """Whether what is not the canvas is flat, and in a few colours."""
    ground = np.median(np.concatenate([pixels[0], pixels[-1], pixels[:, 0], pixels[:, -1]]), axis=0)
    marked = np.abs(pixels - ground).max(axis=2) > CANVAS_LEVELS
    if np.ptp(pixels, axis=2).max() <= FLAT_LEVELS:
        return False  # a few greys cover much of any black-and-white photo
    if not marked.any():
        return True
    smooth = cv2.medianBlur(pixels, 5).astype(np.int32)
    unexplained = flat = smooth[marked & (np.abs(smooth - pixels).max(axis=2) <= FLAT_LEVELS)]
    for _ in range(POTS):
        if len(unexplained):
            bins = unexplained // 8 @ np.array([1, 32, 1024])
            paint = unexplained[bins == np.bincount(bins).argmax()].mean(axis=0)
            unexplained = unexplained[np.abs(unexplained - paint).max(axis=1) > FLAT_LEVELS]
    return bool(len(flat) - len(unexplained) >= PAINTED * marked.sum())
