"""The units and currencies that numbers were written with."""

import re
from collections.abc import Sequence

import pandas as pd

from weakcore.tables.numbers import usual_unit
from weakcore.tables.text import as_text, fold

EXAMPLE_CELLS = 50
"""The cells of each column that are read for its unit. A column has one unit, so few are needed."""

_NO_PART_OF_A_NUMBER = re.compile(r"[^-+.,\d\se]")
_SYMBOLS = {"usd": "$", "us$": "$", "eur": "€", "gbp": "£", "jpy": "¥", "inr": "₹", "rs": "₹"}


def units_of(written: pd.DataFrame, names: Sequence[str]) -> dict[str, str]:
    """The unit of each column that has one. `written` holds the cells of the columns called `names`, in order."""
    units = {}
    for i, dtype in enumerate(written.dtypes.tolist()):
        if dtype.kind != "O":
            continue
        examples = [cell for cell in written.iloc[:, i].tolist() if isinstance(cell, str) and cell][:EXAMPLE_CELLS]
        # Most columns have bare numbers, and looking for a unit takes milliseconds.
        if _NO_PART_OF_A_NUMBER.search("".join(examples)) and (unit := usual_unit(as_text(pd.Series(examples)))):
            units[names[i]] = unit
    return units


def same_unit(first: str, second: str) -> bool:
    """Whether two units differ only in case, a plural, a degree sign, or a currency's code for its symbol."""
    return _key(first) == _key(second)


def _key(unit: str) -> str:
    folded = fold(unit).removeprefix("°")
    return _SYMBOLS.get(folded, folded.removesuffix("s") if len(folded) > len("ms") else folded)
