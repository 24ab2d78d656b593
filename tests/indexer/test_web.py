# ruff: noqa: F811
import base64
import gzip
import ssl
import time
import tracemalloc
from contextlib import suppress
from itertools import pairwise
from threading import Event

import pytest
import trustme
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st

from inkling.indexing import GetJob, GetPreview, Prune
from inkling.library import GetPicture, GetStatus, ListPictures, ListSkipped
from inkling.sources import Crawl, Fetching, FetchUrls, ImportCatalogue, RemoveUrls
from inkling_cli.main import main
from inkling_indexer.web import client, commons, exchange, openverse
from inkling_indexer.web.errors import Unfetched
from inkling_indexer.web.urls import Address, stored_form
from inkling_runtime.catalog.schema import descriptors
from inkling_runtime.wiring import connect
from tests.indexer import mock_web
from tests.indexer.mock_web import PUBLIC, at_first, moved
from tests.indexer.web_fixtures import server, urls, web  # noqa: F401
from tests.support import index, random_pictures

API = "http://api.test/search"


@pytest.fixture
def runtime(settings, database):
    with connect(settings.model_copy(update={"database": database})) as runtime:
        yield runtime


def new_client(**options):
    return client.Client(Fetching(**options), Event())


def download(url, **options):
    return new_client(**options).download(Address.parse(url))


def run(runtime, request):
    job = runtime.ask(request)
    while not job.finished:
        time.sleep(0.02)
        job = runtime.ask(GetJob(job=job.id))
    return job


def held(runtime, collection="default"):
    listed = runtime.ask(ListPictures(collection=[collection])).pictures
    return {picture.path: runtime.ask(GetPicture(picture=picture.id)) for picture in listed}


@pytest.mark.parametrize(
    "address",
    [
        *("127.0.0.1", "10.1.2.3", "172.16.0.1", "192.168.1.1", "169.254.10.10", "100.64.0.1", "0.0.0.0", "224.0.0.1"),
        *("::1", "::", "fe80::1", "fd00::1", "ff0e::1", "::ffff:10.1.2.3", "64:ff9b::a01:203", "2002:a01:203::"),
    ],
)
def test_private_addresses_are_refused_by_name_by_number_and_after_a_redirect(web, server, address):
    literal = f"http://[{address}]/a" if ":" in address else f"http://{address}/a"
    web.names["inside.test"] = [PUBLIC, address]
    server.routes |= {"/by-name": moved("http://inside.test/a"), "/by-number": moved(literal)}
    for url in ("http://inside.test/a", literal, "http://photos.test/by-name", "http://photos.test/by-number"):
        with pytest.raises(Unfetched, match="not on the public internet"):
            download(url)
    assert web.dialled == [PUBLIC, PUBLIC]
    assert download(literal, allow_private=True) == b"picture"


@pytest.mark.parametrize("host", ["2130706433", "0x7f.1", "127.1"])
def test_other_spellings_of_an_address_are_refused_too(web, host):
    with pytest.raises(Unfetched):
        download(f"http://{host}/a")
    assert web.dialled == []


def test_the_connection_goes_to_the_address_that_was_checked(web, server):
    web.names["fickle.test"] = iter([[PUBLIC], ["10.1.2.3"]]).__next__
    assert download("http://fickle.test/a") == b"picture"
    assert (web.dialled, server.asked[0].headers["Host"]) == ([PUBLIC], "fickle.test")


@given(st.lists(st.sampled_from(["photos.test", "me:secret@", "%", "%zz", "80", "é", "\0", *"[]:/?#.\\ \n"])))
def test_any_url_is_fetched_or_refused_with_a_cause(server, pieces):
    with suppress(Unfetched):
        download("http://" + "".join(pieces))
    assert "hidden" not in stored_form("http://me:hidden@" + "".join(pieces))


