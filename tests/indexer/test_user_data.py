"""Orphans, and the export and import of everything that users have typed."""

import codecs
import json
import shutil

import pytest
from click.testing import CliRunner
from PIL import ImageOps

from inkling import access
from inkling.errors import Forbidden, Invalid, NotFound
from inkling.indexing import GetJob, RemoveFolders
from inkling.keywords import EditKeywords, GetKeywords
from inkling.library import Annotate, GetPicture
from inkling.sessions import (
    AddStages,
    CreateSession,
    GetResults,
    GetSession,
    ListSessions,
    RefreshSession,
    UpdateSession,
)
from inkling.sources import ImportCatalogue
from inkling.submissions import AddPicture, GetSubmission
from inkling.user_data import AttachOrphan, DeleteOrphan, ExportUserData, GetOrphanThumbnail, ListOrphans
from inkling.user_data_files import export_lines, parse_pages
from inkling_cli import indexing as indexing_commands
from inkling_cli.main import main
from inkling_indexer.user_data import exporting
from inkling_runtime.wiring import connect
from inkling_web.app import create_app
from tests.indexer.album import Album, eventually, finished, jpeg, scene
from tests.support import inline, painting, paths, search

pytestmark = pytest.mark.usefixtures("few_modes")
sqlite_only = pytest.mark.parametrize("database", [None], ids=["sqlite"])
BOX = 0.1, 0.2, 0.4, 0.6
NOTE = '=1+1, "quoted"\nsecond line \u2028 \u00e9\U0001f600'


@pytest.fixture
def orphan_id(album):
    """The id of gone.jpg, which had a note and a keyword with a box, and was deleted."""
    album.put("gone.jpg", 1)
    album.put("b.jpg", 2)
    album.index()
    picture_id = album.annotate("gone.jpg", "mine")
    album.ask(EditKeywords(pictures=[picture_id], add=[{"text": "kite", "box": BOX}]))
    (album.folder / "gone.jpg").unlink()
    album.index()
    return picture_id


@pytest.fixture
def run_cli(settings):
    runner = CliRunner(env={"INKLING_DATA": str(settings.data), "INKLING_MODEL": settings.model})
    return lambda *arguments: runner.invoke(main, list(map(str, arguments)))


def test_an_orphan_is_listed_with_its_path_and_thumbnail_and_can_be_attached(album, orphan_id):
    [orphan] = album.ask(ListOrphans()).orphans
    assert (orphan.id, orphan.root, orphan.path) == (orphan_id, str(album.folder), "gone.jpg")
    assert album.ask(GetOrphanThumbnail(orphan=orphan_id)).data.startswith(b"\xff\xd8")
    target = album.annotate("b.jpg", "its own")
    detail = album.ask(AttachOrphan(orphan=orphan_id, picture=target))
    assert [annotation.text for annotation in detail.annotations] == ["its own\nmine"]
    assert [(each.text, each.source) for each in album.ask(GetKeywords(picture=target)).suggestions] == [
        ("kite", "edit")
    ]
    assert album.ask(ListOrphans()).total == 0
    with pytest.raises(NotFound, match="has no orphan"):
        album.ask(DeleteOrphan(orphan=target))


@sqlite_only
def test_the_notes_of_a_removed_root_are_orphans_until_it_is_indexed_again(album, orphan_id):
    album.annotate("b.jpg", "other")
    finished(album.runtime, RemoveFolders(folders=[bytes(album.folder)]))
    assert [orphan.path for orphan in album.ask(ListOrphans()).orphans] == ["b.jpg", "gone.jpg"]
    album.index()
    assert (album.words("b.jpg"), album.ask(ListOrphans()).total) == (["other"], 1)


