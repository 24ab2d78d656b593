import itertools
import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist
from scipy.stats import entropy as textbook_entropy
from skimage import data

from benchmarks.plain import face as plain
from inkling_face import cascades, dsw, entropy, faces, identity, lfda, poses, renderings, slices, warping
from inkling_face.mentions import mentions
from inkling_face.mode import MODE
from inkling_face.poses import Pose
from inkling_runtime.modes import WorkingCopy, blocks
from inkling_vision import vectors
from tests.face import portraits


def grey(picture):
    return np.array(picture.convert("L"))


def chip(picture):
    return poses.chip(grey(picture), Pose(79.5, 79.5, 95))


def test_importing_the_mode_loads_no_detector():
    code = "import sys, inkling_face.mode, inkling_face.cascades as c; assert not vars(c._local); print(*sys.modules)"
    assert "dlib" not in subprocess.check_output([sys.executable, "-c", code], text=True).split()


def test_the_cascades_frame_a_face_by_its_eyes():
    (face,) = cascades.detect(grey(portraits.Image.fromarray(data.astronaut())))
    eyes = [face.at(side * poses.EYES_APART, poses.EYES_DOWN) for side in (-0.5, 0.5)]
    np.testing.assert_allclose(eyes, portraits.ASTRONAUT_EYES, atol=3)


@pytest.mark.parametrize("turn", [-32, 18])
def test_a_tilted_face_is_found_with_its_tilt(turn):
    (level,), (tilted,) = (cascades.detect(grey(portraits.astronaut(each))) for each in (0, turn))
    assert tilted.angle - level.angle == pytest.approx(-turn, abs=5)
    assert tilted.size == pytest.approx(level.size, rel=0.15)


@pytest.mark.parametrize("name", ["coffee", "brick", "coins", "text"])
def test_other_things_are_not_faces(name):
    assert cascades.detect(grey(portraits.Image.fromarray(getattr(data, name)()))[::2, ::2].copy()) == []


@pytest.mark.parametrize("shape", [(1, 1), (1, 1024), (1024, 1), (48, 48), (40, 700)])
def test_any_picture_is_described(shape):
    for pixels in (np.zeros((*shape, 3), np.uint8), np.random.default_rng(0).integers(0, 256, (*shape, 3), np.uint8)):
        picture = WorkingCopy(pixels, None)
        for descriptor in MODE.extracts:
            assert {name: len(part) for name, part in descriptor.extract(picture).items()} == dict.fromkeys(
                descriptor.listed, 0
            )


@pytest.mark.parametrize("size", [30, 200])
def test_an_upright_view_puts_the_faces_own_points_in_their_places(size):
    pose, picture = Pose(150.0, 140.0, size, 25), np.zeros((300, 300), np.uint8)
    x, y = np.rint(pose.at(0.25, -0.1)).astype(int)
    picture[y - 2 : y + 3, x - 2 : x + 3] = 255
    view = poses.upright(picture, pose, 40, (61, 61))
    np.testing.assert_allclose(
        [(view * axis).sum() / view.sum() for axis in np.indices(view.shape)], (26, 40), atol=0.8
    )


def test_a_box_means_the_face_that_it_overlaps_most_and_no_box_the_main_one():
    boxes = np.float32([[0, 0, 0.22, 0.22], [0.4, 0.4, 0.6, 0.6], [0.7, 0.4, 0.8, 0.5]])
    assert poses.main_face(boxes) == 1
    assert poses.face_at(boxes, (0.74, 0.44, 0.75, 0.45)) == 2
    assert poses.face_at(boxes, (0.35, 0.3, 0.9, 1)) == 1
    assert poses.face_at(boxes, (0, 0.7, 0.3, 1)) is None


def test_a_picture_is_as_good_as_its_best_face_and_only_a_likely_one_is_boxed():
    block = {"starts": np.array([0, 2, 2, 3]), "box": np.arange(12, dtype=np.float32).reshape(3, 4)}
    values, boxes, evidence = faces.best_faces(block, np.float32([0.2, 0.7, 0.1]), np.float32([-3, 2, -4]))
    np.testing.assert_allclose(values, [0.7, 0, 0.1])
    np.testing.assert_array_equal(evidence, [2, -np.inf, -4])
    assert boxes[0].tolist() == [4, 5, 6, 7] and np.isnan(boxes[1:]).all()


def test_entropies_are_those_of_the_levels_along_each_line():
    bins = np.random.default_rng(0).integers(0, 5, (12, 12))
    padded, found = np.pad(bins, entropy.RADIUS, "edge"), entropy.entropies(bins.astype(float))
    for y, x, line in np.ndindex(found.shape):
        levels = padded[tuple((entropy.LINES[line] + (2 * y, 2 * x)).T)]
        assert found[y, x, line] == pytest.approx(textbook_entropy(np.bincount(levels), base=2), abs=1e-5)


