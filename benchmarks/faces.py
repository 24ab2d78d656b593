"""Face search: `python -m benchmarks.faces URL TASK [METHOD...]`.

It measures the ranking, and how well `good` marks off the person. A query that is refused counts as a miss.
"""

import base64
import io
import statistics
import urllib.error
from pathlib import Path
from typing import Any

import click
import numpy as np
from PIL import Image

from benchmarks import tasks

COVERS = {"eyes": (0.35, 0.55), "mouth": (0.66, 1.0)}
"""A black band across a tight crop, from and to these parts of its height."""


def covered(image: dict[str, str], part: str) -> dict[str, str]:
    pixels = np.array(Image.open(io.BytesIO(base64.b64decode(image["data"]))).convert("RGB"))
    top, bottom = (int(edge * len(pixels)) for edge in COVERS[part])
    pixels[top:bottom] = 0
    Image.fromarray(pixels).save(file := io.BytesIO(), "PNG")
    return {"data": base64.b64encode(file.getvalue()).decode()}


@click.command(help=__doc__)
@click.argument("url")
@click.argument("task", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.argument("methods", nargs=-1)
@click.option("--cover", type=click.Choice(list(COVERS)), help="Cover this part of each query.")
def main(url: str, task: Path, methods: tuple[str, ...], cover: str | None) -> None:
    for method in methods or [None]:
        rows = []
        for case in tasks.read(task):
            (stage,) = case["stages"]
            stage["image"] = covered(stage["image"], cover) if cover else stage["image"]
            try:
                results = tasks.search(url, [stage], method, limit=200)[0]
            except urllib.error.HTTPError as error:
                if error.code not in (400, 422):
                    raise
                results = {"hits": [], "good": 0}
            rows.append(measures(case, results))
        top1, precision, right, good, relevant = map(statistics.fmean, zip(*rows, strict=True))
        click.echo(
            f"{method or 'default':10} top1 {top1:.3f}  map {precision:.3f}  "
            f"good: precision {right / (good or 1):.2f}, recall {right / relevant:.2f}"
        )


def measures(case: dict[str, Any], results: dict[str, Any]) -> tuple[float, ...]:
    def judged(hits: list[dict[str, Any]]) -> list[bool]:
        return [path in case["relevant"] for hit in hits for path in hit["paths"] if path not in case.get("ignore", [])]

    ranks, good = np.flatnonzero(judged(results["hits"])) + 1, judged(results["hits"][: results["good"]])
    precision = (np.arange(1, len(ranks) + 1) / ranks).sum() / len(case["relevant"])
    return 1 in ranks, precision, sum(good), len(good), len(case["relevant"])


if __name__ == "__main__":
    main()
