"""Reasons name what really raised a row's score."""

import numpy as np
import pandas as pd
import pytest

from benchmarks.tasks import make_task
from weakcore import (
    InputError,
    LCForestClassifier,
    MultiInstanceClassifier,
    PartialLabelClassifier,
    PUClassifier,
    Settings,
    Spec,
    load_run,
    read_table,
    save_run,
    train,
)
from weakcore.charts.results import influence_chart
from weakcore.reasons.plain import main_reasons

ROWS = 900
FILLER = np.array([f"word{letter}" for letter in "abcdefghijklmnopqrstuvwxyz"])


@pytest.fixture(scope="module")
def payments():
    """A positive has one of three causes: a large amount, one country, or one word."""
    rng = np.random.default_rng(0)
    cause = rng.choice(["amount", "country", "note", "none"], ROWS, p=[0.1, 0.1, 0.1, 0.7])
    words = rng.choice(FILLER, (ROWS, 12)).astype(object)
    words[cause == "note", 4] = "URGENT,"
    frame = pd.DataFrame(
        {
            "id": [f"P{row:04}" for row in range(ROWS)],
            "amount": rng.integers(20, 80, ROWS) + 900 * (cause == "amount"),
            "country": np.where(cause == "country", "ZZ", rng.choice(["DE", "FR", "IT"], ROWS)),
            "note": [" ".join(row) for row in words],
            "noise": rng.normal(size=ROWS).round(2),
            "reported": np.where((cause != "none") & (rng.random(ROWS) < 0.6), "yes", ""),
        }
    )
    table = read_table(frame.assign(amount="$" + frame.amount.astype(str)).to_csv(index=False).encode())
    run = train(table, Spec(method="pu", label=("reported",), settings=Settings(preset="quick")))
    return frame, cause, table, run


def test_the_first_reason_is_the_rows_own_cause_as_the_file_writes_it(payments):
    _, cause, table, run = payments
    rows = np.flatnonzero(cause != "none")
    first = main_reasons(run.model, table, rows, np.zeros(len(rows), int)).reason_1
    wanted = {
        "amount": r"amount is \$9\d\d \(typically \$5\d\)$",
        "country": "country is ZZ$",
        "note": "note has “urgent”",
    }
    for name, pattern in wanted.items():
        assert first[cause[rows] == name].str.match(pattern).mean() > 0.95, name


def test_no_rows_and_blank_cells_have_reasons_too(payments):
    frame, _, _, run = payments
    table = read_table(frame.assign(note=None).to_csv(index=False).encode())
    assert main_reasons(run.model, table, np.arange(0), np.arange(0)).shape == (0, 3)
    assert not main_reasons(run.model, table, np.arange(20), np.zeros(20, int)).reason_1.str.contains("note").any()


def test_the_influence_chart_of_a_saved_run_shows_words(payments, tmp_path):
    save_run(payments[3], tmp_path / "run")
    names = influence_chart(load_run(tmp_path / "run")).layout.yaxis.ticktext
    assert names[names.index("note") + 1] == "“urgent”"


def test_explain_has_the_shape_of_x_and_agrees_with_the_whole_model(payments):
    frame, cause, _, _ = payments
    X = frame.drop(columns="reported").set_axis(frame.index + 10)
    model = PUClassifier(preset="quick").fit(X, frame.reported == "yes")
    effects = model.explain(X[X.columns[::-1]])[X.columns]
    assert effects.index.equals(X.index) and (effects.id == 0).all()
    assert (effects.idxmax(axis=1) == cause)[cause != "none"].mean() > 0.95
    with_note, without = (model.predict_proba(rows)[:50] for rows in (X, X.assign(note=X.note.iloc[50:])))
    fall = np.log(with_note[:, 1] / with_note[:, 0] * without[:, 0] / without[:, 1])
    assert np.allclose(effects.note[:50], fall, atol=1e-3)
    assert np.allclose(model.explain(X[:1]), effects[:1], atol=1e-3)
    assert np.allclose(model.explain(X[:5], label=model.classes_[0]), -effects[:5], atol=1e-3)
    assert set(X.columns[np.argsort(model.feature_importances_)[-3:]]) == {"amount", "country", "note"}
    with pytest.raises(InputError, match="no class 'owl'"):
        model.explain(X, label="owl")


@pytest.mark.parametrize(
    ("method", "estimator"),
    [("pll", PartialLabelClassifier), ("mil", MultiInstanceClassifier), ("lcforest", LCForestClassifier)],
)
def test_every_estimator_explains_an_array(method, estimator):
    task = make_task(method, 400)
    X = np.c_[np.ones(400), np.random.default_rng(0).normal(size=400), task.frame]
    y = task.labels.naive_labels.astype(int)
    model = estimator(preset="quick")
    model.fit(X, y[:, 0], bags=task.labels.units) if method == "mil" else model.fit(X, y)
    importances, sizes = model.feature_importances_, model.explain(X[:60]).abs().mean().to_numpy()
    for values in (importances, sizes):
        assert values.shape == (10,)
        assert 0 == values[0] <= values[1] < values.max() / 3
