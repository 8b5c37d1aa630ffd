"""The Data and Labels pages, as a person uses them."""

import re

import pandas as pd
from playwright.sync_api import expect

from tests.browser.harness import SAMPLES

ROW_HEIGHT = 33


def upload_text(visitor, text, name="table.csv"):
    return visitor.open("data").upload({"name": name, "mimeType": "text/csv", "buffer": text.encode()})


def label_cell(visitor, row):
    """The grid is a canvas, so a cell is a place on it."""
    grid = visitor.main.locator("[class*=st-key-rows-] .dvn-scroller")
    return grid, {"x": 90, "y": ROW_HEIGHT * (row + 0.5)}


def test_positives_by_rule_tick_and_lasso_with_undo(visitor):
    frame = pd.read_csv(SAMPLES / "pu_spam.csv").drop(columns=["reported", "true_spam"])
    upload_text(visitor, frame.to_csv(index=False)).sees("3,000 rows").go("Labels").sees("No row is marked positive")

    by_rule = frame.subject.str.contains("voucher")
    visitor.fill("Words", "Voucher").sees(f"{by_rule.sum()} rows found")
    visitor.click("Add the rule").sees(f"{by_rule.sum()} positive,")

    visitor.click("Tick rows", "tab")
    for ticked, row in enumerate([1, 5], 1):
        grid, place = label_cell(visitor, row)
        grid.click(position=place, delay=50)
        visitor.sees(f"{by_rule.sum() + ticked} positive,").settle()
    visitor.click("Undo").sees(f"{by_rule.sum() + 1} positive,")

    area = visitor.click("Lasso on a map", "tab").chart("map").locator(".nsewdrag")
    area.scroll_into_view_if_needed()
    box, mouse = area.bounding_box(), visitor.page.mouse
    for i, (x, y) in enumerate([(0.1, 0.1), (0.5, 0.1), (0.5, 0.9), (0.1, 0.9)]):
        mouse.move(box["x"] + x * box["width"], box["y"] + y * box["height"], steps=3)
        if i == 0:
            mouse.down()
    mouse.up()
    expect(visitor.main.get_by_text(f"{by_rule.sum() + 1} positive,")).to_have_count(0)
    visitor.page.wait_for_function(
        "plot => plot.data[1].x.bdata.length > 2000", arg=visitor.chart("map").element_handle()
    )
    visitor.click("Undo").sees(f"{by_rule.sum() + 1} positive,")

    marked = pd.read_csv(visitor.download("Download the marked labels"))
    assert marked.message_id.equals(frame.message_id)
    assert (marked.label == "yes").equals(by_rule | (frame.index == 0))
    visitor.go("Data").sees(re.compile(r"not learned from: message_id\."))


def test_editing_one_set_and_asking_what_if(visitor):
    visitor.sample("pll_tickets").go("Labels").sees("5 classes")
    grid, place = label_cell(visitor, 2)
    editor = visitor.page.locator("#portal input")
    grid.dblclick(position=place, delay=50)
    editor.fill("legal")
    editor.press("Enter")
    visitor.main.get_by_role("heading", name="Mark rows yourself").click()
    visitor.sees("6 classes").sees("1 row set by you")
    assert pd.read_csv(visitor.download("Download the marked labels")).label[1] == "billing|legal"

    visitor.main.get_by_text("what if I had only weak ones").click()
    slider = visitor.main.get_by_role("slider")
    for _ in range(6):
        slider.press("ArrowLeft")
    visitor.sees("2,000 rows with just one")


def test_an_unclear_file_gets_a_question_and_a_broken_one_a_message(visitor):
    upload_text(visitor, "day,seen\n01/02/2024,yes\n03/04/2024,\n05/06/2024,\n11/01/2024,yes\n")
    visitor.click("day-first").sees("4 rows and 2 columns")
    visitor.upload({"name": "empty.csv", "mimeType": "text/csv", "buffer": b"\n"}).sees("is empty")
    visitor.click("Discard this file").sees("4 rows and 2 columns")
    visitor.click("How it was read", "tab").fill("Header row", 0).sees("5 rows and 2 columns")


def test_users_text_stays_text(visitor):
    name = "*a* :red[x] <b>y $1$ :smile: :material/home: www.a.bc -> `z`"
    upload_text(visitor, f"n,label {name}\n" + "".join(f"{i % 7},{'yes' * (i % 3 == 0)}\n" for i in range(60)))
    reason = visitor.sees("60 rows").go("Labels").main.get_by_text("marks some rows")
    assert name in reason.inner_text().replace("\u2060", "")
    expect(reason.locator("em, b, a, code, .katex")).to_have_count(0)


def test_a_stale_tab_is_told_so_and_changes_nothing(visitor):
    def tick(tab):
        grid, place = label_cell(tab, 2)
        grid.click(position=place, delay=50)
        return tab

    def table(positives):
        return "n,reported\n" + "".join(f"{i % 7},{'yes' * (i >= 60 - positives)}\n" for i in range(60))

    upload_text(visitor, table(10), "kept.csv").sees("60 rows").settle()
    expect(upload_text(visitor, table(20), "doomed.csv").main.get_by_role("heading", name="doomed.csv")).to_be_visible()
    visitor.go("Labels").click("Tick rows", "tab")
    other = visitor.new_tab().open("labels")
    other.main.get_by_text("Incomplete tags").click()
    other.sees("Columns of tags").settle()
    tick(visitor).sees("another kind of label has been chosen").sees("Columns of tags").settle()
    expect(visitor.main.get_by_text("out of date")).to_be_in_viewport()
    expect(visitor.main.get_by_role("radio", name="Incomplete tags")).to_be_checked()
    expect(visitor.main.get_by_text("set by you")).to_have_count(0)

    visitor.main.get_by_text("Positive and unlabelled").click()
    visitor.sees("20 positive,").settle().click("Tick rows", "tab")
    other.go("Saved work").main.get_by_role("button", name="Delete").first.click()
    other.click("Delete for good")
    tick(visitor).sees("its table has been deleted").sees("10 positive,").settle()
    expect(other.open("saved").main.get_by_text("set by you")).to_have_count(0)
