import pytest
from sqlalchemy import select

from inkling.access import AddUser, CreateToken
from inkling.errors import Conflict, Invalid
from inkling.indexing import ReadOriginal
from inkling.library import Annotate, ListPictures
from inkling.sessions import AddStages, CreateSession
from inkling.submissions import AddPicture
from inkling_runtime.catalog import schema
from inkling_runtime.wiring import Settings, connect
from tests.indexer.test_submissions import done, file
from tests.support import index, inline, painting, random_pictures, search

RED = {"mode": "color", "image": inline(painting())}


def contents(runtime):
    with runtime.resources.catalog.read() as db:
        tables = (table for table in schema.metadata.sorted_tables if table.name not in ("library", "roots"))
        return {table.name: sorted(map(repr, db.execute(select(table)))) for table in tables}


@pytest.fixture(scope="module")
def backed_up(tmp_path_factory):
    folder = tmp_path_factory.mktemp("backup")
    with connect(Settings(data=folder / "data", model=str(folder / "none"))) as runtime:
        index(runtime, random_pictures(folder / "photos", range(4)))
        [sent] = done(runtime, AddPicture(data=file("red"), ref="sent")).pictures
        runtime.ask(Annotate(picture=sent, note="\u6771\u4eac"))
        runtime.ask(AddStages(session=runtime.ask(CreateSession(name="kept")).id, stages=[RED]))
        runtime.ask(AddUser(name="reader", password="long enough", rights={"default": "read"}))
        runtime.ask(CreateToken(user="reader", label="x"))
        assert runtime.back_up(folder / "library.zip") == 5
        return (
            folder / "library.zip",
            contents(runtime),
            [(hit.id, hit.score) for hit in search(runtime, RED).hits],
            sent,
        )


def test_a_backup_restores_whole_into_either_database(backed_up, settings, database, tmp_path):
    archive, stored, ranking, sent = backed_up
    with connect(settings.model_copy(update={"database": database})) as runtime:
        assert runtime.restore(archive) == 5
        assert contents(runtime) == stored
    with connect(settings.model_copy(update={"database": database})) as runtime:
        assert [(hit.id, hit.score) for hit in search(runtime, RED).hits] == ranking
        assert runtime.ask(ReadOriginal(picture=sent)).data == file("red")
        assert index(runtime, random_pictures(tmp_path / "more", [9])).added == 1
        assert {picture.root for picture in runtime.ask(ListPictures()).pictures} > {str(settings.added / "1")}
        with pytest.raises(Conflict, match="not empty"):
            runtime.restore(archive)
        with pytest.raises(Conflict, match="exists"):
            runtime.back_up(archive)


def test_a_damaged_backup_changes_nothing(backed_up, settings, tmp_path):
    data = bytearray(backed_up[0].read_bytes())
    data[len(data) // 2] ^= 0xFF
    (tmp_path / "damaged.zip").write_bytes(data)
    with connect(settings) as runtime:
        before = contents(runtime)
        with pytest.raises(Invalid, match="damaged"):
            runtime.restore(tmp_path / "damaged.zip")
        assert contents(runtime) == before
