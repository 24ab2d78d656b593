"""`inkling status`."""

import json
from typing import TYPE_CHECKING

import click

from inkling_cli.common import connected, printable, wait_for_workers, with_settings
from inkling_cli.model_status import describe_models
from inkling_cli.progress import counted

if TYPE_CHECKING:
    from inkling.library import CollectionStatus, SkippedFile
    from inkling.operations import Services
    from inkling_runtime.wiring import Runtime, Settings


@click.command()
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
@with_settings
def status(settings: Settings, as_json: bool) -> None:
    """List the collections, their folders, how much is searchable, and the files that were skipped.

    On a broker, list each service too, with its workers and its backlog.
    """
    from inkling.library import GetStatus
    from inkling.operations import ListServices

    with connected(settings) as runtime:
        services = runtime.ask(ListServices())
        for line in _describe_services(services) if settings.broker and not as_json else ():
            click.echo(line)  # first, since the rest needs the library's service
        library = wait_for_workers(runtime, lambda: runtime.ask(GetStatus()))
        collections = library.collections
        # Only a collection that was asked for narrows the list; an unknown one is then refused by name.
        names = [settings.collection] if "collection" in settings.model_fields_set else [c.name for c in collections]
        skipped = {name: _all_skipped(runtime, name) for name in names}
    chosen = [collection for collection in collections if collection.name in skipped]
    if as_json:
        listed = [c.model_dump() | {"skipped_files": [file.model_dump() for file in skipped[c.name]]} for c in chosen]
        click.echo(
            json.dumps(
                {"collections": listed} | library.model_dump(include={"models"}) | services.model_dump(), indent=2
            )
        )
        return
    for collection in chosen:
        for line in _describe(collection, skipped[collection.name]):
            click.echo(printable(line))
    for line in describe_models(library, services):
        click.echo(printable(line))


def skipped_line(file: SkippedFile) -> str:
    from inkling.library import location

    return f"{location(file.root, file.path)}: {file.cause}"


def describe_unsupported(video_count: int, pdf_count: int) -> list[str]:
    """Return one line, or none if both counts are 0."""
    parts = [counted(count, noun) for count, noun in ((video_count, "video"), (pdf_count, "PDF")) if count]
    return [f"Not indexed: {' and '.join(parts)}. Inkling does not read videos or PDFs."] if parts else []


def _all_skipped(runtime: Runtime, collection: str) -> list[SkippedFile]:
    from inkling import limits
    from inkling.library import ListSkipped

    files: list[SkippedFile] = []
    while page := runtime.ask(
        ListSkipped(collection=[collection], limit=limits.HITS_PER_PAGE, offset=len(files))
    ).files:
        files += page
    return files


def _describe_services(state: Services) -> list[str]:
    lines = ["Services"]
    for each in state.services:
        workers = counted(each.workers, "worker") if each.workers else "DOWN"
        lines.append(f"  {each.name:<16}{workers:<12}{each.waiting:,} waiting")
    return [*lines, *([f"  {counted(state.dead_letters, 'dead letter')}"] if state.dead_letters else [])]


def _describe(collection: CollectionStatus, skipped: list[SkippedFile]) -> list[str]:
    lines = [f"{collection.name}: {counted(collection.pictures, 'picture')}"]
    if not collection.roots:
        return [*lines, "  No folders yet; `inkling index FOLDER` adds one."]
    lines.append("  Folders")
    for root in collection.roots:
        excluding = f", excluding {' '.join(root.exclude)}" if root.exclude else ""
        lines.append(f"    {root.path}{'' if root.online else ' (offline)'}{excluding}")
        lines += [f"      {directory} (offline)" for directory in root.offline_directories]
    lines.append("  Searchable")
    lines += [f"    {mode:<10}{count:,} of {collection.pictures:,}" for mode, count in collection.searchable.items()]
    if skipped:
        lines += [f"  Skipped: {counted(len(skipped), 'file')}", *(f"    {skipped_line(file)}" for file in skipped)]
    return [*lines, *(f"  {line}" for line in describe_unsupported(collection.videos, collection.pdfs))]
