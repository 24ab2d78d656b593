"""Separate processes on RabbitMQ and PostgreSQL, as compose.yaml and `worker all` start them."""

import json
import os
import shutil
import socket
import subprocess
import sys
import tempfile

import pytest
import yaml

from inkling.client import Client
from inkling.errors import Unavailable
from inkling.indexing import ListJobs
from inkling.library import GetStatus
from inkling.operations import ListServices
from inkling.search import Search
from inkling_bot.settings import BotSettings
from inkling_runtime.wiring import Runtime, Settings, connect, mode_names, service_names
from tests.conftest import missing, new_database
from tests.support import doodle, index, inline, painting, search
from tests.system.cluster import INKLING, OTHERS, ROOT, address_of, all_running, environment, eventually, running

CHAIN = [
    {"mode": "text", "text": "a red figure"},
    {"mode": "edge", "image": inline(doodle()), "combine": "whitelist", "keep": 8},
    {"mode": "color", "image": inline(painting()), "weight": 0.5},
    {"mode": "shape", "image": inline(doodle())},
    {"mode": "region", "image": inline(painting()), "box": [0.25, 0.25, 0.75, 0.75]},
    {"mode": "example", "image": inline(painting("blue")), "combine": "expand", "weight": -0.5},
    {"mode": "feedback", "examples": [{"image": inline(painting()), "aspect": "colour"}]},
]


def comparable(results):
    return results.total, results.good, results.hits


@pytest.fixture(scope="module")
def expected(sample_library):
    with connect(sample_library) as runtime:
        return comparable(search(runtime, *CHAIN))


@pytest.fixture
def postgres(postgres_url):
    with new_database(postgres_url) as url:
        yield url


def composed(*overrides, **variables):
    if not (program := shutil.which("docker-compose")):
        missing("install docker-compose")
    files = [word for name in ("compose.yaml", *overrides) for word in ("-f", ROOT / name)]
    with tempfile.NamedTemporaryFile("w") as given:
        print(*(f"{name}={value}" for name, value in variables.items()), sep="\n", file=given, flush=True)
        command = [program, "--env-file", given.name, *files, "--profile", "bot", "config"]
        done = subprocess.run(command, env={"PATH": os.defpath}, capture_output=True, text=True, check=False)
    return yaml.safe_load(done.stdout)["services"] if done.returncode == 0 else done.stderr


GIVEN = {"PHOTOS": "/srv/photos", "BROKER_PASSWORD": "one", "DATABASE_PASSWORD": "two"}


def test_the_compose_file_is_safe_by_default():
    services = composed(**GIVEN)
    assert services.pop("bot")["profiles"] == ["bot"]
    assert sorted(services) == sorted([*service_names(), "web", "broker", "database"])
    assert [name for name, service in services.items() if "ports" in service] == ["web"]
    assert all("healthcheck" in each and ("build" in each or each["user"] != "root") for each in services.values())
    assert "\nUSER inkling\n" in (ROOT / "Dockerfile").read_text()
    [photos] = [volume for each in services.values() for volume in each.get("volumes", []) if "/srv" in str(volume)]
    assert photos.endswith(":ro") if isinstance(photos, str) else photos["read_only"]
    for name in GIVEN:
        assert name in composed(**GIVEN | {name: ""})


def test_the_compose_file_passes_the_documented_settings_and_keeps_secrets_to_their_service():
    container_specific = {"data", "cache", "database", "broker", "shards"}
    names = {
        f"INKLING_{name.upper()}" for name in {*Settings.model_fields, *BotSettings.model_fields} - container_specific
    }
    services = composed(**GIVEN, **dict.fromkeys(names, "given"))
    receivers = {
        name: {service for service, each in services.items() if each["environment"].get(name) == "given"}
        for name in names
    }
    assert [name for name in names if not receivers[name]] == []
    assert receivers["INKLING_MODEL"] == services.keys() - {"broker", "database"}
    assert (receivers["INKLING_TELEGRAM_TOKEN"], receivers["INKLING_OPENVERSE_CLIENT_SECRET"]) == ({"bot"}, {"indexer"})


def test_the_overrides_publish_the_broker_or_replace_it():
    assert "127.0.0.1" in str(composed("deploy/publish-amqp.yaml", **GIVEN)["broker"]["ports"])
    services = composed("deploy/own-broker.yaml", **GIVEN, BROKER_ADDRESS="mq.example/pictures")
    assert services["text"]["environment"]["INKLING_BROKER"] == "amqp://inkling:one@mq.example/pictures"
    assert "broker" not in services or services["broker"]["profiles"]


