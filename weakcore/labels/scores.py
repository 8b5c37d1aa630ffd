"""How a model is scored without true labels."""

from abc import ABC, abstractmethod
from typing import ClassVar, NamedTuple

import numpy as np

from weakcore.findings import Finding
from weakcore.labels.likelihood import WeakLabels
from weakcore.labels.metrics import Draws, Resampler
from weakcore.labels.odds import shift_to_match, shifted_mean

POSTERIOR_ODDS = (0.75, 4)
"""The range reaches further up: wrong weak labels make a model too modest, and a posterior that trusts them more so."""
LOW_END = 0.05
"""Of a 90% interval."""


class Bias(NamedTuple):
    """One strength of bias in how the labels came about."""

    ratio: float
    """How much likelier the most obvious positives were to be labelled than the subtlest."""
    chance: float
    labels: WeakLabels
    """The labels, supposing that ratio."""


class Scores[Labels: WeakLabels](ABC):
    """Every method takes held-out rows: their weak labels, and (n, K) probabilities from models that never saw them."""

    metrics: ClassVar[dict[str, str]]
    """The name and plain title of each estimated score."""
    headline: ClassVar[str]
    """The score that the verdict answers to, unless the user chooses another."""
    min_labels: ClassVar[int] = 20
    """With fewer, a good model can't be told from a lucky one: a rate on 20 trials is known only to about ±0.2."""

    @abstractmethod
    def estimate(self, labels: Labels, probability: np.ndarray, predicted: np.ndarray, resampler: Resampler) -> Draws:
        """Each of `metrics`, for the (n, K) bool predictions."""

    def precision_recall(
        self, labels: Labels, probability: np.ndarray, threshold: float, resampler: Resampler
    ) -> Draws:
        """If only predictions above the threshold are acted on."""
        draws = self.estimate(labels, probability, labels.target.decide(probability, threshold), resampler)
        return {name: draws[name].clip(0, 1) for name in ("precision", "recall")}

    def finds_precision(
        self, labels: Labels, probability: np.ndarray, listed: np.ndarray, resampler: Resampler
    ) -> np.ndarray:
        """Draws of the share of the (n, K) `listed` cells that are true. They are the surest of `Kind.finds`.

        By default it is their mean posterior, in a range that allows for three faults:

        - Their odds may be off by the factors `POSTERIOR_ODDS`.
        - Weak labels that speak against a find may mean nothing, which leaves the probability without them.
        - The model may be sure and wrong. If its predictions are right less often than it believes, by the low end of
          their estimated precision, the finds may fall short by the same share.
        """
        weight = np.broadcast_to(labels.weight[:, None], listed.shape)
        posterior = labels.posterior(labels.target.link(probability))[listed]
        without_labels = np.average(probability[listed], weights=weight[listed])
        doubted = max(float(shift_to_match(posterior, without_labels, weight[listed])), 0)
        low, high = np.log(POSTERIOR_ODDS)
        mean_posterior = shifted_mean(posterior, resampler.between(low, 0.0, high + doubted), weight[listed])

        cut = labels.target.cut_in_force(0.5)
        if not (flagged := labels.target.decide(probability, cut)).any():
            return mean_posterior
        least_precision = np.quantile(self.precision_recall(labels, probability, cut, resampler)["precision"], LOW_END)
        believed_precision = np.average(probability[flagged], weights=weight[flagged])
        return mean_posterior * resampler.between(min(least_precision / believed_precision, 1), 1.0, 1.0).clip(0)

    def priors(self, labels: Labels, probability: np.ndarray) -> np.ndarray:
        """(K,) each output's share of the rows: by default, the mean posterior."""
        return np.average(labels.posterior(labels.target.link(probability)), axis=0, weights=labels.weight)

    def biases(self, labels: Labels) -> list[Bias]:
        """The biases that `estimate` spans, weakest first. Its draws must then include the "prior"."""
        return []

    def null_strata(self, labels: Labels) -> np.ndarray:
        """(n,) codes of rows whose labels a guess without features could not tell apart."""
        return np.zeros(labels.n_rows, int)

    def check_assumptions(self, labels: Labels, probability: np.ndarray) -> list[Finding]:
        """Signs that the assumptions behind `estimate` don't hold."""
        return []
