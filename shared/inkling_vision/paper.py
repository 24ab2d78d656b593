"""Tell a drawing from a photo, and lift its marks off the paper."""

from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from inkling_vision.raster import Map, Mask, Pixels, blurred, distance_to, grown, resized, without_specks

FLAT = 3
"""Levels by which a plain canvas may vary, which allows for lossy compression."""
VISIBLE = 12
"""Levels by which a mark must differ from a plain canvas."""
RINGING = 0.12
"""JPEG's ripples beside a stroke stay below about this share of its contrast."""
PALEST_PEN = 0.3
"""A pen with this share of the boldest one's contrast still counts in full."""
WIDEST_PEN = 0.1
"""As a share of the longer side. Anything wider is a filled area."""
SMALLEST_FILL = 0.05
SHADED = 0.25
"""With this share of its area shaded, a mark is a thing photographed against a plain backdrop."""
COMPACT = 12
"""Area over squared half-width: 3 for a disc, 4 for a square, and 12 for a stroke three times as long as it is wide."""

GLANCE = 48
"""The side at which a picture is checked for being a sheet of paper."""
MARGIN = GLANCE // 6
"""How far the table may reach into the frame."""
DEEPEST_SHADOW = 0.4
"""Paper in shadow keeps this share of its brightness."""
DIMMEST = 60
SHADOW_TINT = 0.15
"""How far paper's chromaticity may vary over the sheet: shadows are lit by another light."""
WARMEST, COOLEST = 0.21, 0.38
"""The share of blue in paper under a lamp, and by a window. More is the sky."""
TABLE_TINT, TABLE_SHADE = 0.06, 0.7
"""The table differs this much from the paper beside it, in chromaticity or in brightness."""
WIDEST_PENCIL = 0.04


class Drawing(NamedTuple):
    lines: Map
    """Strokes, and the outlines of filled areas."""
    covered: Mask
    """Where the paper is hidden."""


