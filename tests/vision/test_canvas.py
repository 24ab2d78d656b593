import numpy as np
import pytest

from inkling_vision.canvas import flatten

GREEN, RED, WHITE, BLACK = (30, 140, 60, 255), (220, 20, 20, 255), (255, 255, 255, 255), (0, 0, 0, 255)
CLEAR = (0, 0, 0, 0)


def sheet(color, patch=None, shape=(40, 60)):
    pixels = np.full((*shape, 4), color, np.uint8)
    if patch:
        pixels[10:20, 10:20] = patch
    return pixels


@pytest.mark.parametrize("paper", [CLEAR, WHITE, BLACK])
def test_a_drawings_paper_does_not_hide_the_base(paper):
    assert np.array_equal(flatten(sheet(paper, RED), sheet(GREEN)), sheet(GREEN, RED)[..., :3])


def test_white_painted_on_a_transparent_canvas_covers_the_base():
    assert np.array_equal(flatten(sheet(CLEAR, WHITE), sheet(GREEN)), sheet(GREEN, WHITE)[..., :3])


def test_pale_paint_on_white_paper_is_solid():
    pale = (235, 240, 255, 255)
    assert tuple(flatten(sheet(WHITE, pale), sheet(GREEN))[15, 15]) == pale[:3]


def test_a_rubbed_out_part_can_be_painted():
    assert np.array_equal(flatten(sheet(CLEAR, RED), sheet(GREEN, CLEAR)), sheet(GREEN, RED)[..., :3])


def test_a_drawing_with_no_base_is_flattened_on_white():
    assert np.array_equal(flatten(sheet(CLEAR, RED), None), sheet(WHITE, RED)[..., :3])


def test_a_hole_is_filled_from_its_surroundings_and_not_from_what_was_rubbed_out():
    flat = flatten(sheet(CLEAR), sheet(GREEN, (*RED[:3], 0)))
    assert np.abs(flat.astype(int) - GREEN[:3]).max() <= 8


@pytest.mark.parametrize("shape", [(1, 1), (22, 1024)])
def test_a_base_rubbed_out_altogether_leaves_white(shape):
    flat = flatten(sheet(CLEAR, shape=shape), sheet(CLEAR, shape=shape))
    assert np.array_equal(flat, np.full((*shape, 3), 255))
