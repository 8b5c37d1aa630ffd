"""Rows, or whole bags, whose features are all equal."""

import numpy as np

MIN_DISTINCT = 30
"""Fewer distinct rows than this are the cells of a coarse table, and could not be split into folds."""
MOST_OF_CHANCE = 0.9
"""A table has no copies if chance alone would leave under this share of its rows distinct, and it has about as many."""
MIXING_SHIFT = np.uint64(29)
"""About half of a hash's bits, with which to scramble it."""


def find_copies(X: np.ndarray, source: np.ndarray, unit: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """(n_units,) a code that copies share. `source` is each feature's column, and `unit` each row's bag.

    With a few coarse columns, equal rows arise by chance and new data will hold them too, so they are not copies. They
    are told apart by turning up again when each column is shuffled on its own.
    """
    bits: np.ndarray = X.view(np.uint32)
    odd_multipliers = np.asarray(rng.integers(2**62, size=X.shape[1]) * 2 + 1, np.uint64)
    hashes = _hash_units(np.einsum("ij,j->i", bits, odd_multipliers), unit)
    distinct, code = np.unique(hashes, return_inverse=True)
    own_code = np.arange(len(hashes))
    if len(distinct) == len(hashes) or len(distinct) < MIN_DISTINCT:
        return own_code
    shuffled = np.zeros(len(X), np.uint64)
    for column in np.unique(source):
        of_column = source == column
        shuffled += rng.permutation(np.einsum("ij,j->i", bits[:, of_column], odd_multipliers[of_column]))
    by_chance = np.unique(_hash_units(shuffled, unit))
    if len(distinct) >= MOST_OF_CHANCE * len(by_chance) and len(by_chance) < MOST_OF_CHANCE * len(hashes):
        return own_code
    arises_by_chance = np.isin(hashes, by_chance)
    return np.where(arises_by_chance, len(distinct) + own_code, code)


def _hash_units(row_hashes: np.ndarray, unit: np.ndarray) -> np.ndarray:
    """A sum ignores the order of a bag's rows. They are scrambled first, or bags with equal column sums would match."""
    scrambled = row_hashes * (row_hashes >> MIXING_SHIFT) + row_hashes
    total = np.zeros(unit.max() + 1, np.uint64)
    np.add.at(total, unit, scrambled)
    return total
