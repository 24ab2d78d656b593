"""Made-up pictures that are rich in points, and views of them."""

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from tests.support import inline

WIDTH, HEIGHT = 256, 192
SQUARE = np.float32([[0, 0], [1, 0], [1, 1], [0, 1]])


def scene(number, width=WIDTH, height=HEIGHT):
    """Overlapping triangles of all sizes and colours."""
    rng = np.random.default_rng(number)
    pixels = np.full((height, width, 3), 128, np.uint8)
    for size in np.geomspace(60, 6, width * height // 150):
        corners = rng.uniform(0, (width, height)) + rng.uniform(-size, size, (3, 2))
        cv2.fillPoly(pixels, [corners.astype(np.int32)], rng.integers(0, 256, 3).tolist(), cv2.LINE_AA)
    return pixels


def page(number):
    """Made-up words, in the one typeface that all pages share."""
    rng = np.random.default_rng(number)
    words = ["".join(rng.choice(list("etaoinshrdlucmp"), length)) for length in rng.integers(2, 8, 100)]
    image = Image.new("RGB", (320, 240), "white")
    for top in range(4, 240, 20):
        ImageDraw.Draw(image).text((4, top), " ".join(rng.choice(words, 14)), "black", ImageFont.load_default(14))
    return np.array(image)


def crop(pixels, middle=(0.5, 0.5), side=90, degrees=0, zoom=1.0):
    """A square, and the box around where it was."""
    turn, frame = np.radians(degrees), pixels.shape[1::-1]
    turning = [[np.cos(turn), np.sin(turn)], [-np.sin(turn), np.cos(turn)]]
    corners = np.multiply(middle, frame) + side * (SQUARE - 0.5) @ turning
    size = round(side * zoom)
    onto = cv2.getPerspectiveTransform(np.float32(corners), SQUARE * size)
    box = np.concatenate([corners.min(axis=0) / frame, corners.max(axis=0) / frame])
    return cv2.warpPerspective(pixels, onto, (size, size), flags=cv2.INTER_CUBIC), box


def laid_on(ground, pixels, corners):
    onto = cv2.getPerspectiveTransform(SQUARE * np.float32(pixels.shape[1::-1]), np.float32(corners))
    return cv2.warpPerspective(pixels, onto, ground.shape[1::-1], ground.copy(), borderMode=cv2.BORDER_TRANSPARENT)


def next_shot(pixels):
    """The same scene from a step aside, in which some things have moved."""
    y, x = np.indices(pixels.shape[:2], np.float32)
    return cv2.remap(
        pixels, x + 6 + 2 * np.sin(y / 7), y + 2 * np.sin(x / 7), cv2.INTER_CUBIC, None, cv2.BORDER_REFLECT
    )


def stage(pixels, **fields):
    return {"mode": "keypoint", "image": inline(Image.fromarray(pixels)), **fields}
