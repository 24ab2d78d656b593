"""The overview, duplicates, keywords, people and accounts."""

import subprocess

from playwright.sync_api import expect

from tests.page.visitor import MARKUP
from tests.system.cluster import INKLING, address_of, environment, running


def show(user, view):
    user.press(view)
    user.page.wait_for_selector(".view[aria-busy=false]")


def test_a_group_of_the_overview_opens_as_a_stage_and_back_returns(visit, screen, axe):
    user = visit(screen).open()
    show(user, "Overview")
    user.assert_accessible(axe)
    user.page.locator(".cover").first.click()
    [stage] = user.settle(clues=1).stored()
    expect(user.tiles).to_have_count(len(stage["pictures"]))
    expect(user.cards).to_contain_text(stage["tag"])
    user.page.go_back()
    expect(user.page.locator(".cover").first).to_be_visible()


def test_duplicates_are_listed_with_the_best_first_and_results_can_fold_them(user, axe):
    show(user.open(), "Duplicates")
    group = user.page.locator(".duplicates > li", has_text="small")
    expect(group.locator(".path")).to_have_text(["tripod.jpg", "copies/small.jpg"])
    user.assert_accessible(axe)
    user.type("a man with a camera")
    assert set(user.ranking()[:2]) == {"tripod.jpg", "small.jpg"}
    user.press("Fold duplicates")
    expect(user.settle().tiles.first.locator(".copies")).to_have_text("+1")
    assert len({"tripod.jpg", "small.jpg"} & set(user.ranking())) == 1


def test_a_keyword_is_suggested_for_a_look_alike_confirmed_exported_and_removed(user, axe):
    user.open().tile("tripod").locator(".open").click()
    user.page.get_by_label("New keywords").fill(MARKUP)
    user.page.keyboard.press("Enter")
    expect(user.button(f"Remove {MARKUP}")).to_be_visible()
    user.press("Close the viewer")
    user.tile("small").locator(".open").click()
    user.press(f"Confirm {MARKUP}")
    expect(user.button(f"Remove {MARKUP}")).to_be_visible()
    user.press("Close the viewer")
    show(user, "Keywords")
    expect(user.page.locator(".vocabulary > li", has_text="onerror")).to_contain_text("2 pictures")
    user.assert_accessible(axe)
    with user.page.expect_download() as download:
        user.page.get_by_role("link", name="Yours as CSV").click()
    assert "small.jpg" in download.value.path().read_text()
    user.press(f"Rename or remove {MARKUP}")
    user.press("Remove")
    user.press("Yes, take it off every picture")
    expect(user.page.locator(".vocabulary > li", has_text="onerror")).to_have_count(0)


def test_faces_are_turned_on_with_a_click_named_found_and_erased(user):
    user.open().press("Library, 1 file skipped")
    user.press("Turn faces on")
    expect(user.button("People")).to_be_visible()
    while any(job["state"] != "done" for job in user.page.request.get("/api/jobs").json()["jobs"]):
        user.page.wait_for_timeout(100)
    user.tile("astronaut").locator(".open").click()
    user.page.get_by_label("Name of face 1").fill("Eileen Collins")
    user.page.keyboard.press("Enter")
    expect(user.viewer.get_by_text("Eileen Collins")).to_be_visible()
    user.press("Find face 1")
    expect(user.settle(clues=1).tile("astronaut").locator(".boxes rect")).to_have_count(1)
    user.press("New search")
    show(user, "People")
    user.press("Rename or remove Eileen Collins")
    user.page.get_by_label("New name").fill("Commander")
    user.press("Rename")
    expect(user.button("Commander")).to_be_visible()
    user.press("Undo")
    user.press("Eileen Collins")
    assert user.settle(clues=1).ranking()[0] == "astronaut.jpg"
    user.press("New search")
    user.press("Library, 1 file skipped")
    user.press("Turn faces off")
    user.press("Turn off and erase")
    expect(user.button("People")).to_be_hidden()


def test_a_shared_search_opens_as_a_copy_after_logging_in(visit, server, axe):
    owner = visit().open().type("rocket")
    query = owner.page.url.partition("?")[2]
    variables = environment(data=server.data)
    subprocess.run([*INKLING, "user", "add", "guest"], env=variables, input=b"long enough\n", check=True)
    with running(variables, "serve", "--port", "0", "--login") as process:
        user = visit()
        user.page.goto(f"{address_of(process)}/?{query}")
        user.assert_accessible(axe)
        user.page.get_by_label("Name").fill("guest")
        user.page.get_by_label("Password").fill("long enough")
        user.press("Log in")
        assert user.settle(clues=1).ranking()[0] == "rocket.jpg"
        assert query not in user.page.url
        user.press("Account of guest")
        user.page.get_by_label("New API token").fill("script")
        user.press("Make")
        expect(user.page.locator(".secret")).to_contain_text("ink_")
        user.press("Log out")
        expect(user.page.get_by_label("Password")).to_be_visible()
        user.page.goto("about:blank")  # before its server goes
