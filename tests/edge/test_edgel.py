import numpy as np
import pytest

from inkling_edge import edgel
from inkling_runtime.catalog import schema
from inkling_runtime.modes.blocks import indexed, stacked
from inkling_runtime.modes.shard import Shard, View
from inkling_runtime.packing import pack
from inkling_runtime.wiring import Runtime
from tests.edge.figures import segments

STROKE, OTHER = (20, 41, 100, 41), (20, 105, 100, 105)


def described(*pictures):
    return [edgel.edgels(segments(*ends)) for ends in pictures]


def chamfer(sketch, *pictures, tolerance=0.1):
    return edgel.chamfer(edgel.hit_map(segments(*sketch), tolerance), indexed(edgel.DESCRIPTOR, described(*pictures)))


def test_each_list_holds_exactly_the_pictures_with_that_word():
    block = stacked(described([STROKE], [], [STROKE, OTHER], [(5, 5, 120, 120)]))
    index = edgel.invert(block)
    listed = np.zeros((4, edgel.WORDS), int)
    listed[index["pictures"], np.repeat(np.arange(edgel.WORDS), np.diff(index["starts"]))] = index["weights"]
    np.testing.assert_array_equal(np.take_along_axis(listed, block["words"], axis=1), block["weights"])
    assert listed.sum() == block["weights"].sum()


def test_a_hit_needs_both_place_and_direction():
    same, near, far, across = chamfer([STROKE], [STROKE], [(20, 47, 100, 47)], [OTHER], [(60, 10, 60, 70)])
    assert same > 0.95 > near > 0.4
    assert far == across == 0


def test_a_wider_tolerance_reaches_further():
    moved = [(20, 61, 100, 61)]
    assert chamfer([STROKE], moved)[0] == 0 < chamfer([STROKE], moved, tolerance=0.25)[0]


def test_matching_is_two_way():
    assert chamfer([STROKE], [STROKE, OTHER])[0] == pytest.approx(0.5**0.5, abs=0.03)
    # The sketch's pieces are spread only roughly evenly.
    assert chamfer([STROKE, OTHER], [STROKE])[0] == pytest.approx(0.5**0.5, abs=0.08)


def test_a_shard_is_searched_through_its_index_as_it_grows(settings):
    pictures, hits = [[OTHER], [STROKE], [STROKE, OTHER]], edgel.hit_map(segments(STROKE), 0.1)
    with Runtime(settings) as runtime:
        shard = Shard(runtime.resources, 0, 1)
        for row, ends in enumerate(pictures, 1):
            with runtime.resources.catalog.change() as change:
                change.db.execute(schema.pictures.insert().values(row=row, id=str(row), width=1, height=1))
                stored = {"key": edgel.DESCRIPTOR.key, "parts": pack(edgel.edgels(segments(*ends)))}
                change.db.execute(schema.descriptors.insert().values(picture=row, revision=change.revision, **stored))
            found = edgel.EDGEL.scan_shard(hits, View(shard, change.revision, []))
            np.testing.assert_array_equal(found.values[found.rows.argsort()], chamfer([STROKE], *pictures[:row]))
