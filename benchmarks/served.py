"""The real commands, and a real server, on a scratch library."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from http.client import HTTPConnection
from pathlib import Path
from typing import Any

import psutil

from benchmarks.queries import Stage, chain
from benchmarks.synthetic import settle

INKLING = [sys.executable, "-m", "inkling_cli"]
IDLE_PERCENT = 5


class Refused(Exception):
    """The server's reason."""


def _environment(data: Path) -> dict[str, str]:
    return os.environ | {"INKLING_DATA": str(data), "INKLING_DATABASE": "", "INKLING_BROKER": ""}


def run(data: Path, *words: object, quiet: bool = False) -> float:
    """The seconds that a whole command takes."""
    start = time.perf_counter()
    output = subprocess.DEVNULL if quiet else sys.stderr
    subprocess.run([*INKLING, *map(str, words)], env=_environment(data), stdout=output, check=True)
    return time.perf_counter() - start


@dataclass
class Server:
    process: psutil.Process
    connection: HTTPConnection
    ready_seconds: float

    def call(self, verb: str, path: str, body: object = None) -> tuple[Any, float]:
        """The reply, and the milliseconds until its last byte had come."""
        sent = None if body is None else json.dumps(body).encode()
        start = time.perf_counter()
        self.connection.request(verb, path, sent, {"Content-Type": "application/json"})
        with self.connection.getresponse() as response:
            content = response.read()
        elapsed, reply = (time.perf_counter() - start) * 1000, json.loads(content)
        if response.status >= 400:
            raise Refused(reply["detail"])
        return reply, elapsed

    def search(self, *stages: Stage, **page: int) -> tuple[Any, float]:
        return self.call("POST", "/api/search", {"stages": stages, **page})

    def times(self, stages: Iterator[Stage], count: int, **page: int) -> list[float]:
        """Of so many searches. A query that is refused, such as a photo with no face, is passed over."""
        times: list[float] = []
        for _ in range(20 * count):
            try:
                times.append(self.search(*chain(next(stages)), **page)[1])
            except Refused as refusal:
                reason = refusal
            if len(times) == count:
                return times
        raise reason

    def wait_until_healthy(self) -> None:
        while True:
            with suppress(Refused):
                self.call("GET", "/api/health")
                return
            time.sleep(0.1)

    def wait_until_idle(self) -> None:
        """A server looks through its folders when it starts."""
        while self.process.cpu_percent(interval=1.5) > IDLE_PERCENT:
            pass

    @property
    def url(self) -> str:
        return f"http://{self.connection.host}:{self.connection.port}"

    @property
    def resident_mb(self) -> float:
        """With the mapped files that it has read."""
        return self.process.memory_info().rss / 1e6


@contextmanager
def serving(data: Path, *folders: Path, **variables: str) -> Iterator[Server]:
    settle(data)
    command, start = [*INKLING, "serve", "--port", "0", *map(str, folders)], time.perf_counter()
    with subprocess.Popen(command, env=_environment(data) | variables, stdout=subprocess.PIPE, text=True) as process:
        try:
            assert process.stdout
            url = next(line.split()[-1] for line in process.stdout if line.startswith("Inkling is at"))
            with closing(HTTPConnection(url.split("/")[2])) as connection:
                server = Server(psutil.Process(process.pid), connection, 0)
                server.wait_until_healthy()
                server.ready_seconds = time.perf_counter() - start
                server.wait_until_idle()
                yield server
        finally:
            process.terminate()
