"""Scores from bag labels."""

from typing import ClassVar

import numpy as np
from scipy.special import expit

from weakcore.findings import BagSizeTrend, Finding, LargeBags, WholeBagsDiffer
from weakcore.labels.bags.likelihood import Bags, bag_scores
from weakcore.labels.bags.spread import is_flat_within_bags
from weakcore.labels.metrics import Confusion, Draws, Resampler, auc, binary_metrics, ratio
from weakcore.labels.scores import Scores
from weakcore.labels.targets import TINY

BAGS_A_BAND, MOST_BANDS = 20, 20
"""Bags are compared within bands of like size, each large enough to have a mean label."""
LEAST_VARIANCE = 0.01
"""Added to each bag's, as a model that is sure of a bag can still be wrong about it."""
LEAST_TREND, TREND_Z = 0.05, 3.5
"""A trend with size counts if it moves a bag's chance this much, and by so many standard errors."""
LARGE_BAG = 500
"""From this many rows, a table of ordinary length has too few bags to find one positive row in each."""


class BagsScores(Scores[Bags]):
    metrics: ClassVar = {
        "accuracy": "Row accuracy",
        "f1": "Row F1",
        "precision": "Row precision",
        "recall": "Row recall",
        "bag_accuracy": "Bag accuracy",
        "bag_auc": "Bag AUC",
    }
    headline = "f1"
    min_labels = 10  # of each label, so 20 bags in all

    def estimate(self, labels: Bags, probability: np.ndarray, predicted: np.ndarray, resampler: Resampler) -> Draws:
        scores = labels.target.link(probability.astype(float))
        row_metrics = _confounded_row_metrics if labels.confounded[0] else _row_metrics
        rows = row_metrics(labels, _belief(labels, scores), predicted[:, 0], resampler)
        return rows | bag_metrics(labels, bag_scores(scores, labels.bag, labels.clustering), resampler)

    def priors(self, labels: Bags, probability: np.ndarray) -> np.ndarray:
        if labels.witness_share.size:
            return labels.witness_share[1] * np.average(labels.observed, axis=0, weights=labels.weight)
        belief = _belief(labels, labels.target.link(probability.astype(float)))
        return np.array([np.average(belief, weights=labels.weight)])

    def null_strata(self, labels: Bags) -> np.ndarray:
        """Larger bags are rightly positive more often, so signal is looked for among bags of like size."""
        n_bands = int(np.clip(len(labels.sizes) // BAGS_A_BAND, 1, MOST_BANDS))
        edges = np.quantile(labels.sizes, np.arange(1, n_bands) / n_bands)
        return np.searchsorted(edges, labels.sizes)[labels.bag]

    def check_assumptions(self, labels: Bags, probability: np.ndarray) -> list[Finding]:
        scores = labels.target.link(probability.astype(float))
        return [*_confounding(labels, scores), *_size_trend(labels, scores), *_large_bags(labels)]


def _one_row_each(labels: Bags) -> np.ndarray:
    """(n,) the belief if each positive bag has one positive row, and any of its rows is as likely as another."""
    return labels.observed[:, 0] / labels.sizes[labels.bag]


def _rows_look_alike(labels: Bags, scores: np.ndarray) -> bool:
    return (
        bool(labels.confounded[0])
        and not labels.shift
        and is_flat_within_bags(scores[:, 0], labels.bag, labels.observed[:, 0])
    )


def _belief(labels: Bags, scores: np.ndarray) -> np.ndarray:
    """(n,) the posterior; or, where the scores know bags but not rows, no more than the labels say."""
    return _one_row_each(labels) if _rows_look_alike(labels, scores) else labels.posterior(scores)[:, 0]


def _row_metrics(labels: Bags, belief: np.ndarray, predicted: np.ndarray, resampler: Resampler) -> Draws:
    """Negative bags give the rows' false-positive rate e. With π the share of positive rows,

    true positives = flagged − e · (1 − π).

    π is the mean belief, which follows the resampled bags, scaled to a witness share drawn from its range.
    """
    in_positive_bag = labels.observed[:, 0]
    prior = resampler.mean(belief)
    if labels.witness_share.size:
        believed_share = ratio(prior[0], np.average(in_positive_bag, weights=labels.weight))
        prior = (prior * ratio(resampler.between(*labels.witness_share), believed_share)).clip(0, 1)
    flagged = resampler.mean(predicted)
    false_positive_rate = resampler.rate(predicted, ~in_positive_bag)
    return binary_metrics(Confusion(flagged - false_positive_rate * (1 - prior), flagged, prior).clipped())


def _confounded_row_metrics(labels: Bags, belief: np.ndarray, predicted: np.ndarray, resampler: Resampler) -> Draws:
    """Where whole bags differ, negative bags don't give the false-positive rate in positive ones.

    The value then rests on the belief alone, and the range spans three cases: one row of each positive bag is
    positive, whatever its score; all of them are; or negative rows are alike in all bags after all.
    """

    def metrics_if(positive: np.ndarray) -> Draws:
        shares = (resampler.mean(values) for values in (positive * predicted, predicted, positive))
        return binary_metrics(Confusion(*shares))

    believed = metrics_if(belief)
    cases = [
        metrics_if(_one_row_each(labels)),
        metrics_if(labels.observed[:, 0]),
        _row_metrics(labels, belief, predicted, resampler),
    ]
    draws = {}
    for name, drawn in believed.items():
        gaps = [0, *(case[name][0] - drawn[0] for case in cases)]
        draws[name] = drawn + resampler.between(min(gaps), 0.0, max(gaps))
    return draws


def _confounding(labels: Bags, scores: np.ndarray) -> list[Finding]:
    if not labels.confounded[0]:
        return []
    if _rows_look_alike(labels, scores):
        cause = (
            "Bags can be told apart, but rows can't: the rows of a bag all get about the same score, as when the "
            "signal is in a column that is constant within bags. Use the bag scores. To find rows, add columns that "
            "vary within a bag."
        )
    else:
        cause = (
            "Positive bags differ from negative ones as wholes, and not only in their positive rows. The labels can't "
            "show whether one row of such a bag is positive or all are, so the row scores span both; the bag scores "
            "are not affected. The true labels of some rows would settle it."
        )
    return [WholeBagsDiffer(cause, serious=True)]


def _size_trend(labels: Bags, scores: np.ndarray) -> list[Finding]:
    """A score test of whether bag labels rise with log size as the rows' own probabilities say that they should.

    Where positives cluster, a rate that varies between bags can give any rise, or none. Only a fall is then a fault.
    """
    if labels.shift:
        chance = np.full(len(labels.sizes), np.average(labels.bag_label, weights=labels.bag_weight))
    else:
        chance = expit(bag_scores(scores, labels.bag))
    weight = labels.bag_weight
    variance = chance * (1 - chance) + LEAST_VARIANCE
    log_size = np.log(labels.sizes)
    log_size -= np.average(log_size, weights=weight * variance)
    trend = (weight * log_size) @ (labels.bag_label - chance)
    large = abs(trend) > LEAST_TREND * (weight @ abs(log_size)) + TINY
    significant = abs(trend) > TREND_Z * np.sqrt((weight * log_size) ** 2 @ variance)
    if not (large and significant) or (labels.shift and trend > 0):
        return []
    text = (
        f"Large bags are positive {'more' if trend > 0 else 'less'} often than their rows imply. A bag's label may "
        "not simply mean that any one row is positive, so trust the bag scores more than the row scores."
    )
    return [BagSizeTrend(text, serious=True)]


def _large_bags(labels: Bags) -> list[Finding]:
    size = labels.sizes[labels.bag_label].mean() if labels.bag_label.any() else 0
    if size < LARGE_BAG or labels.shift:
        return []
    text = (
        f"A positive bag has about {size:,.0f} rows, and its label says only that one of them is positive. That is "
        "very little to learn rows from, so a real pattern may be missed. Label smaller bags, or leave out rows that "
        "can't be positive."
    )
    return [LargeBags(text)]


def bag_metrics(labels: Bags, log_odds: np.ndarray, resampler: Resampler) -> Draws:
    """Exact scores of each bag's log-odds. The resampler sums over rows, so a bag is counted on its first."""
    first = np.zeros(labels.n_rows, bool)
    first[np.unique(labels.bag, return_index=True)[1]] = True
    score, positive = log_odds[labels.bag], labels.observed[:, 0]
    return {
        "bag_accuracy": resampler.rate((score > 0) == positive, first),
        "bag_auc": auc(score, first & positive, first & ~positive, resampler).clip(0, 1),
    }