def test_the_compose_files_commands_make_a_cluster_that_ranks_as_one_process(
    sample_library, expected, broker_url, prefix, postgres, tmp_path
):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = str(probe.getsockname()[1])
    ours = {name: each for name, each in composed(**GIVEN).items() if "build" in each and name != "bot"}
    servers = {"INKLING_BROKER": broker_url, "INKLING_DATABASE": postgres}

    def here(name, words):
        """Containers have their own addresses and files; nothing else is changed."""
        places = {"/photos": sample_library.data.parent / "photos", "/tmp/alive": tmp_path / f"{name}.alive"}
        for inside, outside in (places | {"8080": port, "0.0.0.0": "127.0.0.1"}).items():
            words = [word.replace(inside, str(outside)) for word in words]
        return [sys.executable if word == "python" else word for word in words]

    def variables(name):
        own = {key: servers.get(key, value) for key, value in ours[name]["environment"].items() if value is not None}
        return environment(queue_prefix=prefix, data=tmp_path / name, port=port) | own

    with all_running(*((variables(name), here(name, each["command"])) for name, each in ours.items())):
        client = Client(f"http://127.0.0.1:{port}")
        eventually(lambda: [job for job in client.ask(ListJobs()).jobs if job.finished and job.added])
        eventually(lambda: set(client.ask(GetStatus()).collections[0].searchable.values()) == {12})
        assert comparable(client.ask(Search(stages=CHAIN))) == expected
        for name, each in ours.items():
            subprocess.run(here(name, each["healthcheck"]["test"][1:]), check=True)
        status = subprocess.run([*INKLING, "status", "--json"], env=variables("web"), capture_output=True, check=True)
        assert {each["name"]: each["workers"] for each in json.loads(status.stdout)["services"]} == dict.fromkeys(
            service_names(), 1
        )
        doctor = subprocess.run([*INKLING, "doctor"], env=variables("web"), capture_output=True, text=True)
        assert dict(line.split(maxsplit=1) for line in doctor.stdout.splitlines()) == dict.fromkeys(
            service_names(), "ok"
        )
    assert list(tmp_path.rglob("catalog.sqlite3")) == []


def test_three_shards_rank_as_one_and_a_missing_shard_is_named(
    sample_library, expected, broker_url, prefix, postgres, tmp_path
):
    back = environment(broker=broker_url, queue_prefix=prefix, database=postgres, data=tmp_path)
    shards = [(back, ["worker", *mode_names(), "--shard", f"{number}/3"]) for number in range(3)]
    with (
        all_running((back, ["worker", *OTHERS]), *shards) as workers,
        Runtime(Settings(broker=broker_url, queue_prefix=prefix)) as runtime,
    ):
        eventually(lambda: all(each.workers for each in runtime.ask(ListServices()).services))
        index(runtime, sample_library.data.parent / "photos")
        assert comparable(found := search(runtime, *CHAIN)) == expected

        workers[-1].terminate()
        workers[-1].wait()
        with pytest.raises(Unavailable, match=r"color\.2of3 service is not running"):
            search(runtime, {"mode": "color", "text": "red"})
        assert search(runtime, CHAIN[0], revision=found.revision).total == 12
        assert "color.2of3" in [each.name for each in runtime.ask(ListServices()).services if not each.workers]


def test_worker_all_runs_every_service_and_logs_a_request_under_one_id(broker_url, prefix, postgres, tmp_path):
    front = environment(broker=broker_url, queue_prefix=prefix, model=tmp_path / "none")
    back = front | {"INKLING_DATABASE": postgres, "INKLING_DATA": str(tmp_path)}
    back |= {"INKLING_LOG_FORMAT": "json", "INKLING_LOG_LEVEL": "info"}
    with (
        (tmp_path / "log").open("a") as log,
        running(back, "worker", "all", stderr=log),
        running(front, "serve", "--port", "0") as server,
    ):
        client = Client(address_of(server))
        eventually(lambda: all(each.workers for each in client.ask(ListServices()).services))
        assert client.ask(Search(stages=[{"mode": "color", "text": "red"}])).total == 0
    lines = [json.loads(line) for line in (tmp_path / "log").read_text().splitlines() if line.startswith("{")]
    [id] = [line["request_id"] for line in lines if line.get("request") == "Search"]
    assert {line["service"] for line in lines if line.get("request_id") == id} == {
        "orchestrator",
        "color",
        "color.0of1",
    }
