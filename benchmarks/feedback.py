"""What one round of marks gains: `python -m benchmarks.feedback DATA LABELS [METHOD]...`.

LABELS has a path, a tab and a class on each line. Pictures are taken as examples in turn, and a simulated user gives
the first hits a thumb up or down, by class. The measures are over the first 200 hits, without the marked pictures.
"""

import statistics
import time
from collections import Counter, defaultdict
from pathlib import Path
from typing import Any

import click

from inkling.library import ListPictures
from inkling.limits import HITS_PER_PAGE
from inkling.search import Results, Search
from inkling_runtime.wiring import Runtime, Settings, connect

DEPTH = 200


def classes(runtime: Runtime, labels: Path) -> dict[str, str]:
    """By picture id, in order of id, which is random."""
    by_path = dict(line.split("\t") for line in labels.read_text().splitlines())
    offsets = range(0, runtime.ask(ListPictures(limit=0)).total, HITS_PER_PAGE)
    pages = (runtime.ask(ListPictures(limit=HITS_PER_PAGE, offset=offset)) for offset in offsets)
    return dict(
        sorted((each.id, by_path[each.path]) for page in pages for each in page.pictures if each.path in by_path)
    )


def measures(results: Results, relevant: set[str], left_out: set[str]) -> tuple[float, float]:
    """Average precision, and the F1 of the good hits."""
    found = [hit.id for hit in results.hits if hit.id not in left_out][:DEPTH]
    ranks = [rank for rank, name in enumerate(found, 1) if name in relevant]
    good = {hit.id for hit in results.hits[: results.good]} - left_out
    claimed = len(good) + max(results.good - len(results.hits), 0)
    precision = sum(number / rank for number, rank in enumerate(ranks, 1)) / len(relevant)
    return precision, 2 * len(good & relevant) / (claimed + len(relevant))


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("labels", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.argument("methods", nargs=-1)
@click.option("--each", default=2, help="How many examples to take from each class.")
@click.option("--first", "most", type=int, help="Use only this many queries.")
@click.option("--marks", default=20, help="How many hits are marked.")
@click.option("--words", is_flag=True, help="Start from the class's name instead.")
def main(
    data: Path, labels: Path, methods: tuple[str, ...], each: int, most: int | None, marks: int, words: bool
) -> None:
    rows = defaultdict(list)
    with connect(Settings(data=data)) as runtime:

        def search(*stages: dict[str, Any]) -> tuple[Results, float]:
            start = time.perf_counter()
            results = runtime.ask(Search.model_validate({"stages": stages, "limit": DEPTH + marks + 1}))
            return results, (time.perf_counter() - start) * 1000

        known, taken = classes(runtime, labels), Counter[str]()
        for picture, label in known.items():
            if len(rows["before"]) == most:
                break
            taken[label] += 1
            if taken[label] > (1 if words else each):
                continue
            first = {"mode": "text", "text": label} if words else {"mode": "example", "image": {"id": picture}}
            left_out = set() if words else {picture}
            found = {"before": search(first)}
            marked = [hit.id for hit in found["before"][0].hits if hit.id not in left_out][:marks]
            left_out.update(marked)
            examples = [{"image": {"id": name}, "weight": 1 if known.get(name) == label else -1} for name in marked]
            for method in methods or [None]:
                stage = {"mode": "feedback", "method": method, "examples": examples}
                found[f"{method or 'default'}, after it"] = search(first, stage)
                found[f"{method or 'default'}, alone"] = search(stage)
            if relevant := {name for name in known if known[name] == label} - left_out:
                for name, (results, milliseconds) in found.items():
                    rows[name].append((*measures(results, relevant, left_out), milliseconds))
    for name, row in rows.items():
        precisions, f1s, times = zip(*row, strict=True)
        figures = f"mAP {statistics.fmean(precisions):.3f}  F1 of good {statistics.fmean(f1s):.3f}"
        click.echo(f"{name:20} {len(row)} queries  {figures}  {statistics.median(times):.0f} ms")


if __name__ == "__main__":
    main()
