import numpy as np
import pytest

from inkling_vision import bits, cells


@pytest.mark.parametrize("depth", [3, 4])
def test_a_number_comes_back_as_the_middle_of_its_level(depth):
    rng = np.random.default_rng(0)
    tables = (rng.uniform(-1, 1, (3, 20, 130)) * np.linspace(0, 127, 130)).round().astype(np.int8)
    tables[0, :2, -1] = -127, 127
    packed = [bits.pack(table, depth) for table in tables]
    found = bits.unpack({name: np.stack([parts[name] for parts in packed]) for name in packed[0]}, 20)
    start = tables.min(axis=1, keepdims=True) - 0.5
    step = (tables.max(axis=1, keepdims=True) + 0.5 - start) / 2**depth
    np.testing.assert_array_equal(found, np.floor(start + ((tables - start) // step + 0.5) * step + 0.5))
    np.testing.assert_array_equal(found[..., :4], tables[..., :4])
    np.testing.assert_array_equal(bits.unpack(packed[1], 20), found[1])


def test_the_coarse_grid_is_the_mean_of_four_cells_in_the_leading_dimensions():
    parts = cells.pack(np.random.default_rng(0).uniform(-1, 1, (cells.GRID, cells.GRID, 10)))
    means = cells.unpack(parts)[:, :6].reshape(cells.COARSE, 2, cells.COARSE, 2, 6).mean(axis=(1, 3))
    np.testing.assert_allclose(cells.coarse(parts, 6), means.ravel(), atol=0.5)
