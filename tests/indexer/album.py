"""A folder of made-up photos with a library on it."""

import io
import os
import time

import numpy as np
import pytest
import tifffile
from PIL import Image, ImageDraw
from sqlalchemy import select

from inkling.indexing import GetJob
from inkling.library import Annotate, GetPicture, GetStatus, ListPictures, ListSkipped
from inkling_indexer import copies
from inkling_runtime.bus.local import LocalBus
from inkling_runtime.catalog import schema
from inkling_runtime.catalog.queries import PLACES
from inkling_runtime.modes.messages import Extract
from inkling_runtime.wiring import connect
from tests.support import index


def scene(seed, size=(240, 180)):
    random = np.random.default_rng(seed)
    image = Image.new("RGB", size, "grey")
    for _ in range(60):
        x, y, width, height = random.random(4) * (*size, size[0] / 5, size[1] / 5)
        ImageDraw.Draw(image).rectangle((x, y, x + width, y + height), fill=tuple(random.integers(0, 256, 3).tolist()))
    return image


def jpeg(image, **options):
    file = io.BytesIO()
    (scene(image) if isinstance(image, int) else image).save(file, "JPEG", **{"quality": 92} | options)
    return file.getvalue()


def raw(seed):
    """A DNG with a preview of the scene."""
    pytest.importorskip("rawpy")
    pixels = np.asarray(scene(seed))
    rows, columns = np.indices(pixels.shape[:2])
    mosaic = pixels[rows, columns, rows % 2 + columns % 2].astype(np.uint16) * 257
    file = io.BytesIO()
    with tifffile.TiffWriter(file) as writer:
        camera = [(50706, "B", 4, (1, 4, 0, 0)), (50708, "s", 0, "Test camera")]
        writer.write(pixels, compression="jpeg", subfiletype=1, subifds=1, extratags=camera)
        writer.write(mosaic, photometric="cfa", extratags=[(33421, "H", 2, (2, 2)), (33422, "B", 4, (0, 1, 1, 2))])
    return file.getvalue()


def tiff(*seeds):
    file = io.BytesIO()
    scene(seeds[0]).save(file, "TIFF", save_all=True, append_images=[scene(seed) for seed in seeds[1:]])
    return file.getvalue()


def xmp(title="", *keywords):
    items = "".join(f"<rdf:li>{keyword}</rdf:li>" for keyword in keywords)
    return (
        '<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">'
        '<rdf:Description xmlns:dc="http://purl.org/dc/elements/1.1/">'
        f"<dc:title><rdf:Alt><rdf:li>{title}</rdf:li></rdf:Alt></dc:title>"
        f"<dc:subject><rdf:Bag>{items}</rdf:Bag></dc:subject></rdf:Description></rdf:RDF></x:xmpmeta>"
    ).encode()


def eventually(check):
    give_up = time.monotonic() + 60
    while not (result := check()):
        assert time.monotonic() < give_up
        time.sleep(0.05)
    return result


def finished(runtime, request):
    job = runtime.ask(request)
    return eventually(lambda: (now := runtime.ask(GetJob(job=job.id))).finished and now)


class Album:
    def __init__(self, runtime, folder):
        self.runtime, self.ask, self.folder = runtime, runtime.ask, folder
        self.catalog = runtime.resources.catalog
        self.decodes, self.extractions = [], []
        folder.mkdir(exist_ok=True)

    def put(self, name, content):
        """Bytes, or the seed of a JPEG."""
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(jpeg(content) if isinstance(content, int) else content)
        return path

    def index(self, *folders, **fields):
        self.decodes.clear()
        self.extractions.clear()
        return index(self.runtime, *(folders or [self.folder]), **fields)

    def pictures(self, collection="default"):
        return self.ask(ListPictures(collection=collection, limit=1000)).pictures

    def ids(self, collection="default"):
        return {path: picture.id for picture in self.pictures(collection) for path in picture.paths}

    def skipped(self):
        return {file.path: file.cause for file in self.ask(ListSkipped()).files}

    def roots(self):
        [collection] = self.ask(GetStatus()).collections
        return {os.path.relpath(root.path, self.folder.parent): root.online for root in collection.roots}

    def annotate(self, path, note):
        return self.ask(Annotate(picture=self.ids()[path], note=note)).id

    def words(self, path, source="user"):
        detail = self.ask(GetPicture(picture=self.ids()[path]))
        return [note.text for note in detail.annotations if note.source == source]

    def column(self, column):
        with self.catalog.read() as db:
            return sorted(db.scalars(select(column)))


@pytest.fixture
def album(settings, database, tmp_path, monkeypatch):
    with connect(settings.model_copy(update={"database": database, "threads": 2})) as runtime:
        album = Album(runtime, tmp_path / "photos")
        decode, send = copies.decode, LocalBus.send

        def counted_decode(stream, **options):
            album.decodes.append(stream)
            return decode(stream, **options)

        def counted_send(bus, request, to=None):
            if isinstance(request, Extract):
                album.extractions += request.keys
            return send(bus, request, to)

        monkeypatch.setattr(copies, "decode", counted_decode)
        monkeypatch.setattr(LocalBus, "send", counted_send)
        yield album


def dump(catalog):
    """All that the catalog holds, but for row numbers and revisions."""
    pictures, files = schema.pictures, schema.files
    queries = [
        select(*list(pictures.c)[1:]),
        select(*list(files.c)[2:]),
        select(pictures.c.id, files.c.path, schema.appearances.c.page).select_from(PLACES.join(pictures)),
        *(
            select(pictures.c.id, *(table.c[name] for name in names)).join_from(pictures, table)
            for table, names in [
                (schema.thumbnails, ["jpeg"]),
                (schema.contents, ["digest", "page", "format", "pages"]),
                (schema.descriptors, ["key", "parts"]),
                (schema.annotations, ["source", "field", "text"]),
            ]
        ),
    ]
    with catalog.read() as db:
        return [sorted(map(tuple, db.execute(query)), key=repr) for query in queries]
