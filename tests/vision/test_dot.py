import numpy as np
import pytest

from inkling_vision import vectors


def test_the_product_is_the_plain_one_and_the_same_with_or_without_the_kernel(monkeypatch):
    random = np.random.default_rng(0)
    query, *rows = vectors.unit(random.normal(size=(40, 200)))
    codes, scales = vectors.quantise(np.array(rows))
    monkeypatch.setattr(vectors, "_left_to_numpy", 0)
    compiled = vectors.dot(query, codes, scales)
    assert compiled == pytest.approx(rows @ query, abs=3e-3)
    vectors.expect_few_scans()
    assert np.array_equal(vectors.dot(query, codes, scales), compiled)
