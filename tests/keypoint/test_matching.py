import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from inkling_keypoint import harris
from inkling_keypoint.consensus import CONVINCING, consensus
from inkling_keypoint.matching import REPEATS, Matches, invert, look_up
from inkling_keypoint.points import packed
from inkling_keypoint.sift import KIND
from inkling_keypoint.vocabulary import PROBED, WORDS
from inkling_runtime.modes import WorkingCopy
from inkling_runtime.modes.blocks import stacked
from tests.keypoint.scenes import scene

VOCABULARY = KIND.vocabulary
FRAME = np.uint16([400, 400])


@pytest.fixture(scope="module")
def projected():
    return VOCABULARY.project(KIND.detect(scene(0, 96, 96), 30).vectors)


def block_of(*pictures):
    return stacked(pictures, KIND.descriptor.listed)


def test_a_point_is_looked_up_under_its_nearest_words(projected):
    centres = VOCABULARY.centres(np.arange(WORDS).astype(np.uint16))
    nearest = np.argsort(((centres - projected[0]) ** 2).sum(axis=1))[:PROBED]
    probes, (words, signatures) = VOCABULARY.probes(projected), VOCABULARY.encode(projected)
    assert probes.words[0].tolist() == nearest.tolist()
    assert (probes.words[:, 0] == words).all()
    assert (probes.signatures[:, 0] == signatures).all()


def test_a_signature_says_more_than_its_word(projected):
    words, signatures = VOCABULARY.encode(projected)
    errors = [
        ((each - projected) ** 2).mean() for each in (VOCABULARY.decode(words, signatures), VOCABULARY.centres(words))
    ]
    assert errors[0] < 0.5 * errors[1]


def test_matching_by_words_finds_what_comparing_all_points_finds(projected):
    pictures = [
        KIND.descriptor.extract(WorkingCopy(scene(n, side, 96), None)) for n, side in ((1, 96), (2, 1), (0, 96))
    ]
    probes, expected = VOCABULARY.probes(projected), {}
    for number, picture in enumerate(pictures):
        for asked, n, found in np.argwhere(probes.words[..., None] == picture["words"]):
            differing = int(probes.signatures[asked, n] ^ picture["signatures"][found])
            distance = differing.bit_count() + 2 * (differing & int(probes.sure[asked, n])).bit_count()
            if (surprise := probes.rarity[asked, n] + VOCABULARY.nearness[distance]) >= 9:
                expected[number, asked, found] = surprise
    matches = look_up(invert(block_of(*pictures)), probes, VOCABULARY.nearness, 9)
    keys = zip(np.repeat(range(3), np.diff(matches.starts)), matches.asked, matches.found, strict=True)
    assert len(expected) > 30
    assert dict(zip(keys, matches.surprise, strict=True)) == pytest.approx(expected)


def test_a_pattern_makes_a_bounded_number_of_matches(projected):
    words, signatures = VOCABULARY.encode(projected[[0] * 200])
    pattern = {"words": words, "signatures": signatures, "places": np.zeros((200, 4), np.uint8), "frame": FRAME}
    matches = look_up(invert(block_of(pattern, pattern)), VOCABULARY.probes(projected[:1]), VOCABULARY.nearness, 9)
    assert np.diff(matches.starts).tolist() == [REPEATS, REPEATS]


def grid(side=4):
    x, y = np.meshgrid(*[np.linspace(-45, 45, side)] * 2)
    return np.float32(np.column_stack([x.ravel(), y.ravel(), np.full(x.size, 2), np.zeros(x.size)]))


def moved(places, scale=1.0, turn=0.0):
    change = scale * np.exp(1j * turn)
    there = (places[:, 0] + 1j * places[:, 1]) * change + (200 + 200j)
    return np.float32(np.column_stack([there.real, there.imag, places[:, 2] + np.log(scale), places[:, 3] + turn]))


def paired(theirs, asked=None, found=None):
    """Convincing matches with a picture that has these places: each with its own number, unless given."""
    asked, found = (np.int32(range(len(theirs)) if each is None else each) for each in (asked, found))
    blank = {"words": np.zeros(len(theirs), np.uint16), "signatures": np.zeros(len(theirs), np.uint64)}
    block = block_of(blank | {"places": packed(theirs, FRAME), "frame": FRAME})
    return Matches(np.array([0, len(asked)]), asked, found, np.full(len(asked), CONVINCING, np.float32)), block


def verified(mine, theirs, asked=None, found=None):
    matches, block = paired(theirs, asked, found)
    return consensus(matches, mine, block, 8)


def astray(count):
    return np.float32(np.random.default_rng(0).uniform(0, (400, 400, 4, 6.28), (count, 4)))


@given(st.floats(0.5, 2.5), st.floats(-3.14, 3.14))
def test_the_map_is_found_among_wrong_matches_at_any_size_and_angle(scale, turn):
    mine = np.concatenate([grid(), grid(6)])
    agreed = verified(mine, np.concatenate([moved(grid(), scale, turn), astray(36)]))
    cos, sin = scale * np.cos(turn), scale * np.sin(turn)
    assert agreed.maps[0, :, :2] == pytest.approx(np.array([[cos, -sin], [sin, cos]]), abs=0.03)
    assert agreed.agreeing.tolist() == [True] * 16 + [False] * 36
    assert 15 < agreed.scores[0] <= 17


def test_the_map_may_foreshorten():
    agreed = verified(grid(), moved(grid() * np.float32([1.25, 0.8, 1, 1])))
    assert agreed.agreeing.all()
    assert agreed.maps[0, :, :2] == pytest.approx(np.diag([1.25, 0.8]), abs=0.03)


def test_matches_in_no_arrangement_score_as_one():
    assert verified(grid(6), astray(36)).scores[0] < 3


def test_many_points_that_match_one_count_as_one():
    mine = np.repeat(grid(2), 5, axis=0)
    many = verified(mine, moved(grid(2)), range(20), np.repeat(range(4), 5))
    assert many.agreeing.all()
    assert many.scores[0] == pytest.approx(4 / np.sqrt(5) + 4 / 20, rel=0.1)
    assert verified(grid(2), moved(grid(2))).scores[0] == pytest.approx(4 + 4 / 4, rel=0.1)


def test_a_match_that_fails_the_ratio_test_counts_for_less():
    theirs = np.concatenate([moved(grid()), astray(48)])
    rivals = verified(grid(), theirs, np.repeat(range(16), 4), np.arange(64).reshape(4, 16).T.ravel())
    assert rivals.scores[0] == pytest.approx(16 / 2 + 1, rel=0.1)


def test_only_matches_that_their_neighbours_bear_out_may_vote():
    theirs = moved(grid(), 1.5, 2.0)
    theirs[[3, 9]] = astray(2)
    matches, block = paired(theirs)
    assert harris.voted(matches, grid(), block).asked.tolist() == [n for n in range(16) if n not in (3, 9)]
