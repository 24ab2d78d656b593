"""Typed data follows a picture through moves and edits, and never goes to a different picture."""

import shutil

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageEnhance, ImageOps
from sqlalchemy import select

from inkling.indexing import Prune, RemoveFolders
from inkling.keywords import EditKeywords, GetKeywords
from inkling.library import Annotate, GetPicture
from inkling.sessions import AddStages, CreateSession, GetResults, RefreshSession
from inkling.user_data import ListOrphans
from inkling_indexer.succession import search
from inkling_indexer.succession.backfill import backfill_removals
from inkling_runtime.catalog import schema
from tests.example.scenes import page, photo
from tests.indexer.album import finished, jpeg, scene, xmp
from tests.support import encoded, random_pictures

pytestmark = pytest.mark.usefixtures("few_modes")
sqlite_only = pytest.mark.parametrize("database", [None], ids=["sqlite"])

ORIGINAL = photo("astronaut", 512).crop((0, 0, 512, 384))
BOX = 0.1, 0.2, 0.4, 0.6
RESAVED = {
    "saved again": jpeg(ORIGINAL, quality=70),
    "tagged": jpeg(ORIGINAL, xmp=xmp("Title")),
    "converted": encoded(ORIGINAL),
    "resized": jpeg(ORIGINAL.resize((200, 150))),
    "cropped hard": jpeg(ORIGINAL.crop((150, 20, 330, 200))),
    "mirrored and cropped": jpeg(ImageOps.mirror(ORIGINAL.crop((0, 0, 300, 250)))),
}
BRIGHTENED = jpeg(ImageEnhance.Brightness(ORIGINAL).enhance(1.3))


@pytest.fixture
def original_id(album):
    """The id of a.jpg, which has a note and is beside another picture."""
    album.put("a.jpg", jpeg(ORIGINAL))
    album.put("other.jpg", 2)
    album.index()
    return album.annotate("a.jpg", "mine")


def list_orphan_paths(album):
    return [orphan.path for orphan in album.ask(ListOrphans()).orphans]


def replace_file(album, content, path="a.jpg"):
    album.put(path, content)
    return album.index()


def add_keyword(album, path, text, box=None):
    album.ask(EditKeywords(pictures=[album.ids()[path]], add=[{"text": text, "box": box}]))


def get_keywords(album, path):
    return album.ask(GetKeywords(picture=album.ids()[path]))


@sqlite_only
@pytest.mark.parametrize("content", RESAVED.values(), ids=RESAVED)
def test_a_note_follows_a_picture_that_is_moved_renamed_and_changed(album, original_id, content):
    (album.folder / "a.jpg").unlink()
    job = replace_file(album, content, "moved/new.jpg")
    assert (album.words("moved/new.jpg"), album.words("other.jpg"), list_orphan_paths(album)) == (["mine"], [], [])
    assert "edited version: 1." in job.notes[0]


@pytest.mark.parametrize("scan", ["earlier", "later"])
def test_the_successor_may_appear_in_another_scan(album, original_id, scan):
    if scan == "earlier":
        replace_file(album, RESAVED["resized"], "new.jpg")
        assert album.words("new.jpg") == []
    (album.folder / "a.jpg").unlink()
    job = album.index()
    if scan == "later":
        assert (list_orphan_paths(album), "inkling orphans list" in job.notes[0]) == (["a.jpg"], True)
        replace_file(album, 3, "unrelated.jpg")
        replace_file(album, RESAVED["resized"], "new.jpg")
    assert (album.words("new.jpg"), list_orphan_paths(album)) == (["mine"], [])


@sqlite_only
def test_removing_a_root_passes_its_notes_to_the_converted_copies(album, original_id, tmp_path):
    (converted := tmp_path / "converted").mkdir()
    ORIGINAL.save(converted / "a.png")
    album.index(converted)
    finished(album.runtime, RemoveFolders(folders=[bytes(album.folder)]))
    assert album.words("a.png") == ["mine"]


