"""The rows that a check looks at."""

from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, Self

import numpy as np

from weakcore.features.encoding import Features
from weakcore.labels.likelihood import WeakLabels
from weakcore.splits.splitter import Splitter

MAX_OVERSHOOT = 10
"""A sample of whole bags may be far over its budget. Beyond this many times, only some rows of each are kept."""


@dataclass(frozen=True, eq=False)
class Sample:
    features: Features
    X: np.ndarray
    """(n, d)."""
    marked: np.ndarray
    """(n, K) bool: the weak labels at face value. A marked cell is a marked row, a candidate, or a row of a yes bag."""
    weight: np.ndarray
    """(n,) how many rows of the table each stands for."""
    groups: np.ndarray
    """(n,) rows with one code are not independent."""

    MIN_ROWS: ClassVar[int] = 2_000
    """Enough to know a share to about two points."""
    CELLS: ClassVar[int] = 150_000
    """A narrow table gets more rows, as many as are searched in a few milliseconds."""

    @classmethod
    def draw(
        cls, features: Features, X: np.ndarray, labels: WeakLabels, groups: np.ndarray, rng: np.random.Generator
    ) -> tuple[Self, WeakLabels]:
        """A weighted sample of the rows, and their labels."""
        budget = max(cls.MIN_ROWS, cls.CELLS // X.shape[1])
        rows, weight = Splitter.subsample(labels, budget, rng)
        step = len(rows) // (MAX_OVERSHOOT * budget) + 1
        rows, labels = rows[::step], labels.take(rows[::step], weight[::step])
        return cls(features, X[rows], labels.naive_labels > 0, labels.weight, groups[rows]), labels

    @cached_property
    def marked_weight(self) -> np.ndarray:
        """(K,)."""
        return self.weight @ self.marked

    @cached_property
    def base_rate(self) -> np.ndarray:
        """(K,) the share of the table's rows that are marked."""
        return self.marked_weight / self.weight.sum()

    def column_of(self, feature: int) -> str:
        return self.features.columns[self.features.source[feature]]


def purity(marked_weight: np.ndarray, total_weight: np.ndarray, base_rate: np.ndarray) -> np.ndarray:
    """(precision − base rate) / (1 − base rate): 0 for rows picked at random, and 1 if all of them are marked."""
    precision = marked_weight / np.maximum(total_weight, 1e-12)
    return (precision - base_rate) / np.maximum(1 - base_rate, 1e-12)
