"""Turns files into catalogued pictures, on all cores. Where they come from is the caller's business."""

import time
from collections import deque
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass
from threading import Event
from typing import Any

from sqlalchemy import select

from inkling.indexing import Job
from inkling_indexer.entries import Entry, Skip
from inkling_indexer.extractors import Extractors, wanted_keys
from inkling_indexer.jobs import check_stop
from inkling_indexer.model_records import collect_reports, update_records
from inkling_indexer.places import Places
from inkling_indexer.recorder import Finding, Recorder
from inkling_indexer.study import Page, Reading, Student
from inkling_runtime.catalog.models import read_active_models
from inkling_runtime.catalog.schema import collections
from inkling_runtime.modes.directory import Directory
from inkling_runtime.modes.messages import Description
from inkling_runtime.precedence import background_pool
from inkling_runtime.service import Resources

BATCH_FILES = 32
BATCH_SECONDS = 0.5
"""A batch is written when it is this large or this old: soon searchable, yet few commits."""
AHEAD = 16
"""Files in hand for each thread, so that one slow file does not leave the others idle. Only threads hold pixels."""
POLL_SECONDS = 0.1


@dataclass
class _Task:
    entry: Entry
    reading: Future[Reading | None]
    pages: Future[list[Page]] | None = None

    @property
    def last_step(self) -> Future[Any]:
        return self.pages or self.reading

    @property
    def digest(self) -> str | None:
        reading = None if self.reading.exception() else self.reading.result()
        return reading.digest if reading else None

    def finding(self) -> Finding:
        try:
            return Finding(self.entry, self.reading.result(), self.pages.result() if self.pages else ())
        except Skip as fault:
            return Finding(self.entry, fault=fault)


class Intake:
    """Files are recorded in the order given, whichever thread ends first, so the catalog does not depend on timing."""

    def __init__(
        self, resources: Resources, modes: Mapping[str, Description], collection: int, job: Job, stop: Event
    ) -> None:
        with resources.catalog.read() as db:
            turned_on = db.execute(select(collections.c.methods).where(collections.c.id == collection)).scalar_one()
        for report in collect_reports(Directory(resources.bus), modes, wanted_keys(modes, turned_on)):
            job.notes = [*job.notes, *update_records(resources.catalog, report)]
        with resources.catalog.read() as db:
            models = read_active_models(db)
        self.extractors = Extractors(resources, modes, turned_on, models)
        self.places = Places(resources.catalog, collection)
        self._threads, self._precedence = resources.settings.threads, resources.precedence
        self._student = Student(resources, self.extractors, stop)
        self._recorder = Recorder(self.places)
        self._job, self._stop = job, stop

    def take(self, entries: Iterable[Entry], only: Callable[[str], bool] | None = None) -> list[Entry]:
        """Catalogue files. With `only`, just the pictures whose digest it accepts; the rest are given back."""
        pool = background_pool(self._threads, "intake")
        try:
            return self._flow(pool, deque(entries), only)
        finally:
            pool.shutdown(cancel_futures=True)

    def _advance(self, files: int) -> None:
        job = self._job
        if job.late:
            job.late -= files
        elif job.rest:
            job.rest -= files
        else:
            job.done += files
        job.added = self.places.added

    def _flow(self, pool: ThreadPoolExecutor, waiting: deque[Entry], only: Callable[[str], bool] | None) -> list[Entry]:
        reading: deque[_Task] = deque()
        studying: deque[_Task] = deque()
        studies: dict[str, Future[list[Page]]] = {}  # by digest, until recorded: identical copies share one
        batch: list[_Task] = []
        refused = []
        written = time.monotonic()
        while waiting or reading or studying:
            while waiting and len(reading) + len(studying) < AHEAD * self._threads:
                entry = waiting.popleft()
                reading.append(_Task(entry, pool.submit(self._student.read, entry)))
            wait([queue[0].last_step for queue in (reading, studying) if queue], POLL_SECONDS, FIRST_COMPLETED)

            while reading and reading[0].reading.done():
                task = reading.popleft()
                digest = task.digest
                if only and not (digest and only(digest)):
                    refused.append(task.entry)
                    continue
                if digest:
                    if digest not in studies:
                        studies[digest] = pool.submit(self._student.study, task.entry, digest)
                    task.pages = studies[digest]
                studying.append(task)
            while studying and studying[0].last_step.done() and len(batch) < BATCH_FILES:
                batch.append(studying.popleft())

            last = not (waiting or reading or studying)
            if batch and (last or len(batch) == BATCH_FILES or time.monotonic() - written >= BATCH_SECONDS):
                self._precedence.give_way()
                self._recorder.record([task.finding() for task in batch])
                self._advance(len(batch))
                for task in batch:
                    studies.pop(task.digest or "", None)
                batch, written = [], time.monotonic()
            check_stop(self._stop)
        return refused
