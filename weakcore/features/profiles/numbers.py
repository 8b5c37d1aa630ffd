"""The numeric columns in training, as one block, and whether a later file has them in another unit."""

from collections.abc import Collection, Mapping
from typing import NamedTuple, Self

import msgspec
import numpy as np
import pandas as pd

from weakcore.features.blocks import as_floats, numeric_mask, take_columns
from weakcore.features.numeric import FLOAT32_MAX, NumericEncoder, parse_column
from weakcore.features.profiles.difference import (
    EMPTIED,
    Difference,
    has_drifted,
    is_emptied,
    plainly_exceeds,
    with_blanks,
)
from weakcore.features.profiles.units import same_unit, units_of

LEVELS = np.array([0.01, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.99])
"""The quantiles that are kept. The extremes are not, as each is one row's value."""
LOWEST, LOW, MEDIAN, HIGH, HIGHEST = 0, 1, 5, 9, 10
"""Positions in `LEVELS`."""
DIGITS = 3
"""Quantiles are rounded to so many significant digits."""
FLOAT32_TINY = float(np.finfo(np.float32).tiny)
"""Anything smaller is 0 to the model."""

MAX_UNREADABLE_SHARE = 0.1
"""Twice the share of stray cells that the reader lets pass in a column of numbers."""
MIN_SIZE_RATIO = 8
"""Prefixes change a unit by ten or more, and a median is known only roughly."""
MIN_LEVEL_CHANGE = 0.2
"""A level that moves by less than a fifth, as a year or a timestamp does, has not changed its unit."""
COUNTER_MAX_WIDENING = 1.3
COUNTER_MAX_SPANS = 3
"""A month or a running number goes on from where training ended: not much wider, and within a few of its spans."""

OTHER_UNIT = "Its unit has changed."
OTHER_SCALE = "Its values are on another scale."
UNREADABLE = "Many of its cells are not numbers."


class NumericProfile(msgspec.Struct, frozen=True, eq=False):
    columns: tuple[str, ...]
    filled: np.ndarray
    """The share of rows that had a value, of shape (n_columns,)."""
    quantiles: np.ndarray
    """Of the values, of shape (n_columns, len(LEVELS)). NaN where the sample had none."""
    size_quantiles: np.ndarray
    """The same for the absolute values that are not 0, which show the unit even of a sparse or centred column."""
    units: dict[str, str]
    """For the columns that were written with one."""

    def __post_init__(self) -> None:
        shape = (len(self.columns), len(LEVELS))
        if self.filled.shape != shape[:1] or self.quantiles.shape != shape or self.size_quantiles.shape != shape:
            raise ValueError("numeric columns and their quantiles disagree")

    @classmethod
    def fit(cls, encoder: NumericEncoder, frame: pd.DataFrame) -> Self:
        """`frame` is a sample of just the encoder's columns."""
        return cls._of(encoder.columns, _read(encoder, frame).values, units_of(frame, encoder.columns))

    @classmethod
    def _of(cls, columns: tuple[str, ...], values: np.ndarray, units: dict[str, str]) -> Self:
        filled = np.isfinite(values).mean(axis=1)
        return cls(columns, filled, _rounded_quantiles(values), _rounded_quantiles(_sizes(values)), units)

    def without(self, names: Collection[str]) -> Self:
        kept = [i for i, name in enumerate(self.columns) if name not in names]
        return type(self)(
            tuple(self.columns[i] for i in kept),
            self.filled[kept],
            self.quantiles[kept],
            self.size_quantiles[kept],
            {name: unit for name, unit in self.units.items() if name not in names},
        )

    def draw(self, column: str, n_rows: int, rng: np.random.Generator) -> np.ndarray:
        """Synthetic values like those of training."""
        return np.interp(rng.random(n_rows), LEVELS, self.quantiles[self.columns.index(column)])

    def compare(
        self, encoder: NumericEncoder, frame: pd.DataFrame, units: dict[str, str], n_training: int
    ) -> list[Difference]:
        """The columns of `frame`, a sample of just these columns, that differ from the `n_training` profiled rows."""
        values, n_unreadable = _read(encoder, frame)
        later = self._of(self.columns, values, units)
        n_rows, n_filled = len(frame), np.isfinite(values).sum(axis=1)
        problems = {
            OTHER_UNIT: self._have_other_units(units),
            UNREADABLE: plainly_exceeds(n_unreadable, n_filled + n_unreadable, MAX_UNREADABLE_SHARE),
            EMPTIED: is_emptied(n_filled, n_rows, self.filled),
            OTHER_SCALE: self._have_other_sizes(values) | self._have_left_range(values, later),
        }
        problem = np.select(list(problems.values()), list(problems), "")
        values_drifted = has_drifted(self._distances(values), self.filled * n_training, n_filled)
        blanks_drifted = has_drifted(abs(later.filled - self.filled), n_training, n_rows)
        return [
            Difference(
                self.columns[i], self._describe(i), later._describe(i, n_unreadable[i] / n_rows), str(problem[i])
            )
            for i in np.flatnonzero((problem != "") | values_drifted | blanks_drifted).tolist()
        ]

    def _have_other_units(self, units: Mapping[str, str]) -> np.ndarray:
        """A unit that only one file writes proves nothing, so there the values decide."""
        changed = {name for name, unit in units.items() if not same_unit(unit, self.units.get(name, unit))}
        return np.array([name in changed for name in self.columns], dtype=bool)

    def _have_other_sizes(self, values: np.ndarray) -> np.ndarray:
        """Whether most values are many times larger, or smaller, than the usual one, and than nine in ten were."""
        low, median, high = self.size_quantiles[:, [LOW, MEDIAN, HIGH]].T
        sizes = _sizes(values)
        too_large = sizes > np.maximum(median * MIN_SIZE_RATIO, high)[:, None]
        too_small = sizes < np.minimum(median / MIN_SIZE_RATIO, low)[:, None]
        return _holds_for_most(too_large, sizes) | _holds_for_most(too_small, sizes)

    def _have_left_range(self, values: np.ndarray, later: Self) -> np.ndarray:
        """Whether most values lie outside training's range, as pounds for kilograms do, and time doesn't explain it."""
        old, new = self.quantiles.T, later.quantiles.T
        slack = _rounding_error(self.quantiles).T
        above = values > (old[HIGHEST] + slack[HIGHEST])[:, None]
        below = values < (old[LOWEST] - slack[LOWEST])[:, None]
        shift = new[MEDIAN] - old[MEDIAN]
        keeps_level = abs(shift) < MIN_LEVEL_CHANGE * abs(old[MEDIAN])
        span = old[HIGHEST] - old[LOWEST]
        goes_on = (
            (new[LOW] >= old[HIGH])
            & (new[HIGH] - new[LOW] <= COUNTER_MAX_WIDENING * (old[HIGH] - old[LOW]))
            & (shift <= COUNTER_MAX_SPANS * span)
        )
        # A column that nearly always had one value shows no range to leave.
        return _holds_for_most(above | below, values) & (span > 0) & ~keeps_level & ~goes_on

    def _distances(self, values: np.ndarray) -> np.ndarray:
        """The Kolmogorov distance max |F_later − F_training| of each column, at the kept quantiles.

        With ties, a quantile's level lies anywhere between the shares below it and up to it.
        """
        n_filled = np.maximum(np.isfinite(values).sum(axis=1), 1)
        distances = np.zeros(len(values))
        slacks = _rounding_error(self.quantiles)
        for level, quantile, slack in zip(LEVELS, self.quantiles.T, slacks.T, strict=True):
            share_below = (values < (quantile - slack)[:, None]).sum(axis=1) / n_filled
            share_up_to = (values <= (quantile + slack)[:, None]).sum(axis=1) / n_filled
            distances = np.max([distances, share_below - level, level - share_up_to], axis=0)
        return distances

    def _describe(self, i: int, unreadable: float = 0) -> str:
        low, high = (f"{value:,.12g}" for value in self.quantiles[i, [LOW, HIGH]])
        span = low if low == high else f"{low} to {high}"
        parts = [f"mostly {span} {self.units.get(self.columns[i], '')}".strip()] if self.filled[i] else []
        parts += [f"{unreadable:.0%} not numbers"] if unreadable else []
        return with_blanks("; ".join(parts), self.filled[i] + unreadable)


