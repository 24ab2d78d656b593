"""The mode end to end."""

from pathlib import Path

import pytest
from PIL import Image
from skimage import data

from inkling.errors import Invalid
from inkling.library import ListPictures
from inkling.search import GetOutlines
from inkling_runtime.wiring import connect
from tests.region.figures import GRASS, LEFT, RED, RIGHT, SKY, scene
from tests.support import CAT, COFFEE, index, inline, paths, random_pictures, search

CUP = (0.28, 0.05, 0.7, 0.6)


def listed(runtime):
    return {picture.path: picture for picture in runtime.ask(ListPictures()).pictures}


def test_without_the_model_a_click_finds_its_region_on_any_number_of_shards(settings, tmp_path):
    folder = random_pictures(tmp_path / "photos", range(6))
    Image.fromarray(scene((LEFT, RED), on=SKY)).save(folder / "left.png")
    Image.fromarray(scene((RIGHT, RED), on=GRASS)).save(folder / "right.png")
    image = inline(Image.fromarray(scene((LEFT, RED))))
    with connect(settings) as runtime:
        index(runtime, folder)
        stage = {"mode": "region", "image": image}
        stage["box"] = runtime.ask(GetOutlines(mode="region", image=image)).outlines[-1].box
        results = search(runtime, stage)
        placed = search(runtime, stage | {"options": {"position": True}})
        with pytest.raises(Invalid, match="transparent"):
            search(runtime, {"mode": "region", "image": inline(Image.new("RGBA", (8, 8)))})
    assert results.good == 2
    assert {hit.path: hit.boxes for hit in results.hits[:2]} == {
        "left.png": [pytest.approx(LEFT, abs=0.02)],
        "right.png": [pytest.approx(RIGHT, abs=0.02)],
    }
    assert "weaker than usual" in results.notes[0]
    assert (placed.good, paths(placed)[0]) == (1, "left.png")
    with connect(settings.model_copy(update={"shards": 3})) as runtime:
        assert search(runtime, stage).hits == results.hits


def test_an_indexed_picture_and_its_upload_find_the_same(sample_library):
    with connect(sample_library) as runtime:
        coffee = listed(runtime)[COFFEE]
        by_id, by_upload = (
            search(runtime, {"mode": "region", "image": image, "box": CUP})
            for image in ({"id": coffee.id}, {"data": Path(coffee.root, coffee.path).read_bytes()})
        )
    assert (by_id.good, paths(by_id)[0]) == (by_upload.good, paths(by_upload)[0]) == (1, COFFEE)
    assert by_id.hits[0].boxes == [pytest.approx(CUP, abs=0.03)]
    assert [hit.score for hit in by_id.hits] == pytest.approx([hit.score for hit in by_upload.hits], abs=0.3)
    with connect(sample_library.model_copy(update={"shards": 3})) as runtime:
        assert search(runtime, {"mode": "region", "image": {"id": coffee.id}, "box": CUP}).hits == by_id.hits


def test_a_thing_is_found_from_a_picture_with_other_surroundings_which_match_nothing(sample_library):
    collage = Image.fromarray(data.immunohistochemistry()).resize((640, 320))
    collage.paste(Image.fromarray(data.chelsea()[:, 380:0:-1]).resize((400, 320)), (240, 0))
    with connect(sample_library) as runtime:
        cat, rest = (
            search(runtime, {"mode": "region", "image": inline(collage), "box": box})
            for box in ((0.45, 0.2, 0.85, 0.9), (0, 0, 0.3, 1))
        )
    assert (cat.good, paths(cat)[0]) == (1, CAT)
    assert rest.good == 0
    assert not any(hit.boxes for hit in rest.hits)
