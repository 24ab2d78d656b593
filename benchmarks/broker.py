"""What the broker adds to a stage: `python -m benchmarks.broker DATA AMQP_URL`.

New colour stages go to one library in this process and, alternately, to workers on the broker that read the same one.
"""

import random
import statistics
import subprocess
import sys
import time
import uuid
from contextlib import suppress
from pathlib import Path

import click

from inkling.errors import Unavailable
from inkling.search import Search, Stage
from inkling_runtime.wiring import Runtime, Settings, connect

STAGES = 100


def milliseconds(runtime: Runtime, colour: int) -> float:
    start = time.perf_counter()
    runtime.ask(Search(stages=[Stage(mode="color", text=f"#{colour:06x}")]))
    return (time.perf_counter() - start) * 1000


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("url")
def main(data: Path, url: str) -> None:
    prefix = f"bench-{uuid.uuid4().hex}"
    variables = {"INKLING_BROKER": url, "INKLING_QUEUE_PREFIX": prefix, "INKLING_DATA": str(data)}
    command = [sys.executable, "-m", "inkling_cli", "worker"]
    workers = [subprocess.Popen([*command, name], env=variables) for name in ("orchestrator", "color")]
    try:
        with connect(Settings(data=data)) as alone, connect(Settings(broker=url, queue_prefix=prefix)) as cluster:
            while all(worker.poll() is None for worker in workers):
                with suppress(Unavailable):
                    milliseconds(cluster, 0)
                    break
                time.sleep(0.5)
            colours = random.Random(0).sample(range(1, 2**24), STAGES)
            times = [(milliseconds(alone, colour), milliseconds(cluster, colour)) for colour in colours]
    finally:
        for worker in workers:
            worker.terminate()
    local, remote = map(statistics.median, zip(*times, strict=True))
    click.echo(f"one process {local:.1f} ms, on the broker {remote:.1f} ms: {remote - local:.1f} ms more")


if __name__ == "__main__":
    main()
