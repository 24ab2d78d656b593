"""Telling a line drawing from a photo."""

import cv2
import numpy as np
from numpy.typing import NDArray

SAMPLE_SIDE = 192
LIGHT_SIDE = 24
PAPER_SHARE = 0.7
PAPER_LEVELS = 9
"""How far paper, without its grain and lines, may differ from the paper around it."""
SHADING, STAINING = 90, 24
"""Levels by which the paper's brightness and its tint may change across the sheet."""


def is_line_drawing(pixels: NDArray[np.uint8]) -> bool:
    """Whether most of an RGB picture is paper: of any one colour, though grainy, hatched or unevenly lit."""
    sample = cv2.resize(pixels, (SAMPLE_SIDE, SAMPLE_SIDE), interpolation=cv2.INTER_NEAREST)
    paper = cv2.medianBlur(cv2.medianBlur(sample, 5), 5)
    light = cv2.medianBlur(cv2.resize(paper, (LIGHT_SIDE, LIGHT_SIDE), interpolation=cv2.INTER_NEAREST), 7)
    red, green, blue = light.reshape(-1, 3).T.astype(np.int16)
    low, high = np.percentile([green, red - green, blue - green], [5, 95], axis=1)
    if (high - low > [SHADING, STAINING, STAINING]).any():
        return False
    uneven = cv2.absdiff(paper, cv2.resize(light, (SAMPLE_SIDE, SAMPLE_SIDE))).max(axis=2)
    return bool((uneven <= PAPER_LEVELS).mean() >= PAPER_SHARE)
