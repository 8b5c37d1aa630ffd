"""The threshold, its cross-fitting, and the intervals at it."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.metrics import f1_score

from weakcore import PUClassifier, Settings, Spec, score_table, train
from weakcore.analysis.trade_off import trade_off
from weakcore.charts.report import report_html
from weakcore.evaluation.bootstrap import Bootstrap
from weakcore.evaluation.decision import best_threshold, choose_rule, cross_fitted_probability
from weakcore.evaluation.intervals import intervals, point_scores
from weakcore.labels.positives.likelihood import Positives


def rare(rows, seed=0):
    """About 5% of the rows are positive, few of them surely, and half of those are marked."""
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.normal(size=(rows, 3)), columns=list("abc"))
    truth = rng.random(rows) < expit(1.8 * frame.a.to_numpy() - 4.2)
    return frame, truth & (rng.random(rows) < 0.5), truth


@pytest.mark.parametrize("offset", [-5, -2, 1])
def test_no_cut_has_a_better_expected_f1(offset):
    rng = np.random.default_rng(0)
    probability, weight = expit(rng.normal(offset, 2, (3000, 2))), rng.integers(1, 4, 3000).astype(float)

    def expected_f1(cut):
        flagged = probability > cut
        return 2 * (weight @ (probability * flagged)).sum() / (weight @ (flagged + probability)).sum()

    best = max(map(expected_f1, np.linspace(0.01, 0.99, 99)))
    assert expected_f1(best_threshold(probability, weight, "micro_f1")) == pytest.approx(best, abs=1e-3)
    assert best_threshold(probability, weight, "accuracy") == 0.5


def test_a_folds_own_labels_have_no_say_in_which_of_its_rows_are_flagged():
    frame, marked, _ = rare(6000)
    scores, fold, settings = frame[["a"]].to_numpy(), np.arange(6000) % 3, Settings()

    def flagged(marked):
        rule = choose_rule(Positives(marked[:, None]), scores, settings, "f1")
        return cross_fitted_probability(rule, scores, fold, settings, "f1")[:, 0] > rule.threshold

    before, after = flagged(marked), flagged(marked | ((fold == 0) & (frame.a > 1).to_numpy()))
    np.testing.assert_array_equal(before[fold == 0], after[fold == 0])
    assert (before != after)[fold == 1].any()


def test_rare_positives_are_cut_for_the_headline_score():
    frame, marked, truth = rare(16_000)
    by_f1, by_accuracy = (
        PUClassifier(preset="quick", marking="random", metric=metric).fit(frame[:6000], marked[:6000])
        for metric in ("f1", "accuracy")
    )
    predicted = by_f1.predict(frame[6000:])
    np.testing.assert_array_equal(predicted, by_f1.predict_proba(frame[6000:])[:, 1] > by_f1.threshold_)
    assert by_f1.threshold_ < 0.35 < by_accuracy.threshold_ == 0.5
    at_a_half = by_accuracy.predict(frame[6000:])
    assert f1_score(truth[6000:], predicted) > max(0.3, f1_score(truth[6000:], at_a_half))  # the best is 0.40
    assert by_accuracy.verdict_.text.startswith("Accuracy")


def test_everything_uses_the_one_threshold():
    frame, marked, _ = rare(3000)
    run = train(frame.assign(marked=marked), Spec(method="pu", label=("marked",), settings=Settings(preset="quick")))
    cut, scored = run.threshold, score_table(run, frame)
    assert cut == run.model.threshold == round(cut, 2) != 0.5
    np.testing.assert_array_equal(scored.prediction, scored.probability > cut)
    at_cut = point_scores(run.fit.held_out_labels, run.fit.held_out.probability, cut)
    assert at_cut == pytest.approx({name: estimate.value for name, estimate in run.estimates.items()})
    assert trade_off(run, cut).recall == run.estimates["recall"]
    report = report_html(run)
    assert f"At a threshold of {cut:.2f}" in report and "Bias in the marking" in report


def test_a_mixture_shares_the_resamples_by_chance():
    draws = np.tile([1.0, 2.0, 5.0], (101, 1))
    mixed = Bootstrap(np.ones(5), n_resamples=100).mixture(draws, np.array([0.7, 0.0, 0.3]))
    assert mixed[0] == pytest.approx(2.2)
    assert [(mixed[1:] == value).sum() for value in (1, 2, 5)] == [70, 0, 30]


def test_unseen_rows_widen_only_the_good_end_of_a_score():
    values = np.r_[0.8, np.linspace(0.75, 0.8, 50, endpoint=False), np.linspace(0.85, 0.8, 50, endpoint=False)]
    draws = {"f1": values, "hamming_loss": 1 - values, "prior": values}
    plain, widened = intervals(draws), intervals(draws, unseen=0.36)
    assert (plain["f1"].low, plain["f1"].high) == pytest.approx((0.755, 0.845))
    assert (widened["f1"].low, widened["f1"].high) == pytest.approx((0.755, 0.845 + 0.8 * 0.2 * 0.2))
    assert widened["hamming_loss"].low == pytest.approx(1 - widened["f1"].high)
    assert widened["prior"] == plain["prior"]
