"""Numeric columns as one matrix, so that a wide table needs no loop over its columns."""

import numpy as np
import pandas as pd

from weakcore.tables.text import spread

FIT_ROWS = 200_000
"""The most rows of one column that are read to decide how to encode it."""

SAMPLE_CELLS = 50_000
"""The cells that `sorted_sample` aims at, which sort in about a millisecond."""
SAMPLE_ROWS = (128, 1_000)
"""Its fewest and most rows: enough for a median however wide the table is, and no more than a median needs."""


def numeric_mask(frame: pd.DataFrame) -> np.ndarray:
    """Which columns already are numbers or booleans."""
    return np.array([dtype.kind in "biuf" for dtype in frame.dtypes.tolist()], dtype=bool)


def take_columns(frame: pd.DataFrame, positions: np.ndarray) -> pd.DataFrame:
    """The columns at `positions`, without a copy when that is all of them."""
    if np.array_equal(positions, np.arange(frame.shape[1])):
        return frame
    return frame.iloc[:, positions]


def as_floats(frame: pd.DataFrame) -> np.ndarray:
    """Numeric columns as a matrix of shape (n_rows, n_columns), with NaN for a blank."""
    has_nullable = not all(isinstance(dtype, np.dtype) for dtype in set(frame.dtypes.tolist()))
    values = frame.to_numpy(np.float64, na_value=np.nan) if has_nullable else frame.to_numpy()
    return values if values.dtype.kind == "f" else values.astype(np.float64)


def sample_rows(frame: pd.DataFrame) -> np.ndarray:
    """The positions of a repeatable sample, with fewer rows the wider the frame is."""
    n_rows = np.clip(SAMPLE_CELLS // max(frame.shape[1], 1), *SAMPLE_ROWS)
    return spread(len(frame), int(n_rows))


def sorted_sample(frame: pd.DataFrame) -> np.ndarray:
    """A sorted sample of each column, of shape (n_columns, n_sampled). Blanks and infinities come last, as NaN."""
    sampled = as_floats(frame.take(sample_rows(frame)))
    values = np.array(sampled.T, dtype=np.float64, order="C")
    values[np.isinf(values)] = np.nan
    values.sort()
    return values
