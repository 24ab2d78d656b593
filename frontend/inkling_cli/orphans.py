"""`inkling orphans`."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

import click

from inkling_cli.common import connected, printable, warn, with_settings
from inkling_cli.confirmation import confirm_deletion
from inkling_cli.progress import counted

if TYPE_CHECKING:
    from inkling.messages import Asker
    from inkling.user_data import Orphan
    from inkling_runtime.wiring import Settings


@click.group()
def orphans() -> None:
    """Notes, keywords and names whose picture has gone.

    An ORPHAN is an id from `list`, or the path that the picture had.
    """


@orphans.command("list")
@click.option("--json", "as_json", is_flag=True, help="Print the API's reply.")
@with_settings
def list_command(settings: Settings, collections: tuple[str, ...], as_json: bool) -> None:
    """List the orphans of all collections, or of those that are given."""
    from inkling.user_data import Orphans

    with connected(settings) as runtime:
        found = list_orphans(runtime, collections)
    if as_json:
        click.echo(Orphans(total=len(found), orphans=found).model_dump_json().encode())
    elif found:
        print_orphans(found)
    else:
        warn("There are no orphans: all typed data has its picture.")


@orphans.command("attach")
@click.argument("orphan")
@click.argument("picture")
@with_settings
def attach_command(settings: Settings, orphan: str, picture: str) -> None:
    """Move an orphan's data to PICTURE, which is an indexed file or a picture's id."""
    from inkling.user_data import AttachOrphan
    from inkling_cli.keywords import picture_ids

    if Path(picture).is_dir():
        raise click.UsageError("PICTURE must be one picture, not a directory")
    with connected(settings) as runtime:
        found, picture_id = _find_orphan(runtime, orphan), picture_ids(runtime, settings, [picture])[0]
        detail = runtime.ask(AttachOrphan(orphan=found.id, collection=found.collection, picture=picture_id))
    click.echo(printable(f"Attached {counted(len(found.annotations), 'annotation')} to {detail.path}."))


@orphans.command("thumbnail")
@click.argument("orphan")
@click.argument("file", type=click.File("wb"))
@with_settings
def thumbnail_command(settings: Settings, orphan: str, file: BinaryIO) -> None:
    """Write the thumbnail of an orphan's picture to FILE, as a JPEG."""
    from inkling.user_data import GetOrphanThumbnail

    with connected(settings) as runtime:
        found = _find_orphan(runtime, orphan)
        file.write(runtime.ask(GetOrphanThumbnail(orphan=found.id, collection=found.collection)).data)


@orphans.command("delete")
@click.argument("orphan")
@click.option("--yes", is_flag=True, help="Do not ask for confirmation.")
@with_settings
def delete_command(settings: Settings, orphan: str, yes: bool) -> None:
    """Delete an orphan's data. This cannot be undone."""
    from inkling.user_data import DeleteOrphan

    with connected(settings) as runtime:
        print_orphans([found := _find_orphan(runtime, orphan)])
        if not (yes or confirm_deletion("Delete this data?")):
            raise click.ClickException("nothing was deleted; confirm at a terminal, or pass --yes")
        runtime.ask(DeleteOrphan(orphan=found.id, collection=found.collection))
    click.echo("Deleted.")


COMMANDS: list[click.Command] = [orphans]


def list_orphans(services: Asker, collections: Sequence[str] = ()) -> list[Orphan]:
    """Return the orphans of `collections`, or of all collections if it is empty."""
    from inkling import limits
    from inkling.library import GetStatus
    from inkling.user_data import ListOrphans

    found: dict[str, Orphan] = {}
    for name in collections or [collection.name for collection in services.ask(GetStatus()).collections]:
        offset, total = 0, 1
        while offset < total:
            page = services.ask(ListOrphans(collection=[name], offset=offset, limit=limits.HITS_PER_PAGE))
            found |= {orphan.id: orphan for orphan in page.orphans}
            offset, total = offset + limits.HITS_PER_PAGE, page.total
    return list(found.values())


def print_orphans(found: Sequence[Orphan]) -> None:
    for orphan in found:
        for line in _format_orphan(orphan):
            click.echo(printable(line))


def _format_orphan(orphan: Orphan) -> Iterator[str]:
    yield f"{orphan.id}  {_get_location(orphan) or '(path unknown)'}  [{orphan.collection}]"
    for annotation in orphan.annotations:
        negation = "not " if annotation.weight < 0 else ""
        yield f"    {annotation.field}: {negation}{annotation.text}{'' if annotation.confirmed else ' (unconfirmed)'}"


def _get_location(orphan: Orphan) -> str:
    from inkling.library import location

    return location(orphan.root, orphan.path)


def _find_orphan(services: Asker, reference: str) -> Orphan:
    references = {reference, str(Path(reference).resolve())}
    matches = [each for each in list_orphans(services) if references & {each.id, each.path, _get_location(each)}]
    if len(matches) != 1 or not reference:
        raise click.ClickException(
            printable(f"{len(matches) or 'no'} orphans match {reference!r}; give an id from `inkling orphans list`")
        )
    return matches[0]
