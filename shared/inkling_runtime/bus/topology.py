"""The queues on RabbitMQ. All are durable, because RabbitMQ 4.3 refuses transient ones."""

from typing import Any

from pika.exceptions import AMQPError

BROKER_FAULTS = (AMQPError, OSError, RuntimeError)

REPLY_TO = "amq.rabbitmq.reply-to"
PROBE = "Probe"
BACKLOG = 512
"""Requests that may wait at one address; the next is refused."""
DELIVERIES = 5
"""Work that has been in the hands of this many workers when they died is taken for the cause."""

UNUSED_QUEUE_TTL_MS = 1000
"""How long a request queue may exist without a consumer. It covers the gap between declaring and consuming."""

_DAY_MS = 24 * 3600 * 1000
_BOUNDED = {"x-max-length": BACKLOG, "x-overflow": "reject-publish"}


def work_of(address: str) -> str:
    return f"work.{address}"


def declare_requests(channel: Any, queue: str) -> None:
    """It exists only while it has a consumer, so a request to a service that is down comes back at once.

    `auto_delete` acts only when a consumer leaves. After a crash the broker restores the queue with no consumer, and
    `x-expires` deletes it.
    """
    arguments = {**_BOUNDED, "x-expires": UNUSED_QUEUE_TTL_MS}
    channel.queue_declare(queue, durable=True, auto_delete=True, arguments=arguments)


def declare_work(channel: Any, queue: str, dead: str) -> None:
    """It outlives its workers, so what one has in hand when it dies goes to the next."""
    channel.queue_declare(dead, durable=True, arguments={"x-max-length-bytes": 2**30})
    lettering = {"x-dead-letter-exchange": "", "x-dead-letter-routing-key": dead, "x-delivery-limit": DELIVERIES}
    channel.queue_declare(queue, durable=True, arguments={"x-queue-type": "quorum", "x-expires": _DAY_MS, **lettering})


def declare_public(channel: Any, name: str) -> None:
    """An exchange, since the right to publish to the default one is the right to publish to every queue."""
    channel.exchange_declare(name, "fanout", durable=True)
    declare_requests(channel, name)
    channel.queue_bind(name, name)


def declare_events(channel: Any, queue: str) -> None:
    channel.queue_declare(queue, durable=True, arguments={"x-message-ttl": 30 * _DAY_MS})
