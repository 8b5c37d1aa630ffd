"""Picking rows by a rule on one column."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from weakcore.errors import InputError
from weakcore.tables.dates import are_dotted, declared_date_readings
from weakcore.tables.durations import parse_durations
from weakcore.tables.numbers import best_number_readings
from weakcore.tables.options import DECIMALS, ReadOptions
from weakcore.tables.reading import DETECT
from weakcore.tables.text import Text, as_mask, as_text, drop_blanks

Test = Callable[[pd.Series, Any], pd.Series]

ORDERED: dict[str, Test] = {"is at least": pd.Series.ge, "is at most": pd.Series.le, "is": pd.Series.eq}
WORDED: dict[str, Test] = {
    "contains": lambda cells, text: cells.str.contains(text, regex=False),
    "is": pd.Series.eq,
    "starts with": lambda cells, text: cells.str.startswith(text),
}
WITHOUT_VALUE = ("is filled", "is blank")

_EXAMPLES = {"M": "a date such as 2025-03-31", "m": "a length of time such as 1:30:00"}


def _is_ordered(cells: pd.Series) -> bool:
    return cells.dtype.kind in "iufMm"


def tests_for(cells: pd.Series) -> list[str]:
    return [*(ORDERED if _is_ordered(cells) else WORDED), *WITHOUT_VALUE]


def matching_rows(cells: pd.Series, test: str, value: str = "", options: ReadOptions = DETECT) -> np.ndarray:
    """Positions of the rows that pass. `value` is read as the cells of a file with these `options` are.

    Text is compared in any case, and dates by day unless the value has a time. A blank has no value.
    """
    if test in WITHOUT_VALUE:
        filled = cells.notna().to_numpy() if _is_ordered(cells) else as_mask(drop_blanks(as_text(cells)).is_valid())
        return np.flatnonzero(filled if test == "is filled" else ~filled)
    if not _is_ordered(cells):
        lower_case = cells.astype("str").str.strip().str.lower()
        passed = WORDED[test](lower_case, value.strip().lower())
    else:
        limit = _read_limit(cells, value, options)
        if isinstance(limit, pd.Timestamp) and limit == limit.normalize():
            cells = cells.dt.normalize()
        passed = ORDERED[test](cells, limit)
    return np.flatnonzero(passed.to_numpy(dtype=bool, na_value=False))


def _read_limit(cells: pd.Series, value: str, options: ReadOptions) -> Any:
    text = pa.array([value.strip()], pa.large_string())
    limit: Any
    if cells.dtype.kind == "M":
        limit = pd.Timestamp(_read_date(text, options.types.get(str(cells.name), "date"), options), tz=cells.dt.tz)
    elif cells.dtype.kind == "m":
        limit = parse_durations(text)[0]
    elif value.strip().isdecimal():
        limit = int(value)  # exactly, as a float could not hold a long id
    else:
        readings = best_number_readings(text, list(DECIMALS))
        limit = readings.get(options.decimal or "point", next(iter(readings.values())))[0]
    if pd.isna(limit):
        example = _EXAMPLES.get(cells.dtype.kind, "a number such as 1250.5")
        raise InputError(f"Column {cells.name!r} can't be compared with {value!r}. Give {example}.")
    return limit


def _read_date(text: Text, column_type: str, options: ReadOptions) -> np.datetime64:
    """NaT if it is no date, or if it fits two orders and the file shows neither."""
    readings = declared_date_readings(text, column_type)
    if len(readings) == 1:
        return next(iter(readings.values()))[0]
    order = options.date_order or ("day-first" if are_dotted(text) else None)
    return readings[order][0] if order else np.datetime64("NaT", "us")
