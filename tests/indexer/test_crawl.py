# ruff: noqa: F811
"""The choice of site, Openverse's quota and credentials, and Wikimedia's contact. Every host resolves to the mock."""

from threading import Event

import pytest

from inkling.errors import Invalid, Unavailable
from inkling.sources import Crawl, Fetching
from inkling_indexer.web import commons, openverse
from inkling_indexer.web.client import Client
from inkling_indexer.web.crawl import search_site
from inkling_indexer.web.errors import Unfetched
from inkling_indexer.web.urls import Address
from tests.indexer import mock_web
from tests.indexer.web_fixtures import server, web  # noqa: F401

URLS = [f"http://photos.test/{number}" for number in range(300)]
SEARCH, TOKEN = "/v1/images/", "/v1/auth_tokens/token/"
CREDENTIALS = {"openverse_client_id": "id", "openverse_client_secret": "s&cret"}
CONTACT = "me@mail.test"


class MockOpenverse:
    """Follows the API's source: 10 anonymous searches a day, and 401 for an unknown token or client."""

    def __init__(self, server):
        self.anonymous_count, self.tokens = 0, []
        server.routes |= {SEARCH: self.search_images, TOKEN: self.issue_token}

    def search_images(self, asked):
        if authorization := asked.headers["Authorization"]:
            if authorization.removeprefix("Bearer ") not in self.tokens:
                return 401, {}, {"detail": "Incorrect authentication credentials."}
        else:
            self.anonymous_count += 1
            if self.anonymous_count > 10:
                return 429, {"Retry-After": str(23 * 3600 + 30 * 60)}, {"detail": "Request was throttled."}
        return mock_web.openverse(URLS)(asked)

    def issue_token(self, asked):
        if asked.form != {"grant_type": "client_credentials", "client_id": "id", "client_secret": "s&cret"}:
            return 401, {}, {"error": "invalid_client"}
        self.tokens.append(f"token-{asked.time}")
        return 200, {}, {"access_token": self.tokens[-1], "expires_in": 43200, "token_type": "Bearer"}


@pytest.fixture
def api(server, monkeypatch):
    monkeypatch.setattr(openverse, "API", f"http://openverse.test{SEARCH}")
    monkeypatch.setattr(commons, "API", "http://commons.test/w/api.php")
    server.routes["/w/api.php"] = mock_web.commons(URLS)
    return MockOpenverse(server)


@pytest.fixture
def run_search(api, settings, tmp_path):
    def run(credentials=(), **fields):
        request = Crawl(keywords="kite", **fields)
        configured = settings.model_copy(update={"cache": tmp_path / "cache", **dict(credentials)})
        results, notes = search_site(Client(request, Event()), request, configured, Event())
        return [result.url for result in results], " ".join(notes)

    return run


def test_ten_anonymous_crawls_succeed_and_the_next_gives_the_real_delay(run_search, server):
    for _ in range(10):
        urls, note = run_search()
        assert (urls, "--contact" in note) == (URLS[:20], True)
    assert {asked.query["excluded_source"] for asked in server.asked} == {"wikimedia"}
    with pytest.raises(Unavailable, match=r"again in 23 h 30 min.*--contact.*INKLING_OPENVERSE_CLIENT_ID"):
        run_search()


def test_a_contact_selects_commons_unless_a_site_or_credentials_are_given(run_search, server):
    assert (run_search(contact=CONTACT)[0], set(server.paths())) == (URLS[:100], {"/w/api.php"})
    server.asked.clear()
    run_search(contact=CONTACT, site="openverse")
    run_search(CREDENTIALS, contact=CONTACT)
    assert set(server.paths()) == {SEARCH, TOKEN}
    assert not any("excluded_source" in asked.query for asked in server.asked)


def test_credentials_lift_the_quota_and_one_private_token_serves_many_crawls(run_search, api, tmp_path):
    assert [run_search(CREDENTIALS)[0] for _ in range(11)] == [URLS[:100]] * 11
    assert run_search(CREDENTIALS, limit=1000)[0] == URLS[:240]
    assert (api.anonymous_count, len(api.tokens)) == (0, 1)
    [token_file] = (tmp_path / "cache").iterdir()
    assert (token_file.stat().st_mode & 0o777, "s&cret" in token_file.read_text()) == (0o600, False)


def test_a_revoked_token_is_replaced(run_search, api):
    run_search(CREDENTIALS)
    api.tokens.clear()
    assert run_search(CREDENTIALS)[0] == URLS[:100]


def test_wrong_or_incomplete_credentials_name_the_settings(run_search):
    with pytest.raises(Unavailable, match="rejects INKLING_OPENVERSE_CLIENT_ID"):
        run_search(CREDENTIALS | {"openverse_client_secret": "wrong"})
    with pytest.raises(Invalid, match="set both"):
        run_search({"openverse_client_id": "id"})


def test_a_token_does_not_follow_a_redirect_to_another_host(run_search, server):
    server.routes |= {SEARCH: mock_web.moved("http://other.test/results"), "/results": mock_web.openverse([])}
    run_search(CREDENTIALS)
    assert [asked.path for asked in server.asked if "Authorization" in asked.headers] == [SEARCH]


@pytest.mark.parametrize("host", ["upload.wikimedia.org", "en.Wikipedia.org.", "wikidata.org", "w.wiki"])
def test_wikimedia_hosts_are_requested_only_with_a_contact(web, server, host):
    web.names[host.lower()] = [mock_web.PUBLIC]
    server.routes["/redirect"] = mock_web.moved(f"http://{host}/a")
    for url in (f"http://{host}/a", "http://photos.test/redirect"):
        with pytest.raises(Unfetched, match="--contact"):
            Client(Fetching(), Event()).download(Address.parse(url))
    assert server.paths() == ["/redirect"]
    assert Client(Fetching(contact=CONTACT), Event()).download(Address.parse(f"http://{host}/a")) == b"picture"
    assert f"({CONTACT})" in server.asked[-1].headers["User-Agent"]
