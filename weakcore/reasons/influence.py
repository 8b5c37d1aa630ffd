"""Which columns and words the model leans on, measured on the probabilities themselves."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from weakcore.evaluation.evaluate import HeldOut
from weakcore.model import Model
from weakcore.parallel import each, one_blas_thread
from weakcore.reasons.variants import learned_columns
from weakcore.reasons.words import text_columns, word_effects

MOST_COLUMNS = 40
"""More than any chart shows. Each column costs one more prediction of the sample."""
SAMPLE_ROWS, SAMPLE_ROWS_OF_SEVERAL_OUTPUTS = 300, 120
"""Enough to rank columns by. Every class has trees of its own to walk, so several get fewer rows."""
COLUMNS_A_BATCH = 50
"""The shuffled copies for so many columns are held at once."""
MOST_WORDS = 15
"""As many as a chart shows."""
LEAST_SHARE = 0.1
"""A word that does less than this share of what the strongest does, over all rows, is likely to be noise."""
LEAST_ROWS = 3
"""A word in fewer of the sample's rows may be somebody's name or number, which a report must not hold."""


def influence_sample(frame: pd.DataFrame, held_out: HeldOut) -> pd.DataFrame:
    """A few held-out rows that stand for the whole table."""
    n_outputs = held_out.probability.shape[1]
    size = min(len(held_out.rows), SAMPLE_ROWS if n_outputs == 1 else SAMPLE_ROWS_OF_SEVERAL_OUTPUTS)
    chance = held_out.weight / held_out.weight.sum()
    return frame.iloc[np.random.default_rng(0).choice(held_out.rows, size, replace=False, p=chance)]


def influence(
    model: Model,
    sample: pd.DataFrame,
    check_cancelled: Callable[[], None] = lambda: None,
    most_columns: int | None = MOST_COLUMNS,
) -> dict[str, float]:
    """How far shuffling a column moves the probability of a row's most affected class, on average; largest first."""
    features = model.features
    X = features.transform(sample)
    shuffle = np.random.default_rng(0).permutation(len(sample))
    shuffled_rows, by_text = X[shuffle], model.scores_by_text(sample)

    def from_texts(shuffled: str | None) -> np.ndarray:
        """(text models, n, K)"""
        total = np.zeros((len(by_text), len(X), len(model.classes)), np.float32)
        for of_model, by_column in zip(total, by_text, strict=True):
            for name, scores in by_column.items():
                of_model += scores[shuffle] if name == shuffled else scores
        return total

    def mean_moves(columns: np.ndarray) -> np.ndarray:
        check_cancelled()
        copies = np.concatenate([np.where(features.source == column, shuffled_rows, X) for column in columns])
        texts = np.concatenate([from_texts(features.columns[column]) for column in columns], axis=1)
        after = model.probability_of_features(copies, list(texts)).reshape(len(columns), *before.shape)
        return abs(after - before).max(axis=2).mean(axis=1)

    with one_blas_thread():
        before = model.probability_of_features(X, list(from_texts(None)))
        columns = _likeliest_columns(X, features.source, before)[:most_columns]
        n_batches = min(len(columns), 2 + len(columns) // COLUMNS_A_BATCH)
        moved = np.concatenate(each(mean_moves, np.array_split(columns, n_batches)))
    return {features.columns[columns[k]]: float(moved[k]) for k in np.argsort(-moved)}


def word_influence(model: Model, sample: pd.DataFrame) -> dict[str, dict[str, float]]:
    """For each text column, the words that do most for its rows' likeliest outputs, largest first.

    A word's value is how far the probability falls without it, on average over the rows in which it was tried.
    """
    by_column = {}
    for column in text_columns(model):
        rows = learned_columns(model, sample)
        found = word_effects(model, rows, column, model.probability(rows).argmax(axis=1))
        falls = pd.Series(found.before - found.after).groupby(found.word).agg(["sum", "mean", "size"])
        telling = falls[(falls["size"] >= LEAST_ROWS) & (falls["sum"] > 0)].nlargest(MOST_WORDS, "sum")
        telling = telling[telling["sum"] >= LEAST_SHARE * telling["sum"].max()]
        by_column[column] = {str(word): fall for word, fall in telling["mean"].sort_values(ascending=False).items()}
    return by_column


def _likeliest_columns(X: np.ndarray, source: np.ndarray, probability: np.ndarray) -> np.ndarray:
    """The columns, by how well a feature's value, or its distance from its mean, correlates with the predictions."""
    centred = X - X.mean(axis=0, dtype=float)
    deviation = probability - probability.mean(axis=0)
    strength = np.zeros(source.max() + 1)
    for values in (centred, abs(centred)):
        correlation = abs(values.T @ deviation).max(axis=1) / (values.std(axis=0) + 1e-30)
        np.maximum.at(strength, source, correlation)
    return np.argsort(-strength)
