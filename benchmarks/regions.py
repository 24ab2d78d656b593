"""The region mode's quality on indexed pictures, given by id: `python -m benchmarks.regions DATA TASK [METHOD...]`.

It runs in this process. Each query of the task file is a box on the first picture that it lists under `ignore`.
"""

import statistics
from pathlib import Path

import click
from sqlalchemy import select

from benchmarks import tasks
from inkling.search import ImageRef, Search, Stage
from inkling_runtime.catalog.queries import PLACES
from inkling_runtime.catalog.schema import files, pictures
from inkling_runtime.wiring import Settings, connect

DEPTH = 200


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("task", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.argument("methods", nargs=-1)
def main(data: Path, task: Path, methods: tuple[str, ...]) -> None:
    cases = tasks.read(task)
    with connect(Settings(data=data)) as runtime:
        with runtime.resources.catalog.read() as db:
            ids = dict(db.execute(select(files.c.path, pictures.c.id).select_from(PLACES.join(pictures))).all())
        for method in methods or [None]:
            precisions, good, right = [], 0, 0
            for case in cases:
                image = ImageRef(id=ids[case["ignore"][0].encode()])
                stage = Stage(mode="region", method=method, image=image, box=case["stages"][0]["box"])
                results = runtime.ask(Search(stages=[stage], limit=DEPTH))
                found = [path for hit in results.hits for path in hit.paths if path not in case["ignore"]]
                ranks = [rank for rank, path in enumerate(found, 1) if path in case["relevant"]]
                precisions.append(sum(number / rank for number, rank in enumerate(ranks, 1)) / len(case["relevant"]))
                claimed = {path for hit in results.hits[: results.good] for path in hit.paths} - {*case["ignore"]}
                good, right = good + len(claimed), right + len(claimed & {*case["relevant"]})
            recall = right / sum(len(case["relevant"]) for case in cases)
            click.echo(
                f"{method or 'default':8} mAP {statistics.fmean(precisions):.3f}"
                f"  good: precision {right / max(good, 1):.2f}, recall {recall:.2f}"
            )


if __name__ == "__main__":
    main()
