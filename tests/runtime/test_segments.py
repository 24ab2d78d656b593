import shutil
from dataclasses import replace
from itertools import count

import numpy as np
import pytest

from inkling_runtime.catalog import schema
from inkling_runtime.modes import ArrayMethod, Descriptor, Index, Refined, segments
from inkling_runtime.modes.shard import Shard, View
from inkling_runtime.packing import pack
from inkling_runtime.wiring import Runtime

TENFOLD = Descriptor("tenfold", 1, lambda _: {})


@pytest.fixture
def resources(settings, database):
    with Runtime(settings.model_copy(update={"database": database})) as runtime:
        yield runtime.resources


@pytest.fixture
def add(resources):
    """Describes new pictures by ten times their row, and gives the revision."""
    rows = count(1)

    def add(pictures):
        with resources.catalog.change() as change:
            for row in reversed([next(rows) for _ in range(pictures)]):
                parts = pack({"value": np.full(4, row * 10, np.float32)})
                change.db.execute(schema.pictures.insert().values(row=row, id=str(row), width=1, height=1))
                change.db.execute(
                    schema.descriptors.insert().values(
                        picture=row, key=TENFOLD.key, revision=change.revision, parts=parts
                    )
                )
        return change.revision

    return add


def scores(shard, revision, rows=None):
    found = View(shard, revision, []).score(TENFOLD, lambda block: Refined(block["value"][:, 0]), rows)
    return sorted(zip(found.rows.tolist(), found.values.tolist(), strict=True))


def tenfold(rows):
    return [(row, row * 10) for row in rows]


def files(resources):
    return list(resources.settings.data.glob("indexes/*/*/*/[0-9]*"))


def test_an_index_follows_the_catalog_in_few_segments(resources, add):
    shard = Shard(resources, 0, 1)
    assert scores(shard, 0) == []
    for total in range(3, 121, 3):
        assert scores(shard, add(3)) == tenfold(range(1, total + 1))
    assert len(files(resources)) <= 6


def test_a_view_leaves_out_what_came_after_its_revision(resources, add):
    shard, earlier = Shard(resources, 0, 1), add(3)
    scores(shard, add(3))
    assert scores(shard, earlier) == tenfold([1, 2, 3])


def test_shards_divide_the_rows_and_refine_only_their_own(resources, add):
    revision = add(400)
    assert scores(Shard(resources, 1, 3), revision) == tenfold(range(1, 401, 3))
    assert scores(Shard(resources, 1, 3), revision, np.array([7, 2, 4, 999], np.int32)) == tenfold([4, 7])


def test_segments_stay_below_their_size_limit(resources, add, monkeypatch):
    monkeypatch.setattr(segments, "SEGMENT_BYTES", 200)
    revision = [add(5) for _ in range(10)][-1]
    shard = Shard(resources, 0, 1)
    assert scores(shard, revision) == tenfold(range(1, 51))
    assert max(segment.size for segment in shard.segments(TENFOLD, revision)) <= 200


@pytest.mark.parametrize("harm", ["deleted", "cut short", "unwritable"])
def test_indexes_can_be_harmed_without_loss(resources, add, harm):
    running = Shard(resources, 0, 1)
    scores(running, add(50))
    if harm == "cut short":
        content = (file := files(resources)[0]).read_bytes()
        file.unlink()
        file.write_bytes(content[:-1])
    else:
        shutil.rmtree(resources.settings.data / "indexes")
    if harm == "unwritable":
        (resources.settings.data / "indexes").touch()
    revision = add(2)
    assert scores(running, revision) == scores(Shard(resources, 0, 1), revision) == tenfold(range(1, 53))


def test_scans_read_what_an_index_builds_and_refinements_what_is_stored(resources, add):
    slim = replace(TENFOLD, index=Index(lambda block: {"first": block["value"][:, 0]}))
    method = ArrayMethod(
        name="slim",
        summary="",
        descriptor=slim,
        prepare=None,
        scan=lambda _, block: block["first"],
        refine=lambda _, block: Refined(block["value"].sum(axis=1)),
    )
    view = View(Shard(resources, 0, 1), add(300), [])
    assert method.scan_shard(None, view).values.tolist() == list(range(10, 3001, 10))
    assert [set(segment.parts) for segment in view.shard.segments(slim, view.revision)] == [{"first"}]
    refined = method.refine_rows(None, view, np.arange(2, 900, dtype=np.int32))
    assert sorted(zip(refined.rows, refined.values, strict=True)) == [(row, row * 40) for row in range(2, 301)]


def test_a_whole_index_is_built_again_when_segments_merge(resources, add):
    inverted = replace(TENFOLD, index=Index(lambda block: {"values": block["value"].T}, whole=True))
    shard = Shard(resources, 0, 1)
    for total in range(3, 61, 3):
        found = View(shard, add(3), []).score(inverted, lambda block: Refined(block["values"][0]))
        assert list(zip(found.rows, found.values, strict=True)) == tenfold(range(1, total + 1))
    assert len(files(resources)) <= 5


def test_a_new_version_of_an_index_replaces_the_old_files(resources, add):
    revision = add(5)
    scores(Shard(resources, 0, 1), revision)
    newer = replace(TENFOLD, index=Index(lambda block: {"half": block["value"][:, 0] / 2}))
    [segment] = Shard(resources, 0, 1).segments(newer, revision)
    assert segment.parts["half"].tolist() == [5, 10, 15, 20, 25]
    assert len(files(resources)) == 1
