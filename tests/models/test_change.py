"""Changing INKLING_MODEL on an existing library."""

import shutil
from importlib.metadata import EntryPoint
from threading import Event

import pytest
from click.testing import CliRunner
from sqlalchemy import select

from inkling.errors import Invalid, Unavailable
from inkling.indexing import Prune, Watch
from inkling.library import GetStatus
from inkling.overview import GetOverview
from inkling_cli.main import main
from inkling_indexer import model_backfill
from inkling_indexer.jobs import Stopped
from inkling_runtime import registry
from inkling_runtime.catalog.schema import fits
from tests import support
from tests.indexer.album import eventually, finished
from tests.models.library import PICTURE_COUNT, count_descriptors, get_model_states, get_searchable_count, index_photos
from tests.vision.checkpoints import write_checkpoint

ACTIVE = "active", PICTURE_COUNT


def test_a_changed_model_indexes_again_and_ranks_like_a_fresh_library(library, database):
    library.index("a", database=database)
    with library.open("b", database=database) as runtime:
        assert get_model_states(runtime) == {"a": ACTIVE, "b": ("configured", 0)}
        assert library.search(runtime) == library.search_fresh_library("a")
        job = index_photos(runtime, library.photos)
        assert job.done == job.total == PICTURE_COUNT
        assert "encoder model is now b" in job.notes[-1]
        assert get_model_states(runtime) == {"b": ACTIVE}
        results = library.search(runtime)
    assert results == library.search_fresh_library("b") != library.search_fresh_library("a")
    assert results[1][0][0] == "3.png"


def test_the_old_model_serves_old_and_new_pictures_until_the_background_pass_ends(library, monkeypatch):
    library.index("a")
    support.random_pictures(library.photos, [PICTURE_COUNT])
    paused, resumed = Event(), Event()

    def pause_after_one_batch(stop, calls=iter(range(1000))):  # noqa: B008
        if next(calls) == 1:
            paused.set()
            resumed.wait(60)

    expected_before, expected_after = map(library.search_fresh_library, "ab")
    monkeypatch.setattr(model_backfill, "check_stop", pause_after_one_batch)
    with library.open("b") as runtime:
        index_photos(runtime, library.photos, leave_late=True)
        runtime.ask(Watch())
        assert paused.wait(60)
        batch_size = model_backfill.BATCH_SIZE_PER_THREAD
        assert get_model_states(runtime) == {"a": ("active", PICTURE_COUNT + 1), "b": ("pending", batch_size)}
        assert library.search(runtime) == expected_before
        old_revision = runtime.resources.catalog.revision()
        resumed.set()
        eventually(lambda: get_model_states(runtime) == {"b": ("active", PICTURE_COUNT + 1)})
        assert library.search(runtime) == library.search(runtime, revision=old_revision) == expected_after


def test_an_interrupted_pass_resumes_or_is_abandoned_by_changing_back(library, monkeypatch):
    library.index("a")

    def stop_after_one_batch(stop, calls=iter(range(1000))):  # noqa: B008
        if next(calls) == 1:
            raise Stopped("stopped")

    monkeypatch.setattr(model_backfill, "check_stop", stop_after_one_batch)
    with pytest.raises(AssertionError, match="stopped"):
        library.index("b")
    with library.open("a") as runtime:
        assert get_model_states(runtime) == {"a": ACTIVE, "b": ("pending", model_backfill.BATCH_SIZE_PER_THREAD)}
        assert index_photos(runtime, library.photos).total == 0
        assert get_model_states(runtime) == {"a": ACTIVE}
    assert library.index("b").total == PICTURE_COUNT - model_backfill.BATCH_SIZE_PER_THREAD


def test_changing_back_computes_only_the_pictures_added_since(library):
    library.index("a")
    library.index("b")
    support.random_pictures(library.photos, [PICTURE_COUNT])
    library.index("b")
    with library.open("a") as runtime:
        assert index_photos(runtime, library.photos).total == 1
        assert library.search(runtime) == library.search_fresh_library("a")


def test_the_same_weights_in_another_directory_and_cache_are_not_indexed_again(library, tmp_path):
    library.index("a")
    (tmp_path / "a").rename(tmp_path / "moved")
    with library.open("moved", cache=tmp_path / "other-cache") as runtime:
        assert runtime.resources.fetch_model() is None
        assert index_photos(runtime, library.photos).total == 0
        assert get_model_states(runtime) == {"moved": ACTIVE}


def test_weights_replaced_under_the_same_name_are_indexed_again(library, tmp_path):
    library.index("a")
    expected_before = library.search_fresh_library("a")
    write_checkpoint(tmp_path / "a", seed=1)
    with library.open("a") as runtime:
        assert library.search(runtime) == expected_before
        assert index_photos(runtime, library.photos).total == PICTURE_COUNT
        assert library.search(runtime) == library.search_fresh_library("b")


