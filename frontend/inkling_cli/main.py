"""The `inkling` command. Commands import what is heavy when they run, so that `--help` is quick."""

import atexit
import gc
import threading
from typing import Any

import click

from inkling_cli import (
    accounts,
    backup,
    chat,
    doctor,
    duplicates,
    indexing,
    keywords,
    orphans,
    overview,
    people,
    search,
    serve,
    sources,
    user_data,
    worker,
)

STARTING_SECONDS = 2


class _Program(click.Group):
    def __call__(self, *arguments: Any, **options: Any) -> Any:
        """As a whole process. Its imports make half a million objects and free few, so collecting garbage while it
        starts, or as it ends, would only take time."""
        gc.disable()
        started = threading.Timer(STARTING_SECONDS, gc.enable)
        started.daemon = True
        started.start()
        atexit.register(gc.freeze)
        return super().__call__(*arguments, **options)


@click.group(cls=_Program, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(package_name="inkling")
def main() -> None:
    """Find the picture you half remember."""


for command in (serve.serve, search.search, worker.worker, doctor.doctor):
    main.add_command(command)
for module in (indexing, sources, duplicates, overview, people, keywords, orphans, user_data, chat, accounts, backup):
    for command in module.COMMANDS:
        main.add_command(command)
