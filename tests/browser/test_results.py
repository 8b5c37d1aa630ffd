"""From the verdict to the report, as a person goes."""

import re
import shutil

import pandas as pd
from playwright.sync_api import expect

from tests.browser.harness import SAMPLES

ROW_HEIGHT = 33


def test_from_verdict_to_report(visitor, tmp_path):
    spam, page = pd.read_csv(SAMPLES / "pu_spam.csv"), visitor.page
    verdict = visitor.sample("pu_spam").train().go("Results").main.locator(".st-key-verdict")
    expect(verdict).to_contain_text("Feasible")
    verdict.get_by_role("spinbutton").fill("0.999")
    verdict.get_by_role("spinbutton").press("Enter")
    expect(verdict).to_contain_text("Marginal")

    visitor.settle().click("Threshold", "tab").main.get_by_role("slider").press("End")
    visitor.sees("Download predictions at 1.00").settle().main.get_by_role("slider").press("ArrowLeft")
    flagged = (
        visitor.sees("Download predictions at 0.99").settle().main.get_by_test_id("stMetricValue").last.inner_text()
    )
    scored = pd.read_csv(visitor.download("Download predictions at 0.99"))
    assert scored.message_id.equals(spam.message_id)
    assert f"{scored.prediction.sum():,}" == flagged
    assert scored.probability[scored.prediction == 1].min() >= 0.99

    grid = visitor.go("Check").click("Table", "radio").main.locator("[class*=st-key-answer-rows-] .dvn-scroller")
    for answered, word in enumerate(["yes", "no"], 1):
        grid.dblclick(position={"x": 110, "y": ROW_HEIGHT * (answered + 0.5)}, delay=50)
        page.get_by_role("option", name=word, exact=True).click()
        visitor.sees(f"{answered} answered").settle()
    sheet = pd.read_csv(visitor.click("Answer in a spreadsheet").download("Download the rows"))[:100]
    assert sheet.weakcore_answer.dropna().tolist() == ["yes", "no"]
    sheet["weakcore_answer"] = spam.true_spam[sheet.weakcore_row - 1].to_numpy()
    sheet.to_csv(tmp_path / "answers.csv", index=False)
    page.locator("[class*=st-key-answers-] input[type=file]").set_input_files(tmp_path / "answers.csv")
    visitor.sees("100 answered").sees("The answers agree").settle()
    page.keyboard.press("Escape")

    visitor.go("Results").click("What would help", "link")
    visitor.click("Vary the prior", "tab").click("Run the sweep").sees("(this run)")
    report = shutil.copy(visitor.open("results").download("Download the report"), tmp_path / "report.html")
    visitor.context.set_offline(True)
    page.goto(report.as_uri())
    expect(page.get_by_role("heading", level=1)).to_contain_text("Marginal")
    for text in ("What 100 true labels show", "If the prior were different", "At a threshold of 0.99"):
        expect(page.get_by_text(text, exact=False).filter(visible=True).last).to_be_visible()
    expect(page.locator("pre")).to_have_text(re.compile(r"^weakcore train pu_spam\.csv --method pu .*--target 0\.999"))
    expect(page.locator("#prior .scatterlayer .trace")).to_have_count(4)
