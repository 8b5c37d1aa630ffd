"""What PU and incomplete tags share: each true positive is recorded with some frequency, and nothing else ever is."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
from scipy.special import expit

from weakcore.labels.base import TINY, Finding, WeakLabels, softplus
from weakcore.labels.draws import Draws, possible_hits
from weakcore.labels.frequency import estimate_frequency


@dataclass(frozen=True, eq=False)
class Recorded(WeakLabels):
    frequencies: np.ndarray = field(default_factory=lambda: np.empty((3, 0)))
    """3 x K: the low end, value and high end of c = P(recorded | true). Empty until given or estimated."""

    @property
    def settled(self) -> bool:
        return bool(self.frequencies.size)

    @property
    def frequency(self) -> np.ndarray:
        return self.frequencies[1] if self.settled else np.ones(self.width)

    @property
    def stated(self) -> bool:
        """The frequency was given, not estimated. An estimate always has a range."""
        return self.settled and bool((self.frequencies[0] == self.frequencies[2]).all())

    @property
    def share(self) -> np.ndarray:
        """The share of rows on which each label is recorded."""
        return self.weight @ self.face / self.weight.sum()

    @property
    def prior(self) -> np.ndarray:
        return np.minimum(self.share / self.frequency, 1)

    def with_frequency(self, frequency: np.ndarray | float) -> Self:
        return replace(self, frequencies=np.broadcast_to(frequency, (3, self.width)).astype(float))

    def exact(self, values: np.ndarray) -> Self:
        return replace(self, face=values).with_frequency(1.0)

    def settle(self, held: Self, scores: np.ndarray) -> Self:
        if self.stated:
            return self
        found = np.clip(held.read_frequencies(scores), np.maximum(self.share / 0.99, 1e-4).clip(max=1), 1)
        found[0] = np.minimum(found[0], found[2] * (1 - 1e-9))
        return replace(self, frequencies=found)

    def start(self) -> np.ndarray:
        return self.link(np.clip(self.prior, 0.5 / self.weight.sum(), 0.99))

    def _unrecorded(self, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The chances of being a positive that was missed, and of not being recorded at all."""
        missed = (1 - self.frequency).astype(scores.dtype) * expit(scores)
        return missed, missed + expit(-scores) + 1e-30

    def loss(self, scores: np.ndarray) -> float:
        recorded = np.log(self.frequency) - softplus(-scores)
        return float(-self.weight @ np.where(self.face, recorded, np.log(self._unrecorded(scores)[1])).sum(1))

    def posterior(self, scores: np.ndarray) -> np.ndarray:
        missed, unrecorded = self._unrecorded(scores)
        return np.where(self.face, 1, missed / unrecorded)

    def curvature(self, scores: np.ndarray) -> np.ndarray:
        """The Fisher information, with which boosting converges much sooner than with p(1 - p)."""
        return super().curvature(scores) * self.frequency * expit(-scores) / self._unrecorded(scores)[1]

    def sharpening(self, scores: np.ndarray) -> np.ndarray:
        """The entropy of the unrecorded rows, which moves the boundary to where rows are sparse."""
        p, strength = expit(scores), 0.2 * self.frequency * self.weight[:, None] * ~self.face
        return -strength.astype(scores.dtype) * p * (1 - p) * scores.clip(-3, 3)

    def margins(self, predicted: np.ndarray, draws: Draws) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Draws x K shares of all rows: flagged and positive, flagged, and positive."""
        recorded, flagged = draws.mean(self.face), draws.mean(predicted)
        frequency = np.exp(draws.between(*np.log(self.frequencies))).clip(max=1)
        positive = np.minimum((recorded[:1] if self.stated else recorded) / frequency, 1)
        if (self.frequencies == 1).all():
            positive = recorded
        recall = draws.rate(predicted, self.face)
        # A few flagged rows that happen to be recorded must not pass for precision: lean on guessing until there are
        # more.
        lean = (1 / frequency - 1) / self.weight.sum() / self.width
        precision = (positive * recall + positive * lean) / np.maximum(flagged + lean, TINY**2)
        return possible_hits(precision * flagged, flagged, positive), flagged, positive

    def leads(self, belief: np.ndarray) -> np.ndarray:
        return ~self.face

    def fewer(self, share: float, rng: np.random.Generator) -> Self:
        face = self.face & (rng.random(self.face.shape, np.float32) < share)
        return replace(self, face=face).with_frequency(self.frequency * share)

    @property
    def ambiguous(self) -> bool:
        return not (self.stated and self.frequency.min() > 0.9)

    def contradiction(self, probability: np.ndarray, claim: str) -> list[Finding]:
        """Whether the held-out rows speak against the frequency that follows from the user's `claim`."""
        if not self.stated or not self.face.any():
            return []
        recorded = self.share + 1e-12
        found = self.read_frequencies(self.link(probability))
        stated, (low, value, high) = recorded.sum() / self.prior.sum(), recorded.sum() / (recorded / found).sum(1)
        if stated < 0.88 * low:
            why = "too high, or some kinds of row were marked more often than others"
        elif stated > 1.2 * high:
            why = "too low, unless no kind of row is surely positive"
        else:
            return []
        text = (
            f"{claim} means that {stated:.0%} of true positives are marked, but among the rows that look most surely "
            f"positive {value:.0%} are. It is {why}. Check it, or leave it out to have it estimated."
        )
        return [Finding("contradicted prior", text, serious=True)]

    def read_frequencies(self, scores: np.ndarray) -> np.ndarray:
        return estimate_frequency(self.face, scores, self.weight)

    @property
    def evidence(self) -> int:
        return int(self.face.any(1).sum())
