"""Stages for timing, made from whatever photos the user has. No two are the same, so none is answered from a cache."""

import base64
import io
import random
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from itertools import cycle, product
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFilter

Stage = dict[str, Any]

SIDE = 512
THINGS = ["dog", "boat", "flower", "child", "aeroplane", "chair", "bird", "mountain", "car", "guitar", "horse"]
PHRASES = ["{}", "a red {} on the beach", "{} in the snow at night", "old photo of a {}", "two people and a {}"]
COLOURS = ["red", "blue", "dark green", "yellow", "orange", "purple", "black", "pale pink"]
MARKS = 20
AFTER = "after"
"""A field for the stage that must come before. It is always the same, so it is cached."""


def chain(stage: Stage) -> list[Stage]:
    alone = {name: value for name, value in stage.items() if name != AFTER}
    return [stage[AFTER], alone] if AFTER in stage else [alone]


def jpegs(folders: Sequence[Path]) -> list[Path]:
    """In a random order that is the same each time."""
    found = sorted(file for each in folders for file in each.rglob("*") if file.suffix.lower() in (".jpg", ".jpeg"))
    return random.Random(0).sample(found, len(found))


class Queries:
    def __init__(self, photos: Sequence[Path], ids: Sequence[str]) -> None:
        """`ids` are of indexed pictures."""
        self._photos, self._ids, self._random = cycle(photos), cycle(ids), random.Random(0)
        phrases = [phrase.format(thing) for thing, phrase in product(THINGS, PHRASES)]
        self._words = cycle(self._random.sample(phrases, len(phrases)))
        self._names = cycle(THINGS)
        self._colours = cycle(f"{one} and {other}" for one, other in product(COLOURS, COLOURS) if one != other)

    def of(self, mode: str, method: str | None = None, *, indexed: bool = False) -> Iterator[Stage]:
        """With `indexed`, the example is a picture of the library, as after "more like this"."""
        kinds: dict[str, Callable[[], Stage]] = {
            "text": lambda: {"text": next(self._words)},
            "example": lambda: {"image": _sent(self._photo(), "JPEG")},
            "edge": lambda: {"image": _sent(_sketch(self._photo()))},
            "color": lambda: {"image": _sent(_painting(self._photo()))},
            "color.names": lambda: {"text": next(self._colours)},
            "keypoint": lambda: {"image": _sent(_crop(self._photo()), "JPEG")},
            "region": lambda: {"image": {"id": next(self._ids)}, "box": [0.25, 0.25, 0.75, 0.75]},
            "shape": lambda: {"image": _sent(self._outline())},
            "face": lambda: {"image": {"id": next(self._ids)}},
            "face.names": lambda: {"text": next(self._names)},
            "feedback": self._marks,
            "feedback.contours": lambda: self._marks() | {AFTER: self._first_sketch},
        }
        make = kinds["face" if indexed else f"{mode}.{method}" if f"{mode}.{method}" in kinds else mode]
        while True:
            yield {"mode": mode, "method": method} | make()

    @cached_property
    def _first_sketch(self) -> Stage:
        return next(self.of("edge"))

    def _photo(self) -> Image.Image:
        with Image.open(next(self._photos)) as photo:
            photo.thumbnail((SIDE, SIDE))
            return photo.convert("RGB")

    def _outline(self) -> Image.Image:
        angles = np.linspace(0, 2 * np.pi, 120)
        waves = (
            self._random.uniform(0, 0.4 / n) * np.sin(n * angles + self._random.uniform(0, 6)) for n in range(2, 7)
        )
        radii = SIDE * 0.28 * (1 + sum(waves))
        canvas = Image.new("RGB", (SIDE, SIDE), "white")
        points = SIDE / 2 + radii[:, None] * np.column_stack([np.cos(angles), np.sin(angles)])
        ImageDraw.Draw(canvas).line(points.ravel().tolist(), "black", 4)
        return canvas

    def _marks(self) -> Stage:
        return {"examples": [{"image": {"id": next(self._ids)}, "weight": 1 if n % 2 else -1} for n in range(MARKS)]}


def _sketch(photo: Image.Image) -> Image.Image:
    """The longest of its coarse contours: about as much ink as people use."""
    grey = cv2.GaussianBlur(np.asarray(photo.convert("L").resize((256, 256))), (0, 0), 3)
    edges = cv2.Canny(cv2.equalizeHist(grey), 30, 70)
    contours = sorted(cv2.findContours(edges, cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)[0], key=len)[-12:]
    canvas = cv2.drawContours(np.full((256, 256), 255, np.uint8), contours, -1, (0,), 2)
    return Image.fromarray(canvas).resize((SIDE, SIDE))


def _painting(photo: Image.Image) -> Image.Image:
    return photo.resize((SIDE, SIDE)).filter(ImageFilter.GaussianBlur(24)).quantize(5).convert("RGB")


def _crop(photo: Image.Image) -> Image.Image:
    width, height = photo.size
    return photo.rotate(15, Image.Resampling.BICUBIC).crop((width // 5, height // 5, width * 4 // 5, height * 4 // 5))


def _sent(picture: Image.Image, format: str = "PNG") -> dict[str, str]:
    file = io.BytesIO()
    picture.save(file, format)
    return {"data": base64.b64encode(file.getvalue()).decode()}
