"""`inkling serve`."""

import errno
import gc
import signal
import time
import webbrowser
from contextlib import suppress
from threading import Event, Thread
from typing import TYPE_CHECKING

import click

from inkling_cli import indexing
from inkling_cli.common import interrupt_on_sigterm, warn, with_settings
from inkling_cli.warming import prepared, warm_up

if TYPE_CHECKING:
    from flask import Flask

    from inkling.indexing import Job
    from inkling_runtime.wiring import Runtime, Settings
    from inkling_web.server import Server

LOOPBACK = "127.0.0.1"
REMIND_SECONDS = 5
"""An indexer that has been restarted does not know that it should watch."""


@click.command()
@click.argument("folders", nargs=-1, metavar="[FOLDER]...")
@click.option("--port", type=click.IntRange(0, 65535), default=8080, envvar="INKLING_PORT", show_default=True)
@click.option("--host", default=LOOPBACK, envvar="INKLING_HOST", show_default=True, help="The address to listen on.")
@click.option(
    "--allow-host",
    multiple=True,
    metavar="NAME",
    envvar="INKLING_ALLOW_HOST",
    help="A name to answer to, such as a proxy's.",
)
@click.option("--login", is_flag=True, help="Ask for accounts on loopback too.")
@click.option("--samples", is_flag=True, help="Show sample pictures, in the collection `samples`.")
@click.option("--open", "open_page", is_flag=True, help="Open the page in a browser.")
@with_settings
def serve(
    settings: Settings,
    folders: tuple[str, ...],
    port: int,
    host: str,
    allow_host: tuple[str, ...],
    login: bool,
    samples: bool,
    open_page: bool,
) -> None:
    """Index and watch FOLDERs, and those added before, and serve the page and the API.

    On any address but loopback, or under another name, everyone must log in: see `inkling user add`.
    """
    from inkling.access import ListUsers
    from inkling.errors import InklingError
    from inkling_cli.samples import sample_folder
    from inkling_web.app import create_app

    if samples and folders:
        raise click.UsageError("give either folders or --samples")
    if samples:
        settings, folders = settings.model_copy(update={"collection": "samples"}), (str(sample_folder(settings.cache)),)
    interrupt_on_sigterm()
    with suppress(KeyboardInterrupt), prepared(settings, wanted=indexing.all_there(folders)) as runtime:
        accounts = login or bool(allow_host) or host not in (LOOPBACK, "::1", "localhost")
        server = _listen(create_app(runtime, settings.collection, allow_host, accounts=accounts), host, port)
        job = _start_indexing(runtime, folders) if folders else None
        if not settings.broker:
            warm_up(runtime)
        gc.freeze()  # or now and then a search would wait for the collector to walk all that has been imported
        Thread(target=_index, args=(runtime, job), daemon=True).start()
        url = f"http://{f'[{host}]' if ':' in host else host}:{server.port}/"
        click.echo(f"Inkling is at {url}")
        with suppress(InklingError):
            if accounts and not runtime.ask(ListUsers()).accounts:
                warn("Everyone must log in here, and there is no account yet. Make one with `inkling user add NAME`.")
        if open_page:
            Thread(target=webbrowser.open, args=(url,), daemon=True).start()
        _run(server)


def _start_indexing(runtime: Runtime, folders: tuple[str, ...]) -> Job:
    """On their first start, workers take minutes to download the model and to compile."""
    from inkling.errors import Unavailable

    while True:
        try:
            return indexing.start_indexing(runtime, folders, leave_late=True)
        except Unavailable:
            if not runtime.resources.settings.broker:
                raise


def _listen(app: Flask, host: str, port: int) -> Server:
    from inkling_web.server import Server

    try:
        return Server(app, host, port)
    except (OSError, ValueError) as error:
        advice = "; choose another with --port" if getattr(error, "errno", None) == errno.EADDRINUSE else ""
        raise click.ClickException(f"cannot listen on {host}, port {port}: {error}{advice}") from None


def _run(server: Server) -> None:
    """Until Ctrl-C or SIGTERM."""
    stopping = Event()
    for signum in (signal.SIGINT, signal.SIGTERM):
        signal.signal(signum, lambda *_: stopping.set())
    server.start()
    stopping.wait()
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a second Ctrl-C does not wait
    server.stop()


def _index(runtime: Runtime, job: Job | None) -> None:
    from inkling.errors import InklingError
    from inkling.indexing import Watch

    try:
        if job:
            indexing.follow(runtime, job)
            Thread(target=_look_ahead, args=(runtime, job.collection), daemon=True).start()
    except InklingError as error:
        warn(f"Indexing has stopped: {error}")
    while True:
        with suppress(InklingError):
            runtime.ask(Watch())
        time.sleep(REMIND_SECONDS)


def _look_ahead(runtime: Runtime, collection: str) -> None:
    """Bring the indexes up to date, and start comparing the pictures for duplicates."""
    from inkling.duplicates import ListDuplicates
    from inkling.errors import InklingError

    with suppress(InklingError):  # whoever needs either will be told
        warm_up(runtime)
        if compilation := runtime.compilation.made:
            compilation.everything.wait()
        runtime.ask(ListDuplicates(collection=[collection], limit=0))
