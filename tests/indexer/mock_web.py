"""Web servers on the loopback interface, and a network in which nothing else can be reached.

The two search APIs follow the services' documentation. No test has met the real ones.
"""

import json
import socket
import time
from contextlib import suppress
from dataclasses import dataclass
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread
from urllib.parse import parse_qsl, urlsplit

from inkling_indexer.web import network

PUBLIC = "93.184.216.34"
"""Stands for the internet. `Network.dial` leads it to a server here, so no packet goes to it."""


@dataclass
class Asked:
    path: str
    query: dict
    headers: Message
    time: float
    form: dict


class Server(ThreadingHTTPServer):
    """`routes` gives, for a path, a body or a function of the request.

    A function gives a status, headers and a body, or yields the raw bytes of the reply.
    """

    def __init__(self, tls=None):
        super().__init__(("127.0.0.1", 0), _Handler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.routes, self.asked = {}, []
        Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def paths(self):
        return [asked.path for asked in self.asked]

    def close(self):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        url = urlsplit(self.path)
        form = dict(parse_qsl(self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()))
        asked = Asked(url.path, dict(parse_qsl(url.query)), self.headers, time.monotonic(), form)
        self.server.asked.append(asked)
        route = self.server.routes.get(url.path, lambda _: (404, {}, b""))
        reply = route(asked) if callable(route) else (200, {}, route)
        with suppress(OSError):  # the client has hung up
            if not isinstance(reply, tuple):
                for piece in reply:
                    self.wfile.write(piece)
                return
            status, headers, body = reply
            body = body if isinstance(body, bytes) else json.dumps(body).encode()
            self.send_response(status)
            for name, value in {"Content-Length": len(body), **headers}.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)

    do_POST = do_GET

    def log_message(self, *_):
        pass


class Network:
    """Takes the place of the resolver and the sockets. Names that end in .test are public unless `names` has them."""

    def __init__(self, monkeypatch, server):
        self.server, self.names, self.dialled = server, {}, []
        monkeypatch.setattr(network, "look_up", self.look_up)
        monkeypatch.setattr(network, "dial", self.dial)

    def look_up(self, host):
        if host in self.names:
            return self.names[host]() if callable(self.names[host]) else self.names[host]
        if host.endswith(".test"):
            return [PUBLIC]
        return [socket.getaddrinfo(host, None, flags=socket.AI_NUMERICHOST)[0][4][0]]  # asks no name server

    def dial(self, address, _port, seconds):
        self.dialled.append(address)
        return socket.create_connection(self.server.server_address, seconds)


def moved(location):
    return lambda _: (302, {"Location": location}, b"")


def at_first(replies, then):
    """A route that gives these replies, and then goes on as another."""
    left = list(replies)
    return lambda asked: left.pop(0) if left else then(asked) if callable(then) else (200, {}, then)


def openverse(urls):
    def search(asked):
        page, size = int(asked.query.get("page", 1)), int(asked.query.get("page_size", 20))
        if size > (50 if "Authorization" in asked.headers else 20) or page * size > 240:
            return 401, {}, {"detail": "pagination depth may not exceed 240 for anonymous requests"}
        results = [
            {
                "title": f"Kite <{number}>",
                "url": url,
                "foreign_landing_url": f"https://photos.test/page/{number}",
                "creator": "A. & B.",
                "license": "by-sa",
                "license_version": "2.0",
                "license_url": "https://creativecommons.org/licenses/by-sa/2.0/",
                "attribution": f'"Kite <{number}>" by A. & B. is licensed under CC BY-SA 2.0.',
                "tags": [{"name": "raptor", "accuracy": None}],
                "filesize": None,
            }
            for number, url in enumerate(urls)
        ]
        counts = {"result_count": len(urls), "page_count": -(-len(urls) // size), "page_size": size, "page": page}
        return 200, {}, {**counts, "results": results[(page - 1) * size : page * size]}

    return search


MAXLAG = 200, {"Retry-After": "1"}, {"error": {"code": "maxlag", "info": "Waiting for db1: 7 seconds lagged", "lag": 7}}


def commons(urls):
    def page(number):
        said = {
            "ObjectName": f'<div class="fn">Kite {number}<span style="display: none;">label QS:Len</span></div>',
            "Artist": '<a href="//commons.test/wiki/User:A">A. &amp; B.</a>',
            "Credit": '<span class="int-own-work">Own work</span>',
            "LicenseShortName": "CC BY 4.0",
        }
        info = {
            "url": "https://upload.test/original.tif",
            "thumburl": urls[number],
            "descriptionurl": f"https://commons.test/wiki/File:{number}.tif",
            "extmetadata": {name: {"value": value, "source": "commons-desc-page"} for name, value in said.items()},
        }
        return {"pageid": 900 - number, "ns": 6, "index": number + 1, "imageinfo": [info]}

    def search(asked):
        start = int(asked.query.get("gsroffset", 0))
        end = start + int(asked.query["gsrlimit"])
        reply = {"batchcomplete": True}
        if pages := [page(number) for number in range(start, min(end, len(urls)))]:
            reply["query"] = {"pages": pages[::-1]}  # by id, and not by rank
        if end < len(urls):
            reply["continue"] = {"gsroffset": end, "continue": "gsroffset||"}
        return 200, {}, reply

    return search
