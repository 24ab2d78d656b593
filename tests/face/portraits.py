"""Faces from the pictures that scikit-image bundles: the astronaut, and strangers of 25 pixels."""

import numpy as np
from PIL import Image, ImageFilter, ImageOps
from skimage import data

ASTRONAUT_EYES = (203, 101), (246, 104)
STRANGERS = (0, 1, 2, 3, 6, 8, 10, 11)


def astronaut(turn=0, gamma=1.0, side=160):
    """Her head and shoulders, with the face in the middle."""
    head = Image.fromarray(data.astronaut()).rotate(turn, Image.Resampling.BICUBIC, center=(224, 116))
    head = head.crop((114, 6, 334, 226)).resize((side, side), Image.Resampling.LANCZOS)
    return head.point(lambda level: round(255 * (level / 255) ** gamma))


def stranger(number, side=160):
    levels = np.pad(data.lfw_subset()[number], 9, "edge")
    return Image.fromarray(np.uint8(levels * 255)).resize((side, side), Image.Resampling.BICUBIC).convert("RGB")


def side_by_side(*pictures):
    return Image.fromarray(np.hstack(pictures))


def covered(picture, top, bottom):
    pixels = np.array(picture)
    pixels[round(top * len(pixels)) : round(bottom * len(pixels))] = 0
    return Image.fromarray(pixels)


def drawn(picture):
    """By another rule than the product's own renderings."""
    grey = picture.convert("L")
    lines = np.array(ImageOps.autocontrast(grey.filter(ImageFilter.SMOOTH).filter(ImageFilter.CONTOUR), 1))
    return Image.fromarray(np.uint8(lines * (0.7 + 0.3 * np.array(grey) / 255))).convert("RGB")


HER = {"a.png", "b.png", "pair.png"}


def album(folder):
    folder.mkdir()
    astronaut().save(folder / "a.png")
    astronaut(8, 1.3, 140).save(folder / "b.png")
    side_by_side(stranger(STRANGERS[0]), astronaut(-5, 0.8)).save(folder / "pair.png")
    for number in STRANGERS:
        stranger(number, 120).save(folder / f"s{number}.png")
    Image.fromarray(data.coffee()).resize((150, 100)).save(folder / "cup.png")
    return folder