def test_without_the_old_model_searches_are_refused_until_indexing_switches(library):
    library.index("a")
    library.delete_model("a")
    with library.open("b") as runtime:
        assert get_searchable_count(runtime) == 0
        assert "is not available" in runtime.ask(GetStatus()).models[0].error
        with pytest.raises(Unavailable, match=r"model that indexed this library \(a\).*inkling index"):
            library.search(runtime)
        index_photos(runtime, library.photos)
        assert get_searchable_count(runtime) == PICTURE_COUNT
        assert library.search(runtime) == library.search_fresh_library("b")


def test_a_configured_model_that_is_missing_leaves_the_old_one_in_use(library):
    library.index("a")
    support.random_pictures(library.photos, [PICTURE_COUNT])
    with library.open("mistyped") as runtime:
        assert "The library keeps a" in index_photos(runtime, library.photos).notes[0]
        assert library.search(runtime) == library.search_fresh_library("a")


def test_other_collections_and_offline_roots_are_indexed_again_too(library, tmp_path):
    with library.open("a") as runtime:
        index_photos(runtime, support.random_pictures(tmp_path / "more", [100, 101]), collection="other")
        index_photos(runtime, library.photos)
    library.photos.rename(tmp_path / "unmounted")
    with library.open("b") as runtime:
        support.index(runtime, collection="other")
        model = runtime.ask(GetStatus()).models[0]
        assert (model.name, model.indexed) == ("b", {"default": PICTURE_COUNT, "other": 2})
        assert library.search(runtime)[1][0][0] == "3.png"


def test_prune_removes_only_the_retired_model(library):
    with library.open("a") as runtime:
        index_photos(runtime, library.photos)
        library.search(runtime)
    with library.open("b") as runtime:
        index_photos(runtime, library.photos)
        expected = library.search(runtime)
        assert count_descriptors(runtime) == 2 * PICTURE_COUNT
        assert "former model a" in finished(runtime, Prune()).notes[0]
        assert count_descriptors(runtime) == PICTURE_COUNT
        with runtime.resources.catalog.read() as db:
            assert {"@" in key for key in db.scalars(select(fits.c.descriptor)) if "embedding" in key} == {True}
        assert library.search(runtime) == expected
    with library.open("a") as runtime:
        assert index_photos(runtime, library.photos).total == PICTURE_COUNT
        assert library.search(runtime) == library.search_fresh_library("a")


def test_a_running_process_follows_a_switch_that_another_process_makes(library):
    library.index("a")
    with library.open("a") as runtime:
        library.search(runtime)
        library.index("b")
        assert library.search(runtime) == library.search_fresh_library("b")


def test_methods_fitted_to_the_default_model_are_left_out_with_a_note(library, monkeypatch):
    monkeypatch.setitem(registry.modes(), "region", EntryPoint("region", "inkling_region.mode:MODE", "inkling.modes"))
    with library.open("a") as runtime:
        index_photos(runtime, library.photos)
        assert count_descriptors(runtime, "patches") == count_descriptors(runtime, "subject") == 0
        results = support.search(runtime, {"mode": "example", "image": library.upload})
        assert results.hits[0].path == "3.png"
        assert 1 <= results.good < PICTURE_COUNT
        assert results.notes[0].endswith("only with the default model: neighbours, mutual.")
        assert "default model" in support.search(runtime, {"mode": "text", "text": "kite"}).notes[0]
        assert "default model" in runtime.ask(GetOverview()).notes[0]
        with pytest.raises(Invalid, match="'contours' works only with the default model, and this library uses a"):
            support.search(runtime, {"mode": "feedback", "method": "contours", "examples": [{"image": library.upload}]})
        with pytest.raises(Invalid, match="'object' works only with the default model"):
            support.search(runtime, {"mode": "region", "method": "object", "image": library.upload})


def test_status_names_both_models(library):
    library.index("a")
    settings = library.get_settings("b")
    environment = {"INKLING_MODEL": settings.model, "INKLING_CACHE": str(settings.cache)}
    output = CliRunner(env=environment).invoke(main, ["status", "--data", settings.data]).output
    assert f"a ({library.get_model_id('a')[:7]}) is in use" in output
    assert f"b ({library.get_model_id('b')[:7]}) is configured, and not in use" in output


def test_a_backup_keeps_the_record_of_the_model(library, tmp_path):
    library.index("a")
    library.index("b")
    with library.open("b") as runtime:
        runtime.back_up(tmp_path / "backup.zip")
    shutil.rmtree(tmp_path / "data")
    with library.open("a") as runtime:
        runtime.restore(tmp_path / "backup.zip")
    with library.open("a") as runtime:
        assert library.search(runtime) == library.search_fresh_library("b")
