"""Models that are missing when Inkling starts, and arrive later."""

import hashlib
import shutil
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from importlib.metadata import entry_points
from threading import Thread

import pytest
from PIL import Image, ImageDraw

from inkling.errors import Unavailable
from inkling.operations import FetchModels, ListServices, WatchModels
from inkling.search import ListModes
from inkling_runtime import retries
from inkling_runtime.wiring import Runtime, Settings
from inkling_text.ocr import models as ocr_models
from tests import support
from tests.conftest import missing
from tests.models.library import PICTURE_COUNT, count_descriptors, get_model_states, get_searchable_count, index_photos
from tests.system.cluster import all_running, environment, eventually


class MockHub(ThreadingHTTPServer):
    """Serves `directory` as any repository, or answers 404 while that is None."""

    directory = None

    def __init__(self):
        super().__init__(("127.0.0.1", 0), MockHubHandler)
        self.url = f"http://127.0.0.1:{self.server_port}"


class MockHubHandler(BaseHTTPRequestHandler):
    def do_HEAD(self):
        file = self.server.directory and self.server.directory / self.path.rpartition("/")[2]
        content = file.read_bytes() if file and file.is_file() else b""
        self.send_response(200 if content else 404)
        self.send_header("Content-Length", len(content))
        self.send_header("ETag", f'"{hashlib.sha256(content).hexdigest()}"')
        self.send_header("X-Repo-Commit", "0" * 40)
        self.end_headers()
        return content

    def do_GET(self):
        self.wfile.write(self.do_HEAD())

    def log_message(self, *_):
        pass


@pytest.fixture
def hub():
    with MockHub() as server:
        Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


def get_errors(runtime, mode):
    """Return the mode's error in /api/services and in /api/modes."""
    [service] = (each for each in runtime.ask(ListServices()).services if each.name == mode)
    [info] = (each for each in runtime.ask(ListModes()).modes if each.name == mode)
    return service.error, info.unavailable


def test_the_delay_doubles_up_to_a_limit_and_ends_with_the_first_success(short_delays):
    scheduler, times = retries.RetryScheduler(), []

    def attempt():
        times.append(time.monotonic())
        return "offline" if len(times) < 5 else None

    assert scheduler.run("model", attempt) == scheduler.get_error("model") == "offline"
    eventually(lambda: scheduler.get_error("model") is None)
    assert len(times) == 5
    assert all(
        after - before >= delay for before, after, delay in zip(times, times[1:], (0.05, 0.1, 0.2, 0.2), strict=False)
    )


def test_one_process_prepares_a_directory_that_appears_and_indexes_what_it_missed(library, tmp_path):
    with library.open("late", cache=tmp_path / "empty-cache") as runtime:
        with pytest.raises(Unavailable, match="late does not exist"):
            runtime.ask(FetchModels(mode="text"))
        index_photos(runtime, library.photos)
        runtime.ask(WatchModels())
        assert get_searchable_count(runtime) == 0
        assert all("late does not exist" in error and "retried" in error for error in get_errors(runtime, "text"))
        shutil.copytree(tmp_path / "a", tmp_path / "late")
        eventually(lambda: get_searchable_count(runtime) == PICTURE_COUNT)
        assert get_errors(runtime, "text") == (None, None)
        assert library.search(runtime) == library.search_fresh_library("a")


def test_a_failed_ocr_download_is_reported_and_retried_and_the_text_is_then_read(library, monkeypatch):
    if reason := ocr_models.check(Settings()):
        missing(reason)
    real_directory, online = ocr_models.fetch(Settings()), []

    def download(directory):
        if not online:
            raise OSError("the network is down")
        for name in ocr_models.FILES:
            shutil.copy(real_directory / name, directory)

    monkeypatch.setattr(ocr_models, "_download", download)
    sign = Image.new("RGB", (400, 120), "white")
    ImageDraw.Draw(sign).text((20, 30), "HARBOUR", fill="black", font_size=56)
    sign.save(library.photos / "sign.png")
    with library.open("a") as runtime:
        runtime.ask(WatchModels())
        support.index(runtime, library.photos)
        assert all("the network is down" in error for error in get_errors(runtime, "text"))
        online.append(True)
        eventually(lambda: count_descriptors(runtime, "ocr") == PICTURE_COUNT + 1, seconds=60)
        assert (
            support.paths(support.search(runtime, {"mode": "text", "text": "harbour", "method": "ocr"}))[0]
            == "sign.png"
        )
        assert get_errors(runtime, "text") == (None, None)


def test_workers_on_a_broker_report_a_failed_download_and_recover(library, hub, broker_url, prefix, tmp_path):
    settings = {"broker": broker_url, "queue_prefix": prefix, "data": tmp_path / "data"}
    variables = environment(**settings, model="example/tiny", cache=tmp_path / "empty-cache", threads=1)
    variables |= {"HF_ENDPOINT": hub.url, "HF_HUB_CACHE": str(tmp_path / "hub"), "no_proxy": "127.0.0.1"}
    alive = tmp_path / "alive"
    modes = [entry.name for entry in entry_points(group="inkling.modes")]
    arguments = ["worker", *modes, "indexer", "library", "orchestrator", "--alive", alive]  # started in this order
    with all_running((variables, arguments)), Runtime(Settings(**settings)) as front:
        assert "could not be downloaded" in eventually(lambda: get_errors(front, "text")[0])
        with pytest.raises(Unavailable, match="could not be downloaded"):
            front.ask(FetchModels(mode="example"))
        index_photos(front, library.photos)
        assert not alive.exists()
        hub.directory = tmp_path / "a"
        eventually(alive.exists)
        eventually(lambda: get_model_states(front) == {"example/tiny": ("active", PICTURE_COUNT)})
        assert library.search(front) == library.search_fresh_library("a")
