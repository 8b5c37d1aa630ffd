"""Columns of text to numbers, dates and durations.

A type that the user set is obeyed. Otherwise a column that fits two readings follows the rest of the file, or asks.
"""

import re
from collections import defaultdict
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow.compute as pc
from msgspec.structs import replace

from weakcore.parallel import each
from weakcore.tables.dates import (
    are_dotted,
    declared_date_readings,
    detect_dates,
    from_day_numbers,
    spans_the_calendar,
)
from weakcore.tables.durations import duration_readings
from weakcore.tables.names import find_names
from weakcore.tables.numbers import (
    LARGEST_EXACT,
    best_number_readings,
    decorated_amounts,
    number_readings,
    parse_numbers,
    plain_readings,
)
from weakcore.tables.options import COLUMN_TYPES, DATE_ORDERS, DECIMALS, Ambiguous, ReadOptions
from weakcore.tables.percents import lost_their_percent_sign
from weakcore.tables.text import (
    LEAST_ALIKE,
    Text,
    as_column,
    as_mask,
    drop_blanks,
    name_key,
    quoted,
    sample_values,
    trim,
)

_FEWEST_ROWS_FOR_THREADS = 20_000  # Below this, starting them takes longer than they save.
_EXAMPLES = 3
_DIGIT_OR_DASH = re.compile(r"[-–\d]")
_MONTH_AS_NUMBER = re.compile(r"\d\d?\.(19|20)\d\d|(19|20)\d\d\.\d\d")
_NOTED = {
    "comma": "with decimal commas",
    "day-first": "with the day first",
    "month-first": "with the month first",
    "past-date": "with no two-digit year in the future, so that 55 is 1955",
    "future-date": "with every two-digit year in this century, so that 55 is 2055",
    "year-first-date": "with the year first, so that 24/01/31 is in 2024",
    "duration": "as lengths of time, in hours, minutes and seconds",
}


class Typed(NamedTuple):
    frame: pd.DataFrame
    notes: list[str]
    options: ReadOptions
    """Those that were given, with what the columns showed."""
    misfits: dict[str, np.ndarray]


class _Column(NamedTuple):
    text: Text
    readings: dict[str, np.ndarray]
    """By decimal mark or order of day and month, or under "" if neither matters. Empty for text."""
    decorated: bool = False
    """Whether these are numbers that may carry signs and units."""
    column_type: str | None = None
    """The type that was set, or one that a later file must be given to be read alike."""


def type_columns(
    texts: dict[str, Text],
    row_ids: np.ndarray,
    options: ReadOptions,
    matters: Callable[[str], bool],
    earlier: ReadOptions,
) -> Typed:
    """`matters` and `earlier` are those of `read_table`."""
    declared = _declared_types(list(texts), options, earlier)

    def read(name: str) -> _Column:
        if name in declared:
            return _read_as(trim(texts[name]), declared[name], options)
        return _detect(texts[name], options)

    threads = None if len(row_ids) > _FEWEST_ROWS_FOR_THREADS else 1
    columns = dict(zip(texts, each(read, texts, threads), strict=True))
    proven = {next(iter(column.readings)) for column in columns.values() if len(column.readings) == 1}

    frame: dict[str, object] = {}
    misfits: dict[str, np.ndarray] = {}
    notes: list[str] = []
    read_with: defaultdict[str, list[str]] = defaultdict(list)
    for name, column in columns.items():
        if not column.readings or (len(column.readings) > 1 and not matters(name)):
            frame[name] = as_column(column.text)
            continue
        convention = _choose_reading(name, column, proven, options, earlier)
        values = column.readings[convention]
        read_with[convention].append(name)
        read_with["duration" if values.dtype.kind == "m" else column.column_type or ""].append(name)
        if len(rows := _misfit_rows(column.text, values)):
            misfits[name] = rows
            notes.append(_misfit_note(name, column.text, rows, row_ids))
        if column.decorated:
            notes += _unit_notes(name, column.text, convention, options)
        if column.decorated and options.basic_formats and (bare := lost_their_percent_sign(column.text, values)).any():
            values = np.where(bare, (100 * values).round(12), values)
            notes.append(f"Column '{name}' has fractions among its percentages. They were multiplied by 100.")
        frame[name] = values.astype(np.int64) if _are_whole(values) else values
    notes += [f"Read {how}: {quoted(read_with[way])}." for way, how in _NOTED.items() if way in read_with]

    found = replace(
        options,
        decimal=options.decimal or _the_only(set(read_with), tuple(DECIMALS)),
        date_order=options.date_order or _the_only(set(read_with), DATE_ORDERS),
        types={name: column.column_type for name, column in columns.items() if column.column_type},
    )
    typed = pd.DataFrame(frame, copy=False)
    if declared:
        typed.attrs["column_types"] = {name: COLUMN_TYPES[column_type] for name, column_type in declared.items()}
    return Typed(typed, notes, found, misfits)


