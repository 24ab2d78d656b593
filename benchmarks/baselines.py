"""Runs the plain version of a method or a blend on a library, in this process, with the encoder in float32."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from importlib import import_module
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np
from scipy.stats import spearmanr
from sqlalchemy import inspect, select, text

from benchmarks.indexing import float32_encoder
from benchmarks.plain import Pictures, Plain
from benchmarks.queries import Stage, chain
from inkling import search
from inkling_orchestrator import clues
from inkling_orchestrator.gathering import SAMPLE_SENT
from inkling_orchestrator.members import Membership
from inkling_runtime import registry
from inkling_runtime.catalog.schema import collections
from inkling_runtime.modes import Method, Mode, Query, Reranker, Unusable
from inkling_runtime.modes.clue import query_of
from inkling_runtime.modes.shard import Shard, View
from inkling_runtime.service import Lazy
from inkling_runtime.wiring import Runtime, Settings, connect

COMPARED = 300
"""The pictures on which the two versions' scores are compared."""
SHOWN = 50
IDS = 2_000


def mode_named(name: str) -> Mode:
    return registry.modes()[name].load()


def plain_version(mode: str, method: str) -> Plain | None:
    with suppress(ModuleNotFoundError):
        return import_module(f"benchmarks.plain.{mode}").PLAIN.get(method)
    return None


@dataclass(frozen=True)
class Timing:
    whole: float
    """Milliseconds from the stage as it is sent to the best pictures in order."""
    scoring: float
    """The part of that which depends on the library's size."""
    agreement: float | None
    """The least rank correlation of a method's scores with the product's, for the same query."""
    extrapolated: bool
    scan: float | None
    """The product's counterpart of `scoring`, in this process, for one method that only scans."""


class Baselines:
    def __init__(self, runtime: Runtime) -> None:
        self._resources, catalog = runtime.resources, runtime.resources.catalog
        with catalog.read() as db:
            default = db.execute(select(collections.c.id).where(collections.c.name == "default")).scalar_one()
            members = Membership(catalog, runtime.resources.indexes).latest((default,))
            self.rows = np.sort(members.rows)
            """The real pictures come first."""
            real = "real_thumbnails" if inspect(db).has_table("real_thumbnails") else "thumbnails"
            present = f"row IN (SELECT picture FROM {real}) AND row IN (SELECT picture FROM appearances)"
            self.ids = list(db.scalars(text(f"SELECT id FROM pictures WHERE {present} ORDER BY id LIMIT {IDS}")))
            """Of real pictures, in a random order."""
        shard = Shard(runtime.resources, 0, 1)
        self.view = View(shard, members.revision, [default], len(members), members.rows[:SAMPLE_SENT])

    def query(self, stage: Stage) -> Query:
        *earlier, last = map(search.Stage.model_validate, chain(stage))
        return query_of(
            self._resources, clues.clue(self._resources, last, earlier), self.view.models, self._resources.settings
        )

    def members(self, mode: str, name: str | None) -> list[tuple[Method[Any], Plain]]:
        """The mode's own methods in a blend. A baseline is spared the rerankers."""
        found = mode_named(mode)
        blend = next((each for each in (found.default, *found.blends) if each.name == name), None)
        wanted = (blend or found.default).weights if blend or name is None else [name]
        methods = [each for each in found.methods if each.name in wanted and not isinstance(each, Reranker)]
        return [(each, plain) for each in methods if (plain := plain_version(mode, each.name))]

    def time(self, members: Sequence[tuple[Method[Any], Plain]], stages: Iterator[Stage], count: int) -> Timing | None:
        """The median of so many queries, after one that is not counted."""
        loaded = []
        for method, plain in members:
            with suppress(KeyError):  # its descriptor is off in this library
                loaded.append((method, plain, plain.load(Pictures(self.view, self.rows[: plain.most]))))
        timings: list[Timing] = []
        for _ in range(20 * count if loaded else 0):
            if timing := self._once(loaded, next(stages), compare=not timings):
                timings.append(timing)
            if len(timings) > count:
                whole, scoring = np.median([(each.whole, each.scoring) for each in timings[1:]], axis=0).tolist()
                scans = [each.scan for each in timings[1:] if each.scan]
                return replace(timings[0], whole=whole, scoring=scoring, scan=median(scans) if scans else None)
        return None

    def _once(self, loaded: Sequence[tuple[Method[Any], Plain, Any]], stage: Stage, *, compare: bool) -> Timing | None:
        start = time.perf_counter()
        query, total = self.query(stage), np.zeros(len(self.rows), np.float32)
        scored, measured, scaled = [], 0.0, 0.0
        for method, plain, library in loaded:
            with suppress(Unusable):
                prepared = plain.prepare(query) if plain.prepare else method.prepare(query, method.options())
                began = time.perf_counter()
                scores = np.nan_to_num(plain.score(prepared, library), neginf=0, posinf=0)
                measured += (seconds := time.perf_counter() - began)
                scaled += seconds * len(total) / len(scores)
                total[: len(scores)] += (scores - scores.mean()) / (scores.std() or 1)
                scored.append((method, scores))
        best = np.argpartition(-total, min(SHOWN, len(total) - 1))[:SHOWN]
        best[np.argsort(-total[best])]
        whole = time.perf_counter() - start - measured + scaled
        if not scored:
            return None
        agreements = [self._agreement(method, query, scores) for method, scores in scored] if compare else []
        least = min((each for each in agreements if not np.isnan(each)), default=None)
        extrapolated = any(len(scores) < len(total) for _, scores in scored)
        scan = self._scan(scored[0][0], query) if len(scored) == 1 and not scored[0][0].refines else None
        return Timing(1000 * whole, 1000 * scaled, least, extrapolated, scan)

    def _scan(self, method: Method[Any], query: Query) -> float:
        prepared, start = method.prepare(query, method.options()), time.perf_counter()
        method.scan_shard(prepared, self.view)
        return 1000 * (time.perf_counter() - start)

    def _agreement(self, method: Method[Any], query: Query, scores: Any) -> float:
        rows, prepared = self.rows[: min(len(scores), COMPARED)], method.prepare(query, method.options())
        ours = (
            method.refine_rows(prepared, self.view, rows) if method.refines else method.scan_shard(prepared, self.view)
        )
        ours = ours.only(np.isin(ours.rows, rows) & np.isfinite(ours.values))
        theirs = scores[np.searchsorted(rows, ours.rows)]
        return (
            float(spearmanr(ours.values, theirs)[0])
            if len(theirs) > 2 and theirs.std() and ours.values.std()
            else np.nan
        )


@contextmanager
def opened(data: Path, scratch: Path | None = None) -> Iterator[Baselines]:
    """The encoder is in float32 if there is a `scratch` folder to keep that in."""
    with connect(Settings(data=data, database=None, broker=None)) as runtime:
        if scratch:
            scratch.mkdir(parents=True, exist_ok=True)
            runtime.resources.encoder = Lazy(lambda: float32_encoder(scratch))
        yield Baselines(runtime)
