"""A column that says by its name that it is a repeated id. The app offers it as the group before any label is read."""

import re
from collections.abc import Collection

import pandas as pd

from weakcore.evaluation.checks.repeats.entities import MAX_MEAN_ROWS, MIN_REPEATED_SHARE
from weakcore.features.blocks import FIT_ROWS
from weakcore.features.columns import describe_columns
from weakcore.features.ids import ID_NAME
from weakcore.tables.text import unique_names

MIN_VALUES = 50
"""With fewer, a column such as `store_id` is a category whose values all recur in new data."""

_OWNER_NAME = re.compile(r"(?i)(customer|client|patient|user|account|member|household)([\W_]?(name|code))?|e-?mail")


def find_named_id(frame: pd.DataFrame, keep: Collection[str]) -> str | None:
    """The first column, apart from those in `keep`, that is named like an id and has many values that recur."""
    for position, name in enumerate(unique_names(frame.columns.tolist())):
        if name in keep or not (ID_NAME.search(name) or _OWNER_NAME.fullmatch(name)):
            continue
        column = frame.iloc[:, [position]].set_axis([name], axis=1)
        if describe_columns(column)[0].kind in ("number", "category") and _recur(column[name]):
            return name
    return None


def _recur(cells: pd.Series) -> bool:
    ids = cells.iloc[:FIT_ROWS].dropna()
    if ids.dtype.kind == "f" and (ids % 1 > 0).any():
        return False
    return max(MIN_VALUES, len(ids) / MAX_MEAN_ROWS) < ids.nunique() < (1 - MIN_REPEATED_SHARE) * len(ids)
