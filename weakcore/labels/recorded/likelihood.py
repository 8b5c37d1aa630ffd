"""The likelihood of labels of which only some positives are recorded."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import ClassVar, Self

import numpy as np

from weakcore.labels.calibration import Calibration
from weakcore.labels.likelihood import IndicatorLabels
from weakcore.labels.recorded.mark_rate import bin_by_score, pool_outputs
from weakcore.labels.recorded.marking import Marking, infer_marking
from weakcore.labels.recorded.propensity import AT_RANDOM, Curve
from weakcore.labels.recorded.shoulder import find_shoulder
from weakcore.labels.targets import sigmoid, softplus
from weakcore.settings import Settings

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

        P(s = 1 | f) = e · p, with the propensity e = c · arrived
        q = 1 where s = 1, and (1 − e) · p / (1 − e · p) elsewhere.

    Here s is the mark (`observed`), f the raw score, p = sigmoid(f), and q the posterior of the true label.

    Learners follow this likelihood, in which every positive has the same chance c. Bias in the marking hardly changes
    how they rank the rows, so `calibrate` allows for it afterwards, over H curves of the propensity: see the
    module `propensity`.
    """

    frequencies: np.ndarray = field(default_factory=lambda: np.empty((1, 3, 0)))
    """(H, 3, K) the low end, value and high end of c, given each curve. Empty until it is given or estimated."""
    curve_table: np.ndarray = field(default_factory=lambda: np.array([AT_RANDOM]))
    """(H, 2) each curve's shape and ratio."""
    curve_chance: np.ndarray = field(default_factory=lambda: np.ones(1))
    """(H,) the posterior probability of each curve."""
    arrived: np.ndarray = field(default_factory=lambda: np.empty(0))
    """(n,) in (0, 1]: the chance that a row's mark, if it is to get one, has come yet. Left empty, all have."""

    row_fields: ClassVar = ("observed", "arrived")
    can_arrive_late: ClassVar = True

    def __post_init__(self) -> None:
        super().__post_init__()
        if not len(self.arrived):
            object.__setattr__(self, "arrived", np.ones(self.n_rows))

    @property
    def n_labels(self) -> int:
        return int(self.is_marked.sum())

    @property
    def recorded_share(self) -> np.ndarray:
        """(K,) the share of rows on which each label is recorded, once all marks have arrived."""
        return np.minimum(self.weight @ self.observed / (self.weight @ self.arrived), 1)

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
        """(K,) the c that gives the mean of the curves' priors. Until it is known, labels are taken as complete."""
        if not self.has_parameters:
            return np.ones(self.n_outputs)
        if not self.allows_bias:
            return self.frequencies[0, 1]
        # π = recorded share / c, so the mean of the priors takes the harmonic mean of c.
        by_curve = self.frequencies[:, 1]  # (H, K)
        positives_per_mark = np.average(1 / by_curve, axis=0, weights=self.curve_chance)
        return positives_per_mark.clip(min=1) ** -1

    @cached_property
    def propensity(self) -> np.ndarray:
        """e, which broadcasts to (n, K)."""
        return self.frequency if (self.arrived == 1).all() else self.frequency * self.arrived[:, None]

    @property
    def frequency_is_given(self) -> bool:
        """An estimate always has a range, and a given value has none."""
        return self.has_parameters and bool((self.frequencies[:, 0] == self.frequencies[:, 2]).all())

    @property
    def curves(self) -> list[Curve]:
        return [Curve(*row) for row in self.curve_table.tolist()]

    @property
    def allows_bias(self) -> bool:
        return len(self.curve_table) > 1

    def with_arrival(self, arrived: np.ndarray) -> Self:
        return replace(self, arrived=arrived)

    def with_frequency(self, frequency: np.ndarray | float) -> Self:
        frequencies = np.broadcast_to(frequency, (1, 3, self.n_outputs)).astype(float)
        return replace(self.without_parameters(), frequencies=frequencies)

    def without_parameters(self) -> Self:
        return replace(
            self, frequencies=np.empty((1, 3, 0)), curve_table=np.array([AT_RANDOM]), curve_chance=np.ones(1)
        )

    def fit_parameters(self, held_out: Self, scores: np.ndarray) -> Self:
        """The c that learners train with. They always take marks as random, and bias is left to `calibrate`."""
        return self if self.frequency_is_given else self._with_marking(held_out.infer_marking(scores, "random"))

    def calibrate(self, scores: np.ndarray, settings: Settings) -> tuple[Self, Calibration]:
        given = self.frequencies[0, 1] if self.frequency_is_given else None
        marking = self.infer_marking(scores, settings.marking, given)
        return self._with_marking(marking), marking.calibration

    def infer_marking(self, scores: np.ndarray, marking: str, given_frequency: np.ndarray | None = None) -> Marking:
        """What these rows' (n, K) held-out scores show of how they came to be marked."""
        pool = pool_outputs(self.observed)
        bins = bin_by_score(self.observed, scores, self.weight, self.arrived, pool)
        if given_frequency is not None:
            given_frequency = np.bincount(pool, given_frequency) / np.bincount(pool)
        # A forest's scores pile up at its floor, so their spread says nothing of tags.
        needs_hint = self.n_outputs == 1 and marking != "random"
        shoulder = find_shoulder(scores[:, 0], self.weight) if needs_hint else None
        return infer_marking(bins, marking, given_frequency, shoulder).for_outputs(pool)

    def _with_marking(self, marking: Marking) -> Self:
        frequencies = marking.frequencies
        if not self.frequency_is_given:
            lowest = np.clip(self.recorded_share / MOST_PRIOR, LEAST_FREQUENCY, 1)
            frequencies = frequencies.clip(lowest, 1)
            # Clipping may close the range, and `frequency_is_given` would then take the estimate for a given value.
            low, middle, high = frequencies.swapaxes(0, 1)
            under_high = np.nextafter(high, 0)
            low = np.minimum(low, under_high)
            frequencies = np.stack([low, middle, high], axis=1)
        return replace(self, frequencies=frequencies, curve_table=np.array(marking.curves), curve_chance=marking.chance)

    def supervised(self, values: np.ndarray) -> Self:
        return replace(self, observed=values, arrived=np.ones(self.n_rows)).with_frequency(1.0)

    # The likelihood

    def initial_scores(self) -> np.ndarray:
        half_a_row = 0.5 / self.weight.sum()
        return self.target.link(np.clip(self.prior, half_a_row, MOST_PRIOR))

    def _unrecorded(self, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """P(true, but not recorded) = (1 − e) · p, and P(not recorded) = 1 − e · p, which is kept above 0."""
        missed = (1 - self.propensity).astype(scores.dtype) * sigmoid(scores)
        return missed, missed + sigmoid(-scores) + 1e-30

    def loss(self, scores: np.ndarray) -> float:
        log_recorded = np.log(self.propensity) - softplus(-scores)
        _, unrecorded = self._unrecorded(scores)
        log_likelihood = np.where(self.observed, log_recorded, np.log(unrecorded))
        return float(-self.weight @ log_likelihood.sum(axis=1))

    def posterior(self, scores: np.ndarray) -> np.ndarray:
        missed, unrecorded = self._unrecorded(scores)
        return np.where(self.observed, 1, missed / unrecorded)

    def curvature(self, scores: np.ndarray) -> np.ndarray:
        """The Fisher information, w · e · p · (1 − p)² / (1 − e · p)."""
        _, unrecorded = self._unrecorded(scores)
        return self.supervised_curvature(scores) * self.propensity * sigmoid(-scores) / unrecorded

    def entropy_gradient(self, scores: np.ndarray) -> np.ndarray:
        """dH/df = −p · (1 − p) · f on unrecorded cells, which moves the boundary to where rows are sparse.

        After Grandvalet and Bengio (NeurIPS 2004).
        """
        probability = sigmoid(scores)
        strength = ENTROPY_PENALTY * self.propensity * self.weight[:, None] * ~self.observed
        return -strength.astype(scores.dtype) * probability * (1 - probability) * scores.clip(-DECIDED, DECIDED)
