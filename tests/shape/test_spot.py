from contextlib import suppress

import cv2
import numpy as np
import pytest
from skimage import data

from benchmarks.plain import shape as plain
from inkling_runtime.modes import Unusable, WorkingCopy
from inkling_shape import figure
from inkling_shape.spot import detail, p2dhmm, places, search, sheet
from inkling_vision.linework import is_line_drawing
from tests.shape import drawings
from tests.shape.figures import overlap, picture, query_of


def sheet_of(pixels):
    parts = sheet.LINES.extract(WorkingCopy(pixels, None))
    return sheet.unpacked(parts["size"], parts["packed"])


def wanted(pixels, mirrored=True):
    return search.Wanted.of(detail.of_query(query_of(pixels)), mirrored=mirrored)


def boxes(pixels, name, effort=search.THOROUGH, **options):
    return search.find(sheet_of(pixels), wanted(drawings.query(name), **options), effort).boxes


def right(found, truth):
    return sum(any(overlap(box, each) > 0.7 for box in found) for each in truth)


def clean(ink):
    return np.dstack([255 - ink] * 3)


@pytest.fixture
def ink():
    return np.zeros((drawings.HEIGHT, drawings.WIDTH), np.uint8)


def test_every_occurrence_is_boxed_at_any_size_and_angle(ink):
    poses = [(70, 70, 60, 0), (200, 90, 100, 37), (450, 240, 300, 200), (130, 330, 170, 281)]
    truth = [drawings.put(ink, "anchor", *pose) for pose in poses]
    drawings.put(ink, "orb", 570, 70, 100)
    found = boxes(clean(ink), "anchor")
    assert right(found, truth) == len(found) == 4


@pytest.mark.parametrize("contrast", [25, -25])
def test_a_faint_detail_is_found_in_grain_and_cross_hatching_and_across_lines(ink, contrast):
    truth = drawings.put(ink, "jug", 300, 220, 150, 65)
    drawings.hatch(ink, 100, 60, 540, 400, 30, 11)
    drawings.hatch(ink, 100, 60, 540, 400, 120, 11)
    drawings.stroke(ink, [[0, 200], [640, 260]])
    found = boxes(drawings.printed(ink, np.random.default_rng(0), contrast, grain=6), "jug")
    assert right(found, [truth]) == len(found) == 1


def test_wide_soft_lines_in_heavy_grain_are_read_at_a_smaller_size():
    ink = np.zeros((900, 900), np.uint8)
    truth = drawings.put(ink, "crown", 450, 420, 420, 20, pen=9)
    pixels = drawings.printed(cv2.GaussianBlur(ink, (0, 0), 3), np.random.default_rng(0), -18, grain=10)
    assert right(boxes(pixels, "crown"), [truth]) == 1


def test_a_side_may_be_swallowed_by_a_wall(ink):
    truth = drawings.put(ink, "tower", 300, 200, 120)
    ink[259:300] = 255
    assert right(boxes(clean(ink), "tower"), [truth]) == 1


def test_hatching_alone_holds_not_even_a_square(ink):
    for degrees in (0, 90):
        drawings.hatch(ink, 0, 0, 640, 480, degrees, 10)
    square = cv2.rectangle(np.full((120, 120, 3), 255, np.uint8), (10, 10), (110, 110), (0, 0, 0), 2)
    assert not len(search.find(sheet_of(clean(ink)), wanted(square), search.THOROUGH).boxes)


def test_a_mirror_image_is_found_unless_that_is_turned_off(ink):
    drawings.put(ink, "key", 300, 200, 160, 50, mirrored=True)
    assert [len(boxes(clean(ink), "key", mirrored=mirrored)) for mirrored in (True, False)] == [1, 0]


def test_unsteady_queries_find_their_marks_in_generated_drawings_and_the_quick_pass_loses_few():
    rng = np.random.default_rng(0)
    library = [(sheet_of(pixels), marks) for pixels, marks in map(drawings.drawing, range(1000, 1020))]
    total = quick = thorough = reported = 0
    for name in list(drawings.MARKS)[:6]:
        mark = wanted(drawings.query(name, wobble=0.015, rng=rng))
        for each, marks in library:
            truth, found = marks.get(name, []), search.find(each, mark, search.THOROUGH).boxes
            total, thorough, reported = total + len(truth), thorough + right(found, truth), reported + len(found)
            quick += right(search.find(each, mark, search.QUICK).boxes, truth)
    assert 2 * thorough / (total + reported) >= 0.9
    assert quick >= 0.9 * thorough


