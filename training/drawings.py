"""Makes up pairs of a photo and a rough drawing of it."""

from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from scipy.ndimage import gaussian_filter1d

SIDE = 224
_PASTED = 0.8
_DETAILS = 18
_SHORTEST = 8
_FINE = 2
"""Drawings are made this much larger and shrunk, which gives the pen a width between whole pixels."""
_PEN = 4
_STEPS = ((0, 1), (1, 0), (0, -1), (-1, 0), (1, 1), (1, -1), (-1, 1), (-1, -1))

Line = NDArray[np.float64]
"""Points x 2, as (x, y), about a pixel apart."""
Pixels = NDArray[Any]
"""Of bytes, which OpenCV's signatures do not keep."""


@dataclass(frozen=True)
class Source:
    pixels: Pixels
    mask: Pixels
    """1 on what is to be drawn."""
    outline: list[Line]
    details: list[Line]
    """The edges within the outline, boldest first."""

    @staticmethod
    def of(pixels: Pixels, mask: Pixels) -> Source:
        mask = cv2.medianBlur(mask, 3)
        rim = borders(mask)
        smooth = cv2.GaussianBlur(pixels, (0, 0), 1.6)
        slope = cv2.morphologyEx(smooth, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)).max(axis=2)
        details = _traced((cv2.Canny(smooth, 35, 80) > 0) & (mask > 0) & ~_near(rim))
        details.sort(key=lambda line: -slope[line[:, 1].astype(int), line[:, 0].astype(int)].sum(dtype=float))
        return Source(pixels, mask, _traced(rim), details)


def pair(source: Source, scene: Source, random: Generator) -> tuple[Pixels, Pixels]:
    """A new view of the photo (RGB), and a drawing in the same place (ink from 0 to 255).

    Most things are set in a corner of `scene`, so that the drawing has clutter to leave out.
    """
    thing = bool(source.outline)
    size = random.uniform(0.55, 1.05) if thing else random.uniform(1.0, 1.25)
    view = _affine(random, np.full(2, SIDE / 2), size, stretch=0.2, turn=0.15, shift=SIDE * (0.02 + abs(1 - size) / 4))
    if random.random() < 0.5:
        view[0] = [0, 0, SIDE - 1] - view[0]
    rim = cv2.BORDER_REPLICATE if thing else cv2.BORDER_REFLECT
    photo = cv2.warpAffine(source.pixels, view, (SIDE, SIDE), flags=cv2.INTER_CUBIC, borderMode=rim)
    if thing and random.random() < _PASTED:
        # Worn away a little, or a halo of the old backdrop would give the outline away.
        cover = cv2.GaussianBlur(cv2.warpAffine(source.mask.astype(np.float32), view, (SIDE, SIDE)), (0, 0), 0.8) ** 3
        backdrop = _backdrop(scene, random)
        photo = cv2.blendLinear(photo, backdrop, cover, 1 - cover + np.float32(random.uniform(0.01, 0.3)))
    count = round(_DETAILS * random.random() ** 1.3) if thing else random.integers(_DETAILS // 2, 2 * _DETAILS)
    lines = source.outline + [line for line in source.details[:count] if random.random() < 0.85]
    return _retouched(photo, random), _drawn([_moved(line, view) for line in lines], random.uniform(0.3, 1.2), random)


def borders(labels: Pixels) -> NDArray[np.bool_]:
    padded = np.pad(labels, (0, 1), mode="edge")
    return (labels != padded[1:, :-1]) | (labels != padded[:-1, 1:])


def _near(mask: NDArray[np.bool_]) -> NDArray[np.bool_]:
    return cv2.dilate(mask.astype(np.uint8), np.ones((7, 7), np.uint8)) > 0


def _traced(mask: NDArray[np.bool_]) -> list[Line]:
    """Thin lines as chains of neighbouring pixels."""
    left = {(x, y) for y, x in np.argwhere(mask).tolist()}
    lines = []
    while left:
        chain = [left.pop()]
        for _ in range(2):
            while near := [p for dx, dy in _STEPS if (p := (chain[-1][0] + dx, chain[-1][1] + dy)) in left]:
                left.remove(near[0])
                chain.append(near[0])
            chain.reverse()
        if len(chain) >= _SHORTEST:
            lines.append(np.array(chain, float))
    return lines


def _affine(
    random: Generator, centre: NDArray[np.float64], size: float, stretch: float, turn: float, shift: float
) -> NDArray[np.float64]:
    """A 2 x 3 matrix about `centre`; `stretch`, `turn` (radians) and `shift` are standard deviations."""
    angle, wide = random.normal(0, turn), np.exp(random.normal(0, stretch) / 2)
    linear = size * np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]]) * [wide, 1 / wide]
    return np.column_stack([linear, centre - linear @ centre + random.normal(0, shift, 2)])


def _moved(line: Line, affine: NDArray[np.float64]) -> Line:
    return line @ affine[:, :2].T + affine[:, 2]


def _backdrop(source: Source, random: Generator) -> Pixels:
    side = random.integers(SIDE // 3, SIDE * 2 // 3)
    top, left = random.integers(0, 2, 2) * (SIDE - side)
    return cv2.resize(source.pixels[top : top + side, left : left + side], (SIDE, SIDE))


def _retouched(photo: Pixels, random: Generator) -> Pixels:
    if random.random() < 0.4:
        side = int(random.integers(SIDE // 2, SIDE))
        photo = cv2.resize(cv2.resize(photo, (side, side), interpolation=cv2.INTER_AREA), (SIDE, SIDE))
    levels = np.linspace(0, 1, 256)[:, None] ** np.exp(random.normal(0, 0.2) + random.normal(0, 0.06, 3))
    return cv2.LUT(photo, (255 * levels[None]).astype(np.uint8))


def _drawn(lines: list[Line], error: float, random: Generator) -> Pixels:
    """The lines as a hand would draw them: rounded, in several strokes, and out of proportion."""
    canvas = np.zeros((_FINE * SIDE, _FINE * SIDE), np.uint8)
    if lines:
        points = np.concatenate(lines)
        extent = np.ptp(points, axis=0).max() / SIDE
        waves = random.normal(0, 1, (2, 8)) * np.geomspace(0.012, 0.07, 8) / extent
        phases = random.uniform(0, 2 * np.pi, 8)
        sways = random.normal(0, 1, (8, 2)) * np.geomspace(3, 1.2, 8)[:, None] * error * extent
        for line in lines:
            line = gaussian_filter1d(line, 1 + min(3.5 * error, len(line) / 12), axis=0, mode="nearest")
            cuts = np.sort(random.integers(1, len(line), random.poisson(len(line) / 120)))
            for stroke in np.split(line, cuts):
                if len(stroke) < 2 or random.random() < 0.04 * error:
                    continue
                own = _affine(random, stroke.mean(axis=0), 1, 0.04 * error, 0.025 * error, 1.2 * error)
                stroke = _moved(stroke, own)
                stroke = stroke + np.sin(stroke @ waves + phases) @ sways
                cv2.polylines(canvas, [np.rint(stroke * _FINE).astype(np.int32)], False, 255, _PEN)
    return cv2.resize(canvas, (SIDE, SIDE), interpolation=cv2.INTER_AREA)
