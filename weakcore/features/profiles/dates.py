"""A date column in training. Later dates are drift, and never a change of meaning."""

from typing import Self

import numpy as np
import pandas as pd

from weakcore.features.dates import DateEncoder, read_dates
from weakcore.features.profiles.column import ColumnProfile, FilledCells


class DateProfile(ColumnProfile, frozen=True):
    first_month: int
    last_month: int
    """Counted from January 1970. A month is too coarse to be any row's value."""

    @classmethod
    def fit(cls, encoder: DateEncoder, cells: pd.Series) -> Self:
        months = _filled_months(encoder, cells)
        first, last = (months.min(), months.max()) if len(months) else (0, 0)
        return cls(encoder.column, len(months) / len(cells), int(first), int(last))

    def draw(self, encoder: DateEncoder, n_rows: int, rng: np.random.Generator) -> np.ndarray:
        bounds = np.array([self.first_month, self.last_month + 1], "datetime64[M]")
        start, stop = bounds.astype("datetime64[s]").astype(np.int64)
        return rng.integers(start, stop, n_rows).astype("datetime64[s]")

    def _compare_filled(self, encoder: DateEncoder, cells: pd.Series) -> FilledCells:
        months = _filled_months(encoder, cells)
        before = _describe(self.first_month, self.last_month)
        if not len(months):
            return FilledCells(0, before, "", 0)
        is_outside = (months < self.first_month) | (months > self.last_month)
        return FilledCells(len(months), before, _describe(months.min(), months.max()), is_outside.mean())


def _filled_months(encoder: DateEncoder, cells: pd.Series) -> np.ndarray:
    _, stamps = read_dates(encoder.column, cells, encoder.order)
    return stamps[~np.isnat(stamps)].astype("datetime64[M]").astype(np.int64)


def _describe(first_month: int, last_month: int) -> str:
    first, last = np.array([first_month, last_month], "datetime64[M]")
    return f"{first}" if first == last else f"{first} to {last}"
