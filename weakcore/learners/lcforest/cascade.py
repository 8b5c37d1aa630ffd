"""A trained LCForest: layers of forests, each reading the features and the votes of the layer before."""

from __future__ import annotations

import numpy as np
from msgspec import Struct

from weakcore.labels.recorded.likelihood import Recorded
from weakcore.labels.targets import MULTILABEL
from weakcore.learners.basis import LinearModel
from weakcore.learners.blend import Mix, mix
from weakcore.learners.forest import Forest
from weakcore.learners.ridge import JUDGED_CELLS


class Readout(Struct, frozen=True, eq=False):
    """From a mean of recorded tags to the log-odds of the true tag."""

    frequency: np.ndarray
    weights: np.ndarray
    bias: np.ndarray

    @staticmethod
    def inputs(labels_start: np.ndarray | float, rate: np.ndarray, frequency: np.ndarray) -> list[np.ndarray]:
        """Roughly the log-odds of rate / c, and how far each row is from having any likely tag."""
        chance = rate.clip(0) / frequency
        lonely = -np.log(chance.max(1, keepdims=True).clip(0.05, 1)) * (rate.shape[1] > 1)
        return [np.log(chance + 0.005) + 2 * chance, lonely + np.zeros_like(chance) + labels_start]

    @classmethod
    def fit(cls, labels: Recorded, rate: np.ndarray) -> Readout:
        rows = np.arange(0, len(rate), rate.size // JUDGED_CELLS + 1)
        some = labels.take(rows)
        found = mix(some, cls.inputs(some.initial_scores(), rate[rows], labels.frequency))
        return cls(
            labels.frequency, found.weights, found.shift(some) + (1 - found.weights[0]) * labels.initial_scores()
        )

    def scores(self, rate: np.ndarray) -> np.ndarray:
        return Mix(self.weights, self.bias, 0).scores(self.inputs(0.0, rate, self.frequency))


class Cascade(Struct, frozen=True, eq=False, tag="cascade"):
    layers: tuple[tuple[Forest, ...], ...]
    ridges: tuple[LinearModel, ...]
    weights: np.ndarray
    """For every layer's forests, then the ridges."""
    readout: Readout | None
    """None if the weighted mean is the probability itself."""

    def scores(self, X: np.ndarray) -> np.ndarray:
        outputs: list[np.ndarray] = []
        inputs = X
        for forests in self.layers:
            votes = [forest.scores(inputs) for forest in forests]
            inputs, outputs = np.hstack([X, *votes]), outputs + votes
        rate = Mix(self.weights, np.zeros(1), 0).scores(outputs + [ridge.scores(X) for ridge in self.ridges])
        return self.readout.scores(rate) if self.readout else MULTILABEL.link(rate)
