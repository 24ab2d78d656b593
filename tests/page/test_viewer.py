from playwright.sync_api import expect


def test_the_viewer_steps_through_results_and_back_closes_it(visit, screen, axe):
    user = visit(screen).open("/?q=a cup of coffee")
    names = user.ranking()
    title = user.viewer.get_by_role("heading", level=2)
    user.tiles.first.click()
    if user.touch:
        user.press("Details")
    expect(user.viewer.locator(".files li")).to_contain_text(["/coffee.jpg", "/copies/espresso.jpg"])
    user.assert_accessible(axe)
    if user.touch:
        user.drag(user.viewer.locator(".zoom"), [(0.7, 0.2), (0.5, 0.2), (0.3, 0.2)])
    else:
        user.page.keyboard.press("ArrowRight")
    expect(title).to_have_text(names[1])
    user.page.reload()
    expect(title).to_have_text(names[1])
    user.page.go_back()
    expect(user.viewer).to_be_hidden()
    assert user.settle(clues=1).ranking() == names


def test_a_tiff_zooms_to_its_full_size_and_downloads_as_it_is(user, server):
    user.open().tile("scan.tif").click()
    user.page.keyboard.press("1")
    image = user.viewer.locator(".zoom img")
    expect(image).to_have_js_property("naturalWidth", 3000)
    assert image.bounding_box()["width"] == 3000
    with user.page.expect_download() as download:
        user.page.keyboard.press("d")
    assert download.value.path().read_bytes() == (server.folder / "scan.tif").read_bytes()


def test_two_fingers_zoom(visit):
    user = visit("phone").open("/?q=scan")
    user.tiles.first.tap()
    device = user.page.context.new_cdp_session(user.page)
    for kind, reach in (("touchStart", 30), ("touchMove", 60), ("touchMove", 90)):
        fingers = [{"id": n, "x": 195 + side * reach, "y": 300} for n, side in enumerate((-1, 1))]
        device.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": fingers})
    device.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    expect(user.viewer.locator(".zoom img")).to_have_js_property("width", 3 * 390)
    expect(user.viewer).to_have_accessible_name("scan.tif")


def test_the_keyboard_alone_searches_opens_a_hit_and_chooses_a_part(user):
    keys = user.open("/?q=figures").page.keyboard
    second = user.ranking()[1]
    keys.press("Tab")
    keys.press("Enter")
    expect(user.tiles.first.locator(".open")).to_be_focused()
    keys.press("ArrowRight")
    expect(user.tiles.nth(1).locator(".open")).to_be_focused()
    keys.press("Enter")
    expect(user.viewer).to_have_accessible_name(second)
    keys.press("Escape")
    expect(user.tiles.nth(1).locator(".open")).to_be_focused()
    for key in (*["Tab"] * 6, "Enter", "ArrowLeft", "Shift+ArrowDown", "Enter"):
        keys.press(key)
    assert user.settle(clues=2).stored()[1]["box"] == [0.23, 0.25, 0.73, 0.77]
    keys.press("/")
    expect(user.page.get_by_role("searchbox")).to_be_focused()


def test_a_users_own_words_find_the_picture(user):
    user.open().tile("brick").click()
    user.page.get_by_label("Note").fill("Behind the shed")
    user.page.get_by_label("New keywords").fill("zanzibar, 1987")
    user.press("Add")
    expect(user.button("Remove 1987")).to_be_visible()
    user.press("Save")
    expect(user.page.locator(".toast")).to_contain_text("Saved")
    user.page.reload()
    expect(user.button("Remove zanzibar")).to_be_visible()
    expect(user.page.get_by_label("Note")).to_have_value("Behind the shed")
    user.press("Close the viewer")
    expect(user.viewer).to_be_hidden()
    assert user.type("zanzibar").ranking()[0] == "brick.jpg"
