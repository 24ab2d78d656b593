"""Libraries that were indexed before the catalog recorded models."""

import shutil

import pytest

from inkling.errors import Unavailable
from inkling.library import GetStatus
from inkling_runtime.catalog.schema import models
from inkling_runtime.wiring import connect
from inkling_vision.encoder import DEFAULT_MODEL, DEFAULT_MODEL_ID, prepared
from inkling_vision.encoder.layout import MODEL_ID_FILE
from tests import support
from tests.models.library import PICTURE_COUNT, get_model_states, get_searchable_count, index_photos


def test_the_configured_model_is_adopted_without_indexing_again(library, database):
    with library.open("a", database=database) as runtime:
        index_photos(runtime, library.photos)
        with runtime.resources.catalog.write() as db:
            db.execute(models.delete())
    with library.open("a", database=database) as runtime:
        assert index_photos(runtime, library.photos).total == 0
        assert get_model_states(runtime) == {"a": ("active", PICTURE_COUNT)}


def test_the_default_model_is_recognised_under_another_configured_model(sample_library, checkpoints, tmp_path):
    data = shutil.copytree(sample_library.data, tmp_path / "data")
    with connect(sample_library.model_copy(update={"data": data, "model": str(tmp_path / "missing")})) as runtime:
        with runtime.resources.catalog.write() as db:
            db.execute(models.delete())
        assert support.paths(support.search(runtime, {"mode": "text", "text": "cat"}))[0] == support.CAT
        active = runtime.ask(GetStatus()).models[0]
        assert (active.name, active.id) == (DEFAULT_MODEL, DEFAULT_MODEL_ID)


def test_a_library_that_was_already_switched_is_served_by_its_real_model(library):
    library.index("a")
    library.delete_model_records()
    with library.open("b") as runtime:
        assert library.search(runtime) == library.search_fresh_library("a")
        assert index_photos(runtime, library.photos).total == PICTURE_COUNT
        assert library.search(runtime) == library.search_fresh_library("b")


def test_an_unidentified_model_is_never_queried_and_is_adopted_when_it_returns(library, checkpoints, tmp_path):
    library.index("a")
    library.delete_model_records()
    library.delete_model("a")
    with library.open("b") as runtime:
        with pytest.raises(Unavailable, match="match none of the prepared models"):
            library.search(runtime)
        assert get_searchable_count(runtime) == 0
    shutil.copytree(checkpoints, tmp_path, dirs_exist_ok=True)
    with library.open("a") as runtime:
        assert library.search(runtime) == library.search_fresh_library("a")
        assert index_photos(runtime, library.photos).total == 0


def test_a_library_with_the_embeddings_of_two_models_is_indexed_again(library, monkeypatch):
    library.index("a")
    with library.open("b") as runtime:  # as the earlier release did: new pictures get the new model, under the same key
        with runtime.resources.catalog.write() as db:
            db.execute(models.update().values(id=library.get_model_id("b")))
        index_photos(runtime, support.random_pictures(library.photos, [100]))
    library.delete_model_records()
    with library.open("a") as runtime:
        assert index_photos(runtime, library.photos).total == PICTURE_COUNT + 1
        assert library.search(runtime) == library.search_fresh_library("a")


def test_an_unidentified_preparation_of_the_configured_weights_does_not_win_the_tie(library, tmp_path):
    library.index("a")
    library.delete_model_records()
    cache = tmp_path / "cache" / "models"
    (shutil.copytree(prepared(str(tmp_path / "a"), cache), cache / "0-older-copy-v1") / MODEL_ID_FILE).unlink()
    assert library.index("a").total == 0
