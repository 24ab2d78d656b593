"""What docs/programs.md tells other programs to do, on a real cluster."""

import os
import re
import shutil
import subprocess
import sys
import uuid
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pika
import pytest
from PIL import Image

from inkling.client import Client
from inkling.errors import NotFound, Unauthorized
from inkling.indexing import ReadOriginal
from inkling.library import GetThumbnail, ListPictures
from inkling.search import Search
from inkling_runtime.wiring import mode_names
from tests.conftest import missing, new_database, new_prefix
from tests.support import encoded
from tests.system.cluster import (
    INKLING,
    OTHERS,
    ROOT,
    address_of,
    all_running,
    environment,
    running,
    wait_until_healthy,
)

EXAMPLES = re.findall(r"```(?:sh|python)\n(.*?)```", (ROOT / "docs/programs.md").read_text(), re.DOTALL)


@pytest.fixture(scope="module")
def cluster(broker_url, postgres_url, tmp_path_factory):
    """The variables of the examples. The account is named like the queues' prefix."""
    folder = tmp_path_factory.mktemp("programs")
    with new_database(postgres_url) as database, new_prefix(broker_url) as prefix:
        settings = environment(broker=broker_url, queue_prefix=prefix, database=database, data=folder, model=folder)
        commands = [["worker", *OTHERS, *mode_names()], ["serve", "--port", "0", "--login"]]
        with all_running(*((settings, words) for words in commands)) as (_, server):
            wait_until_healthy(url := address_of(server))

            def inkling(*words):
                return subprocess.check_output([*INKLING, *words], env=settings, input="long enough\n", text=True)

            assert inkling("user", "add", prefix, "--manage", "default") == f"{prefix}: manages default\n"
            token = inkling("token", "add", prefix).strip()
            yield settings | {"URL": url, "AMQP_URL": broker_url, "PREFIX": prefix, "TOKEN": token}


@pytest.fixture(scope="module")
def barred_url(cluster):
    parts = urlsplit(cluster["AMQP_URL"])
    if not shutil.which("rabbitmqctl") or parts.hostname not in ("localhost", "127.0.0.1"):
        missing("this needs the broker on this machine, and rabbitmqctl")
    name, password = cluster["PREFIX"], uuid.uuid4().hex
    as_root = ["sudo", "--non-interactive", "--preserve-env=INKLING_QUEUE_PREFIX"] if os.geteuid() else []
    if subprocess.run([*as_root, ROOT / "deploy/add-caller.sh", name, password], env=cluster, check=False).returncode:
        missing("rabbitmqctl may not add a user")
    yield f"amqp://{name}:{password}@{parts.hostname}:{parts.port or 5672}/"
    subprocess.run([*as_root, "rabbitmqctl", "delete_user", name], check=True)


def run_example(number, variables, folder):
    Image.new("RGB", (32, 32), f"#{uuid.uuid4().hex[:6]}").save(folder / "kite.png")
    program = ["sh", "-e", "-c"] if "curl" in EXAMPLES[number] else [sys.executable, "-c"]
    return subprocess.check_output([*program, EXAMPLES[number]], env=variables, cwd=folder, text=True, timeout=200)


def test_the_curl_example_adds_a_picture_and_finds_it(cluster, tmp_path):
    assert '"refs":["A-17"]' in run_example(0, cluster, tmp_path)


def test_the_client_example_works_over_http(cluster, tmp_path):
    assert run_example(1, cluster, tmp_path) == "searchable\n['B-4']\n"


def test_the_client_and_pika_examples_work_for_a_barred_broker_user(cluster, barred_url, tmp_path):
    variables = cluster | {"URL": barred_url, "AMQP_URL": barred_url}
    assert run_example(1, variables, tmp_path) == "searchable\n['B-4']\n"
    assert run_example(2, variables, tmp_path).startswith("Results ")


def test_a_barred_broker_user_cannot_use_the_internal_queues(cluster, barred_url):
    queue = f"{cluster['PREFIX']}.orchestrator"
    with pika.Connection(pika.URLParameters(barred_url)) as connection:
        with pytest.raises(pika.exceptions.ChannelClosedByBroker, match="ACCESS_REFUSED"):
            connection.channel().basic_get(queue)
        (channel := connection.channel()).basic_publish("", queue, b"{}")
        with pytest.raises(pika.exceptions.AMQPError):
            channel.basic_qos(prefetch_count=1)


@pytest.mark.parametrize("address", ["URL", "AMQP_URL"])
def test_both_transports_check_the_token_and_give_the_same_replies(cluster, address):
    for token in (None, "ink_wrong"):
        with Client(cluster[address], token, prefix=cluster["PREFIX"]) as stranger, pytest.raises(Unauthorized):
            stranger.ask(ListPictures())
    with Client(cluster[address], cluster["TOKEN"], prefix=cluster["PREFIX"]) as client:
        sent = client.add(data := encoded(Image.new("RGB", (9, 9), "teal")), name="t\u00e9al.png", ref=address)
        [picture] = next(event for event in client.events() if event.id == sent.id).pictures
        original = client.ask(ReadOriginal(picture=picture))
        assert (original.data, original.name, original.size) == (data, "t\u00e9al.png", len(data))
        assert client.ask(GetThumbnail(picture=picture)).media_type == "image/jpeg"
        with pytest.raises(NotFound, match="no such collection"):
            client.ask(ListPictures(collection=["other"]))


def test_importing_the_client_loads_nothing_heavy():
    check = "import sys, inkling.client.http; print({'numpy', 'pika', 'PIL', 'sqlalchemy', 'flask'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", check], text=True) == "set()\n"


def test_a_server_that_is_told_to_stop_finishes_the_request_in_hand(cluster):
    body = Search(stages=[{"mode": "color", "text": "red"}]).model_dump_json().encode()
    with running(cluster, "serve", "--port", "0") as server:
        connection = HTTPConnection(urlsplit(address_of(server)).netloc)
        connection.request("GET", "/api/health")
        connection.getresponse().read()
        connection.putrequest("POST", "/api/search")
        connection.putheader("Content-Length", len(body))
        connection.endheaders(body[:5])
        wait_until_healthy(f"http://{connection.host}:{connection.port}")  # it has read the start
        server.terminate()
        connection.send(body[5:])
        assert connection.getresponse().status == 200
        server.wait(60)
