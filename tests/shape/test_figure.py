import cv2
import numpy as np
import pytest
from skimage import data

from inkling_runtime.modes import Unusable, WorkingCopy
from inkling_shape import figure
from inkling_shape.mode import MODE
from tests.shape.figures import mask, outline, picture, query_of


def agreement(found, truth):
    """Intersection over union, in the frame of `truth`."""
    left, top, right, bottom = (np.array(found.box) * np.tile(truth.shape[::-1], 2)).round().astype(int)
    whole = np.zeros_like(truth)
    inner = found.mask[figure.MARGIN : -figure.MARGIN, figure.MARGIN : -figure.MARGIN].astype(np.uint8)
    whole[top:bottom, left:right] = cv2.resize(inner, (right - left, bottom - top), interpolation=cv2.INTER_NEAREST)
    return (whole & truth).sum() / (whole | truth).sum()


@pytest.mark.parametrize(
    ("colour", "backdrop"),
    [
        ((0, 0, 0), (255, 255, 255)),
        ((255, 255, 255), (0, 0, 0)),
        ((200, 60, 60), (40, 140, 60)),
        ((225,) * 3, (250,) * 3),
    ],
)
def test_an_object_is_lifted_off_a_backdrop_of_any_colour(colour, backdrop):
    found = figure.separate(picture("boot", colour, backdrop))
    assert found.isolated
    assert agreement(found, mask("boot")) > 0.98


def test_shading_grain_and_a_soft_shadow_are_no_part_of_the_object():
    shadow = cv2.GaussianBlur(mask("boot", 300, at=(0.58, 0.55)).astype(np.float32), (0, 0), 12)
    backdrop = (np.linspace(160, 240, 300)[:, None] * (1 - 0.3 * shadow))[..., None] * [1, 0.97, 0.9]
    pixels = picture("boot", (150, 40, 30), backdrop, 300) + np.random.default_rng(0).normal(0, 3, (300, 300, 3))
    assert agreement(figure.separate(pixels.clip(0, 255).astype(np.uint8)), mask("boot", 300)) > 0.9


def test_a_silhouette_may_touch_every_side():
    assert agreement(figure.separate(picture("disc", size=1.04)), mask("disc", size=1.04)) > 0.98


@pytest.mark.parametrize("name", ["disc", "flower"])
def test_a_white_silhouette_that_fills_the_query_is_not_taken_for_paper(name):
    found = figure.of_query(query_of(picture(name, (255, 255, 255), (0, 0, 0), 300, size=1.0)))
    assert agreement(found, mask(name, 300, size=1.0)) > 0.98


def test_a_pencil_outline_is_read_from_a_photo_with_a_shadow_across_the_sheet():
    light = cv2.GaussianBlur(np.where(np.tri(400, k=-120), 0.6, 1.0), (0, 0), 8)[..., None] * [230, 222, 205]
    pixels = light * (0.5 + outline("boot", [(0.1, 0.02)], 400) / 510) + np.random.default_rng(0).normal(
        0, 2, (400, 400, 1)
    )
    assert agreement(figure.of_query(query_of(pixels.astype(np.uint8))), mask("boot", 400)) > 0.9


def test_a_frame_around_the_picture_is_not_the_object():
    pixels = cv2.rectangle(picture("boot"), (0, 0), (159, 159), (0, 0, 0), 5)
    assert agreement(figure.separate(pixels), mask("boot")) > 0.95


def test_a_small_object_in_a_large_picture_keeps_its_detail():
    found = figure.separate(picture("flag", side=1024, size=0.08, at=(0.8, 0.2)))
    assert agreement(found, mask("flag", 1024, size=0.08, at=(0.8, 0.2))) > 0.97


def test_a_caption_and_dust_are_left_out():
    pixels = cv2.putText(picture("boot"), "no. 17", (5, 152), cv2.FONT_HERSHEY_SIMPLEX, 0.4, (0, 0, 0))
    pixels[10, 140] = 0
    assert agreement(figure.separate(pixels), mask("boot")) > 0.98


def test_the_salient_part_of_a_photo_is_its_object():
    grass = data.grass()[:240, :240, None] * np.array([0.5, 0.9, 0.3])
    found = figure.separate(picture("boot", (220, 40, 40), grass, 240))
    assert not found.isolated
    assert agreement(found, mask("boot", 240)) > 0.8


@pytest.mark.parametrize(
    "gaps", [(), [(0.1, 0.03)], [(0.3, 0.12)], [(start, 0.04) for start in (0.1, 0.35, 0.6, 0.85)]]
)
@pytest.mark.parametrize("name", ["boot", "disc"])
def test_an_outline_need_not_be_closed(name, gaps):
    found = figure.of_query(query_of(outline(name, gaps, degrees=20)))
    assert found.pixels is None
    assert agreement(found, mask(name, 240, degrees=20)) > 0.9


def test_a_whole_side_may_be_left_open():
    assert agreement(figure.of_query(query_of(outline("square", [(0, 0.25)]))), mask("square", 240)) > 0.9


def test_a_gap_is_closed_though_inner_lines_already_enclose_most():
    pixels = outline("disc", [(0.1, 0.025)])
    pixels[48:192, 119:122] = pixels[119:122, 48:192] = 0
    assert agreement(figure.of_query(query_of(pixels)), mask("disc", 240)) > 0.9


def test_white_strokes_on_a_transparent_canvas_are_an_outline():
    strokes = np.dstack([np.full((240, 240, 3), 255, np.uint8), 255 - outline("boot", [(0.5, 0.03)])[..., 0]])
    assert agreement(figure.of_query(query_of(strokes)), mask("boot", 240)) > 0.9


def test_a_horseshoe_is_not_taken_for_an_open_outline():
    pixels = cv2.ellipse(np.full((160, 160, 3), 255, np.uint8), (80, 80), (50, 50), 0, 40, 320, (0, 0, 0), 16)
    assert agreement(figure.separate(pixels), pixels[..., 0] == 0) > 0.98


@pytest.mark.parametrize("level", [0, 255])
def test_a_blank_canvas_is_refused(level):
    with pytest.raises(Unusable, match="no shape"):
        figure.of_query(query_of(np.full((64, 64, 4), level, np.uint8)))


@pytest.mark.parametrize("size", [(1, 1), (1, 1024), (1024, 2), (7, 5), (33, 33), (40, 700)])
@pytest.mark.parametrize("levels", [1, 2, 256])
def test_any_picture_can_be_described(size, levels):
    pixels = (np.random.default_rng(0).integers(0, levels, (*size, 1)) * (255 // max(levels - 1, 1))).repeat(3, 2)
    copy = WorkingCopy(pixels.astype(np.uint8), None)
    assert all(np.isfinite(part).all() for each in MODE.extracts for part in each.extract(copy).values())
