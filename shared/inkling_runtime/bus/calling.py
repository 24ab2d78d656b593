"""The asking side of the RabbitMQ transport."""

import time
from concurrent.futures import Future, InvalidStateError
from contextlib import suppress
from dataclasses import dataclass, field
from threading import Thread
from typing import Any

import pika

from inkling.errors import InklingError, Problem, Unavailable
from inkling.messages import Model
from inkling_runtime.bus import wire
from inkling_runtime.bus.base import not_running, too_busy
from inkling_runtime.bus.topology import BROKER_FAULTS, PROBE, REPLY_TO

PROBE_SECONDS = 0.5
"""Less than a worker takes to start again or reconnect, so that no loss of a queue goes unnoticed."""
ABSENCE_SECONDS = 20.0
"""How long durable work waits for a worker to come back."""


class Disconnected(Unavailable):
    """The broker, and not a service, is at fault."""


@dataclass
class Call:
    address: str
    reply: type[Model]
    durable: bool
    future: Future[Any] = field(default_factory=Future)
    parts: list[bytes] = field(default_factory=list)
    absent: float = 0.0
    """For how long its probes have come back."""


class Caller:
    """One connection for asking, and the calls that wait on it."""

    def __init__(self, parameters: pika.URLParameters, prefix: str) -> None:
        self._prefix = prefix
        self._waiting: dict[str, Call] = {}
        self._unconfirmed: dict[int, str] = {}
        self.connection = pika.Connection(parameters, on_close_callback=self._fail_all)
        self.channel = self.connection.channel()
        self.channel.add_on_return_callback(self._returned)
        self.channel.confirm_delivery(self._confirmed)
        self.channel.basic_consume(REPLY_TO, self._replied, auto_ack=True)
        Thread(target=self._probe, name="probe", daemon=True).start()

    def call(self, call: Call, queue: str, body: bytes, properties: pika.BasicProperties) -> Future[Any]:
        id = properties.correlation_id
        self._waiting[id] = call
        call.future.add_done_callback(lambda _: self._waiting.pop(id, None))
        self._publish(queue, body, properties, lambda tag: self._unconfirmed.__setitem__(tag, id))
        return call.future

    def _publish(self, queue: str, body: bytes, properties: pika.BasicProperties, sent: Any = None) -> None:
        self.channel.basic_publish("", f"{self._prefix}.{queue}", body, properties, mandatory=True, on_publish=sent)

    def _probe(self) -> None:
        """When a service dies, its queue goes with the requests in it. A probe then comes back, and fails the call."""
        with suppress(*BROKER_FAULTS):
            while self.channel.is_open:
                for id, call in self._waiting.copy().items():
                    self._publish(
                        call.address, b"", pika.BasicProperties(type=PROBE, correlation_id=id, expiration="0")
                    )
                time.sleep(PROBE_SECONDS)
        self._fail_all(None, None)

    def _fail(self, id: str, error: InklingError) -> None:
        if call := self._waiting.get(id):
            with suppress(InvalidStateError):  # the caller has just given up
                call.future.set_exception(error)

    def _confirmed(self, frame: Any) -> None:
        last = frame.method.delivery_tag
        for tag in [tag for tag in list(self._unconfirmed) if tag <= last] if frame.method.multiple else [last]:
            id = self._unconfirmed.pop(tag, "")
            if isinstance(frame.method, pika.spec.Basic.Nack) and (call := self._waiting.get(id)):
                self._fail(id, too_busy(call.address))

    def _replied(self, _channel: Any, _method: Any, properties: pika.BasicProperties, body: bytes) -> None:
        if not (call := self._waiting.get(properties.correlation_id)):
            return
        part, parts = (properties.headers or {}).get("part", (0, 1))
        call.parts[part:] = [body]  # a request that was delivered twice is answered from the first part again
        if len(call.parts) < parts:
            return
        failed = properties.type == Problem.__name__
        try:
            message = wire.decode(Problem if failed else call.reply, b"".join(call.parts), wire.MSGPACK)
            if isinstance(message, Problem):
                raise message.error()
            with suppress(InvalidStateError):
                call.future.set_result(message)
        except InklingError as error:
            self._fail(properties.correlation_id, error)

    def _returned(self, _channel: Any, _method: Any, properties: pika.BasicProperties, _body: bytes) -> None:
        if call := self._waiting.get(properties.correlation_id):
            call.absent += PROBE_SECONDS
            if not (call.durable and properties.type == PROBE and call.absent < ABSENCE_SECONDS):
                self._fail(properties.correlation_id, not_running(call.address))

    def _fail_all(self, _connection: Any, _reason: Any) -> None:
        for id in list(self._waiting):
            self._fail(id, Disconnected("the connection to the broker was lost"))
