import shutil

import pytest

from inkling_indexer import model_monitor
from inkling_runtime import registry, retries
from inkling_vision.encoder import prepare
from tests.models.library import Library
from tests.vision.checkpoints import write_checkpoint


@pytest.fixture(scope="session")
def checkpoints(tmp_path_factory):
    """A directory with two tiny models of one shape, `a` and `b`, and a `cache` in which both are prepared."""
    directory = tmp_path_factory.mktemp("checkpoints")
    for seed, name in enumerate("ab"):
        prepare(str(write_checkpoint(directory / name, seed)), directory / "cache" / "models")
    return directory


@pytest.fixture
def short_delays(monkeypatch):
    monkeypatch.setattr(retries, "INITIAL_DELAY_SECONDS", 0.05)
    monkeypatch.setattr(retries, "MAX_DELAY_SECONDS", 0.2)
    monkeypatch.setattr(model_monitor, "POLL_SECONDS", 0.05)


@pytest.fixture
def library(checkpoints, tmp_path, monkeypatch, short_delays):
    """Twelve pictures that are not indexed yet, with the modes `text`, `example` and `feedback`."""
    for mode in registry.modes().keys() - {"text", "example", "feedback"}:
        monkeypatch.delitem(registry.modes(), mode)
    shutil.copytree(checkpoints, tmp_path, dirs_exist_ok=True)
    return Library(tmp_path)
