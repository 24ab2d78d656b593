"""Whatever happens to a run, the next one ends with the catalog of an undisturbed run."""

import random
import signal

import pytest

from inkling.indexing import IndexFolders
from inkling_runtime.wiring import connect
from tests.indexer import victim
from tests.indexer.album import dump, eventually, raw, tiff, xmp
from tests.support import index, random_pictures, search


@pytest.fixture
def undisturbed(few_modes, album, settings, tmp_path):
    random_pictures(album.folder / "many", range(60))
    random_pictures(album.folder / "copies", range(0, 60, 7))
    odd = {"a.jpg": 1, "a.dng": raw(1), "a.xmp": xmp("Kite", "bird"), "scan.tif": tiff(2, 3), "bad.jpg": b"no"}
    for name, content in odd.items():
        album.put(name, content)
    with connect(settings.model_copy(update={"data": tmp_path / "undisturbed", "threads": 1})) as runtime:
        assert index(runtime, album.folder).added == 63
        return dump(runtime.resources.catalog)


def differences(found, expected):
    return [row[:2] for one, other in zip(found, expected, strict=True) for row in set(one) ^ set(other)]


def test_twenty_kills(album, undisturbed):
    for moment in random.Random(0).sample(range(5, 110), 20):
        process, _ = victim.start(album.runtime.resources.settings, album.folder, kill_at=moment)
        process.join()
        assert process.exitcode == -signal.SIGKILL
    assert 0 < album.index().added < 63
    assert differences(dump(album.catalog), undisturbed) == []


@pytest.mark.parametrize("database", [None])
def test_a_full_disk(album, undisturbed):
    process, jobs = victim.start(album.runtime.resources.settings, album.folder, room=1_500_000)
    job = jobs.recv()
    process.join()
    assert (job.state, "disk" in job.error) == ("failed", True)
    assert 0 < album.index().added < 63
    assert differences(dump(album.catalog), undisturbed) == []


def test_two_indexers_and_live_searches(album, undisturbed):
    running = [victim.start(album.runtime.resources.settings, album.folder) for _ in range(2)]
    totals = []

    def over():
        ended = all(jobs.poll() for _, jobs in running)
        totals.append(search(album.runtime, {"mode": "color", "text": "red"}).total)
        return ended

    eventually(over)
    assert sorted(jobs.recv().added for _, jobs in running) == [0, 63]
    assert (totals, totals[-1]) == (sorted(totals), 63)
    assert differences(dump(album.catalog), undisturbed) == []


def test_closing_does_not_wait_for_another_indexer(album):
    album.put("a.jpg", 1)
    with album.catalog.lease("indexing"), connect(album.runtime.resources.settings) as runtime:
        assert runtime.ask(IndexFolders(folders=[bytes(album.folder)])).state == "waiting"
    assert album.index().added == 1