@sqlite_only
@pytest.mark.parametrize(("answer", "orphan_count"), [(None, 1), (False, 1), (True, 0)])
def test_prune_lists_typed_data_and_deletes_it_only_when_confirmed(
    album, orphan_id, run_cli, monkeypatch, answer, orphan_count
):
    if answer is not None:  # otherwise there is no terminal to ask at
        monkeypatch.setattr(indexing_commands, "confirm_deletion", lambda _: answer)
    result = run_cli("prune")
    assert (result.exit_code, "gone.jpg" in result.output, "note: mine" in result.output) == (0, True, True)
    assert album.ask(ListOrphans()).total == orphan_count


@sqlite_only
def test_the_orphans_commands(album, orphan_id, run_cli):
    assert json.loads(run_cli("orphans", "list", "--json").stdout)["orphans"][0]["id"] == orphan_id
    assert "nothing was deleted" in run_cli("orphans", "delete", orphan_id).output
    assert "no orphans match" in run_cli("orphans", "attach", "wrong.jpg", album.folder / "b.jpg").output
    assert run_cli("orphans", "attach", album.folder / "gone.jpg", album.folder / "b.jpg").exit_code == 0
    assert album.words("b.jpg") == ["mine"]
    (album.folder / "b.jpg").rename(album.folder / "b.part")
    album.put("c.jpg", 3)
    album.index()
    assert run_cli("orphans", "delete", "b.jpg", "--yes").exit_code == 0
    assert album.ask(ListOrphans()).total == 0


@pytest.fixture
def annotated(album, orphan_id):
    """The album, with every kind of typed data."""
    album.put("a.jpg", 3)
    album.put("c.jpg", 4)
    album.index()
    album.put("a.jpg", jpeg(3, quality=80))  # its id now differs from the one that a fresh library gives it
    album.index()
    picture_id = album.annotate("a.jpg", NOTE)
    keywords = [{"text": "kite", "box": BOX, "weight": 0.5}, {"text": "sky"}]
    album.ask(EditKeywords(pictures=[picture_id], add=keywords, dismiss=["dog"]))
    album.ask(ImportCatalogue(data=b"file,artist,date,price\nc.jpg,Vermeer,1665,12\n", column="file"))
    submission = album.ask(AddPicture(path=str(album.folder / "b.jpg"), ref="lot-7", fields={"room": "hall"}))
    eventually(lambda: album.ask(GetSubmission(submission=submission.id)).state == "searchable")
    session = album.ask(CreateSession(name="saved")).id
    stages = [
        {"mode": "color", "image": inline(painting())},
        {"mode": "color", "image": {"id": picture_id}},
        {"mode": "color", "image": {"id": orphan_id}},
        {"mode": "filter", "pictures": [picture_id, album.ids()["c.jpg"]]},
    ]
    album.ask(AddStages(session=session, stages=stages))
    album.ask(UpdateSession(session=session, order="oldest"))
    return album


@pytest.fixture
def fresh(settings, tmp_path):
    with connect(settings.model_copy(update={"data": tmp_path / "fresh"})) as runtime:
        yield Album(runtime, tmp_path / "copied")


def import_lines(services, lines, runtime=None, **fields):
    reports = [services.ask(page.model_copy(update=fields)) for page in parse_pages(lines)]
    eventually(lambda: (runtime or services).ask(GetJob(job=reports[-1].job.id)).finished)
    return reports


def describe_library(album):
    """Return what users can observe of the typed data, without ids."""
    [saved] = album.ask(ListSessions()).sessions
    results = album.ask(GetResults(session=saved.id, node=saved.current))
    conditions = "keyword:kite", "year:1665", "price:10..20", "room:hall"
    return {
        "annotations": {path: album.ask(GetPicture(picture=id)).annotations for path, id in album.ids().items()},
        "dismissed": album.ask(GetKeywords(picture=album.ids()["a.jpg"])).dismissed,
        "weights": [each.weight for each in album.ask(GetKeywords(picture=album.ids()["a.jpg"])).keywords],
        "orphans": [(orphan.path, orphan.annotations) for orphan in album.ask(ListOrphans()).orphans],
        "filters": [paths(search(album.runtime, {"mode": "filter", "text": text})) for text in conditions],
        "search": (saved.id, saved.name, saved.order, sorted(paths(results))),
    }


