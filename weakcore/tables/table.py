"""A table as it was read."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from weakcore.tables.frames import as_pandas
from weakcore.tables.join.choices import Joined
from weakcore.tables.names import find_column
from weakcore.tables.options import ReadOptions
from weakcore.tables.text import as_text, name_key, unique_names


class SetAside(NamedTuple):
    """A row of the file that is not data. `row` counts from 1, as a spreadsheet shows it."""

    row: int
    reason: str
    text: str


@dataclass(frozen=True, eq=False)
class Table:
    """`frame` has numbers and dates typed; `written` has the same rows and columns as the user wrote them.

    If the user set the types of any columns, `frame.attrs["column_types"]` has each one's kind of feature, by name.
    """

    name: str
    frame: pd.DataFrame
    written: pd.DataFrame
    row_ids: np.ndarray
    """Shape (rows,), int64, rising: each row's number in the file, from 1, or its position in a DataFrame.

    Setting other rows aside doesn't change it, so marks can be stored by it.
    """
    notes: tuple[str, ...] = ()
    set_aside: tuple[SetAside, ...] = ()
    options: ReadOptions = field(default_factory=ReadOptions)
    sheets: tuple[str, ...] = ()
    """A workbook's sheets, to choose from."""
    misfits: dict[str, np.ndarray] = field(default_factory=dict)
    """For each column that has any, the positions of the cells that did not fit its type and so count as blank."""
    joins: tuple[Joined, ...] = ()
    """The second files whose columns, and perhaps rows, are part of it."""

    @classmethod
    def from_frame(cls, frame: pd.DataFrame, name: str = "") -> Table:
        """From pandas' frame, or another library's, such as Polars' or Arrow's."""
        frame = as_pandas(frame)
        frame = frame.set_axis(unique_names(frame.columns), axis=1).reset_index(drop=True)
        return cls(name, frame, frame, np.arange(len(frame), dtype=np.int64))

    @property
    def own_columns(self) -> list[str]:
        """Those that no second file added."""
        added = {name for joined in self.joins for name in joined.columns}
        return [name for name in self.frame.columns if name not in added]

    def left_out_by_joins(self, label: tuple[str, ...]) -> dict[str, str]:
        """The columns that second files make unfit to learn the `label` columns from, each with the reason."""
        reasons: dict[str, str] = {}
        for joined in self.joins:
            reasons |= joined.giveaways | dict.fromkeys(joined.columns, f"It comes from {joined.join.file}.")
        return reasons | dict.fromkeys(self.label_keys(label), "The labels were joined by it.")

    def label_keys(self, label: tuple[str, ...]) -> list[str]:
        """The keys by which any of the `label` columns were joined."""
        wanted = set(map(name_key, label))
        return [joined.join.key for joined in self.joins if wanted.intersection(map(name_key, joined.columns))]

    def head(self, rows: int) -> Table:
        misfits = {name: positions[positions < rows] for name, positions in self.misfits.items()}
        frame, written = self.frame.head(rows), self.written.head(rows)
        return replace(self, frame=frame, written=written, row_ids=self.row_ids[:rows], misfits=misfits)

    def take(self, rows: np.ndarray) -> Table:
        """These rows, in this order, for an export. Unlike a table that was read, its ids may fall or repeat."""
        frame, written = (cells.iloc[rows].reset_index(drop=True) for cells in (self.frame, self.written))
        misfits = {name: np.flatnonzero(np.isin(rows, positions)) for name, positions in self.misfits.items()}
        misfits = {name: positions for name, positions in misfits.items() if len(positions)}
        return replace(self, frame=frame, written=written, row_ids=self.row_ids[rows], misfits=misfits)

    def as_written(self, rows: np.ndarray) -> pd.DataFrame:
        """These rows of `written_by_name`."""
        return self.written_by_name.iloc[rows]

    def with_categories_as_text(self, columns: Collection[str]) -> Table:
        """The table with those of these columns back as text that only look like dates, durations or multiples.

        A column that held 08:00 and "night", or 4K and HD, may have only 08:00 or 4K in a later file.
        """
        wanted = set(map(name_key, columns))
        frame, misfits = self.frame.copy(deep=False), dict(self.misfits)
        for at, (name, typed) in enumerate(self.frame.items()):
            if name_key(str(name)) not in wanted or typed.dtype.kind not in "iufMm":
                continue
            text = self.cells(str(name))
            if typed.dtype.kind in "Mm" or text[typed.notna()].str.contains(r"\d ?[^\W\dEe]").any():
                frame.isetitem(at, text.array)
                misfits.pop(str(name), None)
        return replace(self, frame=frame, misfits=misfits)

    @property
    def written_by_name(self) -> pd.DataFrame:
        """`written` under the names of `frame`, which are tidied and unique."""
        return self.written.set_axis(self.frame.columns, axis=1)

    def cells(self, column: str) -> pd.Series:
        """A label, bag, group or truth column as trimmed text, named as the table names it.

        Only an empty cell is blank, so that None and NA can be classes.
        """
        position = find_column(self.frame, column)
        cells = self.written.iloc[:, position].rename(self.frame.columns[position])
        if cells.dtype == object and any(pd.api.types.is_list_like(cell) for cell in cells):
            return cells
        return pd.Series(as_text(cells), dtype="str", name=cells.name)
