"""The HTTP server: waitress, set up for a page of thumbnails and for stopping politely."""

import logging
import time
from threading import Thread
from typing import Any

import flask
from waitress.channel import HTTPChannel
from waitress.server import create_server

from inkling import limits

THREADS = 48
"""More than the gate lets in at once, so that some are free for thumbnails, and to refuse the rest promptly."""
CONNECTIONS = 500
READ_BYTES = 2**18
"""Each read of a body is a round of the event loop; waitress's own 8 KB makes a thousand of a photo."""
FINISH_SECONDS = 25


class _Channel(HTTPChannel):
    def handle_write(self) -> None:
        """Wait for a thread that is sending. Waitress would spin until it is done, taking the core that it needs."""
        with self.outbuf_lock:
            super().handle_write()


class Server:
    """It holds its port from the start, and answers once it is started."""

    def __init__(self, app: flask.Flask, host: str, port: int) -> None:
        logging.getLogger("waitress.queue").setLevel(logging.ERROR)  # a page of thumbnails always queues
        self._sockets: dict[int, Any] = {}
        self._server: Any = create_server(
            app,
            map=self._sockets,
            host=host,
            port=port,
            threads=THREADS,
            connection_limit=CONNECTIONS,
            asyncore_use_poll=True,
            recv_bytes=READ_BYTES,
            max_request_body_size=2 * limits.REQUEST_BYTES,  # it stores a body before the app can refuse it
            clear_untrusted_proxy_headers=False,  # they are not believed, but they show that there is a proxy
            ident="Inkling",
        )
        for listener in self._sockets.values():
            listener.channel_class = _Channel
        self.port: int = getattr(self._server, "effective_port", port)

    def start(self) -> None:
        Thread(target=self._server.run, name="http", daemon=True).start()

    def stop(self) -> None:
        """Take no more connections, and finish the requests in hand."""
        for each in list(self._sockets.values()):
            each.accepting = False
        give_up = time.monotonic() + FINISH_SECONDS
        while time.monotonic() < give_up and any(map(_is_busy, list(self._sockets.values()))):
            time.sleep(0.05)


def _is_busy(channel: Any) -> bool:
    return any(vars(channel).get(name) for name in ("request", "requests", "total_outbufs_len"))
