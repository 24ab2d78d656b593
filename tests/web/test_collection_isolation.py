"""A picture in a shared and a private collection: a guest's replies must not depend on the private one."""

from contextlib import ExitStack
from typing import NamedTuple

import pytest
from PIL import ExifTags, Image

from inkling import access
from inkling.errors import NotFound
from inkling.keywords import EditKeywords, NoteFeedback
from inkling.library import Annotate, GetPicture, ListPictures
from inkling.routes import ROUTES
from inkling.search import Search
from inkling.sources import ImportCatalogue
from inkling.submissions import AddPicture
from inkling_runtime import rights
from inkling_runtime.catalog.queries import find_collections, find_picture
from inkling_runtime.catalog.schema import annotations
from inkling_runtime.catalog.scope_resolver import ScopeResolver
from inkling_runtime.gate import RestrictedCaller
from inkling_runtime.wiring import Settings, connect
from inkling_web.app import create_app
from tests.conftest import new_database
from tests.indexer.album import jpeg, xmp
from tests.indexer.test_submissions import done
from tests.support import index

PICTURE_COUNT = 6
VOLATILE_KEYS = {"revision", "made", "used"}
PRIVATE_FILTERS = [
    *("year:1987", "month:may", "before:2000", "has:date", "rating:5", "has:rating", "has:location"),
    *("near:48.85,2.35,50km", "camera:secret", "title:secret", "has:title", "caption:secret", "note:secret"),
    *("keyword:secretfile", "keyword:secrettyped", "keyword:secretimport", "keyword:secretcaller", "has:keyword"),
    *("has:note", "person:secret", "secretcolumn:>1", "ref:secretref", "folder:secret", "name:secret"),
]
PRIVATE_WORDS = ["secrettitle", "secretfile", "secretnote", "secrettyped", "secretimport", "secretcaller", "1987"]


class Server(NamedTuple):
    runtime: object
    client: object
    token: str
    picture: str
    session: str

    def call(self, verb, path, body=None):
        return self.client.open(path, method=verb, json=body, headers={"Authorization": f"Bearer {self.token}"})


def build_private_exif():
    exif = Image.Exif()
    exif[ExifTags.Base.Model], exif[ExifTags.Base.Rating] = "Secret camera", 5
    exif[ExifTags.Base.ImageDescription] = "secret caption"
    exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.DateTimeOriginal] = "1987:05:17 12:00:00"
    exif.get_ifd(ExifTags.IFD.GPSInfo).update({1: "N", 2: (48.0, 51.0, 0.0), 3: "E", 4: (2.0, 21.0, 0.0)})
    return exif


def add_private_collection(runtime, directory):
    """Index copies of the first three shared pictures, and annotate them without choosing a scope."""
    directory.mkdir()
    for seed in range(3):
        (directory / f"secret{seed}.jpg").write_bytes(jpeg(seed, exif=build_private_exif()))
        (directory / f"secret{seed}.xmp").write_bytes(xmp("secrettitle", "secretfile"))
    index(runtime, directory, collection="secret")
    ids = [picture.id for picture in runtime.ask(ListPictures(collection="secret")).pictures]
    assert set(ids) < {picture.id for picture in runtime.ask(ListPictures(collection="shared")).pictures}
    for id in ids:
        runtime.ask(Annotate(picture=id, note="secretnote"))
    clip = {"text": "secrettyped", "box": (0, 0, 0.5, 0.5)}
    runtime.ask(EditKeywords(pictures=ids, add=[clip, {"text": "kite"}], dismiss=["secretdismissed"]))
    runtime.ask(NoteFeedback(text="secretfeedback", marks=dict.fromkeys(ids, 1)))
    with rights.act_as(rights.Principal()), runtime.resources.catalog.change() as change:  # the pictures have no faces
        scopes = ScopeResolver(change.db).resolve_scopes([find_picture(change.db, id) for id in ids])
        label = annotations.insert().values(source="face", field="person", text="Secret Person", box=(0, 0, 1, 1))
        change.db.execute(label, [{"picture": row, "scope": scope} for row, scope in scopes.items()])
        change.touch(scopes)
    table = b"file,keywords,secretcolumn,date\nsecret0.jpg,secretimport,7,1987-05-17\n"
    runtime.ask(ImportCatalogue(collection="secret", data=table, column="file"))
    fields = {"tags": "secretcaller", "date": "1987-05-17"}
    path = str(directory / "secret0.jpg")
    done(runtime, AddPicture(collection="secret", path=path, ref="secretref", fields=fields))


