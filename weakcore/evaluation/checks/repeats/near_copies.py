"""Rows that are the same but for a few columns, or a little noise: one record exported twice, or measured again.

A few rows are probed for their nearest neighbour. The closest of these pairs show which columns a copy keeps, and how
well. Copies then form tight clusters with nothing round them, where honest data only get denser with the radius.
"""

from typing import NamedTuple

import numpy as np
lazy from scipy.spatial import KDTree

from weakcore.evaluation.checks.repeats.entities import MAX_MEAN_ROWS, MIN_ENTITIES, SOME_AGREEMENT
from weakcore.evaluation.checks.repeats.units import Units, agreement
from weakcore.splits.groups import linked_groups

N_PROBES = 64
N_CLOSEST = 12
"""The closest pairs of the probes. So copies are found if about a fifth of the rows have one."""
MAX_KEPT_GAPS = (0, 0.005, 0.02, 0.08)
"""A copy keeps a column if three in four of the closest pairs are within such a share of the rows of each other.

The strictest is tried first, since the nearest of several copies is rather near even in a column that they don't keep.
"""
RADII = 2 ** np.arange(1, 6, 0.5)
"""The radii that are tried, in units of each column's usual gap."""
MAX_RADIUS = 0.3
"""As a share of the rows. Beyond it, neighbours stop growing in number just because the table ends."""
MAX_GROWTH = 1.4
"""Doubling the radius at least doubles the neighbours of an honest row. Round a cluster of copies it adds few."""
MIN_OVER_CHANCE = 5
"""How many times more neighbours there must be than independent columns would give."""
MOST_COLUMNS = 0.75
"""Rows that agree in this share of the columns are copies, whatever their labels."""
MIN_MEASUREMENTS = 2
"""Rows that agree in fewer columns must agree in so many measurements. Codes alone may be a town and its county."""
LINKED_NEIGHBOURS = 8
"""Linking each row to so many of its copies joins them all."""


class NearCopies(NamedTuple):
    groups: np.ndarray
    """(n_units,)."""
    columns: list[str]
    """Those in which they agree."""


def find_near_copies(units: Units, rng: np.random.Generator) -> NearCopies | None:
    if units.n_units < 2 * MIN_ENTITIES or len(units.columns) < 2:
        return None
    probes = rng.choice(units.n_units, min(N_PROBES, units.n_units), replace=False)
    usual_gap = np.quantile(_gaps_of_closest_pairs(units, probes), 0.75, axis=1, method="lower")
    exact, *rough = (tuple(np.flatnonzero(usual_gap <= most).tolist()) for most in MAX_KEPT_GAPS)
    for kept in dict.fromkeys([exact, _without_most_changed(units, exact, probes), *rough]):
        if found := _copies_in(units, list(kept), usual_gap, probes):
            return found
    return None


def _without_most_changed(units: Units, columns: tuple[int, ...], probes: np.ndarray) -> tuple[int, ...]:
    """Less the column in which alone rows most often differ, such as a date that only the closest copies share."""
    if len(columns) <= 2:
        return columns
    differs = [units.quantile[i, probes, None] != units.quantile[i] for i in columns]
    in_just_one = np.sum(differs, axis=0, dtype=np.uint8) == 1
    most_changed = columns[np.argmax([np.count_nonzero(one & in_just_one) for one in differs])]
    return tuple(i for i in columns if i != most_changed)


def _copies_in(units: Units, kept: list[int], usual_gap: np.ndarray, probes: np.ndarray) -> NearCopies | None:
    """The rows that agree in the `kept` columns, if those are copies."""
    are_most_columns = len(kept) >= MOST_COLUMNS * len(units.columns)
    if len(kept) < 2 or not (are_most_columns or units.is_measurement[kept].sum() >= MIN_MEASUREMENTS):
        return None
    quantile, scale = units.quantile[kept], usual_gap[kept]
    radius = _isolating_radius(quantile, scale, units.tied[kept], probes)
    if radius is None:
        return None
    half_a_rank = 0.5 / units.n_units
    reach = np.maximum(radius * scale, half_a_rank)
    first, second = _pairs_within(quantile.T / reach)
    if not are_most_columns and agreement(units.marked, first, second) < SOME_AGREEMENT:
        return None
    return NearCopies(linked_groups(first, second, units.n_units), [units.columns[i] for i in kept])


