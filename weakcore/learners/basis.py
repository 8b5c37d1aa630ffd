"""Linear models on a fixed basis: the scaled features themselves, or a Gaussian kernel's values at some landmarks."""

from typing import Self

import numpy as np
from msgspec import Struct
from scipy import linalg
from sklearn.utils.extmath import randomized_svd

from weakcore.learners.scaling import SAMPLE_ROWS, Scaler

ROWS_PER_FACTOR = 10
"""The landmarks' distribution has a factor for every so many rows: too few numbers to solve for any row."""
LANDMARK_SPREAD = 0.8
"""Landmarks lie a little nearer to the centre than rows do, so that in many dimensions each is still near many rows."""
JITTER = 3e-3
"""Added to the diagonal of the landmarks' kernel matrix, which is singular in float32 where features are few."""
LEAST_EXPONENT = -30
"""Smaller kernel values count for nothing, and would become denormal numbers, which are slow."""


class Basis(Struct, frozen=True, eq=False):
    """With z the d scaled features of a row, the basis is z / sqrt(d), or exp(−sharpness · |z − l|² / d) for each l.

    `landmarks` has shape (n_landmarks, d).
    """

    scaler: Scaler
    landmarks: np.ndarray | None = None
    sharpness: float = 1.0

    @classmethod
    def kernel(
        cls, scaler: Scaler, X: np.ndarray, n_landmarks: int, rng: np.random.Generator, sharpness: float = 1.0
    ) -> Self:
        """A kernel basis for rows like X. Its landmarks are synthetic, so a stored model holds no row."""
        sample = X[rng.permutation(len(X))[:SAMPLE_ROWS]]
        return cls(scaler, _draw_landmarks(scaler.transform(sample), n_landmarks, rng), sharpness)

    def expand(self, X: np.ndarray) -> np.ndarray:
        """(n_rows, n_landmarks), or (n_rows, d) without landmarks."""
        Z = self.scaler.transform(X)
        if self.landmarks is None:
            return Z / np.float32(np.sqrt(Z.shape[1]))
        return self._kernel(Z, self.landmarks)

    def whitening(self) -> np.ndarray:
        """R⁻¹, where RᵀR is the landmarks' kernel matrix.

        A ridge penalty on the weights of `expand(X) @ R⁻¹` is the kernel's own norm. This is the Nyström method
        (Williams and Seeger, 2001).
        """
        assert self.landmarks is not None
        identity = np.eye(len(self.landmarks), dtype=np.float32)
        kernel_matrix = self._kernel(self.landmarks, self.landmarks).astype(float)
        root = linalg.cholesky(kernel_matrix + JITTER * identity)
        return linalg.solve_triangular(root.astype(np.float32), identity)

    def _kernel(self, Z: np.ndarray, landmarks: np.ndarray) -> np.ndarray:
        gamma = np.float32(self.sharpness / Z.shape[1])
        exponent = Z @ (2 * gamma * landmarks.T)
        exponent -= gamma * np.einsum("ij,ij->i", Z, Z)[:, None]
        exponent -= gamma * np.einsum("ij,ij->i", landmarks, landmarks)
        exponent.clip(LEAST_EXPONENT, 0, out=exponent)
        return np.exp(exponent, out=exponent)


def _draw_landmarks(Z: np.ndarray, n_landmarks: int, rng: np.random.Generator) -> np.ndarray:
    """Draws from a normal distribution with the leading principal components of Z and its variance in each column.

    They depend on the rows through those summaries alone. Rows far from the centre are first drawn in to the median
    distance, as an outlier would otherwise get a component to itself.
    """
    n_rows, n_features = Z.shape
    distance = np.linalg.norm(Z, axis=1, keepdims=True)
    usual_distance = np.median(distance)
    drawn_in = Z * np.divide(usual_distance, distance, out=np.ones_like(distance), where=distance > usual_distance)

    n_factors = min(n_features, max(n_rows // ROWS_PER_FACTOR, 1))
    _, singular_values, components = randomized_svd(drawn_in, n_factors, n_iter=1, random_state=rng.integers(2**31))
    loadings = singular_values[:, None] * components / np.sqrt(n_rows)
    unexplained_variance = (Z.var(axis=0) - (loadings**2).sum(axis=0)).clip(0)

    common = rng.standard_normal((n_landmarks, n_factors)) @ loadings
    unique = rng.standard_normal((n_landmarks, n_features)) * np.sqrt(unexplained_variance)
    return (LANDMARK_SPREAD * (common + unique)).astype(np.float32)


class LinearModel(Struct, frozen=True, eq=False):
    """`weights` has shape (n_basis_functions, K), and `bias` (K,)."""

    basis: Basis
    weights: np.ndarray
    bias: np.ndarray

    def scores(self, X: np.ndarray) -> np.ndarray:
        """Summed in float64, since in float32 BLAS rounds a row differently by its place among the others."""
        return self.basis.expand(X) @ self.weights.astype(float) + self.bias
