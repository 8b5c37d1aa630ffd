"""Marks that favour the obvious positives, from the posterior over the bias to the verdict."""

from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from scipy.stats import rankdata
from sklearn.metrics import f1_score, roc_auc_score

from benchmarks.tables import make_table
from weakcore import LCForestClassifier, PUClassifier
from weakcore.evaluation.bootstrap import N_RESAMPLES, Bootstrap
from weakcore.evaluation.decision import choose_rule
from weakcore.evaluation.intervals import draw_scores, intervals
from weakcore.findings import StepInMarks
from weakcore.labels import KINDS
from weakcore.labels.positives.likelihood import Positives
from weakcore.labels.recorded.mark_rate import fit_sigmoid
from weakcore.labels.recorded.propensity import AT_RANDOM, prior_over_curves
from weakcore.labels.tags.likelihood import Tags
from weakcore.settings import MARKINGS, Settings

PRIOR = 0.3
SHAPES = {
    "random": lambda rank: np.ones_like(rank),
    "geometric": lambda rank: 10**rank,
    "linear": lambda rank: 1 + 11 * rank,
    "logistic": lambda rank: 1 + 9 * expit(10 * (rank - 0.5)),
    "step": lambda rank: 1 + 7 * (rank > 0.65),
}


def marks(truth, obviousness, shape, rng, frequency=0.25):
    chance = SHAPES[shape](rankdata(obviousness[truth]) / truth.sum())
    marked = np.zeros(len(truth), bool)
    marked[truth] = rng.random(truth.sum()) < frequency * chance / chance.mean()
    return marked


def ranked(shape, seed, rows=6000, apart=3.5):
    """Labels, true labels and a good ranking, with no model to train."""
    rng = np.random.default_rng(seed)
    truth = rng.random(rows) < PRIOR
    score = rng.normal(apart * truth)
    return Positives(marks(truth, score, shape, rng)[:, None]), truth, score[:, None]


def judged(labels, scores, **settings):
    settings = Settings(**settings)
    rule = choose_rule(labels.with_settings(settings), scores, settings, "f1")
    probability = rule.probability(scores)
    draws = draw_scores(rule.labels, probability, rule.threshold, Bootstrap(labels.weight, None, N_RESAMPLES))
    return probability[:, 0] > rule.threshold, intervals(draws)


def test_the_fit_recovers_a_sigmoid_under_each_propensity():
    score, rows = np.linspace(-2, 2, 30), np.full(30, 1000.0)
    propensity = np.array([np.full(30, 0.2), np.linspace(0.1, 0.9, 30)])
    fit = fit_sigmoid(score, rows * propensity * expit(3 * score - 1), rows, propensity)
    np.testing.assert_allclose([fit.slope, fit.offset], [[3, 3], [-1, -1]], atol=0.02)


@pytest.mark.parametrize("curve", prior_over_curves("unknown"))
def test_a_curve_turns_the_recall_on_marks_into_the_true_recall(curve):
    mark_rank = (np.arange(20_000) + 0.5) / 20_000
    positives = 1 / curve.at_mark_rank(mark_rank)  # that each mark stands for
    assert curve.mean == pytest.approx(1 / positives.mean(), abs=0.005)
    assert curve.true_recall(np.array(0.8)) == pytest.approx(positives[4000:].sum() / positives.sum(), abs=0.005)


@pytest.mark.parametrize("marking", MARKINGS)
def test_what_the_user_says_of_the_marking_sets_the_chance_that_it_is_random(marking):
    prior = prior_over_curves(marking)
    assert sum(prior.values()) == pytest.approx(1)
    assert prior[AT_RANDOM] == pytest.approx({"unknown": 0.4, "random": 1, "rule": 0}[marking], abs=0.01)


