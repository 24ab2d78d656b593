"""Lets searches go before indexing: for the cores by priority, and for the GIL by pausing."""

import os
import sys
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress

NICENESS = 10
"""A tenth of a contested core. With less, a thread that held the GIL on a busy machine would hold up searches."""
PAUSE_SECONDS = 0.25
"""From the start of a search. Beside a longer one, the GIL matters little."""


def background_pool(threads: int, name: str) -> ThreadPoolExecutor:
    """Threads started by these inherit their low priority for good."""
    return ThreadPoolExecutor(threads, name, initializer=_lower_priority)


def _lower_priority() -> None:
    if sys.platform == "linux":  # elsewhere, only a whole process has one
        with suppress(OSError):
            usual = os.getpriority(os.PRIO_PROCESS, os.getpid())
            os.setpriority(os.PRIO_PROCESS, threading.get_native_id(), usual + NICENESS)


class Precedence:
    """Among the threads of one process."""

    def __init__(self) -> None:
        self._in_hand = 0
        self._until = 0.0
        self._ended = threading.Condition()

    @contextmanager
    def taken(self) -> Iterator[None]:
        with self._ended:
            self._in_hand += 1
            self._until = time.monotonic() + PAUSE_SECONDS
        try:
            yield
        finally:
            with self._ended:
                self._in_hand -= 1
                self._ended.notify_all()

    def give_way(self) -> None:
        """Wait for one search to end, if any is in hand. So a stream of them slows the caller, and cannot stop it."""
        with self._ended:
            if self._in_hand:
                self._ended.wait(self._until - time.monotonic())
