import pytest
from PIL import Image, ImageDraw
from skimage import data

from inkling.errors import Unavailable
from inkling.search import ListModes
from inkling_runtime.wiring import connect
from tests.support import CAT, COFFEE, RED_DISC, ROCKET, doodle, index, inline, painting, paths, random_pictures, search

EDGE = {"mode": "edge", "image": inline(doodle())}
COLOR = {"mode": "color", "image": inline(painting())}


def words(text, **fields):
    return {"mode": "text", "text": text, **fields}


@pytest.mark.parametrize(("text", "path"), [("a cat", CAT), ("eine Tasse Kaffee", COFFEE), ("cohete", ROCKET)])
def test_words_in_any_language_find_the_photo(samples, text, path):
    assert paths(search(samples, words(text)))[0] == path


def test_good_counts_real_matches_and_is_0_without_any(samples):
    assert search(samples, words("a cat")).good == 1
    assert search(samples, words("a giraffe")).good == 0


@pytest.mark.parametrize("wrong", [EDGE, {"mode": "color", "image": inline(painting("green"))}], ids=["edge", "color"])
def test_a_drawing_that_fits_nothing_does_not_unseat_what_the_words_found(samples, wrong):
    results = search(samples, words("a cat"), wrong)
    assert (paths(results)[0], results.good) == (CAT, 1)


def test_a_word_a_doodle_and_a_colour_find_the_picture(samples):
    results = search(samples, words("a simple shape"), EDGE, COLOR)
    assert paths(results)[0] == RED_DISC
    assert all(hit.score == pytest.approx(sum(hit.shares), abs=1e-3) for hit in results.hits)
    assert [hit.score for hit in results.hits] == sorted((hit.score for hit in results.hits), reverse=True)


def test_an_example_is_an_upload_or_an_id_and_may_be_unwanted(samples):
    best = search(samples, {"mode": "example", "image": inline(Image.fromarray(data.chelsea()[20:, 40:]))}).hits[0]
    assert best.path == CAT
    by_id = {"mode": "example", "image": {"id": best.id}}
    assert paths(search(samples, by_id))[0] == CAT
    assert paths(search(samples, by_id | {"weight": -1}))[-1] == CAT


def test_a_box_or_rubbing_out_picks_the_part_that_is_meant(samples):
    both = Image.new("RGB", (600, 250))
    for left, photo in ((0, data.chelsea()), (300, data.coffee())):
        both.paste(Image.fromarray(photo).resize((300, 250)), (left, 0))
    for path, box, other_half in ((CAT, [0, 0, 0.5, 1], (32, 0, 64, 64)), (COFFEE, [0.5, 0, 1, 1], (0, 0, 32, 64))):
        mask = Image.new("RGBA", (64, 64))
        ImageDraw.Draw(mask).rectangle(other_half, "black")
        assert paths(search(samples, {"mode": "example", "image": inline(both), "box": box}))[0] == path
        assert paths(search(samples, {"mode": "example", "base": inline(both), "erase": inline(mask)}))[0] == path


def test_without_the_model_colour_and_names_work_and_the_rest_says_why(runtime, tmp_path):
    index(runtime, random_pictures(tmp_path / "photos", range(5)))
    picture = {"image": inline(Image.open(tmp_path / "photos" / "3.png"))}
    assert paths(search(runtime, {"mode": "color"} | picture))[0] == "3.png"
    by_name = search(runtime, words("3.png"))
    assert (paths(by_name)[0], "model is not available" in by_name.notes[0]) == ("3.png", True)
    for stage in (words("a cat"), {"mode": "example", "method": "embedding"} | picture):
        with pytest.raises(Unavailable, match="model is not available"):
            search(runtime, stage)
    limited = {mode.name for mode in runtime.ask(ListModes()).modes if mode.unavailable}
    assert limited == {"text", "example", "edge", "region", "feedback"}


