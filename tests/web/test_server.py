"""The waitress subclass, over real sockets."""

import hashlib
import socket
import threading
import time
import urllib.request
from concurrent.futures import ThreadPoolExecutor

import flask
import pytest

from inkling_web.server import Server

CHUNK, CHUNK_COUNT = bytes(range(256)) * 4096, 24  # more than waitress buffers before it blocks the task


@pytest.fixture
def server():
    app, started = flask.Flask(__name__), threading.Event()

    @app.get("/large")
    def stream_chunks():
        return flask.Response(CHUNK for _ in range(CHUNK_COUNT))

    @app.get("/slow")
    def reply_late():
        started.set()
        time.sleep(0.5)
        return "finished"

    server = Server(app, "127.0.0.1", 0)
    server.start()
    server.slow_request_started = started
    yield server
    server.stop()


def get_body(server, path):
    with urllib.request.urlopen(f"http://127.0.0.1:{server.port}{path}", timeout=30) as reply:
        return reply.read()


def test_large_replies_arrive_whole_while_other_clients_disconnect(server):
    def disconnect_early():
        with socket.create_connection(("127.0.0.1", server.port)) as connection:
            connection.sendall(b"GET /large HTTP/1.1\r\nHost: localhost\r\n\r\n")
            connection.recv(1024)

    with ThreadPoolExecutor(8) as pool:
        disconnections = [pool.submit(disconnect_early) for _ in range(4)]
        digests = set(pool.map(lambda _: hashlib.sha256(get_body(server, "/large")).digest(), range(4)))
    assert [future.exception() for future in disconnections] == [None] * 4
    assert digests == {hashlib.sha256(CHUNK * CHUNK_COUNT).digest()}


def test_stop_waits_for_a_request_in_progress(server):
    with ThreadPoolExecutor(1) as pool:
        reply = pool.submit(get_body, server, "/slow")
        assert server.slow_request_started.wait(30)
        server.stop()
        assert reply.result(timeout=0.3) == b"finished"
