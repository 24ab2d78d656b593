"""Migration 0004, on libraries with the descriptors as they were released."""

import shutil
from contextlib import closing
from importlib import import_module
from types import SimpleNamespace

import numpy as np
import pytest
from alembic import command
from sqlalchemy import select

from inkling_edge import contours, field, hlr
from inkling_runtime.catalog import Catalog, backup, schema
from inkling_runtime.modes.encoded import PATCHES
from inkling_runtime.packing import pack
from inkling_vision import cells, vectors
from tests.edge import figures
from tests.runtime.old_formats import open_old_catalog, write_old_backup

MIGRATION = import_module("inkling_runtime.catalog.migrations.versions.0004_fewer_bits")


def released_cells(grid, leading):
    coarse = grid[..., :leading].reshape(7, 2, 7, 2, -1).mean(axis=(1, 3))
    codes = {"cells": grid.reshape(196, -1), "coarse": coarse.ravel()}
    return pack({name: np.rint(part * 127).clip(-127, 127).astype(np.int8) for name, part in codes.items()})


def released_segments(lines):
    pieces = hlr.segments(lines, 96)
    poses, codes = np.zeros(96, np.uint16), np.zeros((96, 2, 32), np.int8)
    x, y = (pieces.middles / 4).astype(int).T
    poses[: len(x)] = (x * 32 + y) * 12 + np.minimum(pieces.angles * 12 / np.pi, 11).astype(int)
    codes[: len(x)] = np.rint(hlr.relationships(lines, pieces) * 127)
    return pack({"poses": poses, "codes": codes})


def forms(pixels, dimensions):
    """A picture's descriptors as released, and as they are extracted now."""
    picture = figures.picture(pixels)
    lines = picture.shared(contours.contours)
    grid = vectors.unit(np.random.default_rng(0).normal(size=(14, 14, dimensions)))
    old = {
        "patches-v3": released_cells(grid, 64),
        "field-v2": released_cells(field.field(lines), 6),
        "hlr-v1": released_segments(lines),
    }
    new = {each.key: pack(each.extract(picture)) for each in (field.DESCRIPTOR, hlr.DESCRIPTOR)}
    return old | {"idm-v1": b"kept"}, new | {"idm-v1": b"kept", PATCHES.key: pack(cells.pack(grid))}


def store(db, pictures):
    for row, stored in enumerate(pictures, 1):
        db.execute(schema.pictures.insert().values(row=row, id=str(row), width=1, height=1))
        rows = [{"picture": row, "key": key, "revision": row, "parts": stored[key]} for key in stored]
        db.execute(schema.descriptors.insert(), rows)


def first_format(settings, monkeypatch, pictures):
    upgrade = command.upgrade
    with monkeypatch.context() as first:
        first.setattr(command, "upgrade", lambda setup, _: upgrade(setup, "0001"))
        with closing(Catalog(settings)) as catalog, catalog.write() as db:
            store(db, pictures)


def opened(settings):
    """Each picture's descriptors, all of which must have kept their revision."""
    pictures = {}
    with closing(Catalog(settings)) as catalog, catalog.read() as db:
        for row in db.execute(select(schema.descriptors).order_by(schema.descriptors.c.picture)):
            assert row.revision == row.picture
            pictures.setdefault(row.picture, {})[row.key] = row.parts
    return list(pictures.values())


def test_released_descriptors_become_what_is_extracted_now(settings, database, monkeypatch):
    settings = settings.model_copy(update={"database": database})
    busy = np.random.default_rng(0).integers(0, 256, (40, 40, 3), np.uint8)
    pictures = [forms(busy, 128), forms(figures.drawn("kite"), 128), forms(0 * busy, 1)] * (MIGRATION.BATCH // 3 + 1)
    first_format(settings, monkeypatch, [old for old, _ in pictures])
    assert opened(settings) == [new for _, new in pictures]


def test_an_older_backup_is_converted_as_it_is_restored(settings, database, tmp_path):
    old, new = forms(figures.photo("disc"), 128)
    with open_old_catalog(settings, "0003") as (catalog, tables):
        with catalog.write() as db:
            store(db, [old])
        write_old_backup(catalog, tables, settings, "0003", tmp_path / "library.zip")
    settings = settings.model_copy(update={"data": tmp_path / "restored", "database": database})
    with closing(Catalog(settings)) as catalog:
        backup.restore(catalog, settings, tmp_path / "library.zip")
    assert opened(settings) == [new]


def test_a_damaged_descriptor_does_not_keep_the_library_from_opening(settings, monkeypatch):
    old, new = forms(figures.photo("disc"), 128)
    damaged = {"patches-v3": old["patches-v3"][:100], "hlr-v1": pack({})}
    first_format(settings, monkeypatch, [damaged, old])
    assert opened(settings) == [damaged, new]


@pytest.mark.parametrize("room", [True, False])
def test_the_file_shrinks_if_there_is_room_to_rewrite_it(settings, monkeypatch, room):
    old, new = forms(figures.photo("disc"), 128)
    first_format(settings, monkeypatch, [old] * 40)
    file = settings.data / "catalog.sqlite3"
    before = file.stat().st_size
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=before * (10 if room else 1)))
    assert opened(settings) == [new] * 40
    assert (file.stat().st_size < 0.65 * before) == room
