"""The likelihood of labels of which only some positives are recorded."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
from scipy.special import expit

from weakcore.labels.likelihood import IndicatorLabels
from weakcore.labels.recorded.frequency import estimate_frequency
from weakcore.labels.targets import softplus

MOST_PRIOR = 0.99
"""At a prior of 1 there would be no negatives, and the scores would be infinite."""
LEAST_FREQUENCY = 1e-4
"""Keeps 1 / c finite for a tag that no row has."""
ENTROPY_PENALTY = 0.2
"""The strength of the penalty on indecision, relative to the likelihood. It was tuned on PU benchmarks."""
DECIDED = 3
"""Beyond this score, 95% sure, a row is pushed no harder."""


@dataclass(frozen=True, eq=False)
class Recorded(IndicatorLabels):
    """With the label frequency c_k = P(recorded | true) (Elkan and Noto, KDD 2008), for each output k:

    P(s = 1 | f) = c · p
    q = 1 where s = 1, and (1 − c) · p / (1 − c · p) elsewhere.
    """

    frequencies: np.ndarray = field(default_factory=lambda: np.empty((3, 0)))
    """(3, K) the low end, value and high end of c. Empty until it is given or estimated."""

    @property
    def n_labels(self) -> int:
        return int(self.is_marked.sum())

    @property
    def recorded_share(self) -> np.ndarray:
        """(K,) the share of rows on which each label is recorded."""
        return self.weight @ self.observed / self.weight.sum()

    @property
    def prior(self) -> np.ndarray:
        """(K,) π: the share of rows that truly have each label."""
        return np.minimum(self.recorded_share / self.frequency, 1)

    @property
    def is_ambiguous(self) -> bool:
        nearly_complete = self.frequency_is_given and self.frequency.min() > 0.9
        return not nearly_complete

    # The label frequency

    @property
    def has_parameters(self) -> bool:
        return bool(self.frequencies.size)

    @property
    def frequency(self) -> np.ndarray:
        """(K,) c. Until it is known, the labels are taken to be complete."""
        return self.frequencies[1] if self.has_parameters else np.ones(self.n_outputs)

    @property
    def frequency_is_given(self) -> bool:
        """An estimate always has a range, and a given value has none."""
        return self.has_parameters and bool((self.frequencies[0] == self.frequencies[2]).all())

    def with_frequency(self, frequency: np.ndarray | float) -> Self:
        return replace(self, frequencies=np.broadcast_to(frequency, (3, self.n_outputs)).astype(float))

    def without_parameters(self) -> Self:
        return replace(self, frequencies=np.empty((3, 0)))

    def fit_parameters(self, held_out: Self, scores: np.ndarray) -> Self:
        if self.frequency_is_given:
            return self
        lowest = np.clip(self.recorded_share / MOST_PRIOR, LEAST_FREQUENCY, 1)
        low, value, high = np.clip(held_out.estimate_frequencies(scores), lowest, 1)
        low = np.minimum(low, np.nextafter(high, 0))
        return replace(self, frequencies=np.array([low, value, high]))

    def estimate_frequencies(self, scores: np.ndarray) -> np.ndarray:
        """(3, K) c and its range, as these rows' held-out scores show it."""
        return estimate_frequency(self.observed, scores, self.weight)

    def supervised(self, values: np.ndarray) -> Self:
        return replace(self, observed=values).with_frequency(1.0)

    # The likelihood

    def initial_scores(self) -> np.ndarray:
        half_a_row = 0.5 / self.weight.sum()
        return self.target.link(np.clip(self.prior, half_a_row, MOST_PRIOR))

    def _unrecorded(self, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """P(true, but not recorded) = (1 − c) · p, and P(not recorded) = 1 − c · p, which is kept above 0."""
        missed = (1 - self.frequency).astype(scores.dtype) * expit(scores)
        return missed, missed + expit(-scores) + 1e-30

    def loss(self, scores: np.ndarray) -> float:
        log_recorded = np.log(self.frequency) - softplus(-scores)
        _, unrecorded = self._unrecorded(scores)
        log_likelihood = np.where(self.observed, log_recorded, np.log(unrecorded))
        return float(-self.weight @ log_likelihood.sum(axis=1))

    def posterior(self, scores: np.ndarray) -> np.ndarray:
        missed, unrecorded = self._unrecorded(scores)
        return np.where(self.observed, 1, missed / unrecorded)

    def curvature(self, scores: np.ndarray) -> np.ndarray:
        """The Fisher information, w · c · p · (1 − p)² / (1 − c · p)."""
        _, unrecorded = self._unrecorded(scores)
        return self.supervised_curvature(scores) * self.frequency * expit(-scores) / unrecorded

    def entropy_gradient(self, scores: np.ndarray) -> np.ndarray:
        """dH/df = −p · (1 − p) · f on unrecorded cells, which moves the boundary to where rows are sparse.

        After Grandvalet and Bengio (NeurIPS 2004).
        """
        probability = expit(scores)
        strength = ENTROPY_PENALTY * self.frequency * self.weight[:, None] * ~self.observed
        return -strength.astype(scores.dtype) * probability * (1 - probability) * scores.clip(-DECIDED, DECIDED)
