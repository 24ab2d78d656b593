"""Bounds how many submissions may wait."""

import time
from threading import Lock

from sqlalchemy import Connection, func, select

from inkling import limits
from inkling.errors import TooMany
from inkling_runtime.catalog.schema import submissions

WAITING = submissions.c.request.is_not(None)
RECOUNT_SECONDS = 5.0
"""Counting reads the whole backlog. In between, only what other indexers take goes unnoticed."""


class Backlog:
    def __init__(self) -> None:
        self._count = self._bytes = 0
        self._recount_at = 0.0
        self._lock = Lock()

    def admit(self, db: Connection, size: int) -> None:
        """Count in a submission of `size` bytes, or refuse it."""
        with self._lock:
            if self._is_full() or time.monotonic() >= self._recount_at:
                load = select(func.count(), func.coalesce(func.sum(func.length(submissions.c.data)), 0))
                self._count, self._bytes = db.execute(load.where(WAITING)).one()
                self._recount_at = time.monotonic() + RECOUNT_SECONDS
            if self._is_full():
                raise TooMany(f"{self._count:,} submissions are waiting already; send more when their events have come")
            self._count += 1
            self._bytes += size

    def _is_full(self) -> bool:
        return self._count >= limits.SUBMISSIONS_WAITING or self._bytes >= limits.SUBMISSION_BYTES_WAITING
