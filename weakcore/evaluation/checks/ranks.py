"""Ranks of many columns at once, with their ties."""

from typing import NamedTuple

import numpy as np


class Ranks(NamedTuple):
    """Each array has the shape (n_columns, n_rows)."""

    order: np.ndarray
    """The rows, from the lowest value to the highest."""
    n_below: np.ndarray
    """For each row, how many have a lower value."""
    n_up_to: np.ndarray
    """For each row, how many have a lower or the same value."""


def rank(values: np.ndarray) -> Ranks:
    """`values` has the shape (n_columns, n_rows). `scipy.stats.rankdata` would sort once for each of the three."""
    order = np.argsort(values, axis=1)
    ascending = np.take_along_axis(values, order, axis=1)
    starts_tie = np.ones(values.shape, bool)
    starts_tie[:, 1:] = ascending[:, 1:] != ascending[:, :-1]
    starts = np.flatnonzero(starts_tie)
    sizes = np.diff(starts, append=values.size)
    first_place = starts % values.shape[1]

    def by_row(of_ties: np.ndarray) -> np.ndarray:
        unsorted = np.empty(values.shape, np.int32)
        np.put_along_axis(unsorted, order, np.repeat(of_ties, sizes).reshape(values.shape), axis=1)
        return unsorted

    return Ranks(order, by_row(first_place), by_row(first_place + sizes))
