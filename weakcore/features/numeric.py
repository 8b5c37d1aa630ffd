"""How numeric columns become features. They are handled as one block, so that wide tables stay fast."""

from collections.abc import Collection, Sequence

import msgspec
import numpy as np
import pandas as pd
import pyarrow.compute as pc

from weakcore.errors import InputError
from weakcore.features.columns import as_floats, numeric_mask, sorted_sample, take_columns
from weakcore.tables.cells import NO, YES
from weakcore.tables.numbers import number_readings, parse_numbers
from weakcore.tables.text import as_text, drop_blanks, quoted

_LARGEST = float(np.finfo(np.float32).max)


class Numbers(msgspec.Struct, frozen=True, eq=False):
    """The values of the columns that vary, less `centre`, then a 0/1 feature for each column with blanks."""

    columns: tuple[str, ...]
    varies: np.ndarray
    blank: np.ndarray
    median: np.ndarray
    centre: np.ndarray
    commas: tuple[str, ...]
    """The columns that came as text with decimal commas."""

    def __post_init__(self) -> None:
        if any(part.shape != (len(self.columns),) for part in (self.varies, self.blank, self.median, self.centre)):
            raise ValueError("numeric columns and their values disagree")
        if self.varies.dtype != bool or self.blank.dtype != bool or not np.isfinite([self.median, self.centre]).all():
            raise ValueError("numeric columns are damaged")

    @classmethod
    def fit(cls, frame: pd.DataFrame, names: Sequence[str]) -> "Numbers":
        frame, commas = _parsed(frame, names, ())
        values = sorted_sample(frame)
        each, filled = np.arange(len(names)), np.isfinite(values).sum(axis=1)
        low, median, high = (values[each, at] for at in (0, filled // 2, filled - 1))
        blank = frame.isna().to_numpy(bool).any(axis=0) | (filled < values.shape[1])
        for i in np.flatnonzero(blank & ~(low < high)).tolist():  # The sample saw too little of these.
            whole = as_floats(frame.iloc[:, [i]])
            whole = whole[np.isfinite(whole)]
            low[i], median[i], high[i] = np.quantile(whole, [0, 0.5, 1], method="higher") if len(whole) else (0, 0, 0)
        size, span = np.abs(median), high - low
        merges = (size > span) & (size > 2**24) | (size / 1_000 > span) & (span > 0)
        return cls(tuple(names), (low < high) | ~blank, blank, median, np.where(merges, median, 0.0), commas)

    @property
    def source(self) -> np.ndarray:
        return np.concatenate([np.flatnonzero(self.varies), np.flatnonzero(self.blank)])

    @property
    def roles(self) -> list[str]:
        return ["number"] * int(self.varies.sum()) + ["blank"] * int(self.blank.sum())

    def without(self, names: Collection[str]) -> "Numbers":
        kept = [i for i, name in enumerate(self.columns) if name not in names]
        parts = {part: getattr(self, part)[kept] for part in ("varies", "blank", "median", "centre")}
        return msgspec.structs.replace(self, columns=tuple(self.columns[i] for i in kept), **parts)

    def write(self, frame: pd.DataFrame, out: np.ndarray) -> None:
        values = as_floats(_parsed(frame, self.columns, self.commas)[0])
        width = int(self.varies.sum())
        varying = slice(None) if self.varies.all() else self.varies
        out[:, width:] = ~np.isfinite(values[:, self.blank])
        numbers = out[:, :width]
        with np.errstate(over="ignore"):
            numbers[:] = (values - self.centre if self.centre.any() else values)[:, varying]
        if not (finite := np.isfinite(numbers)).all():
            np.copyto(
                numbers,
                np.clip(self.median - self.centre, -_LARGEST, _LARGEST)[varying],
                where=~finite & ~np.isfinite(values[:, varying]),
            )
            np.clip(numbers, -_LARGEST, _LARGEST, out=numbers)


def _parsed(frame: pd.DataFrame, names: Sequence[str], commas: Collection[str]) -> tuple[pd.DataFrame, tuple[str, ...]]:
    """The frame with its text read as numbers, and the columns that had decimal commas."""
    numeric = numeric_mask(frame)
    if numeric.all():
        return frame, ()
    read = {i: _read(names[i], frame.iloc[:, i], names[i] in commas) for i in np.flatnonzero(~numeric).tolist()}
    parsed = pd.DataFrame({i: values for i, (_, values) in read.items()})
    joined = pd.concat([take_columns(frame, np.flatnonzero(numeric)).reset_index(drop=True), parsed], axis=1)
    order = np.argsort(np.argsort(~numeric, kind="stable"))
    return take_columns(joined, order), tuple(names[i] for i, (mark, _) in read.items() if mark == "comma")


def _read(name: str, cells: pd.Series, comma: bool) -> tuple[str, np.ndarray]:
    if cells.dtype.kind == "m":
        return "", cells.dt.total_seconds().to_numpy(np.float64, na_value=np.nan)
    text = drop_blanks(as_text(cells))
    mark = "comma" if comma else "point"
    if readings := number_readings(text):
        return (mark, readings[mark]) if mark in readings else next(iter(readings.items()))
    for words, digit in ((YES, "1"), (NO, "0")):
        spelt = "|".join(word for word in words if word.isalpha() and len(word) > 1)
        text = pc.replace_substring_regex(text, f"(?i)^({spelt})$", digit)
    values = parse_numbers(text, mark)
    strays = text.filter(np.isnan(values)).drop_null()
    if len(strays) > max(1, np.isfinite(values).sum()) or len(strays) == len(text) > 0:
        examples = quoted(strays.unique()[:3].to_pylist())
        raise InputError(f"Column '{name}' should hold numbers, but has {examples}. Correct or empty those cells.")
    return mark, values
