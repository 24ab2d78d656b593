import re
import threading
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import pytest

from inkling import access, limits
from inkling.errors import Conflict, TooMany, Unavailable
from inkling.keywords import EditKeywords
from inkling.library import Annotate, ListPictures
from inkling.routes import ROUTES
from inkling.sessions import AddStages, CreateSession, ListSessions
from inkling.submissions import RemovePictures
from inkling.user_data import FORMAT, ImportUserData
from inkling_runtime import gate
from inkling_runtime.wiring import Settings, connect
from inkling_web.app import create_app
from tests.support import index, inline, painting, random_pictures

PASSWORD = "correct h\u00f6rse"
RED = {"mode": "color", "text": "red"}


class World(NamedTuple):
    runtime: object
    app: object
    tokens: dict
    hidden: dict

    def call(self, user, verb, path, body=None):
        headers = {"Authorization": f"Bearer {self.tokens[user]}"} if user else {}
        return self.app.test_client().open(path, method=verb, json=body, headers=headers)

    def visitor(self, user):
        return self.runtime.enter(self.tokens[user], None, trusted=False)


@pytest.fixture(scope="module")
def world(tmp_path_factory):
    """All that is named "hush" is in the collection `private`. Picture 1 is in both."""
    folder = tmp_path_factory.mktemp("access")
    random_pictures(folder / "open", [1, 2])
    random_pictures(folder / "hush", [1, 3])
    with connect(Settings(data=folder / "data", model=str(folder / "none"))) as runtime:
        index(runtime, folder / "open")
        index(runtime, folder / "hush", collection="private", methods=["face"])
        picture = next(p.id for p in runtime.ask(ListPictures(collection="private")).pictures if p.path == "3.png")
        runtime.ask(Annotate(picture=picture, note="hush", keywords=["hush"]))
        session = runtime.ask(CreateSession(collection="private", name="hush")).id
        stage = runtime.ask(AddStages(session=session, stages=[{"mode": "color", "image": inline(painting())}]))
        users = {
            "nobody": {},
            "reader": {"default": "read"},
            "manager": {"default": "manage"},
            "insider": {"default": "manage", "private": "read"},
        }
        tokens = {}
        for name, rights in users.items():
            runtime.ask(access.AddUser(name=name, password=PASSWORD, rights=rights))
            tokens[name] = runtime.ask(access.CreateToken(user=name, label="test")).secret
        runtime.ask(access.AddUser(name="chief", password=PASSWORD, admin=True))
        made = runtime.ask(access.CreateToken(user="chief", label="hush"))
        hidden = {"picture": picture, "session": session, "node": 1, "upload": stage.nodes[0].stage.image.upload}
        hidden |= {"collection": "private", "token": made.id, "orphan": picture}
        hidden["submission"] = runtime.ask(RemovePictures(collection="private", refs=["hush"])).id
        yield World(runtime, create_app(runtime, accounts=True), tokens | {"chief": made.secret}, hidden)


def aimed_at_the_private(route, hidden):
    """A valid request for the route, about the private collection wherever it can name one of its things."""
    values = {"stages": [RED], "text": "red", "mode": "region", "image": {"id": hidden["picture"]}, "label": "x"}
    values |= {"keyword": "x", "to": "y", "name": "x", "add": [{"text": "x"}], "marks": {hidden["picture"]: 1}}
    values |= {"pictures": [hidden["picture"]], "url": "http://example.invalid/a.jpg", **hidden}
    if route.request is ImportUserData:
        values |= {"format": FORMAT, "pictures": [], "into": "private"}
    fields = {name: values[name] for name in route.request.model_fields if name in values and name not in route.in_path}
    path = route.path.format(**hidden)
    if route.has_body:
        return route.verb, path, fields
    return route.verb, f"{path}?{'&'.join(f'{name}={value}' for name, value in fields.items())}", None


ABOUT_NO_COLLECTION = {"CheckHealth", "Transcribe", "GetStatus", "ListJobs", "ListSessions", "ListEvents"}
ABOUT_NO_COLLECTION |= {"GetAccount", "ListTokens", "CreateToken", "ExportUserData"}


