"""The scratch libraries of a run, made from the user's folders. Those that take long to index are kept for the next."""

import json
import shutil
import sqlite3
from collections.abc import Sequence
from contextlib import closing, suppress
from itertools import islice
from pathlib import Path

import numpy as np
from PIL import Image
from sqlalchemy import select

from benchmarks import served, synthetic
from benchmarks.queries import PHRASES, THINGS
from inkling_runtime import registry
from inkling_runtime.catalog.queries import chunks
from inkling_runtime.catalog.schema import annotations, pictures
from inkling_runtime.wiring import Settings, connect
from inkling_text import rivals, words
from inkling_text.entries import OCR
from tests.shape import drawings

USUAL = 25_000
FEW_PHOTOS = 250
"""Indexed for every method, faces and OCR among them, which takes ten times as long as for the defaults."""
FEW_DRAWINGS = 10
"""Generated, so that `spot` has something to search."""
TAGGED = 1_000


def size(data: Path) -> int:
    with closing(sqlite3.connect(data / "catalog.sqlite3")) as db:
        return db.execute("SELECT count(DISTINCT picture) FROM appearances").fetchone()[0]


def disk(data: Path, pictures: int) -> dict[str, float]:
    """KB a picture."""
    indexes = sum(file.stat().st_size for file in (data / "indexes").rglob("*") if file.is_file())
    catalog = sum(file.stat().st_size for file in data.glob("catalog.sqlite3*"))
    return {"catalog": catalog / pictures / 1000, "indexes": indexes / pictures / 1000}


def real(scratch: Path, folders: Sequence[Path]) -> Path:
    """For the default modes, without OCR."""
    served.run(data := scratch / "real", "index", "--off", "text.ocr", *folders)
    return data


def with_every_method(scratch: Path, photos: Sequence[Path]) -> Path:
    if not (folder := scratch / "few-photos").exists():
        folder.mkdir()
        for number, photo in enumerate(photos[:FEW_PHOTOS]):
            shutil.copy(photo, folder / f"{number}.jpg")
        for number in range(FEW_DRAWINGS):
            Image.fromarray(drawings.drawing(number)[0][..., 0]).save(folder / f"drawing-{number}.jpg", quality=85)
    served.run(data := scratch / "every-method", "index", "--methods", "all,face", folder)
    return data


def copied(data: Path, to: Path) -> Path:
    shutil.rmtree(to, ignore_errors=True)
    return shutil.copytree(data, to)


def keep_only(data: Path, modes: Sequence[str]) -> None:
    """Drop other modes' descriptors, whose indexes a server would otherwise have to build."""
    keys = [each.key for mode in modes for each in registry.modes()[mode].load().extracts]
    with closing(sqlite3.connect(data / "catalog.sqlite3")) as db, db:
        db.execute("DELETE FROM descriptors WHERE key NOT IN (SELECT value FROM json_each(?))", [json.dumps(keys)])


def grown(data: Path, to: Path) -> Path:
    """A copy with at least the usual number of pictures."""
    if size(copied(data, to)) < USUAL:
        synthetic.grow(to, USUAL, synthetic.scanned())
    return to


def annotate(data: Path) -> None:
    """Give every picture three keywords and a caption of ten words, and a tenth a line of text, for timing methods.

    The words are drawn at random by Zipf's law, and those of the benchmarks' queries are the commonest.
    """
    rng = np.random.default_rng(0)
    asked = set(words.split(" ".join([*THINGS, *PHRASES]))) - words.FILLERS
    vocabulary = np.array(list(dict.fromkeys([*sorted(asked), *rng.permutation(rivals.vocabulary().words)])))
    odds = 1 / (np.arange(len(vocabulary)) + 20)
    with connect(Settings(data=data, database=None, broker=None)) as runtime:
        with runtime.resources.catalog.read() as db:
            rows = db.scalars(select(pictures.c.row).where(pictures.c.row.not_in(select(annotations.c.picture)))).all()
        for some in chunks(rows):
            drawn = iter(rng.choice(vocabulary, 18 * len(some), p=odds / odds.sum()).tolist())
            made = [
                {"picture": row, "source": source, "field": field, "text": " ".join(islice(drawn, length))}
                for row in some
                for source, field, length in [*[("user", "keyword", 1)] * 3, ("user", "caption", 10), (OCR, "line", 5)]
                if source != OCR or row % 10 == 0
            ]
            with runtime.resources.catalog.change() as change:
                change.db.execute(annotations.insert(), made)
                change.touch(some)


def give_words(server: served.Server, ids: Sequence[str]) -> None:
    """Made-up keywords and names, for the methods that read those."""
    for number, word in enumerate(THINGS):
        if some := ids[number : TAGGED : len(THINGS)]:
            server.call("POST", "/api/keywords/edit", {"pictures": some, "add": [{"text": word}]})
    names = list(THINGS)
    for id in ids:
        with suppress(served.Refused):  # it has no face, or several
            if names:
                server.call("PUT", f"/api/pictures/{id}/faces/name", {"name": names[-1]})
                names.pop()
