"""Downloads as a good guest: one request at a time to each host, paced, and waiting when asked to."""

import math
import re
import time
from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from http.client import responses
from importlib.metadata import version
from threading import Event, Lock
from urllib.parse import urlencode

from urllib3 import Retry
from urllib3.exceptions import InvalidHeader

from inkling.sources import Fetching
from inkling_indexer.web import network
from inkling_indexer.web.errors import RateLimitedError, Unfetched
from inkling_indexer.web.exchange import HttpRequest, Limits, Reply, exchange
from inkling_indexer.web.urls import Address

# Wikimedia's robot policy, which is a fair rule for other public hosts too: under 5 requests a second, and 25 Mbit/s.
GAP_SECONDS = 0.25
BYTES_PER_SECOND = 25e6 / 8
BACK_OFF_SECONDS = 5.0
"""When a busy host names no time; doubled with each try. MediaWiki asks for at least this after `maxlag`."""
TRIES = 4
LONGEST_WAIT = 120.0
"""Seconds. A host that wants more is left alone, and its pictures are listed for another run."""
LEFT_ALONE_SECONDS = 900.0
"""After a host has been busy at every try."""
REDIRECTS = 10

MAX_RETRY_AFTER_SECONDS = 30 * 24 * 3600
"""urllib3's default cap of six hours would understate a daily quota's `Retry-After`."""

_WIKIMEDIA_HOST = re.compile(
    r"(.+\.)?(w\.wiki|(mediawiki|wiktionary|wmfusercontent"
    r"|wiki(books|data|functions|media|news|pedia|quote|source|versity|voyage))\.org)\.?"
)
_MOVED = (301, 302, 303, 307, 308)


def says_busy(reply: Reply) -> bool:
    return reply.status in (429, 503)


@dataclass
class _Host:
    turn: Lock = field(default_factory=Lock)
    free_at: float = 0.0
    closed_until: float = 0.0


class Client:
    """May be used by several threads."""

    def __init__(self, options: Fetching, stop: Event) -> None:
        self._allow_private, self._stop = options.allow_private, stop
        self._limits = Limits(int(options.max_megabytes * 2**20), options.max_seconds)
        self.has_contact = options.contact is not None
        about = options.contact or "self-hosted picture search, run by its user"
        self._agent = f"InklingBot/{version('inkling')} ({about}) urllib3/{version('urllib3')}"
        self._hosts: dict[tuple[str, int], _Host] = defaultdict(_Host)
        self._lock = Lock()

    def download(self, address: Address) -> bytes:
        reply = self.get(address)
        if reply.status != 200:
            raise Unfetched(answered(reply))
        if reply.headers.get("Content-Type", "").startswith("text/html") and reply.body.lstrip().startswith(b"<"):
            raise Unfetched("it is a web page, not a picture")
        return reply.body

    def get(
        self,
        address: Address,
        *,
        size: int | None = None,
        busy: Callable[[Reply], bool] = says_busy,
        token: str | None = None,
    ) -> Reply:
        """The reply at the end of any redirects. Time spent waiting for a turn does not count towards the limit.

        The bearer `token` is sent only to the origin of `address`.
        """
        origin = address.origin
        limits = Limits(size or self._limits.size, self._limits.seconds)
        left = limits.seconds
        for _ in range(REDIRECTS + 1):
            headers = {"Authorization": f"Bearer {token}"} if token and address.origin == origin else {}
            reply = self._when_free(self._build_request(address, headers), limits, left, busy)
            if reply.status not in _MOVED or "Location" not in reply.headers:
                return reply
            # Python reads headers as Latin-1; servers that do not escape a location mean UTF-8.
            address = address.redirected(reply.headers["Location"].encode("latin-1").decode(errors="replace"))
            left -= reply.seconds
        raise Unfetched(f"it redirects more than {REDIRECTS} times")

    def post_form(self, address: Address, form: Mapping[str, str], *, size: int) -> Reply:
        """Follows no redirect, so that `form` reaches only `address`."""
        headers = {"Content-Type": "application/x-www-form-urlencoded"}
        request = self._build_request(address, headers, urlencode(form).encode())
        return self._when_free(request, Limits(size, self._limits.seconds), self._limits.seconds, says_busy)

    def rest(self, address: Address, seconds: float) -> None:
        """Leave this host alone for a while."""
        host = self._host(address)
        host.free_at = max(host.free_at, time.monotonic() + seconds)

    def _build_request(self, address: Address, headers: Mapping[str, str], body: bytes | None = None) -> HttpRequest:
        if not self.has_contact and _WIKIMEDIA_HOST.fullmatch(address.host):
            raise Unfetched("Wikimedia's policy asks how to reach you: give --contact an e-mail address or a URL")
        return HttpRequest(address, {"User-Agent": self._agent, **headers}, body)

    def _host(self, address: Address) -> _Host:
        with self._lock:
            return self._hosts[address.host, address.port]

    def _when_free(self, request: HttpRequest, limits: Limits, seconds: float, busy: Callable[[Reply], bool]) -> Reply:
        address = request.address
        host = self._host(address)
        with host.turn:
            for attempt in range(TRIES):
                if host.closed_until > time.monotonic():
                    break
                if self._stop.wait(max(host.free_at - time.monotonic(), 0)):
                    raise Unfetched("the run was stopped")
                start = time.monotonic()
                found = network.resolve(address.host, allow_private=self._allow_private)
                paced = network.is_public(found[0])
                host.free_at = start + paced * GAP_SECONDS
                reply = exchange(request, found, limits, start + seconds, self._stop)
                now = time.monotonic()
                if not busy(reply):
                    host.free_at = start + paced * max(GAP_SECONDS, len(reply.body) / BYTES_PER_SECOND)
                    return reply
                wait = max(_retry_after(reply) or BACK_OFF_SECONDS * 2**attempt, GAP_SECONDS)
                host.free_at = now + wait
                if wait > LONGEST_WAIT:
                    host.closed_until = now + wait
            else:
                host.closed_until = max(host.closed_until, time.monotonic() + LEFT_ALONE_SECONDS)
            delay = _format_duration(host.closed_until - time.monotonic())
            raise RateLimitedError(f"{address.host} is busy or limits our requests; run this again in {delay}")


def answered(reply: Reply) -> str:
    return f"the server answered {reply.status} {responses.get(reply.status, '')}".strip()


def _format_duration(seconds: float) -> str:
    hours, minutes = divmod(max(math.ceil(seconds / 60), 1), 60)
    return f"{hours} h {minutes} min" if hours else f"{minutes} min"


def _retry_after(reply: Reply) -> float | None:
    try:
        return Retry(0, retry_after_max=MAX_RETRY_AFTER_SECONDS).parse_retry_after(
            reply.headers.get("Retry-After", "0")
        )
    except InvalidHeader, ValueError:
        return None
