"""A penalised linear model on sparse terms, fitted by conjugate gradients.

It has up to millions of weights. SciPy's L-BFGS works in float64 and takes one step length for all outputs, and needs
several times as long to get as far.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from weakcore.features.vocabulary import Terms
from weakcore.labels.likelihood import WeakLabels

BIAS_STEP = 0.02
"""Beside a weight's. The bias is on every row, so it has about fifty times the curvature of the terms' main axis."""
MOST_MOVE = 4
"""No step moves a score further. A weak likelihood's curvature says little about what lies beyond."""
MOST_HALVINGS = 6
TINY = 1e-20


class Slope(NamedTuple):
    """Of the objective, by the (d, K) weights and by the (K,) bias. Also a direction in which they move."""

    weights: np.ndarray
    bias: np.ndarray

    def dot(self, other: Slope) -> np.ndarray:
        return _dot(self.weights, other.weights) + self.bias * other.bias


class Descent:
    """Minimises loss((A − Ā)·W + b) + Σ W² / (2·V), for a prior variance V that may change from call to call.

    A is (n, d), and Ā its mean row. V preconditions the search. Each output has a direction and a step of its own, as
    rare and common tags are far apart in curvature.
    """

    def __init__(self, terms: Terms, labels: WeakLabels, n_steps: int, check_cancelled: Callable[[], None]) -> None:
        self.terms, self.labels, self.n_steps, self.check_cancelled = terms, labels, n_steps, check_cancelled
        self.row_share = (labels.weight / labels.weight.sum()).astype(np.float32)
        self.mean_row = terms.transposed_times(self.row_share[:, None])[:, 0]
        self.weights = np.zeros((terms.n_terms, labels.n_outputs), np.float32)
        self.bias = labels.initial_scores().astype(np.float32)
        self.scores = np.tile(self.bias, (labels.n_rows, 1))
        self.loss = labels.loss(self.scores)

    @property
    def intercept(self) -> np.ndarray:
        """(K,) the bias for rows that are not centred."""
        return self.bias - self.mean_row @ self.weights

    def minimise(self, variance: np.ndarray) -> None:
        """`variance` is (d, K) or (1, K). The directions are Polak and Ribière's, and the steps Newton's."""
        precision, bias_variance = 1 / variance, BIAS_STEP * variance.mean(axis=0)
        direction = last_scaled = Slope(np.zeros_like(self.weights), np.zeros_like(self.bias))
        last_size = np.full_like(self.bias, np.inf)
        for _ in range(self.n_steps):
            self.check_cancelled()
            gradient = self.labels.gradient(self.scores)
            by_bias = gradient.sum(axis=0)
            by_weights = self.terms.transposed_times(gradient) - np.outer(self.mean_row, by_bias)
            slope = Slope(by_weights + self.weights * precision, by_bias)
            scaled = Slope(slope.weights * variance, slope.bias * bias_variance)

            size = slope.dot(scaled)
            momentum = ((size - slope.dot(last_scaled)) / (last_size + TINY)).clip(0)
            direction = Slope(momentum * direction.weights - scaled.weights, momentum * direction.bias - scaled.bias)
            last_scaled, last_size = scaled, size
            if not self._step(direction, gradient, precision):
                return

    def _step(self, direction: Slope, gradient: np.ndarray, precision: np.ndarray) -> bool:
        """Move along the direction, and say whether that lowered the objective."""
        change = self.terms.times(direction.weights) - self.mean_row @ direction.weights + direction.bias
        curvature = self.labels.curvature(self.scores).astype(np.float32)
        pull = direction.weights * precision
        penalty_slope, penalty_curvature = _dot(pull, self.weights), _dot(pull, direction.weights)
        step = -(_dot(change, gradient) + penalty_slope) / (_dot(change, change * curvature) + penalty_curvature + TINY)
        step = step / np.maximum(abs(step * change).max(axis=0) / MOST_MOVE, 1)

        for _ in range(MOST_HALVINGS):
            scores = self.scores + step * change
            loss = self.labels.loss(scores)
            if loss + step @ penalty_slope + step**2 @ penalty_curvature / 2 < self.loss:
                self.weights, self.bias = self.weights + step * direction.weights, self.bias + step * direction.bias
                self.scores, self.loss = scores, loss
                return True
            step = step / 2
        return False


def _dot(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """(K,) column by column."""
    return np.einsum("ik,ik->k", first, second)
