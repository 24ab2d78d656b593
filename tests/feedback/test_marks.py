import numpy as np

from inkling_feedback.marks import marks
from inkling_runtime.modes import Query
from inkling_runtime.modes.query import Earlier, Example


def upload(level, **fields):
    return Query(encoder=None, image=np.full((2, 2, 4), level, np.uint8), **fields)


def test_an_earlier_examples_own_picture_counts_beside_its_further_examples():
    stage = upload(1, examples=[Example(upload(2), -2.0, None)])
    query = Query(encoder=None, examples=[Example(upload(3), 1.0, None)], earlier=[Earlier("example", stage, True)])
    assert [(mark.weight, mark.fresh) for mark in marks(query)["theme"]] == [(0.5, False), (-1, False), (1, True)]


def test_one_drawing_over_two_bases_is_two_pictures():
    earlier = [Earlier("example", upload(0, base=upload(level).image), True) for level in (1, 2)]
    assert len(marks(Query(encoder=None, earlier=earlier))["theme"]) == 2
