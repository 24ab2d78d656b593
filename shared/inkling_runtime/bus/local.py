"""The in-process transport: messages are handed over as they are."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

from inkling.messages import Model, Request
from inkling_runtime.bus.base import CONCURRENCY, Backlog, Bus, Envelope, Handlers, answer, not_running, not_understood
from inkling_runtime.precedence import background_pool


class LocalBus(Bus):
    def __init__(self) -> None:
        self._served: dict[str, tuple[ThreadPoolExecutor, Callable[[], Handlers]]] = {}
        self._working: dict[str, tuple[ThreadPoolExecutor, Callable[[], Handlers]]] = {}

    def serve(self, address: str, handlers: Callable[[], Handlers]) -> None:
        self._served[address] = ThreadPoolExecutor(CONCURRENCY, address), handlers

    def serve_work(self, address: str, handlers: Callable[[], Handlers], at_once: int) -> None:
        self._working[address] = background_pool(at_once, f"{address}-work"), handlers

    def backlog(self, address: str) -> Backlog:
        served = self._served.get(address)
        return Backlog(1, served[0]._work_queue.qsize()) if served else Backlog(0, 0)

    def close(self) -> None:
        for pools in (self._served, self._working):
            for address in list(pools):
                pool, _ = pools.pop(address)
                pool.shutdown()

    def _deliver(self, address: str, request: Request[Any], envelope: Envelope) -> Future[Any]:
        if not (served := (self._working if request.durable else self._served).get(address)):
            raise not_running(address)
        pool, handlers = served

        def handle() -> Model:
            if handler := handlers().get(type(request)):
                return handler(request)
            raise not_understood(address, type(request).__name__)

        return pool.submit(answer, address, type(request).__name__, envelope, handle)
