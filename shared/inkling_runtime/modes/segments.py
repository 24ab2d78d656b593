"""One descriptor of one shard, as memory-mapped segments that catch up from the catalog.

A segment is a file `AFTER-UPTO` with the pictures described in that span of revisions. It is published by
renaming and never changed, so processes share the files, and any of them may be deleted at any time.
"""

import logging
import math
import shutil
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import groupby
from pathlib import Path
from threading import Lock
from typing import Any

import numpy as np
from filelock import FileLock
from sqlalchemy import bindparam, exists, or_, select

from inkling_runtime.catalog import Catalog
from inkling_runtime.catalog.models import strip_key_suffix
from inkling_runtime.catalog.schema import descriptors, erasures, library
from inkling_runtime.modes import blocks
from inkling_runtime.modes.descriptor import Descriptor
from inkling_runtime.modes.segment import Segment
from inkling_vision import heap

log = logging.getLogger(__name__)

SEGMENT_BYTES = 32 * 2**20
"""Bounds the memory that building or merging takes."""
TRIMMED_AFTER_BYTES = 4 * 2**20

_NEWS = select(
    library.c.revision,
    or_(
        exists().where(descriptors.c.key == bindparam("key"), descriptors.c.revision > bindparam("since")),
        exists().where(erasures.c.key == bindparam("erasure_key"), erasures.c.revision > bindparam("since")),
    ),
)


