"""Pictures as they arrive from a phone."""

import io

import numpy as np
from PIL import Image, ImageDraw, ImageFilter


def jpeg(image, quality=80):
    file = io.BytesIO()
    image.convert("RGB").save(file, "JPEG", quality=quality)
    return file.getvalue()


def photographed(drawing, seed=0):
    """In pencil on a sheet under a lamp, with a shadow across it, and a strip of table."""
    rng = np.random.default_rng(seed)
    lines = np.asarray(drawing.convert("L").resize((800, 800)).filter(ImageFilter.GaussianBlur(1)), float) / 255
    y, x = np.mgrid[0:1:800j, 0:1:800j]
    slope = rng.uniform(-1, 1)
    light = (0.95 - rng.uniform(0, 0.25) * x) * (1 - rng.uniform(0, 0.3) / (1 + np.exp(40 * (0.7 - y - slope * x / 3))))
    paper = (1 - rng.uniform(0.35, 0.7) * (1 - lines)) * light
    pixels = paper[..., None] * [250, rng.uniform(230, 250), rng.uniform(195, 250)]
    pixels[x + y / 20 < rng.uniform(0, 0.09)] = 110, 70, 40
    return jpeg(Image.fromarray((pixels + rng.normal(0, 3, pixels.shape)).clip(0, 255).astype(np.uint8)))


def landscape():
    image = Image.new("RGB", (640, 480), "white")
    draw = ImageDraw.Draw(image)
    draw.rectangle((0, 0, 640, 180), "skyblue")
    draw.line((0, 420, 300, 380, 640, 440), "green", 90)
    draw.ellipse((420, 60, 560, 200), "orange")
    return image
