"""Drawn figures, and a way to rank them."""

import numpy as np
from PIL import Image, ImageDraw

from inkling_color.mode import MODE
from inkling_runtime.modes import Query, WorkingCopy
from inkling_runtime.modes.blocks import indexed

METHODS = {method.name: method for method in MODE.methods}
SKY, GRASS, RED, SAND, CLEAR = "#6fa3dc", "#55842f", "#c8281e", "#d8c08a", (0, 0, 0, 0)
TOP, BOTTOM = (0, 0, 1, 0.5), (0, 0.5, 1, 1)


def figure(*patches, on=CLEAR, size=(200, 160)):
    """RGBA, from (box in fractions, colour) pairs."""
    picture = Image.new("RGBA", size, on)
    for box, color in patches:
        ImageDraw.Draw(picture).rectangle(list(np.multiply(box, size * 2) - [0, 0, 1, 1]), fill=color)
    return np.array(picture)


def grainy(pixels):
    """With the texture that marks a photo."""
    noisy = pixels.copy()
    noisy[..., :3] = (pixels[..., :3] + np.random.default_rng(0).normal(0, 9, (*pixels.shape[:2], 3))).clip(0, 255)
    return noisy


def query(image=None, **clue):
    return Query(encoder=None, image=image, **clue)


def stored(name, pictures):
    extract = METHODS[name].descriptor.extract
    return [extract(WorkingCopy(np.ascontiguousarray(picture[..., :3]), None)) for picture in pictures]


def block(name, pictures):
    return indexed(METHODS[name].descriptor, stored(name, pictures))


def prepare(name, clue, **options):
    return METHODS[name].prepare(clue, METHODS[name].options(**options))


def scores(name, clue, pictures, **options):
    """The method's last word on each picture."""
    method, arguments = METHODS[name], (prepare(name, clue, **options), block(name, pictures))
    return method.refine(*arguments).values if method.refine else method.scan(*arguments)


def good(name, clue, pictures):
    return (scores(name, clue, pictures) > METHODS[name].evidence.threshold).tolist()
