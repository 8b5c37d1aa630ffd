"""The likelihood of candidate sets."""

from dataclasses import dataclass, field, replace
from typing import ClassVar, Self

import numpy as np

from weakcore.labels.likelihood import IndicatorLabels
from weakcore.labels.targets import MULTICLASS, Target

OUTSIDE = np.float32(-1e4)
"""A score that no class outside the set recovers from."""
NEARLY_SINGLE = 1.2
"""With fewer candidates a row than this, most labels are exact."""


@dataclass(frozen=True, eq=False)
class Candidates(IndicatorLabels):
    """`observed` marks each row's set S. After Feng and others (NeurIPS 2020), with a tilt t that is 0 there:

    loss = −Σ_i w_i · log Σ_{k∈S_i} p_ik · e^t_k
    q_k ∝ p_k · e^t_k inside S, and 0 outside.
    """

    tilt: np.ndarray = field(default_factory=lambda: np.zeros(1, np.float32))
    """(K,) t: added to each class's score inside the set. Zero if wrong classes join at random."""

    @classmethod
    def from_sets(cls, sets: np.ndarray, classes: tuple[str, ...]) -> Self:
        """An empty set means any class."""
        return cls(sets | ~sets.any(axis=1, keepdims=True), classes=classes)

    names_candidates: ClassVar = True

    @property
    def target(self) -> Target:
        return MULTICLASS

    @property
    def set_sizes(self) -> np.ndarray:
        return self.observed.sum(axis=1)

    @property
    def n_labels(self) -> int:
        """The sets that rule out some class."""
        return int((~self.observed.all(axis=1)).sum())

    @property
    def is_ambiguous(self) -> bool:
        return bool(self.set_sizes.mean() > NEARLY_SINGLE)

    @property
    def knowable_share(self) -> float:
        """One candidate of each row, the true one."""
        return float(self.weight.sum() / (self.weight @ self.set_sizes))

    def initial_scores(self) -> np.ndarray:
        """Each class's share if every row were split evenly among its candidates, with Laplace smoothing."""
        counts = (self.weight / self.set_sizes.clip(1)) @ self.observed
        return self.target.link((counts + 1) / (self.weight.sum() + self.n_outputs))

    def loss(self, scores: np.ndarray) -> float:
        inside = self.target.probability(scores) * self.observed
        set_probability = inside @ np.broadcast_to(np.exp(self.tilt), self.n_outputs)
        return float(-self.weight @ np.log(set_probability + 1e-30))

    def posterior(self, scores: np.ndarray) -> np.ndarray:
        inside_scores = np.where(self.observed, scores + self.tilt, OUTSIDE)
        return self.target.probability(inside_scores) * self.observed

    def for_training(self) -> Self:
        """Left alone, a common class swallows the rare ones that it keeps company with.

        So inside a set, each class's probability is divided by the square root of its share of the candidates.
        """
        log_share = self.initial_scores()
        return replace(self, tilt=((log_share.mean() - log_share) / 2).astype(np.float32))
