"""`spot` over generated drawings, against its exhaustive search: `python -m benchmarks.spot FOLDER`.

The drawings and their library are made in FOLDER on the first run, and kept.
"""

import json
import time
from pathlib import Path
from typing import Any

import click
import numpy as np
from PIL import Image

from inkling_runtime.wiring import Runtime, Settings, connect
from tests.shape import drawings
from tests.shape.figures import overlap
from tests.support import index, inline, search

FIRST = 10_000
"""Lower numbers are for tests, and for setting constants."""
PAGE = 200

Boxes = dict[str, list[Any]]


def generate(folder: Path, count: int) -> dict[str, Boxes]:
    """Each drawing's marks, by its path."""
    (folder / "drawings").mkdir(parents=True, exist_ok=True)
    record = folder / "marks.json"
    marks = json.loads(record.read_text()) if record.exists() else {}
    for number in range(FIRST + len(marks), FIRST + count):
        pixels, marks[f"{number}.jpg"] = drawings.drawing(number)
        Image.fromarray(pixels[..., 0]).save(folder / "drawings" / f"{number}.jpg", quality=85)
    record.write_text(json.dumps(marks))
    return marks


def spotted(runtime: Runtime, image: dict[str, str], **options: bool) -> tuple[Boxes, str]:
    """The boxes in each drawing, and how long the search took."""
    stage = {"mode": "shape", "method": "spot", "image": image, "options": options}
    wall, processor = time.perf_counter(), time.process_time()
    page = search(runtime, stage, limit=PAGE).hits
    took = f"{time.perf_counter() - wall:.1f} s ({time.process_time() - processor:.1f} core-s)"
    found: Boxes = {}
    while boxed := {hit.path: hit.boxes for hit in page if hit.boxes}:
        found |= boxed
        page = search(runtime, stage, limit=PAGE, offset=len(found)).hits
    return found, took


def shared(some: Boxes, others: Boxes) -> int:
    return sum(any(overlap(box, each) >= 0.5 for each in others.get(path, [])) for path in some for box in some[path])


@click.command(help=__doc__)
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path))
@click.argument("names", nargs=-1, type=click.Choice(list(drawings.MARKS)))
@click.option("--count", default=5_000, help="How many drawings.")
@click.option("--exhaustive/--no-exhaustive", default=True, help="Also run the exhaustive search.")
def main(folder: Path, names: tuple[str, ...], count: int, exhaustive: bool) -> None:
    marks = generate(folder, count)
    with connect(Settings(data=folder / "data", database=None, model=str(folder / "no-model"))) as runtime:
        index(runtime, folder / "drawings")
        search(runtime, {"mode": "shape", "method": "spot", "image": inline(Image.fromarray(drawings.query("star")))})
        for name in names or ("anchor", "jug"):
            image = inline(Image.fromarray(drawings.query(name, wobble=0.015, rng=np.random.default_rng(1))))
            truth = {path: its.get(name, []) for path, its in marks.items()}
            found, took = spotted(runtime, image)
            f1 = 2 * shared(truth, found) / sum(map(len, [*truth.values(), *found.values()]))
            click.echo(f"{name}: {len(marks):,} drawings in {took}, box F1 {f1:.3f}")
            if exhaustive:
                every, took = spotted(runtime, image, exhaustive=True)
                hits = sum(map(len, every.values()))
                click.echo(
                    f"  exhaustive: {took}; {shared(every, found) / max(hits, 1):.1%} of its {hits} boxes are kept"
                )


if __name__ == "__main__":
    main()
