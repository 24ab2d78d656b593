"""A library whose pictures have the names and words that a test gives them."""

from sqlalchemy import select

from inkling_runtime.catalog.schema import annotations, appearances, files
from tests.support import index, paths, random_pictures, search


def named(runtime, folder, names, others=8):
    """Pictures with these names, and `others` that are only numbered."""
    random_pictures(folder, range(len(names) + others))
    for number, name in enumerate(names):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / f"{number}.png").rename(folder / f"{name}.png")
    index(runtime, folder)


def say(runtime, name, field, *texts, source="user", **columns):
    """Replace the picture's annotations in that field."""
    with runtime.resources.catalog.change() as change:
        place = (
            select(appearances.c.picture).join(files).where(files.c.path.in_([name.encode(), f"{name}.png".encode()]))
        )
        row = change.db.execute(place.limit(1)).scalar_one()
        change.db.execute(annotations.delete().filter_by(picture=row, source=source, field=field))
        for text in texts:
            change.db.execute(
                annotations.insert().values(picture=row, source=source, field=field, text=text, **columns)
            )
        change.touch([row])


def ask(runtime, method, text, **fields):
    return search(runtime, {"mode": "text", "method": method, "text": text}, **fields)


def good(runtime, method, text, **fields):
    """The names of the good hits, in order."""
    results = ask(runtime, method, text, **fields)
    return [path.removesuffix(".png") for path in paths(results)[: results.good]]


def lifted(runtime, method, text):
    """The names of the pictures that score anything, in order."""
    return [hit.path.removesuffix(".png") for hit in ask(runtime, method, text).hits if hit.score > 0]
