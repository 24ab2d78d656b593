"""The one way in for outside callers, over HTTP and AMQP alike: it checks their token, their rights and the load."""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from threading import Lock
from typing import Any

from inkling.access import Account, Identify, LogIn, LogOut
from inkling.errors import Forbidden, TooMany, Unauthorized, Unavailable
from inkling.library import GetThumbnail
from inkling.messages import Model, Request
from inkling.routes import ROUTES, Need
from inkling.search import CheckHealth
from inkling_runtime.bus.base import ANONYMOUS, Principal, act_as, request_id

IN_HAND = 32
IN_HAND_FOR_ONE = 24
"""Requests at once, in all and from one account. More would only wait, and make the others wait."""

_NEEDS: dict[type[Request[Any]], Need] = {route.request: route.needs for route in ROUTES}
_NEEDS |= {LogIn: "nothing", LogOut: "nothing"}
_LIGHT = (CheckHealth, GetThumbnail)
"""Never refused for load: a page asks for a hundred thumbnails, and a busy server is not a dead one."""


class Gate:
    def __init__(self, ask: Callable[[Request[Any]], Any]) -> None:
        self.ask = ask
        self._in_hand: Counter[str | None] = Counter()
        self._lock = Lock()

    def enter(self, token: str | None, given_id: str | None, *, trusted: bool) -> Caller:
        caller = Caller(self, request_id(given_id), owner=trusted and not token)
        if token:
            with act_as(Principal(), caller.request_id):
                caller.account = self.ask(Identify(token=token[:1_000]))
        return caller

    @contextmanager
    def place(self, user: str | None) -> Iterator[None]:
        with self._lock:
            if user is not None and self._in_hand[user] >= IN_HAND_FOR_ONE:
                raise TooMany(f"you have {IN_HAND_FOR_ONE} requests under way; wait for one to end")
            if self._in_hand.total() >= IN_HAND:
                raise Unavailable("the server is busy; try again in a moment")
            self._in_hand[user] += 1
        try:
            yield
        finally:
            with self._lock:
                self._in_hand -= Counter([user])


@dataclass(frozen=True)
class RestrictedCaller:
    """For a front end with an access list of its own: the machine's owner, limited to the data of `collections`."""

    send: Callable[[Request[Any]], Any]
    collections: tuple[str, ...]

    def ask[R: Model](self, request: Request[R]) -> R:
        with act_as(Principal(None, self.collections)):
            return self.send(request)


@dataclass
class Caller:
    gate: Gate
    request_id: str
    owner: bool
    account: Account | None = field(default=None)

    def ask[R: Model](self, request: Request[R]) -> R:
        principal = self._principal(request)
        with act_as(principal, self.request_id):
            if isinstance(request, _LIGHT):
                return self.gate.ask(request)
            with self.gate.place(principal.user):
                return self.gate.ask(request)

    def _principal(self, request: Request[Any]) -> Principal:
        need, account = _NEEDS.get(type(request)), self.account
        if self.owner:
            return Principal()
        if need == "nothing":
            return ANONYMOUS
        if not account:
            raise Unauthorized("log in, or send an API token")
        if need is None or (need == "admin" and not account.admin):
            raise Forbidden("only an administrator may ask for this")
        if account.admin:
            return Principal(account.name)
        allowed = tuple(name for name, right in account.rights.items() if need == "read" or right == "manage")
        named = getattr(request, "collection", [])
        read_only = {*([named] if isinstance(named, str) else named)} & (account.rights.keys() - set(allowed))
        if need == "manage" and (read_only or not allowed):
            raise Forbidden("this changes a collection, and you have no right to manage it")
        return Principal(account.name, allowed)
