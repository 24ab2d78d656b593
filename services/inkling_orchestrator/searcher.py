"""Running a chain against the library, through the stage cache."""

import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from threading import Lock
from typing import Any
from weakref import WeakSet

import numpy as np
from cachetools import LRUCache
from sqlalchemy import Row, func, select

from inkling.search import FILTER, Stage
from inkling_orchestrator import chain, clues
from inkling_orchestrator.chain import Outcome
from inkling_orchestrator.filters import Filters
from inkling_orchestrator.gathering import Gatherer
from inkling_orchestrator.members import Members, Membership
from inkling_orchestrator.plans import plan
from inkling_orchestrator.rejections import list_rejected_ids
from inkling_orchestrator.scoring import StageScores
from inkling_runtime.catalog.models import ModelRecord, read_active_models
from inkling_runtime.catalog.queries import find_collections
from inkling_runtime.catalog.schema import annotations, erasures
from inkling_runtime.modes.directory import Directory
from inkling_runtime.service import Resources

EARLIER_STAGES = 4
"""How far a mode that looks back sees."""
LEAST_CACHE_BYTES, CACHE_BYTES_A_PICTURE = 64 * 2**20, 320
"""Unless a setting says otherwise, the stage cache has room for at least ten of the costliest stages."""


@dataclass(frozen=True)
class Found:
    members: Members
    outcome: Outcome
    newer: int


class Searcher:
    def __init__(self, resources: Resources, directory: Directory) -> None:
        self._resources, self._catalog, self._directory = resources, resources.catalog, directory
        self._membership = Membership(self._catalog, resources.indexes)
        self.filters = Filters(self._catalog)
        self._cache: LRUCache[Hashable, tuple[StageScores, int]] = LRUCache(math.inf, lambda entry: entry[1])
        self._largest = 0
        self._paid_for: WeakSet[Members] = WeakSet()
        self._looks_back: dict[str, bool] = {}
        self._erased: int | None = None
        self._lock = Lock()

    def members(self, names: Sequence[str]) -> Members:
        with self._catalog.read() as db:
            return self._latest(find_collections(db, names))

    def _room(self, members: Members) -> int:
        """By the largest collection so far, or searches of a small one would push out those of the large."""
        self._largest = max(self._largest, len(members))
        chosen = self._resources.settings.stage_cache_mb
        return chosen * 2**20 if chosen else max(LEAST_CACHE_BYTES, CACHE_BYTES_A_PICTURE * self._largest)

    def _latest(self, collections: Sequence[Row[Any]]) -> Members:
        return self._membership.latest(tuple(sorted(collection.id for collection in collections)))

    def search(self, names: Sequence[str], stages: Sequence[Stage], revision: int | None) -> Found:
        with self._resources.precedence.taken():
            return self._search(names, stages, revision)

    def _search(self, names: Sequence[str], stages: Sequence[Stage], revision: int | None) -> Found:
        with self._catalog.read() as db:
            collections = find_collections(db, names)
            models = read_active_models(db)
            erased = db.scalar(select(func.max(erasures.c.revision)))
        with self._lock:
            if erased != self._erased:  # stages hold on to what they found, which may have been names and faces
                self._erased = erased
                self._cache.clear()
        latest = self._latest(collections)
        members = self._membership.at(latest, revision)
        for kind, record in models.items():
            if record.revision > members.revision:  # the search predates the model, so it sees all its descriptors
                models[kind] = record.model_copy(update={"revision": latest.revision})
        for stage in stages:
            clues.check_rights(self._catalog, stage)
            if stage.muted and stage.mode == FILTER:  # it is not run, but a mistake in it should not wait to be found
                self.filters.passing(stage, members)
            elif stage.muted:
                plan(self._directory, stage, collections, self._has_annotations)
        # A search at an earlier revision leaves out what has come since, but what has gone is hidden at once.
        present = members.everything if members is latest else np.flatnonzero(latest.places(members.rows) >= 0)
        outcome = chain.run(
            stages,
            lambda stage, before: self._scores(stage, before, collections, members, models),
            lambda stage: self.filters.passing(stage, members),
            present,
            lambda earlier: members.among(list_rejected_ids(earlier)),
        )
        return Found(members, outcome, len(latest) - len(present))

    def _has_annotations(self, source: str) -> bool:
        with self._catalog.read() as db:
            return db.scalar(select(annotations.c.id).filter_by(source=source).limit(1)) is not None

    def _scores(
        self,
        stage: Stage,
        before: Sequence[Stage],
        collections: Sequence[Row[Any]],
        members: Members,
        models: dict[str, ModelRecord],
    ) -> StageScores:
        # Remembered, so that a cached stage is found while its mode's service is down.
        if stage.mode not in self._looks_back:
            self._looks_back[stage.mode] = self._directory.describe(stage.mode).looks_back
        counting = [each for each in before if each.weight and not each.muted and each.mode != FILTER]
        earlier = counting[-EARLIER_STAGES:] if self._looks_back[stage.mode] else []
        turned_on = repr([collection.methods for collection in collections])
        key = members, self._erased, turned_on, stage.mode, stage.method, repr(sorted(stage.options.items()))
        model_key = tuple((record.id, record.key_suffix, record.revision) for record in models.values())
        key_with_clue = key, model_key, clues.digest(stage, earlier), stage.pictures is None
        with self._lock:
            if entry := self._cache.get(key_with_clue):
                return entry[0]
        planned = plan(self._directory, stage, collections, self._has_annotations)
        sharp_crops = self._directory.describe(stage.mode).sharp_crops
        clue = clues.clue(self._resources, stage, earlier, sharp_crops=sharp_crops)
        scores = StageScores(Gatherer(self._resources.bus, self._directory, members, clue, models), planned)
        if scores.complete:
            with self._lock:
                # While the library changes, each stage may keep a list of members alive. The first pays for it.
                size = scores.size + (0 if members in self._paid_for else members.size)
                self._paid_for.add(members)
                self._cache[key_with_clue] = scores, size
                while self._cache.currsize > self._room(members):
                    self._cache.popitem()
        return scores
