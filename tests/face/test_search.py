import pytest
from PIL import Image

from inkling.errors import Invalid
from inkling.search import GetOutlines, ListModes
from inkling_runtime.wiring import connect
from tests.face import portraits
from tests.face.conftest import good, ids, library_in
from tests.face.portraits import HER, astronaut, stranger
from tests.support import index, inline, paths, random_pictures, search


@pytest.fixture(scope="module")
def runtime(album):
    with connect(library_in(album)) as running:
        yield running


def face(picture, **more):
    return {"mode": "face", "image": picture if isinstance(picture, dict) else inline(picture), **more}


@pytest.mark.parametrize("method", [None, "dsw"])
def test_a_face_finds_that_person_with_boxes_and_nobody_else(runtime, method):
    results = search(runtime, face(astronaut(3, 1.1, 200), method=method))
    assert good(results) == HER and not results.notes
    assert {hit.path for hit in results.hits if hit.boxes} == HER
    ((left, _, right, _),) = next(hit.boxes for hit in results.hits if hit.path == "pair.png")
    assert 0.55 < left < 0.75 < right < 0.95
    assert paths(results)[-1] == "cup.png"


def test_somebody_who_is_not_there_is_not_found(runtime):
    results = search(runtime, face(stranger(14), method="dsw"))
    assert results.good == 0 and not any(hit.boxes for hit in results.hits)


@pytest.mark.parametrize("sent", [False, True])
def test_each_of_several_faces_can_be_picked(runtime, photos, sent):
    picture = inline(Image.open(photos / "pair.png")) if sent else {"id": ids(runtime)["pair.png"]}
    him, her = runtime.ask(GetOutlines(mode="face", image=picture)).outlines
    assert good(search(runtime, face(picture, box=her.box))) == HER
    assert set(paths(search(runtime, face(picture, box=him.box)))[:2]) == {"pair.png", "s0.png"}


@pytest.mark.parametrize("band", [None, (0.33, 0.5), (0.66, 1)])
def test_a_tight_crop_is_found_even_with_the_eyes_or_mouth_covered(runtime, band):
    crop = astronaut(side=220).crop((60, 44, 160, 166))
    crop = portraits.covered(crop, *band) if band else crop
    assert set(paths(search(runtime, face(crop, method="dsw")))[:3]) == HER


def test_a_box_says_where_a_face_is_that_cannot_be_detected(runtime):
    hidden = portraits.side_by_side(portraits.covered(astronaut(), 0.2, 0.52), Image.new("RGB", (160, 160), "grey"))
    assert paths(search(runtime, face(hidden, method="dsw", box=(0.09, 0.17, 0.41, 0.83))))[0] in HER


@pytest.mark.parametrize("method", ["lfda", "sketch"])
def test_a_drawn_portrait_finds_the_photo(runtime, method):
    assert set(paths(search(runtime, face(portraits.drawn(astronaut(side=240)), method=method)))[:3]) == HER


def test_a_query_without_a_face_is_refused_with_the_reason(runtime, photos):
    for picture in (Image.open(photos / "cup.png"), {"id": ids(runtime)["cup.png"]}, Image.new("RGB", (90, 90), "red")):
        with pytest.raises(Invalid, match="no face was found"):
            search(runtime, face(picture))
    with pytest.raises(Invalid, match="name of someone whose face has been named"):
        search(runtime, {"mode": "face", "text": "Nobody"})


def test_identity_is_offered_only_with_the_extra(runtime, album):
    mode = next(mode for mode in runtime.ask(ListModes()).modes if mode.name == "face")
    offered = {method.name for method in mode.methods}
    assert offered - {"best", "dsw", "lfda", "sketch", "names"} == ({"identity"} if "extra" in album.name else set())


def test_three_shards_give_the_same_results_as_one(runtime, album):
    stages = [face({"id": ids(runtime)["b.png"]}, method=method) for method in (None, "sketch")]
    with connect(library_in(album, shards=3)) as sharded:
        for stage in stages:
            assert search(sharded, stage) == search(runtime, stage)


def test_small_faces_are_outlined_in_a_group_photo(runtime):
    group = Image.new("RGB", (640, 300), "#789")
    for left, side in ((10, 110), (200, 160), (400, 230)):
        group.paste(astronaut(side=side), (left, 40))
    boxes = [each.box for each in runtime.ask(GetOutlines(mode="face", image=inline(group))).outlines]
    assert [320 * (left + right) for left, _, right, _ in boxes] == pytest.approx([65, 280, 515], abs=8)


def test_a_library_without_faces_has_no_good_hits(album, tmp_path):
    with connect(library_in(tmp_path)) as faceless:
        index(faceless, random_pictures(tmp_path / "photos", range(3)), methods=["face"])
        for method in (None, "sketch"):
            results = search(faceless, face(astronaut(), method=method))
            assert (results.total, results.good, results.notes) == (3, 0, [])
