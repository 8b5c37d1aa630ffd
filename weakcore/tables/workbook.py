"""A sheet of an .xlsx workbook, as a spreadsheet shows it. It is measured against the limits before it fills memory.

Calamine reads the values, and `sheet_xml` the formats. openpyxl reads both, but takes over twice as long.
"""

import io
import zipfile
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from datetime import timedelta
from itertools import islice

import pyarrow as pa
import python_calamine as calamine
from msgspec.structs import replace

from weakcore.errors import InputError
from weakcore.tables import limits
from weakcore.tables.durations import write_duration
from weakcore.tables.grid import Grid, Merge, text_schema
from weakcore.tables.number_formats import SHOWN_DIGITS, Show
from weakcore.tables.options import Ambiguous, ReadOptions
from weakcore.tables.packed import BATCH_CELLS, check_unpacked, reporting_damage
from weakcore.tables.sheet_xml import Survey, shared_text_lengths, sheet_parts, styles_that_matter, survey_sheet
from weakcore.tables.text import quoted

_LONGEST_WHOLE = 1e20  # Ids of up to 20 digits are written out; larger numbers keep their exponent.


def read_workbook(data: bytes, options: ReadOptions) -> Grid:
    with reporting_damage(".xlsx workbook"), zipfile.ZipFile(io.BytesIO(data)) as archive:
        check_unpacked(sum(part.file_size for part in archive.infolist()))
        if "xl/workbook.xml" not in archive.namelist():
            raise InputError("The file is a zip archive, not a table. Unpack it, or save the table as CSV or .xlsx.")
        book, parts = calamine.load_workbook(io.BytesIO(data)), sheet_parts(archive)
        name = _choose_sheet(book, archive, parts, options.sheet)
        styles = styles_that_matter(archive, options.all_formats) if options.basic_formats else {}
        survey = _measure(archive, parts[name], styles)
        sheet = book.get_sheet_by_name(name, load_merged_cells=True)
        if sheet.start is None:
            raise InputError(f"Sheet '{name}' is empty. Choose another sheet or file.")
        cells = _as_text(sheet, sheet.start[1], survey, styles, options.all_formats)
        merged = _merges(sheet, sheet.start[1], options)
    note = f"Read sheet '{name}'."
    return Grid(cells, replace(options, sheet=name), note, sheets=tuple(book.sheet_names), merged=merged)


def _choose_sheet(
    book: calamine.CalamineWorkbook, archive: zipfile.ZipFile, parts: dict[str, str], wanted: str | None
) -> str:
    if wanted is not None:
        if wanted not in book.sheet_names:
            raise InputError(f"There is no sheet '{wanted}'. Use --sheet with one of {quoted(book.sheet_names, 20)}.")
        return wanted
    visible = [
        sheet.name
        for sheet in book.sheets_metadata
        if sheet.visible == calamine.SheetVisibleEnum.Visible and sheet.typ == calamine.SheetTypeEnum.WorkSheet
    ]
    if len(visible) == 1:
        return visible[0]
    sizes = {name: survey_sheet(archive, parts[name], until_a_table=True).size for name in visible}
    fullest = [name for name in visible if sizes[name] == max(sizes.values())]
    if len(fullest) > 1 and sizes[fullest[0]]:
        raise Ambiguous("Several sheets of the workbook hold a table.", "sheet", fullest)
    return fullest[0]


def _measure(archive: zipfile.ZipFile, part: str, styles: dict[str, Show]) -> Survey:
    """Calamine lays a sheet out in full, from A1 to its furthest cell and with every shared text repeated."""
    survey = survey_sheet(archive, part, styles)
    n_rows, n_columns = max(survey.rows, default=0) + 1, max(survey.columns, default=0) + 1
    limits.check_shape(n_rows - 1, n_columns)
    text_lengths = shared_text_lengths(archive)
    if max(text_lengths, default=0) * n_rows * n_columns > limits.MOST["MB"] * limits.MEGABYTE:
        check_unpacked(survey_sheet(archive, part, text_lengths=text_lengths).shared_text_bytes)
    return survey


def _merges(sheet: calamine.CalamineSheet, first_column: int, options: ReadOptions) -> tuple[Merge, ...]:
    """A merged block's value stands in its first column."""
    if not options.basic_formats:
        return ()
    return tuple(
        Merge(left - first_column, top, bottom)
        for (top, left), (bottom, right) in sheet.merged_cell_ranges or ()
        if bottom > top and (left == right or options.all_formats)
    )


def _as_text(
    sheet: calamine.CalamineSheet, first_column: int, survey: Survey, styles: dict[str, Show], all_formats: bool
) -> pa.Table:
    """From row 1, and from the first column that holds anything. It goes in batches, as Python's objects are large."""
    rows: Iterator[Sequence[object]] = sheet.iter_rows(preserve_errors=all_formats)
    batches, start = [], 0
    while batch := [row[-sheet.width :] for row in islice(rows, BATCH_CELLS // sheet.width)]:
        values = list(zip(*batch, strict=True))
        texts = [[_unformatted(value, all_formats) for value in column] for column in values]
        for (column, style), styled_rows in survey.styled.items():
            if 0 <= (at := column - first_column) < sheet.width:
                in_batch = styled_rows[bisect_left(styled_rows, start) : bisect_left(styled_rows, start + len(batch))]
                for row in in_batch:
                    value = values[at][row - start]
                    if type(value) in (float, int) and (shown := styles[style](value)):  # type: ignore[arg-type]
                        texts[at][row - start] = shown
        batches.append(pa.table(texts, schema=text_schema(sheet.width)))
        start += len(batch)
    return pa.concat_tables(batches)


def _unformatted(value: object, all_formats: bool) -> str | None:
    if isinstance(value, str):
        return value or None
    if isinstance(value, float):
        if value.is_integer() and abs(value) < _LONGEST_WHOLE:
            return str(int(value))
        return f"{value:.{SHOWN_DIGITS}g}" if all_formats else str(value)
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, timedelta) and all_formats:
        return write_duration(value.total_seconds())
    return value.value if isinstance(value, calamine.CellError) else str(value)
