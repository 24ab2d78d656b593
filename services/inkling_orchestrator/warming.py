"""A made-up search in each mode, which loads what its default needs and brings those indexes up to date."""

from contextvars import Context
from threading import Lock

from sqlalchemy import select

from inkling.errors import InklingError, TimedOut, Unavailable
from inkling.messages import DEFAULT_COLLECTION
from inkling.search import Stage
from inkling_orchestrator.searcher import Searcher
from inkling_runtime import rights
from inkling_runtime.catalog import Catalog
from inkling_runtime.catalog.schema import collections, roots
from inkling_runtime.modes.directory import Directory

PATIENCE_SECONDS = 20


class Warmer:
    def __init__(self, catalog: Catalog, directory: Directory, searcher: Searcher) -> None:
        self._catalog, self._directory, self._searcher = catalog, directory, searcher
        self._lock = Lock()
        self._warm = False

    def warm_up(self, collection: str = DEFAULT_COLLECTION, *, again: bool) -> None:
        """Health checks, which do not ask `again`, never queue up behind one another."""
        if self._warm and not again:
            return
        if not self._lock.acquire(timeout=-1 if again else PATIENCE_SECONDS):
            raise Unavailable("the searches are still being made ready")
        try:
            if again or not self._warm:
                # As the owner, since a health check has no rights; nothing that is found goes back to the caller.
                Context().run(rights.act_as(rights.Principal())(self._search), collection)
                self._warm = True
        finally:
            self._lock.release()

    def _search(self, wanted: str) -> None:
        from inkling_runtime.warmup.clues import typical

        with self._catalog.read() as db:
            names = db.scalars(select(collections.c.name).join(roots).order_by(roots.c.id)).all() or [wanted]
        for mode in self._directory.names:
            try:
                stage = Stage(mode=mode, **typical(self._directory.describe(mode).inputs))
                self._searcher.search([wanted if wanted in names else names[0]], [stage], None)
            except TimedOut:
                raise
            except InklingError:  # the mode is off, cannot use the clue, lacks its model, or has logged its fault
                continue
