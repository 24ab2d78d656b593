"""The pictures that one mode service answers for, as methods see them."""

import shutil
from collections.abc import Callable, Hashable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain
from threading import Lock
from typing import Any

import numpy as np
from cachetools import LRUCache
from numpy.typing import NDArray

from inkling_runtime.catalog import Catalog
from inkling_runtime.catalog.models import ENCODER, ModelSelection, read_active_models, strip_key_suffix
from inkling_runtime.catalog.queries import stored_bytes, stored_parts
from inkling_runtime.modes.blocks import built, taken, unpacked
from inkling_runtime.modes.descriptor import Descriptor, Parts, name_and_version
from inkling_runtime.modes.fits import Fit, Fits, Fitted
from inkling_runtime.modes.method import Refined, Scores
from inkling_runtime.modes.segment import Segment
from inkling_runtime.modes.segments import SegmentIndex
from inkling_runtime.service import Lazy, Resources
from inkling_vision.encoder import Encoder

SMALLEST_BLOCK = 128
"""Below this many pictures, handing a block to another thread costs more than it saves."""
LARGEST_BLOCK = 65_536
"""Bounds a method's temporary arrays."""
LARGEST_STORED_BLOCK = 256
"""So that one core can score while another reads."""
SAMPLE_BYTES = 16 * 2**20


class _Samples:
    """Every stage refines the same sample of pictures first, so what is stored of those is kept at hand."""

    def __init__(self) -> None:
        self._kept: LRUCache[Hashable, Parts] = LRUCache(SAMPLE_BYTES, lambda b: sum(p.nbytes for p in b.values()))
        self._lock = Lock()

    def get(self, key: Hashable) -> Parts | None:
        with self._lock:
            return self._kept.get(key)

    def keep(self, key: Hashable, block: Parts) -> None:
        with self._lock, suppress(ValueError):  # larger than the whole cache
            self._kept[key] = block


class Shard:
    """The pictures whose row is `number` modulo `count`."""

    def __init__(self, resources: Resources, number: int, count: int) -> None:
        self.resources, self.number, self.count = resources, number, count
        self.fits = Lazy(lambda: Fits(resources.catalog))
        self.samples = _Samples()
        self._indexes: dict[str, SegmentIndex] = {}
        """By key without its suffix, so that a new model's index replaces the previous one."""
        self._lock = Lock()

    @classmethod
    def of(cls, resources: Resources, number: int = 0, count: int = 1) -> Shard:
        """The one that all services of a process share, so that each index is followed and mapped once."""
        return resources.shards.setdefault((number, count), cls(resources, number, count))

    def segments(self, descriptor: Descriptor, revision: int) -> list[Segment]:
        """`descriptor` must be bound to its model; methods use `View.segments`."""
        with self._lock:
            index = self._indexes.get(key := strip_key_suffix(descriptor.key))
            if not index or not index.holds(descriptor):
                index = SegmentIndex(
                    self.resources.catalog, self.resources.indexes, descriptor, self.number, self.count
                )
                self._indexes[key] = index
        return index.at(revision)

    def forget(self, keys: Sequence[str]) -> None:
        """Drop every copy of these descriptors, on disk and in memory."""
        with self._lock:
            self.fits.made, self.samples = None, _Samples()
            for key in keys:
                self._indexes.pop(key, None)
                for version in self.resources.indexes.parent.glob(f"*/{name_and_version(key)[0]}-v[0-9]*"):
                    shutil.rmtree(version, ignore_errors=True)


