"""Picking rows by a rule on one column."""

from __future__ import annotations

from collections.abc import Callable
from datetime import date
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_bool_dtype, is_datetime64_any_dtype, is_numeric_dtype

from weakcore.errors import InputError

Test = Callable[[pd.Series, Any], pd.Series]

ORDERED: dict[str, Test] = {"is at least": pd.Series.ge, "is at most": pd.Series.le, "is": pd.Series.eq}
WORDED: dict[str, Test] = {
    "contains": lambda cells, text: cells.str.contains(text, regex=False),
    "is": pd.Series.eq,
    "starts with": lambda cells, text: cells.str.startswith(text),
}
WITHOUT_VALUE: dict[str, Callable[[pd.Series], pd.Series]] = {"is filled": pd.Series.notna, "is blank": pd.Series.isna}


def _is_ordered(cells: pd.Series) -> bool:
    return is_datetime64_any_dtype(cells) or (is_numeric_dtype(cells) and not is_bool_dtype(cells))


def tests_for(cells: pd.Series) -> list[str]:
    return [*(ORDERED if _is_ordered(cells) else WORDED), *WITHOUT_VALUE]


def matching_rows(cells: pd.Series, test: str, value: str = "") -> np.ndarray:
    """Positions of the rows that pass. Text is compared in any case, dates by day, and a blank has no value."""
    if test in WITHOUT_VALUE:
        passed = WITHOUT_VALUE[test](cells)
    elif not _is_ordered(cells):
        passed = WORDED[test](cells.astype("str").str.strip().str.lower(), value.strip().lower())
    else:
        dates = is_datetime64_any_dtype(cells)
        try:
            limit = pd.Timestamp(date.fromisoformat(value.strip()), tz=cells.dt.tz) if dates else pd.to_numeric(value)
        except ValueError:
            example = "a date such as 2025-03-31" if dates else "a number such as 1250.5"
            raise InputError(f"Column {cells.name!r} can't be compared with {value!r}. Give {example}.") from None
        passed = ORDERED[test](cells.dt.normalize() if dates else cells, limit)
    return np.flatnonzero(passed.to_numpy(dtype=bool, na_value=False))