@pytest.fixture(scope="module", params=["sqlite", "postgresql"])
def servers(request, tmp_path_factory):
    """A server with the private collection, and a control without it."""
    directory = tmp_path_factory.mktemp("isolation")
    with ExitStack() as stack:
        runtimes, servers = [], []
        for name in ("both", "control"):
            database = None
            if request.param == "postgresql":
                database = stack.enter_context(new_database(request.getfixturevalue("postgres_url")))
            settings = Settings(data=directory / name, model=str(directory / "none"), database=database)
            runtimes.append(stack.enter_context(connect(settings)))
        (directory / "shared").mkdir()
        (directory / "shared" / "4.xmp").write_bytes(xmp("harbour", "kite"))
        for exif in (build_private_exif(), b""):  # a file that is stripped in place stays the same picture
            for seed in range(PICTURE_COUNT):
                (directory / "shared" / f"{seed}.jpg").write_bytes(jpeg(seed, exif=exif))
            for runtime in runtimes:
                index(runtime, directory / "shared", collection="shared")
        add_private_collection(runtimes[0], directory / "secret")
        for runtime in runtimes:
            runtime.ask(access.AddUser(name="guest", password="guest password", rights={"shared": "manage"}))
            token = runtime.ask(access.CreateToken(user="guest", label="test")).secret
            picture = next(p.id for p in runtime.ask(ListPictures(collection="shared")).pictures if p.path == "0.jpg")
            server = Server(runtime, create_app(runtime, "secret", accounts=True).test_client(), token, picture, "")
            session = server.call("POST", "/api/sessions", {"collection": "shared"}).json["id"]
            server.call("POST", f"/api/sessions/{session}/stages", {"stages": [{"mode": "text", "text": "kite"}]})
            servers.append(server._replace(session=session))
        yield servers


def remove_volatile_keys(value):
    if isinstance(value, dict):
        return {key: remove_volatile_keys(each) for key, each in value.items() if key not in VOLATILE_KEYS}
    return list(map(remove_volatile_keys, value)) if isinstance(value, list) else value


def assert_equal_replies(servers, verb, path, body=None):
    """The owner asks first, so that every cache holds private data. Returns the guest's status code."""
    replies = []
    for server in servers:
        filled_path = path.format(picture=server.picture, session=server.session, node=1)
        if verb == "GET" or path in ("/api/search", "/api/advice", "/api/overview"):
            create_app(server.runtime).test_client().open(filled_path, method=verb, json=body)
        reply = server.call(verb, filled_path, body)
        content = repr(remove_volatile_keys(reply.json)) if reply.is_json else reply.data.decode("latin-1")
        replies.append((reply.status_code, content.replace(server.session, "")))
    assert replies[0] == replies[1]
    return replies[0]


# These replies contain random ids, or need a parameter that refers to no picture.
EXCLUDED_REQUESTS = {"Transcribe", "CreateSession", "CopySession", "DeleteSession", "RemoveStage", "CreateToken"}
EXCLUDED_REQUESTS |= {"ListJobs", "CheckHealth"}
READ_ROUTES = [
    route
    for route in ROUTES
    if route.needs != "manage"
    and route.request.__name__ not in EXCLUDED_REQUESTS
    and set(route.in_path) <= {"picture", "session", "node"}
]


@pytest.mark.parametrize("route", READ_ROUTES, ids=lambda route: route.request.__name__)
def test_a_guest_gets_the_same_reply_from_every_route_without_the_private_collection(servers, route):
    values = {"collection": "shared", "stages": [{"mode": "filter", "text": "format:jpeg"}], "text": "kite in 2019"}
    values |= {"keyword": "kite"}
    fields = {name: values[name] for name in route.request.model_fields if name in values}
    query = "" if route.has_body else "?" + "&".join(f"{name}={value}" for name, value in fields.items())
    _, content = assert_equal_replies(servers, route.verb, route.path + query, fields if route.has_body else None)
    assert "secret" not in content.lower()


@pytest.mark.parametrize("path", ["/", "/?q=kite", "/export/keywords.csv?collection=shared"])
def test_the_page_and_its_exports_do_not_depend_on_the_private_collection(servers, path):
    assert assert_equal_replies(servers, "GET", path)[0] == 200


