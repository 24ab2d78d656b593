from collections import Counter

import numpy as np
import pytest

from inkling_keypoint import inverted, shortlist, views
from inkling_keypoint.matching import REPEATS
from inkling_keypoint.sift import KIND
from inkling_runtime.modes import WorkingCopy, blocks
from tests.keypoint.scenes import crop, scene


def stored(pixels):
    return KIND.descriptor.extract(WorkingCopy(pixels, None))


def asking(picture):
    return shortlist.asking(KIND, views.stored(KIND, picture, views.FULL))


def index_of(*pictures):
    return blocks.indexed(KIND.descriptor, pictures)


@pytest.fixture(scope="module")
def pictures():
    return [stored(scene(number, side, 128)) for number, side in ((1, 128), (2, 1), (0, 128))]


@pytest.fixture(scope="module")
def asked():
    return asking(stored(crop(scene(0, 128, 128), side=70, degrees=200, zoom=1.4)[0]))


def test_the_inverted_file_finds_what_comparing_all_half_signatures_finds(pictures, asked):
    wanted, expected = asked.wanted, Counter()
    for number, picture in enumerate(pictures):
        for probe, point in np.argwhere(wanted.words[:, None] == picture["words"]).tolist():
            differing = int(wanted.signatures[probe] ^ picture["signatures"][point]) % 2**32
            distance = differing.bit_count() + 2 * (differing & int(wanted.sure[probe])).bit_count()
            if asked.rarity[probe] + asked.nearness[distance] >= KIND.least + shortlist.STRICTER:
                x, y, size, turn = (picture["places"][point] // (4, 4, 8, 16)).tolist()
                expected[
                    number << 52 | turn << 48 | min(size, 15) << 44 | y << 38 | x << 32 | probe << 8 | distance
                ] += 1
    starts, matches = inverted.look_up(index_of(*pictures), 0, wanted)
    assert len(expected) > 20
    assert Counter(matches.tolist()) == expected
    assert (matches >> 52).tolist() == np.repeat(range(3), np.diff(starts[:4])).tolist()


def test_only_matches_in_the_querys_arrangement_add_up(pictures, asked):
    shuffled = {**pictures[2], "places": np.random.default_rng(0).permutation(pictures[2]["places"])}
    other, empty, source, jumbled = shortlist.scores([asked], index_of(*pictures, shuffled))
    assert empty == 0
    assert max(other, jumbled) < 2 < KIND.threshold < source


def test_a_score_is_the_same_on_any_page_of_the_index(pictures, asked):
    alone = shortlist.scores([asked], index_of(*pictures))
    padded = index_of(pictures[0], *[pictures[1]] * (inverted.PAGE - 2), pictures[2], *pictures)
    assert shortlist.scores([asked], padded)[-4:].tolist() == [alone[2], *alone]


def test_a_pattern_makes_a_bounded_number_of_matches(pictures):
    pattern = {name: part if name == "frame" else part[[0] * 200] for name, part in pictures[0].items()}
    _, matches = inverted.look_up(index_of(pattern), 0, asking(pattern).wanted)
    assert len(matches) == REPEATS * shortlist.ALIKE
