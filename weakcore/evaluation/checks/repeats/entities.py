"""A column that names an entity, such as a customer, with several rows for each.

A postcode or a product also has many values that recur, but is an honest feature. An entity shows in that its rows
are marked all or none, or have the same measurements and tend to share their marks.
"""

from typing import NamedTuple

import numpy as np

from weakcore.evaluation.checks.repeats.units import Units, agreement, pairs_within

MIN_ENTITIES = 20
"""A column with fewer values is a category. A value with twice such a share of the rows names no entity."""
MAX_MEAN_ROWS = 50
"""Values with more rows than this are seen again in new data, so their marks alone don't make them entities."""
MIN_REPEATED_SHARE = 0.1
"""The share of the rows that must repeat a value, for it to sway a score."""
ALL_OR_NONE = 0.8
"""The κ of two rows of an entity. Rows of an honest category agree no more often than positives are marked."""
SOME_AGREEMENT = 0.1
"""Below this κ, a model gains nothing from recognising the entity."""
SAME_MEASUREMENT = 0.6
"""How much closer an entity's rows are, in an intraclass correlation of ranks, than rows of neighbouring values."""
MIN_SAME_MEASUREMENTS = 2
"""One column often follows from another, as a price does from a product."""


class Entity(NamedTuple):
    column: str
    codes: np.ndarray
    """(n_units,) negative where a unit has no entity."""
    is_all_or_none: bool
    """The column tells nothing but which entities were marked."""


def find_entity(units: Units, candidates: list[str], rng: np.random.Generator) -> Entity | None:
    """The first of these columns that names an entity."""
    found = (_as_entity(units, units.columns.index(name), rng) for name in candidates)
    return next(filter(None, found), None)


def _as_entity(units: Units, column: int, rng: np.random.Generator) -> Entity | None:
    n_tied = np.round(units.tied[column] * units.n_units).astype(int)
    may_name = ~units.is_blank[column] & (n_tied <= 2 * units.n_units / MIN_ENTITIES)
    members = np.flatnonzero(may_name & (n_tied > 1))
    if len(members) < MIN_REPEATED_SHARE * units.n_units:
        return None
    _, code, sizes = np.unique(units.quantile[column, members], return_inverse=True, return_counts=True)
    if len(sizes) < MIN_ENTITIES:
        return None
    first, second = (members[side] for side in pairs_within(code, rng))
    kappa = agreement(units.marked, first, second)
    if kappa < SOME_AGREEMENT:
        return None

    # Along a measurement, rows with neighbouring values are as alike as those with equal ones. Along a key they aren't.
    by_value = members[np.argsort(code)]
    one_of_next_value = by_value[np.cumsum(sizes)[code] % len(members)]
    is_all_or_none = kappa >= ALL_OR_NONE and agreement(units.marked, members, one_of_next_value) < kappa / 2
    others = units.quantile[units.is_measurement & (np.arange(len(units.columns)) != column)]
    closer = _correlation(others, first, second) - _correlation(others, members, one_of_next_value).clip(0)
    has_same_measurements = (closer >= SAME_MEASUREMENT).sum() >= MIN_SAME_MEASUREMENTS
    signs = [is_all_or_none, has_same_measurements]
    if not (any(signs) if sizes.mean() <= MAX_MEAN_ROWS else all(signs)):
        return None
    codes = np.full(units.n_units, -1)
    codes[members] = code
    return Entity(units.columns[column], codes, is_all_or_none)


def _correlation(quantiles: np.ndarray, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """1 − E(x − x′)² / 2·Var(x) over the pairs, for each column of `quantiles`."""
    one, other = quantiles[:, first], quantiles[:, second]
    variance = (one.var(axis=1) + other.var(axis=1)) / 2
    return 1 - ((one - other) ** 2).mean(axis=1) / np.maximum(2 * variance, 1e-12)
