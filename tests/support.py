"""Pictures and steps that many tests share."""

import base64
import io
import os
import time

import numpy as np
from PIL import Image, ImageDraw
from skimage import data

from inkling.indexing import GetJob, IndexFolders
from inkling.search import Search

FEW_MODES = ("text", "color")


def encoded(image):
    file = io.BytesIO()
    image.save(file, "PNG")
    return file.getvalue()


def inline(image):
    return {"data": base64.b64encode(encoded(image)).decode()}


def doodle():
    """A circle in the middle of the frame."""
    image = Image.new("RGB", (256, 256), "white")
    ImageDraw.Draw(image).ellipse((48, 48, 208, 208), outline="black", width=3)
    return image


def painting(colour="red"):
    image = Image.new("RGBA", (64, 64))
    ImageDraw.Draw(image).ellipse((12, 12, 52, 52), fill=colour)
    return image


def sample_photos(folder):
    """Eight photos whose names tell nothing, and four figures."""
    (folder / "figures").mkdir(parents=True)
    names = ("astronaut", "chelsea", "coffee", "rocket", "coins", "brick", "hubble_deep_field", "camera")
    for number, name in enumerate(names):
        Image.fromarray(getattr(data, name)()).save(folder / f"{number}.jpg")
    for colour in ("red", "blue"):
        for shape in ("ellipse", "rectangle"):
            image = Image.new("RGB", (256, 256), "#ddd")
            getattr(ImageDraw.Draw(image), shape)((48, 48, 208, 208), fill=colour)
            image.save(folder / "figures" / f"{colour[0]}{shape[0]}x.png")
    return folder


CAT, COFFEE, ROCKET, RED_DISC = "1.jpg", "2.jpg", "3.jpg", "figures/rex.png"


def random_pictures(folder, numbers):
    """Small, smooth and different, each made from its number."""
    folder.mkdir(parents=True, exist_ok=True)
    for number in numbers:
        cells = np.random.default_rng(number).integers(0, 256, (4, 4, 3), np.uint8)
        Image.fromarray(cells).resize((48, 48), Image.Resampling.BICUBIC).save(folder / f"{number}.png")
    return folder


def index(runtime, *folders, **fields):
    job = runtime.ask(IndexFolders(folders=[os.fsencode(folder) for folder in folders], **fields))
    while job.state not in ("done", "failed"):
        time.sleep(0.02)
        job = runtime.ask(GetJob(job=job.id))
    assert job.state == "done", job.error
    return job


def search(runtime, *stages, **fields):
    return runtime.ask(Search(stages=stages, **fields))


def paths(results):
    return [hit.path for hit in results.hits]
