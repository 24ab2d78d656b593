"""Brings one collection up to date with its folders."""

import math
import os
import shlex
import time
from collections import defaultdict
from collections.abc import Collection, Mapping
from pathlib import Path
from threading import Event

from sqlalchemy import select

from inkling.indexing import Job
from inkling_indexer import known
from inkling_indexer.entries import Entry
from inkling_indexer.extractors import Turn
from inkling_indexer.intake import Intake
from inkling_indexer.jobs import check_stop
from inkling_indexer.mounts import read_mounts, replace_mounts
from inkling_indexer.roots import folder_roots, own_folders
from inkling_indexer.scope import Scope, folder_of
from inkling_indexer.succession.resolution import resolve_removals
from inkling_indexer.survey import Survey, check_availability, count_new_sizes, lacking, survey_root
from inkling_runtime.catalog.queries import chunks, shown
from inkling_runtime.catalog.schema import collections, roots
from inkling_runtime.modes.messages import Description
from inkling_runtime.service import Resources

SHORT_RUN_FILES = 24
"""So few take about two seconds for all modes, and are not worth decoding twice."""
LATE_FILES = 16
"""For each thread, between looks at the clock."""


class Run:
    """Its caller holds the indexing lease."""

    def __init__(
        self, resources: Resources, modes: Mapping[str, Description], collection: int, job: Job, stop: Event
    ) -> None:
        self._resources, self._catalog = resources, resources.catalog
        self._collection, self._job, self._stop = collection, job, stop
        self._intake = Intake(resources, modes, collection, job, stop)
        self._extractors, self._places = self._intake.extractors, self._intake.places

    @property
    def incomplete(self) -> bool:
        return self._extractors.incomplete

    def update(
        self,
        scopes: Mapping[int, Scope] | None = None,
        settle: float = 0,
        late_seconds: float = math.inf,
        *,
        catch_up: bool = False,
        confirmed_roots: Collection[bytes] = (),
    ) -> dict[int, Scope]:
        """Look at all of every root, or at these `scopes` of some.

        Files written to in the last `settle` seconds are left alone, and the scopes that hold them are given back.
        So are those that still lack late descriptors when `late_seconds` have been spent on them.
        Unchanged files get the descriptors that they lack if all is looked at, or with `catch_up`.
        `confirmed_roots` are the paths of roots whose missing files the user has deleted, however many they are.
        """
        job = self._job
        job.state = "listing"
        survey = self._survey(scopes, confirmed_roots)
        undescribed = self._choose_descriptors(survey, everywhere=scopes is None or catch_up)
        job.unchanged = len(survey.unchanged) - len(undescribed)
        job.total = len(survey.changed) + len(survey.new) + len(undescribed)
        job.state = "indexing"

        new = self._follow_moves(survey)
        job.existing = job.total - len(new)
        for ids in chunks(survey.vanished):
            check_stop(self._stop)
            with self._places.change() as change:
                self._places.remove_files(change, ids)

        # Changed files lead, so that a picture saved again keeps its id even if a new file has the same bytes.
        work, unsettled = [], defaultdict[int, Scope](Scope)
        now, new_entries = time.time(), set(new)
        for entry in [*_in_order(survey.changed), *_in_order(new), *undescribed]:
            if abs(now - entry.changed) < settle:  # a server's clock may be ahead of ours
                unsettled[entry.root].folders.add(folder_of(os.fsdecode(entry.path)))
                job.total -= 1
                job.existing -= entry not in new_entries
            else:
                work.append(entry)
        self._describe(work, set(undescribed))

        self._places.remove_moved_roots()
        job.removed = self._places.count_removed()
        job.notes = [*job.notes, *resolve_removals(self._resources, self._stop)]
        for entry in self._describe_late([*survey.unchanged, *survey.changed, *survey.new], late_seconds):
            unsettled[entry.root].folders.add(folder_of(os.fsdecode(entry.path)))
        job.notes = [*job.notes, *self._describe_offline_directories(), *self._extractors.notes]
        return unsettled

    def _describe(self, work: list[Entry], unchanged: set[Entry]) -> None:
        """In a long run, words and examples can find every picture before the other modes get their turn."""
        unseen = set(self._lacking(unchanged, Turn.LEADING))
        leading = [entry for entry in work if entry in unseen or entry not in unchanged]
        if len(leading) <= SHORT_RUN_FILES or not self._extractors.keys_for(Turn.LEADING):
            self._take(work, Turn.PROMPT)
            return
        self._take(leading, Turn.LEADING)
        rest = self._lacking(work, Turn.PROMPT)
        self._job.rest = len(rest)
        self._job.done += len(work) - len(leading)
        self._take(rest, Turn.PROMPT)

    def _describe_late(self, entries: list[Entry], seconds: float) -> list[Entry]:
        """Gives those that there was no time for."""
        waiting = self._lacking(entries, Turn.LATE) if seconds else []
        self._job.late = len(waiting)
        end, step = time.monotonic() + seconds, LATE_FILES * self._resources.settings.threads
        while waiting and time.monotonic() < end and self._extractors.keys_for(Turn.LATE):
            self._take(waiting[:step], Turn.LATE)
            del waiting[:step]
        return [] if self._extractors.notes else waiting  # or what fails would be tried for ever

    def _take(self, entries: list[Entry], turn: Turn) -> None:
        self._extractors.turn = turn
        # A RAW is compared with the JPEG beside it, which must be in the catalog by then.
        self._intake.take(entry for entry in entries if not entry.named_as_raw)
        self._intake.take(
            sorted((entry for entry in entries if entry.named_as_raw), key=lambda raw: not raw.companions)
        )

    def _lacking(self, entries: Collection[Entry], turn: Turn) -> list[Entry]:
        with self._catalog.read() as db:
            return _in_order(lacking(db, entries, self._extractors.keys_for(turn)))

    def _survey(self, scopes: Mapping[int, Scope] | None, confirmed_roots: Collection[bytes]) -> Survey:
        """Compare the roots with the catalog, and record which are online. The result leaves out the others."""
        with self._catalog.read() as db:
            present = folder_roots(db, self._collection)
        elsewhere = [*own_folders(self._resources.settings), *(Path(os.fsdecode(root.path)) for root in present)]
        surveyed = [root for root in present if scopes is None or root.id in scopes]
        root_surveys = []
        for root in surveyed:
            scope = scopes[root.id] if scopes and root.online else Scope.everything()
            root_surveys.append(survey_root(self._catalog, root, scope, elsewhere, lambda: check_stop(self._stop)))
        survey, new_sizes = Survey(), count_new_sizes(root_surveys)
        for root, root_survey in zip(surveyed, root_surveys, strict=True):
            is_confirmed = root.path in confirmed_roots
            with self._catalog.read() as db:
                online = check_availability(db, root, root_survey, new_sizes, are_deletions_confirmed=is_confirmed)
            if online:
                survey.extend(root_survey)
                if root_survey.mounts != root_survey.recorded_mounts:
                    with self._catalog.change() as change:
                        replace_mounts(change.db, root.id, root_survey.mounts)
            if online != root.online:
                with self._catalog.change() as change:
                    change.db.execute(roots.update().where(roots.c.id == root.id).values(online=online))
        return survey

    def _choose_descriptors(self, survey: Survey, *, everywhere: bool) -> list[Entry]:
        """Settle what is wanted, and give the unchanged files that lack some of it."""
        behind = self._lacking(survey.unchanged, Turn.PROMPT) if everywhere else []
        if behind or survey.new or survey.changed:
            self._extractors.check_encoder()  # without one, fewer descriptors are wanted
        return self._lacking(behind, Turn.PROMPT)

    def _follow_moves(self, survey: Survey) -> list[Entry]:
        """Record moved files before their old paths go, so that no picture is ever missing. Gives the rest."""

        def is_known(digest: str) -> bool:
            with self._catalog.read() as db:
                return known.content_of(db, digest) is not None

        sizes = set(survey.vanished.values())
        suspects = _in_order([entry for entry in survey.new if entry.size in sizes])
        return [*self._intake.take(suspects, only=is_known), *(new for new in survey.new if new.size not in sizes)]

    def _describe_offline_directories(self) -> list[str]:
        notes = []
        with self._catalog.read() as db:
            for root in folder_roots(db, self._collection):
                offline = [directory for directory, mount in read_mounts(db, root.id).items() if not mount.online]
                # The command `index` adds a root to any other collection, so the note must name this one.
                name = db.execute(select(collections.c.name).filter_by(id=self._collection)).scalar_one()
                arguments = shlex.join([shown(root.path), "--collection", name])
                command = "index --confirm-deleted" if os.access(root.path, os.F_OK) else "remove"
                notes += [
                    f"{Path(shown(root.path), shown(os.fsencode(directory)))} is missing or has lost nearly all its "
                    "files, so it counts as offline: its pictures are kept, and new files in it are not indexed. "
                    f"If you deleted the pictures, run: inkling {command} {arguments}"
                    for directory in (offline if root.online else [""])
                ]
        return notes


def _in_order(entries: list[Entry]) -> list[Entry]:
    return sorted(entries, key=lambda entry: entry.location)
