import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from weakcore.features.changes import compare_with_training
from weakcore.features.encoding import Features

WORDS = [f"w{letter}{other}" for letter in "abcdef" for other in "ghijk"]


def table(n, seed):
    rng = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "weight": rng.normal(2, 0.5, n).round(2),
            "amount": rng.lognormal(4, 1.2, n).round(2),
            "balance": rng.normal(0, 300, n),
            "refund": rng.exponential(40, n) * (rng.random(n) < 0.2),
            "price": [f"${price}" for price in rng.integers(10, 99, n)],
            "year": rng.integers(2019, 2024, n),
            "month": rng.integers(1, 7, n),
            "region": rng.choice(["North", "South", "East", "West"], n),
            "quarter": rng.choice(["2023-Q1", "2023-Q2", "2023-Q3", "2023-Q4"], n),
            "product": [f"P{i}" for i in rng.integers(200, size=n)],
            "joined": pd.Timestamp("2023-01-01") + pd.to_timedelta(rng.integers(365, size=n), "D"),
            "note": [" ".join(rng.choice(WORDS, 5)) for _ in range(n)],
            "unused": rng.normal(5, 1, n),
        }
    )


TRAINING, LATER = table(1500, 0), table(400, 1)
FEATURES = Features.fit(TRAINING)
X = FEATURES.transform(TRAINING)
USED = np.array(FEATURES.columns)[FEATURES.source] != "unused"
COEFFICIENTS = USED * np.random.default_rng(0).choice([-0.5, 0.5], X.shape[1]) / X.std(axis=0)
COEFFICIENTS /= np.sqrt(np.bincount(FEATURES.source))[FEATURES.source]


def compare(frame):
    def probability(rows):
        return expit((FEATURES.transform(rows) - X.mean(axis=0)) @ COEFFICIENTS)[:, None]

    found = compare_with_training(FEATURES, probability, frame)
    return [change.column for change in found.changed], [change.column for change in found.drifted]


def some(share):
    return np.arange(len(LATER)) < share * len(LATER)


CHANGED = {
    "grams": ("weight", LATER["weight"] * 1000),
    "pounds": ("weight", LATER["weight"] * 2.2),
    "zeros": ("weight", 0.0),
    "cents": ("amount", LATER["amount"] * 100),
    "thousands of a centred column": ("balance", LATER["balance"] / 1000),
    "cents of a sparse column": ("refund", LATER["refund"] * 100),
    "currency": ("price", LATER["price"].str.replace("$", "€")),
    "annotated": ("price", LATER["price"].mask(some(0.3), LATER["price"] + " (estimated)")),
    "half emptied": ("weight", LATER["weight"].mask(some(0.6))),
    "renamed": ("region", LATER["region"].str[0]),
    "one renamed": ("region", LATER["region"].replace("North", "Northern")),
    "coded": ("region", pd.factorize(LATER["region"])[0]),
    "many renamed": ("product", "SKU-" + LATER["product"]),
    "another language": ("note", LATER["note"].str.replace("w", "ж")),
} | {f"emptied {name}": (name, np.nan) for name in ("weight", "region", "joined", "note")}

DRIFTED = {
    "heavier": ("weight", LATER["weight"] + 0.6),
    "dearer": ("amount", LATER["amount"] * 2),
    "next year": ("year", 2024),
    "next months": ("month", LATER["month"] + 6),
    "later dates": ("joined", LATER["joined"] + pd.Timedelta(days=3000)),
    "next quarter": ("quarter", "2024-Q1"),
    "one region": ("region", "North"),
    "a new region": ("region", LATER["region"].mask(some(0.3), "Overseas")),
    "more blanks": ("weight", LATER["weight"].mask(some(0.2))),
    "a change that the model ignores": ("unused", LATER["unused"] * 1000),
}

SAME = {
    "a few blanks": ("weight", LATER["weight"].mask(some(0.04))),
    "a few strays": ("price", LATER["price"].mask(some(0.03), "ask")),
    "the currency's code": ("price", LATER["price"].str[1:] + " USD"),
    "no currency": ("price", LATER["price"].str[1:].astype(int)),
    "upper case": ("region", LATER["region"].str.upper()),
}


@pytest.mark.parametrize("case", CHANGED)
def test_a_changed_meaning_is_named(case):
    column, cells = CHANGED[case]
    assert compare(LATER.assign(**{column: cells})) == ([column], [])


@pytest.mark.parametrize("case", DRIFTED)
def test_drift_is_listed_and_is_no_changed_meaning(case):
    column, cells = DRIFTED[case]
    assert compare(LATER.assign(**{column: cells})) == ([], [column])


@pytest.mark.parametrize("case", SAME)
def test_a_file_that_means_the_same_passes_without_a_word(case):
    column, cells = SAME[case]
    assert compare(LATER.assign(**{column: cells})) == ([], [])


@pytest.mark.parametrize("n_rows", [0, 1, 3, 8])
def test_a_small_file_is_not_refused_for_its_odd_rows(n_rows):
    odd = LATER[:n_rows].assign(weight=np.nan, amount=1e6, region="Overseas")
    assert compare(odd)[0] == []


def test_a_written_unit_is_plain_even_in_one_row():
    assert compare(LATER[:1].assign(price="€50"))[0] == ["price"]


def test_the_profile_holds_no_rows_value():
    quantiles = FEATURES.profile.numbers.quantiles[FEATURES.numbers.columns.index("balance")]
    assert not np.isin(quantiles, TRAINING["balance"]).any()
    assert TRAINING["balance"].min() < quantiles[0] < quantiles[-1] < TRAINING["balance"].max()
