"""True labels that are given to learn from, through the estimators."""

import pickle

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.metrics import f1_score

from benchmarks.tasks import make_task
from weakcore import InputError, LCForestClassifier, MultiInstanceClassifier, PartialLabelClassifier, PUClassifier


def population(seed, rows, cut=0.6):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(rows, 3)), columns=list("abc"))
    return X, (rng.random(rows) < expit(5 * (X.a + 0.7 * X.b - cut))).to_numpy(), rng


def checked(model, truth, *batches):
    for size in batches:
        rows = model.rows_to_check(size)
        model.check(rows, truth[rows])
    return model


def test_answers_mend_a_model_of_biased_marks_and_its_interval_holds():
    """The marks are called random and are not, so the first model misses many positives and doesn't know it."""
    X_new, y_new, _ = population(99, 5000)
    gains, holds, caught = [], [], []
    for seed in range(4):
        X, y, rng = population(seed, 2500)
        model = PUClassifier(preset="quick", marking="random").fit(
            X, y & (rng.random(len(y)) < 0.7 * expit(4 * (X.a - 1.3)))
        )
        before = f1_score(y_new, model.predict(X_new))
        after, score = f1_score(y_new, checked(model, y, 50, 50).predict(X_new)), model.estimates_["f1"]
        gains.append(after - before)
        holds.append(score.low - 0.01 <= after <= score.high + 0.01)
        caught.append("contradict" in model.verdict_.text)
        assert model.prior_ == pytest.approx(y.mean(), abs=0.08)
        np.testing.assert_array_equal(model.predict(X_new), model.predict_proba(X_new)[:, 1] > model.threshold_)
    assert np.mean(gains) > 0.08 and sum(holds) >= 3 and sum(caught) >= 3


def test_answers_that_miss_the_hidden_positives_leave_the_recall_open():
    rng = np.random.default_rng(0)
    obvious = rng.random(10_000) < 0.015
    X = pd.DataFrame({"x": rng.normal(5 * obvious), "y": rng.normal(size=10_000)})
    model = PUClassifier(preset="quick").fit(X, obvious & (rng.random(10_000) < 0.5))
    # As many positives again could look like any other row, and a hundred answers would likely show none of them.
    assert checked(model, obvious, 100).estimates_["recall"].low < 0.8


def fitted(method):
    task = make_task(method, 1200, apart=3)
    observed, classes = task.labels.naive_labels, np.array(task.labels.classes)
    if method == "pll":
        sets = pd.DataFrame(observed, columns=classes)
        return PartialLabelClassifier(preset="quick").fit(task.frame, sets), classes[task.truth.argmax(axis=1)], task
    if method == "mil":
        model = MultiInstanceClassifier(preset="quick").fit(task.frame, observed[:, 0], bags=task.labels.units)
        return model, task.truth[:, 0], task
    return LCForestClassifier(preset="quick").fit(task.frame, observed), task.truth, task


@pytest.mark.parametrize(("method", "headline"), [("pll", "accuracy"), ("mil", "f1"), ("lcforest", "micro_f1")])
def test_every_kind_takes_answers(method, headline):
    model, truth, task = fitted(method)
    rows = model.rows_to_check(150)
    model.check(rows, truth[rows])
    predicted = model.model_.kind.target.decide(model.model_.probability(task.test_frame), model.model_.threshold)
    true = 2 * (predicted & task.test_truth).sum() / (predicted.sum() + task.test_truth.sum())
    assert model.estimates_[headline].low - 0.02 < true < model.estimates_[headline].high + 0.02
    assert "150 true labels" in model.verdict_.text
    np.testing.assert_array_equal(model.label_distributions_[rows, -task.truth.shape[1] :], task.truth[rows])


@pytest.fixture
def words():
    X, y, rng = population(0, 800)
    marks = np.where(y & (rng.random(800) < 0.4), "fraud", "unknown")
    return PUClassifier(preset="quick").fit(X, marks), X, y


