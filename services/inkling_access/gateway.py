"""The AMQP API for other programs: their requests in, and their events out."""

import logging
from threading import Event as Signal
from threading import Thread
from typing import TYPE_CHECKING, Any

from sqlalchemy import select

from inkling.access import GetAccount
from inkling.errors import InklingError, Invalid, Unauthorized
from inkling.messages import Model
from inkling.routes import OVER_AMQP
from inkling.submissions import AddPicture, Event, RemovePictures
from inkling_runtime.bus.base import in_hand
from inkling_runtime.catalog.schema import events
from inkling_runtime.gate import IN_HAND, Gate
from inkling_runtime.service import Resources, Service

if TYPE_CHECKING:
    from inkling_runtime.bus.amqp import AmqpBus
    from inkling_runtime.bus.serving import Delivery

log = logging.getLogger(__name__)

POLL_SECONDS = 0.5
EVENTS_AT_ONCE = 200


class Gateway(Service):
    _bus: AmqpBus

    def __init__(self, resources: Resources) -> None:
        super().__init__(resources)
        self._gate = Gate(resources.bus.ask)
        self._closing = Signal()

    def start(self) -> None:
        from inkling_runtime.bus.amqp import AmqpBus

        if isinstance(self.resources.bus, AmqpBus):
            self._bus = self.resources.bus
            self._bus.serve_public(self._handle, IN_HAND + 8)  # the rest are there to refuse quickly
            Thread(target=self._relay, name="events", daemon=True).start()

    def close(self) -> None:
        self._closing.set()

    def _handle(self, delivery: Delivery) -> Model:
        envelope, token = in_hand.get(), delivery.headers.get("token")
        assert envelope
        if not isinstance(token, str) or not token:
            raise Unauthorized("send an API token in the header `token`")
        caller = self._gate.enter(token, envelope.request_id, trusted=False)
        if delivery.kind not in OVER_AMQP:
            raise Invalid(f"there is no request {delivery.kind!r}; there are: {', '.join(OVER_AMQP)}")
        request = delivery.read(OVER_AMQP[delivery.kind])
        if caller.account and isinstance(request, AddPicture | RemovePictures | GetAccount):
            self._bus.open_events(caller.account.name)
        return caller.ask(request)

    def _relay(self) -> None:
        """An event is marked only once the broker has it, so it may be sent twice but is never lost."""
        unsent = select(events).where(~events.c.sent).order_by(events.c.number).limit(EVENTS_AT_ONCE)
        found: list[Any] = []
        while not self._closing.wait(0 if found else POLL_SECONDS):
            try:
                with self.resources.catalog.read() as db:
                    found = list(db.execute(unsent))
                if found:
                    self._bus.publish_events([(e.owner, Event(**e.body, number=e.number)) for e in found if e.owner])
                    with self.resources.catalog.write() as db:
                        db.execute(
                            events.update().where(events.c.number.in_(e.number for e in found)).values(sent=True)
                        )
            except InklingError as error:
                log.warning("events cannot be sent at the moment: %s", error)
                found = []
