"""Staying within a platform's rate limit, and outlasting its outages."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable

log = logging.getLogger(__name__)

FIRST_WAIT, LONGEST_WAIT = 0.25, 30.0


class Outage(Exception):
    """The platform did not do what was asked, and may do it later."""

    def __init__(self, reason: str, retry_after: float | None = None) -> None:
        super().__init__(reason)
        self.retry_after = retry_after


async def persist[T](attempt: Callable[[], Awaitable[T]]) -> T:
    """Try until there is no `Outage`, waiting as long as the platform asks, or else twice as long each time."""
    wait = FIRST_WAIT
    while True:
        try:
            return await attempt()
        except Outage as outage:
            if wait == FIRST_WAIT:
                log.warning("%s; I keep trying", outage)
            await asyncio.sleep(outage.retry_after or wait)
            wait = min(2 * wait, LONGEST_WAIT)


class Bucket:
    """A token bucket: `burst` sends at once, and `rate` a second in the long run."""

    def __init__(self, rate: float, burst: int) -> None:
        self._rate, self._burst = rate, burst
        self._tokens, self._counted = float(burst), time.monotonic()

    @property
    def tokens(self) -> float:
        return min(self._tokens + (time.monotonic() - self._counted) * self._rate, self._burst)

    def spend(self) -> None:
        """Count a send that did not wait."""
        self._tokens, self._counted = max(self.tokens - 1, 0), time.monotonic()

    async def take(self) -> None:
        while (tokens := self.tokens) < 1:
            await asyncio.sleep((1 - tokens) / self._rate)
        self.spend()
