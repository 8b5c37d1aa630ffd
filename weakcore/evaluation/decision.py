"""The decision rule: how a learner's scores become probabilities, and where those are cut."""

from typing import NamedTuple

import numpy as np
from scipy.special import logit

from weakcore.labels.calibration import UNCHANGED, Calibration
from weakcore.labels.likelihood import WeakLabels
from weakcore.settings import Settings
from weakcore.splits.splitter import each_fold_and_the_rest

F1_METRICS = ("f1", "micro_f1")
DIGITS = 2
"""The threshold is rounded, so that the number that the user reads, or types back, is the very one in use."""
MOST_ITERATIONS = 20
"""The search for the threshold converges as Newton's method does, usually in under five."""


class DecisionRule(NamedTuple):
    calibration: Calibration
    threshold: float
    labels: WeakLabels
    """The held-out labels that it was chosen on, with all that their scores show of how they came about."""

    def probability(self, scores: np.ndarray) -> np.ndarray:
        return self.labels.target.probability(self.calibration.apply(scores.astype(float)))


def choose_rule(labels: WeakLabels, scores: np.ndarray, settings: Settings, headline: str) -> DecisionRule:
    """From held-out rows' weak labels and their (m, K) scores."""
    labels, calibration = labels.calibrate(scores, settings)
    probability = labels.target.probability(calibration.apply(scores))
    threshold = best_threshold(probability, labels.weight, headline)
    return DecisionRule(calibration, threshold, labels)


def published_rule(labels: WeakLabels, ranking: np.ndarray, threshold: float, settings: Settings) -> DecisionRule:
    """A published method keeps its own probabilities and cut. Only its estimates use what the `ranking` shows."""
    labels, _ = labels.calibrate(ranking, settings)
    return DecisionRule(UNCHANGED, threshold, labels)


def best_threshold(probability: np.ndarray, weight: np.ndarray, metric: str) -> float:
    """The cut on (m, K) calibrated probabilities with the best expected score.

    For accuracy that is 1/2. The expected F1 at a cut t is F(t) = 2 · Σ_{p > t} p / (#{p > t} + Σ p). A further row
    raises it if its p is over F / 2, so the best cut is the fixed point of t = F(t) / 2.
    """
    if metric not in F1_METRICS:
        return 0.5
    positives = (weight @ probability).sum()
    threshold = 0.0
    for _ in range(MOST_ITERATIONS):
        flagged = probability > threshold
        true_positives = (weight @ (probability * flagged)).sum()
        half_f1 = true_positives / max((weight @ flagged).sum() + positives, np.finfo(float).tiny)
        last, threshold = threshold, round(float(half_f1), DIGITS)
        if threshold == last:
            break
    return max(threshold, 10.0**-DIGITS)  # a cut at 0 would have no finite logit


def cross_fitted_probability(
    rule: DecisionRule, scores: np.ndarray, fold: np.ndarray, settings: Settings, headline: str
) -> np.ndarray:
    """(m, K) each fold's probabilities under the rule that the other folds would choose. `fold` has shape (m,).

    They are shifted so that that rule's cut falls on the final one. So the final threshold flags just the rows that
    a rule flags which never saw their labels.
    """
    labels = rule.labels
    calibrated = rule.calibration.apply(scores.astype(float))
    for _, test, train in each_fold_and_the_rest(fold):
        fold_rule = choose_rule(labels.take(train), scores[train], settings, headline)
        shift = logit(rule.threshold) - logit(fold_rule.threshold)
        calibrated[test] = fold_rule.calibration.apply(scores[test]) + shift
    return labels.target.probability(calibrated)