def test_the_first_pass_finds_the_places_that_trying_every_probe_does():
    drawing, poses = sheet_of(drawings.drawing(1000)[0]), wanted(drawings.query("key")).poses
    every = plain.every_pose(drawing, poses, 2.0, 400)
    found = places.proposals(drawing, poses, 2.0, 40, places.FULL)
    assert len(found) == 40 and found[0] == pytest.approx(every[0])
    assert np.abs(found[:, None] - every).max(axis=2).min(axis=1).max() < 1e-3
    missed = every[np.abs(every[:, None] - found).max(axis=2).min(axis=1) > 1e-3]
    for place in missed[missed[:, 5] > found[-1, 5]]:  # only one is kept of equal neighbours
        equals = found[found[:, 5] == place[5]]
        assert np.hypot(*(equals[:, :2] - place[:2]).T).min() < place[2] / 4


def test_the_kernel_is_two_nested_viterbi_searches():
    rng = np.random.default_rng(0)
    rows, columns, band = 9, 7, p2dhmm.BAND
    expected = rng.integers(0, 256, (3, rows, columns), np.uint8) * (rng.random((3, rows, columns)) < 0.5)
    seen = rng.integers(0, 256, (3, rows + 2 * band, columns + 2 * band), np.uint8)
    seen *= rng.random(seen.shape) < 0.3
    apart = np.abs(np.subtract.outer(*[np.arange(p2dhmm.SHIFTS)] * 2))

    def emission(row, column, down, across):
        (exact, loose, excused), (lines, near, plain) = expected[:, row, column], seen[:, row + down, column + across]
        missing = 0 if not exact or exact & lines else p2dhmm.NEAR if loose & near else p2dhmm.MISSING
        return missing + p2dhmm.STRAY * bool(plain & ~excused)

    def viterbi(start, steps, slide):
        for costs in steps:
            start = (start + np.where(apart > 1, np.inf, apart * slide)).min(axis=1) + costs
        return start.min()

    def superstate(column, across):
        steps = [[emission(row, column, down, across) for down in range(p2dhmm.SHIFTS)] for row in range(rows)]
        return viterbi(apart[band] * p2dhmm.SLIDE, steps, p2dhmm.SLIDE)

    steps = [[superstate(column, across) for across in range(p2dhmm.SHIFTS)] for column in range(columns)]
    assert p2dhmm.best_path(expected, seen) >> p2dhmm.TALLY == viterbi(0, steps, p2dhmm.SLIDE_COLUMN)


def test_a_sheet_is_kept_exactly():
    rng = np.random.default_rng(0)
    cells = rng.integers(1, 256, (90, 70), np.uint8) * (rng.random((90, 70)) < 0.004)
    kept = sheet.unpacked(*sheet.packed(cells, cells & 15).values())
    assert np.array_equal([kept.y, kept.x], np.nonzero(cells))
    assert np.array_equal([kept.lines, kept.plain], [cells[cells > 0], cells[cells > 0] & 15])


@pytest.mark.parametrize("name", ["astronaut", "chelsea", "coffee"])
def test_nothing_is_kept_of_a_photo(name):
    assert not sheet.LINES.extract(WorkingCopy(getattr(data, name)(), None))["packed"].size


def test_a_blueprint_and_a_bold_hatched_engraving_are_line_drawings(ink):
    drawings.put(ink, "tower", 300, 200, 300)
    assert is_line_drawing(np.where(ink[..., None] > 128, (240, 240, 255), (20, 50, 140)).astype(np.uint8))
    drawings.hatch(ink, 20, 20, 620, 460, 40, 6)
    assert is_line_drawing(clean(ink))


def test_a_blank_canvas_and_a_straight_line_are_refused(ink):
    with pytest.raises(Unusable, match="no lines"):
        wanted(clean(ink))
    drawings.stroke(ink, [[50, 50], [400, 300]])
    with pytest.raises(Unusable, match="straight line"):
        wanted(clean(ink))


@pytest.mark.parametrize("size", [(1, 1), (1, 900), (700, 3), (20, 20), (300, 400)])
@pytest.mark.parametrize("inked", [0.0, 0.02, 0.5])
def test_any_query_is_searched_for_or_refused_with_a_reason(ink, size, inked):
    drawings.put(ink, "star", 100, 100, 120)
    pixels = clean(np.where(np.random.default_rng(0).random(size) < inked, 255, 0).astype(np.uint8))
    with suppress(Unusable):
        assert not len(search.find(sheet_of(clean(ink[:200, :200])), wanted(pixels), search.QUICK).boxes)
    with suppress(Unusable):
        assert figure.of_query(query_of(pixels)).mask.any()


def test_a_detail_may_be_drawn_thickly_on_a_transparent_canvas_or_be_filled(ink):
    truth = drawings.put(ink, "crown", 300, 200, 130, 100)
    drawn = np.dstack([np.zeros((800, 800, 3), np.uint8), 255 - drawings.query("crown", 800, 18)[..., 0]])
    assert right(search.find(sheet_of(clean(ink)), wanted(drawn), search.QUICK).boxes, [truth]) == 1
    solid = picture("boot", side=500, size=0.3, degrees=70)
    assert len(search.find(sheet_of(solid), wanted(picture("boot")), search.QUICK).boxes) == 1
