"""A linear model on the weak likelihood."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np
from scipy.optimize import minimize

from weakcore.learners.basis import Basis, LinearModel
from weakcore.learners.learner import Learner, Stage
from weakcore.learners.problem import Problem
from weakcore.splits.splitter import Fold


class Linear(Learner):
    """The penalised likelihood by L-BFGS, under ever lighter penalties.

    Each fit starts afresh: under a heavy penalty common classes swallow rare ones, and a warm start never recovers.
    """

    name = "linear model"
    penalties = (2.0, 0.5, 0.12, 0.03, 0.008, 0.002)
    patience = 1

    def __init__(self, problem: Problem, basis: Basis, rows: int, steps: int) -> None:
        super().__init__(problem)
        self.basis, self.steps, self.stages = basis, steps, len(self.penalties)
        self.rows, self.labels = problem.subsample(np.arange(len(problem.X)), rows, problem.rng(2))
        self.start = problem.labels.initial_scores()
        curvature = self.labels.curvature(np.tile(self.start, (len(self.rows), 1))).mean(1) + 1e-9
        self.centre, self.directions, self.energy, self.turned = basis.axes(
            problem.X[self.rows], curvature, problem.check_cancelled
        )
        self.bias_energy = curvature.sum()

    def train(self, fold: Fold) -> Iterator[Stage]:
        inside = np.flatnonzero(np.isin(self.rows, fold.train))
        A, labels = self.turned[inside], self.labels.take(inside)
        held = self.basis.expand(self.problem.X[fold.held_out])
        shape = (A.shape[1] + 1, labels.n_outputs)

        def objective(scaled: np.ndarray, penalty: float, scale: np.ndarray) -> tuple[float, np.ndarray]:
            self.problem.check_cancelled()
            w = scaled.reshape(shape) * scale
            scores = A @ w[:-1].astype(np.float32) + (w[-1] + self.start).astype(np.float32)
            gradient = labels.gradient(scores)
            slope = np.vstack([A.T @ gradient + penalty * w[:-1], gradient.sum(0) + w[-1] * 0.1])
            return labels.loss(scores) + (penalty * (w[:-1] ** 2).sum() + 0.1 * (w[-1] ** 2).sum()) / 2, (
                slope * scale
            ).ravel()

        for penalty in self.penalties:
            scale = 1 / np.sqrt(np.r_[self.energy * 0.3 + penalty, self.bias_energy + 0.1])[:, None]
            options = {"maxfun": self.steps, "maxiter": self.steps, "ftol": 1e-4, "maxcor": 5}
            found = minimize(
                objective, np.zeros(shape).ravel(), (penalty, scale), "L-BFGS-B", jac=True, options=options
            )
            weights = found.x.reshape(shape) * scale
            slopes = self.directions @ weights[:-1].astype(np.float32)
            bias = (weights[-1] + self.start - self.centre @ slopes).astype(np.float32)
            yield Stage(lambda w=slopes, b=bias: held @ w + b, partial(LinearModel, self.basis, slopes, bias))  # type: ignore[misc]

    def merge(self, models: Sequence[LinearModel]) -> LinearModel:
        return LinearModel(self.basis, np.mean([m.weights for m in models], 0), np.mean([m.bias for m in models], 0))
