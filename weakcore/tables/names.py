"""Finding columns by name."""

from collections.abc import Sequence

import pandas as pd

from weakcore.errors import InputError
from weakcore.tables.text import name_key, quoted, unique_names


def find_columns(frame: pd.DataFrame, wanted: Sequence[str]) -> dict[str, int]:
    """The position of each wanted column: by its exact name or, failing that, ignoring case, spaces and underscores."""
    names = unique_names(frame.columns.tolist())
    position = {name: i for i, name in enumerate(names)}
    if inexact := [name for name in wanted if name not in position]:
        claimed = set(wanted)
        folded = {name_key(name): i for i, name in enumerate(names) if name not in claimed}
        if missing := [name for name in inexact if name_key(name) not in folded]:
            raise InputError(
                f"The table has no column {quoted(missing, 10)}. Its columns are {quoted(names, 20)}. "
                "Add the column or correct the name."
            )
        position |= {name: folded[name_key(name)] for name in inexact}
    return {name: position[name] for name in wanted}
