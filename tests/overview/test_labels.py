import numpy as np
import pytest

from inkling_overview.labels import folders, numbered, own_names, seen_words
from inkling_overview.vocabulary import Vocabulary, prompt, shipped
from inkling_vision import vectors

WORDS = Vocabulary(["cat", "dog", "bus", "red", "blue"], np.eye(5, dtype=np.float32), subjects=3)


def looks(*rows):
    return vectors.unit(np.array(rows, np.float32))


def test_a_keyword_on_a_few_pictures_names_their_group():
    groups = [[{"tram"}] * 2 + [()] * 8, [{"tram"}] + [()] * 9]
    assert own_names(groups, partial=True) == ["tram", None]


def test_a_folder_must_hold_most_of_the_group():
    assert own_names([[{"Rome"}] * 2 + [()] * 8, [{"Oslo"}] * 9 + [()]], partial=False) == [None, "Oslo"]


def test_a_name_that_everything_has_names_nothing():
    assert own_names([[{"scan"}] * 90, [{"scan", "maps"}] * 10], partial=True) == [None, "maps"]


def test_folders_that_cameras_and_dates_name_are_passed_over():
    assert folders("DCIM/100CANON/2019-05/Rome 2019/東京/a.jpg") == {"Rome 2019", "東京"}
    assert folders("https://example.org/thumbs/a.jpg") == set()


def test_a_mixed_group_gets_the_words_of_its_parts():
    cat, dog, bus = np.eye(5)[:3]
    assert seen_words([looks(dog, dog, dog, cat, cat), looks(*[bus] * 9, cat)], WORDS) == ["dog, cat", "bus"]


def test_namesakes_are_told_apart_by_a_quality_or_else_a_number():
    assert seen_words([looks([0, 0, 2, 1, 0]), looks([0, 0, 2, 0, 1])], WORDS) == ["bus, red", "bus, blue"]
    assert numbered(["bus", "cat", "bus"]) == ["bus 1", "cat", "bus 2"]


@pytest.mark.parametrize("place", [0, -1])
def test_the_shipped_embeddings_are_the_default_models(model, place):
    assert model.text(prompt(shipped().words[place])) @ shipped().embeddings[place] > 0.97
