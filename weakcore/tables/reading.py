"""The one reader that the app and the command line share."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import msgspec
import numpy as np
import pandas as pd
import pyarrow as pa

from weakcore.errors import InputError
from weakcore.tables import limits, packed
from weakcore.tables.delimited import read_delimited
from weakcore.tables.grid import Grid
from weakcore.tables.layout import find_layout
from weakcore.tables.options import Ambiguous, ReadOptions
from weakcore.tables.table import Table
from weakcore.tables.text import Text, as_column, quoted, trim, unique_names
from weakcore.tables.values import type_columns
from weakcore.tables.workbook import read_workbook

__all__ = ["Ambiguous", "ReadOptions", "Table", "read_table", "table_from_cells"]

DETECT = ReadOptions()


def read_table(
    source: Path | str | bytes,
    name: str = "",
    options: ReadOptions = DETECT,
    matters: Callable[[str], bool] = lambda column: True,
) -> Table:
    """Read a text file, a workbook or Parquet, gzipped or not. The content decides the format, not the name.

    `matters` tells which columns will be learned from. Any other column with two readings stays text, unasked.
    """
    if not isinstance(source, bytes):
        name, source = name or Path(source).name, _load(Path(source))
    grid = _read_grid(source, options)
    layout = find_layout(grid)
    if not len(rows := layout.rows):
        raise InputError("The file has column names but no rows of data. Export it again with its rows.")
    columns = grid.data(rows)
    kept = [i for i, column in enumerate(columns) if layout.names[i] or trim(column).null_count < len(rows)]
    notes = [grid.note]
    if layout.header_row > 1:
        notes.append(f"The column names are in row {layout.header_row}.")
    if aside := len(grid.cells) - len(rows) - bool(layout.header_row):
        notes.append(f"Rows set aside as not data: {aside:,}.")
    if len(kept) < len(columns):
        notes.append(f"Empty columns without a name, left out: {len(columns) - len(kept):,}.")
    options = msgspec.structs.replace(grid.options, header_row=layout.header_row)
    names, cells = [layout.names[i] for i in kept], [columns[i] for i in kept]
    table = table_from_cells(name, names, cells, rows + 1, options, matters)
    return replace(table, notes=(*notes, *table.notes), set_aside=layout.set_aside, sheets=grid.sheets)


def table_from_cells(
    name: str,
    column_names: Sequence[str],
    columns: Sequence[Text],
    row_ids: np.ndarray,
    options: ReadOptions = DETECT,
    matters: Callable[[str], bool] = lambda column: True,
) -> Table:
    """Type the cells of rows that are known to be data. No row or column is set aside.

    `column_names` are as written, so they may be blank or repeated. `columns` holds one Arrow array of strings for
    each, with null for an empty cell. The notes are about names and values only.
    """
    row_ids = np.asarray(row_ids, dtype=np.int64)
    columns = [column.cast(pa.large_string()) for column in columns]
    given = [" ".join(written.split()) or f"Unnamed: {at}" for at, written in enumerate(column_names)]
    names = unique_names(given)
    repeats = [new for old, new in zip(given, names, strict=True) if old != new]
    notes = [f"Repeated column names were numbered: {quoted(repeats)}."] if repeats else []
    typed = type_columns(dict(zip(names, columns, strict=True)), row_ids, options, matters)
    written = pd.DataFrame(dict(enumerate(map(as_column, columns))), copy=False)
    written.columns = pd.Index(column_names)
    return Table(name, typed.frame, written, row_ids, (*notes, *typed.notes), options=typed.options)


def _load(path: Path) -> bytes:
    try:
        limits.check(path.stat().st_size / limits.MEGABYTE, "MB", "The file")
        with path.open("rb") as file:
            return file.read(None if path.is_file() else limits.MOST["MB"] * limits.MEGABYTE + 1)
    except OSError as error:
        raise InputError(f"Cannot open '{path}': {error.strerror}. Check the name and the folder.") from None


def _read_grid(data: bytes, options: ReadOptions) -> Grid:
    limits.check(len(data) / limits.MEGABYTE, "MB", "The file")
    if data.startswith(b"\x1f\x8b"):
        data = packed.unzip(data)
    if not data:
        raise InputError("The file is empty. Export it again.")
    if data.startswith(b"PK\x03\x04"):
        return read_workbook(data, options)
    if data.startswith(b"PAR1") and (data.endswith(b"PAR1") or data[4:5] == b"\x15"):
        return packed.read_parquet(data, options)
    if data.startswith(b"\xd0\xcf\x11\xe0"):
        raise InputError("The file is an old (.xls) or password-protected workbook. Save it as .xlsx or CSV.")
    if data[:100].lstrip().lower().startswith((b'{"', b"[{", b"{\n", b"[\n", b"<?xml", b"<!doctype", b"<html")):
        raise InputError("The file holds JSON, XML or a web page, not a table. Save the table as CSV or .xlsx.")
    return read_delimited(data, options)
