"""Orphans, export and import, scopes, renames and names."""

import csv
import io
import shutil

import pytest
from PIL import Image
from playwright.sync_api import expect
from skimage import data

from inkling.library import Annotate, GetPicture
from inkling.people import ListPeople, NameFace
from inkling.user_data import ListOrphans
from tests.page.site import log_in, trigger_status_poll
from tests.page.visitor import MARKUP
from tests.support import index

FACE_BOX = (0.35, 0.13, 0.53, 0.32)
"""In `data.astronaut`."""


def annotate(site, path, **fields):
    site.runtime.ask(Annotate(picture=site.get_picture_id(path), **fields))


def create_orphan(site):
    annotate(site, "3.png", note=MARKUP, keywords=["kite"])
    (site.directory / "3.png").unlink()
    site.rescan()


def add_named_portrait(site):
    Image.fromarray(data.astronaut()).save(site.directory / "astronaut.jpg")
    index(site.runtime, site.directory, methods=["face"])
    site.runtime.ask(NameFace(picture=site.get_picture_id("astronaut.jpg"), name="Eileen", box=FACE_BOX))


def import_file(user, path):
    user.press("Library")
    with user.page.expect_file_chooser() as chooser:
        user.press("Import")
    chooser.value.set_files(path)


def test_an_orphan_is_listed_and_attached_to_another_picture(visit_site, site, screen, axe):
    create_orphan(site)
    user = visit_site(screen).open()
    expect(user.page.locator(".notice")).to_contain_text("1 picture has left the library")
    user.assert_accessible(axe)
    user.press("Review")
    expect(user.page.locator(".orphans")).to_contain_text(MARKUP)
    expect(user.page.locator(".orphans img")).not_to_have_js_property("naturalWidth", 0)
    user.assert_accessible(axe)
    user.press("Attach to a picture")
    expect(user.settle().page.get_by_text("Open the picture that replaces 3.png")).to_be_visible()
    user.assert_accessible(axe)
    user.open_viewer("4.png").assert_accessible(axe)
    user.press("Attach here")
    expect(user.page.get_by_label("Note", exact=True)).to_have_value(MARKUP)
    assert site.read_annotations("4.png", "keyword") == ["kite"]
    user.press("Close the viewer")
    expect(user.button("Unattached")).to_be_hidden()


def test_an_orphan_is_deleted_only_after_a_confirmation(visit_site, site):
    create_orphan(site)
    user = visit_site().open("/?view=orphans")
    user.press("Delete what was typed about 3.png")
    assert site.runtime.ask(ListOrphans()).total == 1
    user.press("Delete")
    expect(user.page.get_by_text("Every note, keyword and name has its picture")).to_be_visible()
    assert site.runtime.ask(ListOrphans()).total == 0


def test_an_export_is_imported_again_and_a_truncated_one_is_refused(visit_site, site, tmp_path, axe):
    annotate(site, "3.png", note=MARKUP, keywords=["kite"])
    user = visit_site().open()
    user.press("Library")
    user.assert_accessible(axe)
    with user.page.expect_download() as download:
        user.page.get_by_role("link", name="Export").click()
    user.page.keyboard.press("Escape")
    annotate(site, "3.png", note="", keywords=[])
    (truncated := tmp_path / "truncated.jsonl").write_bytes(download.value.path().read_bytes()[:-20])
    import_file(user, truncated)
    expect(user.page.get_by_role("alert")).to_contain_text("is not a complete export")
    assert site.read_annotations("3.png", "note") == []
    import_file(user, download.value.path())
    expect(user.page.locator(".toast")).to_contain_text("Imported: 1 picture found")
    assert (site.read_annotations("3.png", "note"), site.read_annotations("3.png", "keyword")) == ([MARKUP], ["kite"])


def test_a_merging_rename_asks_first_and_can_be_undone(visit_site, site, screen, axe):
    annotate(site, "3.png", keywords=["kite"])
    annotate(site, "4.png", keywords=["bird"])
    user = visit_site(screen).open("/?view=keywords")
    user.press("Rename or remove kite")
    user.page.get_by_label("New name").fill("Bird")
    user.press("Rename")
    expect(user.page.get_by_role("alert")).to_contain_text("“Bird” is on 1 picture already")
    user.assert_accessible(axe)
    assert site.read_annotations("3.png", "keyword") == ["kite"]
    user.press("Merge them")
    expect(user.page.locator(".vocabulary > li")).to_have_count(1)
    user.press("Undo")
    expect(user.page.locator(".vocabulary > li")).to_have_count(2)
    assert [site.read_annotations(path, "keyword") for path in ("3.png", "4.png")] == [["kite"], ["bird"]]


