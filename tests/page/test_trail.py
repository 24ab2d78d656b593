import re
import shutil

from PIL import Image
from playwright.sync_api import expect

from tests.page.visitor import CIRCLE


def test_words_lines_and_colour_find_a_picture_and_survive_back_reweighting_and_reload(visit, screen, axe):
    user = visit(screen, color_scheme="dark" if screen == "phone" else "light").open()
    page = user.page
    user.assert_accessible(axe)
    user.type("figures")
    user.press("Draw")
    user.draw(CIRCLE)
    by_two = user.settle(clues=2).ranking()
    user.press("Red")
    user.draw([(0.42, 0.4), (0.58, 0.4), (0.58, 0.6), (0.42, 0.6)])
    by_three = user.settle(clues=3).ranking()
    assert by_three[0] == "red disc.jpg"
    assert [stage["mode"] for stage in user.stored()] == ["text", "edge", "color"]
    user.assert_accessible(axe)
    user.press("Close the sketch pad")

    page.go_back()
    assert user.settle(clues=2).ranking() == by_two
    page.go_forward()
    assert user.settle(clues=3).ranking() == by_three

    slider = page.get_by_role("slider", name="Weight of Colours")
    user.drag(slider, [(0.5, 0.5), (0.3, 0.5), (0.1, 0.5), (0.0, 0.5)])
    expect(slider).to_have_value("-1")
    reweighted = user.settle().ranking()
    assert reweighted[0] != "red disc.jpg"
    user.assert_accessible(axe)

    page.reload()
    assert user.settle(clues=3).ranking() == reweighted
    assert visit(screen).open(page.url).ranking() == reweighted
    page.go_back()
    expect(slider).to_have_value("1")
    assert user.settle().ranking() == by_three


def test_a_slider_ranks_again_before_it_is_let_go(user):
    user.open("/?q=a cat")
    assert user.ranking()[0] == "chelsea.jpg"
    user.drag(user.page.get_by_role("slider"), [(0.5, 0.5), (0.2, 0.5), (0.0, 0.5)], release=False)
    expect(user.tiles.first.locator(".open")).not_to_have_accessible_name(re.compile("chelsea"))

    # Letting go where it started causes no `change` event, and must still settle.
    box = user.page.get_by_role("slider").bounding_box()
    user.page.mouse.move(box["x"] + box["width"] / 2, box["y"] + 10)
    user.page.mouse.up()
    assert user.stored()[0]["weight"] == 1


def test_going_back_and_adding_a_clue_makes_a_branch_that_can_be_left_again(user):
    first = user.open("/?q=figures").type("blue").ranking()
    user.cards.first.locator(".go").click()
    expect(user.cards.last).to_contain_text("Go forward")
    user.settle().page.reload()
    expect(user.settle(clues=2).cards.last).to_contain_text("Go forward")
    assert [stage["text"] for stage in user.type("green").stored()] == ["figures", "green"]
    user.press("Branches")
    user.page.get_by_role("dialog").get_by_role("button", name="blue").click()
    assert user.settle().ranking() == first


def test_a_clue_is_muted_edited_narrowed_and_removed(user, axe):
    alone = user.open("/?q=figures").ranking()
    user.type("a rocket")
    user.press("Mute a rocket")
    assert user.settle().ranking() == alone
    user.press("Mute a rocket")

    user.press("Edit a rocket")
    user.page.get_by_role("radio", name="Narrow").check()
    user.page.get_by_label("How many to keep").fill("4")
    user.page.get_by_text("Advanced").click()
    expect(user.cards.last).to_contain_text("4 left")
    user.page.get_by_role("combobox", name="Method").select_option("meaning")
    user.settle().assert_accessible(axe)
    user.page.get_by_role("textbox", name="Words").fill("green")
    user.press("Update")
    stage = user.stored()[1]
    assert (stage["text"], stage["combine"], stage["keep"], stage["method"]) == ("green", "whitelist", 4, "meaning")
    assert sorted(user.ranking()) == sorted(alone[:4])

    user.press("Remove green")
    assert user.settle(clues=1).ranking() == alone


