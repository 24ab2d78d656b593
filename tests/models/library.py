"""A small library that can be opened with different models."""

import shutil

from PIL import Image
from sqlalchemy import func, select

from inkling.library import GetStatus
from inkling_runtime.catalog.schema import descriptors, models
from inkling_runtime.wiring import Settings, connect
from inkling_vision.encoder import Encoder, prepared
from tests import support

PICTURE_COUNT = 12


class Library:
    def __init__(self, directory):
        self.directory = directory
        self.photos = support.random_pictures(directory / "photos", range(PICTURE_COUNT))
        self.upload = support.inline(Image.open(self.photos / "3.png"))

    def get_settings(self, model, **overrides):
        values = {"data": self.directory / "data", "cache": self.directory / "cache", "threads": 1}
        return Settings(model=str(self.directory / model), **values | overrides)

    def open(self, model, **overrides):
        return connect(self.get_settings(model, **overrides))

    def index(self, model, **overrides):
        with self.open(model, **overrides) as runtime:
            return index_photos(runtime, self.photos)

    def get_model_id(self, model):
        return Encoder(prepared(str(self.directory / model), self.directory / "cache" / "models")).model_id

    def delete_model(self, model):
        shutil.rmtree(prepared(str(self.directory / model), self.directory / "cache" / "models"))
        shutil.rmtree(self.directory / model)

    def delete_model_records(self):
        """Make the catalog look like one of the formats that did not record models."""
        with self.open("a") as runtime, runtime.resources.catalog.write() as db:
            db.execute(models.delete())

    def search(self, runtime, **fields):
        """Return the ranking and the scores for words, for an uploaded example, and for feedback."""
        stages = [
            {"mode": "text", "text": "kite", "method": "meaning"},
            {"mode": "example", "image": self.upload, "method": "embedding"},
            {"mode": "feedback", "examples": [{"image": self.upload}], "method": "theme"},
        ]
        results = [support.search(runtime, stage, **fields) for stage in stages]
        return [[(hit.path, hit.score) for hit in each.hits] for each in results]

    def search_fresh_library(self, model):
        """Return what `search` gives in a library that has only ever used `model`."""
        with self.open(model, data=self.directory / f"fresh-{model}") as runtime:
            index_photos(runtime, self.photos)
            return self.search(runtime)


def index_photos(runtime, photos, **fields):
    return support.index(runtime, photos, off=["text.ocr"], **fields)


def get_model_states(runtime, kind="encoder"):
    """Return each model's state and its count of indexed pictures, by name."""
    statuses = (model for model in runtime.ask(GetStatus()).models if model.kind == kind)
    return {model.name: (model.state, sum(model.indexed.values())) for model in statuses}


def get_searchable_count(runtime, mode="text"):
    return runtime.ask(GetStatus()).collections[0].searchable[mode]


def count_descriptors(runtime, name="embedding"):
    with runtime.resources.catalog.read() as db:
        return db.scalar(select(func.count()).where(descriptors.c.key.startswith(f"{name}-v")))
