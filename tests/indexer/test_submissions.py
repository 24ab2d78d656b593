import base64
import json
import socket
import time

import pytest
from PIL import Image

from inkling import limits
from inkling.client import Client
from inkling.errors import Invalid, NotFound, TooLarge, TooMany
from inkling.indexing import ReadOriginal, Watch
from inkling.keywords import ListKeywords
from inkling.library import ListPictures
from inkling.submissions import AddPicture, GetSubmission, ListEvents, RemovePictures
from inkling_indexer.submissions import Desk
from inkling_indexer.submissions.adding import Adder
from inkling_runtime.bus import wire
from inkling_runtime.wiring import connect
from inkling_web.app import create_app
from tests.indexer.album import tiff
from tests.support import encoded, index, random_pictures, search


def file(colour):
    return encoded(Image.new("RGB", (24, 24), colour))


@pytest.fixture
def runtime(settings):
    with connect(settings) as runtime:
        yield runtime


def finished(runtime, submission):
    while submission.state == "waiting":
        time.sleep(0.02)
        submission = runtime.ask(GetSubmission(submission=submission.id))
    return submission


def done(runtime, request):
    return finished(runtime, runtime.ask(request))


def refs(runtime):
    return sorted(picture.refs for picture in runtime.ask(ListPictures()).pictures)


def test_a_picture_sent_as_bytes_is_kept_and_found_by_its_callers_id_and_fields(settings, database):
    with connect(settings.model_copy(update={"database": database})) as runtime:
        done(runtime, AddPicture(data=file("blue"), ref="A-170"))
        sent = AddPicture(data=file("red"), name="../..\\.r\u00e9d?.png", ref="A-17", fields={"Shelf": "north wing"})
        [picture] = done(runtime, sent).pictures
        for stage in ({"mode": "filter", "text": "ref:a-17"}, {"mode": "filter", "text": "shelf:north"}):
            [hit] = search(runtime, stage).hits
            assert (hit.id, hit.refs, hit.fields) == (picture, ["A-17"], {"Shelf": "north wing"})
        assert search(runtime, {"mode": "text", "text": "north wing"}).hits[0].id == picture
        original = runtime.ask(ReadOriginal(picture=picture))
        assert (original.data, original.name) == (file("red"), "r\u00e9d_.png")
        assert [(event.ref, event.state) for event in runtime.ask(ListEvents(after=1)).events] == [
            ("A-17", "searchable")
        ]

        assert done(runtime, RemovePictures(fields={"Shelf": "north wing"})).pictures == [picture]
        assert (refs(runtime), len(list(settings.added.rglob("*/*/*/*")))) == ([["A-170"]], 1)


def test_an_id_moves_to_its_new_picture_and_a_picture_goes_with_its_last_id(runtime):
    for colour, ref in (("red", "a"), ("red", "a"), ("red", "b"), ("blue", "c")):
        last = runtime.ask(AddPicture(data=file(colour), ref=ref))
    finished(runtime, last)
    assert refs(runtime) == [["a", "b"], ["c"]]
    done(runtime, AddPicture(data=file("green"), ref="c"))
    assert done(runtime, RemovePictures(refs=["a"])).pictures == []
    assert refs(runtime) == [["b"], ["c"]]
    done(runtime, RemovePictures(refs=["b", "c"]))
    assert refs(runtime) == []
    done(runtime, AddPicture(data=file("red"), ref="a"))
    assert refs(runtime) == [["a"]]


def test_a_file_of_the_users_is_excluded_and_never_deleted(runtime, tmp_path):
    index(runtime, folder := random_pictures(tmp_path / "photos", [1]))
    (photo := folder / "[2].png").write_bytes(file("red"))
    assert done(runtime, AddPicture(path=str(photo), ref="two")).state == "searchable"
    done(runtime, RemovePictures(refs=["two"]))
    index(runtime)
    assert (refs(runtime), photo.exists()) == ([[]], True)
    done(runtime, AddPicture(path=str(photo), ref="two"))
    assert refs(runtime) == [[], ["two"]]


def test_only_paths_under_the_collections_folders_are_taken(runtime, tmp_path):
    index(runtime, folder := random_pictures(tmp_path / "photos", [1]))
    random_pictures(tmp_path / "photos-private", [2])
    for path in (tmp_path / "photos-private/2.png", folder / "../photos-private/2.png", tmp_path / "absent", "1.png"):
        with pytest.raises(Invalid):
            runtime.ask(AddPicture(path=str(path)))
    with pytest.raises(NotFound):
        runtime.ask(AddPicture(path=str(folder / "absent.png")))


def test_what_cannot_be_added_fails_with_the_cause_and_leaves_nothing(runtime, settings):
    assert "not a picture" in done(runtime, AddPicture(data=b"Dear diary")).error
    assert done(runtime, AddPicture(data=file("red")[:60], name="cut.png")).state == "failed"
    with socket.socket() as own:
        own.bind(("127.0.0.1", 0))
        assert "public" in done(runtime, AddPicture(url=f"http://127.0.0.1:{own.getsockname()[1]}/a.png")).error
    assert [path for path in settings.added.rglob("*") if path.is_file()] == []