def test_entropy_maps_hardly_change_with_the_exposure():
    face = chip(portraits.astronaut())
    assert np.abs(entropy.maps(face).astype(int) - entropy.maps(face // 2)).mean() < 1.5


def cheapest_by_trying_all(probe, grid, suppression, dilation, row_dilation):
    def cheapest(costs, price):
        paths = (np.array(path) for path in itertools.product(range(3), repeat=len(costs)))
        steps = ((path, np.abs(np.diff(path))) for path in paths)
        return min(
            sum(map(list.__getitem__, costs, path, strict=False)) + price * s.sum() for path, s in steps if s.max() <= 1
        )

    def cell(i, j, down, right):
        return min(np.abs(probe[2 * i + down, 2 * j + right].astype(int) - grid[i, j]).sum(), suppression)

    def row(i, down):
        return cheapest([[cell(i, j, down, right) for right in range(3)] for j in range(3)], dilation)

    return cheapest([[row(i, down) for down in range(3)] for i in range(3)], row_dilation)


def test_warping_finds_the_cheapest_of_all_warps_in_any_lane():
    random = np.random.default_rng(0)
    probes, grids = (random.integers(0, 256, (*shape, entropy.CHANNELS), np.uint8) for shape in [(2, 7, 7), (70, 3, 3)])
    grids.flags.writeable = False
    found = warping.distances(probes, grids, 750, 60, 105)
    for index in (0, 1, 30, 63, 64, 69):
        assert found[index % 2, index] == cheapest_by_trying_all(probes[index % 2], grids[index], 750, 60, 105)
    np.testing.assert_array_equal(found, [plain.warped(probe, grids, 750, 60, 105) for probe in probes])


@pytest.fixture(scope="module")
def chips():
    return np.array([chip(portraits.stranger(number)) for number in range(40)])


def indexed(descriptor, describe, chips):
    box = np.zeros((1, 4), np.float32)
    return blocks.indexed(descriptor, [{"box": box, **describe(SimpleNamespace(chips=[each]))} for each in chips])


def test_the_rough_warp_finds_a_face_that_has_shifted(chips):
    probes = dsw.probes_of(np.roll(chips, (3, -3), axis=(1, 2)))
    rough = dsw.rough_likeness(probes, indexed(dsw.GRIDS, dsw._grids, chips)["rough"])
    assert rough.argmax(axis=1).tolist() == list(range(len(chips)))


def test_the_nearest_of_several_embeddings_judges_a_face():
    codes, scale = vectors.quantise(np.random.default_rng(0).normal(0, 0.04, (identity.BATCH + 9, 128)))
    made = codes * scale[:, None]
    others = {"codes": codes, "scale": scale, "square": np.square(made).sum(axis=1)}
    odds = identity.judge([{name: part[face] for name, part in others.items()} for face in (0, 5)])(others)
    likeness = 1 - cdist(made[[0, 5]], made).min(axis=0)
    np.testing.assert_allclose(odds * identity.EVIDENCE.scale + identity.EVIDENCE.threshold, likeness, atol=1e-3)


def test_the_discriminant_matches_drawings_of_faces_that_it_has_not_seen_wherever_they_are_in_the_block(chips):
    fit, random = lfda.learn([{"chip": chips[:20]}]), np.random.default_rng(1)
    photos = np.array([slices.describe(each) for each in chips[20:]])
    block = indexed(lfda.SLICES, lfda._slices, chips[20:])
    for wanted, each in enumerate(chips[20:]):
        drawing = lfda.of_drawing(fit, slices.describe(renderings.pencil(each, random)))
        scores = lfda.cosines(fit, drawing, photos)
        assert scores.argmax() == wanted
        assert wanted in np.argsort(-lfda.scanner(fit, drawing)(block).values)[:2]
    np.testing.assert_array_equal(lfda.cosines(fit, drawing, photos[7:8]), scores[7:8])


PEOPLE = {"anna smith", "anna jones", "bob brown", "zoë", "王小明"}


@pytest.mark.parametrize(
    ("text", "wanted", "unwanted"),
    [
        ("Anna Smith", [{"anna smith"}], set()),
        ("anna at the beach", [{"anna smith", "anna jones"}], set()),
        ("Brown", [{"bob brown"}], set()),
        ("brown dog", [], set()),
        ("bobsleigh", [], set()),
        ("ZOE and Bob's", [{"zoë"}, {"bob brown"}], set()),
        ("王小明的照片", [{"王小明"}], set()),
        ('beach -"Anna Jones" -zoe', [], {"anna jones", "zoë"}),
    ],
)
def test_a_text_mentions_people_by_their_whole_or_first_names(text, wanted, unwanted):
    assert mentions(text, PEOPLE)[:2] == (wanted, unwanted)


@given(st.text(max_size=30), st.sets(st.text(min_size=1, max_size=6), max_size=4))
def test_any_text_mentions_only_known_people(text, people):
    said = mentions(text, people)
    assert said.unwanted.union(*said.wanted) <= people and 0 <= said.share <= 1
