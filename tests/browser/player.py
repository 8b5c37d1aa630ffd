"""Driving the playground's player."""

import re
import tempfile
from contextlib import contextmanager

from playwright.sync_api import expect, sync_playwright

from tests.browser.harness import BROWSER, FLAGS, Server, Visitor

PICTURE = "canvases => canvases.map(canvas => canvas.toDataURL())"
SMALLEST_TEXT = """elements => Math.min(...elements.filter(one => one.getBoundingClientRect().width).map(
    one => parseFloat(getComputedStyle(one).fontSize) * (one.getScreenCTM?.().a ?? 1)))"""


def smallest_text(elements):
    """In pixels on the screen, which for a drawing depends on its scale."""
    return elements.evaluate_all(SMALLEST_TEXT)


def overflows(elements):
    return elements.evaluate_all("elements => elements.some(one => one.scrollWidth > one.clientWidth + 1)")


class Player:
    def __init__(self, visitor):
        self.visitor, self.root = visitor, visitor.page.locator(".player")
        self.slider = self.root.get_by_role("slider")

    def shows(self, scene):
        """Wait for the first picture of a scene whose query contains this text."""
        expect(self.root).to_have_attribute("data-scene", re.compile(re.escape(scene)))
        expect(self.root).not_to_have_attribute("data-step", "0")
        return self

    def trained(self):
        expect(self.root).to_have_attribute("data-done", "true")
        return self

    def seek(self, step):
        self.slider.fill(str(step))
        expect(self.root).to_have_attribute("data-step", str(step))
        return self

    def nudge(self, label, key="ArrowRight"):
        """Move one of the playground's sliders by a step."""
        self.visitor.main.get_by_role("slider", name=label).press(key)
        return self

    def try_this(self, title):
        self.visitor.main.get_by_role("button", name="Try this").click()
        self.visitor.page.get_by_role("menuitem", name=title).click()
        return self

    def picture(self):
        return self.root.locator(".pictures canvas").evaluate_all(PICTURE)

    def scores(self):
        return [float(text) for text in self.root.locator(".score").all_inner_texts()]


@contextmanager
def own_playground():
    """For scripts: the player of a server and a browser of their own."""
    with tempfile.TemporaryDirectory() as home, Server(home) as server, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=BROWSER, args=FLAGS)
        yield Player(Visitor(browser, server.url).open("playground")).trained()
