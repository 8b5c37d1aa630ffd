"""Workbooks and Parquet, whose cells have types. Text is written as text, so ids keep their zeros and nothing runs."""

import io
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow.compute as pc
lazy import openpyxl
lazy from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE, WriteOnlyCell
lazy from openpyxl.styles import Alignment, Font, PatternFill
lazy from openpyxl.utils import get_column_letter

from weakcore.errors import InputError
from weakcore.tables.number_formats import SHOWN_DIGITS
from weakcore.tables.table import Table
from weakcore.tables.text import as_text, drop_blanks, unique_names

_BARE_NUMBER = r"^-?(0|[1-9][\d.,'\pZ]*|0?[.,]\d+)([eE][-+]\d+)?$"
_TIME_ZONE = r":\d\d(\.\d+)? ?(Z|[-+]\d\d:?\d\d)$"
# The most that a sheet can hold.
_SHEET_ROWS, _SHEET_COLUMNS, _CELL_CHARACTERS = 1_048_576, 16_384, 32_767
_FIRST_SHEET_DATE = pd.Timestamp("1900-03-01")  # Before this, spreadsheets' calendars disagree.
_COLUMN_WIDTHS = (8, 60)  # in characters
_MEASURED_ROWS = 200  # The first so many decide a column's width.
_FILTER_WIDTH = 4  # The filter's button takes this much of a heading.
_NOTE_WIDTH = 110
_HEADER_FILL = "DDE8F5"


class Sheet(NamedTuple):
    """How a workbook is laid out, beyond its frozen, filtered header."""

    name: str
    number_formats: Mapping[int, str] = {}
    """By the column's position."""
    notes: Sequence[str] = ()
    """They go on a second sheet, so that the first stays a plain table."""


SCORED = Sheet("Scored")


def typed_where_lossless(table: Table) -> pd.DataFrame:
    """The user's columns: as numbers, dates or durations where these say all that the cells do, and else as written."""
    columns = {}
    for at, name in enumerate(table.frame.columns):
        typed, written = table.frame.iloc[:, at], table.written.iloc[:, at]
        columns[at] = typed if name not in table.misfits and _says_it_all(typed, written) else written
    return pd.DataFrame(columns, copy=False).set_axis(table.written.columns, axis=1)


def _says_it_all(typed: pd.Series, written: pd.Series) -> bool:
    """Not so for 12 kg, 12%, +4930123, 007 or a time with its zone."""
    if typed.dtype.kind not in "iufMm" or written.dtype.kind != "O":
        return False
    text = drop_blanks(as_text(written))
    if typed.dtype.kind in "Mm":
        return not pc.any(pc.match_substring_regex(text, _TIME_ZONE)).as_py()
    return bool(pc.all(pc.match_substring_regex(text, _BARE_NUMBER)).as_py())


def to_parquet(frame: pd.DataFrame) -> bytes:
    return frame.set_axis(unique_names(frame.columns), axis=1).to_parquet(index=False)


def to_workbook(frame: pd.DataFrame, layout: Sheet = SCORED) -> bytes:
    if len(frame) >= _SHEET_ROWS or frame.shape[1] > _SHEET_COLUMNS:
        raise InputError(
            f"A sheet holds at most {_SHEET_ROWS - 1:,} rows and {_SHEET_COLUMNS:,} columns. Write .csv or .parquet."
        )
    columns = [[str(name), *_sheet_values(cells)] for name, cells in frame.items()]
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet(layout.name)
    sheet.freeze_panes = "A2"
    sheet.auto_filter.ref = f"A1:{get_column_letter(len(columns))}{len(frame) + 1}"
    for number, (name, *values) in enumerate((column[:_MEASURED_ROWS] for column in columns), 1):
        longest = max([len(name) + _FILTER_WIDTH, *(len(str(value)) + 1 for value in values)])
        sheet.column_dimensions[get_column_letter(number)].width = float(np.clip(longest, *_COLUMN_WIDTHS))

    def as_cell(value: Any, **style: Any) -> Any:
        is_text = isinstance(value, str)
        if not is_text and not style:
            return value
        if is_text:
            value = ILLEGAL_CHARACTERS_RE.sub(lambda found: f"_x{ord(found[0]):04X}_", value)
        cell = WriteOnlyCell(sheet, value)
        if is_text:
            cell.data_type = "s"  # openpyxl would take =1+1 for a formula, and #N/A for an error
        for name, setting in style.items():
            setattr(cell, name, setting)
        return cell

    rows = zip(*columns, strict=True)
    sheet.append([as_cell(name, font=Font(bold=True), fill=PatternFill("solid", _HEADER_FILL)) for name in next(rows)])
    formats = layout.number_formats
    styles = [{"number_format": formats[at]} if at in formats else {} for at in range(len(columns))]
    for row in rows:
        sheet.append([as_cell(value, **style) for value, style in zip(row, styles, strict=True)])
    if layout.notes:
        about = book.create_sheet("About")
        about.column_dimensions["A"].width = _NOTE_WIDTH
        for note in layout.notes:
            about.append([as_cell(note, alignment=Alignment(wrap_text=True))])
    book.save(file := io.BytesIO())
    return file.getvalue()


def _sheet_values(cells: pd.Series) -> list[Any]:
    """Python values, with None for a blank. A column that a sheet cannot hold exactly becomes text."""
    if cells.dtype.kind in "iuf":
        exact = not (np.abs(cells) >= 10**SHOWN_DIGITS).any()
    elif cells.dtype.kind == "M":
        exact = cells.dt.tz is None and not (cells < _FIRST_SHEET_DATE).any()
    else:
        exact = cells.dtype.kind in "bm"
    values: pd.Series = cells if exact else cells.astype("str")
    if not exact and (values.str.len() > _CELL_CHARACTERS).any():
        raise InputError(
            f"Column '{cells.name}' has a cell of over {_CELL_CHARACTERS:,} characters, which a sheet cannot hold. "
            "Write .csv or .parquet."
        )
    if exact and cells.dtype.kind == "M" and cells.equals(cells.dt.normalize()):
        values = cells.dt.date
    return values.astype(object).where(cells.notna(), None).tolist()