@pytest.mark.parametrize("shape", SHAPES)
def test_the_cut_is_near_the_best_and_intervals_hold_whatever_the_shape_of_the_bias(shape):
    scores, held = [], []
    for seed in range(10):
        labels, truth, score = ranked(shape, seed)
        flagged, estimates = judged(labels, score)
        true = {"f1": f1_score(truth, flagged), "prior": truth.mean(), "auc": roc_auc_score(truth, score)}
        scores.append(true["f1"])
        held.append([estimates[name].low <= value <= estimates[name].high for name, value in true.items()])
    assert np.mean(scores) > 0.87  # the best cut gives 0.94
    assert (np.mean(held, axis=0) >= 0.7).all()


def clear_and_diffuse(seed, rows=9000):
    """Dense random marks on positives of which most stand out, and the rest lie among the negatives."""
    rng = np.random.default_rng(seed)
    score = np.where(rng.random(rows) < 0.7, rng.normal(-4, 0.6, rows), rng.uniform(-3, 2.5, rows))[:, None]
    truth = rng.random(rows) < 0.03 + 0.97 * expit(2 * score[:, 0] + 0.5)
    return Positives((truth & (rng.random(rows) < 0.55))[:, None]), truth, score


def test_dense_random_marks_are_not_taken_for_bias():
    losses = []
    for labels, truth, score in (
        clear_and_diffuse(seed, rows) for seed, rows in enumerate([5000, 9000, 20_000, 60_000])
    ):
        told, untold = (f1_score(truth, judged(labels, score, marking=one)[0]) for one in ("random", "unknown"))
        losses.append(told - untold)
    assert np.mean(losses) < 0.02


def test_a_step_that_fits_best_but_is_not_followed_withholds_feasible():
    labels, _, score = clear_and_diffuse(0, rows=20_000)
    rule = choose_rule(labels, score, Settings(), "f1")
    (finding,) = KINDS["pu"].scores.check_assumptions(rule.labels, rule.probability(score))
    assert isinstance(finding, StepInMarks) and finding.serious


def test_a_given_prior_pins_the_bias_down():
    labels, truth, score = ranked("geometric", 0, apart=2)
    _, open_ended = judged(labels, score)
    flagged, pinned = judged(labels, score, prior=truth.mean())
    assert pinned["f1"].high - pinned["f1"].low < 0.8 * (open_ended["f1"].high - open_ended["f1"].low)
    assert pinned["f1"].value == pytest.approx(f1_score(truth, flagged), abs=0.05)
    assert pinned["prior"].low == pytest.approx(truth.mean()) == pinned["prior"].high


def test_marks_that_have_not_arrived_are_not_taken_for_negatives():
    labels, truth, score = ranked("random", 0, rows=20_000)
    arrived = np.linspace(1, 0.05, labels.n_rows)
    so_far = labels.observed & (np.random.default_rng(1).random(labels.n_rows) < arrived)[:, None]
    late = replace(labels, observed=so_far, arrived=arrived)
    calibrated, _ = late.calibrate(score, Settings(marking="random"))
    assert calibrated.frequency == pytest.approx(0.25, abs=0.03)
    flagged, estimates = judged(late, score, marking="random")
    assert estimates["f1"].value == pytest.approx(f1_score(truth, flagged), abs=0.04)


def test_a_level_rate_that_is_low_may_hide_negatives():
    """One kind of row is a fifth positive and the rest hardly ever, which looks like a pure kind seldom marked."""
    rng = np.random.default_rng(0)
    risky = rng.random(12_000) < 0.35
    truth = rng.random(12_000) < np.where(risky, 0.2, 0.015)
    labels = Positives((truth & (rng.random(12_000) < 0.25))[:, None])
    _, estimates = judged(labels, rng.normal(3 * risky)[:, None], marking="random")
    assert estimates["precision"].low < 0.5 < 0.7 < estimates["precision"].value


@cache
def table(shape, n_outputs=1, apart=4.0):
    rng = np.random.default_rng(0)
    truth = rng.random((5000, n_outputs)) < PRIOR
    X = rng.normal(size=(5000, 5))
    X[:, :n_outputs] += apart * truth
    marked = np.column_stack([marks(truth[:, k], X[:, k], shape, rng) for k in range(n_outputs)])
    return pd.DataFrame(X[:2500]), marked[:2500].squeeze(), pd.DataFrame(X[2500:]), truth[2500:].squeeze()


