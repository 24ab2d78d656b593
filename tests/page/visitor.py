"""What a person does on the page."""

import math
import re
from pathlib import Path
from typing import NamedTuple

from playwright.sync_api import expect

PATIENCE_MS = 60_000
MARKUP = "<img src=x onerror=alert(1)> & <b>bold"
CIRCLE = [(0.5 + 0.23 * math.cos(n * math.tau / 14), 0.5 + 0.3 * math.sin(n * math.tau / 14)) for n in range(16)]


class Server(NamedTuple):
    url: str
    folder: Path
    data: Path


class Visitor:
    def __init__(self, page, touch):
        self.page, self.touch, self.errors = page, touch, []
        self._tolerated = []
        page.on("pageerror", lambda error: self.errors.append(str(error)))
        page.on("dialog", lambda dialog: self.errors.append(f"a script ran: {dialog.message}"))
        page.on("console", self._logged)
        self.cards = page.locator("#trail li")
        self.tiles = page.locator(".tile")
        self.viewer = page.locator("dialog.viewer")

    def _logged(self, message):
        if message.type == "error" and not any(text in message.text for text in self._tolerated):
            self.errors.append(message.text)

    def tolerate(self, text):
        """Chromium logs each failed request, also those that a test asks for."""
        self._tolerated.append(text)

    def open(self, address="/"):
        self.page.goto(address)
        return self.settle()

    def settle(self, clues=None):
        if clues is not None:
            expect(self.cards).to_have_count(clues)
        self.page.wait_for_selector(
            "body:not(.uploading):has(#trail[data-stored]) #results[aria-busy=false]", state="attached"
        )
        return self

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def press(self, name):
        self.button(name).tap() if self.touch else self.button(name).click()

    def type(self, words):
        self.page.get_by_role("searchbox").fill(words)
        self.page.keyboard.press("Enter")
        return self.settle()

    def drag(self, element, points, release=True):
        """Through points in fractions of an element, with the browser's own mouse or touch events."""
        element.scroll_into_view_if_needed()
        box = element.bounding_box()
        places = [{"x": box["x"] + x * box["width"], "y": box["y"] + y * box["height"]} for x, y in points]
        if self.touch:
            device = self.page.context.new_cdp_session(self.page)
            for n, place in enumerate(places):
                kind = "touchMove" if n else "touchStart"
                device.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [place]})
            device.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
            return
        self.page.mouse.move(**places[0])
        self.page.mouse.down()
        for place in places[1:]:
            self.page.mouse.move(**place)
        if release:
            self.page.mouse.up()

    def draw(self, points):
        self.drag(self.page.locator(".surface:not([aria-busy=true])"), points)

    def pixel(self, layer, x, y):
        read = """(canvas, [x, y]) =>
            [...canvas.getContext("2d").getImageData(x * canvas.width, y * canvas.height, 1, 1).data]"""
        return self.page.locator(f".surface:not([aria-busy=true]) .{layer}").evaluate(read, [x, y])

    def tile(self, name):
        return self.tiles.filter(has=self.page.get_by_role("button", name=name))

    def get_tile(self, file_name):
        """As `tile`, but "1.png" does not match "11.png"."""
        return self.tiles.filter(has=self.page.get_by_role("button", name=re.compile(f"^{re.escape(file_name)}")))

    def open_viewer(self, file_name):
        self.get_tile(file_name).locator(".open").click()
        if self.touch and not self.viewer.locator(".aside").is_visible():
            self.press("Details")
        self.page.get_by_label("Note", exact=True).first.wait_for()
        return self

    def ranking(self):
        """The leading pictures, which are on any screen."""
        names = self.page.locator(".tile .open").evaluate_all("(all) => all.map((each) => each.ariaLabel)")
        return [name.removesuffix(", good match") for name in names[:8]]

    def stored(self):
        """The stages that the address stands for, as the server holds them."""
        self.settle()
        address = self.page.evaluate("Object.fromEntries(new URLSearchParams(location.search))")
        nodes = {
            node["id"]: node for node in self.page.request.get(f"/api/sessions/{address['session']}").json()["nodes"]
        }
        stages, node = [], nodes[int(address["stage"])]
        while node:
            stages, node = [node["stage"], *stages], nodes.get(node["parent"])
        return stages

    def assert_accessible(self, axe):
        if not self.page.evaluate("'axe' in window"):
            self.page.evaluate(axe)
        found = self.page.evaluate("axe.run({resultTypes: ['violations']})")["violations"]
        serious = [each for each in found if each["impact"] in ("serious", "critical")]
        assert not serious, [node["failureSummary"] + node["html"] for each in serious for node in each["nodes"][:2]]
        assert self.page.evaluate("document.documentElement.scrollWidth") <= self.page.viewport_size["width"]
