"""`inkling doctor`."""

from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

import click

from inkling_cli.common import connected, printable, with_settings
from inkling_cli.warming import finish_compiling, prepared

if TYPE_CHECKING:
    from inkling_runtime.wiring import Settings


@click.command()
@with_settings
def doctor(settings: Settings) -> None:
    """Download the models that are missing, compile the searches, and send a real request to every service."""
    errors = _check_workers(settings) if settings.broker else _check_installation(settings)
    for name, error in errors.items():
        click.echo(f"{name:12} {printable(error or 'ok')}")
    if any(errors.values()):
        raise SystemExit(1)


def _check_installation(settings: Settings) -> dict[str, str | None]:
    """The services run on a temporary library of sample photos. The user's own library is only read."""
    from inkling.errors import InklingError
    from inkling.library import GetStatus

    with TemporaryDirectory(prefix="inkling-doctor-") as directory:
        temporary_settings = settings.model_copy(update={"data": Path(directory, "data"), "database": None})
        with prepared(temporary_settings) as runtime:
            finish_compiling(runtime)
            errors = runtime.check_services(Path(directory, "photos"))
    try:
        with connected(settings) as runtime:
            runtime.ask(GetStatus())
    except InklingError as error:
        errors["library"] = str(error)
    if not find_spec("faster_whisper"):  # an optional extra
        del errors["speech"]
    return errors


def _check_workers(settings: Settings) -> dict[str, str | None]:
    from inkling.errors import InklingError
    from inkling.operations import ListServices

    with connected(settings) as runtime:
        errors = runtime.check_services()
        with suppress(InklingError):  # the broker is unreachable, which `errors` already says
            state = runtime.ask(ListServices())
            errors |= {service.name: "no worker is running" for service in state.services if not service.workers}
            if state.dead_letters:
                errors["queues"] = f"{state.dead_letters:,} messages are in {settings.queue_prefix}.dead"
    return errors
