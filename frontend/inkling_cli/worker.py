"""`inkling worker`."""

import os
import re
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from threading import Thread
from typing import TYPE_CHECKING

import click

from inkling_cli.common import get_model, interrupt_on_sigterm, warn, with_settings
from inkling_cli.warming import finish_compiling

if TYPE_CHECKING:
    from inkling_runtime.wiring import Runtime, Settings

POLL_SECONDS = 0.2
ALIVE_SECONDS = 5


@click.command()
@click.argument("services", nargs=-1, required=True, metavar="SERVICE...")
@click.option("--shard", metavar="I/N", help="For a mode: serve shard I, from 0, of N.")
@click.option("--alive", type=click.Path(path_type=Path), help="A file to touch every few seconds while healthy.")
@with_settings
def worker(settings: Settings, services: tuple[str, ...], shard: str | None, alive: Path | None) -> None:
    """Run a SERVICE on the broker, or several in one process, or `all`, each in a process of its own."""
    from inkling_runtime.wiring import Runtime, mode_names, needs_model

    if not settings.broker:
        raise click.UsageError("a worker needs a broker: set INKLING_BROKER to its amqp:// URL")
    if shard and not set(services) <= set(mode_names()):
        raise click.UsageError(f"only modes have shards: {', '.join(mode_names())}")
    number, count = _parse_shard(shard or "0/1")
    interrupt_on_sigterm()
    with suppress(KeyboardInterrupt), Runtime(settings) as runtime:
        runtime.compilation()
        if services == ("all",) or any(map(needs_model, services)):
            get_model(runtime)
        finish_compiling(runtime)
        if services == ("all",):
            if alive:
                find_error = partial(_find_service_error, runtime)
                Thread(target=_report_health, args=(runtime, find_error, alive), daemon=True).start()
            _supervise(settings)
            return
        for service in services:
            runtime.host(service, number, count, eagerly=True)
        warn(f"{' '.join(services)}{f' {shard}' if shard else ''} is running")
        _report_health(runtime, runtime.find_model_error, alive)


def _report_health(runtime: Runtime, find_error: Callable[[], str | None], alive: Path | None) -> None:
    """Touch `alive` while the broker is connected and `find_error` returns None, and delete it on an error."""
    from inkling.errors import InklingError

    reported_error = None
    while True:
        with suppress(InklingError):  # the catalog or the broker is away, so the last result stands
            if (error := find_error()) != reported_error:
                warn(f"Unhealthy: {error}" if error else "The models are available now.")
                reported_error = error
        if alive and reported_error:
            alive.unlink(missing_ok=True)
        elif alive and runtime.resources.bus.connected:
            alive.touch()
        time.sleep(ALIVE_SECONDS)


def _find_service_error(runtime: Runtime) -> str | None:
    from inkling.operations import ListServices

    return next((service.error for service in runtime.ask(ListServices()).services if service.error), None)


def _parse_shard(shard: str) -> tuple[int, int]:
    if not (found := re.fullmatch(r"(\d+)/(\d+)", shard)) or int(found[1]) >= int(found[2]):
        raise click.BadParameter("write I/N with I from 0 to N-1, such as 0/3", param_hint="--shard")
    return int(found[1]), int(found[2])


def _supervise(settings: Settings) -> None:
    """Run until a worker ends, then stop the rest: restarting is for whatever runs this command."""
    from inkling_runtime.wiring import mode_names, service_names

    shards = [["--shard", f"{number}/{settings.shards}"] for number in range(settings.shards)]
    commands = [[name, *shard] for name in service_names() for shard in (shards if name in mode_names() else [[]])]
    environment = os.environ | {"INKLING_DATA": str(settings.data)}
    workers: list[subprocess.Popen[bytes]] = []
    try:
        for command in commands:
            workers.append(subprocess.Popen([sys.executable, "-m", "inkling_cli", "worker", *command], env=environment))
        while True:
            for command, process in zip(commands, workers, strict=True):
                if (status := process.poll()) is not None:
                    raise click.ClickException(f"the worker {' '.join(command)} ended with status {status}")
            time.sleep(POLL_SECONDS)
    finally:
        for process in workers:
            process.terminate()
        for process in workers:
            process.wait()
