"""`inkling overview`."""

import json
from typing import TYPE_CHECKING

import click

from inkling_cli.common import connected, printable, warn, with_settings
from inkling_cli.progress import counted
from inkling_cli.search import stages

if TYPE_CHECKING:
    from inkling.overview import Overview
    from inkling_runtime.wiring import Settings


@click.command(context_settings={"ignore_unknown_options": True})
@click.argument("clues", nargs=-1, type=click.UNPROCESSED, metavar="[CLUE...]")
@click.option("--method", type=click.Choice(["graph", "ca"]), default="graph", show_default=True, help="How to group.")
@click.option("--leaders", type=int, metavar="N", help="Group the first N hits, instead of the good ones.")
@click.option(
    "--open",
    "opened",
    type=int,
    multiple=True,
    metavar="N",
    help="Show the groups within group N. Repeat to go deeper.",
)
@click.option("--json", "as_json", is_flag=True, help="Print each group's label and paths.")
@with_settings
def overview(
    settings: Settings,
    collections: tuple[str, ...],
    clues: tuple[str, ...],
    method: str,
    leaders: int | None,
    opened: tuple[int, ...],
    as_json: bool,
) -> None:
    """Show the library as labelled groups; or the results of clues, as `inkling search` takes them.

    \b
    Example: inkling overview --text animals --open 2
    """
    from inkling.overview import GetOverview
    from inkling_runtime.wiring import mode_names

    given = {"collection": collections or settings.collection, "method": method, "leaders": leaders, "paths": as_json}
    request = GetOverview.model_validate(given | {"stages": stages(clues, mode_names())})
    with connected(settings) as runtime:
        shown = runtime.ask(request)
        for number in opened:
            if not 1 <= number <= len(shown.groups):
                raise click.UsageError(f"cannot open group {number} of {counted(len(shown.groups), 'group')}")
            chain = [*request.stages, shown.groups[number - 1].stage]
            shown = runtime.ask(request.model_copy(update={"stages": chain, "revision": shown.revision}))
    if as_json:
        click.echo(json.dumps({"groups": [{"label": group.label, "paths": group.paths} for group in shown.groups]}))
    else:
        _print(shown, searched=bool(clues))
    for note in shown.notes:
        warn(note)


def _print(shown: Overview, *, searched: bool) -> None:
    from inkling.library import location

    width = max((len(printable(group.label)) for group in shown.groups), default=0)
    for number, group in enumerate(shown.groups, 1):
        cover = printable(location(group.cover.root, group.cover.path))
        click.echo(f"{number:3}  {printable(group.label):{width}} {group.size:7,}  {cover}")
    if shown.groups:
        warn(f"{counted(shown.covered, 'picture')} in {counted(len(shown.groups), 'group')}.")
    elif searched:
        warn("The clues leave no pictures to group.")
    else:
        warn("There are no pictures to group. Add some with `inkling index FOLDER`.")


COMMANDS: list[click.Command] = [overview]
