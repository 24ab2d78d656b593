import pytest

from inkling_runtime.wiring import Settings, connect


@pytest.fixture
def runtime(settings):
    with connect(settings) as runtime:
        yield runtime


@pytest.fixture(scope="module")
def shared_runtime(tmp_path_factory):
    """For one library that a module's tests only search."""
    folder = tmp_path_factory.mktemp("words")
    with connect(Settings(data=folder / "data", model=str(folder / "no-model"))) as runtime:
        yield runtime
