"""Runs the indexer's jobs one at a time, each under the lease that all indexers of a catalog share."""

import logging
import uuid
from collections.abc import Callable
from dataclasses import dataclass, field
from queue import SimpleQueue
from threading import Event, Lock, Thread

from inkling.errors import InklingError, NotFound
from inkling.indexing import Job
from inkling_runtime import rights
from inkling_runtime.service import Resources
from inkling_vision import heap

log = logging.getLogger(__name__)

JOBS_KEPT = 100
"""Finished jobs that can still be asked about."""


class Stopped(InklingError):
    """The service is closing."""


def check_stop(stop: Event) -> None:
    if stop.is_set():
        raise Stopped("the indexer was stopped; what it had done is kept")


@dataclass
class Ticket:
    job: Job
    work: Callable[[Job], None]
    routine: bool
    """Nobody has asked for it, so it is shown only if it has something to tell."""
    principal: rights.Principal
    ended: Event = field(default_factory=Event)

    @property
    def worth_showing(self) -> bool:
        return not self.routine or bool(self.job.total or self.job.late or self.job.removed or self.job.error)


class JobQueue:
    def __init__(
        self, resources: Resources, prepare: Callable[[], object], finish: Callable[[Event], list[str]]
    ) -> None:
        """Under the lease, `prepare` runs before each job and `finish` after it, with `stop`. It returns notes."""
        self._resources, self._prepare, self._finish = resources, prepare, finish
        self.stop = Event()
        self._tickets: dict[str, Ticket] = {}
        self._queue: SimpleQueue[Ticket | None] = SimpleQueue()
        self._lock = Lock()
        self._working = Lock()
        # A daemon, since it may be waiting for another process's lease when this one wants to end.
        Thread(target=self._serve, name="indexer", daemon=True).start()

    def submit(self, collection: str, work: Callable[[Job], None], *, routine: bool = False) -> Ticket:
        """`work` runs with the caller's rights. A `routine` job has no caller, and runs as the machine's owner."""
        principal = rights.Principal() if routine else rights.get_principal()
        ticket = Ticket(Job(id=uuid.uuid4().hex, collection=collection, state="waiting"), work, routine, principal)
        with self._lock:
            self._tickets[ticket.job.id] = ticket
        self._queue.put(ticket)
        return ticket

    def get(self, job: str) -> Job:
        with self._lock:
            if job not in self._tickets:
                raise NotFound(f"there is no job {job!r}; the indexer may have been restarted")
            return self._tickets[job].job.model_copy()

    def current(self) -> list[Job]:
        """Each collection's last job, and those under way."""
        with self._lock:
            jobs = [one.job.model_copy(update={"skipped": []}) for one in self._tickets.values() if one.worth_showing]
        last = {job.collection: job for job in jobs if job.finished}
        return [*last.values(), *(job for job in jobs if not job.finished)]

    def close(self) -> None:
        self.stop.set()
        self._queue.put(None)
        with self._working:
            pass

    def _serve(self) -> None:
        while ticket := self._queue.get():
            job = ticket.job
            try:
                check_stop(self.stop)
                with self._resources.catalog.lease("indexing"), self._working, rights.act_as(ticket.principal):
                    check_stop(self.stop)
                    self._prepare()
                    ticket.work(job)
                    job.notes = [*job.notes, *self._finish(self.stop)]
            except InklingError as error:
                job.error = str(error)
            except OSError as error:  # the lease is a file, which a full disk has no room for
                job.error = f"the catalog cannot be used: {error}"
            except Exception:
                log.exception("job %s failed", job.id)
                job.error = f"the indexer failed; see its log for job {job.id}"
            if job.error and ticket.routine and not self.stop.is_set():
                log.warning("%s could not be brought up to date: %s", job.collection or "submissions", job.error)
            job.state = "failed" if job.error else "done"
            self._file_away(ticket)
            ticket.ended.set()
            if job.total:
                heap.trim()

    def _file_away(self, ticket: Ticket) -> None:
        with self._lock:
            finished = [other for other in self._tickets.values() if other.job.finished and other is not ticket]
            # Routine jobs give way to the next, or they would crowd out one that somebody is still following.
            outdated = [
                other
                for other in finished
                if other.routine
                and other.job.collection == ticket.job.collection
                and (ticket.worth_showing or other.job.error or not other.worth_showing)
            ]
            for other in (*outdated, *finished[:-JOBS_KEPT]):
                self._tickets.pop(other.job.id, None)
