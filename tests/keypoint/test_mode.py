from dataclasses import replace

import cv2
import numpy as np
import pytest
from PIL import Image

from inkling.errors import Conflict, Invalid
from inkling_keypoint.alignment import likeness
from inkling_runtime import registry
from inkling_runtime.modes import Blend
from inkling_runtime.wiring import Settings, connect
from tests.keypoint.scenes import HEIGHT, SQUARE, WIDTH, crop, laid_on, next_shot, page, scene, stage
from tests.support import index, paths, search

LOGO = scene(50, 72, 72)
LOGOS_AT = (10, 10), (170, 100)


@pytest.fixture(scope="module")
def settings(tmp_path_factory):
    folder = tmp_path_factory.mktemp("keypoint")
    twice = scene(20)
    for corner in LOGOS_AT:
        twice = laid_on(twice, LOGO, SQUARE * 72 + corner)
    pictures = {f"{number}.png": scene(number) for number in range(5)} | {
        "next.png": next_shot(scene(0)),
        "copy.jpg": cv2.resize(scene(0), None, fx=0.8, fy=0.8, interpolation=cv2.INTER_AREA),
        "twice.png": twice,
        "page.png": page(0),
        "blank.png": np.zeros((40, 40, 3), np.uint8),
    }
    (folder / "photos").mkdir()
    for name, pixels in pictures.items():
        Image.fromarray(pixels).save(folder / "photos" / name, quality=95)
    settings = Settings(data=folder / "data", model=str(folder / "no-model"))
    with connect(settings) as runtime:
        index(runtime, folder / "photos", methods=["keypoint.harris", "keypoint.akaze", "edge.edgel"])
    return settings


@pytest.fixture(scope="module")
def runtime(settings):
    with connect(settings) as runtime:
        yield runtime


def marked(results):
    return {hit.path: hit.boxes for hit in results.hits if hit.boxes}


def good(results):
    return set(paths(results)[: results.good])


def by_id(runtime, number):
    hits = search(runtime, stage(scene(number))).hits
    return {"id": next(hit.id for hit in hits if hit.path == f"{number}.png")}


@pytest.mark.parametrize("method", [None, "harris", "akaze"])
@pytest.mark.parametrize(("degrees", "zoom"), [(0, 1), (130, 1.5), (-60, 0.8)])
def test_a_crop_is_found_and_marked_at_any_size_and_angle(runtime, method, degrees, zoom):
    pixels, box = crop(scene(3), (0.4, 0.55), 100, degrees, zoom)
    results = search(runtime, stage((pixels * 0.8).astype(np.uint8), method=method))
    assert good(results) == {"3.png"}
    assert marked(results) == {"3.png": [pytest.approx(box, abs=0.03)]}


@pytest.mark.parametrize("method", [None, "harris", "akaze"])
def test_a_crop_of_a_picture_that_is_not_there_has_no_good_hit(runtime, method):
    results = search(runtime, stage(crop(scene(99), side=150)[0], method=method))
    assert (results.good, marked(results), results.total) == (0, {}, 10)


def test_a_page_is_not_taken_for_another_in_the_same_type(runtime):
    assert good(search(runtime, stage(page(0)[60:180, 40:240]))) == {"page.png"}
    assert search(runtime, stage(page(1))).good == 0


def test_the_source_and_its_copies_come_before_the_next_shot_which_is_marked_if_asked(runtime):
    query = stage(crop(scene(0), side=120, degrees=20)[0])
    results = search(runtime, query)
    assert (results.good, paths(results)[2]) == (3, "next.png")
    assert marked(results).keys() == {"0.png", "copy.jpg"}
    assert marked(search(runtime, query | {"options": {"every_view": True}})).keys() == good(results)


def test_a_box_on_an_indexed_picture_is_marked_in_every_view(runtime):
    box = (0.1, 0.2, 0.5, 0.7)
    results = search(runtime, {"mode": "keypoint", "image": by_id(runtime, 0), "box": box})
    assert marked(results) == {path: [pytest.approx(box, abs=0.05)] for path in ("0.png", "copy.jpg", "next.png")}


def test_a_whole_indexed_picture_finds_its_other_views(runtime):
    assert good(search(runtime, {"mode": "keypoint", "image": by_id(runtime, 0)})) == {"0.png", "copy.jpg", "next.png"}


def test_each_instance_gets_a_box(runtime):
    boxes = [np.array([x, y, x + 72, y + 72]) / [WIDTH, HEIGHT, WIDTH, HEIGHT] for x, y in LOGOS_AT]
    assert sorted(marked(search(runtime, stage(LOGO)))["twice.png"]) == [pytest.approx(box, abs=0.02) for box in boxes]


