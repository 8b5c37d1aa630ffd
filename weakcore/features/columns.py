"""What each column holds, decided on a bounded sample."""

import re
from collections.abc import Collection
from typing import Literal

import msgspec
import numpy as np
import pandas as pd
import pyarrow.compute as pc

from weakcore.tables.dates import are_day_numbers, date_readings
from weakcore.tables.numbers import number_readings
from weakcore.tables.text import as_text, drop_blanks, sample, spread, unique_names

Kind = Literal["number", "category", "date", "text", "id", "constant"]

FIT_ROWS = 200_000
"""The most rows of a column that are looked at."""

UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff"
"""The scripts that are written without spaces: Thai, Lao, Burmese, Khmer, Japanese and Chinese."""

_FEWEST_IDS = 12
_FEWEST_GROUPS = 50
_WORD = re.compile(rf"[{UNSPACED}]{{1,3}}|[^\s{UNSPACED}]+")
_ID_NAME = re.compile(r"(?i:(?:^|[\W_])(?:id|uid|key|index|ref|no|nr|number)\.?$|^id[\W_]|^unnamed)|[a-z](?:Id|ID)$")
_OWNER_NAME = re.compile(r"(?i)(customer|client|patient|user|account|member|household)([\W_]?(name|code))?|e-?mail")
_CODE_NAME = re.compile(r"(?i:(?:^|[\W_])id$)|[a-z](?:Id|ID)$")
_DATE_NAME = re.compile(r"(?i:(?:^|[\W_])(?:date|datum|day|at|on|due|since|start|end)$|^date|\w{3}ed$)|[a-z]Date")
_SAME = "Every row has the same value."
_UNIQUE = "Nearly every row has its own code, as ids do."


class Column(msgspec.Struct, frozen=True):
    """A column's kind. `reason` says why an id or a constant is left out of learning."""

    name: str
    kind: Kind
    reason: str = ""


def describe_columns(frame: pd.DataFrame, keep: Collection[str] = ()) -> list[Column]:
    """The kind of each column, in order. Those in `keep` are never taken for ids."""
    names = unique_names(frame.columns.tolist())
    numeric = numeric_mask(frame)
    positions = np.flatnonzero(numeric)
    numbers = iter(_describe_numbers(take_columns(frame, positions), [names[i] for i in positions], keep))
    return [
        next(numbers) if numeric[i] else _describe_other(frame.iloc[:, i], name, keep) for i, name in enumerate(names)
    ]


def repeated_ids(frame: pd.DataFrame) -> list[str]:
    """The columns that are named like ids, and have many values that recur, as a customer's number does."""
    names = unique_names(frame.columns.tolist())
    likely = [at for at, name in enumerate(names) if _ID_NAME.search(name) or _OWNER_NAME.fullmatch(name)]
    frame = frame.iloc[:, likely].set_axis([names[at] for at in likely], axis=1)
    named = describe_columns(frame) if likely else []
    cells = {c.name: frame[c.name].iloc[:FIT_ROWS].dropna() for c in named if c.kind in ("number", "category")}
    whole = {name: ids for name, ids in cells.items() if ids.dtype.kind != "f" or not (ids % 1 > 0).any()}
    return [name for name, ids in whole.items() if max(_FEWEST_GROUPS, len(ids) / 50) < ids.nunique() < 0.9 * len(ids)]


def numeric_mask(frame: pd.DataFrame) -> np.ndarray:
    """Which columns already are numbers or booleans."""
    return np.array([dtype.kind in "biuf" for dtype in frame.dtypes.tolist()], dtype=bool)


def take_columns(frame: pd.DataFrame, positions: np.ndarray) -> pd.DataFrame:
    """The columns at `positions`, without a copy when that is all of them."""
    return frame if np.array_equal(positions, np.arange(frame.shape[1])) else frame.iloc[:, positions]


def as_floats(frame: pd.DataFrame) -> np.ndarray:
    """Numeric columns as one matrix, with NaN for a blank."""
    plain = all(isinstance(dtype, np.dtype) for dtype in set(frame.dtypes.tolist()))
    values = frame.to_numpy() if plain else frame.to_numpy(np.float64, na_value=np.nan)
    return values if values.dtype.kind == "f" else values.astype(np.float64)