def _declared_types(names: list[str], options: ReadOptions, earlier: ReadOptions) -> dict[str, str]:
    """By the table's own names. A column that only the earlier file had, such as its labels, is no mistake."""
    if not options.types and not earlier.types:
        return {}
    present = set(map(name_key, names))
    inherited = {name: column_type for name, column_type in earlier.types.items() if name_key(name) in present}
    declared: dict[str, str] = {}
    for types in (inherited, options.types):
        declared |= {names[at]: types[name] for name, at in find_names(names, list(types)).items()}
    return declared


def _detect(text: Text, options: ReadOptions) -> _Column:
    """Numbers, else dates, else durations, else text."""
    plain = plain_readings(text)
    if plain is not None and not (options.all_formats and _may_be_months(text, plain)):
        return _Column(text, plain)
    text = trim(text)
    few = sample_values(text)
    has_digit = [bool(_DIGIT_OR_DASH.search(cell)) for cell in few.to_pylist()]
    if not has_digit or np.mean(has_digit) < LEAST_ALIKE / 2:  # half, since "inf" is a number too
        return _Column(text, {})
    months = options.all_formats and spans_the_calendar(few)
    if not months and (readings := number_readings(text, options.all_formats, few)):
        return _Column(text, readings, decorated=True)
    column_type, readings = detect_dates(text, few, options.cell_formats)
    if months and not readings:
        return _Column(text, number_readings(text), decorated=True)
    if not readings and options.all_formats:
        readings = duration_readings(text, few)
    return _Column(text, readings, column_type=column_type)


def _may_be_months(text: Text, plain: dict[str, np.ndarray]) -> bool:
    """Whether plain numbers could be 01.2020 and the like. The first cell spares nearly every column the full test."""
    if "point" not in plain:
        return False
    first = pc.first(text).as_py() or ""
    return _MONTH_AS_NUMBER.fullmatch(first) is not None and spans_the_calendar(sample_values(text))


def _read_as(text: Text, column_type: str, options: ReadOptions) -> _Column:
    """The readings of a column whose type is known. Any number of its cells may fail to fit."""
    kind = COLUMN_TYPES[column_type]
    if kind in ("category", "text"):
        return _Column(text, {}, column_type=column_type)
    filled = drop_blanks(text)
    if kind == "number":
        if durations := duration_readings(text, sample_values(text)):
            return _Column(text, durations, column_type=column_type)
        return _Column(text, best_number_readings(filled, list(DECIMALS)), decorated=True, column_type=column_type)
    readings = declared_date_readings(text, column_type)
    if all(np.isnat(stamps).all() for stamps in readings.values()):
        readings = {"": from_day_numbers(parse_numbers(filled, options.decimal or "point"))}
    return _Column(text, readings, column_type=column_type)


def _are_whole(values: np.ndarray) -> bool:
    def whole(some: np.ndarray) -> bool:
        return bool((some == np.floor(some)).all() and np.abs(some).max() < LARGEST_EXACT)

    return values.dtype.kind == "f" and whole(values[:20]) and whole(values)  # most columns fail in the first few


def _the_only(found: set[str], choices: tuple[str, ...]) -> str | None:
    """The choice that was found, if just one was."""
    among = found.intersection(choices)
    return among.pop() if len(among) == 1 else None