class _Sample(NamedTuple):
    values: np.ndarray
    """Of shape (n_columns, n_rows), with NaN for whatever is no finite number."""
    n_unreadable: np.ndarray


def _read(encoder: NumericEncoder, frame: pd.DataFrame) -> _Sample:
    is_numeric = numeric_mask(frame)
    values = np.empty(frame.shape[::-1])
    values[is_numeric] = as_floats(take_columns(frame, np.flatnonzero(is_numeric))).T
    n_unreadable = np.zeros(len(values), int)
    for i in np.flatnonzero(~is_numeric).tolist():
        parsed = parse_column(frame.iloc[:, i], encoder.columns[i] in encoder.decimal_commas)
        values[i], n_unreadable[i] = parsed.values, parsed.unreadable.sum()
    # Clipped as the features are, which also keeps differences of values finite.
    values = np.where(np.isfinite(values), values.clip(-FLOAT32_MAX, FLOAT32_MAX), np.nan)
    return _Sample(values, n_unreadable)


def _sizes(values: np.ndarray) -> np.ndarray:
    return np.where(values == 0, np.nan, abs(values))


def _holds_for_most(holds: np.ndarray, values: np.ndarray) -> np.ndarray:
    return plainly_exceeds(holds.sum(axis=1), np.isfinite(values).sum(axis=1), 0.5)


def _rounded_quantiles(values: np.ndarray) -> np.ndarray:
    """`np.nanquantile` would loop over the columns."""
    n_filled = np.isfinite(values).sum(axis=1, keepdims=True)
    ranks = np.round(LEVELS * np.maximum(n_filled - 1, 0)).astype(int)
    quantiles = np.take_along_axis(np.sort(values), ranks, axis=1)
    scales = _scales(quantiles)
    steps = 10 ** (np.floor(np.log10(np.where(scales > FLOAT32_TINY, scales, 1))) + 1 - DIGITS)
    return np.round(quantiles / steps) * steps


def _scales(quantiles: np.ndarray) -> np.ndarray:
    """What the digits of each quantile are counted from: itself or, for a column far from 0, the column's span."""
    span = quantiles[:, [HIGHEST]] - quantiles[:, [LOWEST]]
    return np.where(span > 0, np.minimum(abs(quantiles), span), abs(quantiles))


def _rounding_error(quantiles: np.ndarray) -> np.ndarray:
    """A bound on how far rounding moved each quantile."""
    return 10.0 ** (1 - DIGITS) * _scales(quantiles)
