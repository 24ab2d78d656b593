"""Inkling as separate processes, and what can go wrong between them."""

import os
import socket
import subprocess
import sys
import threading
import time
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from urllib.parse import urlsplit

from sqlalchemy import make_url

from inkling.client import Client
from inkling.errors import TimedOut, Unavailable
from inkling.search import CheckHealth
from inkling_runtime.wiring import mode_names, service_names

ROOT = Path(__file__).parents[2]
INKLING = [sys.executable, "-m", "inkling_cli"]
OTHERS = [name for name in service_names() if name not in mode_names()]


def environment(**settings):
    return os.environ | {f"INKLING_{name.upper()}": str(value) for name, value in settings.items()}


@contextmanager
def running(variables, *words, **options):
    """It must end well when it is asked to."""
    with subprocess.Popen([*INKLING, *words], env=variables, stdout=subprocess.PIPE, text=True, **options) as process:
        try:
            yield process
        finally:
            process.terminate()
        assert process.wait(120) == 0


@contextmanager
def all_running(*commands):
    """Each is (variables, words). They are stopped together, as that takes a moment each."""
    with ExitStack() as stack:
        processes = [stack.enter_context(running(variables, *words)) for variables, words in commands]
        try:
            yield processes
        finally:
            for process in processes:
                process.terminate()
            for process in processes:
                process.wait(120)


def address_of(server):
    return next(line.split()[-1] for line in server.stdout if line.startswith("Inkling is at")).rstrip("/")


def eventually(attempt, seconds=240):
    """The first true result, over any outage."""
    give_up = time.monotonic() + seconds
    while time.monotonic() < give_up:
        with suppress(Unavailable, TimedOut):
            if result := attempt():
                return result
        time.sleep(0.2)
    raise AssertionError(f"nothing came of it in {seconds} s")


def wait_until_healthy(url):
    eventually(lambda: Client(url).ask(CheckHealth()))


class Cable:
    """Our own connections to a server, relayed so that they can be cut."""

    def __init__(self, url, usual_port):
        parts = urlsplit(url)
        self._target = parts.hostname, parts.port or usual_port
        if not parts.hostname:  # PostgreSQL on a socket file
            self._target = f"{make_url(url).query['host']}/.s.PGSQL.{usual_port}"
        self._listener = socket.create_server(("127.0.0.1", 0))
        self._open, self._down_until = [], 0.0
        login = parts.netloc.rpartition("@")[0]
        place = f"{login}{'@' * bool(login)}127.0.0.1:{self._listener.getsockname()[1]}"
        self.url = parts._replace(netloc=place, query=parts.query if parts.hostname else "").geturl()
        threading.Thread(target=self._accept, daemon=True).start()

    def cut(self, seconds):
        self._down_until = time.monotonic() + seconds
        while self._open:
            _hang_up(self._open.pop())

    def close(self):
        _hang_up(self._listener)
        self.cut(0)

    def _accept(self):
        with suppress(OSError):
            while near := self._listener.accept()[0]:
                if time.monotonic() < self._down_until:
                    near.close()
                    continue
                far = socket.socket(socket.AF_UNIX if isinstance(self._target, str) else socket.AF_INET)
                far.connect(self._target)
                self._open += [near, far]
                for source, sink in ((near, far), (far, near)):
                    with suppress(OSError):
                        sink.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                    threading.Thread(target=_relay, args=(source, sink), daemon=True).start()


def _relay(source, sink):
    with suppress(OSError):
        while data := source.recv(2**16):
            sink.sendall(data)
    _hang_up(sink)


def _hang_up(connection):
    with suppress(OSError):
        connection.shutdown(socket.SHUT_RDWR)
    connection.close()
