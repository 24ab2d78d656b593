"""An open page follows deleted files, indexing and a stopped server."""

import csv
import io

import pytest
from PIL import Image
from playwright.sync_api import expect
from skimage import data

from inkling.library import Annotate
from tests.page.site import trigger_status_poll
from tests.support import index, random_pictures


def delete_files(site, *numbers):
    for number in numbers:
        (site.directory / f"{number}.png").unlink()
    site.rescan()


def mock_jobs(page, **fields):
    job = {"collection": "default", "state": "indexing", "done": 0, "added": 0, "late": 0, "notes": []} | fields
    page.route("**/api/jobs", lambda route: route.fulfill(json={"jobs": [job]}))


@pytest.mark.parametrize("address", ["/", "/?q=mostly blue"])
def test_deleted_and_replaced_pictures_leave_the_grid(visit_site, site, tmp_path, address):
    user = visit_site().open(address)
    replaced_id = site.get_picture_id("5.png")
    delete_files(site, 3, 4)
    trigger_status_poll(user.page)
    expect(user.page.locator(".toast")).to_contain_text("2 pictures have been deleted or replaced")
    expect(user.tiles).to_have_count(10)

    (random_pictures(tmp_path / "other", [99]) / "99.png").replace(site.directory / "5.png")  # the count stays 10
    site.rescan()
    trigger_status_poll(user.page)
    expect(user.page.locator(f".tile[data-id='{replaced_id}']")).to_have_count(0)


def test_a_picture_that_stops_passing_a_filter_is_not_reported_as_deleted(visit_site, site):
    site.runtime.ask(Annotate(picture=site.get_picture_id("3.png"), keywords=["kite"]))
    user = visit_site().open("/?q=keyword:kite")
    site.runtime.ask(Annotate(picture=site.get_picture_id("3.png"), keywords=[]))
    for number in (98, 99):  # the second count proves that the first check has ended
        random_pictures(site.directory, [number])
        site.rescan()
        trigger_status_poll(user.page)
        expect(user.page.get_by_role("button", name=f"{number - 97} new picture")).to_be_visible()
    expect(user.tiles).to_have_count(1)


def test_the_viewer_says_that_its_picture_was_deleted_and_keeps_the_note(visit_site, site):
    user = visit_site().open().open_viewer("3.png")
    user.tolerate("404")
    user.page.get_by_label("Note", exact=True).fill("kite")
    delete_files(site, 3)
    trigger_status_poll(user.page)
    expect(user.viewer.get_by_text("no longer in the library")).to_be_visible()
    expect(user.page.get_by_label("Note", exact=True)).to_have_value("kite")


def test_an_export_says_how_many_selected_pictures_it_leaves_out(visit_site, site, screen, axe):
    user = visit_site(screen).open()
    user.press("Select")
    user.press("Select all")
    expect(user.page.get_by_text("12 selected")).to_be_visible()
    user.page.route("**/api/status", lambda route: None)  # the export must not depend on a poll
    delete_files(site, 3, 4, 5)
    with user.page.expect_download() as download:
        user.press("CSV")
    assert len(list(csv.DictReader(io.StringIO(download.value.path().read_text("utf-8-sig"))))) == 9
    expect(user.page.get_by_text("9 selected")).to_be_visible()
    expect(user.page.get_by_text("Left out: 3 selected pictures")).to_be_visible()
    user.assert_accessible(axe)


def test_a_server_that_stops_during_indexing_is_reported(visit_site, site, screen, axe):
    user = visit_site(screen)
    user.tolerate("net::ERR_")
    mock_jobs(user.page, total=40, existing=0, done=12, added=12)
    banner = user.open().page.locator(".banner")
    expect(banner).to_contain_text("IndexingYou can search already")
    user.page.unroute("**/api/jobs")
    user.page.route("**/api/**", lambda route: route.abort())
    expect(banner).to_contain_text("Indexing was interrupted")
    expect(banner).to_contain_text("12 of 40")
    user.assert_accessible(axe)
    user.page.unroute("**/api/**")
    expect(banner).to_be_hidden()


def test_progress_does_not_count_existing_pictures_twice(visit_site, site):
    job = index(site.runtime, site.directory, methods=["face"])
    user = visit_site()
    mock_jobs(user.page, total=job.total, existing=job.existing, done=1)
    expect(user.open().page.locator(".banner")).to_contain_text("Colours12 of 12")


def test_a_change_of_model_shows_its_progress_and_its_error(visit_site, screen, axe):
    user = visit_site(screen)
    state = user.page.request.get("/api/status").json()
    model = {"kind": "encoder", "name": "example/large", "state": "pending", "indexed": {"default": 5}, "error": None}
    user.page.route("**/api/status", lambda route: route.fulfill(json=state | {"models": [model]}))
    banner = user.open().page.locator(".banner")
    expect(banner).to_contain_text("Indexing again with example/large")
    expect(banner).to_contain_text("5 of 12")
    user.assert_accessible(axe)
    model["error"] = "the download failed"
    trigger_status_poll(user.page)
    expect(banner).to_contain_text("has stoppedThe download failed.")


def test_an_offline_directory_is_flagged_and_named(visit_site, screen, axe):
    user = visit_site(screen)
    state = user.page.request.get("/api/status").json()
    state["collections"][0]["roots"][0]["offline_directories"] = ["usb"]
    user.page.route("**/api/status", lambda route: route.fulfill(json=state))
    expect(user.open().button("Library")).to_contain_class("flagged")
    user.press("Library")
    expect(user.page.get_by_text("usb: offline, but searchable")).to_be_visible()
    user.assert_accessible(axe)


def test_the_people_section_appears_if_the_modes_arrive_after_the_picture(visit_site, site):
    Image.fromarray(data.astronaut()).save(site.directory / "astronaut.jpg")
    index(site.runtime, site.directory, methods=["face"])
    user, delayed_routes = visit_site(), []
    user.page.route("**/api/modes*", lambda route: delayed_routes.append(route))
    user.page.goto(f"/?picture={site.get_picture_id('astronaut.jpg')}")
    expect(user.page.get_by_label("Note", exact=True)).to_be_visible()
    user.page.unroute("**/api/modes*")  # this lets the delayed requests continue
    assert delayed_routes
    user.page.get_by_label("Name of face 1").fill("Eileen")
    user.page.reload()
    expect(user.page.get_by_label("Name of face 1")).to_have_value("Eileen")
