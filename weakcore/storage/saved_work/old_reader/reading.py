"""From a file's bytes to its cells."""

import gzip

from msgspec.structs import replace

from weakcore.storage.saved_work.old_reader.delimited import read_delimited
from weakcore.storage.saved_work.old_reader.grid import Grid
from weakcore.storage.saved_work.old_reader.layout import find_layout
from weakcore.storage.saved_work.old_reader.parquet import read_parquet
from weakcore.storage.saved_work.old_reader.values import trim
from weakcore.storage.saved_work.old_reader.workbook import read_workbook
from weakcore.tables.options import ReadOptions
from weakcore.tables.reading import Cells


def read_cells(data: bytes, options: ReadOptions) -> Cells:
    grid = _read_grid(data, options)
    layout = find_layout(grid)
    rows = layout.rows
    columns = grid.data(rows)
    kept = [i for i, column in enumerate(columns) if layout.names[i] or trim(column).null_count < len(rows)]
    notes = [grid.note]
    if layout.header_row > 1:
        notes.append(f"The column names are in row {layout.header_row}.")
    if aside := len(grid.cells) - len(rows) - bool(layout.header_row):
        notes.append(f"Rows set aside as not data: {aside:,}.")
    if len(kept) < len(columns):
        notes.append(f"Empty columns without a name, left out: {len(columns) - len(kept):,}.")
    return Cells(
        column_names=[layout.names[i] for i in kept],
        columns=[columns[i] for i in kept],
        row_ids=rows + 1,
        notes=tuple(notes),
        set_aside=layout.set_aside,
        sheets=grid.sheets,
        options=replace(grid.options, header_row=layout.header_row),
    )


def _read_grid(data: bytes, options: ReadOptions) -> Grid:
    if data.startswith(b"\x1f\x8b"):
        data = gzip.decompress(data)
    if data.startswith(b"PK\x03\x04"):
        return read_workbook(data, options)
    if data.startswith(b"PAR1") and (data.endswith(b"PAR1") or data[4:5] == b"\x15"):
        return read_parquet(data, options)
    return read_delimited(data, options)
