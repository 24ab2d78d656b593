"""How often a running server finds the wanted picture, and how soon: `python -m benchmarks.quality URL TASK`.

The task's pictures are those in the folder `photos` beside it. The library may hold any others too.
"""

import statistics
from pathlib import Path
from typing import Any

import click

from benchmarks import tasks

DEPTH = 20


def measured(url: str, task: Path, method: str | None = None, first: int | None = None) -> dict[str, Any]:
    root, ranks, times = str((task.parent / "photos").resolve()), [], []
    for case in tasks.read(task)[:first]:
        results, milliseconds = tasks.search(url, case["stages"], method, limit=50)
        found = [path if hit["root"] == root else None for hit in results["hits"] for path in hit["paths"]]
        found = [path for path in found if path not in case.get("ignore", [])]
        ranks.append([rank for rank, path in enumerate(found[:DEPTH], 1) if path in case["relevant"]])
        times.append(milliseconds)
    top1, top10 = (statistics.fmean(any(rank <= depth for rank in each) for each in ranks) for depth in (1, 10))
    p20 = statistics.fmean(len(each) / DEPTH for each in ranks)
    return {"queries": len(ranks), "top1": top1, "top10": top10, "p20": p20, "ms": statistics.median(times)}


@click.command(help=__doc__)
@click.argument("url")
@click.argument("task", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.argument("methods", nargs=-1)
@click.option("--first", type=int, help="Use only this many queries.")
def main(url: str, task: Path, methods: tuple[str, ...], first: int | None) -> None:
    for method in methods or [None]:
        figures = "top1 {top1:.3f}  top10 {top10:.3f}  p20 {p20:.3f}  {ms:.0f} ms"
        click.echo(f"{method or 'default':10} {figures.format(**measured(url, task, method, first))}")


if __name__ == "__main__":
    main()
