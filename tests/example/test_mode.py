import numpy as np
import pytest
from PIL import Image

from inkling.errors import Conflict, Invalid, Unavailable
from inkling.library import ListPictures
from inkling_example import mutual, neighbours
from inkling_example.mode import CLASSIC
from inkling_runtime.wiring import Settings, connect
from inkling_vision import vectors
from tests.example.scenes import photo, stripes
from tests.support import CAT, COFFEE, ROCKET, index, inline, paths, random_pictures, search

RED, BLUE = ("#400", "red"), ("#004", "#44f")


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    """The settings of a library without the encoder."""
    folder = tmp_path_factory.mktemp("plain")
    photos = random_pictures(folder / "photos", range(12))
    for name, colours in (("red", RED), ("blue", BLUE)):
        for degrees in (0, 90):
            stripes(12, degrees, colours).save(photos / f"{name}{degrees}.png")
    settings = Settings(data=folder / "data", model=str(folder / "no-model"))
    with connect(settings) as runtime:
        index(runtime, photos, methods=["example.haralick"])
    return settings


@pytest.fixture(scope="module")
def classic(plain):
    with connect(plain) as runtime:
        yield runtime


@pytest.fixture(scope="module")
def samples(sample_library):
    with connect(sample_library) as runtime:
        yield runtime


def by_id(runtime, path):
    return {"id": next(each.id for each in runtime.ask(ListPictures()).pictures if each.path == path)}


def example(**fields):
    return {"mode": "example"} | fields


@pytest.mark.parametrize("method", [each.name for each in CLASSIC] + ["copies"])
def test_a_method_finds_the_example_and_ranks_alike_on_any_shards(plain, classic, method):
    stage = example(method=method, image=by_id(classic, "3.png"))
    found = search(classic, stage)
    assert (paths(found)[0], found.good >= 1) == ("3.png", True)
    with connect(plain.model_copy(update={"shards": 3})) as sharded:
        assert search(sharded, stage).hits == found.hits


@pytest.mark.parametrize("method", [each.name for each in CLASSIC] + ["copies"])
def test_nothing_is_good_where_nothing_is_like_the_example(classic, method):
    assert search(classic, example(method=method, image=inline(photo("astronaut")))).good == 0


def test_options_choose_the_weighting_and_the_tiles(classic):
    def scores(method, **options):
        found = search(classic, example(method=method, image=by_id(classic, "3.png"), options=options))
        return tuple(hit.score for hit in found.hits)

    weightings = "laplacian", "probability", "entropy", "typicality", "outlier"
    assert len({scores("histogram", weighting=each) for each in weightings}) == 5
    assert scores("luv", tiles=True) != scores("luv")
    with pytest.raises(Invalid, match=r"weighting.*laplacian"):
        scores("histogram", weighting="sobel")


def test_haralick_is_off_until_it_is_asked_for(settings, tmp_path):
    with connect(settings) as runtime:
        index(runtime, random_pictures(tmp_path / "photos", [1]))
        with pytest.raises(Conflict, match=r"--methods example\.haralick"):
            search(runtime, example(method="haralick", image=inline(stripes(8))))


def test_without_the_model_the_default_ranks_by_colour_and_says_so(classic):
    image = inline(stripes(10, 0, BLUE))
    found = search(classic, example(image=image))
    assert (paths(found)[0], found.good, len(found.notes)) == ("blue0.png", 0, 1)
    assert "model is not available" in found.notes[0]
    with pytest.raises(Unavailable, match="model is not available"):
        search(classic, example(image=image, method="embedding"))


def test_one_example_can_give_the_colour_and_another_the_layout(classic):
    examples = [
        {"image": by_id(classic, "red0.png"), "aspect": "colour"},
        {"image": by_id(classic, "blue90.png"), "aspect": "layout"},
    ]
    assert paths(search(classic, example(examples=examples)))[0] == "red90.png"
    with pytest.raises(Invalid, match="compares layout"):
        search(classic, example(examples=examples[:1], method="fourier"))


def test_a_picture_nearer_to_a_disliked_example_is_not_good(classic):
    liked = example(method="histogram", image=inline(stripes(14, 0, RED)))
    assert search(classic, liked).good == 2
    assert search(classic, liked | {"examples": [{"image": by_id(classic, "red0.png"), "weight": -1}]}).good == 0
    only_disliked = search(classic, example(method="histogram", examples=[{"image": liked["image"], "weight": -1}]))
    assert (only_disliked.good, set(paths(only_disliked)[-2:])) == (0, {"red0.png", "red90.png"})


@pytest.mark.parametrize("tiles", [False, True])
def test_luv_takes_several_examples(classic, tiles):
    examples = [{"image": by_id(classic, "red0.png")}, {"image": by_id(classic, "blue0.png"), "weight": -1}]
    found = search(classic, example(method="luv", examples=examples, options={"tiles": tiles}))
    assert set(paths(found)[: found.good]) == {"red0.png", "red90.png"}


def test_a_blank_canvas_is_refused(classic):
    with pytest.raises(Invalid, match="blank"):
        search(classic, example(method="histogram", image=inline(Image.new("RGBA", (20, 20)))))


def test_the_default_finds_each_liked_example_and_sinks_the_disliked(samples, sample_library):
    cat, coffee, rocket = (by_id(samples, path) for path in (CAT, COFFEE, ROCKET))
    stage = example(image=cat, examples=[{"image": rocket}, {"image": coffee, "weight": -1}])
    found = search(samples, stage)
    assert (set(paths(found)[:2]), found.good) == ({CAT, ROCKET}, 2)
    assert COFFEE in paths(found)[-3:]
    with connect(sample_library.model_copy(update={"shards": 3})) as sharded:
        assert search(sharded, stage).hits == found.hits


def test_the_heavier_example_leads(samples):
    for first, second in ((CAT, ROCKET), (ROCKET, CAT)):
        examples = [{"image": by_id(samples, second)}, {"image": by_id(samples, first), "weight": 3}]
        assert paths(search(samples, example(examples=examples)))[:2] == [first, second]


def test_the_default_has_no_good_hit_for_a_stranger(samples):
    assert search(samples, example(image=inline(photo("immunohistochemistry")))).good == 0


def test_a_lone_neighbour_gains_on_a_crowd_that_is_nearer_to_itself():
    places = np.float32([2, 2.1, 2.2, 2.3, 2.4, -2.2])  # the example is at 0
    gains = neighbours.gains(-np.abs(places - places[:, None]), -np.abs(places)[None], np.empty((0, 6), np.float32))
    assert (gains.argmax(), gains.min() >= 0) == (5, True)
    disliked = -np.abs(places + 2.3)[None]
    assert neighbours.gains(-np.abs(places - places[:, None]), -np.abs(places)[None], disliked)[5] < gains[5] / 2


def test_patches_pair_off_wherever_they_are_and_only_once():
    cells = vectors.unit(np.random.default_rng(0).normal(size=(20, 128)))
    assert mutual.agreement(cells, cells[::-1]) == pytest.approx(1)
    assert mutual.agreement(cells[[0] * 20], cells) == pytest.approx(1 / 20)
