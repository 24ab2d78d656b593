"""Computes the descriptors that pictures lack from a model, in all collections, and activates a pending model."""

import io
import math
import time
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from threading import Event
from typing import Any, BinaryIO

from sqlalchemy import Row, func, select

from inkling.errors import InklingError
from inkling.indexing import Job
from inkling_indexer import known
from inkling_indexer.copies import Copies
from inkling_indexer.digests import get_orientation_override
from inkling_indexer.extractors import Extractors, Turn, wanted_keys
from inkling_indexer.jobs import check_stop
from inkling_indexer.model_records import ModelReport, activate_model, collect_reports, update_records
from inkling_indexer.originals import Originals
from inkling_indexer.recorder import add_descriptors
from inkling_indexer.survey import undescribed
from inkling_runtime.catalog import Catalog
from inkling_runtime.catalog.models import ENCODER, ModelRecord, find_record, get_display_name, read_models
from inkling_runtime.catalog.queries import PLACES, shown
from inkling_runtime.catalog.schema import appearances, collections, descriptors, files, roots
from inkling_runtime.modes.directory import Directory
from inkling_runtime.modes.messages import Description, Extracted
from inkling_runtime.precedence import background_pool
from inkling_runtime.service import Resources
from inkling_vision.decode import Undecodable
from inkling_vision.decode.formats import RAW

BATCH_SIZE_PER_THREAD = 8
"""Pictures in one transaction: about a second of the encoder's work."""


@dataclass
class _Sweep:
    """One model's pass over the library. It is kept between time slices, since listing a million rows takes seconds."""

    record: ModelRecord
    queue: dict[int, frozenset[str]] = field(default_factory=dict)
    """By row, the keys that the picture's collections require."""
    attempted: set[int] = field(default_factory=set)
    failure_count: int = 0


