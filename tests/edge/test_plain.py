from types import SimpleNamespace

import numpy as np
import pytest

from benchmarks.plain.edge import PLAIN
from inkling_edge import classic, field
from tests.edge import figures

PHOTOS = [*map(figures.photo, figures.OUTLINES), np.full((50, 60, 3), 128, np.uint8)]


@pytest.mark.parametrize("method", [field.METHOD, *classic.METHODS], ids=lambda method: method.name)
def test_a_method_gives_the_scores_of_its_plain_version(method):
    plain, sketch = PLAIN[method.name], figures.drawn("kite", shift=0.03)
    loaded = plain.load(SimpleNamespace(block=lambda _: figures.block(method, PHOTOS)))
    expected = plain.score(method.prepare(figures.query(sketch), method.options()), loaded)
    np.testing.assert_allclose(figures.scores(method, sketch, PHOTOS), expected, atol=2e-4)
