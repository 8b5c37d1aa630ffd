"""Columns of text to numbers and dates. A column that fits two readings follows the rest of the file, or asks."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import msgspec
import numpy as np
import pandas as pd
import pyarrow.compute as pc

from weakcore.parallel import each
from weakcore.tables.dates import date_readings
from weakcore.tables.numbers import number_readings, plain_readings
from weakcore.tables.options import DATE_ORDERS, DECIMALS, Ambiguous, ReadOptions
from weakcore.tables.percents import stray_fractions
from weakcore.tables.text import Text, as_column, drop_blanks, quoted, trim

_LONG = 20_000
_WAYS = {"comma": "with decimal commas", "day-first": "with the day first", "month-first": "with the month first"}


class Typed(NamedTuple):
    frame: pd.DataFrame
    notes: list[str]
    options: ReadOptions


def type_columns(
    columns: dict[str, Text], row_numbers: np.ndarray, options: ReadOptions, matters: Callable[[str], bool]
) -> Typed:
    mixed, threads = options.cell_formats != "ignore", None if len(row_numbers) > _LONG else 1
    read = dict(zip(columns, each(partial(_read, mixed=mixed), columns.values(), threads), strict=True))
    proven = {next(iter(readings)) for _, readings, _ in read.values() if len(readings) == 1}
    frame: dict[str, object] = {}
    notes: list[str] = []
    used: dict[str, list[str]] = {}
    for name, (text, readings, dressed) in read.items():
        if not readings or (len(readings) > 1 and not matters(name)):
            frame[name] = as_column(text)
            continue
        way = next(iter(readings)) if len(readings) == 1 else _settle(name, text, readings, proven, options)
        used.setdefault(way, []).append(name)
        values = readings[way]
        if values.dtype.kind != "i" and np.count_nonzero(blank := np.isnan(values)) > text.null_count:
            notes += _stray_note(name, text, blank, row_numbers)
        if mixed and dressed and (fractions := stray_fractions(text, values)).any():
            values = np.where(fractions, (100 * values).round(12), values)
            notes.append(f"Column '{name}' has fractions among its percentages. They were multiplied by 100.")
        whole = values.dtype.kind == "f" and _whole(values[:20]) and _whole(values)
        frame[name] = values.astype(np.int64) if whole else values
    notes += [f"Read {how}: {quoted(used[way])}." for way, how in _WAYS.items() if way in used]
    decimal = options.decimal or _only(set(used), tuple(DECIMALS))
    order = options.date_order or _only(set(used), DATE_ORDERS)
    return Typed(
        pd.DataFrame(frame, copy=False), notes, msgspec.structs.replace(options, decimal=decimal, date_order=order)
    )


def _read(text: Text, mixed: bool) -> tuple[Text, dict[str, np.ndarray], bool]:
    """The text, its readings, and whether they are of numbers that may carry signs and units."""
    if (readings := plain_readings(text)) is not None:
        return text, readings, False
    readings = number_readings(text := trim(text))
    return text, readings or date_readings(text, mixed), bool(readings)


def _whole(values: np.ndarray) -> bool:
    return bool((values == np.floor(values)).all() and np.abs(values).max() < 2.0**53)


def _only(found: set[str], choices: tuple[str, ...]) -> str | None:
    return next(iter(both)) if len(both := found & set(choices)) == 1 else None


def _settle(name: str, text: Text, readings: dict[str, np.ndarray], proven: set[str], options: ReadOptions) -> str:
    first, second = readings.values()
    example = text[int(np.argmax((first != second) & ~np.isnan(first)))].as_py()
    if "point" not in readings:
        if order := options.date_order or _only(proven, DATE_ORDERS):
            return order
        question = f"In column '{name}', {example} could have the day first or the month first."
        raise Ambiguous(question, "date_order", DATE_ORDERS)
    mark = _only(proven, tuple(DECIMALS))
    if options.separator is None and "," not in example and mark != "comma":  # A workbook's or Parquet's own numbers.
        return "point"
    if options.separator in ("comma", None) and mark == "comma" and "," not in example:
        mark = None  # Sets such as "1,2" pass for decimal commas, which such files rarely have.
    elif mark is None and options.separator != "semicolon":
        usual = options.separator in ("comma", None) or pc.all(pc.match_substring(text, ".")).as_py()
        mark = "point" if usual else None
    if mark := options.decimal or mark:
        return mark
    question = f"In column '{name}', {example} depends on whether the decimal mark is a point or a comma."
    raise Ambiguous(question, "decimal", tuple(DECIMALS))


def _stray_note(name: str, text: Text, blank: np.ndarray, row_numbers: np.ndarray) -> list[str]:
    strays = np.flatnonzero(blank & np.array(drop_blanks(text).is_valid()))
    if not len(strays):
        return []
    examples = quoted(text.take(strays[:3]).to_pylist())
    return [
        f"Cells of column '{name}' that do not fit the rest and count as blank: {len(strays):,}, "
        f"from row {row_numbers[strays[0]]:,} ({examples})."
    ]
