"""12% is read as 12. The same share may also be written 0.12, in another cell or in a later file."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import pyarrow.compute as pc

from weakcore.tables.names import find_columns
from weakcore.tables.table import Table
from weakcore.tables.text import Text, as_text, name_key, quoted, spread

_ROWS = 1_000
_FACTORS = {("fraction", "percent"): 100, ("percent", "fraction"): 0.01}


def _small(values: np.ndarray) -> bool:
    """Whether nine in ten of the numbers, zeros apart, lie within ±1."""
    sizes = abs(values[np.isfinite(values) & (values != 0)])
    return bool(len(sizes) and (sizes <= 1).mean() >= 0.9)


def _signed(text: Text) -> np.ndarray:
    return np.array(pc.match_substring(text, "%").fill_null(False))


def stray_fractions(text: Text, values: np.ndarray) -> np.ndarray:
    """The cells of a column of percentages that have lost their format, and so show 0.12 for 12%."""
    signed = _signed(text)
    return ~signed & (signed.any() and _small(values[~signed]) and not _small(values[signed]))


def scales(table: Table, columns: Sequence[str]) -> dict[str, str]:
    """Of these columns, those that are surely on the scale of a "percent", and those that may be a "fraction"."""
    rows, found = spread(len(table.frame), _ROWS), {}
    positions = find_columns(table.frame, columns)
    frame, written = (part.iloc[rows, list(positions.values())] for part in (table.frame, table.written))
    for name, (_, cells), (_, text) in zip(positions, frame.items(), written.items(), strict=True):
        if cells.dtype.kind in "iuf":
            signed = text.dtype.kind == "O" and bool(_signed(as_text(text)).any())
            if signed != _small(cells.to_numpy(float, na_value=np.nan)):
                found[name] = "percent" if signed else "fraction"
    return found


def on_scales(table: Table, wanted: Mapping[str, str]) -> Table:
    """The table with its shares on the scales that `scales` found in an earlier one."""
    present = set(map(name_key, table.frame.columns))
    own = scales(table, [name for name in wanted if name_key(name) in present])
    factors = {name: factor for name in own if (factor := _FACTORS.get((own[name], wanted[name])))}
    if not factors:
        return table
    frame = table.frame.copy(deep=False)
    for name, at in find_columns(frame, list(factors)).items():
        frame.isetitem(at, (frame.iloc[:, at].to_numpy(float) * factors[name]).round(12))
    note = f"Percentages in one file and fractions in the other, so put on the scale of training: {quoted(factors)}."
    return replace(table, frame=frame, notes=(*table.notes, note))