def test_a_certificate_must_be_trusted_and_for_the_name(web, monkeypatch):
    authority, serving = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("photos.test").configure_cert(serving)
    web.server.close()
    web.server = mock_web.Server(serving)
    web.server.routes["/a"] = b"picture"
    with pytest.raises(Unfetched, match="not trusted"):
        download("https://photos.test/a")
    authority.configure_trust(trusting := ssl.create_default_context())
    monkeypatch.setattr(exchange, "_tls", lambda: trusting)
    assert download("https://photos.test/a") == b"picture"
    with pytest.raises(Unfetched, match="mismatch"):
        download("https://other.test/a")


@pytest.mark.parametrize("start", [b"HTTP/1.0 200 OK\r\n\r\n", b"HTTP/1.0 200 OK\r\nX-Slow: "], ids=["body", "header"])
def test_a_reply_that_trickles_for_ever_is_cut_off(server, start):
    def trickle(_):
        yield start
        while True:
            time.sleep(0.02)
            yield b"x"

    server.routes["/slow"] = trickle
    with pytest.raises(Unfetched, match=r"more than 0\.3 s"):
        download("http://photos.test/slow", max_seconds=0.3)


def test_size_is_capped_whether_stated_endless_or_compressed(server):
    def endless(_):
        yield b"HTTP/1.0 200 OK\r\n\r\n"
        while True:
            yield bytes(2**16)

    bomb = gzip.compress(bytes(2**26), 1)
    server.routes |= {
        "/stated": lambda _: (200, {"Content-Length": 2**40}, b""),
        "/endless": endless,
        "/bomb": lambda _: (200, {"Content-Encoding": "gzip"}, bomb),
    }
    tracemalloc.start()
    try:
        for path in ("stated", "endless", "bomb"):
            with pytest.raises(Unfetched, match="larger than 1 MiB"):
                download(f"http://photos.test/{path}", max_megabytes=1)
        assert tracemalloc.get_traced_memory()[1] < 2**24
    finally:
        tracemalloc.stop()


def test_a_login_follows_redirects_only_on_its_own_host(server):
    server.routes |= {"/1": moved("/2"), "/2": moved("http://other.test/a")}
    download("http://me:p%40ss€@photos.test/1")
    login = "Basic " + base64.b64encode("me:p@ss€".encode()).decode()
    assert [asked.headers["Authorization"] for asked in server.asked] == [login, login, None]


def test_requests_to_a_host_are_spaced_and_wait_as_long_as_it_asks(server, monkeypatch):
    monkeypatch.setattr(client, "GAP_SECONDS", 0.2)
    server.routes["/a"] = at_first([(429, {"Retry-After": "1"}, b"")], b"picture")
    guest, start = new_client(), time.monotonic()
    assert [guest.download(Address.parse("http://photos.test/a")) for _ in range(2)] == [b"picture"] * 2
    assert server.asked[1].time - start >= 1
    assert server.asked[2].time - start >= 1.2


@pytest.mark.parametrize(("headers", "tries"), [({"Retry-After": "3600"}, 1), ({"Retry-After": "soon"}, client.TRIES)])
def test_a_host_that_stays_busy_is_left_alone(server, headers, tries):
    server.routes["/busy"] = lambda _: (429, headers, b"")
    guest = new_client()
    for path in ("busy", "a"):
        with pytest.raises(Unfetched, match="run this again in"):
            guest.download(Address.parse(f"http://photos.test/{path}"))
    assert server.paths() == ["/busy"] * tries


def test_bad_urls_are_listed_with_their_causes_and_passwords_stay_out(runtime, server, urls):
    server.routes |= {
        "/page": lambda _: (200, {"Content-Type": "text/html"}, b"<html>"),
        "/loop": moved("/loop"),
        "/local": moved("file:///a.png"),
        "/short": lambda _: (200, {"Content-Length": 99}, b"x"),
        "/damaged": server.routes["/0.png"][:20],
    }
    causes = {
        "http://photos.test/missing?password=": "404",
        "http://photos.test/page": "web page",
        "http://photos.test/a": "not a picture",
        "http://photos.test/loop": "redirects more than",
        "http://photos.test/local": "not a valid http",
        "http://photos.test/short": "broke off",
        "http://photos.test/damaged": "",
        "http://nowhere.invalid/": "not found",
        "ftp://photos.test/a": "http://",
        "http://photos.test:port/": "not a valid URL",
    }
    typed = [url.replace("//", "//me:secret@").replace("password=", "password=secret") for url in [*causes, *urls]]
    job = run(runtime, FetchUrls(urls=typed))
    assert (job.error, job.added, sorted(held(runtime))) == (None, 3, urls)
    assert {file.path: causes.get(file.path, "?") in file.cause for file in job.skipped} == dict.fromkeys(causes, True)
    assert runtime.ask(ListSkipped()).total == len(causes)
    with runtime.resources.catalog.read() as db:
        assert "secret" not in f"{job} {db.exec_driver_sql('SELECT * FROM files').all()}"


