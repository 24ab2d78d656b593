import re
from itertools import groupby
from urllib.parse import parse_qs, urlsplit

import pytest
from playwright.sync_api import expect

from tests.page.visitor import MARKUP

GIVE_FILE = """([kind, bytes]) => {
    const files = new DataTransfer();
    files.items.add(new File([new Uint8Array(bytes)], "given.jpg"));
    const init = {bubbles: true, cancelable: true, dataTransfer: files, clipboardData: files};
    document.body.dispatchEvent(new (kind === "drop" ? DragEvent : ClipboardEvent)(kind, init));
}"""


@pytest.mark.parametrize("way", ["drop", "paste"])
def test_a_picture_from_outside_finds_its_like(user, server, way):
    user.open().page.evaluate(GIVE_FILE, [way, list((server.folder / "figures/green block.jpg").read_bytes())])
    assert user.settle(clues=1).ranking()[0] == "green block.jpg"


def test_a_file_that_is_no_picture_is_refused_by_name_and_the_search_stays(user):
    user.tolerate("422")
    user.open("/?q=a cat").page.evaluate(GIVE_FILE, ["drop", list(b"not a picture")])
    expect(user.page.get_by_role("alert")).to_contain_text("“given.jpg” was not added. It cannot be read as a picture")
    assert user.settle(clues=1).ranking()[0] == "chelsea.jpg"


def test_good_matches_are_set_apart_and_sorted_by_date(user):
    user.open("/?q=figures")
    expect(user.page.get_by_role("heading", name="good matches")).to_be_visible()
    expect(user.page.get_by_role("heading", name="Less likely")).to_be_visible()
    user.page.get_by_label("Order of the good matches").select_option("oldest")
    user.settle().page.reload()
    assert user.settle().ranking()[:4] == ["red disc.jpg", "blue disc.jpg", "green disc.jpg", "red block.jpg"]


def test_the_page_says_when_nothing_stands_out(user):
    user.open("/?q=two giraffes crossing a river")
    expect(user.page.get_by_role("heading", name="Nothing stands out")).to_be_visible()
    expect(user.page.locator(".tile.good")).to_have_count(0)


def test_a_hit_explains_its_rank_and_starts_further_searches(user):
    user.open("/?q=a cat").tiles.first.hover()
    user.press("Why it ranks here")
    expect(user.page.get_by_role("dialog")).to_contain_text(re.compile(r"number 1 of \d+.*a cat\+\d"))
    user.page.keyboard.press("Escape")
    for action in ("More like this", "These colours", "This part"):
        user.settle().tiles.first.hover()
        user.tiles.first.get_by_role("button", name=action).click()
    user.drag(user.page.locator(".cropper"), [(0.6, 0.7), (0.4, 0.4), (0.1, 0.2)])
    user.press("Find this part")
    _, like, colours, part = user.settle(clues=4).stored()
    assert (like["mode"], colours["mode"], part["mode"]) == ("example", "color", "example")
    assert part["box"] == pytest.approx([0.1, 0.2, 0.6, 0.7], abs=0.01)
    expect(user.viewer).to_be_hidden()


def test_boxes_are_drawn_where_something_was_found(user):
    def with_a_box(route):
        results = route.fetch().json()
        for hit in results["hits"][:1]:
            hit["boxes"] = [[0.5, 0.25, 1, 0.75]]
        route.fulfill(json=results)

    user.page.route("**/api/search", with_a_box)
    tile = user.open("/?q=a cat").tiles.first.bounding_box()
    box = user.page.locator(".tile .boxes rect").bounding_box()
    found = [(box["x"] - tile["x"]) / tile["width"], (box["y"] - tile["y"]) / tile["height"]]
    assert found == pytest.approx([0.5, 0.25], abs=0.03)


def test_markup_in_a_name_a_caption_or_a_query_shows_as_text(user):
    user.open().type(MARKUP)
    expect(user.cards.first).to_contain_text(MARKUP)
    user.press("Library, 1 file skipped")
    user.page.get_by_text("1 file skipped").last.click()
    expect(user.page.get_by_role("dialog")).to_contain_text(f"broken {MARKUP}.jpg")
    user.page.keyboard.press("Escape")
    user.tile("onerror").click()
    expect(user.viewer.get_by_role("heading", level=2)).to_have_text(f"{MARKUP}.jpg")
    expect(user.viewer.locator("dl")).to_contain_text(f"=1+1 {MARKUP}")
    expect(user.page.locator("b, img[src=x]")).to_have_count(0)


def report_all_present(route):
    route.fulfill(json={"total": len(route.request.post_data_json["stages"][0]["pictures"])})


