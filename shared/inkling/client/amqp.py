"""The client's AMQP transport."""

import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from queue import Empty, SimpleQueue
from typing import Any

import pika
from pika.exceptions import AMQPError

from inkling.access import GetAccount
from inkling.errors import Problem, TimedOut, TooLarge, Unavailable
from inkling.limits import MESSAGE_BYTES
from inkling.messages import Model, Request
from inkling.submissions import Event

REPLY_TO = "amq.rabbitmq.reply-to"
WATCH_SECONDS = 0.5
"""pika does not report a closed channel, so it is looked at this often."""


class Amqp:
    def __init__(self, url: str, token: str | None, prefix: str) -> None:
        self._parameters, self._token, self._prefix = pika.URLParameters(url), token, prefix
        self._parameters.blocked_connection_timeout = self._parameters.blocked_connection_timeout or 30
        self._connection: Any = None
        self._channel: Any = None
        self._arrivals: SimpleQueue[tuple[Any, bytes | None]] = SimpleQueue()

    def ask[R: Model](self, request: Request[R]) -> R:
        if len(body := request.model_dump_json(exclude_unset=True).encode()) > MESSAGE_BYTES:
            raise TooLarge(f"the broker carries at most {MESSAGE_BYTES >> 20} MiB; send this over HTTP, or by URL")
        properties = pika.BasicProperties(
            "application/json",
            type=type(request).__name__,
            reply_to=REPLY_TO,
            correlation_id=uuid.uuid4().hex,
            expiration=str(round(request.timeout * 1000)),
            headers={"token": self._token},
        )
        with self._connected() as channel:
            channel.basic_publish(f"{self._prefix}.api", "", body, properties, mandatory=True)
            for answer, reply in _waiting(channel, self._arrivals, request.timeout):
                if answer is not None and answer.correlation_id != properties.correlation_id:
                    continue  # for a call that was given up
                if reply is None:
                    raise Unavailable("Inkling's gateway is not running, or is too busy")
                if answer.type == Problem.__name__:
                    raise Problem.model_validate_json(reply).error()
                return request.reply_type().model_validate_json(reply, extra="ignore")
        raise TimedOut("Inkling did not answer in time")

    def events(self, after: int) -> Iterator[Event]:
        user, arrivals = self.ask(GetAccount()).name, SimpleQueue[Any]()
        with self._connected():
            channel = self._connection.channel()
            try:
                channel.basic_qos(prefetch_count=100)
                channel.basic_consume(f"{self._prefix}.events.{user}", lambda _, *delivery: arrivals.put(delivery))
                for method, _, body in _waiting(channel, arrivals, float("inf")):
                    if (event := Event.model_validate_json(body, extra="ignore")).number > after:
                        yield event
                    channel.basic_ack(method.delivery_tag)
            finally:
                channel.close()

    def close(self) -> None:
        if self._connection:
            with suppress(AMQPError):
                self._connection.close()

    @contextmanager
    def _connected(self) -> Iterator[Any]:
        def refused(frame: Any) -> None:
            if isinstance(frame.method, pika.spec.Basic.Nack):
                self._arrivals.put((None, None))

        try:
            if not self._channel or not self._channel.is_open:
                self.close()
                self._connection = pika.Connection(self._parameters)
                self._channel = channel = self._connection.channel()
                channel.confirm_delivery(refused)
                channel.add_on_return_callback(lambda _, __, properties, ___: self._arrivals.put((properties, None)))
                channel.basic_consume(REPLY_TO, lambda _, __, *reply: self._arrivals.put(reply), auto_ack=True)
            yield self._channel
        except (AMQPError, OSError) as error:
            raise Unavailable(f"the broker at {self._parameters.host} cannot be used: {error!r}") from None


def _waiting(channel: Any, arrivals: SimpleQueue[Any], seconds: float) -> Iterator[Any]:
    while seconds > 0:
        try:
            yield arrivals.get(timeout=WATCH_SECONDS)
        except Empty:
            seconds -= WATCH_SECONDS
            if not channel.is_open:
                raise Unavailable("the broker closed the channel: it is away, or refuses this user") from None