@pytest.mark.parametrize("order", ["index first", "import first"])
def test_an_export_has_the_same_effect_in_a_fresh_library(annotated, fresh, monkeypatch, order):
    monkeypatch.setattr(exporting, "PAGE_BYTES", 0)  # one record a page
    lines, expected = list(export_lines(annotated.runtime)), describe_library(annotated)
    assert (len(lines), expected["filters"]) == (6, [["a.jpg"], ["c.jpg"], ["c.jpg"], ["b.jpg"]])
    shutil.copytree(annotated.folder, fresh.folder, dirs_exist_ok=True)
    if order == "index first":
        fresh.index()
    reports = import_lines(fresh.runtime, lines)
    if order == "index first":
        assert [orphan.path for report in reports for orphan in report.unmatched] == ["gone.jpg"]
    else:
        fresh.index()
        fresh.ask(RefreshSession(session=expected["search"][0]))
    assert describe_library(fresh) == expected
    for album in (fresh, annotated):
        assert sum(report.changed + report.searches for report in import_lines(album.runtime, lines)) == 0
        assert describe_library(album) == expected


@sqlite_only
def test_an_import_finds_files_that_were_moved_and_edited(annotated, fresh):
    fresh.put("elsewhere/mirrored.jpg", jpeg(ImageOps.mirror(scene(3))))
    fresh.index()
    lines = list(export_lines(annotated.runtime))
    for _ in range(2):
        import_lines(fresh.runtime, lines)
        keywords = fresh.ask(GetKeywords(picture=fresh.ids()["elsewhere/mirrored.jpg"])).keywords
        assert [keyword.box for keyword in keywords] == [pytest.approx((0.6, 0.2, 0.9, 0.6), abs=0.01), None]
        assert fresh.words("elsewhere/mirrored.jpg") == [NOTE, "kite", "sky"]


@sqlite_only
def test_the_commands_import_a_reformatted_file_and_refuse_a_damaged_one(annotated, run_cli, tmp_path, monkeypatch):
    monkeypatch.setattr(exporting, "PAGE_BYTES", 0)
    file = tmp_path / "export.jsonl"
    assert run_cli("user-data", "export", file).exit_code == 0
    lines = file.read_bytes().splitlines(keepends=True)
    annotated.annotate("a.jpg", "")
    for content, message in [(b"".join(lines[:-1]), "truncated"), (b"".join(lines)[:-9], "line 6"), (b"", "empty")]:
        file.write_bytes(content)
        result = run_cli("user-data", "import", file)
        assert (result.exit_code, message in result.output, NOTE in annotated.words("a.jpg")) == (1, True, False)
    indented = "\n\n".join(json.dumps(json.loads(line), indent=2) for line in lines)
    file.write_bytes(codecs.BOM_UTF8 + indented.replace("\n", "\r\n").encode())
    result = run_cli("user-data", "import", file)
    assert result.stdout.startswith("3 pictures matched, 1 changed, 1 not found; saved searches added: 0.")
    assert NOTE in annotated.words("a.jpg")


@pytest.fixture
def manager(annotated, tmp_path):
    """A user who manages the collection "shared", which has a copy of a.jpg, and may not read "default"."""
    (shared := tmp_path / "shared").mkdir()
    shutil.copy(annotated.folder / "a.jpg", shared)
    annotated.index(shared, collection="shared")
    annotated.ask(access.AddUser(name="manager", password="long enough", rights={"shared": "manage"}))
    token = annotated.ask(access.CreateToken(user="manager", label="test")).secret
    return annotated.runtime.enter(token, None, trusted=False)