def test_a_submission_outlasts_a_restart(settings, monkeypatch):
    with monkeypatch.context() as stalled, connect(settings) as runtime:
        stalled.setattr(Desk, "_attend", lambda _: None)
        submission = runtime.ask(AddPicture(data=file("red"), ref="kept"))
    with connect(settings) as runtime:
        runtime.ask(Watch())
        assert finished(runtime, submission).state == "searchable"


def test_callers_fields_stay_in_their_collection(runtime, tmp_path):
    index(runtime, folder := random_pictures(tmp_path / "photos", [1]), collection="other")
    done(runtime, AddPicture(data=(folder / "1.png").read_bytes(), ref="mine", fields={"keyword": "twelve"}))
    [there] = runtime.ask(ListPictures(collection="other")).pictures
    assert runtime.ask(ListKeywords(collection="other")).total == 0
    assert search(runtime, {"mode": "filter", "text": "has:ref"}, collection="other").total == 0
    assert (there.refs, there.fields) == ([], {})
    assert search(runtime, {"mode": "text", "text": "twelve", "method": "keywords"}, collection="other").good == 0


def test_two_pictures_can_trade_their_ids_in_one_batch(runtime):
    red, blue = (done(runtime, AddPicture(data=file(c), ref=c)).pictures[0] for c in ("red", "blue"))
    with runtime.resources.catalog.lease("indexing"):
        sent = [runtime.ask(AddPicture(data=file(c), ref=ref)) for c, ref in (("blue", "red"), ("red", "blue"))]
    assert [finished(runtime, each).state for each in sent] == ["searchable"] * 2
    assert {p.id: p.refs for p in runtime.ask(ListPictures()).pictures} == {red: ["blue"], blue: ["red"]}


def test_a_submission_that_keeps_failing_does_not_hold_up_the_rest(runtime, monkeypatch):
    keep = Adder._keep
    monkeypatch.setattr(Adder, "_keep", lambda self, each: 1 / 0 if each.request["ref"] == "bad" else keep(self, each))
    with runtime.resources.catalog.lease("indexing"):
        sent = [
            runtime.ask(AddPicture(data=file(c), ref=ref)) for c, ref in (("red", "a"), ("blue", "bad"), ("tan", "c"))
        ]
    assert [finished(runtime, each).state for each in sent] == ["searchable", "failed", "searchable"]


def test_removal_spares_a_file_whose_name_differs_in_case_and_names_every_page(runtime, tmp_path):
    (folder := tmp_path / "photos").mkdir()
    (folder / "img.tif").write_bytes(tiff(1, 2))
    (folder / "IMG.tif").write_bytes(tiff(3))
    index(runtime, folder)
    pages = [p.id for p in runtime.ask(ListPictures()).pictures if p.path == "img.tif"]
    assert done(runtime, RemovePictures(pictures=pages[:1])).pictures == sorted(pages)
    index(runtime)
    assert [p.path for p in runtime.ask(ListPictures()).pictures] == ["IMG.tif"]


def test_a_field_that_holds_a_date_is_filtered_by_range(runtime):
    done(runtime, AddPicture(data=file("red"), fields={"date": "1925-03-01", "width": "1925"}))
    assert [search(runtime, {"mode": "filter", "text": f"date:{days}"}).total for days in ("1920s", "1930s")] == [1, 0]


def test_a_full_backlog_refuses_more_until_there_is_room(few_modes, runtime, monkeypatch):
    monkeypatch.setattr(limits, "SUBMISSIONS_WAITING", 2)
    with runtime.resources.catalog.lease("indexing"):
        waiting = [runtime.ask(AddPicture(data=file(colour))) for colour in ("red", "blue")]
        with pytest.raises(TooMany, match="2 submissions are waiting"):
            runtime.ask(AddPicture(data=file("green")))
    finished(runtime, waiting[-1])
    assert done(runtime, AddPicture(data=file("green"))).state == "searchable"


def test_a_picture_over_the_size_limit_gets_status_413_on_every_transport(runtime, monkeypatch):
    monkeypatch.setattr(limits, "UPLOAD_BYTES", 2**20)
    data = bytes(2**20 + 1)
    body = {"data": base64.b64encode(data).decode()}
    reply = create_app(runtime).test_client().post("/api/pictures", json=body)
    assert (reply.status_code, reply.json["detail"]) == (
        413,
        "data has 1,048,577 bytes; a picture may be at most 1 MiB",
    )
    with pytest.raises(TooLarge):
        wire.decode(AddPicture, json.dumps(body).encode(), "application/json")
    with pytest.raises(TooLarge), Client("http://localhost") as client:  # it is refused before it is sent
        client.add(data)
