"""Which pictures of the library are copies of each other. Each picture is compared once, in the background.

The result is kept beside the indexes, and like them may be deleted at any time.
"""

import logging
import time
import uuid
from collections.abc import Sequence
from concurrent.futures import Future, wait
from contextlib import suppress
from datetime import datetime, timedelta
from itertools import compress
from threading import Event, Lock

import numpy as np
from numpy.typing import NDArray
from scipy.cluster.hierarchy import DisjointSet
from sqlalchemy import func, select

from inkling_example.duplicates.fingerprint import FINGERPRINT, Probes, probes
from inkling_example.duplicates.lookup import Candidate, Lookup
from inkling_example.duplicates.thumbnails import read_capture_time, thumbnail
from inkling_example.duplicates.verdict import judge
from inkling_runtime.catalog.schema import descriptors
from inkling_runtime.modes.segment import Segment
from inkling_runtime.modes.shard import Shard
from inkling_runtime.packing import pack, unpack
from inkling_runtime.precedence import background_pool
from inkling_runtime.rows import Copies
from inkling_runtime.service import Resources

log = logging.getLogger(__name__)

VERSION = 1
"""Raise it when the verdicts change, and libraries are compared anew."""
PATIENCE = 10.0
"""Seconds from the start of a catch-up for which requests wait on it. After that they get what is known so far."""
SAVE_SECONDS = 30
CROWD = 256
REFUSALS = 4
"""With `CROWD`, this bounds the work for one of many pictures that are alike, such as the pages of a book. A copy is
nearly always the nearest candidate."""
SAME_SESSION = timedelta(minutes=15)
"""Pictures that were taken less than this apart are two shots. A copy whose time zone was corrected differs by more."""

_OURS = descriptors.c.key == FINGERPRINT.key


