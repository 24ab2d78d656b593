"""How well and how soon the overview groups a library: `python -m benchmarks.overview DATA [LABELS]`.

LABELS has a path and its class on each line, with a tab between. Quality is the normalised mutual information of groups
and classes; pictures that fit no group count as one more.
"""

import time
from pathlib import Path
from typing import get_args

import click
from sklearn.metrics import normalized_mutual_info_score

from inkling.overview import GetOverview, Grouping
from inkling_runtime.wiring import Settings, connect


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("labels", type=click.Path(exists=True, dir_okay=False, path_type=Path), required=False)
def main(data: Path, labels: Path | None) -> None:
    with connect(Settings(data=data)) as runtime:
        for method in get_args(Grouping):
            runtime.ask(GetOverview(method=method, leaders=20))  # loads the code
            start, cpu = time.perf_counter(), time.process_time()
            overview = runtime.ask(GetOverview(method=method, paths=True))
            line = f"{method:6} {overview.covered:,} pictures  {len(overview.groups)} groups"
            line += f"  {time.perf_counter() - start:.1f} s  {time.process_time() - cpu:.1f} s of CPU"
            if labels:
                classes = dict(each.split("\t")[:2] for each in labels.read_text().splitlines())
                found = {path: number for number, group in enumerate(overview.groups) for path in group.paths}
                line += f"  NMI {normalized_mutual_info_score([*classes.values()], [found[p] for p in classes]):.3f}"
            click.echo(line)


if __name__ == "__main__":
    main()
