"""Real servers, from a URL in the environment or else from testcontainers, and a library to test on."""

import os
import uuid
from contextlib import contextmanager

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # as every command does; it changes the last digit of a sum
os.environ["INKLING_COMPILE_AHEAD"] = "false"  # a test needs few of the kernels; tests/runtime/test_warmup.py has it on

import pika
import pytest
from hypothesis import HealthCheck
from hypothesis import settings as hypothesis_settings
from sqlalchemy import create_engine, make_url

from inkling_runtime import registry
from inkling_runtime.wiring import Runtime, Settings, connect, mode_names
from tests import support

hypothesis_settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=50, database=None, suppress_health_check=list(HealthCheck)
)
hypothesis_settings.load_profile("seeded")

# A developer's own library must never be what a test opens.
for variable in ("INKLING_DATA", "INKLING_DATABASE", "INKLING_BROKER", "INKLING_COLLECTION", "INKLING_SHARDS"):
    os.environ.pop(variable, None)


def missing(reason):
    """Skip for want of a real part; CI has them all."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def _server(variable, make_container, url_of):
    if url := os.environ.get(variable):
        yield url
        return
    try:
        container = make_container().start()
    except Exception as error:
        missing(f"set {variable}, or start Docker ({type(error).__name__})")
    yield url_of(container)
    container.stop()


@pytest.fixture(scope="session")
def broker_url():
    def container():
        from testcontainers.community.rabbitmq import RabbitMqContainer

        return RabbitMqContainer("rabbitmq:4.4")

    def url_of(started):
        address = started.get_connection_params()
        return f"amqp://{started.username}:{started.password}@{address.host}:{address.port}/"

    yield from _server("TEST_BROKER_URL", container, url_of)


@contextmanager
def new_prefix(broker_url):
    """Names for queues, of which the lasting ones are deleted afterwards."""
    yield (prefix := f"test-{uuid.uuid4().hex}")
    with pika.Connection(pika.URLParameters(broker_url)) as connection:
        channel = connection.channel()
        for name in ("dead", f"events.{prefix}", *(f"work.{mode}" for mode in ("echo", *mode_names()))):
            channel.queue_delete(f"{prefix}.{name}")
        channel.exchange_delete(f"{prefix}.api")


@pytest.fixture
def prefix(broker_url):
    with new_prefix(broker_url) as prefix:
        yield prefix


@pytest.fixture(scope="session")
def postgres_url():
    def container():
        from testcontainers.community.postgres import PostgresContainer

        return PostgresContainer("postgres:19", driver=None)

    yield from _server("TEST_POSTGRES_URL", container, lambda started: started.get_connection_url())


@contextmanager
def new_database(server_url):
    url = make_url(server_url).set(drivername="postgresql+psycopg")
    name = f"inkling_test_{uuid.uuid4().hex}"
    engine = create_engine(url, isolation_level="AUTOCOMMIT")
    with engine.connect() as admin:
        admin.exec_driver_sql(f"CREATE DATABASE {name} ENCODING 'UTF8' TEMPLATE template0")
        yield url.set(database=name).render_as_string(hide_password=False)
        admin.exec_driver_sql(f"DROP DATABASE {name} WITH (FORCE)")
    engine.dispose()


@pytest.fixture(params=["sqlite", "postgresql"])
def database(request):
    """The `database` setting for an empty catalog of each kind."""
    if request.param == "sqlite":
        yield None
    else:
        with new_database(request.getfixturevalue("postgres_url")) as url:
            yield url


@pytest.fixture(scope="session")
def model():
    """The real encoder, in the user's own cache."""
    with Runtime(Settings()) as runtime:
        if reason := runtime.resources.fetch_model():
            missing(reason)
        return runtime.resources.encoder()


@pytest.fixture(scope="session")
def sample_library(tmp_path_factory, model):
    """The settings of a library of `support.sample_photos`, indexed with the real encoder. Not to be changed."""
    folder = tmp_path_factory.mktemp("samples")
    settings = Settings(data=folder / "data")
    with connect(settings) as runtime:
        support.index(runtime, support.sample_photos(folder / "photos"))
    return settings


@pytest.fixture
def few_modes(monkeypatch):
    """For tests that index many pictures, and are not about what is extracted from them."""
    for mode in set(mode_names()) - set(support.FEW_MODES):
        monkeypatch.delitem(registry.modes(), mode)


@pytest.fixture
def settings(tmp_path):
    """An empty SQLite library without the encoder, which makes indexing quick."""
    return Settings(data=tmp_path / "data", model=str(tmp_path / "no-model"))
