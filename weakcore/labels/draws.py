"""Bootstrap sums. Every score is written once, as a formula of sums, and so comes with its own resamples."""

from __future__ import annotations

import numpy as np
from scipy import sparse

BLOCKS = 400
Z90 = 1.645


class Draws:
    """Weighted sums over rows: entry 0 of each result is the sum itself, the others are `count` resamples of it.

    Rows of one group are resampled together. Groups are dealt into a few hundred blocks first, which leaves the
    variance as it is and makes a resample cost nothing next to one pass over the rows.
    """

    def __init__(self, weight: np.ndarray, groups: np.ndarray | None = None, count: int = 0, seed: int = 0) -> None:
        self.weight, self.count, self._seed = weight, count, seed
        self._blocks, self._times = weight[None], np.ones((1, 1))
        if count:
            n, rng = len(weight), np.random.default_rng(seed)
            groups = np.arange(n) if groups is None else np.unique(groups, return_inverse=True)[1]
            block = rng.permutation(groups.max() + 1)[groups] % BLOCKS
            blocks = block.max() + 1
            self._blocks = sparse.csc_array((weight, block, np.arange(n + 1)), shape=(blocks, n))
            self._times = np.vstack([np.ones(blocks), rng.multinomial(blocks, np.full(blocks, 1 / blocks), count)])

    def total(self, values: np.ndarray) -> np.ndarray:
        return self._times @ (self._blocks @ values)

    def mean(self, values: np.ndarray) -> np.ndarray:
        return ratio(self.total(values).T, self.total(np.ones(len(values)))).T

    def rate(self, hit: np.ndarray, among: np.ndarray) -> np.ndarray:
        """The share of hits. Resamples get half a row of doubt each way, so that 9 out of 9 is not a certainty."""
        hits, trials = self.total(hit * among), self.total(among)
        if not self.count:
            return ratio(hits, trials)
        doubt = np.random.default_rng(self._seed).gamma(0.5 / hits[0].size, size=(2, *hits.shape))
        doubt[:, 0] = 0
        return ratio(hits + doubt[0], trials + doubt.sum(0))

    def between(self, low: np.ndarray | float, value: np.ndarray | float, high: np.ndarray | float) -> np.ndarray:
        """Draws of a quantity that the labels can't pin down, whose 90% range is given."""
        z = np.zeros(self.count + 1)
        if self.count:
            z[1:] = np.random.default_rng(self._seed + 1).standard_normal(self.count) / Z90
        return value + np.multiply.outer(z.clip(max=0), value - low) + np.multiply.outer(z.clip(min=0), high - value)

    def auc(self, score: np.ndarray, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """The chance that a row of `first` outranks a row of `second`, resampled through each row's placement."""
        if not (first.any() and second.any()):
            return self.between(0.0, 0.5, 1.0)
        rank, either = np.zeros(len(score), int), first | second
        rank[either] = np.unique(score[either], return_inverse=True)[1]

        def share_below(rows: np.ndarray) -> np.ndarray:
            mass = np.bincount(rank, self.weight * rows)
            return ((mass.cumsum() - mass / 2) / mass.sum())[rank]

        ahead, behind = self.rate(share_below(second), first), self.rate(1 - share_below(first), second)
        return ahead + behind - ahead[0]


def ratio(top: np.ndarray, bottom: np.ndarray) -> np.ndarray:
    """top / bottom, and 0 for 0 / 0."""
    return top / np.maximum(bottom, 1e-12)


def possible_hits(hits: np.ndarray, flagged: np.ndarray, positive: np.ndarray) -> np.ndarray:
    """The estimated share of true positives, held to what the two margins allow."""
    return np.clip(hits, np.maximum(flagged + positive - 1, 0), np.minimum(flagged, positive))


def binary_scores(hits: np.ndarray, flagged: np.ndarray, positive: np.ndarray) -> dict[str, np.ndarray]:
    """Scores from three shares of all rows: flagged and positive, flagged, and positive."""
    return {
        "accuracy": 1 - flagged - positive + 2 * hits,
        "precision": ratio(hits, flagged),
        "recall": ratio(hits, positive),
        "f1": ratio(2 * hits, flagged + positive),
    }
