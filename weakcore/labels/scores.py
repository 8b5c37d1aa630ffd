"""How a model is scored without true labels."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import ClassVar, Generic, NamedTuple, TypeVar

import numpy as np

from weakcore.findings import Finding
from weakcore.labels.likelihood import WeakLabels
from weakcore.labels.metrics import Draws, Resampler

Labels = TypeVar("Labels", bound=WeakLabels)


class Bias(NamedTuple):
    """One strength of bias in how the labels came about."""

    ratio: float
    """How much likelier the most obvious positives were to be labelled than the subtlest."""
    chance: float
    labels: WeakLabels
    """The labels, supposing that ratio."""


class Scores(ABC, Generic[Labels]):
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