class SegmentIndex:
    def __init__(self, catalog: Catalog, folder: Path, descriptor: Descriptor, shard: int, shards: int) -> None:
        self._catalog, self._shard, self._shards = catalog, shard, shards
        self._descriptor, self._key = descriptor, descriptor.key
        self._erasure_key = strip_key_suffix(descriptor.key)  # an erasure covers the output of every model
        self._folder = folder / self._key / "unopened"
        self._segments: list[Segment] = []
        self._revision = 0
        self._lock = Lock()

    def holds(self, descriptor: Descriptor) -> bool:
        return (self._key, self._descriptor.scanned.version) == (descriptor.key, descriptor.scanned.version)

    def at(self, revision: int) -> list[Segment]:
        """Segments with every picture described up to `revision`, and perhaps later ones."""
        with self._lock:
            if revision > self._revision and self._is_behind():
                self._choose_folder()
                before = sum(segment.size for segment in self._segments)
                try:
                    self._folder.mkdir(parents=True, exist_ok=True)
                    with FileLock(self._folder.with_suffix(".lock")):
                        latest = self._catalog.revision()
                        self._adopt()
                        self._catch_up(latest, publish=True)
                        self._tidy()
                except OSError as error:
                    log.warning("the index %s is kept in memory, since it cannot be saved: %s", self._key, error)
                    latest = self._catalog.revision()
                    self._catch_up(latest, publish=False)
                if sum(segment.size for segment in self._segments) > before + TRIMMED_AFTER_BYTES:
                    heap.trim()
                self._revision = latest
            return list(self._segments)

    def _is_behind(self) -> bool:
        """Most revisions bring nothing for any one descriptor, and this finds that out in a single query."""
        if not self._revision:
            return True
        with self._catalog.read() as db:
            parameters = {"key": self._key, "erasure_key": self._erasure_key, "since": self._revision}
            latest, behind = db.execute(_NEWS, parameters).one()
        if not behind:
            self._revision = latest
        return bool(behind)

    def _choose_folder(self) -> None:
        """Segments only ever gain pictures, so after an erasure they start anew, as they do for a new version."""
        with self._catalog.read() as db:
            erased = db.scalar(select(erasures.c.revision).where(erasures.c.key == self._erasure_key))
        edition = f"-{self._descriptor.scanned.version}-{erased or 0}"
        if not self._folder.name.endswith(edition):
            self._folder, self._segments = self._folder.with_name(f"{self._shard}of{self._shards}{edition}"), []
            for other in self._folder.parents[1].glob(f"{self._descriptor.name}-v[0-9]*/*of*/"):
                if other.parent.name != self._key or not other.name.endswith(edition):
                    shutil.rmtree(other, ignore_errors=True)

    def _spans(self) -> list[tuple[int, int]]:
        spans = (file.name.split("-") for file in self._folder.glob("[0-9]*-[0-9]*"))
        return sorted((int(after), int(upto)) for after, upto in spans)

    def _adopt(self) -> None:
        """Take over what other processes have published, if that reaches further than what we hold."""
        held = {segment.name: segment for segment in self._segments}
        spans = self._spans()
        # A segment ends with a revision that the catalog knows, unless the catalog has been restored from a backup.
        ends = descriptors.c.key == self._key, descriptors.c.revision.in_([upto for _, upto in spans])
        with self._catalog.read() as db:
            known = set(db.scalars(select(descriptors.c.revision).where(*ends)))
        longest = {after: upto for after, upto in spans if upto in known}
        chain: list[Segment] = []
        while (after := _reach(chain)) in longest:
            name = f"{after}-{longest[after]}"
            try:
                chain.append(held.get(name) or Segment.open(self._folder / name))
            except OSError, ValueError:  # deleted, or cut short by a power failure
                (self._folder / name).unlink(missing_ok=True)
                break
        if _reach(chain) >= _reach(self._segments):
            self._segments = chain

    def _catch_up(self, latest: int, *, publish: bool) -> None:
        for segment in self._read(_reach(self._segments), latest, SEGMENT_BYTES):
            # Like carries in a binary counter: few segments, and each picture is rewritten only log n times.
            pieces, kept = [segment], list(self._segments)
            while kept and kept[-1].size <= 2 * (size := sum(piece.size for piece in pieces)):
                if kept[-1].size + size > SEGMENT_BYTES:
                    break
                pieces.insert(0, kept.pop())
            merged = self._merged(pieces)
            self._segments = [*kept, self._publish(merged) if publish else merged]

    def _merged(self, pieces: Sequence[Segment]) -> Segment:
        index = self._descriptor.scanned
        if len(pieces) == 1:
            return pieces[0]
        if not index.whole:
            return Segment.joining(pieces, index.listed)
        again = list(self._read(pieces[0].after, pieces[-1].upto, math.inf))
        return again[0] if again else pieces[-1]  # all have just been erased

    def _read(self, after: int, latest: int, limit: float) -> Iterator[Segment]:
        """A segment for about every `limit` bytes in the catalog."""
        table = descriptors.c
        query = (
            select(table.revision, table.picture, table.parts)
            .where(table.key == self._key, table.revision > after, table.revision <= latest)
            .where(table.picture % self._shards == self._shard)
            .order_by(table.revision)
        )
        batch: list[Any] = []
        size = 0
        with self._catalog.read() as db:
            for revision, group in groupby(db.execute(query.execution_options(yield_per=256)), lambda row: row[0]):
                for row in group:
                    batch.append(row)
                    size += len(row.parts)
                if size >= limit:
                    yield _built(self._descriptor, after, batch)
                    after, batch, size = revision, [], 0
        if batch:
            yield _built(self._descriptor, after, batch)

    def _publish(self, segment: Segment) -> Segment:
        segment.save(draft := self._folder / "draft")
        return Segment.open(draft.replace(self._folder / segment.name))

    def _tidy(self) -> None:
        """Delete segments that are merged or stale. Whoever has them mapped can still read them."""
        held = {segment.name for segment in self._segments}
        for after, upto in self._spans():
            if f"{after}-{upto}" not in held:
                with suppress(OSError):
                    (self._folder / f"{after}-{upto}").unlink()


def _reach(segments: Sequence[Segment]) -> int:
    return segments[-1].upto if segments else 0


def _built(descriptor: Descriptor, after: int, batch: Sequence[Any]) -> Segment:
    ascending = sorted(batch, key=lambda row: row.picture)
    return Segment(
        after,
        batch[-1].revision,
        np.array([row.picture for row in ascending], np.int32),
        np.array([row.revision for row in ascending], np.int64),
        blocks.built(descriptor, blocks.unpacked([row.parts for row in ascending], descriptor.listed)),
    )
