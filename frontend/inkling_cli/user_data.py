"""`inkling user-data`."""

import shutil
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

import click

from inkling_cli.common import connected, printable, warn, with_settings
from inkling_cli.orphans import list_orphans, print_orphans
from inkling_cli.progress import counted, wait_for

if TYPE_CHECKING:
    from inkling_runtime.wiring import Settings


@click.group("user-data")
def user_data() -> None:
    """Export and import everything that users have typed.

    That is notes, keywords, names, imported and callers' fields, and saved searches with their pictures.
    """


@user_data.command("export")
@click.argument("file", type=click.Path(dir_okay=False, allow_dash=True))
@with_settings
def export_command(settings: Settings, collections: tuple[str, ...], file: str) -> None:
    """Write the typed data of all collections, or of those that are given, to FILE; "-" is standard output."""
    from inkling.user_data_files import export_lines

    if not (settings.database or settings.broker or (settings.data / "catalog.sqlite3").exists()):
        raise click.ClickException(printable(f"there is no library in {settings.data}; give --data"))
    try:
        # An earlier export is replaced only by a complete one.
        with connected(settings) as runtime, tempfile.TemporaryFile() as buffer:
            buffer.writelines(export_lines(runtime, collections))
            buffer.seek(0)
            with click.open_file(file, "wb", atomic=Path(file).is_file()) as output:
                shutil.copyfileobj(buffer, output)
    except OSError as error:
        raise click.ClickException(printable(f"{file} cannot be written: {error.strerror}")) from None
    if file != "-":
        click.echo(printable(f"Exported to {file}."))


@user_data.command("import")
@click.argument("file", type=click.File("rb"))
@click.option("--into", metavar="COLLECTION", help="Import everything into this collection, not those that FILE names.")
@with_settings
def import_command(settings: Settings, collections: tuple[str, ...], file: BinaryIO, into: str | None) -> None:
    """Merge an export into the library. Existing data is kept, and nothing is added twice."""
    from inkling.user_data_files import parse_pages

    if collections:
        raise click.UsageError("an export names its collections; use --into to import it into another")
    with tempfile.TemporaryFile() as buffer:
        shutil.copyfileobj(file, buffer)
        buffer.seek(0)
        for _ in parse_pages(buffer):  # an invalid file imports nothing
            pass
        buffer.seek(0)
        with connected(settings) as runtime:
            reports = [runtime.ask(page.model_copy(update={"into": into})) for page in parse_pages(buffer)]
            for job in filter(None, (report.job for report in reports)):
                wait_for(runtime, job)
            unmatched_ids = {orphan.id for report in reports for orphan in report.unmatched}
            unmatched = [orphan for orphan in list_orphans(runtime) if orphan.id in unmatched_ids]
    recognised_count = len(unmatched_ids) - len(unmatched)
    click.echo(
        f"{counted(sum(report.matched for report in reports) + recognised_count, 'picture')} matched, "
        f"{sum(report.changed for report in reports) + recognised_count:,} changed, {len(unmatched):,} not found; "
        f"saved searches added: {sum(report.searches for report in reports):,}."
    )
    if unmatched:
        print_orphans(unmatched)
        warn("The data above is kept. It attaches itself when its picture is indexed; see `inkling orphans --help`.")


COMMANDS: list[click.Command] = [user_data]
