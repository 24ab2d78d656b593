"""Time methods through HTTP, and their plain versions.

`python -m benchmarks.methods DATA --photos FOLDER MODE[.METHOD]...`. A bare mode stands for all its methods.
"""

import statistics
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import click

from benchmarks import baselines, served
from benchmarks.baselines import Baselines
from benchmarks.queries import Queries, jpegs
from inkling_runtime.modes import Reranker
from inkling_runtime.settings import Settings

PLAIN_QUERIES = 3


def names_in(mode: str) -> list[str]:
    """What can be asked for by name, besides the default."""
    found = baselines.mode_named(mode)
    alone = [each.name for each in found.methods if not isinstance(each, Reranker)]
    return [
        name for name in dict.fromkeys([*alone, *(each.name for each in found.blends)]) if name != found.default.name
    ]


def compared(
    server: served.Server, plain: Baselines, queries: Queries, mode: str, method: str | None, count: int
) -> dict[str, Any]:
    row: dict[str, Any] = {"mode": mode, "method": method, "pictures": len(plain.rows)}
    try:
        row["first"], *row["times"] = server.times(queries.of(mode, method), count + 1)
    except served.Refused as reason:
        return row | {"refused": str(reason)}
    members = plain.members(mode, method)
    if timing := plain.time(members, queries.of(mode, method), PLAIN_QUERIES):
        row |= {"plain": vars(timing), "how": [each.how for _, each in members]}
    return row


def _wanted(names: Sequence[str]) -> Iterator[tuple[str, str | None]]:
    for mode, _, method in (name.partition(".") for name in names):
        default = baselines.mode_named(mode).default.name
        for each in [method] if method else [default, *names_in(mode)]:
            yield mode, None if each == default else each


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("names", nargs=-1, required=True)
@click.option("--photos", required=True, multiple=True, type=click.Path(exists=True, path_type=Path))
@click.option("--queries", "count", default=5)
def main(data: Path, names: tuple[str, ...], photos: tuple[Path, ...], count: int) -> None:
    with served.serving(data) as server, baselines.opened(data, Settings().cache / "benchmarks") as plain:
        queries = Queries(jpegs(photos), plain.ids)
        for mode, method in _wanted(names):
            row = compared(server, plain, queries, mode, method, count)
            line = row.get("refused") or f"{statistics.median(row['times']):.1f} ms (first {row['first']:.0f})"
            click.echo(f"{mode}.{method or 'default'}: {line}; plain: {row.get('plain')}")


if __name__ == "__main__":
    main()
