"""Finds lines of text and reads them, with PP-OCR's two networks.

The first marks the core of each line (differentiable binarisation; Liao et al., 2020), and the second gives a line's
characters (CTC; Graves et al., 2006). Unlike PaddleOCR's pipeline, a small copy is looked at first, since most pictures
hold no text, and there is no third network for orientation: a line that reads badly is tried upside down.
"""

from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from inkling.errors import Unavailable
from inkling.search import Box
from inkling_text.networks import session
from inkling_text.ocr.models import DETECTOR, RECOGNISER
from inkling_vision.models import get_file_signature

Pixels = NDArray[Any]
"""Bytes; OpenCV's annotations do not keep their type."""
Corners = NDArray[np.float32]
"""Of a line, in pixels, clockwise from the top left."""

GLANCE, CLOSE_LOOK = 384 * 384, 1024 * 1024
"""The most pixels that the detector is shown at first, and then if it has seen small text."""
SMALL_CORE = 8
"""In the detector's pixels. Where lines are thinner than this, it merges and misses some."""
GROUND, EDGES, SHARP = 0.65, 0.025, 40
"""The shares of a page that are paper and edges of letters, at least, and the step in grey that makes an edge."""
STRIDE, LINE_HEIGHT = 32, 48
"""Fixed by the networks."""
MARKED, CORE, GROWTH = 0.3, 0.5, 1.6
"""RapidOCR's settings: what marks a pixel, the least mean of a line's core, and how far a core is grown."""
THINNEST = 3
LEGIBLE, PLAIN = 0.75, 0.9
"""Mean confidences: the least of a line that is kept, and that at which the other way up is not tried."""
UPRIGHT = 1.5
"""A line this much higher than wide is taken to run downwards."""
WIDEST_LINE, WIDEST_IN_ALL = 3_200, 150_000
"""At LINE_HEIGHT. The second is more than a closely printed page, and bounds the time for one picture."""


class Line(NamedTuple):
    text: str
    box: Box


