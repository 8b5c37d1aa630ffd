"""A sheet of an .xlsx workbook, as a spreadsheet shows it. It is measured against the limits before it fills memory."""

import io
import re
import zipfile
from collections.abc import Iterator
from itertools import islice
from xml.etree import ElementTree

import msgspec
import pyarrow as pa
import python_calamine as calamine

from weakcore.errors import InputError
from weakcore.tables import limits
from weakcore.tables.grid import Grid, from_rows
from weakcore.tables.options import Ambiguous, ReadOptions
from weakcore.tables.packed import BATCH_CELLS, check_unpacked, damage
from weakcore.tables.text import quoted

Format = tuple[int, int, str]
"""A cell's row and column, from 0, and "%" or zeros such as "0000"."""
_BUILT_IN_FORMATS = {"9": "0%", "10": "0.00%"}
_STYLED_NUMBER = re.compile(rb'<c r="([A-Z]+)(\d+)"(?: t="n")? s="(\d+)"(?: t="n")?>')
_LITERAL = re.compile(r'"[^"]*"|[\\_*].|\[[^]]*]')


def read_workbook(data: bytes, options: ReadOptions) -> Grid:
    with damage(".xlsx workbook"), zipfile.ZipFile(io.BytesIO(data)) as archive:
        _measure(archive)
        book, shown = calamine.load_workbook(io.BytesIO(data)), options.cell_formats != "ignore"
        sheet = book.get_sheet_by_name(_choose_sheet(book, options.sheet), load_merged_cells=True)
        if sheet.start is None or sheet.end is None:
            raise InputError(f"Sheet '{sheet.name}' is empty. Choose another sheet or file.")
        limits.check_shape(sheet.height - 1, sheet.width)
        rows, parts = _texts(sheet, sheet.start[1], _number_formats(archive, sheet.name) if shown else iter(())), []
        while batch := list(islice(rows, BATCH_CELLS // sheet.width)):
            parts.append(from_rows(batch, sheet.width))
        spans = sheet.merged_cell_ranges if shown else ()
        merged = tuple((left - sheet.start[1], top, end) for (top, left), (end, right) in spans if left == right)
    options, note = msgspec.structs.replace(options, sheet=sheet.name), f"Read sheet '{sheet.name}'."
    return Grid(pa.concat_tables(parts), options, note, sheets=tuple(book.sheet_names), merged=merged)


def _measure(archive: zipfile.ZipFile) -> None:
    """The library lays a sheet out in full, from A1 to its furthest cell and with every shared text repeated."""
    check_unpacked(sum(part.file_size for part in archive.infolist()))
    if "xl/workbook.xml" not in archive.namelist():
        raise InputError("The file is a zip archive, not a table. Unpack it, or save the table as CSV or .xlsx.")
    shared = b"".join(archive.read(name) for name in archive.namelist() if name.endswith("sharedStrings.xml"))
    lengths = [len(text) for text in shared.split(b"<si>")[1:]]
    for name in archive.namelist():
        if "worksheets/" in name and name.endswith(".xml"):
            xml = archive.read(name)
            rows = columns = 0
            for start in range(0, len(xml), limits.MEGABYTE):
                filled = re.findall(rb' r="([A-Z]+)(\d+)"[^>/]*>', xml[start : start + limits.MEGABYTE + 200])
                rows = max([rows, *map(int, {row for _, row in filled})])
                columns = max([columns, *map(_column_number, {letters for letters, _ in filled})])
            limits.check_shape(rows - 1, columns)
            if max(lengths, default=0) * rows * columns > limits.MOST["MB"] * limits.MEGABYTE:
                check_unpacked(sum(lengths[int(use[1])] for use in re.finditer(rb't="s"[^>]*><v>(\d+)', xml)))


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(reversed(letters)))


def _choose_sheet(book: calamine.CalamineWorkbook, wanted: str | None) -> str:
    if wanted is not None:
        if wanted not in book.sheet_names:
            raise InputError(f"There is no sheet '{wanted}'. Use --sheet with one of {quoted(book.sheet_names, 20)}.")
        return wanted
    shown = [
        sheet.name
        for sheet in book.sheets_metadata
        if sheet.visible == calamine.SheetVisibleEnum.Visible and sheet.typ == calamine.SheetTypeEnum.WorkSheet
    ]
    if len(shown) > 1:
        sheets = (book.get_sheet_by_name(name, load_merged_cells=False) for name in shown)
        sizes = {sheet.name: min(sheet.height, sheet.width, 2) for sheet in sheets}
        shown = [name for name in shown if sizes[name] == max(sizes.values())]
        if len(shown) > 1 and sizes[shown[0]]:
            raise Ambiguous("Several sheets of the workbook hold a table.", "sheet", shown)
    return shown[0]


def _number_formats(archive: zipfile.ZipFile, sheet: str) -> Iterator[Format]:
    """The numbers that are shown as percentages or padded with zeros, row by row. Calamine does not tell."""

    def find(part: str, path: str) -> list[dict[str, str]]:
        found = ElementTree.fromstring(archive.read(part)).iterfind(path) if part in archive.namelist() else ()
        return [{name.rpartition("}")[2]: value for name, value in one.attrib.items()} for one in found]

    own = {one["numFmtId"]: one["formatCode"] for one in find("xl/styles.xml", "{*}numFmts/{*}numFmt")}
    styles = {}
    for at, style in enumerate(find("xl/styles.xml", "{*}cellXfs/{*}xf")):
        code = (_BUILT_IN_FORMATS | own).get(style.get("numFmtId", ""), "")
        if "%" in _LITERAL.sub("", code) or re.fullmatch("0{2,30}", code):
            styles[at] = "%" if "%" in code else code
    if not styles:
        return
    [link] = (one["id"] for one in find("xl/workbook.xml", "{*}sheets/{*}sheet") if one["name"] == sheet)
    [target] = (one["Target"] for one in find("xl/_rels/workbook.xml.rels", "*") if one["Id"] == link)
    for cell in _STYLED_NUMBER.finditer(archive.read(target[1:] if target.startswith("/") else f"xl/{target}")):
        if form := styles.get(int(cell[3])):
            yield int(cell[2]) - 1, _column_number(cell[1]) - 1, form


def _texts(sheet: calamine.CalamineSheet, first_column: int, formats: Iterator[Format]) -> Iterator[list[str]]:
    coming = next(formats, None)
    for at, row in enumerate(sheet.iter_rows()):
        forms = {}
        while coming and coming[0] <= at:
            forms[coming[:2]], coming = coming[2], next(formats, None)
        yield [_text(cell, forms.get((at, i), "")) for i, cell in enumerate(row[-sheet.width :], first_column)]


def _text(cell: object, form: str) -> str:
    if isinstance(cell, bool):
        return str(cell).upper()
    if isinstance(cell, float | int):
        if form == "%":
            return f"{100 * cell:.15g}%"
        if abs(cell) < 1e20 and cell == int(cell):
            return str(int(cell)).zfill(len(form) if cell >= 0 else 0)
    return str(cell)
