"""How honest the text mode's `good` is, and how well it reads.

`good` changes the library that it is given, so give it a scratch copy.
"""

import statistics
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import click
import numpy as np
from PIL import Image, ImageDraw, ImageFont
from sqlalchemy import select

from inkling import limits
from inkling.search import Results, Search
from inkling_runtime.catalog import Catalog
from inkling_runtime.catalog.schema import appearances, collections, files, roots
from inkling_runtime.wiring import Runtime, Settings, connect
from inkling_text import rivals, words
from inkling_text.ocr import models, reader

FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)
ASIDE = "aside"
SMALL = {"1 of 20 match": (1, 19), "4 of 20 match": (4, 16), "10 of 20 match": (10, 10), "25 of 50 match": (25, 25)}
NONE_OF_20 = {"0 of 20 match": (0, 20)}


@click.group(help=__doc__)
def main() -> None:
    pass


def search(runtime: Runtime, text: str, method: str | None = None, **fields: object) -> Results:
    return runtime.ask(Search(stages=[{"mode": "text", "text": text, "method": method}], **fields))


@contextmanager
def set_aside(catalog: Catalog, paths: Sequence[str]) -> Iterator[None]:
    """Move files out of the default collection's one root into a collection of their own."""
    with catalog.write() as db:
        if not db.scalar(select(collections.c.id).filter_by(name=ASIDE)):
            made = db.scalar(collections.insert().values(name=ASIDE, methods=[]).returning(collections.c.id))
            db.execute(roots.insert().values(collection=made, kind="folder", path=b"/aside", exclude=[], online=False))
        home, away = db.scalars(select(roots.c.id).order_by(roots.c.id))
    chosen = files.c.path.in_([path.encode() for path in paths])

    def move(root: int) -> None:
        with catalog.change() as change:
            change.db.execute(files.update().where(chosen).values(root=root))
            change.touch(change.db.scalars(select(appearances.c.picture).join(files).where(chosen)))

    move(away)
    try:
        yield
    finally:
        move(home)


@main.command()
@click.argument("data", type=FOLDER)
@click.argument("labels", type=click.Path(exists=True, dir_okay=False, path_type=Path))
def good(data: Path, labels: Path) -> None:
    """Search for each class's name. LABELS has a path and a class on each line, with a tab between."""
    label = dict(line.split("\t") for line in labels.read_text().splitlines())
    rng, figures = np.random.default_rng(0), defaultdict(list)
    with connect(Settings(data=data)) as runtime:

        def judge(name: str, matches: int, collection: str = "default") -> float:
            """F1; where nothing matches, whether nothing was called good."""
            results = search(runtime, name, collection=collection, limit=min(4 * matches + 1, limits.HITS_PER_PAGE))
            right = sum(label[hit.path] == name for hit in results.hits[: results.good])
            return 2 * right / (results.good + matches) if matches else not results.good

        for name in sorted(set(label.values())):
            inside, outside = ([path for path in label if (label[path] == name) == side] for side in (True, False))
            figures["The whole library: F1"].append(judge(name, len(inside)))
            with set_aside(runtime.resources.catalog, inside):
                figures["Without the class: none good"].append(judge(name, 0))
            for title, (matches, others) in (SMALL | NONE_OF_20).items():
                drawn = [*rng.permutation(inside)[:matches], *rng.permutation(outside)[:others]]
                with set_aside(runtime.resources.catalog, drawn):
                    measure = "F1" if matches else "none good"
                    figures[f"{title}: {measure}"].append(judge(name, min(matches, len(inside)), ASIDE))
    for title, each in figures.items():
        click.echo(f"{title:30} {statistics.fmean(each):.3f}")


@main.command()
@click.argument("photos", type=FOLDER)
@click.option("--count", default=20, help="Photos for each size of type.")
def reading(photos: Path, count: int) -> None:
    """Enlarge photos to 1,024 pixels, and read them as they are and with a synthetic sign of two words."""
    read, rng = reader.reader(models.fetch(Settings())).read, np.random.default_rng(0)
    chosen = sorted(photos.iterdir())[-count:]
    for size in (0, 12, 16, 24, 48):
        right, seconds = [], []
        for file in chosen:
            photo = Image.open(file).convert("RGB")
            photo = photo.resize([side * 1024 // max(photo.size) for side in photo.size])
            said = rng.choice(rivals.vocabulary().words, 2).tolist() if size else []
            if size:
                draw, font = ImageDraw.Draw(photo), ImageFont.load_default(size)
                place = rng.integers(20, np.divide(photo.size, 3)).tolist()
                draw.rectangle(np.add(draw.textbbox(place, " ".join(said), font), [-5, -5, 5, 5]).tolist(), "#ddd")
                draw.text(place, " ".join(said), "#222", font)
            start = time.process_time()
            found = words.split(" ".join(line.text for line in read(np.asarray(photo))))
            seconds.append(time.process_time() - start)
            right += [word in found for word in said] or [not found]
        what = f"{size} px: words read exactly" if size else "No sign: nothing read"
        click.echo(f"{what:28} {statistics.fmean(right):.2f}  mean {statistics.fmean(seconds) * 1000:.0f} ms")


if __name__ == "__main__":
    main()
