"""The RabbitMQ transport: a queue for each address, and replies by direct reply-to."""

import time
import uuid
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from functools import partial
from queue import Empty, SimpleQueue
from threading import Lock
from typing import Any

import pika
from pika.exceptions import ChannelClosedByBroker

from inkling.errors import Unavailable
from inkling.messages import Model, Request
from inkling_runtime.bus import topology, wire
from inkling_runtime.bus.base import CONCURRENCY, Backlog, Bus, Envelope, Handlers, not_understood
from inkling_runtime.bus.calling import ABSENCE_SECONDS, Call, Caller, Disconnected
from inkling_runtime.bus.serving import RECONNECT_SECONDS, Consumer, Delivery, Doorman, Worker

BLOCKED_SECONDS = 30
"""Without this, publishing waits for ever while the broker is short of memory or disk."""
DEAD = "dead"
PUBLIC = "api"
PERSISTENT = 2


class AmqpBus(Bus):
    def __init__(self, url: str, prefix: str) -> None:
        self._parameters = pika.URLParameters(url)
        self._parameters.blocked_connection_timeout = self._parameters.blocked_connection_timeout or BLOCKED_SECONDS
        self._prefix = prefix
        self._consumers: list[Consumer] = []
        self._caller: Caller | None = None
        self._lock = Lock()

    def ask[R: Model](self, request: Request[R], to: str | None = None) -> R:
        """Durable work is harmless to do twice, so it is sent again when the broker is back."""
        give_up = time.monotonic() + (ABSENCE_SECONDS if request.durable else 0)
        while True:
            try:
                return super().ask(request, to)
            except Disconnected:
                if time.monotonic() >= give_up:
                    raise
                time.sleep(RECONNECT_SECONDS)

    def serve(self, address: str, handlers: Callable[[], Handlers]) -> None:
        self._consume(Consumer, address, topology.declare_requests, partial(_handle, address, handlers), CONCURRENCY)

    def serve_work(self, address: str, handlers: Callable[[], Handlers], at_once: int) -> None:
        declare = partial(topology.declare_work, dead=self._queue(DEAD))
        self._consume(Worker, topology.work_of(address), declare, partial(_handle, address, handlers), at_once)

    def serve_public(self, handle: Callable[[Delivery], Model], at_once: int) -> None:
        self._consume(Doorman, PUBLIC, topology.declare_public, handle, at_once)

    def open_events(self, user: str) -> None:
        """From now on the user's events are kept for them."""
        with self._channel() as channel:
            topology.declare_events(channel, self._queue(f"events.{user}"))

    def publish_events(self, events: Sequence[tuple[str, Model]]) -> None:
        """To their users' queues, where those are open. Returns once the broker has them all on disk."""
        confirms: SimpleQueue[Any] = SimpleQueue()
        with self._channel() as channel:
            channel.confirm_delivery(lambda frame: confirms.put(frame.method))
            for user, event in events:
                properties = pika.BasicProperties(wire.JSON, type=type(event).__name__, delivery_mode=PERSISTENT)
                channel.basic_publish("", self._queue(f"events.{user}"), wire.encode(event, wire.JSON), properties)
                with suppress(Empty):
                    if isinstance(confirms.get(timeout=BLOCKED_SECONDS), pika.spec.Basic.Ack):
                        continue
                raise Unavailable("the broker did not take an event")

    def backlog(self, address: str) -> Backlog:
        asked, work = self._count(address), self._count(topology.work_of(address))
        return Backlog(asked.workers, asked.waiting + work.waiting)

    @property
    def connected(self) -> bool:
        return all(consumer.connected for consumer in self._consumers)

    def dead_letters(self) -> int:
        return self._count(DEAD).waiting

    def close(self) -> None:
        while self._consumers:
            self._consumers.pop().close()
        if self._caller:
            self._caller.connection.abort()

    def _queue(self, name: str) -> str:
        return f"{self._prefix}.{name}"

    def _consume(
        self,
        kind: type[Consumer],
        name: str,
        declare: Callable[[Any, str], None],
        handle: Callable[[Delivery], Model],
        at_once: int,
    ) -> None:
        def made(channel: Any) -> str:
            declare(channel, self._queue(name))
            return self._queue(name)

        with self._reaching():
            self._consumers.append(kind(self._parameters, name, made, handle, at_once))

    def _count(self, name: str) -> Backlog:
        with self._channel() as channel, suppress(ChannelClosedByBroker):  # there is no such queue
            found = channel.queue_declare(self._queue(name), passive=True).method
            return Backlog(found.consumer_count, found.message_count)
        return Backlog(0, 0)

    def _deliver(self, address: str, request: Request[Any], envelope: Envelope) -> Future[Any]:
        wire.check_size(body := wire.encode(request, wire.MSGPACK))
        user, collections = envelope.principal
        rights = {"user": user, "collections": None if collections is None else list(collections)}
        properties = pika.BasicProperties(
            wire.MSGPACK,
            type=type(request).__name__,
            reply_to=topology.REPLY_TO,
            correlation_id=uuid.uuid4().hex,
            message_id=envelope.request_id,
            headers={"version": wire.VERSION, "parts": True, **rights},
        )
        if request.durable:  # with no expiration, which would count as a dead letter
            properties.delivery_mode = PERSISTENT
        else:
            properties.expiration = str(round(envelope.seconds_left * 1000))
        call = Call(address, request.reply_type(), request.durable)
        with self._reaching():
            return self._connected().call(
                call, topology.work_of(address) if request.durable else address, body, properties
            )

    def _connected(self) -> Caller:
        with self._lock:
            if not self._caller or not self._caller.channel.is_open:
                if self._caller:
                    self._caller.connection.abort()
                self._caller = Caller(self._parameters, self._prefix)
            return self._caller

    @contextmanager
    def _channel(self) -> Iterator[Any]:
        with self._reaching():
            channel = self._connected().connection.channel()
            try:
                yield channel
            finally:
                channel.close()

    @contextmanager
    def _reaching(self) -> Iterator[None]:
        try:
            yield
        except topology.BROKER_FAULTS as error:
            place = f"{self._parameters.host}:{self._parameters.port}"
            raise Disconnected(f"cannot reach the broker at {place}: {error!r}") from None


def _handle(address: str, handlers: Callable[[], Handlers], delivery: Delivery) -> Model:
    for kind, handler in handlers().items():
        if kind.__name__ == delivery.kind:
            return handler(delivery.read(kind))
    raise not_understood(address, delivery.kind)
