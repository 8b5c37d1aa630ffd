"""Ridge regression, which has a closed form for what each group of rows would get had it been left out."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from weakcore.labels.likelihood import WeakLabels
from weakcore.learners.basis import Basis, LinearModel

JUDGED_CELLS = 500_000
"""So many label cells are enough to choose a few numbers by."""


class Ridge:
    penalties: tuple[float, ...] = (30, 10, 3, 1, 0.3, 0.1, 0.03)

    def __init__(
        self, basis: Basis, X: np.ndarray, labels: WeakLabels, groups: np.ndarray, check_cancelled: Callable[[], None]
    ) -> None:
        self.basis, self.groups, self.weight = basis, groups, (labels.weight / labels.min_weight).astype(np.float32)
        self.centre, self.directions, self.energy, self.turned = basis.axes(X, self.weight, check_cancelled)
        self.root = np.sqrt(self.weight)[:, None]
        self.turned *= self.root
        self.shrinks = (1 / (self.energy[:, None] + self.penalties)).astype(np.float32)
        self.free = (1 - self.turned**2 @ self.shrinks - self.root**2 / self.weight.sum()).clip(1e-3)
        self.check_cancelled = check_cancelled

    def fit(self, Y: np.ndarray) -> tuple[LinearModel, np.ndarray]:
        """The model, and its left-out predictions, under the penalty at which those are best."""
        A, mean = self.turned, np.average(Y, 0, self.weight).astype(np.float32)
        target = (Y - mean) * self.root
        shrinks, free, moments, errors = self.shrinks, self.free, A.T @ target, []
        some = slice(None, None, target.size // JUDGED_CELLS + 1)
        for k in range(len(self.penalties)):
            self.check_cancelled()
            errors.append((((target[some] - A[some] @ (moments * shrinks[:, [k]])) / free[some, k, None]) ** 2).sum())
        best = int(np.argmin(errors))
        weights = moments * shrinks[:, [best]]
        residual = target - A @ weights
        left_out = residual / free[:, [best]]
        shared = np.flatnonzero(np.bincount(self.groups)[self.groups] > 1)
        order = shared[np.argsort(self.groups[shared], kind="stable")]
        for rows in np.split(order, np.flatnonzero(np.diff(self.groups[order])) + 1):
            self.check_cancelled()
            left_out[rows] = self._without(rows, residual[rows], shrinks[:, best])
        slopes = self.directions @ weights
        return LinearModel(self.basis, slopes, mean - self.centre @ slopes), Y - left_out / self.root

    def _without(self, rows: np.ndarray, residual: np.ndarray, shrink: np.ndarray) -> np.ndarray:
        """(I − UUᵀ)⁻¹ · residual, where UUᵀ is these rows' block of the hat matrix, solved on U's shorter side."""
        U = np.c_[self.turned[rows] * np.sqrt(shrink), self.root[rows] / np.sqrt(self.weight.sum())].astype(float)
        if len(rows) <= U.shape[1]:
            return np.linalg.solve(1.0001 * np.eye(len(rows)) - U @ U.T, residual)
        return residual + U @ np.linalg.solve(1.0001 * np.eye(U.shape[1]) - U.T @ U, U.T @ residual)
