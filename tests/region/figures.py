"""Drawn scenes, and the methods run on them without a library."""

import numpy as np

from inkling_region.adcs import ADCS, REGIONS
from inkling_region.placement import Placement
from inkling_runtime.modes import Query, WorkingCopy, blocks

HEIGHT, WIDTH = 72, 96
SKY, GRASS, RED, GREY = (110, 160, 230), (60, 130, 50), (210, 30, 40), (128, 128, 128)
LAVENDER = [(140, 100, 200), (70, 120, 60)]
LEFT, RIGHT = (0.125, 0.25, 0.375, 0.75), (0.625, 0.25, 0.875, 0.75)
TOP = (0, 0, 1, 0.5)


def scene(*patches, on=GREY):
    """Each patch is a box, and a colour or a list of colours to speckle it with."""
    pixels, random = np.empty((HEIGHT, WIDTH, 3), np.uint8), np.random.default_rng(0)
    for box, colours in (((0, 0, 1, 1), on), *patches):
        left, top, right, bottom = np.rint(np.multiply(box, [WIDTH, HEIGHT] * 2)).astype(int)
        pixels[top:bottom, left:right] = random.choice(np.reshape(colours, (-1, 3)), (bottom - top, right - left))
    return pixels


def query(pixels, box=None, **fields):
    if pixels.shape[2] == 3:
        pixels = np.dstack([pixels, np.full(pixels.shape[:2], 255, np.uint8)])
    whole = Query(encoder=None, image=pixels, **fields)
    return whole.within(box) if box else whole


def described(pictures):
    return blocks.stacked([REGIONS.extract(WorkingCopy(pixels, None)) for pixels in pictures], REGIONS.listed)


def matches(clue, pictures, **options):
    return ADCS.scan(ADCS.prepare(clue, Placement(**options)), described(pictures))
