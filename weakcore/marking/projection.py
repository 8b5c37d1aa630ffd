"""A 2-D map of the rows, on which a user can draw round a cluster."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import pandas as pd
from sklearn.utils.extmath import randomized_svd

from weakcore.errors import InputError
from weakcore.features.encoding import Features
from weakcore.parallel import one_blas_thread
from weakcore.tables.names import find_columns
from weakcore.tables.text import spread

FIT_ROWS = 5_000


class RowMap:
    """The first two principal components of the features, which are found on a sample."""

    def __init__(self, frame: pd.DataFrame, keep: Sequence[str] = ()) -> None:
        sample = frame.iloc[spread(len(frame), FIT_ROWS)]
        self._features = features = Features.fit(sample, keep=tuple(keep))
        self._frame, x = frame.iloc[:, list(find_columns(frame, features.columns).values())], features.transform(sample)
        if min(x.shape) < 2:
            raise InputError("A map needs at least two features. Mark the rows in another way.")
        scale = np.where(features.roles == "number", x.std(axis=0, dtype=float) + 1e-12, 1)
        # Each column spreads equally, however many features it makes.
        scale *= np.sqrt(np.bincount(features.source, (x / scale).var(axis=0)) + 1e-12)[features.source]
        self._centre, self._factor = np.array([x.mean(axis=0, dtype=float), 1 / scale], np.float32)
        with one_blas_thread():
            self._axes = randomized_svd(self._scaled(x), 2, random_state=0)[2].T

    def _scaled(self, x: np.ndarray) -> np.ndarray:
        """Clipping keeps outliers from squashing the rest."""
        with np.errstate(over="ignore"):
            x -= self._centre
            x *= self._factor
        return x.clip(-4, 4, out=x)

    def place(self, rows: np.ndarray | slice) -> np.ndarray:
        frame = self._frame.iloc[rows]
        return self._features.through(frame, lambda x: self._scaled(x) @ self._axes, np.empty((len(frame), 2)))

    @cached_property
    def everywhere(self) -> np.ndarray:
        """Every row's place, which only a lasso needs."""
        return self.place(slice(None))


def rows_inside(points: np.ndarray, xs: Sequence[float], ys: Sequence[float]) -> np.ndarray:
    """Positions of the points within an outline: those from which a ray crosses it an odd number of times."""
    corners = np.column_stack([xs, ys])
    near = np.flatnonzero(((points >= corners.min(axis=0)) & (points <= corners.max(axis=0))).all(axis=1))
    near = near[np.argsort(points[near, 1])]
    x, y = points[near].T
    inside = np.zeros(len(near), bool)
    for (x0, y0), (x1, y1) in zip(corners, np.roll(corners, 1, axis=0), strict=True):
        if y0 != y1:
            level = slice(*np.searchsorted(y, sorted((y0, y1))))
            inside[level] ^= x[level] < x0 + (y[level] - y0) * (x1 - x0) / (y1 - y0)
    return np.sort(near[inside])