def sorted_sample(frame: pd.DataFrame) -> np.ndarray:
    """A sample of each numeric column as a sorted row, with blanks and infinities last, as NaN."""
    rows = spread(len(frame), int(np.clip(50_000 // max(frame.shape[1], 1), 128, 1_000)))
    values = np.array(as_floats(frame.take(rows)).T, dtype=np.float64, order="C")
    values[np.isinf(values)] = np.nan
    values.sort()
    return values


def _describe_numbers(frame: pd.DataFrame, names: list[str], keep: Collection[str]) -> list[Column]:
    if frame.empty:
        return [Column(name, "constant", _SAME) for name in names]
    columns = [Column(name, "number") for name in names]
    values = sorted_sample(frame)
    if len(flat := np.flatnonzero((values[:, 0] == values[:, -1]) | np.isnan(values[:, 0]))):
        whole = as_floats(take_columns(frame, flat))  # A rare value can hide from the sample.
        empty = ~np.isfinite(whole).any(axis=0)
        for i in np.flatnonzero(empty | (whole == whole[0]).all(axis=0)).tolist():
            columns[flat[i]] = Column(names[flat[i]], "constant", "It has no values." if empty[i] else _SAME)
    filled = np.isfinite(values).sum(axis=1)
    repeats = (values[:, 1:] == values[:, :-1]).sum(axis=1)
    for i in np.flatnonzero(~(values > np.floor(values)).any(axis=1) & (filled >= _FEWEST_IDS)).tolist():
        if columns[i].kind == "constant" or names[i] in keep:
            continue
        if repeats[i] <= 0.1 * filled[i] and (reason := _whole_number_id(frame, i, names[i], values[i, : filled[i]])):
            columns[i] = Column(names[i], "id", reason)
        elif _CODE_NAME.search(names[i]):
            columns[i] = Column(names[i], "category")
    for i in np.flatnonzero((values[:, 0] > 30_000) & ~(values > 55_000).any(axis=1)).tolist():
        if _DATE_NAME.search(names[i]) and columns[i].kind != "constant" and are_day_numbers(frame.iloc[:, i]):
            columns[i] = Column(names[i], "date")
    return columns


def _whole_number_id(frame: pd.DataFrame, position: int, name: str, values: np.ndarray) -> str:
    """Why a column of whole numbers, mostly distinct in its sorted sample, is an id; "" if it is a measurement."""
    low, high = values[0], values[-1]
    # So many measurements in so narrow a range would repeat by chance.
    crowded = len(frame) ** 2 / (2 * (high - low + 1)) > 8 and (np.diff(values) > 0).mean() > 0.98
    clock = any(6e8 * unit < low and high < 2.2e9 * unit for unit in (1, 1e3, 1e6, 1e9))
    long = low >= 1e8 and not clock and (high < 10 * low or high >= 1e15) and (values % 10 > 0).any()
    named = bool(_ID_NAME.search(name))
    if not (crowded or long or named):
        return ""
    cells = frame.iloc[:FIT_ROWS, position].dropna()
    repeats = len(cells) - cells.nunique()
    if named or long:
        return _UNIQUE if repeats <= 0.1 * len(cells) else ""
    by_chance = len(cells) ** 2 / (2 * (float(cells.max()) - float(cells.min()) + 1))
    counts = by_chance > 8 and repeats <= min(0.02 * len(cells), by_chance / 20) and not clock
    return "It numbers the rows, as ids do." if counts else ""


def _describe_other(cells: pd.Series, name: str, keep: Collection[str]) -> Column:
    rows = len(cells)
    cells = cells.dropna()
    gaps = len(cells) < rows
    cells = cells.take(spread(len(cells), FIT_ROWS))
    if cells.dtype.kind in "Mm" and len(cells):
        if not gaps and cells.min() == cells.max():
            return Column(name, "constant", _SAME)
        return Column(name, "date" if cells.dtype.kind == "M" else "number")
    text = drop_blanks(as_text(cells))
    filled, different = len(text) - text.null_count, pc.count_distinct(text).as_py()
    if different == 0:
        return Column(name, "constant", "It has no values.")
    if different == 1 and filled == len(text) and not gaps:
        return Column(name, "constant", _SAME)
    few = sample(text, 2_000)
    if not isinstance(cells.dtype, pd.CategoricalDtype):
        if readings := number_readings(few):
            if different == 1:
                return Column(name, "number")
            values = next(iter(number_readings(text).values() or readings.values()))
            column = _describe_numbers(pd.DataFrame({name: values}), [name], keep)[0]
            return Column(name, "number") if column.kind == "constant" else column
        if len(date_readings(few)) == 1:
            return Column(name, "date")
    examples = few[:: max(1, len(few) // 300)].to_pylist()
    words = np.mean([len(_WORD.findall(cell)) for cell in examples])
    unique = filled >= _FEWEST_IDS and different > 0.9 * filled
    numbered = len({re.sub(r"\d+", "", cell) for cell in examples}) <= 2  # Customer 1, Customer 2
    varied = different > 100 or different > max(0.5 * filled, 5) or (words >= 4 and different > 20)
    if words >= 1.5 and varied and not numbered:
        return Column(name, "text")
    return Column(name, "id", _UNIQUE) if unique and name not in keep else Column(name, "category")
