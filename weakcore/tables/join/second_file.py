"""Reading a second file, in the light of the table that it is for."""

from pathlib import Path

import pandas as pd
from msgspec.structs import replace

from weakcore.tables.options import ReadOptions
from weakcore.tables.reading import DETECT, Cells, read_cells, table_from_cells
from weakcore.tables.table import Table
from weakcore.tables.text import name_key

MOST_HEADERLESS_COLUMNS = 3
"""A bare list of ids has at most a label or two beside them."""


def read_second_file(table: Table, path: Path | str, options: ReadOptions = DETECT) -> Table:
    return type_second_file(table, Path(path).name, read_second_cells(table, path, options))


def read_second_cells(table: Table, source: Path | str | bytes, options: ReadOptions = DETECT) -> Cells:
    options = replace(options, cell_formats=options.cell_formats or table.options.cell_formats)
    cells = read_cells(source, options, earlier=table.options)
    if options.header_row is None and cells.options.header_row == 1 and _starts_with_an_id(table, cells):
        return read_cells(source, replace(options, header_row=0), earlier=table.options)
    return cells


def _starts_with_an_id(table: Table, cells: Cells) -> bool:
    """Whether what was taken for a column's name is a cell of the table, in a column that has ids from below it."""
    if len(cells.columns) > MOST_HEADERLESS_COLUMNS:
        return False
    texts = [ours for _, ours in table.frame.items() if isinstance(ours.dtype, pd.StringDtype)]
    for name, column in zip(cells.column_names, cells.columns, strict=True):
        below = column.to_pylist()
        for ours in texts:
            if (ours == name).any() and name not in below and ours.isin(below).any():
                return True
    return False


def type_second_file(table: Table, name: str, cells: Cells) -> Table:
    """Only columns that may extend the table's numbers or dates are worth a question about how they are written."""
    typed = {name_key(str(column)) for column, ours in table.frame.items() if ours.dtype.kind != "O"}
    return table_from_cells(name, cells, lambda column: name_key(column) in typed, earlier=table.options)
