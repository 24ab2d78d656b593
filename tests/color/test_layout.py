import numpy as np
import pytest

from benchmarks.plain.color import pose_scores, with_squares
from inkling_color.probe import best_poses
from tests.color.figures import (
    BOTTOM,
    CLEAR,
    GRASS,
    METHODS,
    RED,
    SAND,
    SKY,
    TOP,
    block,
    figure,
    good,
    grainy,
    prepare,
    query,
    scores,
)

FLAG = figure(((0, 0, 0.35, 1), RED), ((0.35, 0, 1, 0.4), SKY), on=SAND)


def badge(x, y, side):
    """A red square in a blue one."""
    return [((x, y, x + side, y + side), SKY), (np.array([x, y, x, y]) + side * np.array([0.2, 0.2, 0.8, 0.8]), RED)]


def refine(painting, pictures, **options):
    return METHODS["layout"].refine(prepare("layout", query(painting), **options), block("layout", pictures))


def test_the_kernel_agrees_with_the_formula():
    probe = prepare("layout", query(FLAG)).scan
    grids = block("layout", np.random.default_rng(0).integers(0, 256, (37, 3, 3, 3), np.uint8))["coarse"]
    expected = pose_scores(probe, with_squares(grids))
    found, chosen = best_poses(grids, probe)
    assert found == pytest.approx(expected.max(axis=1), abs=1e-4)
    assert found == pytest.approx(expected[np.arange(len(grids)), chosen], abs=1e-4)


def test_a_painting_a_little_off_in_place_size_and_shade_still_matches():
    photo = grainy(figure((TOP, SKY), ((0.3, 0.4, 0.55, 0.7), RED), on=GRASS))
    painting = figure(((0, 0, 1, 0.4), "#2090ff"), ((0, 0.7, 1, 1), "#20b020"), ((0.38, 0.42, 0.68, 0.76), "#ff0000"))
    others = [figure((TOP, SKY), on=GRASS), photo[::-1]]
    assert good("layout", query(painting), [photo, *others]) == [True, False, False]


def test_vivid_paint_matches_both_itself_and_the_duller_thing_that_it_stands_for():
    assert good("layout", query(figure(on="#00e000")), [figure(on=c) for c in ("#00e000", "#58a03c", "grey")]) == [
        True,
        True,
        False,
    ]


def test_two_colours_do_not_pass_for_their_mixture():
    mixture, halves = scores(
        "layout", query(figure(on="#777777")), [figure(on="#777777"), figure((TOP, "black"), on="white")]
    )
    assert mixture > 0 > halves


@pytest.mark.parametrize(
    ("option", "painting", "picture", "box"),
    [
        ("anywhere", figure(*badge(0.05, 0.05, 0.3)), figure(*badge(0.6, 0.55, 0.3), on=GRASS), (0.6, 0.55, 0.9, 0.85)),
        ("any_size", figure(*badge(0, 0, 1)), figure(*badge(0.3, 0.3, 0.4), on=GRASS), (0.3, 0.3, 0.7, 0.7)),
        ("turned", FLAG, np.rot90(FLAG), (0, 0, 1, 1)),
        ("mirrored", FLAG, FLAG[:, ::-1], (0, 0, 1, 1)),
    ],
)
def test_an_option_finds_what_the_default_does_not_and_says_where(option, painting, picture, box):
    assert good("layout", query(painting), [picture]) == [False]
    pictures = [picture, figure(on=GRASS)]
    found = refine(painting, pictures, **{option: True})
    assert found.values[0] > 0 > found.values[1]
    assert found.boxes[0] == pytest.approx(box, abs=0.08)
    assert np.isnan(found.boxes[1]).all()
    scanned = METHODS["layout"].scan(prepare("layout", query(painting), **{option: True}), block("layout", pictures))
    assert scanned[0] > 0 > scanned[1]


def test_options_never_lose_the_painting_as_it_is():
    freed = refine(FLAG, [FLAG], anywhere=True, any_size=True, turned=True, mirrored=True)
    assert freed.values[0] >= refine(FLAG, [FLAG]).values[0]


def test_a_dab_over_a_base_finds_the_picture_with_both():
    spot, meadow = (0.45, 0.65, 0.55, 0.77), figure((TOP, SKY), on=GRASS)
    pictures = [meadow, figure((TOP, SKY), (spot, RED), on=GRASS), figure((spot, RED), on=SAND)]
    assert scores("layout", query(figure((spot, RED)), base=grainy(meadow)), pictures).argmax() == 1


def test_a_rubbed_out_part_of_the_base_counts_for_nothing():
    base = grainy(figure(((0, 0.3, 1, 1), CLEAR), on=SKY))
    grass, sand = scores("layout", query(figure(), base=base), [figure((BOTTOM, c), on=SKY) for c in (GRASS, SAND)])
    assert grass == pytest.approx(sand, abs=1e-3)


def test_one_dab_is_trusted_less_than_a_whole_painting():
    assert (
        2 * prepare("layout", query(figure(((0.4, 0.4, 0.5, 0.5), RED)))).trust < prepare("layout", query(FLAG)).trust
    )
