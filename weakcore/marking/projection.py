"""A 2-D map of the rows, on which a user can draw round a cluster."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import pandas as pd
from sklearn.utils.extmath import randomized_svd

from weakcore.errors import InputError
from weakcore.features.encoding import Features
from weakcore.parallel import one_blas_thread
from weakcore.tables.names import select_columns
from weakcore.tables.text import spread

FIT_ROWS = 5_000  # Two components settle long before this, and the map draws within a second.
_MOST_DEVIATIONS = 4  # Outliers are clipped here, so that they don't squash the rest.
_TINY = 1e-12  # keeps a constant feature from dividing by zero


class RowMap:
    """The first two principal components of the features, which are found on a sample."""

    def __init__(self, frame: pd.DataFrame, keep: Sequence[str] = ()) -> None:
        sample = frame.iloc[spread(len(frame), FIT_ROWS)]
        features = Features.fit(sample, keep=tuple(keep))
        X = features.transform(sample)
        if min(X.shape) < 2:
            raise InputError("A map needs at least two features. Mark the rows in another way.")
        self._features = features
        self._frame = select_columns(frame, features.columns)

        # Numbers are standardised. Then each column gets a total variance of 1, however many features it makes.
        feature_scale = np.where(features.roles == "number", X.std(axis=0, dtype=float) + _TINY, 1)
        column_variance = np.bincount(features.source, (X / feature_scale).var(axis=0))
        scale = feature_scale * np.sqrt(column_variance + _TINY)[features.source]
        self._mean = X.mean(axis=0, dtype=float).astype(np.float32)
        self._inverse_scale = (1 / scale).astype(np.float32)
        with one_blas_thread():
            _, _, components = randomized_svd(self._standardise(X), n_components=2, random_state=0)
        self._components = components

    def _standardise(self, X: np.ndarray) -> np.ndarray:
        """In place."""
        with np.errstate(over="ignore"):
            X -= self._mean
            X *= self._inverse_scale
        return X.clip(-_MOST_DEVIATIONS, _MOST_DEVIATIONS, out=X)

    def _project(self, X: np.ndarray) -> np.ndarray:
        return self._standardise(X) @ self._components.T

    def place(self, rows: np.ndarray | slice) -> np.ndarray:
        """The coordinates of these rows, of shape (rows, 2)."""
        frame = self._frame.iloc[rows]
        return self._features.through(frame, self._project, np.empty((len(frame), 2)))

    @cached_property
    def everywhere(self) -> np.ndarray:
        """Every row's place, which only a lasso needs."""
        return self.place(slice(None))


def rows_inside(points: np.ndarray, xs: Sequence[float], ys: Sequence[float]) -> np.ndarray:
    """Positions of the points within an outline: those from which a ray crosses it an odd number of times."""
    corners = np.column_stack([xs, ys])
    in_bounding_box = ((points >= corners.min(axis=0)) & (points <= corners.max(axis=0))).all(axis=1)
    candidates = np.flatnonzero(in_bounding_box)
    candidates = candidates[np.argsort(points[candidates, 1])]  # by height, so that each edge meets one slice of them
    x, y = points[candidates].T
    inside = np.zeros(len(candidates), bool)
    next_corners = np.roll(corners, 1, axis=0)
    for (x0, y0), (x1, y1) in zip(corners, next_corners, strict=True):
        if y0 != y1:
            beside = slice(*np.searchsorted(y, sorted((y0, y1))))
            crossing = x0 + (y[beside] - y0) * (x1 - x0) / (y1 - y0)
            inside[beside] ^= x[beside] < crossing
    return np.sort(candidates[inside])
