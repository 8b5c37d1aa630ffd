"""A quote (") at the start of a cell encloses it, line breaks and all. A stray one would swallow the rows after it."""

import re

import numpy as np
import pyarrow.compute as pc

from weakcore.errors import InputError
from weakcore.tables.grid import Grid, looks_like_value, value_columns
from weakcore.tables.options import Ambiguous, ReadOptions
from weakcore.tables.text import BLANKS, as_mask

_ROWS_EXAMINED = 40  # A file with more cells of several lines shows by them that its quotes enclose cells.
_FEWEST_LINES = 3  # Without numbers to go by, two lines of prose have a row's number of commas too often.


def close_up_quotes(data: bytes, mark: str) -> bytes:
    """Drop the spaces between a separator and a quoted cell, which would make the quotes part of the cell."""
    ends = re.escape(mark) + r"\r\n"
    quoted_cell = r'"(?:[^"]++|"")*+"'
    return re.sub(rf"(?<![^{ends}]) *+({quoted_cell})(?![^{ends}])".encode(), rb"\1", data)


def check_quotes(grid: Grid, data: bytes, mark: str) -> None:
    """Refuse a cell of several lines that is not quoted in full, and ask about one whose lines look like rows."""
    several_lines = np.zeros(len(grid.cells), dtype=bool)
    for column in grid.cells.columns:
        found = as_mask(pc.match_substring_regex(column, r"[\r\n]"))
        several_lines |= found
        rows, offset = np.flatnonzero(found), 0
        for row, cell in zip(rows.tolist(), column.take(rows).to_pylist(), strict=True):
            as_quoted = '"' + cell.replace('"', '""') + '"'
            if (offset := data.find(as_quoted.encode(), offset)) < 0:
                raise InputError(
                    f'Row {row + 1:,} opens a quote (") and does not close it. Close or remove the quote. '
                    "If quotes are part of the text, as inch marks are, say --quotes literal."
                )
    if grid.options.quotes == "enclosing":
        return
    examined = grid.read(np.flatnonzero(several_lines)[:_ROWS_EXAMINED])
    numeric = value_columns(grid.rows(0, _ROWS_EXAMINED))
    n_lines = {at: _lines_like_rows(grid.ragged.get(at, row), mark, len(row), numeric) for at, row in examined.items()}
    suspects = [at for at in examined if n_lines[at]]
    if suspects and len(suspects) >= len(examined) / 2:
        first = suspects[0]
        question = (
            f'A quote (") in row {first + 1:,} would make one cell of {n_lines[first]:,} lines that look like rows.'
        )
        captions = ("They are one cell", "They are rows, and quotes are part of the text")
        raise Ambiguous(question, "quotes", ReadOptions.CHOICES["quotes"], captions)


def _lines_like_rows(row: list[str], mark: str, width: int, numeric: list[int]) -> int:
    """How many lines the row spans, if most have the table's width and its numbers in their places; otherwise 0."""

    def is_like_a_row(cells: list[str]) -> bool:
        if len(cells) != width:
            return False
        values = [cells[i].strip(' "') for i in numeric]
        return all(looks_like_value(value) or value.lower() in BLANKS for value in values)

    lines = [line for line in re.split(r"[\r\n]+", mark.join(row)) if line]
    n_alike = sum(is_like_a_row(line.split(mark)) for line in lines)
    fewest = 2 if numeric or mark != "," else _FEWEST_LINES
    return len(lines) if n_alike >= max(fewest, len(lines) / 2) else 0
