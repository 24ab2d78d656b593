"""Keeps submissions in the catalog until they are done, so that they survive any process."""

import logging
import time
import uuid
from collections.abc import Callable
from datetime import timedelta
from itertools import takewhile
from threading import Event as Signal
from threading import Thread
from typing import Any

from sqlalchemy import Row, select

from inkling.errors import InklingError, NotFound, TimedOut, Unavailable
from inkling.indexing import Job
from inkling.submissions import AddPicture, Event, Events, ListEvents, RemovePictures, Submission
from inkling_indexer.jobs import JobQueue, Stopped
from inkling_indexer.submissions.adding import Adder, Runs, check_source
from inkling_indexer.submissions.backlog import WAITING, Backlog
from inkling_indexer.submissions.removing import Remover
from inkling_runtime import rights
from inkling_runtime.catalog.queries import find_collections, now
from inkling_runtime.catalog.schema import events, submissions
from inkling_runtime.service import Lazy, Resources

log = logging.getLogger(__name__)

KEPT = timedelta(days=30)
POLL_SECONDS = 2.0
AT_ONCE = 32


class Desk:
    def __init__(self, resources: Resources, jobs: JobQueue, runs: Callable[[int, Job], Runs]) -> None:
        self._resources, self._catalog, self._jobs, self._runs = resources, resources.catalog, jobs, runs
        self._arrived = Signal()
        self._backlog = Backlog()
        self._singly = 0
        """How many to do one at a time, to find which of a batch is at fault."""
        self.open = Lazy(self._start)
        """Start working through what waits, also from before a restart."""

    def take(self, request: AddPicture | RemovePictures) -> Submission:
        data = request.data if isinstance(request, AddPicture) else None
        asked = {"kind": type(request).__name__, **request.model_dump(mode="json", exclude={"data"})}
        id = uuid.uuid4().hex
        own = {"ref": request.ref, "fields": request.fields} if isinstance(request, AddPicture) else {}
        waiting = Submission.model_validate({"id": id, "collection": request.collection, "state": "waiting", **own})
        with self._catalog.read() as db:
            [collection] = find_collections(db, [request.collection])
            if isinstance(request, AddPicture):
                check_source(db, collection.id, request)
            self._backlog.admit(db, len(data or b""))
        values = {"id": id, "owner": rights.user(), "collection": collection.id, "made": now(), "data": data}
        with self._catalog.write() as db:
            db.execute(submissions.insert().values(**values, request=asked, reply=waiting.model_dump()))
        self.open()
        self._arrived.set()
        return waiting

    def get(self, id: str) -> Submission:
        with self._catalog.read() as db:
            reply = db.scalar(select(submissions.c.reply).filter_by(id=id, owner=rights.user()))
        if not reply or not rights.may_use(reply["collection"]):
            raise NotFound(f"you have no submission {id!r}")
        return Submission(**reply)

    def events(self, request: ListEvents) -> Events:
        query = select(events).filter_by(owner=rights.user()).where(events.c.number > request.after)
        with self._catalog.read() as db:
            found = db.execute(query.order_by(events.c.number).limit(request.limit))
            return Events(events=[Event(**each.body, number=each.number) for each in found])

    def _start(self) -> Thread:
        (thread := Thread(target=self._attend, name="submissions", daemon=True)).start()
        return thread

    def _attend(self) -> None:
        while not self._jobs.stop.is_set():
            self._arrived.clear()
            try:
                if self._next():
                    ticket = self._jobs.submit("", self._work, routine=True)
                    ticket.ended.wait()
                    if not ticket.job.error:
                        continue
                    time.sleep(POLL_SECONDS)
            except InklingError as error:
                log.warning("submissions cannot be read at the moment: %s", error)
            self._arrived.wait(POLL_SECONDS)

    def _next(self) -> list[Row[Any]]:
        """The oldest that can be done together: additions to one collection, or one removal."""
        columns = (column for column in submissions.c if column.name != "data")
        with self._catalog.read() as db:
            oldest = list(db.execute(select(*columns).where(WAITING).order_by("number").limit(AT_ONCE)))
        if not oldest or oldest[0].request["kind"] != AddPicture.__name__ or self._singly:
            return oldest[:1]
        alike = oldest[0].collection, oldest[0].request["kind"]
        return list(takewhile(lambda each: (each.collection, each.request["kind"]) == alike, oldest))

    def _work(self, job: Job) -> None:
        if not (batch := self._next()):  # another indexer has been quicker
            return
        try:
            self._finish(batch, self._attempt(batch, job))
        except Unavailable, TimedOut, Stopped, OSError:  # these pass
            raise
        except Exception as error:  # one submission must not hold up the rest for ever
            log.exception("submission %s failed", batch[0].id)
            self._singly = len(batch)
            if len(batch) == 1:
                cause = str(error) if isinstance(error, InklingError) else "the indexer failed on it; see its log"
                self._finish(batch, [{"state": "failed", "error": cause}])

    def _attempt(self, batch: list[Row[Any]], job: Job) -> list[dict[str, Any]]:
        remover = Remover(self._resources, batch[0].collection)
        if batch[0].request["kind"] == AddPicture.__name__:
            return Adder(self._resources, remover, self._runs(batch[0].collection, job)).add(batch)
        asked = {name: value for name, value in batch[0].request.items() if name != "kind"}
        return [{"state": "removed", "pictures": remover.remove(RemovePictures(**asked))}]

    def _finish(self, batch: list[Row[Any]], outcomes: list[dict[str, Any]]) -> None:
        self._singly = max(self._singly - 1, 0)
        with self._catalog.write() as db:
            for each, outcome in zip(batch, outcomes, strict=True):
                done = {"reply": each.reply | outcome, "request": None, "data": None}
                if db.execute(submissions.update().filter_by(number=each.number).values(done)).rowcount:
                    db.execute(events.insert().values(owner=each.owner, body=done["reply"], made=now(), sent=False))
            db.execute(submissions.delete().where(~WAITING, submissions.c.made < now() - KEPT))
            db.execute(events.delete().where(events.c.made < now() - KEPT))