def test_a_reader_does_not_see_the_tokens_of_a_signed_url(runtime, urls):
    signed_url = f"{urls[0]}?size=9&X-Amz-Signature=secret1&access_token=secret2"
    run(runtime, FetchUrls(urls=[signed_url, "http://photos.test/missing?apiKey=secret3"]))
    reader = runtime.restrict(["default"])
    [picture] = reader.ask(ListPictures()).pictures
    assert picture.path == f"{urls[0]}?size=9&X-Amz-Signature=&access_token="
    assert "secret" not in f"{reader.ask(GetPicture(picture=picture.id))} {reader.ask(ListSkipped())}"
    assert list(held(runtime)) == [signed_url]


def test_running_again_fetches_only_what_is_missing_and_nothing_else_ever_fetches(runtime, server, urls, tmp_path):
    server.routes["/2.png"] = at_first([(500, {}, b"")], server.routes["/2.png"])
    assert run(runtime, FetchUrls(urls=urls)).added == 2
    again = run(runtime, FetchUrls(urls=urls))
    assert (again.added, again.unchanged, again.skipped, server.paths()[3:]) == (1, 2, [], ["/2.png"])

    with runtime.resources.catalog.write() as db:
        described = len(db.execute(descriptors.delete().returning(descriptors.c.key)).all())
    server.asked.clear()
    index(runtime, random_pictures(tmp_path / "photos", [7]))
    run(runtime, Prune())
    picture = held(runtime)[urls[0]]
    assert runtime.ask(GetPreview(picture=picture.id)).media_type == "image/jpeg"
    assert (len(held(runtime)), picture.files[0].available, server.asked) == (4, False, [])

    del server.routes["/1.png"]
    assert [file.path for file in run(runtime, FetchUrls()).skipped] == [urls[1]]
    assert len(held(runtime)) == 4
    with runtime.resources.catalog.read() as db:
        assert len(db.execute(descriptors.select()).all()) == described  # the folder's, in place of the lost one's

    assert runtime.ask(ImportCatalogue(data=f"URL,Box\n{urls[0]},7".encode(), column="URL")).imported == 1
    assert run(runtime, RemoveUrls(urls=urls[:1])).removed == 1
    assert run(runtime, RemoveUrls(everything=True)).removed == 2
    assert len(runtime.ask(GetStatus()).collections[0].roots) == 1


def test_a_crawl_keeps_licence_and_credit(runtime, server, urls):
    server.routes["/search"] = mock_web.openverse(["http://10.1.2.3/0.png", *urls])
    request = Crawl(collection="kites", keywords="red kite & co", api=API, limit=3, contact="me@mail.test")
    job = run(runtime, request)
    assert (job.added, [file.path for file in job.skipped]) == (2, ["http://10.1.2.3/0.png"])
    assert server.asked[0].query["q"] == "red kite & co"
    assert all("(me@mail.test)" in asked.headers["User-Agent"] for asked in server.asked)
    assert [(note.source, note.field, note.text) for note in held(runtime, "kites")[urls[0]].annotations] == [
        ("web", "title", "Kite <1>"),
        ("web", "creator", "A. & B."),
        ("web", "licence", "CC BY-SA 2.0"),
        ("web", "licence URL", "https://creativecommons.org/licenses/by-sa/2.0/"),
        ("web", "credit", '"Kite <1>" by A. & B. is licensed under CC BY-SA 2.0.'),
        ("web", "source page", "https://photos.test/page/1"),
        ("web", "keyword", "raptor"),
    ]
    before = held(runtime, "kites")
    assert (run(runtime, request).unchanged, held(runtime, "kites")) == (2, before)


