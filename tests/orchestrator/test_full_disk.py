"""Searching when neither the indexes nor the catalog can be written."""

import shutil
from contextlib import contextmanager

import pytest
from sqlalchemy import event

from inkling.errors import Unavailable
from inkling.library import Annotate, ListPictures
from inkling.search import CheckHealth
from inkling.sessions import CreateSession
from inkling_runtime.wiring import connect
from tests import support


@contextmanager
def read_only_catalog(runtime):
    def refuse_writes(connection, *_):
        connection.execute("PRAGMA query_only = ON")

    engine = runtime.resources.catalog.engine
    event.listen(engine, "checkout", refuse_writes)
    yield
    event.remove(engine, "checkout", refuse_writes)
    engine.dispose()


@pytest.fixture
def runtime(settings, tmp_path):
    with connect(settings) as runtime:
        support.index(runtime, support.random_pictures(tmp_path / "photos", range(4)), off=["text.ocr"])
        yield runtime


def search_keyword(runtime, keyword):
    results = support.search(runtime, {"mode": "text", "text": keyword, "method": "keywords"})
    return [hit.id for hit in results.hits[: results.good]]


def test_the_word_index_follows_changes_in_memory_and_is_saved_later(few_modes, runtime):
    first, second, *_ = (picture.id for picture in runtime.ask(ListPictures()).pictures)
    indexes = runtime.resources.indexes.parent
    shutil.rmtree(indexes, ignore_errors=True)
    indexes.touch()  # a file, in which no directory can be created
    runtime.ask(Annotate(picture=first, keywords=["heron"]))
    assert search_keyword(runtime, "heron") == [first]
    runtime.ask(Annotate(picture=first, keywords=[]))
    runtime.ask(Annotate(picture=second, keywords=["heron"]))
    assert search_keyword(runtime, "heron") == [second]
    indexes.unlink()
    runtime.ask(Annotate(picture=first, keywords=["egret"]))
    assert (search_keyword(runtime, "heron"), search_keyword(runtime, "egret")) == ([second], [first])
    assert list(indexes.glob("*/words-v*/contents.json"))


def test_a_fit_that_cannot_be_stored_gives_the_same_results(runtime):
    stage = {"mode": "feedback", "method": "colours", "examples": [{"image": support.inline(support.painting())}]}
    with read_only_catalog(runtime):
        results = support.search(runtime, stage)
    with connect(runtime.resources.settings) as writable:
        assert results.hits == support.search(writable, stage).hits


def test_health_fails_for_as_long_as_sessions_cannot_be_stored(few_modes, runtime):
    with read_only_catalog(runtime):
        with pytest.raises(Unavailable):
            runtime.ask(CreateSession())
        with pytest.raises(Unavailable, match="only /api/search works"):
            runtime.ask(CheckHealth())
    assert runtime.ask(CheckHealth()).status == "ok"
