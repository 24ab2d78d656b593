"""The answering side of the RabbitMQ transport."""

import logging
import random
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from threading import Event, Lock, Thread
from typing import Any

import pika
from pika.exceptions import ChannelClosedByBroker, ConnectionClosedByBroker
from pydantic import BaseModel

from inkling.errors import InklingError, Invalid, Problem
from inkling.limits import MESSAGE_BYTES
from inkling.messages import Model, Request
from inkling_runtime.bus import wire
from inkling_runtime.bus.base import Envelope, Principal, answer, request_id
from inkling_runtime.bus.topology import BROKER_FAULTS, DELIVERIES, PROBE, REPLY_TO
from inkling_runtime.precedence import background_pool

log = logging.getLogger(__name__)


RECONNECT_SECONDS = 1.0
FIRST_TRIES = 10
UNTYPED_REQUEST = "Search"
"""What a message without the `type` property is taken for."""


@dataclass(frozen=True)
class Delivery:
    properties: pika.BasicProperties
    body: bytes

    @property
    def kind(self) -> str:
        return self.properties.type or UNTYPED_REQUEST

    @property
    def headers(self) -> dict[str, Any]:
        return self.properties.headers or {}

    @property
    def content_type(self) -> str:
        return wire.MSGPACK if self.properties.content_type == wire.MSGPACK else wire.JSON

    def read[M: BaseModel](self, kind: type[M]) -> M:
        if (version := self.headers.get("version", wire.VERSION)) != wire.VERSION:
            raise Invalid(f"this service reads messages of version {wire.VERSION}, not {version!r}")
        return wire.decode(kind, self.body, self.content_type)


class Consumer:
    """Answers one queue on a connection of its own, and reconnects until it is closed."""

    def __init__(
        self,
        parameters: pika.URLParameters,
        address: str,
        declare: Callable[[Any], str],
        handle: Callable[[Delivery], Model],
        concurrency: int,
    ) -> None:
        """`declare` makes the queue on a channel, and gives its name."""
        self._parameters, self._address, self._declare, self._handle = parameters, address, declare, handle
        self._concurrency = concurrency
        self._pool = self._make_pool(concurrency, address)
        self._closing = Event()
        self._first_connect()
        self._keeper = Thread(target=self._stay_connected, name=f"{address}-connection", daemon=True)
        self._keeper.start()

    @property
    def connected(self) -> bool:
        return bool(self._channel.is_open)

    def close(self) -> None:
        """Finish what is in hand. The broker takes back what arrives meanwhile."""
        self._closing.set()
        self._keeper.join()
        self._pool.shutdown()
        with suppress(*BROKER_FAULTS):
            self._connection.close()

    def _make_pool(self, threads: int, name: str) -> ThreadPoolExecutor:
        return ThreadPoolExecutor(threads, name)

    def _first_connect(self) -> None:
        """Retry, because a quorum queue may still be starting, or a request queue may have expired before `consume`."""
        for _ in range(FIRST_TRIES - 1):
            with suppress(ChannelClosedByBroker, ConnectionClosedByBroker):
                return self._connect()
            time.sleep(RECONNECT_SECONDS)
        return self._connect()

    def _connect(self) -> None:
        self._connection = pika.Connection(self._parameters)
        channel = self._channel = self._connection.channel()
        channel.add_on_cancel_callback(lambda _: channel.abort())  # the queue was deleted
        try:
            channel.basic_qos(prefetch_count=self._concurrency)
            channel.basic_consume(self._declare(channel), self._delivered)
        except BROKER_FAULTS:
            self._connection.abort()
            raise

    def _stay_connected(self) -> None:
        # pika neither reconnects nor reports a closed channel, so it is watched.
        while not self._closing.wait(RECONNECT_SECONDS):
            if not self._channel.is_open:
                self._connection.abort()
                try:
                    self._connect()
                except BROKER_FAULTS as error:
                    log.warning("%s cannot reach the broker: %r", self._address, error)

    def _delivered(self, channel: Any, method: Any, properties: pika.BasicProperties, body: bytes) -> None:
        with suppress(*BROKER_FAULTS):  # also while closing
            if properties.type == PROBE:
                channel.basic_ack(method.delivery_tag)
            else:
                self._pool.submit(self._take, channel, method.delivery_tag, Delivery(properties, body))

    def _take(self, channel: Any, tag: int, delivery: Delivery) -> None:
        reply: BaseModel
        try:
            reply = self._answer(delivery)
            encoded = wire.encode(reply, delivery.content_type)
            if not delivery.headers.get("parts"):  # only our own callers put a reply together again
                wire.check_size(encoded)
        except InklingError as error:
            reply = error.problem()
            encoded = wire.encode(reply, delivery.content_type)
        with suppress(*BROKER_FAULTS):  # the connection is gone, and the caller's deadline covers that
            starts = range(0, len(encoded), MESSAGE_BYTES)
            for part, start in enumerate(starts) if self._may_reply(delivery) else ():
                outgoing = pika.BasicProperties(
                    delivery.content_type,
                    type=type(reply).__name__,
                    correlation_id=delivery.properties.correlation_id,
                    headers={"part": [part, len(starts)]} if len(starts) > 1 else None,
                )
                channel.basic_publish(
                    "", delivery.properties.reply_to, encoded[start : start + MESSAGE_BYTES], outgoing
                )
            self._settle(channel, tag, reply)

    def _answer(self, delivery: Delivery) -> Model:
        # The deadline travels as a duration, since machines' clocks differ.
        expiration = delivery.properties.expiration
        deadline = time.monotonic() + (int(expiration) / 1000 if expiration else Request.timeout)
        envelope = Envelope(deadline, request_id(delivery.properties.message_id), self._principal(delivery))
        return answer(self._address, delivery.kind, envelope, lambda: self._handle(delivery))

    def _principal(self, delivery: Delivery) -> Principal:
        names = delivery.headers.get("collections")
        return Principal(delivery.headers.get("user"), None if names is None else tuple(names))

    def _may_reply(self, delivery: Delivery) -> bool:
        return bool(delivery.properties.reply_to)

    def _settle(self, channel: Any, tag: int, reply: BaseModel) -> None:
        channel.basic_ack(tag)


class Worker(Consumer):
    """For durable work. What it cannot handle ends in the dead-letter queue."""

    _alone = Lock()

    def _make_pool(self, threads: int, name: str) -> ThreadPoolExecutor:
        return background_pool(threads, name)

    def _answer(self, delivery: Delivery) -> Model:
        if (failures := delivery.headers.get("x-delivery-count", 0)) >= DELIVERIES:
            raise InklingError(f"the {self._address} service died {failures} times with this in hand")
        if not failures:
            return super()._answer(delivery)
        # One at a time and in a random order, so that what only shared a worker with the cause gets through.
        time.sleep(random.uniform(0, 1))
        with self._alone:
            return super()._answer(delivery)

    def _settle(self, channel: Any, tag: int, reply: BaseModel) -> None:
        if isinstance(reply, Problem) and reply.status in (Invalid.status, InklingError.status):
            channel.basic_reject(tag, requeue=False)
        else:
            channel.basic_ack(tag)


class Doorman(Consumer):
    """For outside callers, whose headers prove nothing."""

    def _principal(self, delivery: Delivery) -> Principal:
        return Principal("", ())

    def _may_reply(self, delivery: Delivery) -> bool:
        """Never to a queue that the caller names freely, which might be one of ours."""
        return str(delivery.properties.reply_to).startswith(f"{REPLY_TO}.")
