"""TIcE (Bekker and Davis, 2018): the label frequency, as the highest recorded rate that a tree can vouch for."""

from __future__ import annotations

import heapq
from itertools import count

import numpy as np

FOLDS = 5
MOST_SPLITS = 200
LEAST_ROWS = 10


def quarters(X: np.ndarray) -> np.ndarray:
    """Each feature scaled to [0, 1] and cut at its quarters. Halving first keeps huge values from overflowing."""
    low, span = X.min(0), np.ptp(X.astype(float), axis=0)
    return ((X / 2 - low / 2) / np.where(span > 0, span, 1) * 8).clip(0, 3).astype(np.int8)


def tice(codes: np.ndarray, recorded: np.ndarray, rng: np.random.Generator) -> float:
    """c = P(recorded | true), from `quarters` of the features. Two passes, the first from c = 0.5."""
    fold, c = rng.integers(FOLDS, size=len(codes)), 0.5
    for _ in range(2):
        c = float(
            np.mean(
                [
                    _best_bound(codes, recorded, np.flatnonzero(fold == k), np.flatnonzero(fold != k), c)
                    for k in range(FOLDS)
                ]
            )
        )
    return float(np.clip(c, max(recorded.mean(), 1e-3), 1))


def _best_bound(codes: np.ndarray, recorded: np.ndarray, grow: np.ndarray, judge: np.ndarray, c: float) -> float:
    """Grow a tree on some rows, most promising node first, and take the best lower bound that the other rows give."""
    delta, width = max(0.025, 1 / (1 + 0.004 * len(judge))), codes.shape[1]

    def bound(rows: np.ndarray) -> float:
        return recorded[rows].mean() - np.sqrt(c * (1 - c) * (1 - delta) / (delta * len(rows))) if len(rows) else 0.0

    def cells(rows: np.ndarray) -> np.ndarray:
        return np.bincount((codes[rows] + 4 * np.arange(width)).ravel(), minlength=4 * width)

    best, order = max(bound(judge), 0.0), count()
    queue = [(0.0, next(order), grow, judge)]
    for _ in range(MOST_SPLITS):
        if not queue:
            break
        _, _, grow, judge = heapq.heappop(queue)
        total = cells(grow)
        promise = np.where(total < len(grow), cells(grow[recorded[grow]]) / (total + 5), 0)
        if not promise.any():
            continue
        feature = promise.argmax() // 4
        for quarter in range(4):
            child, judged = grow[codes[grow, feature] == quarter], judge[codes[judge, feature] == quarter]
            if len(judged) >= LEAST_ROWS:
                best = max(best, bound(judged))
                if 0 < recorded[child].sum() < len(child):
                    heapq.heappush(queue, (-bound(child), next(order), child, judged))
    return best
