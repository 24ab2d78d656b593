"""Pictures for these tests."""

import numpy as np
from PIL import Image, ImageDraw
from skimage import data

from inkling_runtime.modes import WorkingCopy, blocks


def photo(name, side=300):
    image = Image.fromarray(getattr(data, name)()).convert("RGB")
    image.thumbnail((side, side))
    return image


def stripes(period, degrees=0, colours=("black", "white"), side=128):
    """Upright at 0 degrees."""
    y, x = np.indices((side, side))
    angle = np.radians(degrees)
    wave = 127.5 + 127.5 * np.sin(2 * np.pi * (x * np.cos(angle) + y * np.sin(angle)) / period)
    grounds = (Image.new("RGB", (side, side), colour) for colour in colours)
    return Image.composite(*grounds, Image.fromarray(wave.astype(np.uint8)))


def page(seed):
    """Lines of made-up words, in one layout."""
    random = np.random.default_rng(seed)
    image = Image.new("RGB", (340, 480), "white")
    for top in range(40, 440, 18):
        letters = "".join(random.choice(list("abcdeghilmnorstu    "), 46))
        ImageDraw.Draw(image).text((30, top), letters, "black", font_size=12)
    return image


def working_copy(image):
    return WorkingCopy(np.asarray(image), None)


def likenesses(comparison, example, *others):
    parts = [comparison.descriptor.extract(working_copy(image)) for image in (example, *others)]
    return comparison.likeness(parts[0], blocks.indexed(comparison.descriptor, parts[1:]))
