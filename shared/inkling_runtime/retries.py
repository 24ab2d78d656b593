"""Repeats failed model downloads in the background, with exponential backoff."""

import logging
import time
from collections.abc import Callable
from threading import Event, Lock, Thread

log = logging.getLogger(__name__)

INITIAL_DELAY_SECONDS = 2.0
MAX_DELAY_SECONDS = 60.0

type Attempt = Callable[[], str | None]
"""Returns the cause of its failure, or None on success."""


class RetryScheduler:
    """Tracks named tasks. Each failed task has one thread, which repeats it until it succeeds."""

    def __init__(self) -> None:
        self._errors: dict[str, str] = {}
        self._running: set[str] = set()
        self._lock = Lock()
        self._closed = Event()
        self.recovered_at = 0.0
        """When a failing task last succeeded, as a Unix timestamp."""

    def run(self, name: str, attempt: Attempt) -> str | None:
        """Call `attempt` now and return its result. A failure is scheduled for retry."""
        error = attempt()
        if error:
            self.schedule(name, attempt, error)
        else:
            with self._lock:
                self._clear_error(name)
        return error

    def schedule(self, name: str, attempt: Attempt, error: str) -> None:
        """Record that the task `name` failed with `error`, and retry it unless that is already scheduled."""
        with self._lock:
            self._errors[name] = error
            if name in self._running:
                return
            self._running.add(name)
        Thread(target=self._retry, args=(name, attempt), name="retry", daemon=True).start()

    def get_error(self, name: str) -> str | None:
        """Return the cause of the task's latest failure, or None if it is not failing."""
        with self._lock:
            return self._errors.get(name)

    def close(self) -> None:
        self._closed.set()

    def _clear_error(self, name: str) -> None:
        if self._errors.pop(name, None):
            self.recovered_at = time.time()

    def _retry(self, name: str, attempt: Attempt) -> None:
        delay = INITIAL_DELAY_SECONDS
        while not self._closed.wait(delay):
            try:
                error = attempt()
            except Exception as exception:  # a plug-in's code, which must not end the retries
                log.exception("retrying %s failed", name)
                error = str(exception) or type(exception).__name__
            with self._lock:
                if not error:
                    self._clear_error(name)
                    self._running.discard(name)
                    return
                self._errors[name] = error
            delay = min(2 * delay, MAX_DELAY_SECONDS)
            log.info("%s is unavailable, next attempt in %.0f s: %s", name, delay, error)