@sqlite_only
def test_a_small_picture_without_keypoints_is_followed_too(album):
    random_pictures(album.folder, range(4))
    album.index()
    album.annotate("1.png", "mine")
    Image.open(album.folder / "1.png").save(album.folder / "new.jpg", quality=90)
    (album.folder / "1.png").unlink()
    album.index()
    assert album.words("new.jpg") == ["mine"]


def build_burst_frame(shift=0, bird=None, second=None):
    frame = photo("astronaut", 512).crop((shift, 0, 480 + shift, 360))
    if bird:
        ImageDraw.Draw(frame).ellipse((bird, 20, bird + 24, 44), fill="blue")
    exif = Image.Exif()
    if second is not None:
        exif.get_ifd(0x8769)[0x9003] = f"2020:05:01 10:00:{second:02}"
    return jpeg(frame, exif=exif, quality=90 - (second or 0))


def build_screenshot(text):
    screenshot = page(1).resize((1020, 1440))
    ImageDraw.Draw(screenshot).text((90, 40), text, "black", font_size=24)
    return encoded(screenshot)


LOOKALIKES = {
    "the camera moved": (build_burst_frame(), build_burst_frame(shift=6)),
    "the camera zoomed": (jpeg(ORIGINAL), jpeg(ORIGINAL.crop((10, 10, 450, 340)).resize(ORIGINAL.size))),
    "the subject moved": (build_burst_frame(bird=300), build_burst_frame(bird=340)),
    "a second later": (build_burst_frame(second=1), build_burst_frame(second=2)),
    "another screenshot": (build_screenshot("Invoice 1041"), build_screenshot("Invoice 1047")),
    "blank": (jpeg(Image.new("RGB", (99, 99))), jpeg(Image.new("RGB", (98, 98)))),
}


@sqlite_only
@pytest.mark.parametrize(("annotated", "lookalike"), LOOKALIKES.values(), ids=LOOKALIKES)
def test_a_lookalike_is_no_successor(album, annotated, lookalike):
    album.put("other.jpg", 2)
    replace_file(album, annotated, "a/shot.jpg")
    album.annotate("a/shot.jpg", "mine")
    (album.folder / "a/shot.jpg").unlink()
    replace_file(album, lookalike, "b/shot.jpg")
    assert (album.words("b/shot.jpg"), list_orphan_paths(album)) == ([], ["a/shot.jpg"])


@sqlite_only
@pytest.mark.parametrize(
    "frames", [LOOKALIKES["the camera moved"], (encoded(page(1)), encoded(page(2)))], ids=["burst", "page"]
)
def test_a_lookalike_that_overwrites_a_file_is_no_successor(album, frames):
    replace_file(album, frames[0])
    album.annotate("a.jpg", "mine")
    replace_file(album, frames[1])
    assert (album.words("a.jpg"), list_orphan_paths(album)) == ([], ["a.jpg"])


@sqlite_only
def test_each_of_many_renamed_pictures_needs_few_comparisons(album, monkeypatch):
    seeds, compared, estimate_edit = range(30), [], search.estimate_edit
    for seed in seeds:
        album.put(f"{seed}.jpg", seed)
    album.index()
    for seed in seeds:
        album.annotate(f"{seed}.jpg", f"note {seed}")
        (album.folder / f"{seed}.jpg").unlink()
        album.put(f"new{99 - seed}.png", encoded(scene(seed)))
    monkeypatch.setattr(search, "estimate_edit", lambda *a, **k: compared.append(1) or estimate_edit(*a, **k))
    album.index()
    assert [album.words(f"new{99 - seed}.png") for seed in seeds] == [[f"note {seed}"] for seed in seeds]
    assert len(compared) <= 2 * len(seeds)


@sqlite_only
def test_batches_without_a_successor_do_not_end_the_search(album, monkeypatch):
    monkeypatch.setattr(search, "INDEX_BATCH_SIZE", 1)
    for seed in range(7):
        album.put(f"{seed}.jpg", seed)
    album.index()
    for seed in range(5):
        album.annotate(f"{seed}.jpg", f"note {seed}")
        (album.folder / f"{seed}.jpg").unlink()
    for seed in (1, 3):
        album.put(f"new{9 - seed}.png", encoded(scene(seed)))
    album.index()
    assert (album.words("new8.png"), album.words("new6.png")) == (["note 1"], ["note 3"])


