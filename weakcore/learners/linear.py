"""A linear model on the weak likelihood: in the features themselves, or in a kernel's basis."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np
from scipy.optimize import minimize

from weakcore.labels.likelihood import WeakLabels
from weakcore.learners.basis import Basis, LinearModel
from weakcore.learners.learner import Learner, Stage
from weakcore.learners.problem import Problem, Stream
from weakcore.splits.splitter import Fold

PENALTIES = (2.0, 0.5, 0.12, 0.03, 0.008, 0.002)
"""The stages' values of λ, each about a quarter of the last."""
BIAS_PENALTY = 0.1
"""Keeps the bias finite for a class that a fold lacks."""
LEAST_CURVATURE = 1e-9
"""Lets the rows be averaged by their curvature even if none has any."""
CURVATURE_LEFT = 0.3
"""Curvature falls as a model grows sure of its rows, typically to this share of what it was at the start."""
LBFGS = {"maxfun": 20, "maxiter": 20, "ftol": 1e-4, "maxcor": 5}
"""The problem is preconditioned, so a few steps come near enough to its minimum."""


class Linear(Learner):
    """Minimises loss(f₀ + A·W + b) + λ·|W|² / 2 by L-BFGS, under ever lighter penalties λ.

    A, of shape (n, d), is the rows in the basis, and f₀ the initial scores. Each fit starts afresh: under a heavy
    penalty common classes swallow rare ones, and a warm start never recovers.

    A is turned to the principal axes of AᵀHA, where H is each row's curvature at f₀. The hessian is about diagonal
    there, so scaling each weight by its own curvature preconditions the search.
    """

    n_stages = len(PENALTIES)
    patience = 1

    def __init__(self, problem: Problem, basis: Basis, most_rows: int) -> None:
        super().__init__(problem)
        self.name = "linear model" if basis.landmarks is None else "kernel model"
        self.basis, self.initial_scores = basis, problem.labels.initial_scores()
        self.rows, self.labels = problem.subsample(np.arange(len(problem.X)), most_rows, problem.rng(Stream.LINEAR))
        curvature = self.labels.curvature(np.tile(self.initial_scores, (len(self.rows), 1))).mean(axis=1)
        curvature = (curvature + LEAST_CURVATURE).astype(np.float32)

        expanded = basis.expand(problem.X[self.rows])
        self.centre = curvature @ expanded / curvature.sum()
        expanded -= self.centre
        weighted = expanded * np.sqrt(curvature[:, None])
        problem.check_cancelled()
        eigenvalues, self.axes = np.linalg.eigh(weighted.T @ weighted)
        self.design = expanded @ self.axes
        self.weight_curvature, self.bias_curvature = CURVATURE_LEFT * eigenvalues.clip(0), curvature.sum()

    def train(self, fold: Fold) -> Iterator[Stage]:
        in_fold = np.flatnonzero(np.isin(self.rows, fold.train))
        design, labels = self.design[in_fold], self.labels.take(in_fold)
        held_out = self.basis.expand(self.problem.X[fold.held_out])

        def held_out_scores(model: LinearModel) -> np.ndarray:
            return held_out @ model.weights + model.bias

        for penalty in PENALTIES:
            coefficients = self._minimise(design, labels, penalty)
            weights = self.axes @ coefficients[:-1].astype(np.float32)
            bias = (coefficients[-1] + self.initial_scores - self.centre @ weights).astype(np.float32)
            make_model = partial(LinearModel, self.basis, weights, bias)
            yield Stage(partial(held_out_scores, make_model()), make_model)

    def merge(self, models: Sequence[LinearModel]) -> LinearModel:
        weights = np.mean([model.weights for model in models], axis=0)
        bias = np.mean([model.bias for model in models], axis=0)
        return LinearModel(self.basis, weights, bias)

    def _minimise(self, design: np.ndarray, labels: WeakLabels, penalty: float) -> np.ndarray:
        """(d + 1, K) W, with b as its last row."""
        shape = (design.shape[1] + 1, labels.n_outputs)
        penalties = np.r_[np.full(design.shape[1], penalty), BIAS_PENALTY][:, None]
        step_size = 1 / np.sqrt(np.r_[self.weight_curvature, self.bias_curvature][:, None] + penalties)

        def objective(steps: np.ndarray) -> tuple[float, np.ndarray]:
            self.problem.check_cancelled()
            coefficients = steps.reshape(shape) * step_size
            offset = (coefficients[-1] + self.initial_scores).astype(np.float32)
            scores = design @ coefficients[:-1].astype(np.float32) + offset
            gradient = labels.gradient(scores)
            loss = labels.loss(scores) + (penalties * coefficients**2).sum() / 2
            slope = np.vstack([design.T @ gradient, gradient.sum(axis=0)]) + penalties * coefficients
            return loss, (slope * step_size).ravel()

        found = minimize(objective, np.zeros(shape).ravel(), method="L-BFGS-B", jac=True, options=LBFGS)
        return found.x.reshape(shape) * step_size
