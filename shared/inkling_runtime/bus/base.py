"""What both transports share. tests/runtime/test_bus.py is their contract."""

import logging
import math
import re
import time
import uuid
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Future
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from inkling.errors import InklingError, Invalid, TimedOut, Unavailable
from inkling.messages import Model, Request

log = logging.getLogger(__name__)

Handlers = Mapping[type[Request[Any]], Callable[[Any], Model]]

CONCURRENCY = 16
"""Requests in hand at one address. Most of them wait, on other services or on the compute pool."""
GRACE = 0.5
"""An inner call ends this much sooner, so that the error that reaches the user names the service that was slow."""


class Principal(NamedTuple):
    """On whose behalf a request is made. `Principal()` is the machine's owner, who may do anything."""

    user: str | None = None
    collections: tuple[str, ...] | None = None
    """Those that it may touch; None for all."""


ANONYMOUS = Principal("", ())
"""Has no rights. Code without a request context runs as this principal."""


class Backlog(NamedTuple):
    workers: int
    waiting: int


def request_id(given: object = None) -> str:
    """The caller's own, if it is fit for a log."""
    return given if isinstance(given, str) and re.fullmatch(r"[\w.:-]{1,64}", given, re.ASCII) else uuid.uuid4().hex


@dataclass(frozen=True)
class Envelope:
    """What goes with a request, and with every request made in order to answer it."""

    deadline: float
    """On this process's `time.monotonic` clock."""
    request_id: str = field(default_factory=request_id)
    principal: Principal = ANONYMOUS

    @property
    def seconds_left(self) -> float:
        return max(self.deadline - time.monotonic(), 0.0)


in_hand: ContextVar[Envelope | None] = ContextVar("in_hand", default=None)


@contextmanager
def act_as(principal: Principal, given_id: str | None = None) -> Iterator[None]:
    """Run the block, and every request that it makes, as `principal`. An outer deadline and request id are kept."""
    outer = in_hand.get() or Envelope(math.inf)
    token = in_hand.set(Envelope(outer.deadline, given_id or outer.request_id, principal))
    try:
        yield
    finally:
        in_hand.reset(token)


@dataclass(frozen=True)
class Pending[R: Model]:
    """A reply on its way."""

    future: Future[R]
    address: str
    envelope: Envelope

    def result(self) -> R:
        try:
            return self.future.result(self.envelope.seconds_left)
        except TimeoutError:
            self.future.cancel()
            raise TimedOut(f"the {self.address} service did not answer in time") from None


class Bus(ABC):
    def ask[R: Model](self, request: Request[R], to: str | None = None) -> R:
        """Wait for the reply. A failure is raised as the `InklingError` that the service raised."""
        return self.send(request, to).result()

    def send[R: Model](self, request: Request[R], to: str | None = None) -> Pending[R]:
        """Ask without waiting. `to` is an address; the request's own service by default."""
        address = to or request.service
        deadline = time.monotonic() + request.timeout
        outer = in_hand.get()
        envelope = replace(outer, deadline=min(deadline, outer.deadline - GRACE)) if outer else Envelope(deadline)
        try:
            future = self._deliver(address, request, envelope)
        except InklingError as error:
            future = Future()
            future.set_exception(error)
        return Pending(future, address, envelope)

    @abstractmethod
    def serve(self, address: str, handlers: Callable[[], Handlers]) -> None:
        """Answer requests to `address`. `handlers` is called for each, so a service may load on first use."""

    @abstractmethod
    def serve_work(self, address: str, handlers: Callable[[], Handlers], at_once: int) -> None:
        """Answer the durable requests to `address`, at a low priority."""

    @abstractmethod
    def backlog(self, address: str) -> Backlog: ...

    @property
    def connected(self) -> bool:
        """Whether requests can reach all that it serves."""
        return True

    def dead_letters(self) -> int:
        return 0

    @abstractmethod
    def close(self) -> None:
        """Finish the requests in hand, and stop."""

    @abstractmethod
    def _deliver[R: Model](self, address: str, request: Request[R], envelope: Envelope) -> Future[R]: ...


def not_running(address: str) -> Unavailable:
    return Unavailable(f"the {address} service is not running")


def too_busy(address: str) -> Unavailable:
    return Unavailable(f"the {address} service is too busy; try again in a moment")


def not_understood(address: str, kind: str) -> Invalid:
    return Invalid(f"the {address} service does not know the request {kind!r}")


def answer(address: str, kind: str, envelope: Envelope, handle: Callable[[], Model]) -> Model:
    """Run a handler. Only an `InklingError` comes out; a fault's details stay in this process's log."""
    if not envelope.seconds_left:
        raise TimedOut(f"the {address} service was too busy to answer in time")
    token, start, status = in_hand.set(envelope), time.perf_counter(), 200
    try:
        return handle()
    except InklingError as error:
        status = error.status
        raise
    except Exception:
        status = InklingError.status
        log.exception("request %s failed in %s", envelope.request_id, address)
        raise InklingError(f"the {address} service failed; see its log for request {envelope.request_id}") from None
    finally:
        if log.isEnabledFor(logging.INFO):
            facts = {
                "service": address,
                "request": kind[:40],
                "status": status,
                "user": envelope.principal.user or None,
            }
            log.info("answered", extra=facts | {"ms": round((time.perf_counter() - start) * 1000, 1)})
        in_hand.reset(token)
