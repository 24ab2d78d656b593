"""Typed text survives navigation, keys, dialogs, reloads and failed saves."""

import pytest
from playwright.sync_api import expect

from inkling.keywords import EditKeywords
from inkling.sessions import ListSessions
from tests.page.visitor import MARKUP


def go_to_neighbour_and_back(user):
    title = user.viewer.get_by_role("heading", level=2)
    is_last = user.button("Next picture").get_attribute("aria-disabled") == "true"
    user.press("Previous picture" if is_last else "Next picture")
    expect(title).not_to_have_text("3.png")
    expect(user.page.get_by_label("Note", exact=True)).to_have_value("")
    user.press("Next picture" if is_last else "Previous picture")


def press_escape_and_reopen(user):
    user.page.keyboard.press("Escape")
    expect(user.viewer).to_be_hidden()
    user.open_viewer("3.png")


def name_a_part(user):
    user.viewer.get_by_role("button", name="This part").click()
    user.press("Name this part")
    user.page.locator(".popover").get_by_label("New keywords").fill("corner")
    user.page.keyboard.press("Enter")
    expect(user.button("corner (clip)")).to_be_visible()


def reload_page(user):
    user.page.reload()


@pytest.mark.parametrize("interrupt", [go_to_neighbour_and_back, press_escape_and_reopen, name_a_part, reload_page])
def test_unsaved_note_and_keywords_are_restored(visit_site, site, interrupt):
    user = visit_site().open().open_viewer("3.png")
    note = user.page.get_by_label("Note", exact=True)
    user.page.get_by_label("New keywords").fill("kite, beach")
    note.fill(MARKUP)
    interrupt(user)
    expect(note).to_have_value(MARKUP)
    expect(user.page.get_by_label("New keywords")).to_have_value("kite, beach")
    expect(user.viewer.get_by_text("Not saved yet")).to_be_visible()
    assert site.read_annotations("3.png", "note") == []
    user.press("Save")
    expect(user.viewer.get_by_text("Not saved yet")).to_be_hidden()
    assert site.read_annotations("3.png", "note") == [MARKUP]


def test_failed_saves_keep_the_text_and_successful_ones_delete_the_draft(visit_site, site):
    user = visit_site().open().open_viewer("3.png")
    user.tolerate("ERR_FAILED")
    fields = (("Note", "**/annotations", "Save"), ("New keywords", "**/keywords/edit", "Add"))
    for label, url, button in fields:
        user.page.route(url, lambda route: route.abort(), times=1)
        user.page.get_by_label(label, exact=True).fill("kite")
        user.press(button)
        expect(user.page.get_by_role("alert")).to_contain_text("not answering")
        expect(user.page.get_by_label(label, exact=True)).to_have_value("kite")
        user.press("Dismiss")
    user.press("Add")
    expect(user.page.get_by_label("New keywords")).to_have_value("")
    user.press("Save")
    expect(user.page.locator(".toast")).to_contain_text("Saved")
    assert user.page.evaluate("localStorage.length") == 0
    assert site.read_annotations("3.png", "keyword") == site.read_annotations("3.png", "note") == ["kite"]


def test_unsaved_text_is_listed_even_if_its_picture_is_deleted(visit_site, site, screen, axe):
    user = visit_site(screen).open().open_viewer("3.png")
    user.page.get_by_label("Note", exact=True).fill(MARKUP)
    (site.directory / "3.png").unlink()
    site.rescan()
    user.open().press("Unsaved text")
    expect(user.page.locator(".unsaved")).to_contain_text(f"Note on 3.png{MARKUP}")
    user.assert_accessible(axe)
    user.press("Discard: Note on 3.png")
    expect(user.button("Unsaved text")).to_be_hidden()
    user.press("Undo")
    expect(user.button("Unsaved text")).to_be_visible()


def open_clue_dialog(user, kind):
    user.press("Other kinds of clue")
    user.page.get_by_label("Kind of clue").select_option(kind)


def open_selection_keywords(user):
    user.tiles.first.click(modifiers=["ControlOrMeta"])
    user.press("Keyword")


@pytest.mark.parametrize(
    ("address", "open_dialog", "label"),
    [
        ("/", lambda user: None, "Describe the picture"),
        ("/", lambda user: open_clue_dialog(user, "Colours"), "In words"),
        ("/", lambda user: open_clue_dialog(user, "Filter"), "Camera"),
        ("/", open_selection_keywords, "New keywords"),
        ("/?view=keywords", lambda user: user.press("Rename or remove kite"), "New name"),
        ("/?q=kite", lambda user: user.press("Save"), "Name"),
        ("/?q=kite", lambda user: user.press("Edit kite"), "Words"),
    ],
)
def test_every_text_field_survives_escape_and_a_reload(visit_site, site, address, open_dialog, label):
    site.runtime.ask(EditKeywords(pictures=[site.get_picture_id("3.png")], add=[{"text": "kite"}]))
    user = visit_site().open(address)
    field = user.page.locator(".popover, #searchbar").get_by_label(label, exact=True)
    open_dialog(user)
    field.fill("half typed")
    user.page.keyboard.press("Escape")
    user.page.reload()
    open_dialog(user.settle())
    expect(field).to_have_value("half typed")


def test_a_clue_whose_search_failed_survives_a_reload(visit_site):
    user = visit_site().open("/?q=mostly red")
    user.tolerate("ERR_FAILED")
    user.page.route("**/api/search", lambda route: route.abort())
    user.page.get_by_role("searchbox").fill("mostly blue")
    user.page.keyboard.press("Enter")
    expect(user.button("Try again")).to_be_visible()
    user.page.unroute("**/api/search")
    user.page.reload()
    assert [stage["mode"] for stage in user.settle(clues=2).stored()] == ["color", "color"]
    expect(user.page.get_by_role("searchbox")).to_have_value("")


def test_a_refused_query_from_the_address_is_put_in_the_search_box(visit_site):
    user = visit_site()
    user.tolerate("422")
    expect(user.open("/?q=like 99").page.get_by_role("searchbox")).to_have_value("like 99")


def test_drafts_last_until_unload_if_the_storage_is_full(visit_site):
    user = visit_site()
    user.page.add_init_script("Storage.prototype.setItem = () => { throw new DOMException('', 'QuotaExceededError'); }")
    user.open().open_viewer("3.png").page.get_by_label("Note", exact=True).fill("kite")
    press_escape_and_reopen(user)
    expect(user.page.get_by_label("Note", exact=True)).to_have_value("kite")
    assert not user.page.evaluate("dispatchEvent(new Event('beforeunload', {cancelable: true}))")


def test_a_saved_search_keeps_its_order_and_folding_in_another_browser(visit_site, site):
    user = visit_site().open("/?q=folder:pictures OR format:png")
    user.page.get_by_label("Order of the good matches").select_option("oldest")
    user.settle().press("Fold duplicates")
    user.settle().press("Save")
    user.page.get_by_label("Name", exact=True).fill("Everything")
    user.page.keyboard.press("Enter")
    expect(user.page.locator(".toast")).to_contain_text("Saved as")
    assert [(each.order, each.fold) for each in site.runtime.ask(ListSessions()).sessions] == [("oldest", True)]
    other = visit_site().open()
    other.press("Saved searches")
    other.press("Everything")
    expect(other.settle(clues=1).page.get_by_label("Order of the good matches")).to_have_value("oldest")
    expect(other.button("Fold duplicates")).to_have_attribute("aria-pressed", "true")
