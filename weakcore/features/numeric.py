"""Numeric columns as features. They are encoded as one block, so that wide tables stay fast."""

from collections.abc import Collection, Sequence
from typing import NamedTuple, Self

import msgspec
import numpy as np
import pandas as pd
import pyarrow.compute as pc

from weakcore.errors import InputError
from weakcore.features.blocks import as_floats, numeric_mask, sorted_sample, take_columns
from weakcore.features.encoder import Role
from weakcore.tables.cells import NO, YES
from weakcore.tables.numbers import number_readings, parse_numbers
from weakcore.tables.text import as_text, drop_blanks, quoted

FLOAT32_MAX = float(np.finfo(np.float32).max)
FLOAT32_WHOLE_NUMBERS = 2**24
"""Above this, float32 can't tell neighbouring whole numbers apart."""
MAX_SIZE_OVER_SPAN = 1_000
"""A column this much larger than its own range spends three of float32's seven digits on what all rows share."""


class NumericEncoder(msgspec.Struct, frozen=True, eq=False):
    """The values of the columns that vary, then a 0/1 feature for each column with blanks.

    The arrays have the shape (n_columns,).
    """

    columns: tuple[str, ...]
    varies: np.ndarray
    has_blanks: np.ndarray
    medians: np.ndarray
    """What a blank is filled with."""
    offsets: np.ndarray
    """Subtracted first: the median where float32 would merge close values, such as timestamps, and 0 elsewhere."""
    decimal_commas: tuple[str, ...]
    """The columns that came as text with decimal commas."""

    def __post_init__(self) -> None:
        arrays = (self.varies, self.has_blanks, self.medians, self.offsets)
        if any(array.shape != (len(self.columns),) for array in arrays):
            raise ValueError("numeric columns and their values disagree")
        are_masks = self.varies.dtype == bool and self.has_blanks.dtype == bool
        if not are_masks or not np.isfinite(np.r_[self.medians, self.offsets]).all():
            raise ValueError("numeric columns are damaged")

    @classmethod
    def fit(cls, frame: pd.DataFrame, names: Sequence[str]) -> Self:
        frame, decimal_commas = parse_columns(frame, names)
        values = sorted_sample(frame)
        n_filled = np.isfinite(values).sum(axis=1)
        lows, medians, highs = (values[np.arange(len(names)), rank] for rank in (0, n_filled // 2, n_filled - 1))
        has_blanks = frame.isna().to_numpy(bool).any(axis=0) | (n_filled < values.shape[1])
        for i in np.flatnonzero(has_blanks & ~(lows < highs)).tolist():  # The sample saw too little of these.
            column = as_floats(frame.iloc[:, [i]])
            filled = column[np.isfinite(column)]
            lows[i], medians[i], highs[i] = np.quantile(filled if len(filled) else [0], [0, 0.5, 1], method="higher")

        sizes, spans = np.abs(medians), highs - lows
        too_large = (sizes > spans) & (sizes > FLOAT32_WHOLE_NUMBERS)
        too_narrow = (sizes / MAX_SIZE_OVER_SPAN > spans) & (spans > 0)
        offsets = np.where(too_large | too_narrow, medians, 0.0)
        varies = (lows < highs) | ~has_blanks
        return cls(tuple(names), varies, has_blanks, medians, offsets, decimal_commas)

    @property
    def source(self) -> np.ndarray:
        """For each feature, its column's position in `columns`."""
        return np.concatenate([np.flatnonzero(self.varies), np.flatnonzero(self.has_blanks)])

    @property
    def roles(self) -> list[Role]:
        values: list[Role] = ["number"] * int(self.varies.sum())
        blanks: list[Role] = ["blank"] * int(self.has_blanks.sum())
        return values + blanks

    def without(self, names: Collection[str]) -> Self:
        kept = [i for i, name in enumerate(self.columns) if name not in names]
        return msgspec.structs.replace(
            self,
            columns=tuple(self.columns[i] for i in kept),
            varies=self.varies[kept],
            has_blanks=self.has_blanks[kept],
            medians=self.medians[kept],
            offsets=self.offsets[kept],
        )

    def encode(self, frame: pd.DataFrame, out: np.ndarray) -> None:
        """Write the features of `frame`, which holds just `columns`, into `out`, of shape (n_rows, n_features)."""
        parsed, _ = parse_columns(frame, self.columns, self.decimal_commas)
        values = as_floats(parsed)
        n_varying = int(self.varies.sum())
        out[:, n_varying:] = ~np.isfinite(values[:, self.has_blanks])

        varying = slice(None) if self.varies.all() else self.varies  # A slice copies nothing.
        features = out[:, :n_varying]
        with np.errstate(over="ignore"):
            shifted = values - self.offsets if self.offsets.any() else values
            features[:] = shifted[:, varying]
        if not np.isfinite(features).all():
            fill = np.clip(self.medians - self.offsets, -FLOAT32_MAX, FLOAT32_MAX)
            np.copyto(features, fill[varying], where=~np.isfinite(values[:, varying]))
            np.clip(features, -FLOAT32_MAX, FLOAT32_MAX, out=features)


class ParsedColumn(NamedTuple):
    values: np.ndarray
    """NaN where a cell is blank or no number."""
    decimal_mark: str
    unreadable: np.ndarray
    """Which cells are filled but no number."""


def parse_column(cells: pd.Series, decimal_comma: bool = False) -> ParsedColumn:
    """Durations as seconds, and text as numbers. `decimal_comma` settles text that fits both marks."""
    if cells.dtype.kind == "m":
        seconds = cells.dt.total_seconds().to_numpy(np.float64, na_value=np.nan)
        return ParsedColumn(seconds, "", np.zeros(len(cells), bool))
    text = drop_blanks(as_text(cells))
    mark = "comma" if decimal_comma else "point"
    if readings := number_readings(text):
        mark = mark if mark in readings else next(iter(readings))
        values = readings[mark]
    else:
        for words, digit in ((YES, "1"), (NO, "0")):  # A 0/1 column may come back from a spreadsheet as TRUE and FALSE.
            spellings = "|".join(word for word in words if word.isalpha() and len(word) > 1)
            text = pc.replace_substring_regex(text, f"(?i)^({spellings})$", digit)
        values = parse_numbers(text, mark)
    return ParsedColumn(values, mark, np.isnan(values) & np.array(text.is_valid()))


def parse_columns(
    frame: pd.DataFrame, names: Sequence[str], decimal_commas: Collection[str] = ()
) -> tuple[pd.DataFrame, tuple[str, ...]]:
    """The frame with every column numeric, and the names of those that had decimal commas.

    Cells that are no number become blank, but a column that mostly holds such cells is refused.
    """
    is_numeric = numeric_mask(frame)
    if is_numeric.all():
        return frame, ()
    parsed = {}
    for i in np.flatnonzero(~is_numeric).tolist():
        cells = frame.iloc[:, i]
        parsed[i] = parse_column(cells, names[i] in decimal_commas)
        _refuse_words(names[i], cells, parsed[i])
    already_numeric = take_columns(frame, np.flatnonzero(is_numeric)).reset_index(drop=True)
    joined = pd.concat([already_numeric, pd.DataFrame({i: column.values for i, column in parsed.items()})], axis=1)
    original_order = np.argsort(np.argsort(~is_numeric, kind="stable"))
    with_commas = tuple(names[i] for i, column in parsed.items() if column.decimal_mark == "comma")
    return take_columns(joined, original_order), with_commas


def _refuse_words(name: str, cells: pd.Series, parsed: ParsedColumn) -> None:
    n_unreadable = parsed.unreadable.sum()
    n_numbers = np.isfinite(parsed.values).sum()
    if n_unreadable > max(1, n_numbers) or n_unreadable == len(cells) > 0:
        examples = quoted(as_text(cells).filter(parsed.unreadable).unique()[:3].to_pylist())
        raise InputError(f"Column '{name}' should hold numbers, but has {examples}. Correct or empty those cells.")
