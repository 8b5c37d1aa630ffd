"""The table as the searches for repeats see it: each row's, or bag's, rank in the most telling columns."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from weakcore.evaluation.checks.ranks import rank
from weakcore.features.categories import CategoryEncoder
from weakcore.features.encoding import Features
from weakcore.features.text import TextEncoder
from weakcore.tables.names import find_columns
from weakcore.tables.text import as_text, distinct, spread

MAX_COLUMNS = 12
"""A few columns with many values identify a row. More only cost time."""
MAX_DISCRETE_FIRST = 4
"""So many places go first to codes and whole numbers, since a key has fewer values than a measurement."""
SURVEYED_ROWS = 256
"""The rows on which each column's distinct values are counted."""
MIN_MEASURED_VALUES = 20
"""A number with so many values tells one entity from another."""
MIN_SHARED_MARKS = 5
MIN_Z = 4
"""Agreement counts from so many pairs that are both marked, and so many standard errors."""


@dataclass(frozen=True, eq=False)
class Units:
    """A unit is a row, or a whole bag. The arrays have the shape (n_columns, n_units), unless they say otherwise."""

    columns: list[str]
    is_ordered: np.ndarray
    """(n_columns,) False for codes and texts, which are only equal or not."""
    is_blank: np.ndarray
    quantile: np.ndarray
    """The share of units with a lower value, plus half of those with the same."""
    tied: np.ndarray
    """The share of units with the same value."""
    marked: np.ndarray
    """(n_units, K) bool."""

    @classmethod
    def of(
        cls,
        frame: pd.DataFrame,
        features: Features,
        X: np.ndarray,
        marked: np.ndarray,
        unit: np.ndarray,
        rng: np.random.Generator,
    ) -> Self:
        """`unit` is each row's. A bag has the mean of its rows' numbers, and the least of their codes."""
        coded = _counts_of_codes(features)
        measured = _first_numbers(features, coded)
        names = _most_telling(coded, X[spread(len(X), SURVEYED_ROWS)], measured)
        position = find_columns(frame, names)
        sizes = np.bincount(unit)
        values = np.empty((len(names), len(sizes)))
        is_blank = np.zeros(values.shape, bool)
        for i, name in enumerate(names):
            if name in measured:
                values[i] = np.bincount(unit, X[:, measured[name]]) / sizes
            else:
                codes, _ = distinct(as_text(frame.iloc[:, position[name]]))
                least = np.full(len(sizes), len(unit))
                np.minimum.at(least, unit, codes.astype(int))
                # Codes follow the order of the file, which must not pass for an order of the values.
                values[i], is_blank[i] = rng.permutation(len(unit) + 1)[least], least < 0
        ranks = rank(values.astype(np.float32))
        quantile = (ranks.n_below + ranks.n_up_to).astype(np.float32) / (2 * len(sizes))
        tied = (ranks.n_up_to - ranks.n_below).astype(np.float32) / len(sizes)
        unit_marked = np.empty((len(sizes), marked.shape[1]), bool)
        unit_marked[unit] = marked
        is_ordered = np.array([name in measured for name in names], bool)
        return cls(names, is_ordered, is_blank, quantile, tied, unit_marked)

    @property
    def n_units(self) -> int:
        return len(self.marked)

    @property
    def numbers(self) -> list[str]:
        return [name for name, is_ordered in zip(self.columns, self.is_ordered, strict=True) if is_ordered]

    @property
    def codes(self) -> list[str]:
        return [name for name in self.columns if name not in self.numbers]

    @cached_property
    def is_measurement(self) -> np.ndarray:
        """(n_columns,) numbers with many values. The sum of 1 / ties over the units is the number of values."""
        n_values = (1 / (self.tied * self.n_units)).sum(axis=1)
        return self.is_ordered & (n_values >= MIN_MEASURED_VALUES)


def _counts_of_codes(features: Features) -> dict[str, int]:
    """For each category and text, about how many values the surveyed rows could show."""
    texts = dict.fromkeys(features.encoders_of(TextEncoder), SURVEYED_ROWS)
    categories = features.encoders_of(CategoryEncoder)
    return texts | {column: min(len(encoder.levels), SURVEYED_ROWS) for column, encoder in categories.items()}


def _first_numbers(features: Features, coded: dict[str, int]) -> dict[str, int]:
    """For each number or date, the feature that holds its value."""
    numbers = np.flatnonzero(features.roles == "number")
    columns, first = np.unique(features.source[numbers], return_index=True)
    by_name = {features.columns[column]: int(feature) for column, feature in zip(columns, numbers[first], strict=True)}
    return {name: feature for name, feature in by_name.items() if name not in coded}


def _most_telling(coded: dict[str, int], X: np.ndarray, measured: dict[str, int]) -> list[str]:
    """The columns with the most distinct values."""
    values = np.sort(X[:, list(measured.values())].T)
    n_values = np.append(list(coded.values()), 1 + (np.diff(values) != 0).sum(axis=1))
    is_discrete = np.append(np.ones(len(coded), bool), (values == np.floor(values)).all(axis=1))
    ranked = np.argsort(-n_values, kind="stable")
    discrete_first = ranked[is_discrete[ranked]][:MAX_DISCRETE_FIRST]
    chosen = list(dict.fromkeys([*discrete_first, *ranked]))[:MAX_COLUMNS]
    names = [*coded, *measured]
    return [names[i] for i in chosen]


def pairs_within(groups: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Each unit with one other of its group, at random, since neighbours in a sorted file are alike anyway."""
    shuffled = rng.permutation(len(groups))
    order = shuffled[np.argsort(groups[shuffled])]
    together = groups[order[:-1]] == groups[order[1:]]
    return order[:-1][together], order[1:][together]


def agreement(marked: np.ndarray, first: np.ndarray, second: np.ndarray) -> float:
    """Cohen's κ between the weak labels of pairs: 1 if they are always the same, and 0 unless clearly above chance."""
    one, other = marked[first], marked[second]
    if min((one & other).sum(), (~one & ~other).sum()) < MIN_SHARED_MARKS:
        return 0.0
    rate = (one.mean(axis=0) + other.mean(axis=0)) / 2
    differ_by_chance = (2 * rate * (1 - rate)).sum()
    if not differ_by_chance:
        return 0.0
    kappa = 1 - (one != other).mean(axis=0).sum() / differ_by_chance
    return float(kappa) if kappa * np.sqrt(len(first)) >= MIN_Z else 0.0
