"""Keeping the volumes up with the change log, in a folder that processes share and that may be deleted at any time.

A change makes the volumes of its pictures anew and deletes the old ones, so that removed words leave no trace.
"""

import json
import logging
import shutil
from contextlib import suppress
from pathlib import Path
from threading import Lock
from weakref import WeakKeyDictionary

import numpy as np
from cachetools import LRUCache
from filelock import FileLock
from sqlalchemy import Connection, func, select

from inkling_runtime import rights
from inkling_runtime.catalog import Catalog
from inkling_runtime.catalog.columns import Integers, changed_after, integers, last_change
from inkling_runtime.catalog.schema import CHUNK, changes, pictures
from inkling_runtime.catalog.visibility import get_visibility, read_scopes
from inkling_runtime.modes.segment import Segment
from inkling_runtime.modes.shard import View
from inkling_text import entries
from inkling_text.word_index.reading import Index
from inkling_text.word_index.volume import ROWS, Selection, Volume

log = logging.getLogger(__name__)

VERSION = 5
"""Raise it when `entries.tokens`, the table of nouns or the layout changes."""
CONTENTS = "contents.json"
"""The last change that has been followed, and the volumes' names."""
INDEXES_KEPT = 4


class _Shelf:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._volumes: dict[int, Volume] = {}
        self._unsaved: tuple[int, dict[int, Volume]] | None = None
        """While the directory cannot be written: the last change that has been followed, and the volumes."""
        self._revision = 0
        self._indexes: LRUCache[Selection, Index] = LRUCache(INDEXES_KEPT)
        self._lock = Lock()

    def index(self, catalog: Catalog, selection: Selection) -> Index:
        with self._lock:
            if selection.revision > self._revision:
                try:
                    self._folder.mkdir(parents=True, exist_ok=True)
                    with FileLock(self._folder / "lock"), catalog.read() as db:
                        self._catch_up(db, publish=True)
                except OSError as error:
                    log.warning("the index of words is kept in memory, since it cannot be saved: %s", error)
                    with catalog.read() as db:
                        self._catch_up(db, publish=False)
                self._revision = selection.revision
                self._indexes.clear()
            if selection not in self._indexes:
                self._indexes[selection] = Index(list(self._volumes.values()), selection)
            return self._indexes[selection]

    def _catch_up(self, db: Connection, *, publish: bool) -> None:
        latest = last_change(db)
        if publish or not self._unsaved:
            reached = self._adopt(db)
        else:
            reached, self._volumes = self._unsaved[0], dict(self._unsaved[1])
        if reached == latest:
            self._unsaved = None if publish else self._unsaved
            return
        # The log does not say what each change was, so all of a picture's count from the first. No search saw them yet.
        rows, revisions = integers(db, changed_after(reached).add_columns(changes.c.revision))
        since = np.full((max(db.scalar(select(func.max(pictures.c.row))) or 0, rows.max()) // ROWS + 1) * ROWS, latest)
        np.minimum.at(since, rows, revisions)
        touched = np.bincount(rows, minlength=len(since)).reshape(-1, ROWS)
        for number in np.flatnonzero(touched.any(axis=1)).tolist():
            self._renew(db, number, latest, number * ROWS + np.flatnonzero(touched[number]), since, publish=publish)
        self._unsaved = None if publish else (latest, dict(self._volumes))
        if not publish:
            return
        names = [volume.segment.name for volume in self._volumes.values()]
        (draft := self._folder / "draft").write_text(json.dumps([latest, names]))
        draft.replace(self._folder / CONTENTS)
        self._tidy(names)

    def _adopt(self, db: Connection) -> int:
        """Take over what the folder holds, and give the change that it has reached; 0 if it is damaged or stale."""
        held = {volume.segment.name: volume for volume in self._volumes.values()}
        with suppress(OSError, ValueError, TypeError):
            reached, names = json.loads((self._folder / CONTENTS).read_bytes())
            files = [self._folder / name for name in names]
            if last_change(db, reached) == reached and all(map(Path.exists, files)):
                volumes = (held.get(file.name) or Volume(Segment.open(file)) for file in files)
                self._volumes = {volume.number: volume for volume in volumes}
                return reached
        self._volumes = {}
        return 0

    def _renew(
        self, db: Connection, number: int, latest: int, rows: Integers, since: Integers, *, publish: bool
    ) -> None:
        with suppress(OSError, ValueError):  # a process that was stopped may have come this far
            self._volumes[number] = Volume(Segment.open(self._folder / f"{number * ROWS}-{latest}"))
            return
        if len(rows) > CHUNK:
            rows = np.arange(rows[0], rows[-1] + 1)
        new = entries.of_pictures(db, range(rows[0], rows[-1] + 1) if len(rows) > CHUNK else rows.tolist())
        ages = since[[entry.picture for entry in new]]
        segment = Volume.of(number, latest, new, ages, self._volumes.get(number), rows).segment
        if not len(segment.parts["terms"]):
            self._volumes.pop(number, None)
        elif publish:
            segment.save(draft := self._folder / "draft")
            self._volumes[number] = Volume(Segment.open(draft.replace(self._folder / segment.name)))
        else:
            self._volumes[number] = Volume(segment)

    def _tidy(self, names: list[str]) -> None:
        """Whoever has a volume mapped can still read it."""
        replaced = (file for file in self._folder.glob("[0-9]*") if file.name not in names)
        older = (each for each in self._folder.parent.glob("words-v*") if each != self._folder)
        for each in (*replaced, *older):
            with suppress(OSError):
                shutil.rmtree(each) if each.is_dir() else each.unlink()


_shelves: WeakKeyDictionary[Catalog, _Shelf] = WeakKeyDictionary()
_lock = Lock()


def index_for(view: View) -> Index:
    folder = view.shard.resources.indexes / f"words-v{VERSION}"
    with _lock:
        shelf = _shelves.get(view.catalog) or _shelves.setdefault(view.catalog, _Shelf(folder))
    if rights.allowed() is None:
        return shelf.index(view.catalog, Selection(tuple(sorted(view.collections)), None, view.revision))
    with view.catalog.read() as db:
        visibility = get_visibility(db, view.collections)
        scopes = frozenset({entries.NO_SCOPE, *read_scopes(db, visibility)})
    return shelf.index(view.catalog, Selection(visibility.collections or (), scopes, view.revision))