@sqlite_only
def test_an_export_holds_only_what_the_caller_may_read(annotated, manager):
    manager.ask(Annotate(picture=annotated.ids()["a.jpg"], note="public"))
    page = manager.ask(ExportUserData())
    [record] = page.pictures
    assert ([each.text for each in record.annotations], record.collection, page.searches) == (["public"], "shared", [])
    assert manager.ask(ListOrphans(collection="shared")).total == 0


def test_an_export_omits_the_old_version_that_stays_in_a_private_collection(annotated, manager, tmp_path):
    manager.ask(Annotate(picture=annotated.ids()["a.jpg"], note="typo"))
    (tmp_path / "shared" / "a.jpg").write_bytes(jpeg(ImageOps.mirror(scene(3))))
    annotated.index(tmp_path / "shared", collection="shared")
    manager.ask(Annotate(picture=annotated.ids("shared")["a.jpg"], note="corrected"))
    [record] = manager.ask(ExportUserData()).pictures
    assert ([each.text for each in record.annotations], len(record.digests)) == (["corrected"], 1)


@sqlite_only
def test_a_withdrawn_picture_is_hidden_from_readers_and_listed_for_managers(annotated, manager, tmp_path):
    picture, reader = annotated.ids("shared")["a.jpg"], annotated.runtime.restrict(["shared"])
    manager.ask(Annotate(picture=picture, note="withdrawn"))
    assert len(reader.ask(ExportUserData()).pictures) == 1
    (tmp_path / "shared" / "a.jpg").unlink()
    annotated.index(tmp_path / "shared", collection="shared", confirm_deleted=True)
    request = ListOrphans(collection=["shared"])
    assert [orphan.id for orphan in manager.ask(request).orphans] == [picture]
    assert (reader.ask(request).orphans, reader.ask(ExportUserData()).pictures) == ([], [])
    with pytest.raises(NotFound):
        reader.ask(GetOrphanThumbnail(collection="shared", orphan=picture))


@sqlite_only
def test_an_import_neither_changes_nor_reveals_a_collection_that_the_caller_may_not_use(annotated, manager):
    lines, before = list(export_lines(annotated.runtime)), describe_library(annotated)
    with pytest.raises((NotFound, Forbidden)):
        import_lines(manager, lines, annotated.runtime)
    page = json.loads(lines[0])
    [record] = (record for record in page["pictures"] if record["path"] == "c.jpg")
    page = {"format": page["format"], "pictures": [record], "searches": page["searches"]}
    [report] = import_lines(manager, [json.dumps(page).encode()], annotated.runtime, into="shared")
    [orphan] = report.unmatched
    assert orphan.id != record["id"]
    [saved] = manager.ask(ListSessions()).sessions
    assert saved.id != before["search"][0] and manager.ask(GetSession(session=saved.id)).mine
    assert describe_library(annotated) == before


@sqlite_only
def test_an_import_with_an_invalid_thumbnail_changes_nothing(annotated, fresh):
    page = json.loads(next(export_lines(annotated.runtime)))
    page["pictures"][-1]["thumbnail"] = "bm90IGEgSlBFRw=="
    with pytest.raises(Invalid, match="not a valid JPEG"):
        import_lines(fresh.runtime, [json.dumps(page).encode()])
    assert fresh.ask(ExportUserData()).pictures == []


@sqlite_only
def test_a_reply_of_the_export_route_is_a_valid_body_for_the_import_route(annotated, fresh):
    shutil.copytree(annotated.folder, fresh.folder, dirs_exist_ok=True)
    fresh.index()
    source, target = (create_app(album.runtime).test_client() for album in (annotated, fresh))
    report = target.post("/api/user-data", data=source.get("/api/user-data").data).json
    assert (report["matched"], report["searches"], describe_library(fresh)) == (3, 1, describe_library(annotated))
    [orphan] = target.get("/api/orphans").json["orphans"]
    assert target.get(f"/api/orphans/{orphan['id']}/thumbnail").mimetype == "image/jpeg"
    assert target.delete(f"/api/orphans/{orphan['id']}").status_code == 200
    assert source.get("/api/user-data?after=x").status_code == 422
