"""Which rows pass a condition or a rule, and the votes that rules cast."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from weakcore.errors import InputError
from weakcore.rules.rule import NO_WORD, ORDERED_TESTS, TEXT_TESTS, WITHOUT_VALUE, Condition, Rule
from weakcore.rules.searching import Search
from weakcore.tables.dates import are_dotted, declared_date_readings
from weakcore.tables.durations import parse_durations
from weakcore.tables.names import find_column
from weakcore.tables.numbers import best_number_readings
from weakcore.tables.options import DECIMALS, ReadOptions
from weakcore.tables.reading import DETECT
from weakcore.tables.table import Table
from weakcore.tables.text import Text, as_mask, as_text, distinct, drop_blanks, unique_names

_COMPARISONS: dict[str, Callable[[pd.Series, Any], pd.Series]] = {
    "is at least": pd.Series.ge,
    "is at most": pd.Series.le,
    "is": pd.Series.eq,
}
_EXAMPLES = {"M": "a date such as 2025-03-31", "m": "a length of time such as 1:30:00"}


def is_ordered(cells: pd.Series) -> bool:
    return cells.dtype.kind in "iufMm"


def tests_for(cells: pd.Series) -> list[str]:
    return [*(ORDERED_TESTS if is_ordered(cells) else TEXT_TESTS), *WITHOUT_VALUE]


def tested_cells(table: Table, condition: Condition) -> pd.Series:
    return table.frame.iloc[:, find_column(table.frame, condition.column)]


def passes(cells: pd.Series, condition: Condition, options: ReadOptions = DETECT) -> np.ndarray:
    """(n,) bool. The condition's value is read as the cells of a file with these `options` are.

    Text is compared in any case, and dates by day unless the value has a time. A blank has no value.
    """
    test = condition.test
    if test not in tests_for(cells):
        raise InputError(
            f"A rule asks whether {condition}, which doesn't suit that column's type. "
            f"Change the type, or choose one of: {', '.join(tests_for(cells))}."
        )
    if not condition.is_complete:
        raise InputError(f"A rule asks whether {condition.column} {test}, but has no value. Give one.")
    if test in WITHOUT_VALUE:
        filled = cells.notna().to_numpy() if is_ordered(cells) else as_mask(drop_blanks(as_text(cells)).is_valid())
        return filled if test == "is filled" else ~filled
    if not is_ordered(cells):
        return ~_has_match(cells, condition) if test == NO_WORD else _has_match(cells, condition)
    limit = _read_limit(cells, condition.value, options)
    if isinstance(limit, pd.Timestamp) and limit == limit.normalize():
        cells = cells.dt.normalize()
    return _COMPARISONS[test](cells, limit).to_numpy(dtype=bool, na_value=False)


def matches(table: Table, rule: Rule) -> np.ndarray:
    """(n,) bool: the rows that the rule labels, if it is on."""
    passed = [passes(tested_cells(table, condition), condition, table.options) for condition in rule.when]
    return np.all(passed, axis=0) if rule.join == "and" else np.any(passed, axis=0)


def cast_votes(rules: Sequence[Rule], matched: Sequence[np.ndarray]) -> pd.DataFrame:
    """A column for each rule, with what it says on the rows that it `matched` and blanks on the others."""
    columns = [
        pd.Categorical.from_codes(rows.astype(np.int8) - 1, pd.Index([rule.says.strip()]))
        for rule, rows in zip(rules, matched, strict=True)
    ]
    return pd.DataFrame(dict(zip(unique_names(rules), columns, strict=True)))


def _has_match(cells: pd.Series, condition: Condition) -> np.ndarray:
    text_of_row, texts = distinct(as_text(cells))
    has_match = np.zeros(len(texts) + 1, bool)  # the code of a blank, -1, finds the last
    has_match[[position for position, _, _ in Search(condition).matches(texts)]] = True
    return has_match[text_of_row]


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
