"""What a query's picture says about colour: a painting, an example photo, or paint over a photo."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from numba import njit
from numpy.typing import NDArray

from inkling_color.pixels import SIDE, Floats, squash, to_lab
from inkling_runtime.modes import Query
from inkling_vision import canvas

PAINT_SHARE = 0.4
"""Paint over a base gets at least this share of the say, however small: it is why the base was not enough."""
FAINTEST = 0.02
"""A cell with less paint than this counts as unpainted."""
INSPECTED = 128
"""About how many pixels a side are looked at to tell paint from a photo."""
POTS = 7
"""How many flat colours are looked for."""
PLAIN_SHARE = 0.62
"""Paint is plain over more of its area than this. Photos with white in them stay below it, bar about 1 in 100."""
LEAST_PAPER = 0.02
"""Paper shows along at least this share of the frame's edge. White that paint surrounds was meant, as a cloud is."""


@dataclass(frozen=True)
class Painting:
    """Arrays are SIDE x SIDE."""

    rgb: Floats
    cover: Floats
    """How much of each cell is known, in 0..1."""
    weights: Floats
    """How much each cell counts: its cover, raised for paint over a base."""
    painted: NDArray[np.bool_]
    """Where the colour was chosen from memory, rather than photographed."""
    aspect: float
    """The canvas's width over its height."""

    @cached_property
    def lab(self) -> Floats:
        return to_lab(self.rgb)


def painting(query: Query) -> Painting | None:
    """None if there is no picture, or the canvas is blank."""
    if query.image is None:
        return None
    image, by_hand = query.image, True
    if query.base is not None:
        image = canvas.overlay(image)
    elif query.indexed or not _looks_painted(image):
        by_hand = False
    elif canvas.is_opaque(image) and _white_rim(image) >= LEAST_PAPER:
        image = canvas.lift(image)

    rgb, cover = _cells(image, by_hand)
    painted, weights = (cover > 0) & by_hand, cover
    if query.base is not None:
        under, rest = _cells(query.base, by_hand=False)
        rest = np.where(painted, 0, rest)
        rgb = np.where(painted[..., None], rgb, under)
        boost = max(1, rest.sum() / np.maximum(cover.sum(), FAINTEST) * PAINT_SHARE / (1 - PAINT_SHARE))
        cover, weights = cover + rest, np.float32(boost) * cover + rest
    if not cover.any():
        return None
    return Painting(rgb, cover, weights, painted, image.shape[1] / image.shape[0])


def _cells(image: NDArray[np.uint8], by_hand: bool) -> tuple[Floats, Floats]:
    """Each cell's colour, and its cover."""
    # Weighted by alpha, so that the colour of transparent pixels never shows.
    means = squash(cv2.cvtColor(image, cv2.COLOR_RGBA2mRGBA), SIDE)
    return _colors(means, cv2.resize(image, (SIDE, SIDE), interpolation=cv2.INTER_NEAREST_EXACT), by_hand)


@njit(cache=True, nogil=True, error_model="numpy")
def _colors(means: NDArray[np.uint8], middles: NDArray[np.uint8], by_hand: bool) -> tuple[Floats, Floats]:
    rgb, cover = np.zeros((SIDE, SIDE, 3), np.float32), np.zeros((SIDE, SIDE), np.float32)
    for y in range(SIDE):
        for x in range(SIDE):
            alpha = means[y, x, 3]
            if alpha < FAINTEST * 255:
                continue
            cover[y, x] = np.float32(alpha) / np.float32(255)
            for channel in range(3):
                if by_hand and middles[y, x, 3] >= alpha:  # A mean of two paints is a third that nobody chose.
                    rgb[y, x, channel] = np.float32(middles[y, x, channel]) / np.float32(255)
                else:
                    rgb[y, x, channel] = np.float32(min(means[y, x, channel], alpha)) / np.float32(alpha)
    return rgb, cover


def _white(image: NDArray[np.uint8]) -> NDArray[np.bool_]:
    return cv2.inRange(image, np.array([255 - canvas.PAPER_TOLERANCE] * 3 + [0]), np.full(4, 255)) > 0


def _white_rim(image: NDArray[np.uint8]) -> float:
    return float(_white(np.vstack([image[0], image[-1], image[:, 0], image[:, -1]])[None]).mean())


def _looks_painted(image: NDArray[np.uint8]) -> bool:
    """Whether what is not white is plain: without texture, or in a few colours. A thing shot against white is not."""
    step = max(1, max(image.shape[:2]) // INSPECTED)
    sample = np.ascontiguousarray(image[::step, ::step])
    marked = (sample[..., 3] > 0) & ~_white(sample)
    # A median keeps flat paint, soft brushwork and the edges between paints, and changes texture.
    untouched = cv2.inRange(cv2.absdiff(cv2.medianBlur(sample, 3), sample), np.zeros(4), np.array([0.0, 0, 0, 255])) > 0
    if np.count_nonzero(marked & untouched) >= PLAIN_SHARE * np.count_nonzero(marked):
        return True
    return _share_of_few(sample.reshape(-1, 4)[np.flatnonzero(marked)[::8], :3]) >= PLAIN_SHARE


def _share_of_few(colors: NDArray[np.uint8]) -> float:
    """How many of n colours are one of the POTS commonest, give or take JPEG's ripples."""
    left = colors.astype(np.int32)
    for _ in range(POTS):
        if len(left):
            keys = left // 8 @ [1, 32, 1024]
            commonest = left[keys == np.bincount(keys.astype(np.intp)).argmax()].mean(axis=0)
            left = left[np.abs(left - commonest).max(axis=1) > canvas.PAPER_TOLERANCE]
    return 1 - len(left) / len(colors)