def build_rotated_by_exif():
    exif = Image.Exif()
    exif[0x0112] = 6
    return jpeg(ORIGINAL, exif=exif)


BOX_EDITS = {
    "mirrored": (jpeg(ImageOps.mirror(ORIGINAL)), (0.6, 0.2, 0.9, 0.6)),
    "rotated": (jpeg(ORIGINAL.rotate(90, expand=True)), (0.2, 0.6, 0.6, 0.9)),
    "rotated by EXIF": (build_rotated_by_exif(), (0.4, 0.1, 0.8, 0.4)),
    "resized": (RESAVED["resized"], BOX),
    "cropped": (jpeg(ORIGINAL.crop((0, 0, 256, 288))), (0.2, 0.267, 0.8, 0.8)),
    "cropped through the box": (jpeg(ORIGINAL.crop((0, 0, 512, 192))), (0.1, 0.4, 0.4, 1.0)),
    "cropped and rotated": (jpeg(ORIGINAL.crop((0, 0, 256, 288)).rotate(-90, expand=True)), (0.2, 0.2, 0.733, 0.8)),
    "rotated obliquely": (jpeg(ORIGINAL.rotate(20, Image.Resampling.BICUBIC)), (0.089, 0.32, 0.39, 0.72)),
}


@sqlite_only
@pytest.mark.parametrize(("content", "expected"), BOX_EDITS.values(), ids=BOX_EDITS)
def test_a_box_is_carried_through_an_edit(album, original_id, content, expected):
    add_keyword(album, "a.jpg", "flag", BOX)
    replace_file(album, content)
    [keyword] = get_keywords(album, "a.jpg").keywords
    assert np.abs(np.subtract(keyword.box, expected)).max() < 0.01


def test_a_box_that_is_cropped_out_is_unconfirmed_until_the_original_returns(album, original_id):
    add_keyword(album, "a.jpg", "flag", BOX)
    replace_file(album, jpeg(ORIGINAL.crop((256, 0, 512, 384))))
    reply = get_keywords(album, "a.jpg")
    assert (reply.keywords, [(each.text, each.source) for each in reply.suggestions]) == ([], [("flag", "edit")])
    replace_file(album, jpeg(ORIGINAL))
    assert [(each.text, each.box) for each in get_keywords(album, "a.jpg").keywords] == [("flag", BOX)]


@pytest.mark.parametrize("variation", ["none", "pruned", "with a copy", "elsewhere", "two edits"])
def test_deleted_text_does_not_return_with_a_restored_file(album, original_id, variation):
    album.ask(Annotate(picture=original_id, note="secret typo", keywords=["kept", "deleted"]))
    if variation == "with a copy":
        album.put("copy.jpg", jpeg(ORIGINAL))
    replace_file(album, BRIGHTENED)
    if variation == "two edits":
        replace_file(album, RESAVED["cropped hard"])
    album.ask(Annotate(picture=album.ids()["a.jpg"], note="corrected", keywords=["kept"]))
    if variation == "pruned":
        finished(album.runtime, Prune())
    replace_file(album, jpeg(ORIGINAL), path := "restored.jpg" if variation == "elsewhere" else "a.jpg")
    assert (sorted(album.words(path)), list_orphan_paths(album)) == (["corrected", "kept"], [])


@sqlite_only
def test_a_second_collection_that_sees_the_edit_later_restores_no_deleted_text(album, original_id):
    album.index(collection="second")
    replace_file(album, BRIGHTENED)
    album.annotate("a.jpg", "corrected")
    album.index(collection="second")
    assert (album.words("a.jpg"), list_orphan_paths(album)) == (["corrected"], [])


