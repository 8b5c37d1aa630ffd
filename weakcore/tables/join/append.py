"""Rows of a second file as rows of the table.

Such rows are all positive. So anything that tells where a row came from gives its label away: a column that the file
lacks, spells in another way, measures in another unit, or fills for another period. Those columns are found here.
"""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.stats import binom

from weakcore.errors import InputError
from weakcore.tables.percents import on_scales, scales
from weakcore.tables.table import Table
from weakcore.tables.text import name_key, quoted, spread

LEAST_SHARED = 0.5
"""With a smaller share of the table's columns, a file's rows are not rows of the same table."""
COMPARED_ROWS = 50_000
TAIL = 0.001
"""A number is strange beyond this share of the table's rows at either end, so that one outlier widens nothing."""
LEAST_EXCESS = 0.2
"""A column gives the appended rows away if their share of strange cells is this much above the expected one."""
SIGNIFICANCE = 0.001
"""That excess must also be too large to be chance, which matters when few rows are appended."""
LEAST_MATCHED = 20
"""From so many positives that the table does have, they show what to expect of a positive."""


def shared_columns(table: Table, file: Table) -> dict[str, str]:
    """From the table's name to the file's, for the columns that both have."""
    by_key = {name_key(name): name for name in file.frame.columns}
    exact = set(file.frame.columns)
    return {n: n if n in exact else by_key[name_key(n)] for n in table.own_columns if name_key(n) in by_key}


def comparable(frame: pd.DataFrame) -> np.ndarray:
    """The cells as text, in which 7 and 7.0 are alike, and so are blanks."""
    text = [cells.astype(float) if cells.dtype.kind in "iu" else cells for _, cells in frame.items()]
    return np.column_stack([cells.astype("str").fillna("").to_numpy(object) for cells in text])


def has_most_columns(table: Table, shared: dict[str, str]) -> bool:
    """`shared` includes the key, which alone describes no row."""
    return len(shared) - 1 >= max(LEAST_SHARED * (len(table.own_columns) - 1), 1)


def check_can_append(table: Table, shared: dict[str, str]) -> None:
    if not has_most_columns(table, shared):
        lacking = quoted(name for name in table.own_columns if name not in shared)
        raise InputError(
            f"The rows can't be appended: the second file lacks most of the table's columns, such as {lacking}. "
            "Export it with those columns, or join it without appending."
        )


def append_rows(table: Table, file: Table, shared: dict[str, str], rows: np.ndarray, ids: list[int]) -> Table:
    """The file's `rows`, under these `ids`. Each file's cells keep the meaning that they have in that file."""
    wanted_scales = {shared[name]: scale for name, scale in scales(table, list(shared)).items()}
    typed, written = on_scales(file, wanted_scales).frame.iloc[rows], file.as_written(rows)
    frame, as_written = {}, {}
    for at, (name, ours) in enumerate(table.frame.items()):
        ours_written = table.written.iloc[:, at]
        source = shared.get(str(name))
        theirs = None if source is None else _typed_like(ours, typed[source], written[source])
        frame[name] = _extended(ours, theirs, len(rows))
        as_written[at] = _extended(ours_written, None if source is None else written[source], len(rows))
    longer = pd.DataFrame(frame)
    longer.attrs = table.frame.attrs
    longer_written = pd.DataFrame(as_written).set_axis(table.written.columns, axis=1)
    return replace(table, frame=longer, written=longer_written, row_ids=np.r_[table.row_ids, ids])


def _typed_like(ours: pd.Series, typed: pd.Series, written: pd.Series) -> pd.Series | None:
    """None if the file's cells are not of the table's type."""
    if ours.dtype.kind == "O":
        return written.astype("str")
    are_numbers = ours.dtype.kind in "biuf" and typed.dtype.kind in "biuf"
    return typed if are_numbers or ours.dtype.kind == typed.dtype.kind else None


def _extended(ours: pd.Series, theirs: pd.Series | None, n_rows: int) -> pd.Series:
    if theirs is None:
        return ours.reindex(range(len(ours) + n_rows))
    return pd.concat([ours, theirs], ignore_index=True)


def find_giveaways(longer: Table, n_appended: int, matched: np.ndarray) -> dict[str, str]:
    """The columns in which the last `n_appended` rows are unlike any in the table, each with the reason.

    A positive may honestly be rare. So the measure is the `matched` rows, if there are enough: the same file's
    positives, as the table describes them.
    """
    n_own = len(longer.frame) - n_appended
    usual = spread(n_own, COMPARED_ROWS)
    compared = np.union1d(usual, matched)
    peers = np.isin(compared, matched) if len(matched) >= LEAST_MATCHED else np.ones(len(compared), bool)
    found = {}
    for name in longer.own_columns:
        own, appended = longer.frame[name].iloc[compared], longer.frame[name].iloc[n_own:]
        for how, (own_strange, appended_strange) in _strange_cells(own, appended).items():
            expected = (own_strange[peers].sum() + 0.5) / (peers.sum() + 1)
            is_large = appended_strange.mean() - expected > LEAST_EXCESS
            if is_large and binom.sf(appended_strange.sum() - 1, n_appended, expected) < SIGNIFICANCE:
                share = appended_strange.mean()
                found[name] = f"It {how} on {share:.0%} of the appended rows, which would give their label away."
    return found


def _strange_cells(own: pd.Series, appended: pd.Series) -> dict[str, tuple[np.ndarray, np.ndarray]]:
    """For each way of standing out, which of the table's cells do, and which of the appended."""
    both = pd.concat([own, appended], ignore_index=True)
    tests = {"is blank": both.isna()}
    if own.isna().mean() > 0.5:
        tests["is filled"] = both.notna()
    if both.dtype.kind in "iufMm":
        low, high = own.quantile([TAIL, 1 - TAIL])
        tests["is outside the table's range"] = (both < low) | (both > high)
    else:
        spelling = both.astype("str").str.casefold()
        in_table = spelling.map(spelling.iloc[: len(own)].value_counts()).fillna(0)
        in_other_rows = in_table - (both.index < len(own))
        tests["has values that the table doesn't"] = both.notna() & (in_other_rows < 1)
    flags = {how: test.to_numpy(bool, na_value=False) for how, test in tests.items()}
    return {how: (strange[: len(own)], strange[len(own) :]) for how, strange in flags.items()}
