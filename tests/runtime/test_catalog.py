import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from alembic import command
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import select

from inkling.errors import Unavailable
from inkling_runtime.catalog import Catalog, schema
from inkling_runtime.catalog.database import FORMAT
from inkling_runtime.catalog.queries import ASSERTED


@pytest.fixture
def open_catalog(settings, database):
    opened = []

    def open_one():
        opened.append(Catalog(settings.model_copy(update={"database": database})))
        return opened[-1]

    yield open_one
    for catalog in opened:
        catalog.close()


def test_the_migrations_give_the_declared_schema_and_format(open_catalog):
    with open_catalog().read() as db:
        context = MigrationContext.configure(db)
        assert compare_metadata(context, schema.metadata) == []
        assert context.get_current_revision() == FORMAT


def test_several_may_open_a_new_catalog_at_once(open_catalog):
    with ThreadPoolExecutor(4) as pool:
        assert len(set(pool.map(lambda _: open_catalog().uuid, range(4)))) == 1


def test_a_catalog_from_a_newer_version_is_refused(open_catalog):
    with open_catalog().write() as db:
        db.exec_driver_sql("UPDATE alembic_version SET version_num = '9999'")
    with pytest.raises(Unavailable, match="newer Inkling"):
        open_catalog()


def test_concurrent_changes_get_revisions_of_their_own(open_catalog):
    catalog = open_catalog()

    def write(row):
        with catalog.change() as change:
            change.touch([row])

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(write, range(20)))
    with catalog.read() as db:
        revisions = set(db.scalars(select(schema.changes.c.revision)))
    assert (len(revisions), max(revisions)) == (20, catalog.revision())


def test_a_change_that_fails_leaves_no_trace(open_catalog):
    catalog = open_catalog()
    with pytest.raises(ZeroDivisionError), catalog.change() as change:
        change.touch([1 // 0])
    assert catalog.revision() == 0


def test_a_lease_has_one_holder_at_a_time(open_catalog):
    first, second, held = open_catalog(), open_catalog(), threading.Event()

    def take():
        with second.lease("indexing"):
            held.set()

    with first.lease("indexing"):
        threading.Thread(target=take).start()
        assert not held.wait(0.3)
    assert held.wait(30)


def test_a_file_that_is_no_catalog_is_named_as_the_cause(settings):
    settings.data.mkdir()
    (settings.data / "catalog.sqlite3").write_text("not a database " * 100)
    with pytest.raises(Unavailable, match="not a database"):
        Catalog(settings)


def test_a_catalog_of_the_first_format_opens_whole(open_catalog, monkeypatch):
    upgrade = command.upgrade
    with monkeypatch.context() as first:
        first.setattr(command, "upgrade", lambda setup, _: upgrade(setup, "0001"))
        with open_catalog().write() as db:
            db.execute(schema.pictures.insert().values(row=1, id="a", width=1, height=1))
            db.exec_driver_sql(
                "INSERT INTO annotations (picture, source, field, text) VALUES (1, 'user', 'note', 'mine')"
            )
    with open_catalog().read() as db:
        assert db.execute(select(schema.annotations.c["text", "box"]).where(ASSERTED)).all() == [("mine", None)]
