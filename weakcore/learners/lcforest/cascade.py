"""Trained cascades. Each layer reads the features and what the layer before made of them."""

import numpy as np
from msgspec import Struct

from weakcore.labels.targets import MULTILABEL
from weakcore.learners.basis import LinearModel
from weakcore.learners.blend import weighted_sum
from weakcore.learners.forest import Forest
from weakcore.learners.lcforest.readout import Readout


class BlendedCascade(Struct, frozen=True, eq=False):
    """The cascade of `best` and `quick`. A layer's output is a rate, P(recorded | features), of shape (n, K):

        rate_l = weights[l] · (rate_{l−1}, its forests on the features and rate_{l−1}, its ridges on the features)

    The first layer has no earlier rate, and its first weight is 0. Each of `ridges` serves every layer, with K outputs
    for each, so that its basis is stored and worked out once.
    """

    forests: tuple[tuple[Forest, ...], ...]
    ridges: tuple[LinearModel, ...]
    weights: np.ndarray
    readout: Readout

    def scores(self, X: np.ndarray) -> np.ndarray:
        by_layer = [np.hsplit(ridge.scores(X), len(self.forests)) for ridge in self.ridges]
        rate = np.zeros((len(X), len(self.readout.frequency)), np.float32)
        for depth, (forests, weights) in enumerate(zip(self.forests, self.weights, strict=True)):
            inputs = np.hstack([X, rate], dtype=np.float32) if depth else X
            members = [forest.scores(inputs) for forest in forests] + [outputs[depth] for outputs in by_layer]
            rate = weighted_sum(weights, [rate, *members])
        return self.readout.scores(rate)


class VotingCascade(Struct, frozen=True, eq=False):
    """The published cascade, in which a layer reads the votes of each forest before it.

    Run files of versions 1 and 2 hold one for every preset. Only they have ridges and a readout.
    """

    layers: tuple[tuple[Forest, ...], ...]
    weights: np.ndarray
    """For every layer's forests, then the ridges."""
    ridges: tuple[LinearModel, ...] = ()
    readout: Readout | None = None
    """None if the weighted mean is the probability itself."""

    def scores(self, X: np.ndarray) -> np.ndarray:
        all_votes: list[np.ndarray] = []
        inputs = X
        for forests in self.layers:
            votes = [forest.scores(inputs) for forest in forests]
            inputs = np.hstack([X, *votes])
            all_votes += votes
        rate = weighted_sum(self.weights, all_votes + [ridge.scores(X) for ridge in self.ridges])
        return self.readout.scores(rate) if self.readout else MULTILABEL.link(rate)
