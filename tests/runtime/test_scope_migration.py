"""Migration 0005, on catalogs and backups of the released formats."""

import json
from contextlib import closing
from datetime import date, datetime

import pytest

from inkling.library import GetPicture
from inkling.search import Search
from inkling_runtime.catalog import Catalog, backup
from inkling_runtime.catalog.schema import annotations
from inkling_runtime.gate import RestrictedCaller
from inkling_runtime.wiring import connect
from tests.runtime.old_formats import open_old_catalog, write_old_backup

IN_BOTH, IN_SHARED, IN_NONE = (digit * 32 for digit in "123")
PRIVATE_FILE = {"title": "Secret", "keywords": ["secret"], "taken": "1987-05-17T12:00:00", "rating": 5}
PRIVATE_FILE |= {"latitude": 48.85, "longitude": 2.35}


def fill_catalog(db, tables):
    def insert(table, **values):
        db.execute(tables.tables[table].insert().values(values))

    db.execute(tables.tables["collections"].delete())
    for id, name in enumerate(("private", "shared"), 1):
        insert("collections", id=id, name=name, methods=[])
        insert("roots", id=id, collection=id, kind="folder", path=f"/{name}".encode(), exclude=[], online=True)
    size = {"width": 4, "height": 3}
    insert(
        "pictures", row=1, id=IN_BOTH, **size, taken=datetime(1987, 5, 17, 12), rating=5, latitude=48.85, longitude=2.35
    )
    insert("pictures", row=2, id=IN_SHARED, **size, rating=3, dated=datetime(1650, 7, 2))
    insert("pictures", row=3, id=IN_NONE, **size)
    for id, (root, picture, metadata) in enumerate(
        [(1, 1, PRIVATE_FILE), (2, 1, {"title": "Mill"}), (2, 2, {"rating": 3})], 1
    ):
        insert("files", id=id, root=root, path=b"%d.jpg" % id, size=1, stamp="", metadata=json.dumps(metadata))
        insert("appearances", file=id, page=0, picture=picture, format="JPEG", since=1)
    for picture, source, field, text in [
        (1, "file", "title", "Mill"),
        (1, "file", "title", "Secret"),
        (1, "file", "keyword", "secret"),
        (1, "user", "note", "typed in both"),
        (1, "face", "person", "Ada"),
        (1, "ocr", "text in the picture", "EXIT"),
        (1, "caller:1", "ref", "secret-1"),
        (2, "user", "keyword", "kite"),
        (3, "user", "note", "orphaned"),
    ]:
        insert("annotations", picture=picture, source=source, field=field, text=text)
    for picture, source, field, year in [
        (2, "import", "acquired", 1920),
        (2, "import", "made", 1650),
        (1, "caller:2", "date", 2001),
    ]:
        days = {"earliest": date(year, 1, 1), "latest": date(year, 12, 31)}
        insert("annotations", picture=picture, source=source, field=field, text=str(year), **days)
    for row in (1, 2, 3):
        insert("changes", revision=1, picture=row)
    db.execute(tables.tables["library"].update().values(revision=1))


@pytest.mark.parametrize(("revision", "is_backup"), [("0001", False), ("0004", False), ("0004", True)])
def test_old_data_is_kept_and_split_by_collection(few_modes, settings, database, tmp_path, revision, is_backup):
    new_settings = settings.model_copy(update={"database": database, "data": tmp_path / "new"})
    with open_old_catalog(settings if is_backup else new_settings, revision) as (catalog, tables):
        with catalog.write() as db:
            fill_catalog(db, tables)
        write_old_backup(catalog, tables, settings, revision, tmp_path / "backup.zip")
    if is_backup:
        with closing(Catalog(new_settings)) as catalog:
            assert backup.restore(catalog, new_settings, tmp_path / "backup.zip") == 3

    with connect(new_settings) as owner:
        guest = RestrictedCaller(owner.ask, ("shared",))

        def read_details(caller, picture):
            detail = caller.ask(GetPicture(picture=picture))
            return detail.taken, detail.rating, detail.latitude, sorted(each.text for each in detail.annotations)

        def find_ids(caller, text, **stage):
            results = caller.ask(Search(collection="shared", stages=[{"mode": "filter", "text": text} | stage]))
            return [hit.id for hit in results.hits[: results.good]]

        assert read_details(guest, IN_BOTH) == (None, None, None, ["2001", "EXIT", "Mill"])
        assert read_details(guest, IN_SHARED) == (None, 3, None, ["1650", "1920", "kite"])
        texts = ["2001", "Ada", "EXIT", "Mill", "Secret", "secret", "secret-1", "typed in both"]
        assert read_details(owner, IN_BOTH) == (datetime(1987, 5, 17, 12), 5, 48.85, texts)
        assert [find_ids(guest, f"year:{year}") for year in (1650, 1920, 1987, 2001)] == [
            [IN_SHARED],
            [],
            [],
            [IN_BOTH],
        ]
        assert [find_ids(each, "typed", mode="text", method="keywords") for each in (owner, guest)] == [[IN_BOTH], []]
        with owner.resources.catalog.read() as db:
            assert [each.text for each in db.execute(annotations.select().filter_by(picture=3))] == ["orphaned"]
