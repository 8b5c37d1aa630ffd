"""A date as features: how late it is, and its place in the year, month, week and day."""

from typing import Self

import numpy as np
import pandas as pd

from weakcore.errors import InputError
from weakcore.features.blocks import FIT_ROWS
from weakcore.features.encoder import Encoder, Role
from weakcore.tables.dates import are_day_numbers, as_stamps, date_readings, from_day_numbers
from weakcore.tables.text import as_text, drop_blanks, quoted, sample

PARTS = ("days since 1970", "month", "day of the month", "weekday", "hour")

MICROSECONDS_PER_HOUR = 3_600e6
MICROSECONDS_PER_DAY = 24 * MICROSECONDS_PER_HOUR
WEEKDAY_OF_1970 = 3
"""1 January 1970 was a Thursday, and Monday is 0."""
MAX_DAYS = 1e9
"""No date is this far from 1970, so a run file that says so is damaged."""


class DateEncoder(Encoder, frozen=True):
    """A feature for each of the `PARTS` that varied in training. A blank gets their medians."""

    order: str
    """How text such as 01/02/2024 is read: "day-first", "month-first", or "" if training did not show it."""
    parts: tuple[int, ...]
    """Positions in `PARTS`."""
    medians: np.ndarray
    """Of shape (len(PARTS),). The days are counted from theirs, so that float32 keeps the hours apart."""

    def __post_init__(self) -> None:
        if self.medians.shape != (len(PARTS),) or not (np.abs(self.medians) < MAX_DAYS).all():
            raise ValueError("a date's medians are damaged")
        if not set(self.parts) <= set(range(len(PARTS))):
            raise ValueError("unknown part of a date")

    @classmethod
    def fit(cls, name: str, cells: pd.Series) -> Self:
        order, stamps = read_dates(name, cells)
        filled = stamps[~np.isnat(stamps)]
        parts = _split_into_parts(filled[:: 1 + len(filled) // FIT_ROWS])
        varying = np.flatnonzero(np.ptp(parts, axis=0) > 0)
        return cls(name, len(filled) < len(stamps), order, tuple(varying.tolist()), np.median(parts, axis=0))

    def _value_roles(self) -> list[Role]:
        return ["number"] * len(self.parts)

    def _encode_values(self, cells: pd.Series, out: np.ndarray) -> np.ndarray:
        _, stamps = read_dates(self.column, cells, self.order)
        is_blank = np.isnat(stamps)
        parts = _split_into_parts(stamps)
        parts[is_blank] = self.medians
        parts[:, 0] -= self.medians[0]
        out[:, : len(self.parts)] = parts[:, list(self.parts)]
        return is_blank


def read_dates(name: str, cells: pd.Series, order: str = "") -> tuple[str, np.ndarray]:
    """The order of day and month, and microsecond stamps with NaT for a blank. `order` settles text that fits both."""
    if cells.dtype.kind == "M":
        return "", as_stamps(cells)
    text = drop_blanks(as_text(cells))
    if text.null_count == len(text):
        return "", np.full(len(text), np.datetime64("NaT", "us"))
    if are_day_numbers(cells):
        return "", from_day_numbers(cells.to_numpy(float, na_value=np.nan))
    readings = date_readings(text)
    if len(readings) == 1:
        return next(iter(readings.items()))
    if order in readings:
        return order, readings[order]
    problem = "could be day-first or month-first" if readings else "are not dates in one format"
    examples = quoted(sample(text, 3).to_pylist())
    raise InputError(f"Column '{name}' should hold dates, but {examples} {problem}. Write them as 2024-01-31.")


def as_days(stamps: np.ndarray) -> np.ndarray:
    """Microsecond stamps as days since 1970, with NaN for NaT."""
    return np.where(np.isnat(stamps), np.nan, stamps.astype(np.int64) / MICROSECONDS_PER_DAY)


def _split_into_parts(stamps: np.ndarray) -> np.ndarray:
    """The `PARTS` of each stamp, of shape (n_rows, len(PARTS))."""
    midnight = stamps.astype("datetime64[D]")
    first_of_month = stamps.astype("datetime64[M]")
    days = as_days(stamps)
    month = first_of_month.astype(np.int64) % 12 + 1
    day_of_month = (midnight - first_of_month).astype(np.int64) + 1
    weekday = (np.floor(days) + WEEKDAY_OF_1970) % 7
    hour = (stamps - midnight).astype(np.int64) / MICROSECONDS_PER_HOUR
    return np.column_stack([days, month, day_of_month, weekday, hour])
