import numpy as np
import pytest

from inkling_vision import vectors
from inkling_vision.virtual import NOISE, Space, VirtualImage
from tests.spread.planted import embeddings


def fits(features, marked, targets, space=None):
    space = space or Space.learn(features)
    image = VirtualImage.of(space, features[marked], np.float32(targets), np.ones(len(marked), np.float32))
    return image, image.fits(*vectors.quantise(features))


def test_the_virtual_image_is_ridge_regression():
    features = vectors.unit(np.random.default_rng(0).normal(size=(30, 12)))
    marked, targets = features[:5], np.array([1, 1, 0, 1, -1])
    textbook = features @ np.linalg.solve(marked.T @ marked + NOISE * np.eye(12), marked.T @ targets)
    assert fits(features, range(5), targets, Space.plain(12))[1] == pytest.approx(textbook, abs=0.02)


@pytest.mark.parametrize(("subjects", "each"), [(40, 5), (2, 60), (3, 3)], ids=["rare", "half", "tiny"])
@pytest.mark.parametrize("marks", [1, 2])
def test_evidence_tells_the_subject_in_any_library(subjects, each, marks):
    image, found = fits(embeddings(subjects, each), range(marks), [1] * marks)
    assert np.flatnonzero(image.evidence(found) > 0).tolist() == list(range(each))


@pytest.mark.parametrize("count", [2, 5, 10, 100])
def test_a_picture_like_no_other_matches_only_itself(count):
    image, found = fits(embeddings(count, 1), [0], [1])
    assert np.flatnonzero(image.evidence(found) > 0).tolist() == [0]


def test_many_marks_on_one_subject_do_not_drown_one_on_another():
    _, found = fits(embeddings(10, 20), [*range(15), 20], [1] * 16)
    assert found[21:40].min() > found[40:].max()


def test_identical_pictures_and_opposite_marks_give_finite_fits():
    image, found = fits(np.repeat(embeddings(1, 1), 3, axis=0), [0, 1], [1, -1])
    assert np.isfinite(found).all()
    assert (image.evidence(found) < 0).all()