@pytest.mark.parametrize(
    ("estimator", "n_outputs", "name"), [(PUClassifier, 1, "f1"), (LCForestClassifier, 3, "micro_f1")]
)
def test_by_default_the_subtle_positives_are_found_too(estimator, n_outputs, name):
    X, marked, X_new, truth = table("geometric", n_outputs)
    hedged = estimator().fit(X, marked)
    trusting = estimator(marking="random", preset="quick").fit(X, marked)
    average = "micro" if n_outputs > 1 else "binary"
    score, trusting_score = (f1_score(truth, model.predict(X_new), average=average) for model in (hedged, trusting))
    assert score > max(0.85, trusting_score + 0.05)
    assert hedged.estimates_[name].low - 0.02 < score < hedged.estimates_[name].high + 0.02
    assert "up to 15 times" in hedged.verdict_.text
    assert "at random" in trusting.verdict_.text


def test_the_published_method_predicts_the_same_whatever_is_said_of_the_marking():
    X, marked, X_new, _ = table("geometric")
    unknown, random = (
        PUClassifier(preset="published", rounds=20, marking=marking).fit(X, marked) for marking in ("unknown", "random")
    )
    np.testing.assert_array_equal(unknown.predict_proba(X_new), random.predict_proba(X_new))
    assert unknown.threshold_ == 0.5
    assert unknown.estimates_["prior"].high > 1.2 * random.estimates_["prior"].high


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("marking", MARKINGS)
@pytest.mark.parametrize("n_marked", [0, 1, 39, 40])
@pytest.mark.parametrize("spread", [0, 1, 1e4])
def test_any_scores_and_marks_give_a_rule(marking, n_marked, spread):
    labels = Positives((np.arange(40) < n_marked)[:, None])
    scores = spread * np.random.default_rng(0).normal(size=(40, 1))
    _, estimates = judged(labels, scores, marking=marking)
    assert all(0 <= one.low <= one.value <= one.high <= 1 for one in estimates.values())


def test_no_number_of_rows_makes_the_frequency_of_tags_certain():
    rng = np.random.default_rng(0)
    truth = rng.random((100_000, 2)) < PRIOR
    labels = Tags(truth & (rng.random(truth.shape) < 0.5))
    low, _, high = labels.infer_marking(rng.normal(4 * truth), "random").frequencies[0]
    assert (low < 0.45).all() and (high > 0.55).all()


def test_weakly_predictable_tags_that_are_missing_at_random_are_not_put_on_most_rows():
    frame, _ = make_table("lcforest", 1000, seed=8)  # each tag is on 15% of the rows
    X = frame.drop(columns=["label", "truth"])
    assert LCForestClassifier().fit(X, frame["label"]).predict(X).mean() < 0.4


def many_tags(share, apart):
    """Sixty tags, of which half were recorded at random, and their exact log-odds."""
    rng = np.random.default_rng(0)
    truth = rng.random((3000, 60)) < share
    scores = apart * (rng.normal(size=truth.shape) + apart * (truth - 0.5)) + np.log(share / (1 - share))
    return Tags(truth & (rng.random(truth.shape) < 0.5), classes=tuple(map(str, range(60)))), scores


def test_many_rare_tags_are_pooled_and_not_taken_for_heavy_bias():
    labels, scores = many_tags(0.01, apart=5)
    rule = choose_rule(labels, scores, Settings(), "micro_f1")
    assert len(np.unique(rule.calibration.slope)) <= 16
    assert rule.labels.frequency.mean() == pytest.approx(0.5, abs=0.08)
    assert not KINDS["lcforest"].scores.check_assumptions(rule.labels, rule.probability(scores))


def test_rare_tags_that_are_hard_to_predict_put_the_estimates_in_doubt():
    labels, scores = many_tags(0.01, apart=2)
    rule = choose_rule(labels, scores, Settings(), "micro_f1")
    [finding] = KINDS["lcforest"].scores.check_assumptions(rule.labels, rule.probability(scores))
    assert finding.check == "rare tags" and finding.serious
