"""From a regression's estimate of how often a tag is recorded to the log-odds that it is true."""

from typing import Self

import numpy as np
from msgspec import Struct

from weakcore.labels.recorded.likelihood import Recorded
from weakcore.learners.blend import mix

MOST_CELLS = 500_000
"""So many label cells are enough to fit three numbers by."""
LEAST_CHANCE = 0.005
"""Keeps the logarithm finite where a regression says 0."""
GAIN, POWER = 3.0, 2
"""The log-odds climb steeply as a chance nears 1. With a flatter curve, the label frequency is read too high."""
LEAST_TOP_CHANCE = 0.05
"""Limits what a row without any likely tag can gain."""


class Readout(Struct, frozen=True, eq=False):
    """With u_k = rate_k / c_k, the rough chance that tag k is true, its score is

        weights[0] · (log(u_k + 0.005) + gain · u_k^power) − weights[1] · log(max_j u_j) + bias_k.

    The first term follows the log-odds of u, but stays finite where a regression passes 1. The second lifts the tags
    of a row that has no likely one, since most rows have some tag. `frequency`, which is c, and `bias` have shape (K,).
    """

    frequency: np.ndarray
    weights: np.ndarray
    bias: np.ndarray
    gain: float = GAIN
    power: int = POWER

    @classmethod
    def fit(cls, labels: Recorded, rate: np.ndarray) -> Self:
        """By the likelihood of held-out rows' recorded tags, given their (n, K) rates."""
        rows = np.arange(0, len(rate), rate.size // MOST_CELLS + 1)
        sample = labels.take(rows)
        log_odds, lift = _terms(rate[rows], labels.frequency, GAIN, POWER)
        # A mix measures each member from the initial scores, so adding them makes the lift count from 0.
        found = mix(sample, [log_odds, lift + sample.initial_scores()])
        bias = found.shift(sample) + (1 - found.weights[0]) * labels.initial_scores()
        return cls(labels.frequency, found.weights, bias)

    def scores(self, rate: np.ndarray) -> np.ndarray:
        log_odds, lift = _terms(rate, self.frequency, self.gain, self.power)
        return self.bias + self.weights[0] * log_odds + self.weights[1] * lift


def _terms(rate: np.ndarray, frequency: np.ndarray, gain: float, power: int) -> tuple[np.ndarray, np.ndarray]:
    """The stand-in for the log-odds, of shape (n, K), and the lift, of shape (n, 1). A single tag gets no lift."""
    chance = rate.clip(0) / frequency
    log_odds = np.log(chance + LEAST_CHANCE) + gain * chance**power
    top_chance = chance.max(axis=1, keepdims=True).clip(LEAST_TOP_CHANCE, 1)
    return log_odds, -np.log(top_chance) * (rate.shape[1] > 1)
