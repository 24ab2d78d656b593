"""Workers on a broker whose INKLING_MODEL differs."""

from contextlib import ExitStack

import pytest

from inkling.errors import Unavailable
from inkling_runtime.wiring import Runtime
from tests.models.library import PICTURE_COUNT, get_model_states, index_photos
from tests.system.cluster import eventually


@pytest.fixture
def start_worker(library, broker_url, prefix):
    with ExitStack() as stack:

        def start(model, *services, shard=0, shard_count=1, **overrides):
            settings = library.get_settings(model, broker=broker_url, queue_prefix=prefix, **overrides)
            runtime = stack.enter_context(Runtime(settings))
            for service in services:
                runtime.host(service, shard, shard_count)
            return runtime

        yield start


def test_a_reader_with_another_model_encodes_queries_with_the_library_model(library, start_worker, tmp_path):
    start_worker("a", "example")
    reader = start_worker("b", "text", "feedback", cache=tmp_path / "own-cache")
    front = start_worker("none", "indexer", "library", "orchestrator")
    index_photos(front, library.photos)
    with pytest.raises(Unavailable, match=r"model that indexed this library \(a\)"):
        library.search(front)
    assert "indexed this library" in reader.find_model_error()
    reader.resources.fetch_model()
    assert eventually(lambda: library.search(front)) == library.search_fresh_library("a")
    assert reader.find_model_error() is None


def test_shards_that_disagree_keep_the_active_model(library, start_worker):
    library.index("a")
    start_worker("a", "example", shard=0, shard_count=2)
    start_worker("b", "example", shard=1, shard_count=2)
    front = start_worker("b", "text", "feedback", "indexer", "library", "orchestrator")
    assert "the workers' models differ" in index_photos(front, library.photos).notes[0]
    assert get_model_states(front) == {"a": ("active", PICTURE_COUNT), "b": ("configured", 0)}
    assert library.search(front) == library.search_fresh_library("a")


def test_the_switch_waits_until_every_worker_has_the_new_model(library, start_worker, tmp_path):
    library.index("a")
    start_worker("b", "example")
    reader = start_worker("a", "text", "feedback", cache=tmp_path / "own-cache")
    reader.resources.fetch_model()
    reader.resources.downloads_enabled = False
    front = start_worker("none", "indexer", "library", "orchestrator")
    assert "is postponed" in index_photos(front, library.photos).notes[-1]
    assert library.search(front) == library.search_fresh_library("a")
    reader.resources.models.fetch_recorded_encoders()
    index_photos(front, library.photos)
    assert library.search(front) == library.search_fresh_library("b")
