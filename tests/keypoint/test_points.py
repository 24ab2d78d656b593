import numpy as np
import pytest

from inkling_keypoint import harris
from inkling_keypoint.matching import POINT_BITS
from inkling_keypoint.mode import METHODS
from inkling_keypoint.points import SIZE_STEP, TURN_STEP, packed, strongest, unpacked
from inkling_runtime.modes import WorkingCopy
from tests.keypoint.scenes import scene

each_method = pytest.mark.parametrize("method", METHODS, ids=lambda method: method.name)


def noise(height, width):
    return np.random.default_rng(0).integers(0, 256, (height, width, 3), np.uint8)


@each_method
def test_any_picture_can_be_described_within_the_budget(method):
    flat = np.full((48, 48, 3), 90, np.uint8)
    for pixels in (
        noise(1, 1),
        noise(1, 1024),
        noise(1024, 40),
        noise(16, 16),
        noise(48, 48),
        flat,
        scene(0, 400, 300),
    ):
        parts = method.descriptor.extract(WorkingCopy(pixels, None))
        assert [len(parts[name]) for name in method.descriptor.listed] == [len(parts["words"])] * 3
        assert sum(part.nbytes for part in parts.values()) <= 14 * method.kind.kept + 4
    assert len(parts["words"]) == method.kind.kept <= 1 << POINT_BITS


@each_method
def test_points_turn_with_the_picture(method):
    pixels = scene(0, 128, 128)
    before, after = (method.kind.detect(np.ascontiguousarray(each), 100) for each in (pixels, np.rot90(pixels, -1)))
    expected = np.column_stack([128 - before.places[:, 1], before.places[:, 0]])
    twin = np.linalg.norm(before.vectors[:, None] - after.vectors, axis=2).argmin(axis=1)
    assert np.median(np.linalg.norm(after.places[twin, :2] - expected, axis=1)) < 1
    assert np.median((after.places[twin, 3] - before.places[:, 3]) % (2 * np.pi)) == pytest.approx(np.pi / 2, abs=0.05)


def test_a_place_survives_packing_to_half_a_step():
    frame = np.uint16([480, 320])
    places = np.random.default_rng(0).uniform((0, 0, 0, -np.pi), (480, 320, 6, np.pi), (500, 4)).astype(np.float32)
    error = unpacked(packed(places, frame), frame) - places
    error[:, 3] = (error[:, 3] + np.pi) % (2 * np.pi) - np.pi
    assert (np.abs(error) <= np.array([*frame / 256, SIZE_STEP, TURN_STEP]) / 2 + 1e-3).all()


def test_a_quiet_corner_keeps_points_beside_a_busy_one():
    places = np.float32([[5, 5, 0, 0]] * 100 + [[95, 95, 0, 0]] * 5)
    kept = strongest(places, np.float32([1] * 100 + [0.2] * 5), (100, 100), 30)
    assert len(kept) == 30
    assert (kept >= 100).sum() >= 2


def test_harris_sees_a_corner_that_has_no_contrast_in_grey():
    pixels = np.full((64, 64, 3), (200, 50, 50), np.uint8)
    pixels[32:, 32:] = 50, 200, 50
    y, x = np.unravel_index(harris.cornerness(pixels.astype(np.float32)).argmax(), (64, 64))
    assert (x, y) == pytest.approx((32, 32), abs=2)


def test_the_eight_invariants_are_those_of_the_paper_at_any_angle():
    colour, across, down = np.float32([[[9, 8, 7]], [[1, 2, 0]], [[3, -1, 2]]])
    cos, sin = np.cos(0.7), np.sin(0.7)
    turned = harris.invariants(colour, cos * across - sin * down, sin * across + cos * down)
    assert turned[0] == pytest.approx([9, 8, 7, 10, 5, 4, -1, 6])
