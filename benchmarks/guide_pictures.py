"""Follows each guide in the real app, and takes its pictures: `python -m benchmarks.guide_pictures [GUIDE ...]`."""

import io
import sys
import tempfile
from pathlib import Path

from PIL import Image
from playwright.sync_api import Locator, sync_playwright

from tests.browser.harness import BROWSER, FLAGS, SAMPLES, Server, Visitor

FOLDER = Path(__file__).parents[1] / "docs" / "images"
WIDTH = 1280
HEADER = 44
"""The empty strip above every page, in pixels."""
MARGIN = 12
COLOURS = 256
"""A palette keeps a picture under 100 kB, and text still has smooth edges."""


def take(visitor: Visitor, name: str, height: int, scroll_to: Locator | None = None) -> None:
    """The page without its menu, in a window of this height."""
    visitor.page.set_viewport_size({"width": WIDTH, "height": height})
    visitor.main.evaluate("main => main.scrollTo(0, 0)")
    if scroll_to:
        scroll_to.evaluate("element => element.scrollIntoView()")
        visitor.main.evaluate("(main, pixels) => main.scrollBy(0, -pixels)", MARGIN)
    visitor.page.mouse.move(0, 0)  # away from any tooltip
    page_box = visitor.settle().main.bounding_box()
    assert page_box
    window = Image.open(io.BytesIO(visitor.page.screenshot(animations="disabled")))
    shot = window.crop((page_box["x"] + 1, HEADER, WIDTH, height)).convert("RGB")
    path = FOLDER / f"{name}.png"
    shot.quantize(COLOURS, Image.Quantize.MAXCOVERAGE, dither=Image.Dither.NONE).save(path, optimize=True)
    print(f"{path.name}: {path.stat().st_size / 1000:.0f} kB")


def train_and_see_results(visitor: Visitor) -> None:
    visitor.go("Train").train("Best").go("Results").chart("standing")


def take_list(visitor: Visitor, name: str) -> None:
    visitor.go("Use").chart("gain")
    visitor.main.get_by_test_id("stDataFrame").wait_for()
    take(visitor, name, 790)


def look_alikes(visitor: Visitor) -> None:
    visitor.upload(SAMPLES / "guides" / "customers.csv").sees("3,000 rows").click("Add a second file", "tab")
    visitor.upload(SAMPLES / "guides" / "members.csv", "second-file").sees("176 of the 179 keys")
    take(visitor, "look-alikes-join", 660)
    visitor.click("Join the file").sees("176 positive")
    train_and_see_results(visitor)
    take(visitor, "look-alikes-verdict", 530)
    take_list(visitor, "look-alikes-list")


def text_from_rules(visitor: Visitor) -> None:
    keywords = {"account": "password, login", "billing": "invoice, refund", "delivery": "parcel, courier"}
    visitor.upload(SAMPLES / "guides" / "messages.csv").sees("1,500 rows").go("Labels")
    visitor.main.get_by_test_id("stRadio").get_by_text("Labels that may be wrong").click()
    for place, (topic, words) in enumerate(keywords.items()):
        visitor.settle().fill("Words", words)
        says = visitor.main.get_by_role("combobox", name="The rule says")
        says.click()
        says.fill(topic)
        visitor.page.get_by_role("option", name=topic).click()
        visitor.settle().click("Add the rule").main.locator(f".st-key-saved-rule-{place}").wait_for()
    visitor.sees("3 sources voted").choose("True labels (optional)", "true_topic")
    take(visitor, "text-rules", 720, scroll_to=visitor.main.get_by_role("heading", name="Rules"))
    train_and_see_results(visitor)
    visitor.go("Check").click("Answer 50 from the true labels").sees("as of 50 answers").chart("progress")
    take(visitor, "text-check", 720)


def failed_lots(visitor: Visitor) -> None:
    visitor.upload(SAMPLES / "mil_lots.csv").sees("500 bags").go("Labels").chart("summary")
    take(visitor, "lots-labels", 760)
    train_and_see_results(visitor)
    take(visitor, "lots-results", 850)
    take_list(visitor, "lots-list")


def missing_tags(visitor: Visitor) -> None:
    visitor.upload(SAMPLES / "lcforest_products.csv").sees("5 tags").go("Train").train("Best")
    take(visitor, "tags-train", 770)
    take_list(visitor, "tags-list")


GUIDES = {
    "look-alikes": look_alikes,
    "text-from-rules": text_from_rules,
    "failed-lots": failed_lots,
    "missing-tags": missing_tags,
}

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home, Server(home) as server, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=BROWSER, args=FLAGS)
        for guide in sys.argv[1:] or GUIDES:
            reader = Visitor(browser, server.url)
            GUIDES[guide](reader.open("data"))
            reader.context.close()
