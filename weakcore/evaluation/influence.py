"""Which columns the model leans on."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from weakcore.features.encoding import Features
from weakcore.parallel import each

MOST_COLUMNS = 40


def influence(
    X: np.ndarray, features: Features, probability: Callable[[np.ndarray], np.ndarray], pulse: Callable[[], None]
) -> dict[str, float]:
    """How far shuffling a column moves the probability of a row's most affected class, on average; largest first.

    Of a wide table, only the columns that go most with the predictions are tried.
    """
    base, order = probability(X), np.random.default_rng(0).permutation(len(X))
    centred = X - X.mean(0, dtype=float)
    promise = np.zeros(len(features.columns))
    for values in (centred, abs(centred)):
        np.maximum.at(promise, features.source, abs(values.T @ (base - base.mean(0))).max(1) / (values.std(0) + 1e-30))
    columns = np.argsort(-promise)[:MOST_COLUMNS]

    def moves(some: np.ndarray) -> np.ndarray:
        pulse()
        shuffled = np.concatenate([np.where(features.source == column, X[order], X) for column in some])
        return abs(probability(shuffled).reshape(len(some), *base.shape) - base).max(2).mean(1)

    moved = np.concatenate(each(moves, np.array_split(columns, min(len(columns), 2))))
    return {features.columns[columns[k]]: float(moved[k]) for k in np.argsort(-moved)}
