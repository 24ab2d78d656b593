"""`inkling duplicates`."""

import sys
import time
from collections.abc import Iterator
from typing import TYPE_CHECKING

import click

from inkling_cli.common import connected, printable, wait_for_workers, warn, with_settings
from inkling_cli.progress import LOG_SECONDS, counted

if TYPE_CHECKING:
    from inkling.duplicates import DuplicateGroups
    from inkling_runtime.wiring import Runtime, Settings

POLL_SECONDS = 1
REST = 10
"""Times what a question took. Each one lists all groups anew, which must not slow the comparing down."""


@click.command()
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
@with_settings
def duplicates(settings: Settings, collections: tuple[str, ...], as_json: bool) -> None:
    """List the groups of copies, resizes and light edits, each with its best copy first. Nothing is deleted."""
    names = list(collections) or [settings.collection]
    with connected(settings) as runtime:
        _wait_until_compared(runtime, names)
        found = _all_groups(runtime, names)
    if found.unindexed:
        warn(f"{counted(found.unindexed, 'picture')} could not be compared yet; `inkling index` prepares them.")
    for line in [found.model_dump_json(indent=2)] if as_json else map(printable, _describe(found)):
        click.echo(line)


def _wait_until_compared(runtime: Runtime, names: list[str]) -> None:
    from tqdm import tqdm

    from inkling.duplicates import ListDuplicates

    def pending() -> int:
        return runtime.ask(ListDuplicates(collection=names, limit=0)).pending

    if not (total := wait_for_workers(runtime, pending)):
        return
    with tqdm(
        total=total, desc="Comparing", unit=" pictures", mininterval=0 if sys.stderr.isatty() else LOG_SECONDS
    ) as bar:
        took = 0.0
        while bar.n < total:
            time.sleep(POLL_SECONDS + REST * took)
            start = time.monotonic()
            bar.update(max(total - pending() - bar.n, 0))
            took = time.monotonic() - start


def _all_groups(runtime: Runtime, names: list[str]) -> DuplicateGroups:
    from inkling import limits
    from inkling.duplicates import ListDuplicates

    found = runtime.ask(ListDuplicates(collection=names, limit=0))
    for offset in range(0, found.total, limits.HITS_PER_PAGE):
        found.groups += runtime.ask(ListDuplicates(collection=names, limit=limits.HITS_PER_PAGE, offset=offset)).groups
    for group in found.groups:
        if len(group.copies) < group.count:
            whole = runtime.ask(ListDuplicates(collection=names, picture=group.copies[0].id)).groups
            group.copies = next((each.copies for each in whole if each.copies[0] == group.copies[0]), group.copies)
    return found


def _describe(found: DuplicateGroups) -> Iterator[str]:
    from inkling.library import location

    for group in found.groups:
        for copy in group.copies:
            page = f" (page {copy.page + 1})" if copy.page else ""
            facts = f"{copy.kind:<9} {f'{copy.width} x {copy.height}':>13} {copy.format:<5} {_bytes(copy.size):>8}"
            annotated = f"  [has {', '.join(copy.annotated)}]" if copy.annotated else ""
            yield f"{facts}  {location(copy.root, copy.path)}{page}{annotated}"
        yield ""
    if found.groups:
        spare = counted(sum(group.count - 1 for group in found.groups), "file")
        yield f"{counted(found.total, 'group')}, with {spare} ({_bytes(found.spare)}) besides the best copies."
    else:
        yield "No duplicates."


def _bytes(size: int) -> str:
    from tqdm import tqdm

    return tqdm.format_sizeof(size, "B")


COMMANDS: list[click.Command] = [duplicates]