def test_a_stranger_gets_only_the_login_form_its_files_and_the_health(world):
    answers = {}
    for rule in world.app.url_map.iter_rules():
        path = re.sub(r"<[^>]*?(\w+)>", lambda name: str(world.hidden.get(name[1], "style.css")), rule.rule)
        for verb in rule.methods - {"HEAD", "OPTIONS"}:
            answers[verb, path] = world.call(None, verb, path).status_code
    assert {asked: status for asked, status in answers.items() if status != 401} == {
        ("GET", "/"): 302,
        ("GET", "/login"): 200,
        ("POST", "/login"): 422,
        ("POST", "/logout"): 303,
        ("GET", "/static/style.css"): 200,
        ("GET", "/api/health"): 200,
    }
    assert len(answers) > len(ROUTES)


@pytest.mark.parametrize("user", ["nobody", "manager"])
@pytest.mark.parametrize("route", [r for r in ROUTES if not r.file], ids=lambda route: route.request.__name__)
def test_no_route_lets_a_user_without_the_right_see_or_change_a_collection(world, route, user):
    reply = world.call(user, *aimed_at_the_private(route, world.hidden))
    assert reply.status_code in ((200, 201) if route.request.__name__ in ABOUT_NO_COLLECTION else (403, 404)), (
        reply.text
    )
    assert "hush" not in reply.text


@pytest.mark.parametrize("route", [r for r in ROUTES if r.needs == "manage"], ids=lambda route: route.request.__name__)
def test_the_right_to_read_is_none_to_change(world, route):
    assert world.call("insider", *aimed_at_the_private(route, world.hidden)).status_code in (403, 404)


def test_exports_and_metrics_keep_to_the_rights(world):
    client, headers = world.app.test_client(), {"Authorization": f"Bearer {world.tokens['manager']}"}
    for kind in ("paths", "csv", "zip"):
        assert (
            b"hush" not in client.post(f"/export/{kind}", data={"ids": world.hidden["picture"]}, headers=headers).data
        )
    assert world.call("manager", "GET", "/export/keywords.csv?collection=private").status_code == 404
    assert world.call("manager", "GET", "/metrics").status_code == 403
    metrics = world.call("chief", "GET", "/metrics").text
    assert 'inkling_pictures{collection="private"} 2.0' in metrics
    assert 'inkling_request_seconds_count{route="metrics.scrape",status="403"} 1.0' in metrics


def test_a_picture_in_two_collections_shows_only_the_places_that_the_user_may_see(world):
    both = next(p["id"] for p in world.call("reader", "GET", "/api/pictures").json["pictures"] if p["path"] == "1.png")
    assert [len(world.call(user, "GET", f"/api/pictures/{both}").json["files"]) for user in ("reader", "insider")] == [
        1,
        2,
    ]
    hidden = next(
        f["id"] for f in world.call("insider", "GET", f"/api/pictures/{both}").json["files"] if "hush" in f["root"]
    )
    assert world.call("reader", "GET", f"/api/pictures/{both}/original?file={hidden}").status_code == 404
    for path in (f"/api/pictures/{both}/keywords", "/api/duplicates", "/api/keywords"):
        assert "hush" not in world.call("reader", "GET", path).text


@pytest.mark.parametrize("way", ["picture", "upload"])
def test_a_cached_stage_is_not_given_to_someone_who_may_not_see_its_picture(world, way):
    image = {"id" if way == "picture" else way: world.hidden[way]}
    search = "POST", "/api/search", {"stages": [{"mode": "color", "image": image}]}
    assert [world.call(user, *search).status_code for user in ("insider", "reader")] == [200, 404]


def test_a_shared_search_can_be_copied_but_not_changed(world):
    path = f"/api/sessions/{world.hidden['session']}"
    assert world.call("insider", "GET", path).json["mine"] is False
    assert world.call("insider", "DELETE", path).status_code == 403
    assert world.call("insider", "POST", f"{path}/stages", {"stages": [RED]}).status_code == 403
    copy = world.call("insider", "POST", f"{path}/copy").json
    assert (copy["mine"], copy["name"], copy["nodes"]) == (True, None, world.call("insider", "GET", path).json["nodes"])
    grown = world.call("insider", "POST", f"/api/sessions/{copy['id']}/stages", {"stages": [RED], "parent": 1})
    assert len(grown.json["nodes"]) == 2


