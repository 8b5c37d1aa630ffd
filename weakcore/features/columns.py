"""What each column holds, decided on a bounded sample."""

import re
from collections.abc import Collection, Mapping
from typing import Literal

import msgspec
import numpy as np
import pandas as pd
import pyarrow.compute as pc

from weakcore.features import ids
from weakcore.features.blocks import FIT_ROWS, as_floats, numeric_mask, sorted_sample, take_columns
from weakcore.features.text import count_words
from weakcore.tables.dates import are_day_numbers, date_readings
from weakcore.tables.numbers import number_readings
from weakcore.tables.text import Text, as_text, drop_blanks, sample, spread, unique_names

ColumnKind = Literal["number", "category", "date", "text", "id", "constant"]

PARSED_CELLS = 2_000
"""The cells that are tried as numbers and as dates."""
EXAMPLE_CELLS = 300
"""The cells whose words are counted."""
SPREADSHEET_DAYS = (30_000, 55_000)
"""1982 to 2050, as a spreadsheet counts days."""
TEXT_WORDS, SENTENCE_WORDS = 1.5, 4
"""The mean words in a cell from which a column may be free text, and from which its cells are sentences."""
MAX_LEVELS, MAX_SENTENCE_LEVELS = 100, 20
"""With more distinct phrases, or sentences, than this, their words say more than one feature for each would."""
FEW_LEVELS = 5
"""So few distinct phrases are a category even in a table of a handful of rows."""
MAX_TEMPLATES = 2
"""Cells such as "Customer 1" and "Customer 2" are codes, if they take so few forms without their digits."""

_CODE_NAME = re.compile(r"(?i:(?:^|[\W_])id$)|[a-z](?:Id|ID)$")
_DATE_NAME = re.compile(r"(?i:(?:^|[\W_])(?:date|datum|day|at|on|due|since|start|end)$|^date|\w{3}ed$)|[a-z]Date")
_CONSTANT = "Every row has the same value."
_EMPTY = "It has no values."


class Column(msgspec.Struct, frozen=True):
    """A column's kind. `reason` says why an id or a constant is left out of learning."""

    name: str
    kind: ColumnKind
    reason: str = ""


def describe_columns(frame: pd.DataFrame, keep: Collection[str] = ()) -> list[Column]:
    """The kind of each column, in order. Those in `keep` are never taken for ids.

    A type that the user set, which the reader notes in `frame.attrs["column_types"]`, overrules every guess.
    """
    names = unique_names(frame.columns.tolist())
    is_numeric = numeric_mask(frame)
    numeric = np.flatnonzero(is_numeric)
    numbers = iter(_describe_numbers(take_columns(frame, numeric), [names[i] for i in numeric], keep))
    guessed = [
        next(numbers) if is_numeric[i] else _describe_other(frame.iloc[:, i], name, keep)
        for i, name in enumerate(names)
    ]
    chosen: Mapping[str, ColumnKind] = frame.attrs.get("column_types", {})
    return [
        Column(column.name, chosen[column.name]) if column.name in chosen and column.kind != "constant" else column
        for column in guessed
    ]


def _describe_numbers(frame: pd.DataFrame, names: list[str], keep: Collection[str]) -> list[Column]:
    """Numeric columns are measurements, unless they are constant, ids, codes or a spreadsheet's dates."""
    if frame.empty:
        return [Column(name, "constant", _CONSTANT) for name in names]
    values = sorted_sample(frame)
    constants = _constant_numbers(frame, values)
    columns = [
        Column(name, "constant", constants[i]) if i in constants else Column(name, "number")
        for i, name in enumerate(names)
    ]

    n_filled = np.isfinite(values).sum(axis=1)
    n_repeats = (values[:, 1:] == values[:, :-1]).sum(axis=1)
    is_whole = ~(values > np.floor(values)).any(axis=1)
    for i in np.flatnonzero(is_whole & (n_filled >= ids.MIN_ROWS)).tolist():
        if i in constants or names[i] in keep:
            continue
        rarely_repeats = n_repeats[i] <= ids.MAX_REPEATED_SHARE * n_filled[i]
        if rarely_repeats and (reason := ids.whole_number_id(frame, i, names[i], values[i, : n_filled[i]])):
            columns[i] = Column(names[i], "id", reason)
        elif _CODE_NAME.search(names[i]):
            columns[i] = Column(names[i], "category")

    first_day, last_day = SPREADSHEET_DAYS
    may_be_days = (values[:, 0] > first_day) & ~(values > last_day).any(axis=1)
    for i in np.flatnonzero(may_be_days).tolist():
        if i not in constants and _DATE_NAME.search(names[i]) and are_day_numbers(frame.iloc[:, i]):
            columns[i] = Column(names[i], "date")
    return columns


