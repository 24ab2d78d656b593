"""What the server does for the page: the check of a tab's user, and exports of a selection."""

import re

import pytest

from inkling.access import AddUser
from inkling.library import ListPictures
from inkling.routes import ROUTES
from inkling_runtime.wiring import connect
from inkling_web.app import create_app
from tests.support import index, random_pictures

PASSWORD = "long enough"


@pytest.fixture
def runtime(settings, few_modes, tmp_path):
    with connect(settings) as runtime:
        index(runtime, random_pictures(tmp_path / "shared", [1, 2]))
        index(runtime, random_pictures(tmp_path / "private", [2, 3]), collection="private")
        runtime.ask(AddUser(name="guest", password=PASSWORD, rights={"default": "read"}))
        runtime.ask(AddUser(name="admin", password=PASSWORD, admin=True))
        yield runtime


def log_in(runtime, name):
    client = create_app(runtime, accounts=True).test_client()
    assert client.post("/login", data={"name": name, "password": PASSWORD}).status_code == 303
    return client


@pytest.mark.parametrize("expected_user", ["guest", ""])
def test_every_route_refuses_a_tab_of_another_user(runtime, expected_user):
    client = log_in(runtime, "admin")
    requests = [(route.verb, re.sub(r"{\w+}", "1", route.path)) for route in ROUTES if route.needs != "nothing"]
    requests += [("POST", "/export/csv"), ("GET", "/export/user-data"), ("POST", "/logout")]
    for verb, path in requests:
        by_header = client.open(path, method=verb, headers={"X-Inkling-User": expected_user})
        by_parameter = client.open(path, method=verb, query_string={"expected_user": expected_user})
        assert (by_header.status_code, by_parameter.status_code) == (412, 412), path
    assert client.get("/api/account?expected_user=admin").json["name"] == "admin"


def test_a_tab_whose_login_has_ended_can_log_out(runtime):
    client = log_in(runtime, "guest")
    client.set_cookie("inkling-login", "expired")
    assert client.post("/logout?expected_user=guest").status_code == 303


@pytest.mark.parametrize("kind", ["paths", "csv", "zip"])
def test_an_export_counts_missing_pictures_and_omits_private_files(runtime, kind):
    ids = [picture.id for picture in runtime.ask(ListPictures(collection=["default", "private"])).pictures]
    reply = log_in(runtime, "guest").post(f"/export/{kind}", data={"ids": " ".join([*ids, "deleted"])})
    assert reply.headers["X-Inkling-Missing"] == "2"
    assert "-2-of-4-missing." in reply.headers["Content-Disposition"]
    assert b"2.png" in reply.data
    assert b"private/" not in reply.data
    assert b"3.png" not in reply.data
    complete = log_in(runtime, "admin").post(f"/export/{kind}", data={"ids": " ".join(ids)})
    assert complete.headers["X-Inkling-Missing"] == "0"
    assert "missing" not in complete.headers["Content-Disposition"]
