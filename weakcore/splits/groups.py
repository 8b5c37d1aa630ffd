"""Rows that must stay on one side of every split: a bag, a user's group, or copies of one another."""

from __future__ import annotations

from collections.abc import Collection

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from weakcore.features.columns import repeated_ids

LEAST_DISTINCT = 30


def default_group(frame: pd.DataFrame, keep: Collection[str]) -> str | None:
    """The column that groups rows unless the user names one, such as a customer's number."""
    return next((name for name in repeated_ids(frame) if name not in keep), None)


def find_copies(
    X: np.ndarray, source: np.ndarray, unit: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, int]:
    """A code for each row, shared by rows (or whole bags) that are copies, and how many rows repeat an earlier one.

    With a few coarse columns, equal rows arise by chance and new data will hold them too, so they are not copies. They
    are told apart by turning up again when each column is shuffled on its own.
    """
    bits: np.ndarray = X.view(np.uint32)
    salt: np.ndarray = np.asarray(rng.integers(2**62, size=X.shape[1]) * 2 + 1, np.uint64)

    def by_unit(hashes: np.ndarray) -> np.ndarray:
        total = np.zeros(unit.max() + 1, np.uint64)
        np.add.at(total, unit, hashes * (hashes >> np.uint64(29)) + hashes)
        return total

    hashes = by_unit(np.einsum("ij,j->i", bits, salt))
    distinct, code = np.unique(hashes, return_inverse=True)
    if len(distinct) == len(hashes) or len(distinct) < LEAST_DISTINCT:
        return unit, 0
    shuffled = np.zeros(len(X), np.uint64)
    for column in np.unique(source):
        own = source == column
        shuffled += rng.permutation(np.einsum("ij,j->i", bits[:, own], salt[own]))
    code = np.where(np.isin(hashes, by_unit(shuffled)), len(distinct) + np.arange(len(hashes)), code)
    repeats = np.ones(len(code), bool)
    repeats[np.unique(code, return_index=True)[1]] = False
    return code[unit], int(repeats[unit].sum())


def join_groups(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The finest grouping that keeps both together. A negative code in `second` is no group."""
    rows = second >= 0
    size = first.max() + second.max() + 2
    links = sparse.coo_array(
        (np.ones(rows.sum(), bool), (first[rows], first.max() + 1 + second[rows])), shape=(size, size)
    )
    return np.unique(connected_components(links, directed=False)[1][first], return_inverse=True)[1]
