"""Ridge regression on a basis, cross-validated over given folds.

With A the design matrix of a fold's training rows and W their weights, the coefficients are

    β = (AᵀWA + λI)⁻¹ AᵀW Y.

The matrix to invert doesn't depend on Y. It is factorised once for each fold, after which any targets are cheap to fit.
"""

from collections.abc import Callable, Sequence
from functools import cache

import numpy as np
from scipy import linalg
from sklearn.utils import gen_batches
from sklearn.utils.extmath import randomized_svd

from weakcore.learners.basis import Basis, LinearModel
from weakcore.splits.splitter import Fold

PENALTIES = (30, 10, 3, 1, 0.3, 0.1, 0.03)
"""The choices of λ. Rows of either basis have a length of about 1, so these suit any table."""
INTERCEPT = 10
"""The value of the design's constant column. It is large, so that the penalty on its coefficient is negligible."""
MOST_COLUMNS = 1500
"""A factorisation's time grows with the cube of the width, so a wider basis is cut to its principal components."""
ROUNDING = 1e-5
"""Each diagonal entry grows by this share, so that rounding in float32 can't make equal columns singular."""
BATCH_ROWS = 4000
"""Bounds the working memory, and the time between looks at whether to cancel."""


class Design:
    """The rows of a table in a basis: centred, with a constant column, and scaled by the root of their weights."""

    def __init__(self, basis: Basis, X: np.ndarray, weight: np.ndarray, check_cancelled: Callable[[], None]) -> None:
        self.basis, self.check_cancelled = basis, check_cancelled
        self.projection = _projection(basis, X)
        width = X.shape[1] if self.projection is None else self.projection.shape[1]
        self.matrix = np.full((len(X), width + 1), INTERCEPT, np.float32)
        for rows in gen_batches(len(X), BATCH_ROWS):
            check_cancelled()
            expanded = basis.expand(X[rows])
            self.matrix[rows, :-1] = expanded if self.projection is None else expanded @ self.projection
        self.centre = self.matrix[:, :-1].mean(axis=0, dtype=float).astype(np.float32)
        self.matrix[:, :-1] -= self.centre
        self.root_weight = np.sqrt(weight, dtype=np.float32)[:, None]
        self.matrix *= self.root_weight
        self._whole_gram = self._gram(np.arange(len(X)))

    def grams(self, folds: Sequence[Fold]) -> list[np.ndarray]:
        """AᵀWA of each fold's training rows: that of all rows, less that of the few which the fold leaves out."""
        rows = np.arange(len(self.matrix))
        in_some_fold = np.unique(np.concatenate([fold.train for fold in folds]))
        shared = self._whole_gram - self._gram(np.setdiff1d(rows, in_some_fold))
        return [(shared - self._gram(np.setdiff1d(in_some_fold, fold.train))).astype(np.float32) for fold in folds]

    def model(self, coefficients: np.ndarray) -> LinearModel:
        """The model that predicts, for any row, what these coefficients do for the design's."""
        slopes = coefficients[:-1]
        bias = INTERCEPT * coefficients[-1] - self.centre @ slopes
        return LinearModel(self.basis, slopes if self.projection is None else self.projection @ slopes, bias)

    def _gram(self, rows: np.ndarray) -> np.ndarray:
        gram = np.zeros((self.matrix.shape[1],) * 2)
        for start in range(0, len(rows), BATCH_ROWS):
            self.check_cancelled()
            batch = self.matrix[rows[start : start + BATCH_ROWS]]
            gram += batch.T @ batch
        return gram


def _projection(basis: Basis, X: np.ndarray) -> np.ndarray | None:
    """From the basis to the design's columns, if they differ."""
    if basis.landmarks is not None:
        return basis.whitening()
    if X.shape[1] <= MOST_COLUMNS:
        return None
    _, _, components = randomized_svd(basis.expand(X), MOST_COLUMNS, n_iter=0, random_state=0)
    return components.T


class CrossFittedRidge:
    """A ridge regression for each fold, under one penalty."""

    def __init__(
        self, design: Design, folds: Sequence[Fold], penalty: float, grams: Sequence[np.ndarray] | None = None
    ) -> None:
        self.design, self.folds = design, folds
        self._factors = []
        for gram in grams or design.grams(folds):
            design.check_cancelled()
            penalised = gram + np.diag(penalty + ROUNDING * gram.diagonal())
            self._factors.append(linalg.cho_factor(penalised, overwrite_a=True, check_finite=False))

    def fit(self, Y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The mean of the folds' coefficients, and (n, K) each row's mean prediction by the folds that hold it out."""
        matrix, root_weight = self.design.matrix, self.design.root_weight
        self.design.check_cancelled()
        # All folds go through the design in one product, which is far quicker than one each.
        training_targets = np.zeros((len(Y), len(self.folds), Y.shape[1]), np.float32)
        for k, fold in enumerate(self.folds):
            training_targets[fold.train, k] = Y[fold.train] * root_weight[fold.train]
        moments = np.hsplit(matrix.T @ training_targets.reshape(len(Y), -1), len(self.folds))
        coefficients = [
            linalg.cho_solve(*pair, check_finite=False) for pair in zip(self._factors, moments, strict=True)
        ]
        predictions = np.hsplit(matrix @ np.hstack(coefficients) / root_weight, len(self.folds))

        total, n_predictions = np.zeros(Y.shape, np.float32), np.zeros((len(Y), 1), np.float32)
        for fold, predicted in zip(self.folds, predictions, strict=True):
            total[fold.held_out] += predicted[fold.held_out]
            n_predictions[fold.held_out] += 1
        return np.mean(coefficients, axis=0), total / n_predictions.clip(1)


def choose_penalty(design: Design, folds: Sequence[Fold], Y: np.ndarray) -> float:
    """The penalty with the least held-out squared error, found by walking downhill from the middle of `PENALTIES`."""
    grams = design.grams(folds)
    held_out = np.unique(np.concatenate([fold.held_out for fold in folds]))

    @cache
    def error(choice: int) -> float:
        if not 0 <= choice < len(PENALTIES):
            return np.inf
        _, predicted = CrossFittedRidge(design, folds, PENALTIES[choice], grams).fit(Y)
        residual = (predicted - Y) * design.root_weight
        return float(np.square(residual[held_out]).sum(dtype=float))

    best = len(PENALTIES) // 2
    for direction in (-1, 1):
        while error(best + direction) < error(best):
            best += direction
    return PENALTIES[best]