@pytest.mark.parametrize(("results", "pages"), [(0, 1), (40, 2), (41, 3), (500, 12)])
def test_openverse_is_paged_no_further_than_it_allows(server, results, pages):
    listed = [f"http://photos.test/{number}" for number in range(results)]
    server.routes["/search"] = mock_web.openverse(listed)
    assert [found.url for found in openverse.search(new_client(), Address.parse(API), "kite")] == listed[:240]
    assert len(server.asked) == pages


def test_commons_is_paged_in_order_waits_out_lag_and_gives_plain_text(server, monkeypatch):
    monkeypatch.setattr(commons, "PAGE_SECONDS", 0.1)
    listed = [f"http://upload.test/{number}" for number in range(60)]
    server.routes["/search"] = at_first([mock_web.MAXLAG], mock_web.commons(listed))
    found = list(commons.search(new_client(), Address.parse(API), "kite"))
    assert [each.url for each in found] == listed
    assert dict(found[0].annotations) == {
        "title": "Kite 0",
        "creator": "A. & B.",
        "licence": "CC BY 4.0",
        "credit": "A. & B., Own work",
        "source page": "https://commons.test/wiki/File:0.tif",
    }
    after_lag, between_pages = (later.time - earlier.time for earlier, later in pairwise(server.asked))
    assert (after_lag >= 1, between_pages >= 0.1, server.asked[0].query["maxlag"]) == (True, True, "5")


def test_a_search_that_fails_says_why_and_keeps_what_it_had(settings, server, urls):
    many = mock_web.openverse(urls * 10)
    server.routes["/search"] = lambda asked: many(asked) if asked.query.get("page") == "1" else (200, {}, b"<html>")
    with connect(settings) as runtime:
        job = run(runtime, Crawl(keywords="kite", api=API))
        assert (job.added, any("broke off after 3 results" in note for note in job.notes)) == (3, True)
        error = run(runtime, Crawl(keywords="kite", site="commons", api=API)).error
        assert error == "Wikimedia Commons cannot be searched: the reply is not a list of results"


def test_closing_the_indexer_ends_a_download_and_a_wait(settings, server):
    def stall(_):
        while True:
            time.sleep(0.02)
            yield b"x"

    server.routes |= {"/stall": stall, "/busy": lambda _: (429, {"Retry-After": "100"}, b"")}
    with connect(settings) as runtime:
        runtime.ask(FetchUrls(urls=["http://one.test/stall", "http://two.test/busy"], max_seconds=3600))
        while len(server.asked) < 2:
            time.sleep(0.02)
    with connect(settings) as runtime:
        assert (runtime.ask(ListSkipped()).total, len(server.asked)) == (0, 2)


def test_the_commands_fetch_a_list_and_crawl(settings, server, urls, tmp_path):
    def inkling(*arguments):
        return CliRunner().invoke(
            main, arguments, env={"INKLING_DATA": str(settings.data), "INKLING_MODEL": settings.model}
        )

    (file := tmp_path / "list.txt").write_text(f"# kites\r\n{urls[0]}\r\n\r\n {urls[0]}#again\r\n", "utf-16")
    output = inkling("fetch", str(file), "http://me:secret@photos.test/none").output
    assert "1 picture added" in output
    assert "Skipped http://photos.test/none: the server answered 404 Not Found" in output
    assert "holds no URLs" in inkling("fetch", str(tmp_path / "served" / "0.png")).output

    server.routes["/search"] = mock_web.commons(urls)
    crawl = "crawl", "red", "kite", "--site", "commons", "--api", API
    assert "--contact" in inkling(*crawl).output
    assert "2 pictures added" in inkling(*crawl, "--contact", "me@mail.test").output
    assert "3 pictures left" in inkling("unfetch", "--all").output
