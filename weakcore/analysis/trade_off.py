"""What moving the threshold on the probability does to precision, recall and the number of rows flagged."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from weakcore.evaluation.intervals import DRAWS, Estimate, intervals
from weakcore.labels.draws import Draws
from weakcore.learners.folds import thin
from weakcore.runs.review import Review

GRID = np.linspace(0.02, 0.98, 25)
CURVE_CELLS = 30_000
SCORES = ("precision", "recall")


class TradeOff(NamedTuple):
    threshold: float
    precision: Estimate
    recall: Estimate


def trade_offs(review: Review, thresholds: np.ndarray, cells: float = np.inf) -> list[TradeOff]:
    """On the held-out rows, or a sample of about so many `cells` of them, and in the light of any spot check."""
    held, labels = review.fit.held, review.fit.held_labels
    rows, weight = thin(labels, int(np.clip(cells / labels.width, 1000, labels.n + 1000)), np.random.default_rng(0))
    labels, probability = labels.take(rows, weight), held.probability[rows]
    draws, found = Draws(weight, held.groups[rows], DRAWS), []
    for threshold in thresholds.tolist():
        scores = intervals(labels.trade_off(probability, threshold, draws), unseen=held.unseen)
        if review.counts:
            exact, sampled, weighted = review.weighed
            scores = review.revise(scores, exact.trade_off(sampled, threshold, weighted))
        found.append(TradeOff(threshold, *(scores[name] for name in SCORES)))
    return found


def trade_off(review: Review, threshold: float) -> TradeOff:
    """At the model's own threshold these are the run's own estimates."""
    if threshold == review.fit.model.threshold and set(SCORES) <= set(review.estimates):
        return TradeOff(threshold, *(review.estimates[name] for name in SCORES))
    return trade_offs(review, np.array([threshold]))[0]


def trade_off_curve(review: Review, highest: np.ndarray) -> list[TradeOff]:
    """As far as any row is still flagged. `highest` is each row's highest probability."""
    return trade_offs(review, GRID[highest.max() > GRID], CURVE_CELLS)