@dataclass(frozen=True)
class View:
    """A shard at one revision, for a search of some collections. Scores for other pictures are ignored."""

    shard: Shard
    revision: int
    collections: Sequence[int]
    pictures: int = 0
    """How many they hold, on all shards."""
    sample: NDArray[np.int32] = field(default_factory=lambda: np.empty(0, np.int32))
    """The rows of a random few thousand of those: the same for every shard, and seldom changing."""
    requested_models: ModelSelection | None = None

    @property
    def catalog(self) -> Catalog:
        return self.shard.resources.catalog

    @cached_property
    def models(self) -> ModelSelection:
        """The models whose descriptors the view reads: the requested ones, or else the catalog's active ones."""
        if self.requested_models is not None:
            return self.requested_models
        with self.catalog.read() as db:
            return read_active_models(db)

    def get_encoder(self) -> Encoder:
        """Return the encoder that made the view's descriptors, or raise `Unavailable`."""
        return self.shard.resources.models.get_encoder(self.models.get(ENCODER))

    def fit(self, fit: Fit) -> Fitted | None:
        """None while no picture has the fit's descriptor."""
        view = replace(self, revision=self._get_revision(fit.descriptor))
        return self.shard.fits().get(replace(fit, descriptor=self._bind(fit.descriptor)), view)

    def stored(self, descriptor: Descriptor, rows: Sequence[int] | NDArray[np.int32]) -> dict[int, Parts]:
        """By row, from the catalog: for pictures of any shard, and for descriptors that need no index."""
        key = self._bind(descriptor).key
        with self.catalog.read() as db:
            return dict(stored_parts(db, key, [int(row) for row in rows]))

    def segments(self, descriptor: Descriptor) -> list[Segment]:
        return self.shard.segments(self._bind(descriptor), self._get_revision(descriptor))

    def _bind(self, descriptor: Descriptor) -> Descriptor:
        return descriptor.bind(self.models) if descriptor.model_kind else descriptor

    def _get_revision(self, descriptor: Descriptor) -> int:
        """A search that is older than its model still sees that model's descriptors."""
        record = self.models.get(descriptor.model_kind) if descriptor.model_kind else None
        return max(self.revision, record.revision if record else 0)

    def score_stored(
        self, descriptor: Descriptor, score: Callable[[Parts], Refined], rows: NDArray[np.int32]
    ) -> Scores:
        """Score some pictures by all that the catalog stores of them, in blocks on all cores."""
        descriptor = self._bind(descriptor)
        sampled = len(rows) > 1 and np.isin(rows, self.sample).all()

        def one(some: NDArray[np.int32]) -> Scores:
            key = descriptor.key, some.tobytes()
            if block := self.shard.samples.get(key):
                return Scores(some, *score(block))
            with self.catalog.read() as db:
                stored = stored_bytes(db, descriptor.key, some.tolist())
            if not stored:
                return Scores.joining([])
            found = np.array([row for row in some.tolist() if row in stored], np.int32)
            block = unpacked([stored[row] for row in found.tolist()], descriptor.listed)
            if sampled and len(found) == len(some):
                self.shard.samples.keep(key, block)
            return Scores(found, *score(block))

        step = self._step(len(rows), SMALLEST_BLOCK, LARGEST_STORED_BLOCK)
        return Scores.joining(self.on_all_cores(one, [rows[at : at + step] for at in range(0, len(rows), step)]))

    def score_each(self, descriptor: Descriptor, score: Callable[[Parts], Refined], rows: NDArray[np.int32]) -> Scores:
        """Score pictures one at a time on all cores, from the catalog: for large descriptors that are never scanned.

        `score` gets one picture's parts, and gives arrays with a first axis of 1.
        """
        stored = self.stored(descriptor, rows)
        scored = self.on_all_cores(score, list(stored.values()))
        return Scores.joining(
            [Scores(np.array([row], np.int32), *each) for row, each in zip(stored, scored, strict=True)]
        )

    def score(
        self,
        descriptor: Descriptor,
        score: Callable[[Parts], Refined],
        rows: NDArray[np.int32] | None = None,
        *,
        smallest: int = SMALLEST_BLOCK,
    ) -> Scores:
        """Score every picture in the descriptor's index, or those among `rows`, in blocks on all cores.

        A block of an index that is `whole` is a segment, or is built for the `rows`.
        """
        descriptor, revision = self._bind(descriptor), self._get_revision(descriptor)
        index = descriptor.scanned
        if index.whole and rows is not None:
            return self.score_stored(descriptor, lambda block: score(built(descriptor, block)), rows)
        segments = self.shard.segments(descriptor, revision)
        if index.whole:
            return self._score_segments(descriptor, lambda segment: score(segment.parts))
        total = sum(len(segment.rows) for segment in segments) if rows is None else len(rows)
        step = self._step(total, smallest, LARGEST_BLOCK)
        blocks: list[tuple[Segment, Any]] = []
        for segment in segments:
            if rows is None:
                blocks += [(segment, slice(start, start + step)) for start in range(0, len(segment.rows), step)]
            else:
                places = np.minimum(np.searchsorted(segment.rows, rows), len(segment.rows) - 1)
                places = places[segment.rows[places] == rows]
                blocks += [(segment, places[start : start + step]) for start in range(0, len(places), step)]
        pieces = self._pieces(blocks, lambda segment, which: score(taken(segment.parts, which, index.listed)), revision)
        complete = rows is None and segments and segments[-1].upto <= revision
        return Scores.joining(pieces, segments[-1].rows_after(segments[:-1]) if complete else None)

    def on_all_cores[T](self, work: Callable[[Any], T], pieces: Sequence[Any]) -> list[T]:
        """`work` must release the GIL to gain by it, and must not itself use the view to score."""
        if len(pieces) == 1:
            return [work(pieces[0])]
        # A task for each core, and not for each piece, since every task that ends wakes this thread.
        resources, waiting = self.shard.resources, enumerate(pieces)
        tasks = min(resources.settings.threads, len(pieces))
        shares = resources.compute.map(lambda _: [(number, work(piece)) for number, piece in waiting], range(tasks))
        done = dict(chain.from_iterable(shares))
        return [done[number] for number in range(len(pieces))]

    def _step(self, total: int, smallest: int, largest: int) -> int:
        return min(max(-(-total // self.shard.resources.settings.threads), smallest), largest)

    def score_derived[T](
        self, descriptor: Descriptor, build: Callable[[Parts], T], score: Callable[[T], NDArray[np.float32]]
    ) -> Scores:
        """Score through something built from each segment and kept in memory: for what depends on a fit."""
        return self._score_segments(descriptor, lambda segment: Refined(score(segment.shared(_Building(build)))))

    def _score_segments(self, descriptor: Descriptor, score: Callable[[Segment], Refined]) -> Scores:
        blocks = [(segment, slice(None)) for segment in self.segments(descriptor)]
        return Scores.joining(self._pieces(blocks, lambda segment, _: score(segment), self._get_revision(descriptor)))

    def _pieces(
        self, blocks: list[tuple[Segment, Any]], score: Callable[[Segment, Any], Refined], revision: int
    ) -> list[Scores]:
        def one(block: tuple[Segment, Any]) -> Scores:
            segment, which = block
            scores = Scores(segment.rows[which], *score(segment, which))
            seen = segment.revisions[which] <= revision if segment.upto > revision else slice(None)
            return scores.only(seen)

        return self.on_all_cores(one, blocks)


@dataclass(frozen=True)
class _Building:
    """Equal for the same `build`, so that a segment recognises the step."""

    build: Callable[[Parts], Any]

    def __call__(self, segment: Segment) -> Any:
        return self.build(segment.parts)
