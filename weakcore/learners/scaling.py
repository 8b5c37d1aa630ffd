"""Features on the even footing that linear models, kernels and networks need. Trees take them as they are."""

from typing import Self

import numpy as np
from msgspec import Struct

SAMPLE_ROWS = 2000
"""Enough to read a column's centre and spread to within a few percent."""
CLIP = 30
"""A wild value in a new row counts as no more than this many spreads."""
SPARSE_QUANTILE = 0.8
"""A column in [0, 1] that is still 0 at this quantile is taken for a word's weight."""
INDICATOR_SPREAD = 0.5
"""The standard deviation of a 0/1 column that is half ones."""
LONG_TAIL_KURTOSIS = 8.0
"""Above this a column is long-tailed. A normal distribution has 3, and a Laplace distribution 6."""
MOST_ODD_SHARE, MOST_SPREAD_RATIO = 0.2, 50
"""Columns pass for one kind of measurement if few are indicators or long-tailed, and their spreads are comparable."""
SMALLEST_UNIT = 1e-30
"""Its reciprocal still fits a float32."""


class Scaler(Struct, frozen=True, eq=False):
    """z = (x − centre) · factor, then arcsinh on the long-tailed columns, then (z − mean) · gain.

    `long_tailed` holds column numbers. The other arrays have shape (n_features,).
    """

    centre: np.ndarray
    factor: np.ndarray
    long_tailed: np.ndarray
    mean: np.ndarray
    gain: np.ndarray

    @classmethod
    def fit(cls, X: np.ndarray, rng: np.random.Generator) -> Self:
        """A scaler under which the columns of X have mean 0 and, on average, variance 1."""
        if len(X) > SAMPLE_ROWS:
            X = X[rng.choice(len(X), SAMPLE_ROWS, replace=False)]
        columns = np.sort(X.T.astype(float), axis=1)  # (n_features, n_rows)
        median = columns[:, len(X) // 2]
        deviations = columns - median[:, None]
        spread = deviations.std(axis=1)

        # Indicators keep their own scale: standardising would blow up the rare ones.
        indicator = _is_indicator(columns) | (spread == 0)
        spread[indicator] = INDICATOR_SPREAD
        squares = (deviations / spread[:, None]) ** 2
        long_tailed = ~indicator & ((squares**2).mean(axis=1) > LONG_TAIL_KURTOSIS * squares.mean(axis=1) ** 2)

        unit = np.where(long_tailed, _typical_size(deviations), spread)
        factor = 1 / unit.clip(SMALLEST_UNIT)
        z = deviations * factor[:, None]
        z[long_tailed] = np.arcsinh(z[long_tailed])

        gain = 1 / np.where(indicator, 1, z.std(axis=1))
        if _one_kind_of_measurement(spread, indicator, long_tailed):
            # Among principal components, say, the wider columns tend to matter more, so they stay somewhat wider.
            gain[~indicator] *= np.sqrt(spread[~indicator] / spread[~indicator].mean())
        mean_variance = np.mean(z.var(axis=1) * gain**2)
        gain /= np.sqrt(mean_variance) or 1
        return cls(
            centre=median.astype(np.float32),
            factor=factor.astype(np.float32),
            long_tailed=np.flatnonzero(long_tailed),
            mean=z.mean(axis=1).astype(np.float32),
            gain=gain.astype(np.float32),
        )

    def transform(self, X: np.ndarray) -> np.ndarray:
        with np.errstate(over="ignore"):  # an infinity is clipped like any other wild value
            Z = X - self.centre
            Z *= self.factor
        Z[:, self.long_tailed] = np.arcsinh(Z[:, self.long_tailed])
        Z.clip(-CLIP, CLIP, out=Z)
        Z -= self.mean
        Z *= self.gain
        return Z


def _is_indicator(sorted_columns: np.ndarray) -> np.ndarray:
    """Which columns are 0/1 flags, or weights in [0, 1] that are mostly 0."""
    within_unit = (sorted_columns[:, 0] >= 0) & (sorted_columns[:, -1] <= 1)
    binary = ((sorted_columns == 0) | (sorted_columns == 1)).all(axis=1)
    mostly_zero = sorted_columns[:, int(SPARSE_QUANTILE * sorted_columns.shape[1])] == 0
    return within_unit & (binary | mostly_zero)


def _typical_size(deviations: np.ndarray) -> np.ndarray:
    """The geometric mean of each column's non-zero deviations, which a long tail hardly moves."""
    nonzero = deviations != 0
    logs = np.log(abs(deviations), where=nonzero, out=np.zeros_like(deviations))
    return np.exp(logs.sum(axis=1) / nonzero.sum(axis=1).clip(1))


def _one_kind_of_measurement(spread: np.ndarray, indicator: np.ndarray, long_tailed: np.ndarray) -> bool:
    if max(indicator.mean(), long_tailed.mean()) >= MOST_ODD_SHARE:
        return False
    return bool(spread[~indicator].max() < MOST_SPREAD_RATIO * spread[~indicator].min())