def _gaps_of_closest_pairs(units: Units, probes: np.ndarray) -> np.ndarray:
    """(n_columns, N_CLOSEST): the share of the rows that lie between the two of each pair, or 1 for different codes.

    A pair is the closer the less likely it is by chance: the product, over the columns, of the share of rows that are
    as near. A column that differs costs this product little, where it would swamp a Euclidean distance.
    """
    chance = np.ones((len(probes), units.n_units), np.float32)
    gap = np.empty_like(chance)
    for quantile, tied, is_ordered in zip(units.quantile, units.tied, units.is_ordered, strict=True):
        np.abs(np.subtract(quantile[probes, None], quantile, out=gap), out=gap)
        if not is_ordered:
            np.ceil(gap, out=gap)
        gap += tied[probes, None]
        chance *= gap
    chance[np.arange(len(probes)), probes] = np.inf
    closest = np.argsort(chance.min(axis=1), kind="stable")[:N_CLOSEST]
    partners = chance[closest].argmin(axis=1)
    differences = units.quantile[:, probes[closest]] - units.quantile[:, partners]
    gaps = abs(differences)
    return np.where(units.is_ordered[:, None], gaps, np.ceil(gaps))


def _isolating_radius(quantile: np.ndarray, scale: np.ndarray, tied: np.ndarray, probes: np.ndarray) -> float | None:
    """The Chebyshev radius, in units of `scale`, that holds the probes' copies and has the emptiest ring round it.

    A column whose scale is 0 must be equal. The ring round the radius reaches twice as far, and lets one such differ.
    """
    n_units = quantile.shape[1]
    radii = RADII[RADII * np.median(scale) <= MAX_RADIUS] if scale.any() else RADII[:1]
    distance = np.zeros((len(probes), n_units), np.float32)
    gap = np.empty_like(distance)
    for values in quantile[scale > 0] / scale[scale > 0, None]:
        np.subtract(values[probes, None], values, out=gap)
        np.abs(gap, out=gap)
        np.maximum(distance, gap, out=distance)
    distance[np.arange(len(probes)), probes] = np.inf
    n_unequal = np.zeros(distance.shape, np.uint8)
    for values in quantile[scale == 0]:
        n_unequal += values[probes, None] != values
    nearby = np.flatnonzero((n_unequal <= 1) & (distance <= 2 * radii[-1]))
    probe, near_distance, is_equal = nearby // n_units, distance.ravel()[nearby], n_unequal.ravel()[nearby] == 0

    growth = {}
    for radius in radii:
        inside = np.bincount(probe[is_equal & (near_distance <= radius)], minlength=len(probes))
        if np.median(inside) > MAX_MEAN_ROWS:
            break
        with_ring = np.bincount(probe[near_distance <= 2 * radius], minlength=len(probes))
        is_apart = inside <= MAX_MEAN_ROWS  # A probe in a crowd, such as one of many empty rows, would outweigh all.
        width = 2 * radius * scale[:, None] + tied[:, probes]
        share_as_near = np.minimum(width, 1)
        by_chance = n_units * share_as_near.prod(axis=0)
        n_inside = inside[is_apart].sum()
        if np.count_nonzero(inside[is_apart]) >= N_CLOSEST and n_inside >= MIN_OVER_CHANCE * by_chance[is_apart].sum():
            growth[radius] = with_ring[is_apart].sum() / n_inside
    if not growth or min(growth.values()) > MAX_GROWTH:
        return None
    return float(min(growth, key=growth.__getitem__) * np.sqrt(2))  # The middle of the ring.


def _pairs_within(points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Enough pairs to connect the points, of shape (n_units, n_columns), that are within 1 in every column."""
    distinct, one_of_each, which = np.unique(points, axis=0, return_index=True, return_inverse=True)
    distance, nearest = KDTree(distinct).query(distinct, LINKED_NEIGHBOURS + 1, p=np.inf, distance_upper_bound=1)
    point, neighbour = np.nonzero(np.isfinite(distance))
    first = np.append(np.arange(len(points)), one_of_each[point])
    second = np.append(one_of_each[which], one_of_each[nearest[point, neighbour]])
    return first[first != second], second[first != second]