class Groups:
    def __init__(self, resources: Resources) -> None:
        self._catalog, self._precedence = resources.catalog, resources.precedence
        self._shard = Shard.of(resources)
        folder = resources.indexes / FINGERPRINT.key
        self._file = folder / f"groups-v{VERSION}"
        self._worker = background_pool(1, "duplicates")
        self._stop, self._lock = Event(), Lock()
        self._run: Future[None] | None = None
        self._began = 0.0
        self._taken_up = 0
        """The revision of the newest fingerprint that is compared, or is among those `_waiting`."""
        self._waiting = 0
        self._compared: NDArray[np.bool_] = np.zeros(0, np.bool_)
        self._sets = DisjointSet()
        self._copies: Copies | None = None
        self.marked: set[int] = set()
        """The pictures that have a watermark or a label, which a copy lacks."""
        self._load()

    def catch_up(self) -> int:
        """Compare the new pictures, or begin to. Gives how many are left."""
        for _ in range(2):  # a run that is under way may have begun before the newest pictures came
            if not self._pending():
                return 0
            with self._lock:
                if self._run is None or self._run.done():
                    self._run, self._began = self._worker.submit(self._compare_new), time.monotonic()
                run, patience = self._run, self._began + PATIENCE - time.monotonic()
            if not wait([run], max(patience, 0)).done:
                break
            run.result()
        return self._pending()

    def copies(self) -> Copies:
        """The same object until the groups change. A group holds together when one of its pictures is deleted."""
        with self._lock:
            if self._copies is None:
                rows = list(self._sets)
                groups = [self._sets[row] for row in rows]
                self._copies = Copies(rows=np.array(rows, np.int32), groups=np.array(groups, np.int32))
            return self._copies

    def count_uncompared(self, rows: Sequence[int]) -> int:
        return len(rows) - int(np.isin(rows, np.flatnonzero(self._compared)).sum())

    def close(self) -> None:
        self._stop.set()
        self._worker.shutdown()

    def _pending(self) -> int:
        with self._lock:
            taken_up, waiting = self._taken_up, self._waiting
        with self._catalog.read() as db:
            newer = select(func.count()).where(_OURS, descriptors.c.revision > taken_up)
            return waiting + db.execute(newer).scalar_one()

    def _compare_new(self) -> None:
        if not (segments := self._shard.segments(FINGERPRINT, self._catalog.revision())):
            return
        rows = np.concatenate([segment.rows for segment in segments])
        self._compared = np.pad(self._compared, (0, max(int(rows.max()) + 1 - len(self._compared), 0)))
        new = rows[~self._compared[rows]].tolist()
        with self._lock:
            self._taken_up, self._waiting = segments[-1].upto, len(new)
        saved = time.monotonic()
        for row in new:
            if self._stop.is_set():
                break
            self._precedence.give_way()
            self._compare(row, segments)
            self._compared[row] = True
            self._waiting -= 1
            if time.monotonic() > saved + SAVE_SECONDS:
                self._save()
                saved = time.monotonic()
        self._save()

    def _compare(self, row: int, segments: Sequence[Segment]) -> None:
        with self._catalog.read() as db:
            if (own := thumbnail(db, row)) is None:
                return
            sought, refused, capture_time = probes(own), 0, read_capture_time(db, row)
            for its_row, candidate in _nearest(sought, segments):
                if self._together(row, its_row):
                    continue
                other = thumbnail(db, its_row)
                if (
                    other is not None
                    and not (capture_time and _are_separate_shots(capture_time, read_capture_time(db, its_row)))
                    and (match := judge(own, sought, candidate, other))
                ):
                    self.marked.update(compress((row, its_row), match))
                    self._join(row, its_row)
                elif (refused := refused + 1) == REFUSALS:
                    return

    def _together(self, first: int, second: int) -> bool:
        with self._lock:
            known = first in self._sets and second in self._sets
            return first == second or (known and self._sets.connected(first, second))

    def _join(self, first: int, second: int) -> None:
        with self._lock:
            self._sets.add(first)
            self._sets.add(second)
            self._sets.merge(first, second)
            self._copies = None

    def _save(self) -> None:
        state = {"revision": self._taken_up, "waiting": self._waiting, "compared": self._compared}
        draft = self._file.with_name(f"draft-{uuid.uuid4().hex}")
        try:
            draft.parent.mkdir(parents=True, exist_ok=True)  # the indexes may have been deleted meanwhile
            draft.write_bytes(pack(state | dict(self.copies()) | {"marked": list(self.marked)}))
            draft.replace(self._file)
        except OSError as error:
            log.warning("duplicates will be compared again after a restart, since they cannot be saved: %s", error)
            with suppress(OSError):
                draft.unlink()

    def _load(self) -> None:
        try:
            state = unpack(self._file.read_bytes())
            saved = state["revision"], state["waiting"], state["compared"]
        except OSError, ValueError, TypeError, KeyError:  # missing, or cut short by a power failure
            return
        with self._catalog.read() as db:
            # A catalog that was restored from a backup gives the same rows to other pictures.
            if db.execute(select(descriptors.c.picture).where(_OURS, descriptors.c.revision == saved[0])).first():
                self._taken_up, self._waiting, self._compared = saved
                self.marked.update(state["marked"])
                for row, group in zip(state["rows"].tolist(), state["groups"].tolist(), strict=True):
                    self._join(row, group)


def _nearest(sought: Probes, segments: Sequence[Segment]) -> list[tuple[int, Candidate]]:
    """With their rows, the nearest first."""
    lookup = Lookup(sought.codes)
    found = [(int(each.rows[near.picture]), near) for each in segments for near in lookup.near(each.parts, CROWD)]
    return sorted(found, key=lambda pair: (-pair[1].cosine, pair[0]))


def _are_separate_shots(first_time: datetime, second_time: datetime | None) -> bool:
    return second_time is not None and timedelta(0) < abs(first_time - second_time) < SAME_SESSION
