"""The one place that puts the transport, the catalog and the services together."""

import os
from collections.abc import Callable, Sequence
from contextlib import nullcontext, suppress
from pathlib import Path
from types import TracebackType
from typing import TYPE_CHECKING, Any, Self, cast

from inkling.errors import InklingError, Invalid, Unavailable
from inkling.messages import Asker, Done, Model, Request
from inkling.operations import FetchModels, ListServices, Services, ServiceState
from inkling.search import CheckHealth
from inkling_runtime import registry
from inkling_runtime.bus import Bus
from inkling_runtime.bus.base import Principal, act_as, in_hand
from inkling_runtime.logs import set_up_logs
from inkling_runtime.service import Lazy, Resources, Service
from inkling_runtime.settings import Settings
from inkling_vision import heap

if TYPE_CHECKING:
    from inkling.access import Visitor
    from inkling_runtime.gate import Gate
    from inkling_runtime.warmup.compilation import Compilation

__all__ = [
    "Runtime",
    "Settings",
    "connect",
    "mode_names",
    "needs_model",
    "service_names",
    "set_up_process",
]


def set_up_process(settings: Settings) -> None:
    """For a program that is Inkling alone, before it starts threads."""
    # The services keep the cores busy themselves; the threads of BLAS and OpenCV would only spin beside them.
    for name in ("OPENBLAS_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"):
        os.environ.setdefault(name, "1")
    heap.share()
    set_up_logs(settings)


def mode_names() -> list[str]:
    return list(registry.modes())


def needs_model(service: str) -> bool:
    return service in registry.modes() and bool(registry.modes()[service].load().needs_encoder)


def service_names() -> list[str]:
    return [*registry.services(), *registry.modes()]