def test_pictures_that_a_mode_cannot_judge_yet_stay_and_are_reported(settings, tmp_path, model):
    with connect(settings) as runtime:
        index(runtime, random_pictures(tmp_path / "photos", range(3)))
    with connect(type(settings)(data=settings.data)) as runtime:
        results = search(runtime, words("a cat"))
    assert (len(results.hits), results.good) == (3, 0)
    assert "3 of 3 pictures are not yet indexed" in results.notes[0]


def test_an_empty_library_has_no_hits(runtime):
    assert search(runtime, COLOR, COLOR | {"combine": "whitelist"}).total == 0


def test_pages_hold_still_while_pictures_come_and_hide_those_that_go(runtime, tmp_path):
    folder = random_pictures(tmp_path / "photos", range(30))
    index(runtime, folder)
    first = search(runtime, COLOR)
    index(runtime, random_pictures(folder, range(30, 42)))
    pages = [search(runtime, COLOR, revision=first.revision, offset=start, limit=10) for start in (0, 10, 20, 30)]
    assert [hit for page in pages for hit in page.hits] == first.hits
    assert (pages[0].newer, search(runtime, COLOR).total) == (12, 42)
    (folder / first.hits[0].path).unlink()
    index(runtime, folder)
    assert search(runtime, COLOR, revision=first.revision).hits == first.hits[1:]


def test_collections_are_searched_singly_or_together(runtime, tmp_path):
    index(runtime, random_pictures(tmp_path / "a", [1, 2]), collection="a")
    index(runtime, random_pictures(tmp_path / "b", [2, 3]), collection="b")
    assert sorted(paths(search(runtime, COLOR, collection="b"))) == ["2.png", "3.png"]
    assert sorted(paths(search(runtime, COLOR, collection=["a", "b"]))) == ["1.png", "2.png", "3.png"]


@pytest.mark.usefixtures("few_modes")
def test_refined_rankings_do_not_depend_on_shards_or_on_what_was_asked_before(settings, tmp_path, overhear):
    """The library is large enough for only the leaders to be refined."""
    chain = [COLOR, {"mode": "color", "image": inline(painting("teal").rotate(45, translate=(9, 9)))}]
    with connect(settings) as runtime:
        index(runtime, random_pictures(tmp_path / "photos", range(1300)))
        search(runtime, chain[0], chain[1] | {"weight": -1})
        expected = search(runtime, *chain, limit=1000)
        heard = overhear(runtime)
        search(runtime, chain[0], chain[1] | {"weight": 7})
        assert heard == []
    with connect(settings.model_copy(update={"shards": 3})) as runtime:
        assert search(runtime, *chain, limit=1000) == expected


def test_a_restored_backup_is_not_searched_with_the_indexes_of_its_future(settings, tmp_path):
    photos, catalog = tmp_path / "photos", settings.data / "catalog.sqlite3"
    photos.mkdir()

    def add_and_find(colour):
        Image.new("RGB", (32, 32), colour).save(photos / f"{colour}.png")
        with connect(settings) as runtime:
            index(runtime, photos)
            return [paths(search(runtime, {"mode": mode, "text": colour}))[0] for mode in ("color", "text")]

    add_and_find("red")
    backup = catalog.read_bytes()
    add_and_find("green")
    catalog.write_bytes(backup)
    (photos / "green.png").unlink()
    assert add_and_find("blue") == ["blue.png", "blue.png"]


def test_an_example_outlives_its_file(runtime, tmp_path):
    index(runtime, folder := random_pictures(tmp_path / "photos", range(5)))
    gone = search(runtime, COLOR).hits[0]
    (folder / gone.path).unlink()
    index(runtime)
    assert search(runtime, {"mode": "color", "image": {"id": gone.id}}).total == 4


def test_a_cached_stage_outlives_its_modes_service(few_modes, runtime, tmp_path):
    index(runtime, random_pictures(tmp_path / "photos", range(5)))
    red = {"mode": "color", "text": "red"}
    expected = search(runtime, red)
    for address in ("color", "color.0of1"):
        runtime.resources.bus._served.pop(address)
    with pytest.raises(Unavailable, match="color"):
        search(runtime, red | {"text": "blue"})
    assert search(runtime, red) == expected