@pytest.mark.parametrize(
    "stage",
    [{"mode": "filter", "text": text} for text in PRIVATE_FILTERS]
    + [{"mode": "text", "method": "keywords", "text": text} for text in PRIVATE_WORDS]
    + [{"mode": "text", "method": "tags", "text": "secrettyped"}],
    ids=lambda stage: stage["text"],
)
def test_private_values_match_for_the_owner_and_not_for_a_guest(servers, stage):
    assert servers[0].runtime.ask(Search(collection="secret", stages=[stage])).good
    for order in ("score", "oldest"):
        assert_equal_replies(
            servers, "POST", "/api/search", {"collection": "shared", "stages": [stage], "order": order}
        )


def test_word_statistics_ignore_private_keywords(servers):
    body = {"collection": "shared", "stages": [{"mode": "text", "method": "keywords", "text": "kite"}]}
    assert "harbour" in assert_equal_replies(servers, "POST", "/api/search", body)[1]


def test_the_owner_sees_all_metadata_of_a_picture_in_both_collections(servers):
    detail = servers[0].runtime.ask(GetPicture(picture=servers[0].picture))
    assert (detail.taken.year, detail.rating, detail.title, len(detail.files)) == (1987, 5, "secrettitle", 2)
    assert detail.latitude == pytest.approx(48.85)
    assert [each.scope for each in detail.annotations if each.field == "note"] == [["secret", "shared"]]


@pytest.mark.parametrize(
    ("verb", "path", "body"),
    [
        ("POST", "/api/keywords/rename", {"collection": "shared", "keyword": "secrettyped", "to": "x"}),
        ("POST", "/api/keywords/rename", {"collection": "shared", "keyword": "kite", "to": "secrettyped"}),
        ("DELETE", "/api/keywords?collection=shared&keyword=kite", None),
        ("PUT", "/api/pictures/{picture}/annotations", {"note": "", "keywords": []}),
        ("PUT", "/api/pictures/{picture}/annotations", {"note": "", "scope": "secret"}),
    ],
)
def test_a_guest_can_neither_change_nor_detect_private_typed_data(servers, verb, path, body):
    request = GetPicture(picture=servers[0].picture)
    before = servers[0].runtime.ask(request)
    assert_equal_replies(servers, verb, path, body)
    assert servers[0].runtime.ask(request) == before


def test_no_error_names_the_default_collection_to_a_guest(servers):
    for route in ROUTES:
        if "collection" in route.request.model_fields and not route.in_path:
            body = {"stages": [{"mode": "color", "text": "red"}]} if route.request is Search else None
            assert "secret" not in servers[0].call(route.verb, route.path, body).text
    assert servers[0].call("GET", "/api/pictures").json["detail"] == "there is no such collection; there are: shared"


def test_a_restricted_caller_sees_what_a_guest_sees(servers):
    detail = RestrictedCaller(servers[0].runtime.ask, ("shared",)).ask(GetPicture(picture=servers[0].picture))
    assert detail == servers[1].runtime.ask(GetPicture(picture=servers[0].picture))


def test_a_thread_without_a_request_context_has_no_rights(servers):
    resources, outcomes = servers[0].runtime.resources, []

    def read_without_context():
        outcomes.extend([rights.allowed(), rights.user()])
        with pytest.raises(NotFound), resources.catalog.read() as db:
            find_collections(db, ["shared"])
        with pytest.raises(NotFound):
            resources.bus.ask(GetPicture(picture=servers[0].picture))

    with rights.act_as(rights.Principal()):
        resources.compute.submit(read_without_context).result()
    assert outcomes == [(), ""]


def test_a_position_stripped_from_the_shared_copy_is_gone_for_a_guest(few_modes, settings, tmp_path):
    for name in ("private", "shared"):
        (tmp_path / name).mkdir()
        (tmp_path / name / "a.jpg").write_bytes(jpeg(0, exif=build_private_exif()))
    with connect(settings) as runtime:
        for name in ("private", "shared"):
            index(runtime, tmp_path / name, collection=name)
        guest = RestrictedCaller(runtime.ask, ("shared",))
        search = Search(collection="shared", stages=[{"mode": "filter", "text": "has:location"}])
        [hit] = guest.ask(search).hits
        (tmp_path / "shared" / "a.jpg").write_bytes(jpeg(0))
        index(runtime, tmp_path / "shared", collection="shared")
        assert (guest.ask(search).total, guest.ask(GetPicture(picture=hit.id)).latitude) == (0, None)
        assert runtime.ask(GetPicture(picture=hit.id)).latitude == pytest.approx(48.85)
