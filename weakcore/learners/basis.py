"""Linear models on a fixed basis: the scaled features themselves, or their likeness to some landmark rows."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple, Self

import numpy as np
from msgspec import Struct
from scipy import linalg
from sklearn.utils import gen_batches

from weakcore.learners.scaling import Scaler


class Axes(NamedTuple):
    """Directions in a basis along which both the weighted rows and the penalty are uncorrelated."""

    centre: np.ndarray
    directions: np.ndarray
    energy: np.ndarray
    turned: np.ndarray
    """The rows, measured along them."""


class Basis(Struct, frozen=True, eq=False):
    scaler: Scaler
    landmarks: np.ndarray | None = None
    sharpness: float = 1.0

    @classmethod
    def kernel(cls, scaler: Scaler, X: np.ndarray, count: int, rng: np.random.Generator) -> Self:
        rows = rng.choice(len(X), min(count, len(X)), replace=False)
        return cls(scaler, scaler.transform(X[rows]))

    def expand(self, X: np.ndarray) -> np.ndarray:
        Z = self.scaler.transform(X)
        return Z / np.float32(np.sqrt(Z.shape[1])) if self.landmarks is None else self._likeness(Z, self.landmarks)

    def _likeness(self, Z: np.ndarray, landmarks: np.ndarray) -> np.ndarray:
        gamma = np.float32(self.sharpness / Z.shape[1])
        out = Z @ (2 * gamma * landmarks.T)
        out -= gamma * np.einsum("ij,ij->i", Z, Z)[:, None]
        out -= gamma * np.einsum("ij,ij->i", landmarks, landmarks)
        return np.exp(out.clip(-30, 0, out=out), out=out)

    def axes(self, X: np.ndarray, weight: np.ndarray, check_cancelled: Callable[[], None]) -> Axes:
        def in_place(change: Callable[[slice], np.ndarray]) -> None:
            for part in parts:
                check_cancelled()
                A[part] = change(part)

        width = X.shape[1] if self.landmarks is None else len(self.landmarks)
        A, parts = np.empty((len(X), width), np.float32), list(gen_batches(len(X), 4000))
        in_place(lambda part: self.expand(X[part]))
        weight = weight.astype(np.float32)
        centre, whiten = weight @ A / weight.sum(), np.eye(width, dtype=np.float32)
        A -= centre
        if self.landmarks is not None:
            root = linalg.cholesky(self._likeness(self.landmarks, self.landmarks).astype(float) + 3e-3 * whiten)
            whiten = linalg.solve_triangular(root.astype(np.float32), whiten)
            in_place(lambda part: A[part] @ whiten)
        spreads = (A[part] * np.sqrt(weight[part, None]) for part in parts)
        energy, turn = np.linalg.eigh(sum(spread.T @ spread for spread in spreads))
        in_place(lambda part: A[part] @ turn)
        return Axes(centre, whiten @ turn, energy.clip(0), A)


class LinearModel(Struct, frozen=True, eq=False, tag="linear"):
    basis: Basis
    weights: np.ndarray
    bias: np.ndarray

    def scores(self, X: np.ndarray) -> np.ndarray:
        return self.basis.expand(X) @ self.weights + self.bias