class Reader:
    """Any number of threads may call it at once."""

    def __init__(self, folder: Path) -> None:
        self._detector, self._recogniser = session(folder / DETECTOR), session(folder / RECOGNISER)
        listed = self._recogniser.get_modelmeta().custom_metadata_map["character"]
        self._characters = ["", *listed.splitlines(), " "]

    def read(self, pixels: Pixels) -> list[Line]:
        """From the top down."""
        bgr = np.ascontiguousarray(pixels[..., ::-1])
        size = np.array(pixels.shape[1::-1])
        lines, budget = [], WIDEST_IN_ALL
        for corners in sorted(self._find(bgr), key=cv2.contourArea, reverse=True):
            strip = _straightened(bgr, corners)
            text, confidence = self._recognise(strip)
            if confidence < PLAIN:
                budget -= strip.shape[1]
                text, confidence = max((text, confidence), self._recognise(strip[::-1, ::-1]), key=lambda each: each[1])
            if confidence >= LEGIBLE and _holds_a_word(text):
                x0, y0, x1, y1 = np.clip([corners.min(0) / size, corners.max(0) / size], 0, 1).ravel().tolist()
                lines.append(Line(text, (round(x0, 4), round(y0, 4), round(x1, 4), round(y1, 4))))
            if (budget := budget - strip.shape[1]) < 0:
                break
        return sorted(lines, key=lambda line: (line.box[1], line.box[0]))

    def _find(self, bgr: Pixels) -> list[Corners]:
        if _is_like_a_page(bgr):
            return self._detect(bgr, CLOSE_LOOK)[0]
        found, small = self._detect(bgr, GLANCE)
        return self._detect(bgr, CLOSE_LOOK)[0] if small and bgr.shape[0] * bgr.shape[1] > GLANCE else found

    def _detect(self, bgr: Pixels, most_pixels: int) -> tuple[list[Corners], bool]:
        """The lines, and whether some are small enough for others to have been missed."""
        size = np.array(bgr.shape[1::-1], np.float32)
        shown = np.maximum(np.rint(size * min(1, (most_pixels / float(size.prod())) ** 0.5) / STRIDE), 1) * STRIDE
        core = _run(self._detector, cv2.resize(bgr, shown.astype(int).tolist(), interpolation=cv2.INTER_AREA))[0]
        marked = cv2.dilate((core > MARKED).astype(np.uint8), np.ones((2, 2), np.uint8))
        found, small = [], False
        for contour in cv2.findContours(marked, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
            middle, (width, height), angle = cv2.minAreaRect(contour)
            if min(width, height) >= THINNEST and _mean_within(core, contour) >= CORE:
                small |= min(width, height) < SMALL_CORE
                margin = GROWTH * width * height / (width + height)
                corners = cv2.boxPoints((middle, (width + margin, height + margin), angle))
                found.append(_from_top_left((corners + 0.5) * size / shown))
        return found, small

    def _recognise(self, strip: Pixels) -> tuple[str, float]:
        chances = _run(self._recogniser, strip)
        best = chances.argmax(axis=1)
        steps = np.flatnonzero((best != 0) & (np.diff(best, prepend=0) != 0))
        text = "".join(self._characters[number] for number in best[steps]).strip()
        return text, float(chances[steps, best[steps]].mean()) if text else 0.0


def reader(directory: Path) -> Reader:
    return _load_reader(directory, tuple(get_file_signature(directory / name) for name in (DETECTOR, RECOGNISER)))


@lru_cache(1)
def _load_reader(directory: Path, _file_signatures: object) -> Reader:
    try:
        return Reader(directory)
    except Exception as error:  # ONNX Runtime's errors derive directly from Exception.
        raise Unavailable(
            f"text in pictures cannot be read: the models in {directory} are damaged ({error}); replace or delete them"
        ) from error


def _run(network: Any, bgr: Pixels) -> NDArray[np.float32]:
    planes = bgr.transpose(2, 0, 1)[None].astype(np.float32, order="C") / 127.5 - 1
    return network.run(None, {network.get_inputs()[0].name: planes})[0][0]


def _is_like_a_page(bgr: Pixels) -> bool:
    """Close small print blurs into grey at a glance, and has to be told by its plain ground and many sharp edges."""
    grey = cv2.cvtColor(bgr, cv2.COLOR_BGR2GRAY)[::2].astype(np.int16)
    ground = np.abs(grey - np.median(grey[:, ::4])) < SHARP / 2
    return bool(ground.mean() > GROUND and np.mean(np.abs(np.diff(grey, axis=1)) > SHARP) > EDGES)


def _mean_within(values: NDArray[np.float32], contour: NDArray[Any]) -> float:
    x, y, width, height = cv2.boundingRect(contour)
    inside = np.zeros((height, width), np.uint8)
    cv2.fillPoly(inside, [contour], 1, offset=(-x, -y))
    return float(values[y : y + height, x : x + width][inside > 0].mean())


def _from_top_left(corners: Corners) -> Corners:
    """The corners come clockwise. The top is the side that runs most nearly to the right, or else down a tall line."""
    sides = np.roll(corners, -1, axis=0) - corners
    lengths = np.linalg.norm(sides, axis=1)
    top = int(np.argmax(sides[:, 0] / lengths))
    return np.roll(corners, -top - int(lengths[top - 1] >= UPRIGHT * lengths[top]), axis=0)


def _straightened(bgr: Pixels, corners: Corners) -> Pixels:
    width, height = (max(round(float(np.linalg.norm(corners[end] - corners[0]))), 1) for end in (1, 3))
    upright = np.array([[0, 0], [width, 0], [width, height]], np.float32)
    warp = cv2.getAffineTransform(corners[:3].astype(np.float32), upright)
    strip = cv2.warpAffine(bgr, warp, (width, height), flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)
    wide = int(np.clip(round(width * LINE_HEIGHT / height), LINE_HEIGHT // 2, WIDEST_LINE))
    return cv2.resize(
        strip, (wide, LINE_HEIGHT), interpolation=cv2.INTER_AREA if height > LINE_HEIGHT else cv2.INTER_LINEAR
    )


def _holds_a_word(text: str) -> bool:
    """Any window is some single character."""
    return sum(map(str.isalnum, text)) > 1