def test_a_grid_of_25000_holds_only_what_is_near_the_screen(user):
    real = user.page.request.get("/api/pictures").json()["pictures"][0]
    thumbnail = user.page.request.get(f"/api/pictures/{real['id']}/thumbnail").body()
    offsets = []

    def many(route):
        offset, limit = (int(parse_qs(urlsplit(route.request.url).query)[name][0]) for name in ("offset", "limit"))
        offsets.append(offset)
        numbers = range(offset, min(offset + limit, 25_000))
        some = [real | {"id": f"n{n}", "path": f"{n}.jpg", "width": 300 + n * 97 % 500, "height": 450} for n in numbers]
        route.fulfill(json={"total": 25_000, "pictures": some})

    user.page.route(re.compile(r"/api/pictures\?"), many)
    user.page.route("**/thumbnail", lambda route: route.fulfill(body=thumbnail, content_type="image/jpeg"))
    # The server knows none of these ids, so the page's check for deleted pictures is answered here too.
    user.page.route(re.compile(r"/api/search\?"), report_all_present)
    user.open()
    places = user.tiles.evaluate_all("(all) => all.map((tile) => tile.getBoundingClientRect().toJSON())")
    row_ends = {list(row)[-1]["right"] for _, row in groupby(places, lambda place: place["top"])}
    assert len(row_ends) == 1

    user.button("0.jpg").press("End")
    expect(user.button("24999.jpg")).to_be_focused()
    expect(user.button("24999.jpg")).to_be_in_viewport()
    user.page.keyboard.press("ArrowLeft")
    expect(user.button("24998.jpg")).to_be_focused()
    assert user.tiles.count() < 100
    assert len(offsets) < 8


def test_an_empty_library_says_what_to_do_and_then_shows_progress(visit, screen, axe):
    user = visit(screen)
    collection = {"name": "default", "roots": [], "pictures": 0, "searchable": {}, "skipped": 0}
    jobs = []
    user.page.route(re.compile(r"/api/pictures\?"), lambda route: route.fulfill(json={"total": 0, "pictures": []}))
    user.page.route(
        "**/api/status", lambda route: route.fulfill(json={"collections": [collection], "revision": len(jobs)})
    )
    user.page.route("**/api/jobs", lambda route: route.fulfill(json={"jobs": jobs}))
    user.page.clock.install()
    expect(user.open().page.get_by_text("inkling serve ~/Pictures")).to_be_visible()
    user.assert_accessible(axe)

    user.page.unroute(re.compile(r"/api/pictures\?"))
    collection.update(pictures=10, searchable={"text": 8, "edge": 3}, skipped=1)
    jobs.append({"collection": "default", "state": "indexing", "total": 40, "done": 10, "notes": []})
    jobs[0].update(existing=0, added=10)
    user.page.clock.fast_forward(10_000)
    expect(user.page.locator(".banner")).to_contain_text("Words8 of 40Lines3 of 40")
    expect(user.tiles.first).to_be_visible()
    user.press("1 file skipped")
    expect(user.page.get_by_role("dialog")).to_contain_text("broken")
    user.assert_accessible(axe)


def test_a_lost_connection_is_explained_and_the_search_can_be_tried_again(user, axe):
    user.tolerate("ERR_FAILED")
    user.open().page.route("**/api/search", lambda route: route.abort(), times=1)
    user.page.get_by_role("searchbox").fill("a cat")
    user.page.keyboard.press("Enter")
    expect(user.page.get_by_role("alert")).to_contain_text("Check that it is still running")
    user.assert_accessible(axe)
    user.press("Try again")
    assert user.settle().ranking()[0] == "chelsea.jpg"


def test_a_link_to_a_forgotten_search_shows_the_library(user):
    user.tolerate("404")
    user.open("/?session=gone&stage=1")
    expect(user.page.get_by_role("alert")).to_contain_text("no longer kept")
    expect(user.tiles.first).to_be_visible()


def test_words_are_searched_without_javascript(visit):
    page = visit(java_script_enabled=False).page
    page.goto("/")
    page.get_by_role("searchbox").fill("a cat")
    page.keyboard.press("Enter")
    page.wait_for_url("**/?q=a+cat")
    expect(page.locator(".plain img").first).to_have_attribute("alt", "chelsea.jpg")
    assert "<b>" not in page.request.get("/", params={"q": MARKUP}).text()
    refused = page.request.get("/?q=cat&collection=nowhere")
    assert (refused.status, "there is no collection" in refused.text()) == (404, True)


def test_back_returns_to_the_place_in_the_grid(visit):
    user = visit("phone")
    user.page.set_viewport_size({"width": 320, "height": 400})
    user.open().tiles.first.locator(".open").press("End")
    last = user.page.locator(".tile:focus-within")
    expect(last).not_to_have_attribute("aria-posinset", "1")
    name = last.locator(".open").get_attribute("aria-label")
    user.page.keyboard.press("Enter")
    user.viewer.get_by_role("button", name="These colours").tap()
    user.settle(clues=1).page.go_back()
    expect(user.settle(clues=0).button(name)).to_be_in_viewport()


def test_the_chosen_theme_lasts(user):
    user.open().press("Switch between light and dark")
    user.page.reload()
    expect(user.page.locator("html")).to_have_css("color-scheme", "dark")
