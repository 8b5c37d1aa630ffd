"""Scores from votes that may be wrong."""

from typing import ClassVar

import numpy as np

from weakcore.findings import Finding, RestsOnRules
from weakcore.labels.metrics import Draws, Resampler, ratio
from weakcore.labels.noisy.likelihood import Votes
from weakcore.labels.scores import Scores

LEAST_SHARED = 0.2
"""Even sources that never conflict may be wrong together, on up to this share of the rows."""
LIKELY_SHARED = 0.2
"""The estimate itself takes this part of the most that may be shared."""
OVERRATED = 0.2
"""Sources may be rated too kindly, by chance or because they all find the same rows easy, and the model then gets the
blame for some of their errors. The high end allows for that, by this part of the most that may be shared."""
LEAST_RELIABILITY = 0.05
"""Accuracy divides by ρ, which must stay away from 0."""
ECHO, MOST_COVERED = 0.8, 0.8
"""A model echoes the rules if over this share of the rows to which it gives some class had a vote for that class. That
means nothing where rules vote on more than the second share of all rows."""


class VotesScores(Scores[Votes]):
    metrics: ClassVar = {"accuracy": "Accuracy", "agreement": "Agreement"}
    headline = "accuracy"
    min_labels = 30  # a vote says less than a true label does

    def estimate(self, labels: Votes, probability: np.ndarray, predicted: np.ndarray, resampler: Resampler) -> Draws:
        with_majority = np.asarray((labels.naive_labels & predicted).any(axis=1))
        return {
            "accuracy": _accuracy(labels, predicted, np.ones(labels.n_rows, bool), resampler),
            "agreement": resampler.rate(with_majority, labels.is_marked),
        }

    def precision_recall(self, labels: Votes, probability: np.ndarray, threshold: float, resampler: Resampler) -> Draws:
        """A row gets no class unless one is above the threshold. Precision is the accuracy on the other rows."""
        sure = probability.max(axis=1) > threshold
        precision = _accuracy(labels, labels.target.decide(probability), sure, resampler) * sure.any()
        return {"precision": precision, "recall": precision * resampler.mean(sure)}

    def check_assumptions(self, labels: Votes, probability: np.ndarray) -> list[Finding]:
        """Rules are made of the columns. A model that learns them back agrees with them, and finds nothing more."""
        if not labels.are_from_rules or np.average(labels.is_marked, weights=labels.weight) > MOST_COVERED:
            return []
        predicted = labels.target.decide(probability)
        voted = labels.naive_labels & labels.is_marked[:, None]
        share_voted = ratio(labels.weight @ (predicted & voted), labels.weight @ predicted)
        if share_voted.max() <= ECHO:
            return []
        text = (
            f"Of the rows that the model calls {labels.classes[share_voted.argmax()]!r}, {share_voted.max():.0%} "
            "had a vote for it already. It may only have learned the rules back, and then misses all that they miss. "
            "Check some rows, or enter them as rules, whose words are hidden from the model."
        )
        return [RestsOnRules(text, serious=True)]

    def null_strata(self, labels: Votes) -> np.ndarray:
        """Rows without votes have no label to track, unless silence is how a class is named."""
        return (labels.is_marked | labels.is_unnamed.any()).astype(int)


def _accuracy(labels: Votes, predicted: np.ndarray, among: np.ndarray, resampler: Resampler) -> np.ndarray:
    """Draws of the accuracy on some rows, in two steps.

    Errors that the model doesn't share hide some of its right answers. On a row of class k, the votes' posterior u
    averages ρ·[k] + (1 − ρ)·ū, where ρ is the share of a true label's variance that u has. So ū + (u − ū) / ρ is an
    unbiased stand-in for the true label, as in Natarajan and others (NeurIPS 2013).

    Errors that it does share, because it has learned them, look like right answers, and no vote can show them. On a
    share s of the rows, the model is taken to be no better than a random class; `_most_shared` bounds s.
    """
    belief = labels.vote_posterior
    mean_belief = np.average(belief, axis=0, weights=labels.weight)
    reliability = _reliability(belief, labels.weight)
    by_chance = resampler.rate(predicted @ mean_belief, among)
    believed = resampler.rate((belief * predicted).sum(axis=1), among)
    if_independent = by_chance + (believed - by_chance) / reliability
    if_independent = (if_independent - max(if_independent[0] - 1, 0)).clip(0, 1)

    most = _most_shared(labels)
    shared = resampler.between(-OVERRATED * most, LIKELY_SHARED * most, most).clip(max=1)
    return if_independent - shared * np.maximum(if_independent - 1 / labels.n_outputs, 0)


def _reliability(belief: np.ndarray, weight: np.ndarray) -> float:
    """ρ = Σ_k var(u_k) / Σ_k ū_k·(1 − ū_k): 1 for true labels, and 0 for votes that say nothing."""
    mean = np.average(belief, axis=0, weights=weight)
    variance = np.average((belief - mean) ** 2, axis=0, weights=weight)
    return max(float(ratio(variance.sum(), mean @ (1 - mean))), LEAST_RELIABILITY)


def _most_shared(labels: Votes) -> float:
    """Sources may be wrong together as often as their votes leave the class open, and `LEAST_SHARED` beyond that.

    Rows without votes count as open as far as the votes come from rules: the rows that rules miss are unlike those
    that they find, while people are given rows at random.
    """
    weight = labels.weight * np.where(labels.is_marked, 1, labels.rule_share + 1e-9)
    settled = np.sqrt(_reliability(labels.vote_posterior, weight))
    return float(1 - (1 - LEAST_SHARED) * settled)
