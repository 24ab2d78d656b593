"""Notices changes in every collection's folders, and has them indexed."""

import logging
import os
import time
from collections import defaultdict
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from threading import Lock, Thread
from typing import Any

from sqlalchemy import Row, select
from watchdog import events
from watchdog.observers import Observer
from watchdog.observers.api import BaseObserver

from inkling.errors import InklingError
from inkling.indexing import Job
from inkling_indexer.jobs import JobQueue, Ticket
from inkling_indexer.mounts import Mount, MountTable, get_identity, read_mounts
from inkling_indexer.roots import folder_roots, own_folders
from inkling_indexer.scope import Scope, folder_of
from inkling_runtime.catalog.schema import collections
from inkling_runtime.service import Resources

log = logging.getLogger(__name__)

TICK_SECONDS = 0.25
ROOTS_SECONDS = 2.0
"""How often we look for roots that another process has added, and for drives that have come or gone."""
QUIET_SECONDS = 1.0
"""A pause in the events that ends a burst, such as an editor's deleting and renaming."""
PATIENCE_SECONDS = 5.0
"""How long events may go on before we index what is ready."""
RETRY_SECONDS = 2.0
UNWATCHED_SECONDS = 60.0
"""Between rescans of a root that the system refuses to watch."""

# Without opening and closing, which our own reading would set off.
_EVENTS: list[type[events.FileSystemEvent]] = [
    events.FileCreatedEvent,
    events.FileModifiedEvent,
    events.FileMovedEvent,
    events.FileDeletedEvent,
    events.DirCreatedEvent,
    events.DirMovedEvent,
    events.DirDeletedEvent,
]

Update = Callable[[int, Mapping[int, Scope] | None, Job], Mapping[int, Scope] | None]
"""Index these scopes of a collection's roots, or all of it. Gives back those with work left, or None if a service was
down."""


class _Watch(events.FileSystemEventHandler):
    """One root. It has an observer to itself, so that one root's failure leaves the others alone."""

    def __init__(self, root: Row[Any], state: object, ignored: list[Path], report: Callable[[Scope], None]) -> None:
        self.state = state
        self._top = os.fsdecode(root.path).rstrip("/") + "/"
        self._ignored = tuple(f"{folder}/" for folder in ignored if folder.is_relative_to(self._top))
        self._report = report
        self._observer: BaseObserver | None = None
        self.refused = False
        if get_identity(self._top):
            self._start()

    @property
    def broken(self) -> bool:
        return bool(self._observer and not all(emitter.is_alive() for emitter in self._observer.emitters))

    def on_any_event(self, event: events.FileSystemEvent) -> None:
        for path in map(os.fsdecode, (event.src_path, event.dest_path)):
            if f"{path}/".startswith(self._top) and not path.startswith(self._ignored):
                relative = path[len(self._top) :]
                # Any name may be a link to a folder, which is reported as a file.
                tree = f"{relative}/" if relative else ""
                self._report(Scope(folders={folder_of(relative)}, trees={tree}))

    def close(self) -> None:
        if self._observer:
            self._observer.stop()
            self._observer.join()

    def _start(self) -> None:
        observer = Observer()
        try:
            observer.schedule(self, self._top.rstrip("/") or "/", recursive=True, event_filter=_EVENTS)
            observer.start()
        except OSError as error:
            observer.stop()
            self.refused = True
            log.warning(
                "%r cannot be watched (%s), so it is rescanned every %d seconds. On Linux, raise "
                "fs.inotify.max_user_watches and fs.inotify.max_user_instances with sysctl.",
                self._top,
                error.strerror,
                UNWATCHED_SECONDS,
            )
        else:
            self._observer = observer


def _read_state(root: Row[Any], mounts: Mapping[str, Mount], mount_table: MountTable) -> object:
    """The result changes when `root` or a drive within it is moved, replaced, mounted or unmounted."""
    top = Path(os.fsdecode(root.path))
    identities = {path: get_identity(path) for path in (top, *(mount.mount_point for mount in mounts.values()))}
    return identities, mount_table.list_mount_points(top)


