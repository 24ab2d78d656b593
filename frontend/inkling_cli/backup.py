"""`inkling backup` and `inkling restore`. Both need the database's settings, and none of the services."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from inkling_cli.common import printable, with_settings
from inkling_cli.progress import counted

if TYPE_CHECKING:
    from inkling_runtime.wiring import Runtime, Settings


@click.command()
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
@with_settings
def backup(settings: Settings, file: Path) -> None:
    """Write the whole library to FILE, also while it is being served. Your own folders are not copied."""
    if not settings.database and not (settings.data / "catalog.sqlite3").exists():
        raise click.ClickException(f"there is no library in {settings.data}; give --data or INKLING_DATABASE")
    with _runtime(settings) as runtime:
        click.echo(printable(f"Backed up {counted(runtime.back_up(file), 'picture')} to {file}."))


@click.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@with_settings
def restore(settings: Settings, file: Path) -> None:
    """Read a backup into an empty library, in SQLite or in PostgreSQL. Start the services afterwards."""
    with _runtime(settings) as runtime:
        click.echo(f"Restored {counted(runtime.restore(file), 'picture')}.")


COMMANDS: list[click.Command] = [backup, restore]


def _runtime(settings: Settings) -> Runtime:
    from inkling_runtime.wiring import Runtime

    if settings.broker and not settings.database:
        raise click.UsageError("this command opens the database itself: set INKLING_DATABASE, as for a worker")
    return Runtime(settings)
