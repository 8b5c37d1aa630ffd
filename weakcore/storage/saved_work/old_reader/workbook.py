"""A sheet of an .xlsx workbook."""

import io
import re
import zipfile
from collections.abc import Iterator
from itertools import islice
from xml.etree import ElementTree

import msgspec
import pyarrow as pa
import python_calamine as calamine

from weakcore.storage.saved_work.old_reader.grid import Grid, from_rows
from weakcore.tables.options import ReadOptions

BATCH_CELLS = 500_000
Format = tuple[int, int, str]
"""A cell's row and column, from 0, and "%" or zeros such as "0000"."""
_BUILT_IN_FORMATS = {"9": "0%", "10": "0.00%"}
_STYLED_NUMBER = re.compile(rb'<c r="([A-Z]+)(\d+)"(?: t="n")? s="(\d+)"(?: t="n")?>')
_LITERAL = re.compile(r'"[^"]*"|[\\_*].|\[[^]]*]')


def read_workbook(data: bytes, options: ReadOptions) -> Grid:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        book, shown = calamine.load_workbook(io.BytesIO(data)), options.cell_formats != "ignore"
        sheet = book.get_sheet_by_name(_choose_sheet(book, options.sheet), load_merged_cells=True)
        assert sheet.start is not None
        rows, parts = _texts(sheet, sheet.start[1], _number_formats(archive, sheet.name) if shown else iter(())), []
        while batch := list(islice(rows, BATCH_CELLS // sheet.width)):
            parts.append(from_rows(batch, sheet.width))
        spans = sheet.merged_cell_ranges if shown else ()
        merged = tuple((left - sheet.start[1], top, end) for (top, left), (end, right) in spans if left == right)
    options, note = msgspec.structs.replace(options, sheet=sheet.name), f"Read sheet '{sheet.name}'."
    return Grid(pa.concat_tables(parts), options, note, sheets=tuple(book.sheet_names), merged=merged)


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(reversed(letters)))


def _choose_sheet(book: calamine.CalamineWorkbook, wanted: str | None) -> str:
    if wanted is not None:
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
