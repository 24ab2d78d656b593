import numpy as np
import pytest
from PIL import Image

from inkling.library import ListPictures
from inkling_feedback import colours, zones
from inkling_runtime.modes import WorkingCopy
from inkling_runtime.wiring import Settings, connect
from inkling_vision.virtual import decoded
from tests.spread.planted import Library, figure, good, stems
from tests.support import RED_DISC, doodle, index, inline, paths, search

PLACES = {"left": (4, 14, 22, 34), "right": (26, 14, 44, 34), "top": (14, 2, 34, 20)}
PAINTS = ("red", "blue", "green")


@pytest.fixture(scope="module")
def figures(tmp_path_factory):
    """Without the encoder."""
    folder = tmp_path_factory.mktemp("figures")
    (folder / "photos").mkdir()
    for paint in PAINTS:
        for place, box in PLACES.items():
            figure(paint, box, ground="white").save(folder / "photos" / f"{paint}-{place}.png")
    with connect(Settings(data=folder / "data", model=str(folder / "no-model"))) as runtime:
        index(runtime, folder / "photos")
        yield Library(runtime)


def found(library, *marks):
    return search(library.runtime, {"mode": "feedback", "examples": [mark for some in marks for mark in some]})


def described(module, image):
    return decoded(module.extract(WorkingCopy(np.array(image), None)))


def test_a_mark_for_colour_ignores_the_layout(figures):
    results = found(figures, figures.marks("red-left", "blue-left", aspect="colour"))
    assert good(results) == {f"red-{place}" for place in PLACES}
    assert set(stems(results)[-3:]) == {f"blue-{place}" for place in PLACES}


def test_a_mark_for_layout_ignores_the_colour(figures):
    assert good(found(figures, figures.marks("red-left", aspect="layout"))) == {f"{paint}-left" for paint in PAINTS}


def test_the_colour_of_one_picture_and_the_layout_of_another_find_a_third(figures):
    marks = figures.marks("red-left", aspect="colour"), figures.marks("blue-top", aspect="layout")
    assert stems(found(figures, *marks))[0] == "red-top"


def test_a_thumb_works_without_the_model_and_on_an_upload(figures):
    results = found(figures, [{"image": inline(figure("green", (25, 15, 43, 35)))}])
    assert stems(results)[0] == "green-right"


def test_a_mark_for_one_aspect_overrides_a_thumb(figures):
    results = found(figures, figures.marks(rejected="red-left", aspect="colour"), figures.marks("red-left"))
    assert set(stems(results)[:2]) == {"blue-left", "green-left"}


def test_zones_do_not_depend_on_which_side_is_darker():
    dark, light = figure("black", PLACES["left"]), figure("yellow", PLACES["left"], ground="navy")
    assert described(zones, dark) @ described(zones, light) > 0.99
    assert described(zones, dark) @ described(zones, figure("black", PLACES["right"])) < 0.2


@pytest.mark.parametrize("module", [colours, zones])
@pytest.mark.parametrize("size", [(1, 1), (1024, 1), (3, 700)])
def test_any_picture_has_a_unit_descriptor(module, size):
    noise = np.random.default_rng(0).integers(0, 256, (*size, 3), np.uint8)
    for image in (noise, Image.new("RGB", size), Image.new("RGB", size, "blue")):
        assert np.linalg.norm(described(module, image)) == pytest.approx(1, abs=1e-3)


def test_after_a_sketch_an_accepted_pictures_contours_lift_the_same_shape(sample_library):
    with connect(sample_library) as runtime:
        disc = next(each.id for each in runtime.ask(ListPictures()).pictures if each.path == RED_DISC)
        marks = [{"image": {"id": disc}, "aspect": "layout"}]
        sketch = {"mode": "edge", "method": "arp", "image": inline(doodle())}
        refined = {"mode": "feedback", "method": "contours", "examples": marks, "combine": "whitelist", "keep": 12}
        assert set(paths(search(runtime, sketch, refined))[:2]) == {RED_DISC, "figures/bex.png"}
