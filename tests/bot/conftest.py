import os
import shutil

import pytest

from inkling_runtime.wiring import connect
from tests import support
from tests.bot.harness import Loop
from tests.bot.mock_telegram import MockTelegram, TelegramUser
from tests.bot.synapse import MatrixUser, Synapse

# A developer's own bot must never be what a test starts.
for variable in list(os.environ):
    if variable.startswith(("INKLING_BOT_", "INKLING_TELEGRAM_", "INKLING_MATRIX_", "INKLING_PAGE_")):
        del os.environ[variable]


@pytest.fixture(scope="session")
def photos(sample_library):
    return sample_library.data.parent / "photos"


@pytest.fixture(scope="session")
def library(sample_library, photos, tmp_path_factory):
    """The sample photos, and a collection `private` that holds the cat again, and one picture more."""
    folder = tmp_path_factory.mktemp("chats")
    shutil.copytree(sample_library.data, folder / "data")
    support.random_pictures(folder / "private", [1])
    shutil.copy(photos / support.CAT, folder / "private" / "0-secret-name.jpg")
    with connect(sample_library.model_copy(update={"data": folder / "data"})) as runtime:
        support.index(runtime, folder / "private", collection="private")
        yield runtime


@pytest.fixture(scope="session")
def loop():
    yield (loop := Loop())
    loop.close()


@pytest.fixture
def telegram(loop):
    loop((server := MockTelegram()).start())
    yield server
    loop(server.stop())


@pytest.fixture
def telegram_user(loop, telegram):
    return TelegramUser(loop, telegram, 7)


@pytest.fixture(scope="session")
def synapse(tmp_path_factory):
    server = Synapse(tmp_path_factory.mktemp("synapse"))
    try:
        server.start()
        yield server
    finally:
        server.stop()


@pytest.fixture
def matrix_user(loop, synapse, tmp_path):
    yield (user := MatrixUser(loop, synapse, tmp_path))
    loop(user.client.close())
