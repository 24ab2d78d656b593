import cv2
import numpy as np
import pytest
from skimage import data

from inkling.search import Stage
from inkling_region.adjacency import MOST, SMALLEST
from inkling_region.segmentation import extent, segment, small_lab
from inkling_region.selection import outlines, selection
from inkling_runtime.modes import Unusable
from tests.region.figures import GRASS, LAVENDER, LEFT, RED, RIGHT, SKY, TOP, query, scene

NOISE = np.random.default_rng(0).integers(0, 256, (200, 1024, 3), np.uint8)
ODD = {"dot": NOISE[:1, :1], "row": NOISE[:1], "column": NOISE[:, :1], "four": NOISE[:2, :2], "noise": NOISE}


def extents(pixels):
    labels = segment(small_lab(pixels))
    return np.array([extent(labels == region) for region in range(labels.max() + 1)])


def test_regions_are_the_things_drawn_from_the_largest():
    found = extents(scene(((0, 0, 1, 0.4), SKY), (LEFT, RED), on=GRASS))
    assert found == pytest.approx(np.array([(0, 0.4, 1, 1), (0, 0, 1, 0.4), LEFT]), abs=0.02)


def test_a_mixture_of_colours_is_one_region():
    assert extents(scene((LEFT, LAVENDER), on=SKY)) == pytest.approx(np.array([(0, 0, 1, 1), LEFT]), abs=0.03)


def test_two_things_of_one_colour_are_two_regions():
    assert len(extents(scene((LEFT, RED), (RIGHT, RED)))) == 3


def test_a_speck_and_a_gentle_gradient_make_no_regions():
    pixels = np.tile(np.linspace(115, 140, 96).astype(np.uint8)[:, None], (72, 1, 3))
    pixels[30:33, 30:33] = RED
    assert len(extents(pixels)) == 1


@pytest.mark.parametrize("name", [*ODD, "astronaut", "coffee"])
def test_any_picture_has_a_few_connected_regions_and_each_can_be_clicked(name):
    pixels = ODD[name] if name in ODD else getattr(data, name)()
    labels = segment(small_lab(pixels))
    assert labels.max() < MOST
    whole, clicked = query(pixels), []
    for outline in outlines(whole):
        box = Stage(mode="region", image={"id": "any"}, box=outline.box).box
        mask = selection(whole.within(box)).mask
        assert mask.mean() >= SMALLEST
        assert cv2.connectedComponents(mask.astype(np.uint8), connectivity=4)[0] == 2
        assert all(0 <= value <= 1 for corner in outline.polygon for value in corner)
        clicked.append(mask)
    assert (np.sum(clicked, axis=0) == 1).all()


def test_a_click_on_the_background_leaves_out_what_a_dragged_frame_holds():
    whole = query(scene((LEFT, RED)))
    background, thing = outlines(whole)
    assert selection(whole.within(background.box)).mask.mean() == pytest.approx(7 / 8, abs=0.01)
    assert selection(whole.within((0, 0, 1, 1))).mask.all()
    assert [*np.min(thing.polygon, axis=0), *np.max(thing.polygon, axis=0)] == pytest.approx(LEFT, abs=0.02)


def test_a_thin_frame_is_drawn_before_the_larger_region_inside_it():
    frame, inside = outlines(query(scene(((0.1, 0.1, 0.9, 0.9), RED))))
    assert frame.box[0] < inside.box[0]


def test_what_is_transparent_is_neither_outlined_nor_searched_for():
    cutout = query(scene((TOP, SKY))).image
    cutout[36:, :, 3] = 0
    assert [outline.box for outline in outlines(query(cutout))] == [pytest.approx(TOP, abs=0.01)]
    assert selection(query(cutout)).mask.mean() == 0.5
    with pytest.raises(Unusable, match="transparent"):
        selection(query(cutout, (0, 0.6, 1, 1)))


def test_the_smallest_box_holds_a_pixel():
    assert selection(query(scene(), (0.999999, 0.5, 1, 0.500001))).mask.sum() == 1
