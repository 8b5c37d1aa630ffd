"""Weights for several learners' held-out scores, chosen by the weak likelihood. With one learner, its calibration."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize

from weakcore.labels.likelihood import WeakLabels


class Mix(NamedTuple):
    weights: np.ndarray
    bias: np.ndarray
    loss: float

    def scores(self, members: Sequence[np.ndarray]) -> np.ndarray:
        return sum((w * scores for w, scores in zip(self.weights.tolist(), members, strict=True)), self.bias)

    def shift(self, labels: WeakLabels) -> float:
        """The part of the bias that all classes share, given the labels that the mix was fitted to."""
        return float((self.bias - labels.initial_scores() * (1 - self.weights.sum())).mean())


def mix(labels: WeakLabels, members: Sequence[np.ndarray], near: Mix | None = None) -> Mix:
    """Weights are never negative, and are drawn toward an even mix while labels are few. The search starts `near`."""
    start = labels.initial_scores()
    F = np.stack([(scores - start).ravel() for scores in members]).astype(np.float32)
    even, lightest = 1 / len(F), labels.min_weight
    pull = 4.0 * lightest * (len(F) > 1) + 0.1 * lightest
    scale = max(labels.n_labels, 1) * lightest

    def objective(w: np.ndarray) -> tuple[float, np.ndarray]:
        scores = (w[:-1].astype(np.float32) @ F).reshape((labels.n_rows, labels.n_outputs)) + (start + w[-1]).astype(
            np.float32
        )
        gradient, away = labels.gradient(scores).ravel(), w[:-1] - even
        slope = np.r_[F @ gradient + pull * away, gradient.sum() + 0.1 * lightest * w[-1]]
        return (labels.loss(scores) + (pull * away @ away + 0.1 * lightest * w[-1] ** 2) / 2) / scale, slope / scale

    bounds = [(0, 50)] * len(F) + [(-20, 20)]
    first = np.r_[near.weights, near.shift(labels)] if near else np.r_[np.full(len(F), even), 0]
    found = minimize(objective, first, jac=True, bounds=bounds, options={"ftol": 1e-6, "maxfun": 40})
    weights = found.x[:-1]
    return Mix(weights, start * (1 - weights.sum()) + found.x[-1], found.fun * scale)
