"""What all commands share: their settings, their way to the services, and how they fail."""

import inspect
import signal
import sys
import time
from annotationlib import Format
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

if TYPE_CHECKING:
    from inkling.messages import Model, Request
    from inkling_runtime.wiring import Runtime, Settings


STARTUP_SECONDS = 60
"""How long a command waits for workers that were started along with it."""


def with_settings(command: Callable[..., None]) -> Callable[..., None]:
    """Add `--data` and `--collection`, pass `settings` first, and turn our errors into a message and status 1.

    A command that has a parameter `collections` may be given several.
    """

    @click.option("--data", type=click.Path(file_okay=False, path_type=Path), help="Where the library is kept.")
    @click.option("--collection", multiple=True, metavar="NAME", help="The collection to work on.  [default: default]")
    @wraps(command)
    def run(data: Path | None, collection: tuple[str, ...], **arguments: Any) -> None:
        if "collections" in inspect.signature(command, annotation_format=Format.STRING).parameters:
            arguments["collections"] = collection
        elif len(collection) > 1:
            raise click.UsageError("this command works on one collection at a time")
        from pydantic import ValidationError

        from inkling.errors import InklingError, Invalid
        from inkling_runtime.wiring import Settings, set_up_process

        given: dict[str, Any] = {"data": data, "collection": collection[0] if collection else None}
        try:
            settings = Settings(**{name: value for name, value in given.items() if value is not None})
            set_up_process(settings)
            command(settings, **arguments)
        except ValidationError as error:
            raise click.ClickException(printable(str(Invalid.explaining(error)))) from None
        except InklingError as error:
            raise click.ClickException(printable(str(error))) from None

    return run


@contextmanager
def connected(settings: Settings, *, fetch_model: bool = False) -> Iterator[Runtime]:
    """The services, in this process or on the broker. Only services in this process need the model here."""
    from inkling_runtime.wiring import connect

    with connect(settings) as runtime:
        if fetch_model and not settings.broker:
            get_model(runtime)
        yield runtime


def ask[R: Model](settings: Settings, request: Request[R]) -> R:
    """For a command that makes one request."""
    with connected(settings) as runtime:
        return wait_for_workers(runtime, lambda: runtime.ask(request))


def get_model(runtime: Runtime) -> None:
    """Fetch the configured encoder and the library's own. Failures are retried while the process runs."""
    from inkling.errors import Unavailable

    if reason := runtime.resources.fetch_model():
        warn(f"The picture model is not available: {reason}\nInkling goes on without it, and keeps trying.")
    with suppress(Unavailable):  # the first request reports a catalog that cannot be opened
        runtime.resources.models.fetch_recorded_encoders()


def wait_for_workers[T](runtime: Runtime, ask: Callable[[], T]) -> T:
    """On a broker, repeat `ask` for a while if a service is not running yet."""
    from inkling.errors import Unavailable

    give_up = time.monotonic() + (STARTUP_SECONDS if runtime.resources.settings.broker else 0)
    told = False
    while True:
        try:
            return ask()
        except Unavailable as error:
            if time.monotonic() >= give_up:
                raise
            if not told:
                told = True
                warn(f"Waiting: {error}. `inkling worker all` starts the services.")
            time.sleep(0.25)


def interrupt_on_sigterm() -> None:
    """Make a polite kill unwind as Ctrl-C does."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)


def warn(message: str) -> None:
    click.echo("\n".join(map(printable, message.splitlines())), file=sys.stderr)


def printable(text: str) -> str:
    """A file name may hold a terminal's control codes; spell them out."""
    return "".join(ascii(c)[1:-1] if c < " " or "\x7f" <= c <= "\x9f" else c for c in text)
