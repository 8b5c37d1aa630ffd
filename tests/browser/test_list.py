"""An analyst's job: from a file of all customers and one of known fraud, to a list for colleagues."""

import re
import shutil

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

CUSTOMERS, FORMER_CUSTOMERS, LISTED, CHECKED = 1500, 100, 150, 40


@pytest.fixture
def customers(tmp_path):
    """Writes both files. The ids in fraud.csv have lost their zeros, and some are not among the customers."""
    rng, n_rows = np.random.default_rng(0), CUSTOMERS + FORMER_CUSTOMERS
    is_fraud = rng.random(n_rows) < 0.2
    everyone = pd.DataFrame(
        {
            "customer": [f"{number:06}" for number in rng.choice(90_000, n_rows, replace=False)],
            "refunds": rng.poisson(1 + 5 * is_fraud),
            "basket": rng.lognormal(3.5 + is_fraud, 0.4).round(2),
            "country": rng.choice(["DE", "FR", "IT"], n_rows),
        }
    )
    is_known = is_fraud & (rng.random(n_rows) < 0.4)
    everyone[:CUSTOMERS].to_csv(tmp_path / "customers.csv", index=False)
    known = everyone[is_known].astype({"customer": int}).rename(columns={"customer": "Customer"})
    known.to_csv(tmp_path / "fraud.csv", index=False)
    return everyone.assign(is_fraud=is_fraud, is_known=is_known).set_index("customer")


def check_the_list_by_keyboard(visitor, is_fraud):
    card = visitor.go("Check").click("The list", "radio").main.locator("[class*=st-key-card-]")
    expect(card).not_to_contain_text("you said")
    title = card.locator(".title").inner_text()
    visitor.page.keyboard.press("x")
    expect(card.locator(".last")).to_contain_text(f"{title}: you said can't tell. The model says")
    visitor.page.keyboard.press("u")
    expect(card.locator(".title")).to_have_text(title)
    for _ in range(CHECKED):
        customer = card.locator("dd").first.inner_text()
        visitor.page.keyboard.press("y" if is_fraud[customer] else "n")
    visitor.sees(f"as of {CHECKED} answers")
    assert visitor.chart("progress").evaluate("plot => plot.data[1].x[0]") == 0
    expect(card.locator(".count")).to_have_text(f"{CHECKED} answered")


def test_from_two_files_to_a_downloaded_list(visitor, customers, tmp_path):
    known, matched = customers.is_known.sum(), customers.is_known[:CUSTOMERS].sum()
    visitor.open("data").upload(tmp_path / "customers.csv").sees("1,500 rows").settle()
    visitor.click("Add a second file", "tab").upload(tmp_path / "fraud.csv", "second-file")
    visitor.sees(f"{matched} of the {known} keys").sees("Matched, though they differ").settle()
    visitor.main.get_by_text(f"Append the {known - matched} rows").click()
    visitor.sees("Appended to the table").settle().click("Join the file").sees(f"{known} positive, ")

    check_the_list_by_keyboard(visitor.go("Train").train().go("Use").fill("How many", LISTED), customers.is_fraud)
    visitor.go("Use")
    promise = visitor.main.locator(".st-key-hits")
    expect(promise).to_contain_text(f"Of these {LISTED}")
    expected = int(re.search(r"about (\d+)", promise.inner_text())[1])
    assert visitor.chart("gain").evaluate("plot => plot.data.at(-1).y[0]") == expected

    workbook = shutil.copy(visitor.download("Download for Excel"), tmp_path / "list.xlsx")
    expect(visitor.main.locator(".st-key-path a").last).to_contain_text("check_circle")
    listed = pd.read_excel(workbook, engine="openpyxl", dtype={"customer": str})
    found = customers.loc[listed.customer]
    assert len(found) == LISTED and not found.is_known.any()
    assert abs(found.is_fraud.sum() - expected) < 0.15 * LISTED
    assert listed.reason_1.str.match("(refunds|basket) is ").all()

    visitor.main.get_by_text("By precision").click()
    expect(promise).not_to_contain_text(f"Of these {LISTED},")
    size = len(pd.read_csv(visitor.download("Download as CSV")))
    expect(promise).to_contain_text(f"Of these {size},")
