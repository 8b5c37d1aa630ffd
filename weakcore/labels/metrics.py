"""The scores of a classifier, as formulas of weighted sums over rows.

Every function returns one value for each resample of the rows, with the plain sample first. So a score is written
once, and its bootstrap distribution comes with it.
"""

from typing import NamedTuple, Protocol

import numpy as np

Draws = dict[str, np.ndarray]
"""Each metric's name, and its value on the sample followed by that on each resample."""


class Resampler(Protocol):
    """Weighted sums over rows. `evaluation.bootstrap.Bootstrap` documents them."""

    weight: np.ndarray

    def mean(self, values: np.ndarray) -> np.ndarray: ...

    def total(self, values: np.ndarray) -> np.ndarray: ...

    def rate(self, hit: np.ndarray, among: np.ndarray) -> np.ndarray: ...

    def between(self, low: np.ndarray | float, value: np.ndarray | float, high: np.ndarray | float) -> np.ndarray: ...

    def mixture(self, draws: np.ndarray, chance: np.ndarray) -> np.ndarray: ...


class Confusion(NamedTuple):
    """A confusion matrix, as three shares of all rows."""

    true_positives: np.ndarray
    flagged: np.ndarray
    positives: np.ndarray

    def clipped(self) -> Confusion:
        """With estimated true positives held to what the two margins allow (the Fréchet bounds)."""
        least = np.maximum(self.flagged + self.positives - 1, 0)
        most = np.minimum(self.flagged, self.positives)
        return self._replace(true_positives=np.clip(self.true_positives, least, most))

    def pooled(self) -> Confusion:
        """Over all tags together, from shares whose last axis is the tag."""
        return Confusion(*(share.mean(axis=-1) for share in self))


def ratio(top: np.ndarray, bottom: np.ndarray) -> np.ndarray:
    """top / bottom, and 0 for 0 / 0."""
    return top / np.maximum(bottom, 1e-12)


def binary_metrics(confusion: Confusion) -> Draws:
    true_positives, flagged, positives = confusion
    return {
        "accuracy": 1 - flagged - positives + 2 * true_positives,
        "precision": ratio(true_positives, flagged),
        "recall": ratio(true_positives, positives),
        "f1": ratio(2 * true_positives, flagged + positives),
    }


def multilabel_metrics(confusion: Confusion, present: np.ndarray) -> Draws:
    """From shares of shape (resamples, K). Macro F1 leaves out the tags that are not `present` on any row."""
    micro = binary_metrics(confusion.pooled())
    f1_by_tag = binary_metrics(confusion)["f1"]
    return {
        "micro_f1": micro["f1"],
        "macro_f1": (f1_by_tag[:, present] if present.any() else f1_by_tag).mean(axis=1),
        "precision": micro["precision"],
        "recall": micro["recall"],
        "hamming_loss": 1 - micro["accuracy"],
    }


def auc(score: np.ndarray, first: np.ndarray, second: np.ndarray, resampler: Resampler) -> np.ndarray:
    """P(a row of `first` outranks a row of `second`), with ties as half.

    A row's placement is the share of the other side that it beats. The AUC is either side's mean placement, and its
    sampling error is the sum of both sides' (DeLong, DeLong and Clarke-Pearson, 1988), so no resample is sorted again.
    """
    if not (first.any() and second.any()):
        return resampler.between(0.0, 0.5, 1.0)
    by_first = resampler.rate(share_below(score, resampler.weight * second), first)
    by_second = resampler.rate(1 - share_below(score, resampler.weight * first), second)
    return by_first + by_second - by_first[0]


def share_below(score: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """(n,) the share of the weight that is on lower scores than each row's, with ties as half."""
    rank = np.unique(score, return_inverse=True)[1]
    mass = np.bincount(rank, weight)
    return ((mass.cumsum() - mass / 2) / mass.sum())[rank]


def expected_auc(score: np.ndarray, positives: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """(resamples,) for (n,) scores. Of each row's (resamples, n) `weight`, the part `positives` is positive."""
    order = np.argsort(score, kind="stable")
    positives, negatives = positives[:, order], (weight - positives)[:, order]
    negatives_below = negatives.cumsum(axis=1) - negatives / 2
    return ratio((positives * negatives_below).sum(axis=1), positives.sum(axis=1) * negatives.sum(axis=1))


def binary_baseline(prior: float, metric: str) -> float:
    """The best score without features: F1 by flagging every row, accuracy by giving all the commoner label."""
    return float(max(prior, 1 - prior) if metric == "accuracy" else 2 * prior / (1 + prior))


def multilabel_baseline(priors: np.ndarray) -> float:
    """The best micro F1 without features, which comes of giving every row the commonest few tags."""
    true_positives = np.sort(priors)[::-1].cumsum()
    flagged = np.arange(1, len(priors) + 1)
    return float((2 * true_positives / (flagged + priors.sum())).max())
