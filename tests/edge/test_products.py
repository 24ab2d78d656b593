import numpy as np
import pytest

from inkling_edge.products import padded, product


@pytest.mark.parametrize(("rows", "depth", "columns"), [(4, 1, 1), (196, 24, 32), (12, 128, 70)])
def test_it_is_the_product_modulo_16_bits(rows, depth, columns):
    rng = np.random.default_rng(0)
    left, right = rng.integers(-127, 128, (rows, depth)), rng.integers(-127, 128, (depth, columns))
    found = product(left.astype(np.int16), padded(right))
    np.testing.assert_array_equal(found[:, :columns], (left @ right).astype(np.int16))
    assert not found[:, columns:].any()


@pytest.mark.parametrize(("left", "right"), [((3, 2), (2, 32)), ((4, 2), (2, 31)), ((4, 2), (3, 32))])
def test_shapes_that_it_would_overrun_are_refused(left, right):
    with pytest.raises(ValueError, match="whole tiles"):
        product(np.zeros(left, np.int16), np.zeros(right, np.int16))
