import numpy as np
import pytest

from inkling_edge import hlr
from inkling_runtime.modes.blocks import stacked
from tests.edge import figures


def test_a_corner_is_cut_into_level_and_upright_segments():
    pieces = hlr.segments(figures.segments((20, 30, 100, 30), (100, 30, 100, 70)), 96)
    level, upright = np.abs(np.sin(pieces.angles)) < 0.3, np.abs(np.cos(pieces.angles)) < 0.3
    assert (pieces.lengths[level].sum(), pieces.lengths[upright].sum()) == pytest.approx((80, 40), abs=5)
    np.testing.assert_allclose(pieces.middles[level, 1], 30, atol=0.5)


@pytest.mark.parametrize(
    ("neighbour", "angle", "side", "relation"),
    [
        ((30, 74, 98, 74), 0, 0, 0),
        ((30, 54, 98, 54), 0, 1, 0),
        ((64, 70, 64, 90), 0, 0, 2),
        ((54, 30, 54, 98), np.pi / 2, 0, 0),
    ],
)
def test_a_neighbour_is_recorded_by_its_side_and_relative_direction(neighbour, angle, side, relation):
    piece = hlr.Segments(np.array([[64.0, 64.0]]), np.array([angle]), np.array([10.0]))
    sides = hlr.relationships(figures.segments(neighbour), piece)[0].reshape(2, -1, hlr.RELATIONS)
    assert sides[side].sum(axis=0).argmax() == relation
    assert np.abs(sides[1 - side, len(hlr.BLOCKS) // 2 :]).max() < 0.05


def test_clutter_on_one_side_of_a_boundary_does_less_harm_than_on_both():
    def score(*spans):
        hatching = [(x, top, x, bottom) for x in range(24, 108, 7) for top, bottom in spans]
        parts = hlr.describe(figures.segments((20, 64, 108, 64), *hatching))
        query = hlr.template(figures.segments((20, 64, 108, 64)))
        return hlr.refine(query, stacked([parts])).values[0]

    clean, one, both = score(), score((69, 85)), score((69, 85), (43, 59))
    assert clean > one > 0.65 * clean
    assert one > 1.1 * both


def test_a_scan_sums_how_well_each_segment_is_met_in_place_and_direction():
    sketch = figures.segments((20, 30, 100, 30), (100, 30, 100, 110))
    same, half, moved, across, blank = hlr.scan(
        hlr.template(sketch),
        stacked(
            [
                hlr.describe(lines)
                for lines in (
                    sketch,
                    figures.segments((20, 30, 100, 30)),
                    figures.segments((20, 43, 87, 43), (87, 43, 87, 110)),
                    figures.segments((50, 10, 50, 50)),
                    figures.segments(),
                )
            ]
        ),
    )
    assert (same, half) == pytest.approx((0.95, 0.5), abs=0.07)
    assert same > moved > across == blank == 0
