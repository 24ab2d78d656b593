"""A library of six subjects whose embeddings are made up, so that the right answers are known and no model runs."""

import shutil
from contextlib import contextmanager
from functools import cache
from tempfile import TemporaryDirectory

import numpy as np
from PIL import Image
from sqlalchemy import select

from inkling.keywords import EditKeywords
from inkling.library import ListPictures
from inkling_runtime.catalog.schema import descriptors, pictures
from inkling_runtime.modes.encoded import EMBEDDING
from inkling_runtime.packing import pack
from inkling_runtime.wiring import Settings, connect
from inkling_vision import vectors
from tests.support import index, paths, random_pictures

SUBJECTS, EACH = "abcdef", 8
"""Picture "c3" is the fourth of the third subject."""


def embeddings(subjects, each, seed=0):
    """A cosine of 0.5 between subjects, as the encoder gives, and a clear 0.87 within one."""
    random = np.random.default_rng(seed)
    common, themes, own = (vectors.unit(random.normal(size=(n, 768))) for n in (1, subjects, subjects * each))
    return vectors.unit(0.5**0.5 * common + 0.37**0.5 * np.repeat(themes, each, axis=0) + 0.13**0.5 * own)


def names(*subjects):
    return {f"{subject}{number}" for subject in subjects for number in range(EACH)}


def stems(results):
    return [path.removesuffix(".png") for path in paths(results)]


def good(results):
    return set(stems(results)[: results.good])


class Library:
    def __init__(self, runtime):
        self.runtime, self.ask = runtime, runtime.ask
        self.ids = {each.path.removesuffix(".png"): each.id for each in self.ask(ListPictures(limit=100)).pictures}

    def edit(self, pictures, **changes):
        return self.ask(EditKeywords(pictures=[self.ids[name] for name in pictures.split()], **changes))

    def tag(self, text, pictures, **fields):
        return self.edit(pictures, add=[{"text": text, **fields}])

    def marks(self, accepted="", rejected="", weight=1, aspect=None):
        signed = [(name, weight) for name in accepted.split()] + [(name, -weight) for name in rejected.split()]
        return [{"image": {"id": self.ids[name]}, "weight": weight, "aspect": aspect} for name, weight in signed]


@cache
def _original():
    folder = TemporaryDirectory()
    settings = Settings(data=f"{folder.name}/data", model=f"{folder.name}/no-model")
    photos = random_pictures(settings.data.parent / "photos", range(len(SUBJECTS) * EACH))
    ordered = sorted(names(*SUBJECTS))
    for number, name in enumerate(ordered):
        (photos / f"{number}.png").rename(photos / f"{name}.png")
    with connect(settings) as runtime:
        index(runtime, photos)
        ids = Library(runtime).ids
        with runtime.resources.catalog.change() as change:
            for name, embedding in zip(ordered, embeddings(len(SUBJECTS), EACH), strict=True):
                parts = pack(dict(zip(("codes", "scale"), vectors.quantise(embedding), strict=True)))
                where = {
                    "picture": change.db.scalar(select(pictures.c.row).filter_by(id=ids[name])),
                    "key": EMBEDDING.key,
                }
                change.db.execute(descriptors.insert().values(**where, revision=change.revision, parts=parts))
    return folder, settings


def photos():
    return _original()[1].data.parent / "photos"


@contextmanager
def opened(settings):
    """A copy, at the settings' data folder."""
    if not settings.data.exists():
        shutil.copytree(_original()[1].data, settings.data)
    with connect(settings) as runtime:
        yield Library(runtime)


def figure(colour, box, ground="white"):
    image = Image.new("RGB", (48, 48), ground)
    image.paste(colour, box)
    return image
