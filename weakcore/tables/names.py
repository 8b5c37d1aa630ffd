"""Finding columns by name."""

import re
from collections.abc import Sequence

import pandas as pd

from weakcore.errors import InputError
from weakcore.tables.text import name_key, quoted, unique_names

TRUTH_NAME = re.compile(r"(?i)^(true|truth|actual|gold|ground.?truth)([\W_]|$)|[\W_]truth$")
"""The name of a column, or a file, that probably holds true labels."""


def find_columns(frame: pd.DataFrame, wanted: Sequence[str]) -> dict[str, int]:
    """The position of each wanted column: by its exact name or, failing that, ignoring case, spaces and underscores."""
    return find_names(unique_names(frame.columns.tolist()), wanted)


def find_column(frame: pd.DataFrame, name: str) -> int:
    return find_columns(frame, [name])[name]


def select_columns(frame: pd.DataFrame, wanted: Sequence[str]) -> pd.DataFrame:
    """Just the wanted columns, in that order and under those names."""
    position = find_columns(frame, wanted)
    return frame.iloc[:, list(position.values())].set_axis(list(position), axis=1)


def find_names(names: Sequence[str], wanted: Sequence[str]) -> dict[str, int]:
    """`find_columns`, among names that are unique."""
    position = {name: i for i, name in enumerate(names)}
    if inexact := [name for name in wanted if name not in position]:
        claimed = set(wanted)
        by_key = {name_key(name): i for i, name in enumerate(names) if name not in claimed}
        if missing := [name for name in inexact if name_key(name) not in by_key]:
            raise InputError(
                f"The table has no column {quoted(missing, 10)}. Its columns are {quoted(names, 20)}. "
                "Add the column or correct the name."
            )
        position |= {name: by_key[name_key(name)] for name in inexact}
    return {name: position[name] for name in wanted}
