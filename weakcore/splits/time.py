"""Splitting along time: each model trains on the past, and is scored on the period that follows."""

import numpy as np

from weakcore.labels.likelihood import WeakLabels

FIRST_SHARE = 1 / 3
"""The earliest rows, with this share of the labels, are only trained on: a model from fewer would not be like ours."""
LEAST_PERIODS = 3
"""With fewer held-out periods, the change from one to the next could hardly be measured."""


def assign_periods(time: np.ndarray, labels: WeakLabels, n_periods: int) -> np.ndarray:
    """(n,) 0 for the earliest rows and those without a time, and then up to `n_periods` with equally many labels.

    Rows with one time share a period, and a bag goes by its last row, before which its label can't be known.
    """
    unit_time = np.full(labels.units.max() + 1, -np.inf)
    np.fmax.at(unit_time, labels.units, time)
    time = unit_time[labels.units]
    dated = np.isfinite(time)
    labelled = dated & labels.is_marked
    shares = np.linspace(FIRST_SHARE, 1, n_periods + 1)[:-1]
    ends = np.quantile(time[labelled if labelled.any() else dated], shares, method="lower")
    return np.searchsorted(np.unique(ends), time)


def past_and_next(
    period: np.ndarray, number: int, groups: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """The rows to train on, from before this period, and those to hold out, from within it.

    A group with rows on both sides keeps those of one side, by the toss of a coin.
    """
    past, within = period < number, period == number
    straddling = np.intersect1d(groups[past], groups[within])
    held_out_groups, trained_groups = np.array_split(rng.permutation(straddling), 2)
    train = past & ~np.isin(groups, held_out_groups)
    held_out = within & ~np.isin(groups, trained_groups)
    return np.flatnonzero(train), np.flatnonzero(held_out)
