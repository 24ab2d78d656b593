import numpy as np
import pytest
from scipy.spatial.distance import cdist
from skimage import data

from benchmarks.plain.region import adcs_scores, regions
from inkling_region.adcs import ADCS, EVIDENCE, stored_shades
from inkling_region.placement import Placement
from inkling_region.segmentation import small_lab
from inkling_region.selection import outlines
from inkling_region.shades import LATTICE, ORIGIN, STEP, attraction, coordinates, every_shade, on_axes, pixel_places
from inkling_runtime.modes import blocks
from tests.region.figures import GRASS, LAVENDER, LEFT, RED, RIGHT, SKY, described, matches, query, scene

SMALL = (0.1875, 0.42, 0.3125, 0.58)


def click(pixels):
    """On the innermost region."""
    return query(pixels, outlines(query(pixels))[-1].box)


def test_a_clicked_region_is_found_and_boxed_on_another_background():
    pictures = [scene((RIGHT, LAVENDER), on=SKY), scene((RIGHT, RED), on=SKY), scene(on=GRASS)]
    values, boxes, _ = matches(click(scene((LEFT, LAVENDER))), pictures)
    assert (values > EVIDENCE.threshold).tolist() == [True, False, False]
    assert boxes[0] == pytest.approx(RIGHT, abs=0.03)
    assert np.isnan(boxes[1:]).all()


def test_closer_shades_score_higher():
    blues = [scene((RIGHT, (110 + step, 160, 230))) for step in (0, 25, 50)]
    same, near, far = matches(click(scene((LEFT, SKY))), blues).values
    assert same > near > far


def test_a_box_over_two_regions_finds_the_two_side_by_side():
    def flag(x):
        return scene(((x, 0.25, x + 0.2, 0.75), RED), ((x + 0.2, 0.25, x + 0.4, 0.75), SKY))

    pictures = [flag(0.5), scene((LEFT, RED), (RIGHT, SKY)), scene((LEFT, RED))]
    values, boxes, _ = matches(query(flag(0.1), (0.1, 0.25, 0.5, 0.75)), pictures)
    assert values[0] > max(values[1:]) + 0.1
    assert boxes[0] == pytest.approx((0.5, 0.25, 0.9, 0.75), abs=0.02)


@pytest.mark.parametrize(("option", "other"), [("position", RIGHT), ("size", SMALL)])
def test_position_and_size_count_only_if_asked(option, other):
    clue, pictures = click(scene((LEFT, RED))), [scene((LEFT, RED)), scene((other, RED))]
    assert (matches(clue, pictures).values > EVIDENCE.threshold).all()
    assert (matches(clue, pictures, **{option: True}).values > EVIDENCE.threshold).tolist() == [True, False]


@pytest.mark.parametrize("side", [LEFT, RIGHT])
def test_of_two_like_regions_position_picks_the_one_in_place(side):
    found = matches(click(scene((side, RED))), [scene((LEFT, RED), (RIGHT, RED))], position=True)
    assert found.boxes[0] == pytest.approx(side, abs=0.02)


def test_the_score_is_the_quadratic_distance_of_the_textbook():
    speckles = [scene(on=LAVENDER), scene(on=[(150, 100, 190), (80, 120, 50)])]
    x, y = every_shade(pixel_places(small_lab(speckles[0])).ravel()), stored_shades(described(speckles[1:]))

    def product(a, b):
        return a.weights @ np.exp(-cdist(on_axes(a.places).T, on_axes(b.places).T, "sqeuclidean")) @ b.weights

    assert attraction(x)[y.places] @ y.weights == pytest.approx(product(x, y), rel=1e-4)
    cosine = product(x, y) / np.sqrt(product(x, x) * product(y, y))
    itself, other = matches(query(speckles[0]), speckles).values
    assert other == pytest.approx(cosine, abs=1e-4)
    assert 0.9 < itself <= 1  # its stored shades are fewer than the query's


def test_the_lattice_holds_every_colour():
    cube = (np.indices((9, 9, 9)).reshape(3, 27, 27).T * 255 / 8).astype(np.uint8, order="C")
    colours = coordinates(small_lab(cube)).reshape(4, -1).T[:, :3]
    assert (colours >= 0).all()
    assert (colours <= (np.array(LATTICE[:3]) - 1) * STEP).all()
    assert coordinates(small_lab(scene()))[3] + ORIGIN[3] == pytest.approx(ORIGIN[3], abs=1e-3)


def test_a_score_is_that_of_the_greedy_union_in_any_block():
    pictures = [data.coffee(), data.chelsea(), np.zeros((1, 1, 3), np.uint8), data.rocket()]
    block, wanted = described(pictures), ADCS.prepare(query(data.chelsea(), LEFT), Placement())
    alone = [ADCS.scan(wanted, blocks.taken(block, slice(i, i + 1), ADCS.descriptor.listed)) for i in range(4)]
    assert ADCS.scan(wanted, block).values.tolist() == [each.values.item() for each in alone]
    assert ADCS.scan(wanted, block).values == pytest.approx(adcs_scores(wanted, regions(block)), abs=1e-5)
