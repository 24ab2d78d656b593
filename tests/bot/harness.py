"""An event loop beside the test, the bot on it, and what a person sees of a reply on any platform."""

import asyncio
import socket
import time
from contextlib import contextmanager
from threading import Thread
from typing import NamedTuple

from inkling_bot import running
from inkling_bot.settings import BotSettings

PATIENCE = 120
"""The first search loads models and compiles kernels."""


class Seen(NamedTuple):
    id: str
    text: str
    sheet: bytes | None = None
    file: bytes | None = None
    name: str | None = None


class Loop:
    def __init__(self):
        self._loop = asyncio.new_event_loop()
        Thread(target=self._loop.run_forever, daemon=True).start()

    def __call__(self, coroutine):
        return asyncio.run_coroutine_threadsafe(coroutine, self._loop).result(PATIENCE)

    @contextmanager
    def running(self, coroutine):
        async def start():
            return asyncio.create_task(coroutine)

        async def stop():
            task.cancel()
            await asyncio.wait([task])

        task = self(start())
        try:
            yield task
        finally:
            self(stop())
        if not task.cancelled():
            task.result()

    def bot(self, runtime, folder, **settings):
        return self.running(running.run(runtime, BotSettings(**settings), folder, "default"))

    def close(self):
        self._loop.call_soon_threadsafe(self._loop.stop)


def until(condition):
    give_up = time.monotonic() + PATIENCE
    while not (met := condition()):
        assert time.monotonic() < give_up, "it never happened"
        time.sleep(0.005)
    return met


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]
