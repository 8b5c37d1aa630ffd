"""The one reader that the app and the command line share.

bytes -> Grid (every cell as text) -> Cells (the header and the rows of data) -> Table (numbers and dates typed)
"""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
from msgspec.structs import replace

from weakcore.errors import InputError
from weakcore.tables import limits, packed
from weakcore.tables.delimited import read_delimited
from weakcore.tables.grid import Grid
from weakcore.tables.layout import find_layout
from weakcore.tables.options import Ambiguous, ReadOptions
from weakcore.tables.table import SetAside, Table
from weakcore.tables.text import Text, as_column, quoted, trim, unique_names
from weakcore.tables.values import type_columns
from weakcore.tables.workbook import read_workbook

__all__ = ["Ambiguous", "Cells", "ReadOptions", "Table", "read_cells", "read_table", "table_from_cells"]

DETECT = ReadOptions()

# What each format's files start with.
_GZIP = b"\x1f\x8b"
_ZIP = b"PK\x03\x04"
_PARQUET = b"PAR1"
_PARQUET_FIRST_PAGE = _PARQUET + b"\x15"
_OLD_OFFICE = b"\xd0\xcf\x11\xe0"
_MARKUP = (b'{"', b"[{", b"{\n", b"[\n", b"<?xml", b"<!doctype", b"<html")


class Cells(NamedTuple):
    """The rows of a file that are data, as text."""

    column_names: Sequence[str]
    """As written, so they may be blank or repeated."""
    columns: Sequence[Text]
    row_ids: np.ndarray
    notes: tuple[str, ...] = ()
    set_aside: tuple[SetAside, ...] = ()
    sheets: tuple[str, ...] = ()
    options: ReadOptions = DETECT
    """Those that were given, with the sheet, encoding, separator and header row that were found."""


def read_table(
    source: Path | str | bytes,
    name: str = "",
    options: ReadOptions = DETECT,
    matters: Callable[[str], bool] = lambda column: True,
    earlier: ReadOptions = DETECT,
) -> Table:
    """Read a text file, a workbook or Parquet, gzipped or not. The content decides the format, not the name.

    `matters` tells which columns will be learned from. Any other column with two readings stays text, unasked.
    `earlier` is how another file of the same table was read. Its types and cell formats hold for this one too, and its
    code page and order of day and month settle what this one leaves open.
    """
    if not isinstance(source, bytes):
        name = name or Path(source).name
    options = replace(options, cell_formats=options.cell_formats or earlier.cell_formats)
    return table_from_cells(name, read_cells(source, options, earlier), matters, earlier)


def read_cells(source: Path | str | bytes, options: ReadOptions = DETECT, earlier: ReadOptions = DETECT) -> Cells:
    """Find the header and the rows of data."""
    data = source if isinstance(source, bytes) else _load(Path(source))
    grid = _read_grid(data, options, earlier)
    layout = find_layout(grid)
    n_rows = len(layout.rows)
    if not n_rows:
        raise InputError("The file has column names but no rows of data. Export it again with its rows.")
    columns = grid.data(layout.rows)
    kept = [i for i, column in enumerate(columns) if layout.names[i] or trim(column).null_count < n_rows]

    notes = [grid.note]
    if layout.header_row > 1:
        notes.append(f"The column names are in row {layout.header_row}.")
    if n_set_aside := len(grid.cells) - n_rows - bool(layout.header_row):
        notes.append(f"Rows set aside as not data: {n_set_aside:,}.")
    if len(kept) < len(columns):
        notes.append(f"Empty columns without a name, left out: {len(columns) - len(kept):,}.")
    return Cells(
        column_names=[layout.names[i] for i in kept],
        columns=[columns[i] for i in kept],
        row_ids=layout.rows.astype(np.int64) + 1,
        notes=(*notes, *layout.notes),
        set_aside=layout.set_aside,
        sheets=grid.sheets,
        options=replace(grid.options, header_row=layout.header_row),
    )


def table_from_cells(
    name: str, cells: Cells, matters: Callable[[str], bool] = lambda column: True, earlier: ReadOptions = DETECT
) -> Table:
    """Name and type the columns. No row or column is set aside."""
    row_ids = np.asarray(cells.row_ids, dtype=np.int64)
    columns = [column.cast(pa.large_string()) for column in cells.columns]
    given = [" ".join(written.split()) or f"Unnamed: {at}" for at, written in enumerate(cells.column_names)]
    names = unique_names(given)
    notes = list(cells.notes)
    if repeats := [new for old, new in zip(given, names, strict=True) if old != new]:
        notes.append(f"Repeated column names were numbered: {quoted(repeats)}.")
    typed = type_columns(dict(zip(names, columns, strict=True)), row_ids, cells.options, matters, earlier)
    written = pd.DataFrame({at: as_column(column) for at, column in enumerate(columns)}, copy=False)
    written.columns = pd.Index(cells.column_names)
    return Table(
        name,
        typed.frame,
        written,
        row_ids,
        (*notes, *typed.notes),
        cells.set_aside,
        typed.options,
        cells.sheets,
        typed.misfits,
    )


def _load(path: Path) -> bytes:
    try:
        limits.check(path.stat().st_size / limits.MEGABYTE, "MB", "The file")
        past_the_limit = limits.MOST["MB"] * limits.MEGABYTE + 1
        with path.open("rb") as file:
            return file.read(None if path.is_file() else past_the_limit)  # a pipe has no size
    except OSError as error:
        raise InputError(f"Cannot open '{path}': {error.strerror}. Check the name and the folder.") from None


def _read_grid(data: bytes, options: ReadOptions, earlier: ReadOptions) -> Grid:
    limits.check(len(data) / limits.MEGABYTE, "MB", "The file")
    if data.startswith(_GZIP):
        data = packed.unzip(data)
    if not data:
        raise InputError("The file is empty. Export it again.")
    if data.startswith(_ZIP):
        return read_workbook(data, options)
    if data.startswith(_PARQUET_FIRST_PAGE) or (data.startswith(_PARQUET) and data.endswith(_PARQUET)):
        return packed.read_parquet(data, options)
    if data.startswith(_OLD_OFFICE):
        raise InputError("The file is an old (.xls) or password-protected workbook. Save it as .xlsx or CSV.")
    if data[:100].lstrip().lower().startswith(_MARKUP):
        raise InputError("The file holds JSON, XML or a web page, not a table. Save the table as CSV or .xlsx.")
    return read_delimited(data, options, earlier)
