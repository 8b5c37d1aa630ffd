"""Groups: codes shared by rows that must stay on one side of every split."""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components


def linked_groups(first: np.ndarray, second: np.ndarray, n_rows: int) -> np.ndarray:
    """(n_rows,) a code from 0 for each set of rows that the pairs (first[i], second[i]) connect."""
    links = sparse.coo_array((np.ones(len(first), bool), (first, second)), shape=(n_rows, n_rows))
    return connected_components(links, directed=False)[1]


def join_groups(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The finest grouping that keeps both together, counted from 0. A negative code in `second` is no group."""
    is_grouped = second >= 0
    n_first, n_second = first.max() + 1, second.max() + 1
    component = linked_groups(first[is_grouped], n_first + second[is_grouped], n_first + n_second)
    return np.unique(component[first], return_inverse=True)[1]