def _choose_reading(name: str, column: _Column, proven: set[str], options: ReadOptions, earlier: ReadOptions) -> str:
    """`proven` has the conventions that are the only reading of some column."""
    if len(column.readings) == 1:
        return next(iter(column.readings))
    first, second = column.readings.values()
    differs = (first != second) & ~np.isnan(first)
    example = column.text[int(differs.argmax())].as_py()
    if "point" in column.readings:
        if mark := _decimal_mark(column.text, example, _the_only(proven, tuple(DECIMALS)), options):
            return mark
        question = f"In column '{name}', {example} depends on whether the decimal mark is a point or a comma."
        raise Ambiguous(question, "decimal", tuple(DECIMALS))
    if order := _date_order(column.text, _the_only(proven, DATE_ORDERS), options, earlier):
        return order
    question = f"In column '{name}', {example} could have the day first or the month first."
    raise Ambiguous(question, "date_order", DATE_ORDERS)


def _date_order(text: Text, proven: str | None, options: ReadOptions, earlier: ReadOptions) -> str | None:
    """The order for a column that fits both, if anything tells it."""
    if options.date_order:
        return options.date_order
    if not are_dotted(sample_values(text)):
        return proven or earlier.date_order
    if not options.all_formats:
        return "day-first"
    same_source = options.separator == earlier.separator
    return proven or (earlier.date_order if same_source else None) or "day-first"  # as nearly all who write dots do


def _decimal_mark(text: Text, example: str, proven: str | None, options: ReadOptions) -> str | None:
    """The mark for a column that fits both, if anything tells it. `example` is a cell whose value depends on it."""
    has_point = "," not in example
    if options.separator is None and has_point and proven != "comma":
        return "point"  # a workbook's or Parquet's own numbers
    if options.decimal:
        return options.decimal
    usually_points = options.separator in ("comma", None)
    if proven == "comma" and usually_points and has_point:
        return None  # Sets such as "1,2" pass for decimal commas, which such files rarely have.
    if proven or options.separator == "semicolon":
        return proven
    every_cell_has_a_point = pc.all(pc.match_substring(text, ".")).as_py()
    return "point" if usually_points or every_cell_has_a_point else None


def _misfit_rows(text: Text, values: np.ndarray) -> np.ndarray:
    """The positions of the cells that hold something, yet have no value."""
    if values.dtype.kind == "i" or np.count_nonzero(no_value := np.isnan(values)) == text.null_count:
        return np.array([], dtype=int)
    return np.flatnonzero(no_value & as_mask(drop_blanks(text).is_valid()))


def _misfit_note(name: str, text: Text, rows: np.ndarray, row_ids: np.ndarray) -> str:
    examples = quoted(text.take(rows[:_EXAMPLES]).to_pylist())
    return (
        f"Cells of column '{name}' that do not fit its type and count as blank: {len(rows):,}, "
        f"from row {row_ids[rows[0]]:,} ({examples})."
    )


def _unit_notes(name: str, text: Text, decimal: str, options: ReadOptions) -> list[str]:
    """An example of each way in which letters or dashes in a column's cells went into its values."""
    has_letter_or_dash = pc.match_substring_regex(text, r"[A-Za-zÀ-ӿ一-鿿]|^\D*[-–]\D*$")  # \pL is far slower
    if not pc.any(has_letter_or_dash).as_py():
        return []
    spellings, amounts = decorated_amounts(text.filter(has_letter_or_dash), decimal or "point", options.all_formats)
    is_dash = ~as_mask(pc.match_substring_regex(spellings, r"\d"))
    has_unit = as_mask(amounts.units.is_valid())
    examples = []
    for cases in (amounts.scaled, is_dash, has_unit & ~is_dash & ~amounts.scaled):
        for at in np.flatnonzero(cases & np.isfinite(amounts.values))[:1].tolist():
            value = np.format_float_positional(amounts.values[at], trim="-")
            examples.append(f"'{spellings[at].as_py()}' is {value}")
    return [f"In column '{name}', {' and '.join(examples)}."] if examples else []
