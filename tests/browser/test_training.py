"""From a file to predictions, and the work that must outlast reloads, restarts and other visitors."""

import re

import pandas as pd
import pytest
from playwright.sync_api import expect

from tests.browser.harness import SAMPLES, Server

LAST_STEP = "document.querySelector('.st-key-curve .js-plotly-plot')?.data?.find(t => t.uid === 'weak')?.x.at(-1)"


def start_long_training(visitor):
    visitor.sample("pll_digits").click("As in the paper", "radio").click("More settings").fill("Limit on rounds", 5000)
    visitor.page.keyboard.press("Escape")
    return visitor.click("Train")


def wait_for_curve(visitor, beyond):
    return visitor.page.wait_for_function(f"{LAST_STEP} > {beyond} && {LAST_STEP}").json_value()


@pytest.mark.parametrize(
    ("name", "kind", "marks", "said"),
    [
        ("pu_spam", "Positive and unlabelled", {"Column that marks positives": "c7"}, "336 positive, 2,664 unlabelled"),
        ("pll_tickets", "Candidate sets", {"Columns of candidates": "c7"}, "5 classes"),
        ("mil_lots", "Bags of rows", {"Column of bag ids": "c1", "Column of bag labels": "c8"}, "500 bags"),
        ("lcforest_products", "Incomplete tags", {"Columns of tags": "c9"}, "5 tags"),
    ],
)
def test_upload_mark_train_and_download(visitor, tmp_path, name, kind, marks, said):
    frame = pd.read_csv(SAMPLES / f"{name}.csv", dtype=str, keep_default_na=False)
    truth = frame.pop(frame.columns[-1])
    frame.columns = [f"c{i}" for i in range(frame.shape[1])]  # names that give no hint
    frame.to_csv(tmp_path / "mine.csv", index=False)

    visitor.open("data").upload(tmp_path / "mine.csv").sees(f"{len(frame):,} rows").go("Labels")
    visitor.sees("What kind of labels").main.get_by_text(f"{kind} (").click()
    for label, column in marks.items():
        clear = visitor.settle().main.locator(".stSelectbox, .stMultiSelect").filter(has_text=label)
        if (button := clear.get_by_role("button", name=re.compile("Clear"))).count():
            button.click()
        visitor.settle().choose(label, column)
    visitor.sees(said).click("Next: train").train()
    assert wait_for_curve(visitor, 0)
    expect(visitor.page.locator(".st-key-true-curve")).to_have_count(0)

    visitor.click("See the results").sees("Download predictions")
    scored = pd.read_csv(visitor.download("Download predictions"), dtype=str, keep_default_na=False)
    assert scored[frame.columns].equals(frame)
    assert (scored.prediction == truth).mean() > max(0.5, truth.value_counts(normalize=True).max())


def test_the_curve_grows_keeps_its_zoom_and_survives_a_reload(visitor):
    first = wait_for_curve(start_long_training(visitor), 0)
    plot = visitor.chart("curve")
    plot.evaluate("plot => { plot.original = true }")
    box, mouse = plot.locator(".nsewdrag").bounding_box(), visitor.page.mouse
    mouse.move(box["x"] + 40, box["y"] + 30)
    mouse.down()
    mouse.move(box["x"] + 160, box["y"] + 120, steps=4)
    mouse.up()
    visitor.page.wait_for_function("plot => plot.layout.xaxis.autorange === false", arg=plot.element_handle())
    zoom = plot.evaluate("plot => plot.layout.xaxis.range")
    later = wait_for_curve(visitor, visitor.page.evaluate(LAST_STEP))
    assert later > first
    assert plot.evaluate("plot => [plot.original, plot.layout.xaxis.range]") == [True, zoom]
    assert visitor.chart("true-curve").evaluate("plot => plot.data.map(t => t.uid)") == [
        "weak",
        "ordinary",
        "supervised",
    ]

    visitor.go("Data").go("Train").page.reload()
    wait_for_curve(visitor, later)
    visitor.click("Cancel").sees("Cancelled").go("Saved work")
    expect(visitor.main.get_by_role("button", name="Run file")).to_have_count(0)


def test_the_label_complement_follows_the_layer_slider(visitor):
    visitor.sample("lcforest_products").train().sees("added cells are right")
    visitor.sees(re.compile(r"The model uses \d layers|No further layer helped"))
    assert visitor.chart("bounds").evaluate("plot => plot.layout.yaxis.ticktext")[0] == "eco"
    visitor.main.get_by_role("slider", name="Layer").press("Home")
    visitor.sees(re.compile(r"Layer 1 added \d+ cells and withdrew 0"))
    visitor.page.wait_for_function("plot => plot.data[0].x.length === 1", arg=visitor.chart("changes").element_handle())
    assert visitor.chart("cells").evaluate("plot => plot.data[0].text.flat().includes('Added')")


def test_a_killed_server_loses_nothing(new_visitor, tmp_path):
    with Server(tmp_path) as server:
        visitor = new_visitor(server).sample("pu_spam").go("Labels")
        visitor.choose("Rows where", "message_id").fill("Words", "M00002").click("Add the rule").sees("337 positive")
        visitor.go("Train").fill("Share of positives (prior)", 0.31).train()
        server.kill()
        visitor.page.goto("about:blank")
        server.start()
        visitor.open("train").sees("337 positive").sees(
            "Training finished"
        )  # straight to a page, before app.py has run
        expect(visitor.main.get_by_label("Share of positives (prior)", exact=True)).to_have_value("0.31")
        assert wait_for_curve(visitor, 0)


def test_visitors_stay_apart_until_one_hands_over_a_run_file(new_visitor):
    behind_one_proxy = {"extra_http_headers": {"X-Forwarded-For": "127.0.0.1"}}
    first, second = new_visitor(**behind_one_proxy), new_visitor(**behind_one_proxy)
    run_file = first.sample("mil_lots").train().go("Saved work").download("Run file")
    assert first.page.url == f"{first.url}/saved"
    second.open("saved").sees("Nothing is saved yet").go("Train").sees("Open a table first")

    second.go("Score a file").upload({"name": "bad.weakcore", "mimeType": "", "buffer": b"PK"}, "run-file")
    second.sees("not a Weakcore run file").settle().upload(run_file, "run-file").sees("The run needs 6 columns")
    second.settle().upload(SAMPLES / "pu_spam.csv", "new-rows").sees("has no column 'machine'")
    second.settle().upload(SAMPLES / "mil_lots.csv", "new-rows").sees("Scored")
    scored = pd.read_csv(second.download("Download the scored rows"))
    assert scored.prediction.corr(scored.true_faulty) > 0.5
    assert len(pd.read_csv(second.download("Download the bag scores"))) == 500

    first.main.get_by_role("button", name="Delete").first.click()
    first.click("Delete for good").sees("Nothing is saved yet")
    second.go("Saved work").sees("Uploaded runs")
