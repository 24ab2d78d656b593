import shutil

import numpy as np
import pytest
from PIL import Image
from skimage import data

from inkling.errors import Invalid
from inkling.keywords import EditKeywords
from inkling.library import ListPictures
from inkling_runtime.wiring import connect
from inkling_text.spread import weights
from inkling_text.spread.tunnel import LOOKS, clustered
from inkling_vision.virtual import Space
from tests.spread.planted import embeddings, good, names, stems
from tests.support import CAT, COFFEE, index, paths, search


def tunnel(library, text, **options):
    return search(library.runtime, {"mode": "text", "method": "tunnel", "text": text, "options": options})


def test_a_nonsense_word_reaches_the_untagged_after_the_tagged(library):
    library.tag("Blörp", "a0 a1")
    results = tunnel(library, "blorp")
    assert (good(results), set(stems(results)[:2])) == (names("a"), {"a0", "a1"})
    assert tunnel(library, "zib").good == tunnel(library, "blorp zib").good == 0


def test_a_generic_word_goes_through_the_pictures_of_all_its_kinds(library):
    library.tag("tram", "a0")
    library.tag("Transport|Bicycles", "b0")
    library.tag("hot dog", "c0")
    assert good(tunnel(library, "a vehicle")) == names("a", "b")
    assert good(tunnel(library, "vehicle -tram")) == good(tunnel(library, "transport|bicycles")) == names("b")
    assert good(tunnel(library, "tram OR hot-dog")) == names("a", "c")
    assert tunnel(library, "dog").good == 0


def test_a_part_leads_to_its_wholes_but_makes_none_good(library):
    library.tag("bicycle", "b0")
    results = tunnel(library, "handlebar")
    assert (results.good, set(stems(results)[:8])) == (0, names("b"))


def test_the_weights_of_theme_and_look_are_the_users(library):
    library.tag("blorp", "a0 a1 a2")
    library.tag("blorp", "b0", weight=0.2)
    by_theme, by_look = tunnel(library, "blorp", look=0), tunnel(library, "blorp", theme=0)
    assert good(by_theme) == {"a0", "a1", "a2", "b0"}
    assert {hit.score for hit in by_theme.hits[4:]} == {0}
    assert set(stems(by_look)[:8]) == names("a")
    with pytest.raises(Invalid, match="cannot both be 0"):
        tunnel(library, "blorp", theme=0, look=0)


def test_a_picture_for_which_the_keyword_was_dismissed_is_not_reached(library):
    library.tag("blorp", "a0 a1 a2")
    library.edit("a7", dismiss=["blorp"])
    assert good(tunnel(library, "blorp")) == names("a") - {"a7"}


def test_the_visual_hierarchy_keeps_a_rare_look():
    features = embeddings(2, 150)[:151]
    looks, strengths = clustered(Space.learn(embeddings(2, 150)), features, np.ones(151, np.float32))
    assert len(looks) == len(strengths) == LOOKS
    assert (looks @ features[-1]).max() == pytest.approx(1)


def test_a_realisation_finds_what_its_clip_shows_and_not_the_rest_of_its_picture(sample_library, tmp_path):
    (folder := tmp_path / "more").mkdir()
    halves = [Image.fromarray(photo).resize((300, 240)) for photo in (data.chelsea(), data.coffee())]
    Image.fromarray(np.hstack(halves)).save(folder / "both.jpg")
    settings = sample_library.model_copy(update={"data": shutil.copytree(sample_library.data, tmp_path / "data")})
    with connect(settings) as runtime:
        index(runtime, folder)
        both = next(each.id for each in runtime.ask(ListPictures()).pictures if each.path == "both.jpg")
        clips = {"blorp": (0, 0, 0.5, 1), "zib": (0.5, 0, 1, 1)}
        runtime.ask(EditKeywords(pictures=[both], add=[{"text": text, "box": box} for text, box in clips.items()]))
        for text, wanted in (("blorp", CAT), ("zib", COFFEE)):
            results = search(runtime, {"mode": "text", "method": "tunnel", "text": text})
            assert paths(results)[: results.good] == ["both.jpg", wanted]
            assert [hit.boxes for hit in results.hits[:2]] == [[clips[text]], []]


def test_tags_rank_by_how_well_a_keyword_fits(library):
    library.tag("dog", "a0", weight=0.3)
    library.tag("dog", "b0 c0")
    library.tag("beach", "a0 b0")
    results = search(library.runtime, {"mode": "text", "method": "tags", "text": "dog on a beach"})
    assert stems(results)[: results.good] == ["b0", "a0"]


def test_a_keywords_weight_grows_while_it_is_wanted_and_starts_afresh_on_a_change_of_mind():
    once = weights.updated({}, {"dog": 0.5})
    twice = weights.updated(once, {"dog": 0.5})
    assert once["dog"] < twice["dog"] < 1
    assert weights.updated(twice, {"dog": -0.2}) == {"dog": -0.2}


def test_shards_change_nothing(library, settings):
    library.tag("blorp", "a0 a1 a2 a3")
    library.edit("a7", dismiss=["blorp"])
    with connect(settings.model_copy(update={"shards": 3})) as sharded:
        stage = {"mode": "text", "method": "tunnel", "text": "blorp"}
        assert search(sharded, stage).hits == search(library.runtime, stage).hits
