"""Ended logins, and tabs whose user is no longer the logged-in one."""

import pytest
from playwright.sync_api import expect

from inkling.access import ListTokens
from tests.page.site import log_in, trigger_status_poll


@pytest.fixture
def accounts():
    return True


def open_as_guest(visit_site, screen="desktop"):
    user = visit_site(screen)
    user.page.goto("/")
    log_in(user.page, "guest")
    return user.settle()


def log_in_as_admin_in_another_tab(user):
    user.page.route("**/api/{status,jobs}", lambda route: None)  # or a poll would notice before the test acts
    other_tab = user.page.context.new_page()
    other_tab.goto("/login")
    log_in(other_tab, "admin")
    other_tab.close()


def test_a_stale_tab_makes_no_token_and_says_why(visit_site, site, screen, axe):
    user = open_as_guest(visit_site, screen)
    user.tolerate("412")
    user.press("Account of guest")
    user.page.get_by_label("New API token").fill("script")
    log_in_as_admin_in_another_tab(user)
    user.press("Make")
    expect(user.page.locator(".user-change")).to_contain_text(
        "opened by guest, but the browser is now logged in as admin"
    )
    expect(user.page.get_by_label("New API token")).to_be_hidden()
    expect(user.tiles.first).to_be_hidden()
    user.assert_accessible(axe)
    assert site.runtime.ask(ListTokens()).tokens == []
    user.page.get_by_role("link", name="Continue").click()
    user.press("Account of admin")
    expect(user.page.get_by_label("New API token")).to_have_value("")


def test_the_links_and_forms_of_a_stale_tab_are_refused(visit_site):
    user = open_as_guest(visit_site)
    user.tolerate("412")
    user.tiles.first.click(modifiers=["ControlOrMeta"])
    export_url = user.button("CSV").get_attribute("formaction")
    image_url = user.tiles.first.locator("img").get_attribute("src")
    user.press("Account of guest")
    logout_url = user.page.locator("form[action^='/logout']").get_attribute("action")
    log_in_as_admin_in_another_tab(user)
    requests = user.page.request
    replies = [requests.post(export_url, form={"ids": "x"}), requests.get(image_url), requests.post(logout_url)]
    assert [reply.status for reply in replies] == [412, 412, 412]
    assert requests.get("/api/account").json()["name"] == "admin"


def test_drafts_outlast_an_ended_login_and_are_hidden_from_another_user(visit_site, site):
    user = open_as_guest(visit_site)
    user.tolerate("401")
    note = user.page.get_by_label("Note", exact=True)
    user.page.get_by_role("searchbox").fill("a surprise")
    user.get_tile("4.png").locator(".open").press("y")
    user.open_viewer("3.png")
    note.fill("for me alone")
    user.page.context.clear_cookies()
    trigger_status_poll(user.page)

    log_in(user.page, "admin")
    expect(note).to_have_value("")
    user.press("Close the viewer")
    expect(user.page.get_by_role("searchbox")).to_have_value("")
    expect(user.get_tile("4.png")).to_have_attribute("data-verdict", "0")
    expect(user.button("Unsaved text")).to_be_hidden()
    user.press("Account of admin")
    user.press("Log out")

    log_in(user.page, "guest")
    expect(user.page.get_by_role("searchbox")).to_have_value("a surprise")
    expect(user.get_tile("4.png")).to_have_attribute("data-verdict", "1")
    user.open_viewer("3.png")
    expect(note).to_have_value("for me alone")
