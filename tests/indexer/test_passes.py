"""A long run makes every picture searchable by words and example first."""

import numpy as np
import pytest

from inkling.indexing import IndexFolders, ListJobs
from inkling_indexer import copies, recorder, run
from inkling_indexer.jobs import Stopped
from inkling_runtime import registry
from inkling_runtime.modes.encoded import EMBEDDING
from inkling_runtime.service import Resources
from inkling_runtime.wiring import connect
from inkling_vision.encoder import Features
from tests.indexer.album import dump, finished, jpeg, raw, scene, tiff
from tests.support import index

pytestmark = pytest.mark.parametrize("database", [None])


class StandIn:
    model_id = "mean-colour"

    def picture(self, pixels, *, urgent=False):
        return Features(pixels.mean(axis=(0, 1), dtype=np.float32), {}, self.model_id)


@pytest.fixture
def long_run(monkeypatch):
    for mode in registry.modes().keys() - {"example", "color"}:
        monkeypatch.delitem(registry.modes(), mode)
    monkeypatch.setattr(Resources, "_load_encoder", lambda _: StandIn())
    monkeypatch.setattr(run, "SHORT_RUN_FILES", 2)
    monkeypatch.setattr(copies, "_QUICK_PIXELS", 0)


def passes(extractions):
    """For each picture's embedding or colours, in order, which of them it was."""
    colours = registry.modes()["color"].load().extracts
    colour = next(each.key for each in colours if each.key in extractions)
    return "".join({EMBEDDING.key: "e", colour: "c"}.get(key, "") for key in extractions)


def test_the_encoder_leads_and_progress_tells_of_the_rest(long_run, album, monkeypatch):
    for seed in range(3):
        album.put(f"{seed}.jpg", seed)
    record, seen = recorder.Recorder.record, []

    def watched(self, findings):
        seen.extend(album.ask(ListJobs()).jobs)
        record(self, findings)

    monkeypatch.setattr(recorder.Recorder, "record", watched)
    job = album.index()
    assert passes(album.extractions) == "eeeccc"
    assert (3, 3) in [(each.done, each.rest) for each in seen]
    assert (job.total, job.done, job.rest, job.added) == (3, 3, 0, 3)


def test_a_short_run_and_a_slow_file_decode_once(long_run, album):
    album.put("a.jpg", 1)
    album.put("b.jpg", 2)
    assert album.index().added == len(album.decodes) == 2
    for seed in range(3, 6):
        album.put(f"{seed}.tif", tiff(seed))
    assert album.index().added == len(album.decodes) == 3
    assert passes(album.extractions).count("c") == 3


def test_a_run_stopped_between_passes_ends_as_one_pass_would(long_run, album, settings, tmp_path, monkeypatch):
    large = jpeg(scene(2, (1000, 100)))
    for name, content in {"a.jpg": 1, "a.dng": raw(1), "copy.jpg": 1, "b.jpg": large, "c.tif": tiff(3, 4)}.items():
        album.put(name, content)
    take = run.Run._take

    def stopping(self, entries, turn):
        take(self, entries, turn)
        raise Stopped("stopped")

    with monkeypatch.context() as patch:
        patch.setattr(run.Run, "_take", stopping)
        assert finished(album.runtime, IndexFolders(folders=[bytes(album.folder)])).state == "failed"
    for seed in range(5, 8):
        album.put(f"{seed}.jpg", seed)
    job = album.index()
    assert (passes(album.extractions), job.total, job.done) == ("eeeccccc", 5, 5)

    monkeypatch.setattr(run, "SHORT_RUN_FILES", 100)
    with connect(settings.model_copy(update={"data": tmp_path / "at once"})) as runtime:
        index(runtime, album.folder)
        assert dump(runtime.resources.catalog) == dump(album.catalog)