def test_rows_are_seeded_never_repeat_and_may_be_left_open(words):
    model, X, _ = words
    first, before = model.rows_to_check(5), model.predict_proba(X)
    np.testing.assert_array_equal(model.rows_to_check(20)[:5], first)
    model.check(first, [None, np.nan, "fraud", "no", True])
    np.testing.assert_array_equal(model.predict_proba(X), before)  # three answers are too few to change anything
    assert model.label_distributions_[first[2:], 0].tolist() == [1, 0, 1]
    rest = pickle.loads(pickle.dumps(model)).rows_to_check(10_000)
    assert len(set(rest)) == len(rest) and not set(rest) & set(first)


@pytest.mark.parametrize(
    ("rows", "truth", "message"),
    [([800], [1], "from 0 to 799"), ([0, 1], [1], "2 rows but 1"), ([0, 1], ["maybe", "no"], "Write yes or no")],
)
def test_a_wrong_answer_gets_a_message(words, rows, truth, message):
    with pytest.raises(InputError, match=message):
        words[0].check(rows, truth)


def two_sorts(seed, rows):
    """Half of the positives stand out in `a`, and the others in `b`."""
    rng = np.random.default_rng(seed)
    sort = rng.choice(3, rows, p=[0.7, 0.15, 0.15])
    return pd.DataFrame({"a": rng.normal(4 * (sort == 1)), "b": rng.normal(4 * (sort == 2))}), sort, rng


@pytest.mark.parametrize("chosen", ["at random", "by outcome"])
def test_known_labels_teach_what_the_marks_never_show(chosen):
    X, sort, rng = two_sorts(0, 3000)
    y = sort > 0
    has_label = rng.random(3000) < (0.1 if chosen == "at random" else np.where(y, 0.17, 0.07))
    model = PUClassifier(preset="quick").fit(
        X, (sort == 1) & (rng.random(3000) < 0.5), known=np.where(has_label, y, np.nan)
    )
    X_new, sort_new, _ = two_sorts(1, 3000)
    assert f1_score(sort_new > 0, model.predict(X_new)) > 0.9
    assert model.prior_ == pytest.approx(0.3, abs=0.06)


def test_no_beside_yes_and_blank_is_a_known_negative():
    """Only a third of the rows that stand out are positive. From the yeses alone, they all seem to be."""
    rng = np.random.default_rng(0)
    stands_out = rng.random(4000) < 0.3
    y, reviewed = stands_out & (rng.random(4000) < 1 / 3), rng.random(4000) < 0.25
    X = pd.DataFrame({"x": rng.normal(5 * stands_out), "z": rng.normal(size=4000)})
    model = PUClassifier(preset="quick").fit(X, np.where(reviewed, y, np.nan))
    assert model.prior_ == pytest.approx(0.1, abs=0.03)
    assert model.estimates_["precision"].value == pytest.approx(1 / 3, abs=0.08)


def test_known_negatives_alone_and_stray_blanks_change_no_estimate():
    X, y, rng = population(0, 1000)
    marks = (y & (rng.random(1000) < 0.4)).astype(float)
    plain = PUClassifier(preset="quick").fit(X, marks).estimates_
    assert PUClassifier(preset="quick").fit(X, marks, known=np.where(y, np.nan, 0)).estimates_ == plain
    marks[np.flatnonzero(marks == 0)[:3]] = np.nan
    assert PUClassifier(preset="quick").fit(X, marks).estimates_ == plain


def test_answers_expose_positives_in_bags_that_were_called_negative():
    errors = []
    for seed in range(3):
        task = make_task("mil", 2000, seed, apart=2.5, biased=True)
        model = MultiInstanceClassifier(preset="quick")
        model.fit(task.frame, task.labels.naive_labels[:, 0] > 0, bags=task.labels.units)
        checked(model, task.truth[:, 0], 50)
        errors.append(model.estimates_["f1"].value - f1_score(task.test_truth[:, 0], model.predict(task.test_frame)))
    assert abs(np.mean(errors)) < 0.09


def test_known_labels_that_are_all_yes_do_not_count_toward_overruling_the_verdict():
    X, y, _ = population(0, 600)
    marks = np.isin(np.arange(600), np.flatnonzero(y)[:5])
    known = np.where(np.isin(np.arange(600), np.flatnonzero(y)[5:45]), 1, np.nan)
    model = checked(PUClassifier(preset="quick").fit(X, marks, known=known), y, 12)
    assert model.verdict_ == "too few labels"
