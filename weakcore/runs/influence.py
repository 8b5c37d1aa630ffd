"""Which columns the model leans on: permutation importance, measured on the probabilities themselves."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
import pandas as pd

from weakcore.evaluation.evaluate import HeldOut
from weakcore.model import Model
from weakcore.parallel import each, one_blas_thread

MOST_COLUMNS = 40
"""More than any chart shows. Each column costs one more prediction of the sample."""
SAMPLE_ROWS, SAMPLE_ROWS_OF_SEVERAL_OUTPUTS = 300, 120
"""Enough to rank columns by. Every class has trees of its own to walk, so several get fewer rows."""


def influence(
    model: Model, frame: pd.DataFrame, held_out: HeldOut, check_cancelled: Callable[[], None]
) -> dict[str, float]:
    """How far shuffling a column moves the probability of a row's most affected class, on average; largest first."""
    features = model.features
    size = min(len(held_out.rows), SAMPLE_ROWS if len(model.classes) == 1 else SAMPLE_ROWS_OF_SEVERAL_OUTPUTS)
    chance = held_out.weight / held_out.weight.sum()
    X = features.transform(frame.iloc[np.random.default_rng(0).choice(held_out.rows, size, replace=False, p=chance)])
    shuffled_rows = X[np.random.default_rng(0).permutation(size)]

    def mean_moves(columns: np.ndarray) -> np.ndarray:
        check_cancelled()
        copies = np.concatenate([np.where(features.source == column, shuffled_rows, X) for column in columns])
        after = model.probability_of_features(copies).reshape(len(columns), *before.shape)
        return abs(after - before).max(axis=2).mean(axis=1)

    with one_blas_thread():
        before = model.probability_of_features(X)
        columns = _likeliest_columns(X, features.source, before)
        moved = np.concatenate(each(mean_moves, np.array_split(columns, min(len(columns), 2))))
    return {features.columns[columns[k]]: float(moved[k]) for k in np.argsort(-moved)}


def _likeliest_columns(X: np.ndarray, source: np.ndarray, probability: np.ndarray) -> np.ndarray:
    """The columns with a feature whose value, or distance from its mean, correlates most with the predictions."""
    centred = X - X.mean(axis=0, dtype=float)
    deviation = probability - probability.mean(axis=0)
    strength = np.zeros(source.max() + 1)
    for values in (centred, abs(centred)):
        correlation = abs(values.T @ deviation).max(axis=1) / (values.std(axis=0) + 1e-30)
        np.maximum.at(strength, source, correlation)
    return np.argsort(-strength)[:MOST_COLUMNS]
