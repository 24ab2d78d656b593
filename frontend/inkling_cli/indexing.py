"""`inkling index`, `remove` and `prune`."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from inkling_cli.common import connected, interrupt_on_sigterm, printable, wait_for_workers, warn, with_settings
from inkling_cli.confirmation import confirm_deletion
from inkling_cli.orphans import list_orphans, print_orphans
from inkling_cli.progress import counted, wait_for
from inkling_cli.status import describe_unsupported, skipped_line, status
from inkling_cli.warming import leave_ready, prepared

if TYPE_CHECKING:
    from inkling.indexing import Job
    from inkling_runtime.wiring import Runtime, Settings

INTERRUPTED = 130
"""The status that shells give a command ended by Ctrl-C."""


@click.command()
@click.argument("folders", nargs=-1, metavar="[FOLDER]...")
@click.option("--methods", multiple=True, metavar="NAMES", help="Turn on more: all, face, or names with commas.")
@click.option("--exclude", multiple=True, metavar="PATTERN", help="Leave out what matches, from now on. Repeatable.")
@click.option("--off", multiple=True, metavar="NAMES", help="Turn methods off again, and erase what they computed.")
@click.option("--confirm-deleted", is_flag=True, help="The files missing from FOLDER were deleted; it is not offline.")
@with_settings
def index(
    settings: Settings,
    folders: tuple[str, ...],
    methods: tuple[str, ...],
    exclude: tuple[str, ...],
    off: tuple[str, ...],
    confirm_deleted: bool,
) -> None:
    """Add folders to a collection, and bring all of it up to date.

    It can be stopped at any moment; the next run goes on from there.
    """
    interrupt_on_sigterm()
    try:
        with prepared(settings, wanted=all_there(folders)) as runtime:
            job = start_indexing(
                runtime,
                folders,
                methods=_names(methods),
                exclude=exclude,
                off=_names(off),
                confirm_deleted=confirm_deleted,
            )
            leave_ready(runtime, changed=follow(runtime, job).done > 0)
    except KeyboardInterrupt:
        warn("Stopped. What was indexed is kept, and the next run goes on from there.")
        if settings.broker:
            warn("The indexer's worker carries on with this run.")
        raise SystemExit(INTERRUPTED) from None


@click.command()
@click.argument("folders", nargs=-1, required=True, metavar="FOLDER...")
@with_settings
def remove(settings: Settings, folders: tuple[str, ...]) -> None:
    """Take folders out of a collection.

    No file is touched, and what you typed about their pictures is kept; see `inkling orphans`.
    """
    from inkling.indexing import RemoveFolders

    request = RemoveFolders(collection=settings.collection, folders=[_absolute(folder) for folder in folders])
    with connected(settings) as runtime:
        job = wait_for(runtime, wait_for_workers(runtime, lambda: runtime.ask(request)))
    _say(f"{counted(job.removed, 'picture')} left {job.collection!r}.", *job.notes)


@click.command()
@click.option("--delete-typed-data", is_flag=True, help="Also delete the orphans' notes, keywords and names, unasked.")
@with_settings
def prune(settings: Settings, delete_typed_data: bool) -> None:
    """Forget the pictures that are in no collection any more, and outdated descriptors.

    What was typed about such pictures is listed first, and deleted only if you confirm. Pictures in offline folders and
    the examples of saved searches are kept.
    """
    from inkling.indexing import Prune

    with connected(settings) as runtime:
        if orphans := wait_for_workers(runtime, lambda: list_orphans(runtime)):
            _say(f"This was typed about {counted(len(orphans), 'picture')} without a file:")
            print_orphans(orphans)
            if not (delete_typed_data or confirm_deletion("Delete it too? This cannot be undone.")):
                _say("It is kept. `inkling orphans` attaches or deletes it, and --delete-typed-data deletes all of it.")
                orphans = []
        job = wait_for(runtime, runtime.ask(Prune(delete_orphans=[orphan.id for orphan in orphans])))
    _say(f"Forgot {counted(job.removed, 'picture')}.", *job.notes)


COMMANDS: list[click.Command] = [index, status, remove, prune]


def all_there(folders: Iterable[str | os.PathLike[str]]) -> bool:
    """The indexer refuses a mistyped folder, which should not have to wait for a download of minutes."""
    return all(os.path.lexists(_absolute(folder)) for folder in folders)


def start_indexing(runtime: Runtime, folders: Iterable[str | os.PathLike[str]], **fields: Any) -> Job:
    """Start a run on the collection that the settings name."""
    from inkling.indexing import IndexFolders

    request = IndexFolders(
        collection=runtime.resources.settings.collection,
        folders=[_absolute(folder) for folder in folders],
        **fields,
    )
    return wait_for_workers(runtime, lambda: runtime.ask(request))


def follow(runtime: Runtime, job: Job) -> Job:
    """Show a run's progress, and then its summary. A failed run is raised as an `InklingError`."""
    job = wait_for(runtime, job)
    _say(
        f"{job.collection}: {counted(job.added, 'picture')} added, {job.removed:,} removed; "
        f"{counted(job.done, 'file')} examined, {job.unchanged:,} unchanged, {len(job.skipped):,} skipped.",
        *(f"Skipped {skipped_line(file)}" for file in job.skipped),
        *describe_unsupported(job.videos, job.pdfs),
        *job.notes,
    )
    return job


def _names(given: Iterable[str]) -> list[str]:
    return [name for names in given for name in names.replace(",", " ").split()]


def _absolute(folder: str | os.PathLike[str]) -> bytes:
    if not os.fspath(folder):  # an unset variable must not stand for the current folder
        raise click.ClickException("a folder's name is empty")
    # A shell leaves the ~ in `make run PHOTOS=~/Pictures` alone.
    return os.fsencode(Path(os.path.expanduser(folder)).absolute())  # noqa: PTH111  (Path's own raises on "~draft")


def _say(*lines: str) -> None:
    for line in lines:
        click.echo(printable(line))
