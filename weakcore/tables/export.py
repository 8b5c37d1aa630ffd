"""The user's table with our columns added, as a file in which their text stays text and opens correctly in Excel."""

import codecs
import gzip
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from weakcore.parallel import each
from weakcore.tables.numbers import cast_all
from weakcore.tables.table import Table
from weakcore.tables.text import Text
from weakcore.tables.typed_export import SCORED, Sheet, to_parquet, to_workbook, typed_where_lossless

_FORMULA = r"^\s*[=+\-@＝＋－＠]|^[\t\r]"
_HARMLESS = (
    r"^\s*(-+|\+|[-+]\p{Sc}? ?[.,]?\d[\d.,'\pZ]*([eE][-+]?\d+)? ?[%\p{Sc}]?|-(?i:inf)|-\s+\p{Sc}|-\d+(:\d\d)+)\s*$"
)
"""Cells that start as a formula does, but are only a sign, a number or a duration."""
_CHUNK_ROWS = 50_000  # Each thread writes this many at a time, which keeps a chunk within Arrow's 2 GB for a string.


def export_csv(table: Table, added: pd.DataFrame) -> bytes:
    """The user's rows and columns as written, then ours."""
    return frame_to_csv(beside(table.written, added, table), table)


def export_file(
    table: Table, added: pd.DataFrame, path: Path, ours_first: bool = False, sheet: Sheet = SCORED
) -> bytes:
    """`export_csv`, in the format that the ending of `path` names."""
    theirs = typed_where_lossless(table) if path.suffix.lower() in (".xlsx", ".parquet") else table.written
    return frame_to_file(beside(theirs, added, table, ours_first), table, path, sheet)


def frame_to_file(frame: pd.DataFrame, like: Table | None, path: Path, sheet: Sheet = SCORED) -> bytes:
    """A workbook for .xlsx, Parquet for .parquet, and otherwise text: with tabs for .tsv, and gzipped for .gz."""
    ending = path.suffix.lower()
    if ending == ".xlsx":
        return to_workbook(frame, sheet)
    if ending == ".parquet":
        return to_parquet(frame)
    if ending == ".gz":
        return gzip.compress(frame_to_file(frame, like, path.with_suffix("")), compresslevel=6, mtime=0)
    return frame_to_csv(frame, like, tabs=ending == ".tsv")


def beside(theirs: pd.DataFrame, added: pd.DataFrame, table: Table, ours_first: bool = False) -> pd.DataFrame:
    """The user's columns and ours. A name of ours that is taken gets the prefix weakcore_."""
    taken = {name.casefold() for name in table.frame.columns}
    names = []
    for name in map(str, added.columns):
        while name.casefold() in taken:
            name = f"weakcore_{name}"
        names.append(name)
    ours = added.set_axis(names, axis=1).set_axis(theirs.index)
    return pd.concat([ours, theirs] if ours_first else [theirs, ours], axis=1)


def frame_to_csv(frame: pd.DataFrame, like: Table | None = None, tabs: bool = False) -> bytes:
    """UTF-8, with the byte-order mark by which Excel knows it.

    If `like` had semicolons, so has this, and decimal commas too unless `like` had decimal points. Arrow's own writer
    quotes all text or none, and `DataFrame.to_csv` takes three times as long.
    """
    separator, decimal = ",", "."
    if like is not None and like.options.separator == "semicolon":
        separator, decimal = ";", "." if like.options.decimal == "point" else ","
    if tabs:
        separator = "\t"
    names = _as_fields(pd.Series([str(name) for name in frame.columns]), separator, decimal)
    header = codecs.BOM_UTF8 + separator.join(names.to_pylist()).encode()

    def write_chunk(start: int) -> pa.Buffer:
        chunk = frame.iloc[start : start + _CHUNK_ROWS]
        fields = [_as_fields(cells, separator, decimal) for _, cells in chunk.items()]
        lines = pc.binary_join_element_wise(*fields, separator)
        lines = pc.if_else(pc.equal(lines, ""), '""', lines)  # An empty line would be a lost row.
        if isinstance(lines, pa.ChunkedArray):
            lines = lines.combine_chunks()
        as_one_list = pa.ListArray.from_arrays([0, len(lines)], lines)
        return pc.binary_join(as_one_list, "\r\n")[0].as_buffer()

    chunks = each(write_chunk, range(0, len(frame), _CHUNK_ROWS))
    return b"\r\n".join([header, *chunks, b""])


def _as_fields(cells: pd.Series, separator: str, decimal: str) -> Text:
    """Each cell as it stands in the file: with an apostrophe before a formula, and in quotes where it needs them."""
    if cells.dtype.kind in "iuf":
        text = pa.array(cells, from_pandas=True).cast(pa.string()).fill_null("")
        return text if decimal == "." else pc.replace_substring(text, ".", decimal)
    text = pa.array(cells.astype("str"), from_pandas=True).cast(pa.string())
    numbers = cast_all(text.drop_null(), pa.float64())
    text = text.fill_null("")
    if numbers is not None and np.isfinite(numbers).all():  # far cheaper than the patterns, and most columns pass
        return text
    is_formula = pc.match_substring_regex(text, _FORMULA)
    if pc.any(is_formula).as_py():
        is_formula = pc.and_not(is_formula, pc.match_substring_regex(text, _HARMLESS))
        text = pc.if_else(is_formula, pc.binary_join_element_wise("'", text, ""), text)
    needs_quotes = pc.match_substring_regex(text, f'["{separator};\t\r\n]')
    if pc.any(needs_quotes).as_py():
        in_quotes = pc.binary_join_element_wise('"', pc.replace_substring(text, '"', '""'), '"', "")
        text = pc.if_else(needs_quotes, in_quotes, text)
    return text
