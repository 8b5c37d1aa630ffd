"""TIcE (Bekker and Davis, 2018): the label frequency, as the highest recorded rate that a tree can vouch for.

In any region of the features the recorded rate is at most c = P(recorded | true), and where every row is positive it
is c. A tree grown on some rows looks for such regions, and the other rows give a lower bound on each one's rate.
"""

import heapq
from itertools import count

import numpy as np

FOLDS = 5
PASSES, FIRST_GUESS = 2, 0.5
"""The bound's width depends on c itself, so a second pass starts from the result of the first."""
BINS = 4
"""A split cuts a feature's range into quarters."""
SPLIT_PSEUDO_ROWS = 5
"""Added to a bin's rows when splits are compared, so that a tiny pure bin doesn't win."""
LEAST_DELTA, DELTA_DECAY = 0.025, 0.004
"""TIcE's rule for the chance δ that a bound fails, given n rows: max(0.025, 1 / (1 + 0.004·n))."""
MOST_SPLITS = 200
LEAST_ROWS = 10
"""A smaller node's bound is too loose to be the best."""
LEAST_FREQUENCY = 1e-3
"""The estimate is divided by, even for a tag that was never recorded."""


def quarters(X: np.ndarray) -> np.ndarray:
    """For each cell of X, the quarter of its column's range that it lies in, from 0 to 3."""
    span = np.ptp(X.astype(float), axis=0)
    half_offset = X / 2 - X.min(axis=0) / 2  # halving first keeps huge values from overflowing
    position = 2 * (half_offset / np.where(span > 0, span, 1))
    return (BINS * position).clip(0, BINS - 1).astype(np.int8)


def tice(bins: np.ndarray, recorded: np.ndarray, rng: np.random.Generator) -> float:
    """The label frequency c of one tag.

    `bins`, of shape (n_rows, n_features), is `quarters` of the features. `recorded` is boolean, of shape (n_rows,).
    """
    fold = rng.integers(FOLDS, size=len(bins))
    splits = [(np.flatnonzero(fold == k), np.flatnonzero(fold != k)) for k in range(FOLDS)]
    frequency = FIRST_GUESS
    for _ in range(PASSES):
        bounds = [_best_bound(bins, recorded, tree_rows, bound_rows, frequency) for tree_rows, bound_rows in splits]
        frequency = float(np.mean(bounds))
    return float(np.clip(frequency, max(recorded.mean(), LEAST_FREQUENCY), 1))


def _best_bound(
    bins: np.ndarray, recorded: np.ndarray, tree_rows: np.ndarray, bound_rows: np.ndarray, frequency: float
) -> float:
    """Grow a tree on `tree_rows`, most promising node first, and take the best lower bound that `bound_rows` give.

    For a node with L recorded among T rows, the one-sided Chebyshev bound is L/T − sqrt(c(1 − c)(1 − δ) / (δT)).
    """
    delta = max(LEAST_DELTA, 1 / (1 + DELTA_DECAY * len(bound_rows)))

    def lower_bound(rows: np.ndarray) -> float:
        if not len(rows):
            return 0.0
        return recorded[rows].mean() - np.sqrt(frequency * (1 - frequency) * (1 - delta) / (delta * len(rows)))

    best = max(lower_bound(bound_rows), 0.0)
    tie_breaker = count()
    queue = [(0.0, next(tie_breaker), tree_rows, bound_rows)]
    for _ in range(MOST_SPLITS):
        if not queue:
            break
        _, _, tree_rows, bound_rows = heapq.heappop(queue)
        feature = _best_feature(bins[tree_rows], recorded[tree_rows])
        if feature is None:
            continue
        for quarter in range(BINS):
            child_tree_rows = tree_rows[bins[tree_rows, feature] == quarter]
            child_bound_rows = bound_rows[bins[bound_rows, feature] == quarter]
            if len(child_bound_rows) < LEAST_ROWS:
                continue
            best = max(best, lower_bound(child_bound_rows))
            if 0 < recorded[child_tree_rows].sum() < len(child_tree_rows):
                priority = -lower_bound(child_tree_rows)
                heapq.heappush(queue, (priority, next(tie_breaker), child_tree_rows, child_bound_rows))
    return best


def _best_feature(bins: np.ndarray, recorded: np.ndarray) -> int | None:
    """The feature with the bin of highest L / (T + 5), or None if no split sets any recorded row apart."""
    n_rows, n_features = bins.shape
    codes = bins + BINS * np.arange(n_features)
    rows_in_bin = np.bincount(codes.ravel(), minlength=BINS * n_features)
    recorded_in_bin = np.bincount(codes[recorded].ravel(), minlength=BINS * n_features)
    score = np.where(rows_in_bin < n_rows, recorded_in_bin / (rows_in_bin + SPLIT_PSEUDO_ROWS), 0)
    return int(score.argmax()) // BINS if score.any() else None
