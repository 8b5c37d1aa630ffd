"""12% is read as 12. The same share may also be written 0.12, in another cell or in a later file."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import pyarrow.compute as pc

from weakcore.tables.names import find_columns
from weakcore.tables.table import Table
from weakcore.tables.text import Text, as_mask, as_text, name_key, quoted, spread

_SAMPLE_ROWS = 1_000  # enough to tell nine in ten from most
_LEAST_WITHIN_ONE = 0.9  # A rate of growth may pass 100% now and then.
_FACTORS = {("fraction", "percent"): 100, ("percent", "fraction"): 0.01}


def _look_like_fractions(values: np.ndarray) -> bool:
    """Whether nearly all of the numbers, zeros apart, lie within ±1."""
    sizes = abs(values[np.isfinite(values) & (values != 0)])
    return bool(len(sizes) and (sizes <= 1).mean() >= _LEAST_WITHIN_ONE)


def _has_percent_sign(text: Text) -> np.ndarray:
    return as_mask(pc.match_substring(text, "%"))


def lost_their_percent_sign(text: Text, values: np.ndarray) -> np.ndarray:
    """Which cells of a column of percentages have lost their format, and so show 0.12 for 12%."""
    signed = _has_percent_sign(text)
    two_scales = signed.any() and _look_like_fractions(values[~signed]) and not _look_like_fractions(values[signed])
    return ~signed & two_scales


def scales(table: Table, columns: Sequence[str]) -> dict[str, str]:
    """Of these columns, those that are surely on the scale of a "percent", and those that may be a "fraction"."""
    rows = spread(len(table.frame), _SAMPLE_ROWS)
    positions = find_columns(table.frame, columns)
    typed = table.frame.iloc[rows, list(positions.values())]
    written = table.written.iloc[rows, list(positions.values())]
    found = {}
    for name, (_, cells), (_, text) in zip(positions, typed.items(), written.items(), strict=True):
        if cells.dtype.kind not in "iuf":
            continue
        signed = text.dtype.kind == "O" and bool(_has_percent_sign(as_text(text)).any())
        small = _look_like_fractions(cells.to_numpy(float, na_value=np.nan))
        if signed and not small:
            found[name] = "percent"
        elif small and not signed:
            found[name] = "fraction"
    return found


def on_scales(table: Table, wanted: Mapping[str, str]) -> Table:
    """The table with its shares on the scales that `scales` found in an earlier one."""
    present = set(map(name_key, table.frame.columns))
    own = scales(table, [name for name in wanted if name_key(name) in present])
    factors = {name: _FACTORS[own[name], wanted[name]] for name in own if own[name] != wanted[name]}
    if not factors:
        return table
    frame = table.frame.copy(deep=False)
    for name, at in find_columns(frame, list(factors)).items():
        rescaled = frame.iloc[:, at].to_numpy(float) * factors[name]
        frame.isetitem(at, rescaled.round(12))  # 0.07 * 100 is 7.000000000000001
    note = f"Percentages in one file and fractions in the other, so put on the scale of training: {quoted(factors)}."
    return replace(table, frame=frame, notes=(*table.notes, note))
