"""A file's cells as text, before anything is known about its header."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from weakcore.errors import InputError
from weakcore.tables.options import ReadOptions
from weakcore.tables.text import BLANKS
from weakcore.wording import count

VALUE = re.compile(r"[-+−($€£¥ ]*[.,]?\d[\d\s.,:'/T-]*([eE][-+]?\d+)?[ )%$€£Z]*")
"""A cell that looks like a number or a date."""

_WIDE = 500  # columns, past which fewer rows are looked at closely
_VOTING_ROWS = 8  # enough to outvote a row of units or a stray word


class Merge(NamedTuple):
    """A workbook's cell that covers several rows."""

    column: int
    first_row: int
    last_row: int


@dataclass(frozen=True)
class Grid:
    """Every row of the file in order, with null for an empty cell. Positions count from 0."""

    cells: pa.Table
    options: ReadOptions
    """Those that were given, with what was found on the way here."""
    note: str
    ragged: dict[int, list[str]] = field(default_factory=dict)
    """The rows that had another number of cells, by position. In `cells` they are cut or padded to fit."""
    names: tuple[str, ...] | None = None
    """The column names, if the format keeps them apart from the rows."""
    sheets: tuple[str, ...] = ()
    merged: tuple[Merge, ...] = ()
    quoted_start: bool = False
    """Whether the first cell of a text file is in quotes."""

    def data(self, rows: np.ndarray) -> list[pa.ChunkedArray]:
        """The columns of these rows. A cell among them that is merged downward holds for every row that it covers."""
        unbroken = rows[-1] - rows[0] + 1 == len(rows)
        columns = (self.cells.slice(rows[0], len(rows)) if unbroken else self.cells.take(rows)).columns
        source_rows: defaultdict[int, np.ndarray] = defaultdict(lambda: np.arange(len(self.cells)))
        for column, first_row, last_row in self.merged:
            if first_row >= rows[0] and 0 <= column < len(columns):
                source_rows[column][first_row : last_row + 1] = first_row
        for column, sources in source_rows.items():
            columns[column] = self.cells[column].take(sources[rows])
        return columns

    def rows(self, start: int, stop: int) -> list[list[str]]:
        """A few rows, trimmed."""
        columns = [column.to_pylist() for column in self.cells[start:stop].columns]
        return [[(cell or "").strip() for cell in row] for row in zip(*columns, strict=True)]

    def read(self, positions: np.ndarray) -> dict[int, list[str]]:
        """A few rows, by position."""
        found: dict[int, list[str]] = {}
        for start, length in stretches(positions):
            found.update(enumerate(self.rows(start, start + length), start))
        return found

    def most_rows(self, most: int) -> int:
        """How many rows to look at closely: down to a fifth of `most` in a very wide table."""
        return int(np.clip(most * _WIDE // self.cells.num_columns, most // 5, most))


def stretches(positions: np.ndarray) -> list[tuple[int, int]]:
    """The first position and the length of each stretch of consecutive positions."""
    starts = np.flatnonzero(np.diff(positions, prepend=-2) != 1)
    lengths = np.diff(starts, append=len(positions))
    return list(zip(positions[starts].tolist(), lengths.tolist(), strict=True))


def looks_like_value(cell: str) -> bool:
    return VALUE.fullmatch(cell) is not None


def value_columns(rows: list[list[str]]) -> list[int]:
    """The columns that hold numbers or dates in the later of these rows."""
    later = rows[len(rows) // 2 :][:_VOTING_ROWS]
    found = []
    for at, column in enumerate(zip(*later, strict=True)):
        filled = [cell for cell in column if cell.lower() not in BLANKS]
        if sum(map(looks_like_value, filled)) > len(filled) / 2:
            found.append(at)
    return found


def text_schema(width: int) -> pa.Schema:
    return pa.schema([(str(i), pa.large_string()) for i in range(width)])


def from_rows(rows: Sequence[Sequence[str]], width: int) -> pa.Table:
    """Rows of text, cut or padded to `width`."""
    columns = [[row[i] or None if i < len(row) else None for row in rows] for i in range(width)]
    return pa.table(columns, schema=text_schema(width))


def ragged_error(position: int, row: list[str], width: int) -> InputError:
    return InputError(
        f"Row {position + 1:,} has {count(len(row), 'cell')} where the others have {width:,}: "
        f"'{', '.join(row)[:80]}'. "
        "Add the missing cells, or put quotes around any cell that holds the separator. "
        "If the table starts further down, say where with --header-row."
    )
