"""A column that names one of each row's candidates by a fixed order, such as the first in the alphabet.

It is always a candidate, just as the true class is, so purity can't tell them apart. But rows with the same two
candidates truly belong now to one and now to the other, and this column names the same one every time.
"""

import numpy as np
from scipy.special import bdtr

from weakcore.evaluation.checks.leaks.traces import NEARLY_ALL, SIGNIFICANCE
from weakcore.evaluation.checks.sample import Sample

MIN_ROWS = 30
MAX_SHARE_OF_EXPECTED = 0.4
"""An imperfect copy breaks the order now and then, but far less often than the true class would."""
SURVEYED_ROWS = 200
"""Enough to see that a number has more values than there are classes."""


def find_ordered_picks(sample: Sample) -> list[str]:
    """The names of such columns. `sample.marked` holds candidate sets."""
    n_candidates = sample.marked.sum(axis=1)
    is_open = (n_candidates > 1) & (n_candidates < sample.marked.shape[1])
    if is_open.sum() < MIN_ROWS:
        return []
    X, candidates = sample.X[is_open], sample.marked[is_open]
    return [name for name, values in _values_like_classes(sample, X).items() if _follows_an_order(values, candidates)]


def _values_like_classes(sample: Sample, X: np.ndarray) -> dict[str, np.ndarray]:
    """For each category, and each number with about as many values as there are classes, a value for each row."""
    features, n_classes = sample.features, sample.marked.shape[1]
    values = {}
    numbers = np.flatnonzero(features.roles == "number")
    n_values = 1 + (np.diff(np.sort(X[:SURVEYED_ROWS, numbers].T)) != 0).sum(axis=1)
    for feature in numbers[(n_values >= n_classes / 2) & (n_values <= n_classes)]:
        if len(np.unique(X[:, feature])) <= n_classes:
            values[sample.column_of(feature)] = X[:, feature]
    is_level = features.roles == "level"
    for column in np.unique(features.source[is_level]):
        levels = X[:, is_level & (features.source == column)]
        values[features.columns[column]] = levels @ np.arange(1, levels.shape[1] + 1)
    return values


def _follows_an_order(values: np.ndarray, candidates: np.ndarray) -> bool:
    n_classes = candidates.shape[1]
    distinct, value = np.unique(values, return_inverse=True)
    has_value = np.arange(len(distinct))[:, None] == value
    counts = has_value.astype(np.float32) @ candidates
    pick = counts.argmax(axis=1)[value]  # The class that the row's value stands for.
    is_candidate = candidates[np.arange(len(pick)), pick]
    if is_candidate.mean() < NEARLY_ALL:
        return False

    pick, candidates = pick[is_candidate], candidates[is_candidate]
    n_picked = np.bincount(pick, minlength=n_classes)
    win_rate = n_picked / candidates.sum(axis=0).clip(1)
    first = np.where(candidates, win_rate, -1).argmax(axis=1)
    n_breaks = int((pick != first).sum())
    # If wrong classes join whatever the true one is, each candidate is true in proportion to its class's share.
    expected = 1 - (n_picked[first] / (candidates @ n_picked)).mean()
    is_rare = n_breaks <= MAX_SHARE_OF_EXPECTED * expected * len(pick)
    return bool(is_rare and bdtr(n_breaks, len(pick), expected) < SIGNIFICANCE)