class Runtime:
    """A bus, and the services that this process runs on it."""

    def __init__(self, settings: Settings) -> None:
        self.resources = Resources(settings, _bus(settings))
        self.compilation = Lazy(self._start_compiling)
        """The first call starts compiling every kernel, unless that has been done."""
        self._hosted: list[Lazy[Service]] = []
        self._gate = Lazy(self._open_gate)

    def ask[R: Model](self, request: Request[R]) -> R:
        """As the principal of the request context, which the gate sets; without one, as the machine's owner."""
        if isinstance(request, CheckHealth) and self.compilation.made and not self.compilation.made.everything.is_set():
            raise Unavailable("some methods are still being compiled, which is done only once")
        if isinstance(request, FetchModels):
            return cast(R, self._fetch_models(request))
        with nullcontext() if in_hand.get() else act_as(Principal()):
            return cast(R, self._services()) if isinstance(request, ListServices) else self.resources.bus.ask(request)

    def enter(self, token: str | None, request_id: str | None, *, trusted: bool) -> Visitor:
        return self._gate().enter(token, request_id, trusted=trusted)

    def restrict(self, collections: Sequence[str]) -> Asker:
        """Return an asker that sees only the data of `collections`, as an account with those rights would."""
        from inkling_runtime.gate import RestrictedCaller

        return RestrictedCaller(self.ask, tuple(collections))

    def expect_one_search(self, *, words: bool, picture: bool) -> None:
        """For a process that ends after it. The towers that it will need load while the services are being imported."""
        if self.resources.settings.broker:
            return
        import numpy as np

        from inkling_vision import vectors

        vectors.expect_few_scans()
        encoder, aside = self.resources.encoder, self.resources.compute.submit
        # If one fails, the search will meet the same fault, and tell of it.
        if words:
            aside(lambda: encoder().text(""))
        if picture:
            aside(lambda: encoder().picture(np.zeros((1, 1, 3), np.uint8), urgent=True))

    def back_up(self, file: Path) -> int:
        from inkling_runtime.catalog.backup import back_up

        return back_up(self.resources.catalog, self.resources.settings, file)

    def restore(self, file: Path) -> int:
        from inkling_runtime.catalog.backup import restore

        return restore(self.resources.catalog, self.resources.settings, file)

    def check_services(self, sample_directory: Path | None = None) -> dict[str, str | None]:
        """Send one real request to each service. Returns each one's error, or None."""
        from inkling_runtime.diagnostics import check_services

        return check_services(self, self.resources, sample_directory)

    def find_model_error(self) -> str | None:
        """Return why a mode that this process hosts cannot use a model that it needs."""
        from inkling_runtime.modes.messages import CheckModels

        handlers = (service.made.handlers.get(CheckModels) for service in self._hosted if service.made)
        return next(filter(None, (cast(Any, handler(CheckModels())).error for handler in handlers if handler)), None)

    def host(self, name: str, shard: int = 0, shards: int = 1, *, eagerly: bool = False) -> None:
        """Run a service, or one shard of a mode. Unless `eagerly`, it is loaded by its first request."""
        if name in registry.modes():
            addresses = [name, registry.shard_address(name, shard, shards)]
            service = Lazy(self._mode(name, shard, shards))
        elif name in registry.services():
            addresses = [name]
            service = Lazy(lambda: registry.services()[name].load()(self.resources))
        else:
            raise Invalid(f"there is no service {name!r}; there are: {', '.join(service_names())}")
        self._hosted.append(service)
        if eagerly:
            service().start()
        for address in addresses:
            self.resources.bus.serve(address, lambda: service().handlers)
        if name in registry.modes():
            self.resources.bus.serve_work(name, lambda: service().handlers, self.resources.settings.threads)

    def close(self) -> None:
        if self.compilation.made:
            self.compilation.made.close()
        for service in self._hosted:
            if service.made:
                service.made.close()
        self.resources.bus.close()
        self.resources.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, _kind: type | None, _error: BaseException | None, _trace: TracebackType | None) -> None:
        self.close()

    def _start_compiling(self) -> Compilation:
        from inkling_runtime.warmup.compilation import Compilation

        return Compilation(self.resources.settings)

    def _open_gate(self) -> Gate:
        from inkling_runtime.gate import Gate

        return Gate(self.ask)

    def _fetch_models(self, request: FetchModels) -> Done:
        from inkling_runtime.modes.directory import Directory

        bus = self.resources.bus
        shard_count = Directory(bus).describe(request.mode).shards
        for shard in range(shard_count):
            bus.ask(request, registry.shard_address(request.mode, shard, shard_count))
        return Done()

    def _services(self) -> Services:
        from inkling_runtime.modes.directory import Directory

        bus, states = self.resources.bus, []
        for name in service_names():
            states.append(state := ServiceState(name=name, **bus.backlog(name)._asdict()))
            if name not in registry.modes() or not state.workers:
                continue
            directory, shards = Directory(bus), []
            with suppress(InklingError):
                if self.resources.settings.broker:
                    count = directory.describe(name).shards
                    addresses = [registry.shard_address(name, shard, count) for shard in range(count)]
                    shards = [ServiceState(name=address, **bus.backlog(address)._asdict()) for address in addresses]
                    state.waiting += shards[0].waiting if count == 1 else 0
                    states += shards if count > 1 else []
                errors = [each.error for each in directory.check_models(name)]
                state.error = next(filter(None, errors), None)
                for shard_state, error in zip(shards, errors, strict=False):
                    shard_state.error = error
        return Services(services=states, dead_letters=bus.dead_letters())

    def _mode(self, name: str, shard: int, shards: int) -> Callable[[], Service]:
        def load() -> Service:
            from inkling_runtime.modes.service import ModeService

            return ModeService(self.resources, registry.modes()[name].load(), shard, shards)

        return load


def connect(settings: Settings) -> Runtime:
    """What a front end talks to: the workers on the broker if there is one, else every service in this process."""
    runtime = Runtime(settings)
    if not settings.broker:
        for name in service_names():
            shards = settings.shards if name in registry.modes() else 1
            for shard in range(shards):
                runtime.host(name, shard, shards)
    return runtime


def _bus(settings: Settings) -> Bus:
    if settings.broker:
        from inkling_runtime.bus.amqp import AmqpBus

        return AmqpBus(settings.broker, settings.queue_prefix)
    from inkling_runtime.bus.local import LocalBus

    return LocalBus()