@sqlite_only
def test_an_original_that_an_editor_keeps_under_another_name_keeps_its_note(album, original_id):
    shutil.move(album.folder / "a.jpg", album.folder / "a-original.jpg")
    replace_file(album, BRIGHTENED)
    assert (album.words("a.jpg"), album.words("a-original.jpg")) == (["mine"], ["mine"])


@pytest.mark.parametrize("change", ["edited", "deleted"])
def test_a_saved_search_survives_the_pruning_of_its_example(album, original_id, change):
    session = album.ask(CreateSession(name="saved")).id
    node = album.ask(AddStages(session=session, stages=[{"mode": "color", "image": {"id": original_id}}])).current
    album.ask(Annotate(picture=original_id, note=""))
    (album.folder / "a.jpg").unlink()
    replace_file(album, BRIGHTENED if change == "edited" else 3)
    assert "saved searches: 1" in finished(album.runtime, Prune()).notes[0]
    album.ask(RefreshSession(session=session))
    assert album.ask(GetResults(session=session, node=node)).total == 2


@sqlite_only
def test_a_saved_list_of_pictures_follows_an_edit(album, original_id):
    session, stage = (
        album.ask(CreateSession(name="saved")).id,
        {"mode": "filter", "pictures": [album.ids()["other.jpg"]]},
    )
    node = album.ask(AddStages(session=session, stages=[stage])).current
    replace_file(album, jpeg(ImageOps.mirror(scene(2))), "other.jpg")
    album.ask(RefreshSession(session=session))
    assert [hit.path for hit in album.ask(GetResults(session=session, node=node)).hits] == ["other.jpg"]


def simulate_format_0004_edit(album, content):
    """Then the old picture kept its annotations, the new one got unchanged copies, and `removals` did not exist."""
    with album.catalog.write() as db:
        typed = [row._asdict() for row in db.execute(select(schema.annotations).filter_by(source="user"))]
        db.execute(schema.annotations.delete().filter_by(source="user"))
    replace_file(album, content)
    with album.catalog.write() as db:
        new_row = db.scalar(select(schema.pictures.c.row).filter_by(id=album.ids()["a.jpg"]))
        records = [{name: value for name, value in row.items() if name != "id"} for row in typed]
        db.execute(schema.annotations.insert(), [*records, *(record | {"picture": new_row} for record in records)])
        db.execute(schema.removals.delete())


def test_an_edit_in_an_older_library_gets_its_boxes_corrected_and_leaves_no_stale_copy(album, original_id):
    add_keyword(album, "a.jpg", "flag", BOX)
    simulate_format_0004_edit(album, BOX_EDITS["mirrored"][0])
    album.annotate("a.jpg", "corrected")
    assert (backfill_removals(album.catalog), backfill_removals(album.catalog)) == (1, 0)
    assert get_keywords(album, "a.jpg").keywords[0].box == pytest.approx(BOX_EDITS["mirrored"][1], abs=0.01)
    assert list_orphan_paths(album) == []
    replace_file(album, jpeg(ORIGINAL))
    assert sorted(note.text for note in album.ask(GetPicture(picture=original_id)).annotations) == ["corrected", "flag"]


@pytest.mark.parametrize("root_removed", [False, True])
def test_an_orphan_of_an_older_library_finds_its_successor(album, original_id, root_removed):
    with album.catalog.write() as db:
        db.execute(schema.annotations.update().values(source="file").filter_by(source="user"))
        note = db.execute(select(schema.annotations).filter_by(field="note")).one()._asdict() | {"source": "user"}
    (album.folder / "a.jpg").unlink()
    replace_file(album, RESAVED["resized"], "new.jpg")
    with album.catalog.write() as db:
        db.execute(schema.annotations.insert(), note)
        for table in (schema.removals, *[schema.departures] * root_removed):
            db.execute(table.delete())
    backfill_removals(album.catalog)
    assert list_orphan_paths(album) == ["" if root_removed else "a.jpg"]
    album.index()
    assert (album.words("new.jpg"), list_orphan_paths(album)) == (["mine"], [])
