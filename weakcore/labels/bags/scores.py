"""Scores from bag labels."""

from __future__ import annotations

from typing import ClassVar

import numpy as np
from scipy.special import expit

from weakcore.findings import BagSizeTrend, Finding
from weakcore.labels.bags.likelihood import Bags, bag_scores
from weakcore.labels.metrics import Confusion, Draws, Resampler, auc, binary_metrics
from weakcore.labels.scores import Scores
from weakcore.labels.targets import TINY

BAGS_A_BAND, MOST_BANDS = 20, 20
"""Bags are compared within bands of like size, each large enough to have a mean label."""
LEAST_VARIANCE = 0.01
"""Added to each bag's, as a model that is sure of a bag can still be wrong about it."""
LEAST_TREND, TREND_Z = 0.05, 3.5
"""A trend with size counts if it moves a bag's chance this much, and by so many standard errors."""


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
        """Negative bags give the rows' false-positive rate e, and the mean posterior gives the prior π. So

        true positives = flagged − e · (1 − π).
        """
        scores = labels.target.link(probability.astype(float))
        posterior = labels.posterior(scores)[:, 0]
        # The mean posterior treats the model as right about how many positives a bag hides; allow for its being wrong.
        variance = posterior * (1 - posterior)
        doubt = np.average(variance, weights=labels.weight) / 4
        doubt += 3 * np.sqrt(labels.weight**2 @ variance) / labels.weight.sum()
        prior = (resampler.mean(posterior) + resampler.between(-doubt, 0.0, doubt)).clip(0, 1)
        flagged = resampler.mean(predicted[:, 0])
        false_positive_rate = resampler.rate(predicted[:, 0], ~labels.observed[:, 0])
        confusion = Confusion(flagged - false_positive_rate * (1 - prior), flagged, prior)
        return binary_metrics(confusion.clipped()) | bag_metrics(labels, bag_scores(scores, labels.bag), resampler)

    def null_strata(self, labels: Bags) -> np.ndarray:
        """Larger bags are rightly positive more often, so signal is looked for among bags of like size."""
        n_bands = int(np.clip(len(labels.sizes) // BAGS_A_BAND, 1, MOST_BANDS))
        edges = np.quantile(labels.sizes, np.arange(1, n_bands) / n_bands)
        return np.searchsorted(edges, labels.sizes)[labels.bag]

    def check_assumptions(self, labels: Bags, probability: np.ndarray) -> list[Finding]:
        """A score test of whether bag labels rise with log size as the rows' own probabilities say that they should."""
        chance = expit(bag_scores(labels.target.link(probability.astype(float)), labels.bag))
        weight = labels.bag_weight
        variance = chance * (1 - chance) + LEAST_VARIANCE
        log_size = np.log(labels.sizes)
        log_size -= np.average(log_size, weights=weight * variance)
        trend = (weight * log_size) @ (labels.bag_label - chance)
        large = abs(trend) > LEAST_TREND * (weight @ abs(log_size)) + TINY
        significant = abs(trend) > TREND_Z * np.sqrt((weight * log_size) ** 2 @ variance)
        if not (large and significant):
            return []
        text = (
            f"Large bags are positive {'more' if trend > 0 else 'less'} often than their rows imply. A bag's label may "
            "not simply mean that any one row is positive, so trust the bag scores more than the row scores."
        )
        return [BagSizeTrend(text, serious=True)]


def bag_metrics(labels: Bags, log_odds: np.ndarray, resampler: Resampler) -> Draws:
    """Exact scores of each bag's log-odds. The resampler sums over rows, so a bag is counted on its first."""
    first = np.zeros(labels.n_rows, bool)
    first[np.unique(labels.bag, return_index=True)[1]] = True
    score, positive = log_odds[labels.bag], labels.observed[:, 0]
    return {
        "bag_accuracy": resampler.rate((score > 0) == positive, first),
        "bag_auc": auc(score, first & positive, first & ~positive, resampler).clip(0, 1),
    }
