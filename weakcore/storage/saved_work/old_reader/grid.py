"""A file's cells as text, before anything is known about its header."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa

from weakcore.storage.saved_work.old_reader.values import BLANKS
from weakcore.tables.options import ReadOptions

VALUE = re.compile(r"[-+−($€£¥ ]*[.,]?\d[\d\s.,:'/T-]*([eE][-+]?\d+)?[ )%$€£Z]*")
"""A cell that looks like a number or a date."""


@dataclass(frozen=True)
class Grid:
    """Every row of the file in order, with null for an empty cell."""

    cells: pa.Table
    options: ReadOptions
    """What was settled on the way here."""
    note: str
    ragged: dict[int, list[str]] = field(default_factory=dict)
    """The rows that had another number of cells, by position. In `cells` they are cut or padded to fit."""
    names: tuple[str, ...] | None = None
    """The column names, if the format keeps them apart from the rows."""
    sheets: tuple[str, ...] = ()
    merged: tuple[tuple[int, int, int], ...] = ()
    """The column, first row and last row of each cell that is merged downward."""

    def data(self, rows: np.ndarray) -> list[pa.ChunkedArray]:
        """The columns of these rows. A cell among them that is merged downward holds for every row that it covers."""
        unbroken = rows[-1] - rows[0] + 1 == len(rows)
        columns = (self.cells.slice(rows[0], len(rows)) if unbroken else self.cells.take(rows)).columns
        sources: defaultdict[int, np.ndarray] = defaultdict(lambda: np.arange(len(self.cells)))
        for column, top, last in self.merged:
            if top >= rows[0]:
                sources[column][top : last + 1] = top
        return [self.cells[i].take(sources[i][rows]) if i in sources else own for i, own in enumerate(columns)]

    def rows(self, start: int, stop: int) -> list[list[str]]:
        """A few rows, trimmed."""
        columns = [column.to_pylist() for column in self.cells[start:stop].columns]
        return [[(cell or "").strip() for cell in row] for row in zip(*columns, strict=True)]

    def read(self, positions: np.ndarray) -> dict[int, list[str]]:
        """A few rows, by position."""
        return {first + i: row for first, n in runs(positions) for i, row in enumerate(self.rows(first, first + n))}

    def most_rows(self, most: int) -> int:
        """How many rows to look at closely: fewer in a very wide table."""
        return int(np.clip(most * 500 // self.cells.num_columns, most // 5, most))


def runs(positions: np.ndarray) -> list[tuple[int, int]]:
    """The first position and the length of each unbroken run."""
    starts = np.flatnonzero(np.diff(positions, prepend=-2) != 1)
    return list(zip(positions[starts].tolist(), np.diff(starts, append=len(positions)).tolist(), strict=True))


def value_columns(rows: list[list[str]]) -> list[int]:
    """The columns that hold numbers or dates in the later of these rows."""
    later = rows[len(rows) // 2 :][:8]
    columns = ([cell for cell in column if cell.lower() not in BLANKS] for column in zip(*later, strict=True))
    return [i for i, cells in enumerate(columns) if sum(bool(VALUE.fullmatch(c)) for c in cells) > len(cells) / 2]


def text_schema(width: int) -> pa.Schema:
    return pa.schema([(str(i), pa.large_string()) for i in range(width)])


def from_rows(rows: Sequence[Sequence[str]], width: int) -> pa.Table:
    """Rows of text, cut or padded to `width`."""
    columns = [[row[i] or None if i < len(row) else None for row in rows] for i in range(width)]
    return pa.table(columns, schema=text_schema(width))