class Watcher:
    def __init__(self, resources: Resources, jobs: JobQueue, update: Update) -> None:
        self._resources, self._jobs, self._update = resources, jobs, update
        self._watches: dict[int, _Watch] = {}
        self._collections: dict[int, tuple[int, str]] = {}
        """By root: its collection's id and name."""
        self._rescan_at: dict[tuple[int, str], float] = {}
        self._retries: dict[tuple[int, str], float] = {}
        self._tickets: list[Ticket] = []
        self._lock = Lock()
        self._dirty: defaultdict[int, Scope] = defaultdict(Scope)
        self._first_event = self._last_event = 0.0
        self._thread = Thread(target=self._follow, name="watcher", daemon=True)
        self._thread.start()

    def close(self) -> None:
        """Call after the job queue has been told to stop."""
        self._thread.join(PATIENCE_SECONDS)  # it may be stuck on a mount that does not answer

    def _follow(self) -> None:
        roots_at = 0.0
        while not self._jobs.stop.wait(TICK_SECONDS):
            try:
                if time.monotonic() >= roots_at:
                    roots_at = time.monotonic() + ROOTS_SECONDS
                    self._follow_roots()
                if all(ticket.ended.is_set() for ticket in self._tickets):
                    self._tickets = self._submit_due()
            except InklingError as error:
                log.warning("the folders cannot be followed at the moment: %s", error)
                roots_at = time.monotonic() + 2 * RETRY_SECONDS
            except Exception:
                log.exception("following the folders failed")
                roots_at = time.monotonic() + UNWATCHED_SECONDS
        for watch in self._watches.values():
            watch.close()

    def _follow_roots(self) -> None:
        with self._resources.catalog.read() as db:
            present = {root.id: root for root in folder_roots(db)}
            names = {row.id: row.name for row in db.execute(select(collections))}
            mounts = {id: read_mounts(db, id) for id in present}
        mount_table = MountTable()
        states = {id: _read_state(root, mounts[id], mount_table) for id, root in present.items()}
        self._collections = {root.id: (root.collection, names[root.collection]) for root in present.values()}
        for id, watch in list(self._watches.items()):
            if id not in present or watch.broken or watch.state != states[id]:
                self._watches.pop(id).close()
        for id in present.keys() - self._watches.keys():
            self._watches[id] = _Watch(
                present[id], states[id], own_folders(self._resources.settings), partial(self._mark, id)
            )
            self._rescan_at[self._collections[id]] = 0  # for what happened while nobody was watching

    def _mark(self, root: int, scope: Scope) -> None:
        with self._lock:
            self._last_event = time.monotonic()
            if not self._dirty:
                self._first_event = self._last_event
            self._dirty[root].add(scope)

    def _submit_due(self) -> list[Ticket]:
        now = time.monotonic()
        due: dict[tuple[int, str], dict[int, Scope] | None] = {}
        with self._lock:
            if now - self._last_event >= QUIET_SECONDS or now - self._first_event >= PATIENCE_SECONDS:
                dirty, self._dirty = self._dirty, defaultdict(Scope)
            else:
                dirty = defaultdict(Scope)
        for collection in set(self._collections.values()):
            mine = [root for root, owner in self._collections.items() if owner == collection]
            if now >= self._rescan_at.get(collection, 0):
                interval = self._resources.settings.rescan_seconds
                if any(self._watches[root].refused for root in mine):
                    interval = min(interval, UNWATCHED_SECONDS)
                self._rescan_at[collection] = now + interval
                due[collection] = None
            elif scopes := {root: dirty[root] for root in mine if root in dirty}:
                due[collection] = scopes
        return [
            self._jobs.submit(name, partial(self._index, (id, name), scopes), routine=True)
            for (id, name), scopes in due.items()
        ]

    def _index(self, collection: tuple[int, str], scopes: Mapping[int, Scope] | None, job: Job) -> None:
        left = None
        try:
            left = self._update(collection[0], scopes, job)
        finally:
            pause = self._retries.pop(collection, RETRY_SECONDS)
            if left is None:  # an outage must not leave pictures waiting for the next rescan
                self._rescan_at[collection] = min(self._rescan_at[collection], time.monotonic() + pause)
                self._retries[collection] = min(2 * pause, UNWATCHED_SECONDS)
        for root, unsettled in (left or {}).items():
            self._mark(root, unsettled)