class ModelBackfill:
    """Its caller holds the indexing lease. The catalog is the work list, so it can be interrupted at any time."""

    def __init__(self, resources: Resources, stop: Event) -> None:
        self._resources, self._catalog, self._stop = resources, resources.catalog, stop
        self._originals = Originals(self._catalog)
        self._sweeps: dict[str, _Sweep] = {}

    @property
    def is_suspended(self) -> bool:
        """Whether the last run reached its `timeout` with work left."""
        return bool(self._sweeps)

    def run(
        self, modes: Mapping[str, Description], job: Job, kinds: Collection[str] = (), timeout: float = math.inf
    ) -> bool:
        """Backfill the models of `kinds`, and every model that replaces another. Returns whether all is done."""
        deadline, finished = time.monotonic() + timeout, True
        suspended, self._sweeps = self._sweeps, {}
        for report in self.collect_reports(Directory(self._resources.bus), modes):
            notes = update_records(self._catalog, report)
            _add_notes(job, [] if report.kind in suspended else notes)
            with self._catalog.read() as db:
                records = read_models(db, report.kind)
            pending = find_record(records, "pending")
            record = pending if pending and report.is_configured(pending) else find_record(records, "active")
            if record and (report.kind in kinds or record.key_suffix or len(records) > 1):
                sweep = suspended.get(report.kind)
                sweep = sweep if sweep and sweep.record == record else _Sweep(record)
                finished &= self._run_sweep(sweep, report, modes, job, deadline)
        return finished

    def collect_reports(self, directory: Directory, modes: Mapping[str, Description]) -> list[ModelReport]:
        """Return the reports on the models that any collection needs."""
        keys = {key for methods in _read_methods(self._catalog).values() for key in wanted_keys(modes, methods)}
        return collect_reports(directory, modes, keys)

    def _run_sweep(
        self, sweep: _Sweep, report: ModelReport, modes: Mapping[str, Description], job: Job, deadline: float
    ) -> bool:
        record, methods = sweep.record, _read_methods(self._catalog)
        create_extractors = partial(Extractors, self._resources, modes, models={record.kind: record})
        model_keys = {key + record.key_suffix for key in report.keys}
        required = {
            id: frozenset(create_extractors(each).keys_for(Turn.ALL) & model_keys) for id, each in methods.items()
        }
        # A mode's name turns on all its methods, so this covers whatever any collection requires.
        extractors = create_extractors(list(modes))
        thread_count = self._resources.settings.threads
        job.total += len(sweep.queue)
        with background_pool(thread_count, "backfill") as pool:
            while sweep.queue or self._refill_queue(sweep, required, job):
                check_stop(self._stop)
                if time.monotonic() >= deadline:
                    self._sweeps[record.kind] = sweep
                    return False
                batch = [
                    sweep.queue.popitem() for _ in range(min(len(sweep.queue), BATCH_SIZE_PER_THREAD * thread_count))
                ]
                results = list(pool.map(lambda item: self._extract(extractors, record, *item), batch))
                self._resources.precedence.give_way()
                with self._catalog.change() as change:
                    for (row, _), extracted in zip(batch, results, strict=True):
                        add_descriptors(change, row, extracted)
                sweep.attempted.update(row for row, _ in batch)
                job.done += len(batch)
                if not extractors.keys_for(Turn.ALL) & model_keys:  # the worker is down, or lacks the model
                    _add_notes(job, extractors.notes)
                    return False
        _add_notes(job, extractors.notes)
        sweep.failure_count += extractors.failure_count
        return record.state != "pending" or self._try_activation(sweep, report, model_keys, job)

    def _refill_queue(self, sweep: _Sweep, required: Mapping[int, frozenset[str]], job: Job) -> bool:
        """Queue the pictures that lack a required key and have not been attempted. Returns whether there are any."""
        with self._catalog.read() as db:
            for collection, keys in required.items():
                query = undescribed(keys).select_from(PLACES).where(roots.c.collection == collection)
                for row in set(db.scalars(query)) - sweep.attempted if keys else ():
                    sweep.queue[row] = keys | sweep.queue[row] if row in sweep.queue else keys
        if sweep.queue:
            job.state, job.total = "indexing", job.total + len(sweep.queue)
            job.unchanged = max(job.unchanged - len(sweep.queue), 0)
        return bool(sweep.queue)

    def _try_activation(self, sweep: _Sweep, report: ModelReport, keys: Collection[str], job: Job) -> bool:
        """Activate the pending model, unless that would break searches."""
        directory = Directory(self._resources.bus)
        reports = self.collect_reports(directory, describe_running_modes(directory))  # the sweep may have taken hours
        current = next((each for each in reports if each.kind == report.kind), report)
        obstacle = current.find_load_error(sweep.record)
        if sweep.failure_count:
            indexed = select(func.count(descriptors.c.picture.distinct())).where(descriptors.c.key.in_(keys))
            with self._catalog.read() as db:
                if sweep.failure_count > db.execute(indexed).scalar_one():
                    obstacle = "it fails on most pictures"
        if obstacle:
            _add_notes(job, [f"The switch to {get_display_name(sweep.record.source)} is postponed, as {obstacle}."])
        else:
            _add_notes(job, [activate_model(self._catalog, report, sweep.record)])
        return not obstacle

    def _extract(self, extractors: Extractors, record: ModelRecord, row: int, keys: frozenset[str]) -> Extracted:
        """Extract from the original. Without one, the encoder uses the thumbnail, which exceeds its input size."""
        with self._catalog.read() as db:
            missing = keys - known.keys_of(db, row)
            locations = db.execute(
                select(files, appearances.c.page, roots.c.path.label("top"))
                .select_from(PLACES)
                .where(appearances.c.picture == row, roots.c.kind == "folder", roots.c.online)
                .order_by(appearances.c.format == RAW.name, files.c.path, roots.c.path)
            ).all()

        def extract_file(location: Row[Any], stream: BinaryIO) -> Extracted:
            copies = Copies(stream, location.page, get_orientation_override(location.digest))
            return extractors.extract(copies, missing, shown(location.path))

        with suppress(InklingError, Undecodable, OSError):
            return self._originals.use_first_available(list(locations), extract_file)
        if record.kind != ENCODER:  # faces and text are too small in a thumbnail; the next scan of the file adds them
            return Extracted(parts={}, words={})
        with self._catalog.read() as db:
            thumbnail = known.looks_of(db, row).thumbnail
        return extractors.extract(Copies(io.BytesIO(thumbnail), 0), missing, f"the thumbnail of picture {row}")


def describe_running_modes(directory: Directory) -> dict[str, Description]:
    modes = {}
    for name in directory.names:
        with suppress(InklingError):
            modes[name] = directory.describe(name)
    return modes


def _read_methods(catalog: Catalog) -> dict[int, list[str]]:
    with catalog.read() as db:
        return {row.id: row.methods for row in db.execute(select(collections))}


def _add_notes(job: Job, notes: list[str]) -> None:
    job.notes = list(dict.fromkeys([*job.notes, *notes]))
