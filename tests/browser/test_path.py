"""From an upload to the verdict in two clicks, and the link that opens that work in another browser."""

import re

from playwright.sync_api import expect

from tests.app.test_pages import FRAME

UPLOAD = {"name": "mine.csv", "mimeType": "text/csv", "buffer": FRAME.to_csv(index=False).encode()}


def ticked(visitor):
    return visitor.main.locator(".st-key-path a").filter(has_text="check_circle")


def test_clear_labels_train_with_one_click(visitor):
    visitor.open("data").upload(UPLOAD).sees("positive, ")
    expect(ticked(visitor)).to_contain_text(["Data", "Labels"])
    visitor.click("Train").sees("Training finished").settle()
    expect(ticked(visitor)).to_contain_text(["Data", "Labels", "Train"])
    visitor.click("See the results").sees(re.compile(r"Of 100 rows that it flags, it gets about \d+"))


def test_the_complement_and_the_curve_are_on_one_screen(new_visitor):
    visitor = new_visitor(viewport={"width": 1280, "height": 800}).sample("lcforest_products").train().settle()
    for key in ("curve", "cells"):
        expect(visitor.chart(key)).to_be_in_viewport(ratio=1)


def test_the_launch_link_opens_the_same_work_in_any_browser(server, new_visitor):
    link = re.search(r"launch\?key=\S+", server.log.read_text())[0]
    first, second, stranger = new_visitor(), new_visitor(), new_visitor()
    first.open(link).go("Data").upload(UPLOAD).sees("300 rows")
    assert "key" not in first.page.url

    second.url = second.url.replace("127.0.0.1", "localhost")
    second.open("data").upload(UPLOAD).sees("300 rows")
    second.open(link).go("Saved work").sees("mine.csv (2)")

    assert stranger.page.goto(f"{stranger.url}/launch?key=stale").status == 403
    stranger.open("saved").sees("Nothing is saved yet")
