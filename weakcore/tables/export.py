"""CSV files that open correctly in Excel, and in which the user's text stays text."""

import codecs

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from weakcore.parallel import each
from weakcore.tables.numbers import cast_all
from weakcore.tables.table import Table
from weakcore.tables.text import Text

_FORMULA = r"^\s*[=+\-@＝＋－＠]|^[\t\r]"
_HARMLESS = r"^\s*(-+|\+|[-+]\p{Sc}? ?[.,]?\d[\d.,'\pZ]*([eE][-+]?\d+)? ?[%\p{Sc}]?|-(?i:inf))\s*$"
_CHUNK_ROWS = 50_000


def export_csv(table: Table, added: pd.DataFrame) -> bytes:
    """The user's rows and columns as written, then ours. A name of ours that is taken gets the prefix weakcore_."""
    taken = {name.casefold() for name in table.frame.columns}
    names = []
    for name in map(str, added.columns):
        while name.casefold() in taken:
            name = f"weakcore_{name}"
        names.append(name)
    ours = added.set_axis(names, axis=1).set_axis(table.written.index)
    return frame_to_csv(pd.concat([table.written, ours], axis=1), table)


def frame_to_csv(frame: pd.DataFrame, like: Table | None = None) -> bytes:
    """UTF-8, with the byte-order mark by which Excel knows it. It has semicolons and decimal commas if `like` did."""
    continental = like is not None and (like.options.separator, like.options.decimal) == ("semicolon", "comma")
    separator, decimal = (";", ",") if continental else (",", ".")
    header = separator.join(_field(pd.Series([str(name) for name in frame.columns]), separator, decimal).to_pylist())

    def chunk(start: int) -> pa.Buffer:
        fields = [_field(cells, separator, decimal) for _, cells in frame.iloc[start : start + _CHUNK_ROWS].items()]
        lines = pc.binary_join_element_wise(*fields, separator)
        lines = pc.if_else(pc.equal(lines, ""), '""', lines)  # An empty line would be a lost row.
        lines = lines.combine_chunks() if isinstance(lines, pa.ChunkedArray) else lines
        return pc.binary_join(pa.ListArray.from_arrays([0, len(lines)], lines), "\r\n")[0].as_buffer()

    return b"\r\n".join([codecs.BOM_UTF8 + header.encode(), *each(chunk, range(0, len(frame), _CHUNK_ROWS)), b""])


def _field(cells: pd.Series, separator: str, decimal: str) -> Text:
    if cells.dtype.kind in "iuf":
        text = pa.array(cells, from_pandas=True).cast(pa.string()).fill_null("")
        return text if decimal == "." else pc.replace_substring(text, ".", decimal)
    text = pa.array(cells.astype("str"), from_pandas=True).cast(pa.string())
    numbers, text = cast_all(text.drop_null(), pa.float64()), text.fill_null("")
    if numbers is not None and np.isfinite(numbers).all():  # far cheaper than the patterns, and most columns pass
        return text
    formula = pc.match_substring_regex(text, _FORMULA)
    if pc.any(formula).as_py():
        formula = pc.and_not(formula, pc.match_substring_regex(text, _HARMLESS))
        text = pc.if_else(formula, pc.binary_join_element_wise("'", text, ""), text)
    awkward = pc.match_substring_regex(text, f'["{separator};\t\r\n]')
    if pc.any(awkward).as_py():
        text = pc.if_else(
            awkward, pc.binary_join_element_wise('"', pc.replace_substring(text, '"', '""'), '"', ""), text
        )
    return text