@pytest.mark.parametrize("accounts", [True])
def test_text_is_private_until_its_author_chooses_other_readers(visit_site, site, tmp_path, screen, axe):
    (private_directory := tmp_path / "private").mkdir()
    shutil.copy(site.directory / "3.png", private_directory)
    index(site.runtime, private_directory, collection="private")
    admin, guest, picture_id = visit_site(screen), visit_site(), site.get_picture_id("3.png")
    for user, name in ((admin, "admin"), (guest, "guest")):
        user.page.goto("/")
        log_in(user.page, name)

    def read_as_guest():
        annotations = guest.page.request.get(f"/api/pictures/{picture_id}").json()["annotations"]
        return sorted(annotation["text"] for annotation in annotations)

    admin.settle().open_viewer("3.png").page.get_by_label("Note", exact=True).fill("a note")
    admin.page.get_by_label("New keywords").fill("secret")
    admin.press("Add")
    expect(admin.button("Remove secret")).to_be_visible()
    admin.press("Save")
    expect(admin.page.get_by_text("Saved.")).to_be_visible()
    admin.press("Dismiss")
    admin.assert_accessible(axe)
    assert read_as_guest() == []

    for label in ("Who sees it", "Who sees what you add"):
        admin.page.get_by_label(label).select_option(label="Readers of default")
    admin.page.get_by_label("New keywords").fill("shared")
    admin.press("Add")
    expect(admin.button("Remove shared")).to_be_visible()
    admin.press("Save")
    expect(admin.page.get_by_text("Saved.")).to_be_visible()
    assert read_as_guest() == ["a note", "shared"]
    assert site.read_annotations("3.png", "note") == ["a note"]


def test_notes_in_two_scopes_are_edited_separately(visit_site, site, tmp_path):
    (private_directory := tmp_path / "private").mkdir()
    shutil.copy(site.directory / "3.png", private_directory)
    index(site.runtime, private_directory, collection="private")
    for name in ("default", "private"):
        annotate(site, "3.png", note=f"for {name}", scope=[name])
    user = visit_site().open().open_viewer("3.png")
    user.page.get_by_label("Note", exact=True).last.fill("edited")
    user.button("Save").last.click()
    expect(user.page.locator(".toast")).to_contain_text("Saved")
    annotations = site.runtime.ask(GetPicture(picture=site.get_picture_id("3.png"))).annotations
    assert [(each.text, each.scope) for each in annotations] == [("for default", ["default"]), ("edited", ["private"])]


@pytest.mark.parametrize(("erase_names", "expected_names"), [(False, ["Eileen"]), (True, [])])
def test_turning_faces_off_erases_names_only_on_request(visit_site, site, axe, erase_names, expected_names):
    add_named_portrait(site)
    user = visit_site().open()
    expect(user.button("People")).to_be_visible()
    user.press("Library")
    user.press("Turn faces off")
    user.page.get_by_label("Erase the names too").set_checked(erase_names)
    user.assert_accessible(axe)
    user.press("Turn off and erase")
    expect(user.page.locator(".toast")).to_contain_text("turned off")
    index(site.runtime, site.directory, methods=["face"])
    assert [person.name for person in site.runtime.ask(ListPeople()).people] == expected_names


def test_a_name_whose_face_was_cropped_out_is_unconfirmed_and_removable(visit_site, site, screen, axe):
    add_named_portrait(site)
    Image.fromarray(data.astronaut()[210:]).save(site.directory / "astronaut.jpg")
    site.rescan()
    user = visit_site(screen).open().open_viewer("astronaut.jpg")
    expect(user.page.locator(".faces")).to_contain_text("Eileen?Not found after an edit")
    user.assert_accessible(axe)
    user.press("Remove the name Eileen")
    expect(user.viewer.get_by_text("Eileen?")).to_be_hidden()


def test_a_partial_date_and_a_note_are_shown_and_exported_as_they_are(visit_site, site):
    (site.directory / "3.png.xmp").write_text(
        '<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">'
        '<rdf:Description xmlns:photoshop="http://ns.adobe.com/photoshop/1.0/" photoshop:DateCreated="1978"/>'
        "</rdf:RDF></x:xmpmeta>"
    )
    site.rescan()
    annotate(site, "3.png", note="=kite")
    user = visit_site().open().open_viewer("3.png")
    expect(user.viewer.locator("dd").first).to_have_text("1978")
    reply = user.page.request.post("/export/csv", form={"ids": site.get_picture_id("3.png")})
    [row] = csv.DictReader(io.StringIO(reply.body().decode("utf-8-sig")))
    assert (row["taken"], row["note"]) == ("1978", "'=kite")


def test_videos_and_pdfs_are_counted(visit_site, site):
    user = visit_site().open()
    for name in ("a.mp4", "b.mov", "c.pdf"):
        (site.directory / name).write_bytes(b"\0" * 64)
    site.rescan()
    with user.page.expect_response("**/api/status"), user.page.expect_response("**/api/orphans*"):
        trigger_status_poll(user.page)
    user.press("Library")
    expect(user.page.get_by_role("dialog")).to_contain_text("2 videos and 1 PDF cannot be searched")


def test_the_duplicates_view_shows_which_copy_has_a_note(visit_site, site, screen, axe):
    for name, factor in (("large.jpg", 1), ("small.jpg", 2)):
        Image.fromarray(data.camera()).reduce(factor).save(site.directory / name)
    site.rescan()
    annotate(site, "small.jpg", note="tripod", keywords=["man"])
    user = visit_site(screen).open("/?view=duplicates")
    expect(user.page.locator(".duplicates .groups li", has_text="Has a note and keywords")).to_contain_text("small.jpg")
    user.assert_accessible(axe)
