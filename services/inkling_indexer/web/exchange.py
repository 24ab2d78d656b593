"""One HTTP request on one connection, within a size and a deadline."""

import socket
import ssl
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass, field
from functools import cache
from http.client import HTTPException
from threading import Event, Thread

import certifi
from urllib3 import BaseHTTPResponse, HTTPHeaderDict, make_headers
from urllib3.connection import HTTPConnection
from urllib3.exceptions import DecodeError, HTTPError

from inkling_indexer.web import network
from inkling_indexer.web.errors import Unfetched
from inkling_indexer.web.urls import Address

CHUNK = 2**16
WATCH_SECONDS = 0.1


@dataclass(frozen=True)
class Limits:
    size: int
    """Bytes, once unpacked."""
    seconds: float


@dataclass(frozen=True)
class Reply:
    status: int
    headers: HTTPHeaderDict
    body: bytes
    """Empty unless the status is 200."""
    seconds: float


@dataclass(frozen=True)
class HttpRequest:
    address: Address
    headers: Mapping[str, str] = field(repr=False)
    body: bytes | None = field(default=None, repr=False)
    """A request with a body is a POST, and one without a GET."""


def exchange(request: HttpRequest, hosts: Sequence[str], limits: Limits, deadline: float, stop: Event) -> Reply:
    address = request.address
    start = time.monotonic()
    too_slow = Unfetched(f"it took more than {limits.seconds:g} s; --max-seconds raises the limit")
    headers = make_headers(
        accept_encoding="gzip", basic_auth=address.login and address.login.encode().decode("latin-1")
    )
    try:
        with ExitStack() as stack:
            sock = stack.enter_context(network.connect(hosts, address.port, deadline))
            sock.settimeout(limits.seconds)
            was_cut = stack.enter_context(_cut_at(deadline, sock, stop))
            if address.secure:
                sock = stack.enter_context(_tls().wrap_socket(sock, server_hostname=address.host.rstrip(".")))
            connection = stack.enter_context(
                closing(HTTPConnection(address.host, address.port, timeout=limits.seconds))
            )
            connection.sock = sock
            headers |= {"Host": address.url.netloc or "", "Accept": "*/*", "Connection": "close", **request.headers}
            method = "GET" if request.body is None else "POST"
            connection.request(method, address.url.request_uri, request.body, headers, preload_content=False)
            response = stack.enter_context(connection.getresponse())
            body = _body(response, limits.size) if response.status == 200 else b""
            if was_cut.is_set():  # a body of no stated length simply ends
                raise too_slow
            return Reply(response.status, response.headers, body, time.monotonic() - start)
    except (OSError, HTTPError, HTTPException, ValueError) as error:
        raise (too_slow if time.monotonic() >= deadline else Unfetched(_cause(error))) from None


def _body(response: BaseHTTPResponse, most: int) -> bytes:
    too_large = Unfetched(f"it is larger than {most / 2**20:g} MiB; --max-megabytes raises the limit")
    if (response.length_remaining or 0) > most:
        raise too_large
    body = bytearray()
    for chunk in response.stream(CHUNK):  # urllib3 unpacks no more than it is asked for
        body += chunk
        if len(body) > most:
            raise too_large
    return bytes(body)


@contextmanager
def _cut_at(deadline: float, sock: socket.socket, stop: Event) -> Iterator[Event]:
    """A socket's timeout starts again with every byte, so it never ends a handshake, header or body that trickles."""
    over, was_cut = Event(), Event()

    def watch() -> None:
        while not over.wait(WATCH_SECONDS):
            if stop.is_set() or time.monotonic() >= deadline:
                was_cut.set()
                with suppress(OSError):
                    twin.shutdown(socket.SHUT_RDWR)
                return

    with sock.dup() as twin:  # TLS takes over the first handle
        watcher = Thread(target=watch, name="download-deadline", daemon=True)
        watcher.start()
        try:
            yield was_cut
        finally:
            over.set()
            watcher.join()


@cache
def _tls() -> ssl.SSLContext:
    context = ssl.create_default_context()
    context.load_verify_locations(certifi.where())  # python.org's builds for macOS come with no certificates
    return context


def _cause(error: Exception) -> str:
    if isinstance(error, ssl.SSLCertVerificationError):
        return f"the site's certificate is not trusted: {error.verify_message}"
    if isinstance(error, ssl.SSLError):
        return f"the secure connection failed: {error.reason}"
    if isinstance(error, DecodeError):
        return "the reply's compression is damaged"
    if isinstance(error, TimeoutError):
        return "the server does not answer"
    if isinstance(error, OSError) and error.strerror:
        return f"the connection failed: {error.strerror}"
    return "the reply broke off, or is not HTTP"
