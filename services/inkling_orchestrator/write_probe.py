"""The health check's test that the catalog accepts writes. Every search in a session needs one."""

import secrets
import time
from threading import Lock

from inkling.errors import Unavailable
from inkling_runtime.catalog import Catalog
from inkling_runtime.catalog.queries import now
from inkling_runtime.catalog.schema import sessions

MIN_INTERVAL_SECONDS = 1.0
"""Between successful probes. Anyone may call the health check, and must not be able to occupy the catalog's writer."""


class WriteProbe:
    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog
        self._next_probe_time = 0.0
        self._lock = Lock()

    def check(self) -> None:
        """Insert and delete a session in one transaction, and raise `Unavailable` if that cannot be committed."""
        with self._lock:
            if time.monotonic() < self._next_probe_time:
                return
            session_id = secrets.token_hex(12)
            try:
                with self._catalog.write() as db:
                    db.execute(sessions.insert().values(id=session_id, collection=[], nodes_made=0, used=now()))
                    db.execute(sessions.delete().filter_by(id=session_id))
            except Unavailable as error:
                raise Unavailable(
                    f"searches on the page and in chats cannot be stored, and only /api/search works: {error}"
                ) from None
            self._next_probe_time = time.monotonic() + MIN_INTERVAL_SECONDS
