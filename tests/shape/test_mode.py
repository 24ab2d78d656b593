"""The mode, through a running library."""

import numpy as np
import pytest
from PIL import Image

from inkling.errors import Invalid
from inkling_runtime.wiring import Settings, connect
from tests.shape import drawings
from tests.shape.figures import outline, overlap, picture
from tests.support import index, inline, paths, random_pictures, search

KINDS = "boot", "arrow", "flower"
BACKDROPS = (255, 255, 255), (0, 0, 0), (40, 120, 60)


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    folder = tmp_path_factory.mktemp("shapes")
    photos = random_pictures(folder / "photos", range(4))
    for name in KINDS:
        for number, backdrop in enumerate(BACKDROPS):
            pixels = picture(name, (200, 90, 60), backdrop, degrees=100 * number, size=0.4 + 0.15 * number)
            Image.fromarray(pixels).save(photos / f"{name}{number}.png")
    ink = np.zeros((500, 2000), np.uint8)
    anchors = [drawings.put(ink, "anchor", *pose, pen=1) for pose in [(300, 250, 150, 0), (1500, 200, 60, 130)]]
    drawings.put(ink, "bell", 900, 250, 200)
    drawings.hatch(ink, 100, 50, 700, 450)
    Image.fromarray(drawings.printed(ink, np.random.default_rng(0), 70, 3)).save(photos / "sheet.png")
    settings = Settings(data=folder / "data", model=str(folder / "no-model"))
    with connect(settings) as runtime:
        index(runtime, photos)
        yield runtime, settings, anchors


def stage(pixels, **fields):
    return {"mode": "shape", "image": inline(Image.fromarray(pixels)), **fields}


@pytest.mark.parametrize("method", [None, "hmm", "contour"])
def test_an_open_outline_finds_its_objects_and_only_they_are_good_and_boxed(library, method):
    results = search(library[0], stage(outline("boot", [(0.2, 0.04)], degrees=45), method=method))
    assert sorted(paths(results)[:3]) == ["boot0.png", "boot1.png", "boot2.png"]
    assert results.good == 3
    assert [hit.path for hit in results.hits if hit.boxes] == paths(results)[:3]
    upright = next(hit for hit in results.hits if hit.path == "boot0.png")
    assert upright.boxes[0] == pytest.approx((0.38, 0.3, 0.66, 0.66), abs=0.02)


def test_a_shape_that_the_library_lacks_has_no_good_hits(library):
    assert search(library[0], stage(outline("cross"))).good == 0


def test_an_indexed_picture_finds_itself_and_then_its_kind(library):
    arrow = search(library[0], stage(picture("arrow"))).hits[2]
    results = search(library[0], {"mode": "shape", "image": {"id": arrow.id}})
    assert results.hits[0].id == arrow.id
    assert sorted(paths(results)[:3]) == ["arrow0.png", "arrow1.png", "arrow2.png"]


def test_spot_boxes_a_small_detail_in_a_large_drawing(library):
    runtime, _, anchors = library
    results = search(runtime, stage(drawings.query("anchor"), method="spot"))
    assert (results.good, results.hits[0].path) == (1, "sheet.png")
    assert [overlap(box, anchor) > 0.7 for box, anchor in zip(sorted(results.hits[0].boxes), anchors, strict=True)] == [
        True
    ] * 2
    assert search(runtime, stage(drawings.query("star"), method="spot")).good == 0


def test_a_detail_boxed_in_hatching_finds_its_like_elsewhere(library):
    runtime, _, anchors = library
    drawing = search(runtime, stage(drawings.query("bell"), method="spot")).hits[0]
    box = np.add(anchors[0], [-0.008, -0.03, 0.008, 0.03]).tolist()
    results = search(runtime, {"mode": "shape", "method": "spot", "image": {"id": drawing.id}, "box": box})
    assert any(overlap(each, anchors[1]) > 0.6 for each in results.hits[0].boxes)


@pytest.mark.parametrize("method", [None, "spot"])
def test_shards_do_not_change_the_results(library, method):
    runtime, settings, _ = library
    asked = stage(drawings.query("anchor") if method else outline("flower"), method=method)
    with connect(settings.model_copy(update={"shards": 3})) as sharded:
        assert search(sharded, asked).hits == search(runtime, asked).hits


@pytest.mark.parametrize(("method", "cause"), [(None, "no shape"), ("spot", "no lines")])
def test_a_blank_canvas_is_refused_with_the_reason(library, method, cause):
    with pytest.raises(Invalid, match=cause):
        search(library[0], stage(np.full((50, 50, 3), 255, np.uint8), method=method))
