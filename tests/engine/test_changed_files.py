import warnings

import numpy as np
import pandas as pd
import pytest

from weakcore import ChangedColumnsWarning, PUClassifier, load_run, score_table
from weakcore.cli.main import main

RNG = np.random.default_rng(0)
KILOGRAMS, PRICES = RNG.normal(2, 0.5, 800).round(2), RNG.integers(10, 99, 800)
MARKED = (KILOGRAMS + PRICES / 100 > 2.8) & (RNG.random(800) < 0.6)
PARCELS = pd.DataFrame({"Net  weight": [f"{kg} kg" for kg in KILOGRAMS], "price": [f"${price}" for price in PRICES]})


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("run")
    PARCELS.assign(heavy=MARKED * 1).to_csv(folder / "train.csv", index=False)
    options = ["--method", "pu", "--label", "heavy", "--preset", "quick", "--out", str(folder / "run")]
    assert main(["train", str(folder / "train.csv"), *options]) == 0
    return folder / "run"


def predict(run, frame, folder, *options):
    frame.to_csv(folder / "new.csv", index=False)
    return main(["predict", str(run), str(folder / "new.csv"), "--out", str(folder / "scored.csv"), *options])


def test_the_command_stops_at_another_currency_until_told_to_go_on(run, tmp_path, capsys):
    euros = PARCELS.assign(price=[f"{price} €" for price in PRICES])
    assert predict(run, euros, tmp_path) == 2
    said = capsys.readouterr().err
    assert all(part in said for part in ("'price': Its unit has changed", "$.", "€.", "--accept-changes"))
    assert not (tmp_path / "scored.csv").exists()
    assert predict(run, euros, tmp_path, "--accept-changes") == 0
    assert len(pd.read_csv(tmp_path / "scored.csv")) == len(euros)
    with pytest.warns(ChangedColumnsWarning, match="'price'"):
        score_table(load_run(run), tmp_path / "new.csv")


def test_drift_is_listed_by_influence_under_the_flagged_share(run, tmp_path, capsys):
    assert predict(run, pd.DataFrame({"price": PRICES + 20, "net weight": KILOGRAMS + 0.4}), tmp_path) == 0
    flagged = pd.read_csv(tmp_path / "scored.csv")["prediction"].mean()
    listing = capsys.readouterr().err.split(f"Flagged: {flagged:.1%} of the rows, against ")[1]
    assert listing.index("Net weight") < listing.index("price")


def test_an_estimator_warns_of_a_changed_column_alone():
    X = np.column_stack([KILOGRAMS, PRICES])
    model = PUClassifier(preset="quick").fit(X, MARKED)
    with warnings.catch_warnings(action="error"):
        model.predict(X[:100])
    with pytest.warns(ChangedColumnsWarning, match="'x0': Its values are on another scale"):
        model.predict(X * [1000, 1])
