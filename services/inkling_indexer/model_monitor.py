"""Runs `ModelBackfill` in the background when a worker's model arrives or changes."""

import logging
from collections.abc import Hashable
from threading import Thread

from inkling.errors import InklingError
from inkling.indexing import Job
from inkling.operations import WarmUp
from inkling_indexer.jobs import JobQueue
from inkling_indexer.model_backfill import ModelBackfill, describe_running_modes
from inkling_indexer.model_records import ModelReport
from inkling_runtime.catalog.models import ENCODER, find_record, read_models
from inkling_runtime.modes.directory import Directory
from inkling_runtime.service import Resources

log = logging.getLogger(__name__)

POLL_SECONDS = 5.0
MAX_RETRY_SECONDS = 60.0
SLICE_SECONDS = 20.0
"""A backfill yields to new files and other jobs this often."""


class ModelMonitor:
    def __init__(self, resources: Resources, jobs: JobQueue, backfill: ModelBackfill) -> None:
        self._catalog, self._jobs, self._backfill = resources.catalog, jobs, backfill
        self._bus, self._directory = resources.bus, Directory(resources.bus)
        self._signatures: dict[str, Hashable] = {}
        self._due_kinds: set[str] = set()
        self._is_due = False
        Thread(target=self._run, name="models", daemon=True).start()

    def _run(self) -> None:
        delay = retry_delay = POLL_SECONDS
        while not self._jobs.stop.wait(delay):
            try:
                self._poll()
                if self._is_due:
                    (ticket := self._jobs.submit("", self._run_slice, routine=True)).ended.wait()
                    if ticket.job.done and not self._is_due:
                        self._bus.ask(WarmUp())  # builds the model's indexes before a search has to
            except InklingError as error:
                log.info("the state of the models cannot be read: %s", error)
            except Exception:
                log.exception("monitoring the models failed")
            failed = self._is_due and not self._backfill.is_suspended
            retry_delay = min(2 * retry_delay, MAX_RETRY_SECONDS) if failed else POLL_SECONDS
            delay = 0 if self._is_due and not failed else retry_delay

    def _poll(self) -> None:
        for report in self._backfill.collect_reports(self._directory, describe_running_modes(self._directory)):
            with self._catalog.read() as db:
                pending = find_record(read_models(db, report.kind), "pending")
            previous, self._signatures[report.kind] = self._signatures.get(report.kind), _get_signature(report)
            changed = previous != self._signatures[report.kind]
            usable = report.configured and not all(states.error for states in report.extractors)
            # At startup, what the other kinds lack is left to the scans, which extract it last.
            if changed and usable and (previous or report.kind == ENCODER):
                self._due_kinds.add(report.kind)
            self._is_due |= bool((changed and report.configured) or (pending and report.is_configured(pending)))

    def _run_slice(self, job: Job) -> None:
        if self._backfill.run(describe_running_modes(self._directory), job, self._due_kinds, SLICE_SECONDS):
            self._is_due, self._due_kinds = False, set()
        for note in job.notes:
            log.warning("%s", note)


def _get_signature(report: ModelReport) -> Hashable:
    """Return a value that changes when a worker's model changes, fails or recovers."""
    return (
        tuple(each.id for each in report.configured),
        tuple((bool(states.error), states.recovered_at) for states in report.extractors),
    )