def test_a_tilted_print_on_a_cluttered_table_is_found_whole(runtime):
    photo = laid_on(scene(98, 320, 240), scene(2), [[60, 30], [250, 60], [240, 180], [40, 210]])
    assert marked(search(runtime, stage(photo))) == {"2.png": [pytest.approx((0, 0, 1, 1), abs=0.03)]}


def test_of_a_cluttered_query_only_the_thing_that_is_shared_is_marked(runtime):
    thing, box = crop(scene(2), side=80)
    photo = laid_on(scene(98), thing, SQUARE * 80 + (100, 60))
    assert marked(search(runtime, stage(photo))) == {"2.png": [pytest.approx(box, abs=0.06)]}


@pytest.mark.parametrize("options", [{}, {"thorough": True}])
def test_a_view_from_far_to_the_side_is_found_by_simulating_tilts(runtime, options):
    pixels = cv2.resize(scene(4), None, fx=0.5, fy=1.6, interpolation=cv2.INTER_AREA)
    assert search(runtime, stage(pixels, method="akaze")).good == 0  # which takes no second look
    results = search(runtime, stage(pixels, options=options))
    assert good(results) == {"4.png"}
    assert marked(results) == {"4.png": [pytest.approx((0, 0, 1, 1), abs=0.05)]}


def test_a_mirror_image_is_found_if_asked(runtime):
    pixels, box = crop(scene(1), (0.3, 0.4))
    query = stage(pixels[:, ::-1])
    assert search(runtime, query).good == 0
    results = search(runtime, query | {"options": {"mirrored": True}})
    assert marked(results) == {"1.png": [pytest.approx(box, abs=0.02)]}


def test_three_shards_give_what_one_does(runtime, settings):
    query = stage(crop(scene(0), side=120, degrees=20)[0])
    with connect(settings.model_copy(update={"shards": 3})) as sharded:
        assert search(sharded, query).hits == search(runtime, query).hits


def test_a_smooth_crop_finds_nothing_and_a_blank_or_tiny_one_is_refused(runtime):
    ramp = np.broadcast_to(np.arange(64, dtype=np.uint8)[:, None], (64, 64, 3))
    assert search(runtime, stage(np.ascontiguousarray(ramp))).good == 0
    with pytest.raises(Invalid, match="blank"):
        search(runtime, stage(np.full((64, 64, 3), 200, np.uint8)))
    with pytest.raises(Invalid, match="8 x 8 pixels is too small"):
        search(runtime, stage(scene(0, 8, 8)))


def test_harris_is_off_until_it_is_turned_on(tmp_path):
    Image.fromarray(scene(0, 48, 48)).save(tmp_path / "0.png")
    with connect(Settings(data=tmp_path / ".data", model=str(tmp_path / "no-model"))) as runtime:
        index(runtime, tmp_path)
        with pytest.raises(Conflict, match=r"--methods keypoint\.harris"):
            search(runtime, stage(scene(0), method="harris"))


def test_verify_lifts_the_other_views_of_an_example_and_nothing_else(runtime, settings, monkeypatch):
    from inkling_edge import mode

    blend = Blend(name="verified", summary="", weights={"field": 0.01, "keypoint.verify": 1.0})
    monkeypatch.setattr(mode, "MODE", replace(mode.MODE, blends=(blend,)))
    assert registry.modes()["edge"].load().blends == (blend,)
    with connect(settings) as patched:
        results = search(patched, {"mode": "edge", "method": "verified", "image": by_id(runtime, 0)})
    assert {hit.path for hit in results.hits if hit.score > 1} == {"0.png", "copy.jpg", "next.png"}


def test_edgel_draws_a_leaders_other_views_up_beside_it_if_asked(tmp_path):
    (photos := tmp_path / "photos").mkdir()
    for number in range(10):
        Image.fromarray(scene(number, 128, 96)).save(photos / f"{number}.png")
    Image.fromarray(np.rot90(scene(0, 128, 96))).save(photos / "turned.png")
    sketch = stage(scene(0, 128, 96), mode="edge", method="edgel")
    with connect(Settings(data=tmp_path / "data", model=str(tmp_path / "no-model"))) as runtime:
        index(runtime, photos, methods=["edge.edgel"])
        assert paths(search(runtime, sketch)).index("turned.png") > 1
        assert paths(search(runtime, sketch | {"options": {"grouped": True}}))[:2] == ["0.png", "turned.png"]


def test_likeness_forgives_light_and_a_small_slip_but_not_other_detail():
    picture, other = (cv2.cvtColor(scene(number), cv2.COLOR_RGB2GRAY) for number in (0, 1))
    slipped = np.array([[0.5, 0, 0.255], [0, 0.5, 0.245], [0, 0, 1]])
    assert likeness(picture[48:144, 64:192] // 2 + 40, picture, slipped) > 0.95
    assert likeness(other[48:144, 64:192], picture, slipped) < 0.4
    assert np.isnan(likeness(picture, picture, np.diag([0.1, 0.1, 1])))