def test_a_late_reply_to_an_earlier_query_is_dropped(user):
    user.open()
    # The first reply is held in the page, and cannot be cancelled: the worst that a network could do.
    user.page.evaluate("""() => {
        const real = fetch;
        window.fetch = async (url, options) => {
            if (url !== "/api/search") return real(url, options);
            window.fetch = real;
            const reply = await (await real(url, {...options, signal: null})).json();
            await new Promise((resolve) => { window.release = resolve; document.body.dataset.held = ""; });
            return {ok: true, json: async () => reply};
        };
    }""")
    user.page.get_by_role("searchbox").fill("a cat")
    user.page.keyboard.press("Enter")
    user.press("New search")
    user.type("a rocket")
    user.page.wait_for_selector("body[data-held]")
    user.page.evaluate("() => { release(); return new Promise((resolve) => setTimeout(resolve)); }")
    assert user.ranking()[0] == "rocket.jpg"


def test_a_saved_search_keeps_its_clues_and_finds_pictures_added_since(visit, server, tmp_path):
    user = visit().open("/?q=latecomer")
    user.press("Save")
    user.page.get_by_label("Name").fill("<i>Late")
    user.page.keyboard.press("Enter")
    expect(user.page.locator(".toast")).to_contain_text("Saved as “<i>Late”")

    Image.new("RGB", (200, 150), "purple").save(tmp_path / "latecomer.png")
    shutil.move(tmp_path / "latecomer.png", server.folder)
    expect(user.button("1 new picture: refresh")).to_be_visible()
    assert "latecomer.png" not in user.ranking()
    expect(user.page.locator(".banner")).to_be_hidden()
    user.press("1 new picture: refresh")
    assert user.settle().ranking()[0] == "latecomer.png"

    for _ in range(2):
        user.press("Saved searches")
        user.press("<i>Late")
        expect(user.page).to_have_title("<i>Late · Inkling")
        assert user.settle(clues=1).ranking()[0] == "latecomer.png"
        user.type("a change that is not saved")

    user.press("Saved searches")
    user.press("Remove <i>Late")
    expect(user.page.get_by_role("dialog")).to_contain_text("None yet")


def test_controls_come_from_the_modes_that_the_server_lists(user, server):
    options = {
        "reach": {"type": "integer", "default": 2, "minimum": 1, "maximum": 9},
        "mirror": {"type": "boolean", "default": False},
        "metric": {"enum": ["l1", "l2"], "default": "l1"},
    }
    method = {"name": "turning", "summary": "Turns.", "enabled": True, "options": {"properties": options}}
    mode = {"name": "texture", "summary": "Outlines.", "inputs": ["image"], "default": "turning", "methods": [method]}
    asked = []

    def list_one_more(route):
        route.fulfill(json={"modes": [*route.fetch().json()["modes"], mode]})

    def answer_as_example(route):
        body = route.request.post_data_json
        asked.extend(body["stages"])
        stages = [{"mode": "example", "image": stage["image"]} for stage in body["stages"]]
        route.continue_(post_data=body | {"stages": stages})

    user.page.route("**/api/modes*", list_one_more)
    user.page.route(re.compile("/api/search$|/stages$"), answer_as_example)
    user.open().press("Other kinds of clue")
    user.page.get_by_label("Kind of clue").select_option("Texture")
    with user.page.expect_file_chooser() as chooser:
        user.press("Choose a picture")
    chooser.value.set_files(server.folder / "rocket.jpg")
    user.settle(clues=1).press("Edit Texture")
    user.page.get_by_text("Advanced").click()
    user.page.get_by_label("Reach").fill("5")
    user.page.get_by_label("Mirror").check()
    user.page.get_by_label("Metric").select_option("l2")
    user.settle()
    assert (asked[-1]["mode"], asked[-1]["options"]) == ("texture", {"reach": 5, "mirror": True, "metric": "l2"})