def test_a_manager_may_change_their_collection_and_a_reader_may_not(world):
    picture = world.call("reader", "GET", "/api/pictures").json["pictures"][0]["id"]
    edit = EditKeywords(pictures=[picture], add=[{"text": "kite"}]).model_dump()
    assert [world.call(user, "POST", "/api/keywords/edit", edit).status_code for user in ("reader", "manager")] == [
        403,
        200,
    ]


def log_in(client, name="Reader ", password="correct ho\u0308rse", address="192.0.2.1", to=""):
    form = {"name": name, "password": password}
    return client.post("/login", data=form, query_string={"to": to}, environ_base={"REMOTE_ADDR": address})


def test_logging_in_leads_back_to_the_search_and_logging_out_ends_it(world):
    client = world.app.test_client()
    assert client.get("/?q=red").location == "/login?to=q%3Dred"
    assert log_in(client, to="q=red").location == "/?q=red"
    cookie = client.get_cookie("inkling-login")
    assert (cookie.http_only, cookie.same_site, client.get("/api/account").json["name"]) == (True, "Lax", "reader")
    assert client.post("/api/search", headers={"Origin": "https://example.org"}).status_code == 403
    client.post("/logout")
    client.set_cookie("inkling-login", cookie.value)
    assert client.get("/api/account").status_code == 401


def test_wrong_passwords_are_throttled_without_locking_the_user_out_elsewhere(world):
    client = world.app.test_client()
    assert [log_in(client, password="guess", address="192.0.2.9").status_code for _ in range(6)] == [401] * 5 + [429]
    assert [log_in(client, address=address).status_code for address in ("192.0.2.9", "192.0.2.10")] == [429, 303]


def test_a_revoked_token_a_lost_right_and_a_new_password_count_at_once(world):
    world.runtime.ask(access.AddUser(name="leaver", password=PASSWORD, rights={"default": "read"}))
    made = world.runtime.ask(access.CreateToken(user="leaver", label="x"))
    world.tokens["leaver"], client = made.secret, world.app.test_client()
    log_in(client, "leaver")
    world.runtime.ask(access.EditUser(name="leaver", password="another one", rights={"default": None}))
    assert (client.get("/api/status").status_code, world.call("leaver", "GET", "/api/pictures").status_code) == (
        401,
        404,
    )
    assert world.call("leaver", "DELETE", f"/api/tokens/{made.id}").status_code == 200
    assert world.call("leaver", "GET", "/api/status").status_code == 401


def test_neither_passwords_nor_tokens_are_stored(world):
    stored = b"".join(file.read_bytes() for file in world.runtime.resources.settings.data.glob("catalog*"))
    assert [secret for secret in (PASSWORD, *world.tokens.values()) if secret.encode() in stored] == []


def test_loopback_needs_no_login_unless_a_proxy_stands_before_it(world):
    client = create_app(world.runtime).test_client()
    assert client.get("/api/status", headers={"X-Request-Id": "mine-1"}).headers["X-Request-Id"] == "mine-1"
    assert client.get("/api/status", headers={"X-Forwarded-For": "192.0.2.1"}).status_code == 401


def test_an_account_keeps_only_so_many_sessions(world, monkeypatch):
    monkeypatch.setattr(limits, "SESSIONS", 3)
    monkeypatch.setattr(limits, "SAVED_SEARCHES", 1)
    reader = world.visitor("reader")
    made = [reader.ask(CreateSession(name=name)).id for name in ("kept", None, None, None)]
    assert [world.call("reader", "GET", f"/api/sessions/{id}").status_code for id in made] == [200, 404, 200, 200]
    with pytest.raises(Conflict, match="at most 1 saved"):
        reader.ask(CreateSession(name="another"))


def test_overload_is_refused_at_once_and_one_user_cannot_take_every_place():
    release, entered = threading.Event(), threading.Semaphore(0)

    def slowly(request):
        if isinstance(request, access.Identify):
            return access.Account(name=request.token, admin=True, rights={})
        entered.release()
        return release.wait(60)

    door = gate.Gate(slowly)

    def ask(user):
        return door.enter(user, None, trusted=False).ask(ListSessions())

    with ThreadPoolExecutor(gate.IN_HAND) as pool:
        for user, count, refusal in (("a", gate.IN_HAND_FOR_ONE, TooMany), ("b", 8, Unavailable)):
            for _ in range(count):
                pool.submit(ask, user)
                assert entered.acquire(timeout=60)
            with pytest.raises(refusal):
                ask(user)
        release.set()
    assert ask("a")
