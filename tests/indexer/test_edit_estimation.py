"""The comparison of two thumbnails, which a run of the indexer must survive whatever they are."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from inkling_indexer.likeness import Looks
from inkling_indexer.succession import retrieval
from inkling_indexer.succession.edits import Version, estimate_edit, transform_box
from inkling_indexer.thumbnails import thumbnail_of
from tests.example.scenes import page, photo

IMAGES = [photo("coffee", 200), page(1).resize((170, 240)), Image.new("RGB", (200, 200), "red"), photo("brick", 200)]
SIDES = st.sampled_from([1, 2, 5, 13, 30, 90, 200])


@st.composite
def versions(draw, image):
    left, top = draw(st.integers(0, 100)), draw(st.integers(0, 100))
    if draw(st.booleans()):
        image = image.crop((left, top, left + draw(SIDES), top + draw(SIDES)))
    if draw(st.booleans()):
        image = image.resize((draw(SIDES), draw(SIDES)))
    image = image.rotate(draw(st.sampled_from([0, 0, 2, 30, 90, 135])), expand=draw(st.booleans()))
    return Version(Looks(*image.size, thumbnail_of(np.asarray(image))))


@settings(max_examples=60)
@given(st.sampled_from(IMAGES).flatmap(lambda image: st.tuples(versions(image), versions(image))), st.booleans())
def test_any_two_thumbnails_give_a_valid_box_or_none(pair, in_place):
    old, new = pair
    index = retrieval.FeatureIndex({7: retrieval.pack_features(old.pixels)})
    assert {match.row for match in index.find_matches(retrieval.build_query(new.pixels))} <= {7}
    if (edit := estimate_edit(old, new, in_place=in_place)) and (
        box := transform_box((0.2, 0.2, 0.7, 0.9), edit.transform)
    ):
        assert 0 <= box[0] < box[2] <= 1 and 0 <= box[1] < box[3] <= 1


@pytest.mark.parametrize(
    ("box", "expected"),
    [
        ((0.5, 0.0, 0.75, 1.0), (0.0, 0.0, 0.5, 1.0)),
        ((0.4, 0.0, 0.8, 1.0), (0.0, 0.0, 0.6, 1.0)),
        ((0.2, 0.0, 0.6, 1.0), None),
    ],
)
def test_a_box_survives_a_crop_if_half_of_it_is_left(box, expected):
    right_half = np.array([[2.0, 0, -1], [0, 1, 0], [0, 0, 1]])
    assert transform_box(box, right_half) == expected
