import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import f1_score

from weakcore import InputError, LCForestClassifier, PUClassifier, Settings, Spec, train
from weakcore.charts.report import report_html
from weakcore.evaluation.intervals import Estimate
from weakcore.evaluation.time.drift import with_drift
from weakcore.findings import OverTime
from weakcore.labels import KINDS
from weakcore.labels.reading import Truth
from weakcore.runs.command import repeat_command
from weakcore.storage.archive import dumps, loads

N, DAYS = 4000, 300
START = pd.Timestamp("2025-01-01")


def orders(seed, days=(0, DAYS), rows=N):
    rng = np.random.default_rng(seed)
    day, positive = np.sort(rng.integers(*days, rows)), rng.random(rows) < 0.25
    frame = pd.DataFrame({"x": rng.normal(4 * positive), "y": rng.normal(size=rows)})
    frame["placed"] = START + pd.to_timedelta(day, "D")
    frame["shipped"] = frame["placed"] + pd.to_timedelta(rng.integers(1, 5, rows), "D")
    frame["week"] = day // 7
    return frame, positive, day, rng


CALENDARS = {
    "late": lambda day: 0.6 * np.clip((DAYS - 20 - day) / 90, 0, 1),
    "one campaign": lambda day: 0.7 * ((day > 60) & (day < 200)),
}


@pytest.mark.parametrize("calendar", CALENDARS)
def test_the_model_works_on_later_rows_whatever_the_calendar_of_the_marking(calendar):
    frame, positive, day, rng = orders(0)
    model = PUClassifier(preset="quick").fit(frame, positive & (rng.random(N) < CALENDARS[calendar](day)))
    later, truth, _, _ = orders(1, (DAYS, DAYS + 60))
    true = f1_score(truth, model.predict(later))
    assert true > 0.9
    assert model.estimates_["f1"].low - 0.01 < true < model.estimates_["f1"].high + 0.01
    assert model.prior_ == pytest.approx(0.25, abs=0.05)
    assert model.time_ in ("placed", "shipped") and "week" in model.left_out_
    assert model.label_distributions_[-200:, 1].mean() == pytest.approx(positive[-200:].mean(), abs=0.06)


def test_a_given_prior_holds_though_marks_are_still_to_come():
    frame, positive, day, rng = orders(0)
    model = PUClassifier(0.25, preset="quick").fit(frame, positive & (rng.random(N) < CALENDARS["late"](day)))
    assert model.estimates_["prior"].value == pytest.approx(0.25, abs=0.03)
    assert model.verdict_ == "feasible"


def test_late_tags_are_learned_for_later_rows():
    frame, positive, day, rng = orders(0, rows=2000)
    recorded = np.c_[positive, ~positive] & (rng.random((2000, 2)) < CALENDARS["late"](day)[:, None])
    later, truth, _, _ = orders(1, (DAYS, DAYS + 60), 1000)
    predicted = LCForestClassifier(preset="quick").fit(frame, recorded).predict(later)
    assert f1_score(np.c_[truth, ~truth], predicted, average="micro") > 0.9


@pytest.mark.parametrize(("name", "years"), [("birth_date", 10), ("since", 60)])
def test_a_date_that_describes_a_row_is_just_a_feature(name, years):
    rng = np.random.default_rng(0)
    age = rng.random(2000)
    frame = pd.DataFrame({name: START - pd.to_timedelta((age * years * 365).round(), "D"), "x": rng.normal(size=2000)})
    model = PUClassifier(preset="quick").fit(frame, (age > 0.7) & (rng.random(2000) < 0.5))
    assert model.time_ is None
    assert f1_score(age > 0.7, model.predict(frame)) > 0.9


def test_the_user_can_choose_a_column_or_values_or_none():
    frame, positive, day, rng = orders(0, rows=1000)
    marked, model = positive & (rng.random(1000) < 0.5), PUClassifier(preset="quick", rounds=3)
    assert model.fit(frame, marked).time_ is None  # these marks are even over time
    assert model.fit(frame, marked, time="Week").time_ == "week"
    assert model.fit(frame[["x", "y"]], marked, time=day).time_ == "time"
    assert model.fit(frame, marked & (day < 150), time=False).time_ is None
    for wrong, message in ((day[:5], "have 5"), (np.zeros(1000), "no order"), ("when", "no column 'when'")):
        with pytest.raises(InputError, match=message):
            model.fit(frame, marked, time=wrong)


@pytest.mark.parametrize("preset", ["best", "published"])
@pytest.mark.parametrize("method", KINDS)
def test_every_kind_is_scored_on_later_rows_only(method, preset):
    kind, (frame, positive, _, rng) = KINDS[method], orders(0, rows=600)
    values, classes = (np.c_[positive, ~positive], ("a", "b")) if kind.target.has_names else (positive[:, None], ("1",))
    sliders = {name: slider.default for name, slider in kind.sliders.items()}
    labels = kind.weaken(Truth(values, np.ones(600, bool), classes), sliders, rng)
    frame["placed"] = START + pd.to_timedelta(labels.units * DAYS // (labels.units.max() + 1), "D")
    columns = kind.as_columns(labels)
    spec = Spec(
        method=method,
        label=tuple(name for name in columns if name != "bag"),
        bag="bag" if "bag" in columns else None,
        time="placed",
        settings=Settings(preset=preset, rounds=2, trees=4),
    )
    run = loads(dumps(train(frame[["x", "y", "placed"]].join(columns), spec)))
    assert frame["placed"][run.fit.held_out.rows].min() > START + pd.Timedelta(days=DAYS / 5)
    assert any(isinstance(finding, OverTime) for finding in run.evaluation.findings)
    assert "--time placed" in repeat_command(run)
    if preset == "best":
        assert "Marks over time" in report_html(run)


def test_an_interval_holds_a_later_period_when_scores_drift():
    rng, period, held = np.random.default_rng(0), np.repeat(np.arange(5), 400), []
    for _ in range(100):
        rates = rng.normal(0.7, 0.05, 6)
        right = rng.random(2000) < rates[period]
        plain = {"accuracy": Estimate(right.mean(), right.mean() - 0.017, right.mean() + 0.017)}

        def draw(rows, bootstrap, right=right):
            return {"accuracy": bootstrap.mean(right[rows])}

        score = with_drift(plain, draw, period, np.ones(2000), np.arange(2000))["accuracy"]
        held.append(score.low <= rates[5] <= score.high)
    assert 0.8 <= np.mean(held) <= 0.97
