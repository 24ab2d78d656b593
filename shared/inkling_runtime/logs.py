"""Log lines, as text or as JSON, each with the id of the request that caused it."""

import json
import logging
import time

from inkling_runtime.bus.base import in_hand
from inkling_runtime.settings import Settings

FIELDS = ("request_id", "user", "service", "request", "status", "ms")
"""What a record may carry as `extra`."""


class _Formatter(logging.Formatter):
    def __init__(self, *, as_json: bool) -> None:
        super().__init__("%(asctime)s %(levelname)s %(name)s: %(message)s")
        self._as_json = as_json

    def format(self, record: logging.LogRecord) -> str:
        fields = {"request_id": envelope.request_id} if (envelope := in_hand.get()) else {}
        fields |= {name: value for name in FIELDS if (value := getattr(record, name, None)) is not None}
        if not self._as_json:
            first, *rest = super().format(record).split("\n")
            return "\n".join([" ".join([first, *(f"{name}={value}" for name, value in fields.items())]), *rest])
        when = time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(record.created)) + f".{int(record.msecs):03}Z"
        line = {"time": when, "level": record.levelname.lower(), "logger": record.name, "message": record.getMessage()}
        fault = {"exception": self.formatException(record.exc_info)} if record.exc_info else {}
        return json.dumps(line | fields | fault)


def set_up_logs(settings: Settings) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_Formatter(as_json=settings.log_format == "json"))
    logging.basicConfig(handlers=[handler])
    logging.getLogger("inkling_runtime").setLevel(settings.log_level.upper())
    logging.getLogger("pika").setLevel(logging.CRITICAL)  # the bus reports the same faults, in one line
