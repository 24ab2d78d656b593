"""Fixtures for the tests of fetching and crawling."""

import pytest

from inkling_indexer.web import client, commons, openverse
from tests.indexer import mock_web
from tests.support import random_pictures


@pytest.fixture(autouse=True)
def web(monkeypatch):
    """For every test, so that none can reach anything but its own server. The pauses are cut short."""
    for module, name in [(client, "GAP_SECONDS"), (openverse, "PAGE_SECONDS"), (commons, "PAGE_SECONDS")]:
        monkeypatch.setattr(module, name, 0)
    monkeypatch.setattr(commons, "AFTER_SLOW_SECONDS", 0)
    monkeypatch.setattr(client, "BACK_OFF_SECONDS", 0.01)
    network = mock_web.Network(monkeypatch, mock_web.Server())
    yield network
    network.server.close()


@pytest.fixture
def server(web):
    web.server.routes["/a"] = b"picture"
    return web.server


@pytest.fixture
def urls(server, tmp_path):
    files = sorted(random_pictures(tmp_path / "served", range(3)).iterdir())
    server.routes |= {f"/{file.name}": file.read_bytes() for file in files}
    return [f"http://photos.test/{file.name}" for file in files]