def _constant_numbers(frame: pd.DataFrame, values: np.ndarray) -> dict[int, str]:
    """The positions of the columns that don't vary, each with its reason. `values` is their `sorted_sample`."""
    looks_constant = np.flatnonzero((values[:, 0] == values[:, -1]) | np.isnan(values[:, 0]))
    if not len(looks_constant):
        return {}
    all_rows = as_floats(take_columns(frame, looks_constant))  # A rare value can hide from the sample.
    is_empty = ~np.isfinite(all_rows).any(axis=0)
    is_constant = (all_rows == all_rows[0]).all(axis=0)
    return {
        int(looks_constant[i]): _EMPTY if is_empty[i] else _CONSTANT for i in np.flatnonzero(is_empty | is_constant)
    }


def _describe_other(cells: pd.Series, name: str, keep: Collection[str]) -> Column:
    """A column of times or of text. The text may spell numbers or dates."""
    filled = cells.dropna()
    has_blanks = len(filled) < len(cells)
    filled = filled.take(spread(len(filled), FIT_ROWS))
    if filled.dtype.kind in "Mm" and len(filled):
        if not has_blanks and filled.min() == filled.max():
            return Column(name, "constant", _CONSTANT)
        return Column(name, "date" if filled.dtype.kind == "M" else "number")

    text = drop_blanks(as_text(filled))
    n_filled = len(text) - text.null_count
    n_distinct = pc.count_distinct(text).as_py()
    if n_distinct == 0:
        return Column(name, "constant", _EMPTY)
    if n_distinct == 1 and not text.null_count and not has_blanks:
        return Column(name, "constant", _CONSTANT)

    examples = sample(text, PARSED_CELLS)
    if not isinstance(filled.dtype, pd.CategoricalDtype):
        if readings := number_readings(examples):
            values = next(iter((number_readings(text) or readings).values()))
            column = _describe_numbers(pd.DataFrame({name: values}), [name], keep)[0]
            # One number among blanks still tells the filled rows from the others.
            return Column(name, "number") if column.kind == "constant" else column
        if len(date_readings(examples)) == 1:
            return Column(name, "date")
    if _is_free_text(examples, n_distinct, n_filled):
        return Column(name, "text")
    if ids.mostly_distinct(n_distinct, n_filled) and name not in keep:
        return Column(name, "id", ids.UNIQUE)
    return Column(name, "category")


def _is_free_text(examples: Text, n_distinct: int, n_filled: int) -> bool:
    """Whether cells hold several words, in too many combinations to be levels of a category."""
    cells = examples[:: max(1, len(examples) // EXAMPLE_CELLS)].to_pylist()
    mean_words = np.mean([count_words(cell) for cell in cells])
    templates = {re.sub(r"\d+", "", cell) for cell in cells}
    most_levels = MAX_SENTENCE_LEVELS if mean_words >= SENTENCE_WORDS else MAX_LEVELS
    is_varied = n_distinct > most_levels or n_distinct > max(n_filled / 2, FEW_LEVELS)
    return bool(mean_words >= TEXT_WORDS and is_varied and len(templates) > MAX_TEMPLATES)
