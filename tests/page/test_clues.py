"""Sentences, filters, advice, feedback, parts and the microphone."""

from playwright.sync_api import expect

from tests.page.visitor import CIRCLE


def kinds(user):
    return [(stage["mode"], stage["text"]) for stage in user.stored()]


def test_a_sentence_becomes_its_stages_and_commands_work_in_the_box(user):
    user.open().type("a disc, before 2003")
    assert kinds(user) == [("text", "a disc"), ("filter", "date:..2002")]
    assert sorted(user.ranking()) == ["blue disc.jpg", "red disc.jpg"]
    second = user.tiles.nth(1).get_attribute("data-id")
    assert user.type("more like number two").stored()[-1]["image"]["id"] == second
    with user.page.expect_download() as download:
        user.type("send 1")
    assert download.value.suggested_filename.endswith("disc.jpg")
    user.type("back")
    assert len(user.stored()) == 2
    user.type("new search").settle(clues=0)


def test_a_wrong_condition_stays_in_the_box_or_on_its_card_with_the_cause(user):
    user.tolerate("422")
    user.open().type("like 99")
    expect(user.page.get_by_role("searchbox")).to_have_value("like 99")
    expect(user.page.get_by_role("alert")).to_contain_text("no number 99")
    user.type("year:1900")
    expect(user.page.get_by_text("No picture passes the filter")).to_be_visible()


def test_the_filter_form_and_the_advice_each_add_a_stage(visit, screen, axe):
    user = visit(screen).open()
    user.press("Other kinds of clue")
    user.page.get_by_label("Kind of clue").select_option("Filter")
    user.page.get_by_label("Folder").fill("figures")
    user.assert_accessible(axe)
    user.press("Filter")
    user.settle(clues=1)
    expect(user.page.get_by_text("These differ most in colour")).to_be_visible()
    user.press("blue")
    assert kinds(user.settle(clues=2)) == [("filter", "folder:figures"), ("color", "lots of blue")]
    assert sorted(user.ranking()[:2]) == ["blue block.jpg", "blue disc.jpg"]


def test_marks_gather_without_moving_the_pictures_and_become_one_stage(user, axe):
    before = user.open().type("folder:figures").ranking()
    user.tile("red disc").hover()
    user.press("Accept")
    user.tile("blue block").locator(".open").click()
    user.press("Reject its layout")
    user.page.get_by_label("Weight, 1 to 10").fill("4")
    user.assert_accessible(axe)
    user.press("Close the viewer")
    assert user.ranking() == before
    user.press("Search again")
    examples = user.settle(clues=2).stored()[1]["examples"]
    assert [(each["weight"], each["aspect"]) for each in examples] == [(1, None), (-4, "layout")]
    assert user.ranking()[0] == "red disc.jpg"
    user.page.reload()
    expect(user.settle().tile("red disc")).to_have_attribute("data-verdict", "1")


def test_a_click_on_an_outlined_region_searches_for_it_and_hits_show_where(user):
    user.open().tile("red disc").locator(".open").click()
    user.press("A region")
    expect(user.page.locator("polygon")).to_have_count(2)
    user.page.locator(".cropper").click()
    [stage] = user.settle(clues=1).stored()
    assert stage["mode"] == "region"
    assert 0.2 < stage["box"][0] < 0.35
    expect(user.tiles.first.locator(".boxes rect")).to_have_count(1)


def test_lines_can_stand_for_the_outline_of_an_object(user):
    user.open().press("Other kinds of clue")
    user.page.get_by_label("Kind of clue").select_option("Shape")
    user.press("Draw it")
    user.draw(CIRCLE)
    assert [stage["mode"] for stage in user.settle(clues=1).stored()] == ["shape"]
    user.page.get_by_label("The lines show").select_option("The whole picture")
    assert [stage["mode"] for stage in user.stored()] == ["edge"]


def test_the_microphone_sends_its_recording_and_searches_for_the_transcript(user):
    recordings = []

    def transcribe(route):  # the browser's made-up microphone only beeps; tests/speech has the real service
        recordings.append(route.request.post_data_buffer)
        route.fulfill(json={"text": "Rocket."})

    user.page.route("**/api/transcribe", transcribe)
    user.open().press("Speak")
    expect(user.button("Speak")).to_have_attribute("aria-pressed", "true")
    user.page.wait_for_timeout(500)
    user.press("Speak")
    assert kinds(user.settle(clues=1)) == [("text", "Rocket")]
    assert len(recordings) == 1
    expect(user.page.get_by_text("Heard: \u201cRocket.\u201d")).to_be_visible()