def drawing(pixels: Pixels) -> Drawing | None:
    """The drawing in RGB pixels, which may be empty, or None if they are an ordinary photo."""
    step = max(1, min(pixels.shape[:2]) // GLANCE)
    sample = pixels[::step, ::step].reshape(-1, 3)
    canvas = np.sort(sample, axis=0, kind="stable")[len(sample) // 2]
    if np.mean(_contrast(sample[None], canvas) <= FLAT) >= 0.5:
        shaded = _shaded_at_the_border(pixels, canvas)
        return (_on_paper(pixels) if shaded else None) or _on_canvas(pixels, canvas)
    return _on_paper(pixels)


def pen_marks(contrast: Pixels) -> Map:
    """Bring every pen, pale or bold, to full strength."""
    peak = int(contrast.max())
    if peak < VISIBLE:
        return np.zeros(contrast.shape, np.float32)
    full = np.maximum(grown(contrast, 3), np.uint8(PALEST_PEN * peak))
    return np.divide(contrast * (contrast > max(FLAT, RINGING * peak)), full, dtype=np.float32)


def fills(marked: Mask) -> Mask:
    """The marks that are too wide to be strokes of the pen that drew the rest."""
    side = max(marked.shape)
    depth = distance_to(~marked)
    deepest = float(depth.max())
    least = max(SMALLEST_FILL * side / 2, 4)
    if deepest <= least:
        return np.zeros_like(marked)
    limit = least
    if np.count_nonzero(marked) > COMPACT * deepest**2:
        half_pen = float(np.median(depth[marked & (depth >= grown(depth, 1))]))
        limit = max(least, min(3 * half_pen, WIDEST_PEN * side / 2))
    # Half as far again as the core was worn away, to win back corners.
    return marked & (distance_to(depth > limit) <= 1.5 * limit)


def _contrast(pixels: Pixels, colour: Pixels) -> Pixels:
    red, green, blue = cv2.split(cv2.absdiff(pixels, np.array([*colour, 0], np.float64)))
    return np.maximum(np.maximum(red, green), blue).astype(np.uint8, copy=False)


def _shaded_at_the_border(pixels: Pixels, canvas: Pixels) -> bool:
    """Whether the canvas fades into other tones, as a scan or an overexposed sheet does. Paint has few tones."""
    border = np.concatenate([pixels[0], pixels[:, -1], pixels[-1, ::-1], pixels[::-1, 0]])
    contrast = _contrast(border[None], canvas)[0].astype(np.int16)
    gentle = contrast[1:][np.abs(np.diff(contrast)) <= FLAT]
    return len(np.unique(gentle[gentle > FLAT])) > VISIBLE


def _on_canvas(pixels: Pixels, canvas: Pixels) -> Drawing | None:
    contrast = _contrast(pixels, canvas)
    marks = pen_marks(contrast)
    covered = marks >= 0.5
    filled = fills(covered)
    if not filled.any():
        return Drawing(marks, covered) if _bare(contrast, covered) else None
    steps = cv2.morphologyEx(pixels, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)).max(axis=2)
    inside = filled & ~grown(~covered, 1)
    if np.count_nonzero(steps[inside] > FLAT) > SHADED * np.count_nonzero(covered):
        return None
    rim = grown(filled, 1) & grown(~covered, 1)
    return Drawing(
        np.where(filled | rim, np.maximum(rim, pen_marks(steps * (steps > VISIBLE) * inside)), marks), covered
    )


def _bare(contrast: Pixels, covered: Mask) -> bool:
    """Whether the canvas is plain away from the marks, which a sky or a wall is not."""
    away = ~grown(covered, 2)
    return bool(np.count_nonzero(away & (contrast > VISIBLE)) <= 0.02 * np.count_nonzero(away))


def _on_paper(pixels: Pixels) -> Drawing | None:
    sheet = _sheet(pixels)
    if sheet is None:
        return None
    grey = blurred(pixels.min(axis=2).astype(np.float32), 0.8)
    light = np.maximum(_closed(grey, max(2, round(WIDEST_PENCIL * max(grey.shape) / 2))), 1)
    coarse = resized(light, GLANCE, GLANCE)
    if _holds_a_thing(coarse) or _has_highlights(coarse):
        return None
    darkness = 1 - grey / light
    on_sheet = resized(sheet.astype(np.float32), *grey.shape) > 0.99
    if not on_sheet.any():
        return None
    darkness -= np.median(darkness[on_sheet])
    grain = 1.4826 * float(np.median(np.abs(darkness[on_sheet])))  # The deviation of a normal distribution.
    faint, sure = max(3 * grain, 0.03), max(5 * grain, 0.06)
    marked = on_sheet & (darkness > faint)
    if grain > 0.03 or marked.mean() > 0.25:
        return None
    marked = without_specks(marked, max(grey.shape) / 50, darkness > sure)
    lines = np.where(marked, darkness / np.maximum(grown(darkness, 2), faint), 0).astype(np.float32)
    return Drawing(lines, lines >= 0.5)


def _holds_a_thing(light: NDArray[np.float32]) -> bool:
    """Whether something dark has light on all four sides of it. A shadow comes in from the frame's edge."""
    around = [np.rot90(np.maximum.accumulate(np.rot90(light, turn)), -turn) for turn in range(4)]
    return bool(np.mean((light < 0.8 * np.min(around, axis=0))[MARGIN:-MARGIN, MARGIN:-MARGIN]) > 0.01)


def _has_highlights(light: NDArray[np.float32]) -> bool:
    """Whether some places are brighter than their surroundings, which no pencil makes them."""
    opened = -_closed(-light, GLANCE // 8)
    return bool(np.mean((light > 1.15 * opened)[MARGIN:-MARGIN, MARGIN:-MARGIN]) > 0.05)


def _closed(array: NDArray[np.float32], reach: int) -> NDArray[np.float32]:
    """Without its narrow dark marks. Wide shadows stay, sharp or soft, and so does what runs off the frame."""
    padded = cv2.copyMakeBorder(array, reach, reach, reach, reach, cv2.BORDER_REPLICATE)
    return -grown(-grown(padded, reach), reach)[reach:-reach, reach:-reach]


def _sheet(pixels: Pixels) -> Mask | None:
    """Where the paper is, coarsely, if pale and even paper fills the middle of the frame."""
    light = _closed(resized(pixels, GLANCE, GLANCE).astype(np.float32), 2) + 1
    brightness = light.mean(axis=2)
    chroma = light / (3 * brightness[..., None])
    middle = np.s_[MARGIN:-MARGIN, MARGIN:-MARGIN]
    tint, level = np.median(chroma[middle], axis=(0, 1)), np.median(brightness[middle])
    if level < DIMMEST or not WARMEST < tint[2] < COOLEST or abs(tint[1] - 1 / 3) > 0.025:
        return None
    even = (np.abs(chroma - tint).sum(axis=2) < SHADOW_TINT) & (brightness > DEEPEST_SHADOW * level)
    if even[middle].mean() < 0.97 or np.median((grown(brightness, 1) / brightness)[middle]) > 1.04:
        return None
    inner = np.clip(np.arange(GLANCE), MARGIN, GLANCE - MARGIN - 1)
    beside = np.ix_(inner, inner)
    sheet = (np.abs(chroma - chroma[beside]).sum(axis=2) < TABLE_TINT) & (brightness > TABLE_SHADE * brightness[beside])
    return ~grown(~sheet, 1)
