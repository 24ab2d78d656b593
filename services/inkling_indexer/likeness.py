"""Whether two files that share a name show the same thing. Thumbnails are all that is left of the older one."""

from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from inkling.search import Box

CELL = 8
"""Thumbnail pixels. Averaging over a JPEG block removes the noise of encoding, and keeps a retouched spot."""
MEAN_DIFFERENCE = 2.0
PEAK_DIFFERENCE = 14.0
"""Of 255, between cells."""
MIN_TEXT_SHARPNESS_RATIO = 0.65
"""On synthetic signs, saving again at JPEG quality 50 kept 0.73 or more, and blurring legible text under 0.4."""
MIN_TEXT_SHARPNESS = 2.0
"""Gray levels. Below this, the ratio only measures encoding noise."""

PATTERN_SIDE = 48
CORRELATION = 0.6
FEATURES = 700
MATCHES = 15


@dataclass(frozen=True)
class Looks:
    width: int
    height: int
    thumbnail: bytes
    text_boxes: tuple[Box, ...] = ()
    """Where OCR has read text."""


def is_same(old: Looks, new: Looks) -> bool:
    """Whether they differ by no more than saving again does, so that the old descriptors still hold."""
    if (old.width, old.height) != (new.width, new.height):
        return False
    if old.thumbnail == new.thumbnail:
        return True
    old_pixels, new_pixels = _pixels(old), _pixels(new)
    return _agree(old_pixels, new_pixels) and not any(
        _is_text_blurred(old_pixels, new_pixels, box) for box in old.text_boxes
    )


def is_related(old: Looks, new: Looks) -> bool:
    """Whether one is an edit of the other: resized, turned, cropped, retouched or in other tones."""
    first, second = _pixels(old), _pixels(new)
    if _agree(first, second):
        return True
    first, second = cv2.cvtColor(first, cv2.COLOR_BGR2GRAY), cv2.cvtColor(second, cv2.COLOR_BGR2GRAY)
    return _correlation(first, second) >= CORRELATION or _matches(first, second) >= MATCHES


def _pixels(looks: Looks) -> Any:
    return cv2.imdecode(np.frombuffer(looks.thumbnail, np.uint8), cv2.IMREAD_COLOR)


def _shrunk(pixels: NDArray[Any], size: tuple[int, int]) -> NDArray[Any]:
    return cv2.resize(pixels.astype(np.float32), size, interpolation=cv2.INTER_AREA)


def _agree(first: NDArray[Any], second: NDArray[Any]) -> bool:
    height, width = first.shape[:2]
    cells = -(-width // CELL), -(-height // CELL)
    difference = np.abs(_shrunk(first, cells) - _shrunk(second, cells))
    return bool(difference.mean() <= MEAN_DIFFERENCE and difference.max() <= PEAK_DIFFERENCE)


def _is_text_blurred(old_pixels: NDArray[Any], new_pixels: NDArray[Any], box: Box) -> bool:
    """Blurring keeps the means that `_agree` compares, but the old thumbnail and text must not outlive a redaction."""
    old, new = _measure_sharpness(old_pixels, box), _measure_sharpness(new_pixels, box)
    return old >= MIN_TEXT_SHARPNESS and new < MIN_TEXT_SHARPNESS_RATIO * old


def _measure_sharpness(pixels: NDArray[Any], box: Box) -> float:
    """Return the mean magnitude of a high-pass filter within `box`, in gray levels."""
    height, width = pixels.shape[:2]
    left, top, right, bottom = (np.clip(box, 0, 1) * np.tile((width - 1, height - 1), 2)).round().astype(int)
    gray = cv2.cvtColor(pixels[top : bottom + 1, left : right + 1], cv2.COLOR_BGR2GRAY).astype(np.float32)
    return float(np.abs(gray - cv2.GaussianBlur(gray, (0, 0), 1.5)).mean())


def _correlation(first: NDArray[Any], second: NDArray[Any]) -> float:
    """The best over the eight orientations."""
    pattern, other = _pattern(first), _pattern(second)
    return max(float((pattern * np.rot90(side, turns)).sum()) for side in (other, other.T) for turns in range(4))


def _pattern(grey: NDArray[Any]) -> NDArray[Any]:
    """Detail without the broad layout, which any two landscapes share. No one strong edge counts for much."""
    small = _shrunk(grey, (PATTERN_SIDE, PATTERN_SIDE))
    detail = np.tanh((small - cv2.GaussianBlur(small, (0, 0), 2)) / 8)
    return detail / max(float(np.linalg.norm(detail)), 1)


def _matches(first: NDArray[Any], second: NDArray[Any]) -> int:
    """How many corners agree on one shift, turn and scale."""
    if min(*first.shape, *second.shape) < 64:  # ORB keeps 31 pixels from each border
        return 0
    orb = cv2.ORB.create(FEATURES, fastThreshold=10)
    (points, codes), (other_points, other_codes) = (orb.detectAndCompute(grey, None) for grey in (first, second))
    if min(len(points), len(other_points)) < MATCHES:
        return 0
    pairs = cv2.BFMatcher(cv2.NORM_HAMMING, crossCheck=True).match(codes, other_codes)
    if len(pairs) < MATCHES:
        return 0
    here = np.array([points[pair.queryIdx].pt for pair in pairs], np.float32)
    there = np.array([other_points[pair.trainIdx].pt for pair in pairs], np.float32)
    motion, inliers = cv2.estimateAffinePartial2D(here, there, ransacReprojThreshold=3)
    # Shrinking everything onto one spot also makes corners agree.
    return int(inliers.sum()) if motion is not None and 0.25 <= np.hypot(*motion[0, :2]) <= 4 else 0
