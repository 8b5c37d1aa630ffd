"""What calamine does not tell about a workbook: how far a sheet reaches, and each cell's number format."""

import zipfile
from array import array
from collections import defaultdict
from dataclasses import dataclass, field
from functools import cache
from string import digits
from xml.etree import ElementTree
from xml.parsers import expat

from weakcore.tables.number_formats import BUILT_IN_FORMATS, Show, parse_format

_CHUNK = 2**16


@dataclass
class Survey:
    """Rows and columns count from 0."""

    rows: set[int] = field(default_factory=set)
    columns: set[int] = field(default_factory=set)
    """Those in which any cell holds a value."""
    styled: defaultdict[tuple[int, str], array] = field(default_factory=lambda: defaultdict(lambda: array("l")))
    """From a column and a style of interest to the rows that have it."""
    shared_text_bytes: int = 0
    """The size of the shared texts, with each counted as often as it is used."""

    @property
    def size(self) -> int:
        """0 for an empty sheet, 1 for a single row or column, 2 for a table."""
        return min(len(self.rows), len(self.columns), 2)


def sheet_parts(archive: zipfile.ZipFile) -> dict[str, str]:
    """From each sheet's name to its file in the archive."""
    targets = {link["Id"]: link["Target"] for link in _attributes(archive, "xl/_rels/workbook.xml.rels", "*")}
    parts = {}
    for sheet in _attributes(archive, "xl/workbook.xml", "{*}sheets/{*}sheet"):
        target = targets.get(sheet.get("id", ""), "")
        parts[sheet["name"]] = target[1:] if target.startswith("/") else f"xl/{target}"
    return parts


def styles_that_matter(archive: zipfile.ZipFile, all_formats: bool) -> dict[str, Show]:
    """From a style's number, as cells write it, to the way that it shows a number."""
    own = _attributes(archive, "xl/styles.xml", "{*}numFmts/{*}numFmt")
    codes = BUILT_IN_FORMATS | {one["numFmtId"]: one["formatCode"] for one in own}
    formats = {number: parse_format(code, all_formats) for number, code in codes.items()}
    styles = enumerate(_attributes(archive, "xl/styles.xml", "{*}cellXfs/{*}xf"))
    return {str(at): show for at, style in styles if (show := formats.get(style.get("numFmtId", "")))}


def shared_text_lengths(archive: zipfile.ZipFile) -> list[int]:
    lengths = []
    for part in archive.namelist():
        if part.endswith("sharedStrings.xml"):
            with archive.open(part) as file:
                for _, element in ElementTree.iterparse(file):
                    if element.tag.endswith("}si"):
                        lengths.append(sum(map(len, element.itertext())))
                        element.clear()
    return lengths


def survey_sheet(
    archive: zipfile.ZipFile,
    part: str,
    styles: dict[str, Show] | None = None,
    text_lengths: list[int] | None = None,
    until_a_table: bool = False,
) -> Survey:
    """Stream through a sheet's XML. A row or a cell that doesn't give its place follows the one before."""
    survey, styles = Survey(), styles or {}
    row, column, is_shared_text = -1, -1, False

    def start(tag: str, attributes: dict[str, str]) -> None:
        nonlocal row, column, is_shared_text
        name = _local_name(tag)
        if name == "c":
            if (place := attributes.get("r")) is None:
                column += 1
            else:
                letters = place.rstrip(digits)
                row, column = int(place[len(letters) :]) - 1, _column_index(letters)
            if (style := attributes.get("s")) in styles:
                survey.styled[column, style].append(row)
            is_shared_text = attributes.get("t") == "s"
        elif name in ("v", "is"):
            survey.rows.add(row)
            survey.columns.add(column)
        elif name == "row":
            row, column = int(attributes.get("r", row + 2)) - 1, -1

    def add_shared_text(index: str) -> None:
        if is_shared_text and text_lengths and index.isdecimal():
            survey.shared_text_bytes += text_lengths[int(index)]

    parser = expat.ParserCreate()
    parser.StartElementHandler = start
    if text_lengths:
        parser.buffer_text, parser.CharacterDataHandler = True, add_shared_text
    with archive.open(part) as file:
        while (chunk := file.read(_CHUNK)) and not (until_a_table and survey.size == 2):
            parser.Parse(chunk)
    return survey


def _attributes(archive: zipfile.ZipFile, part: str, path: str) -> list[dict[str, str]]:
    """Those of each element at `path`, without their namespaces."""
    if part not in archive.namelist():
        return []
    elements = ElementTree.fromstring(archive.read(part)).iterfind(path)
    return [{name.rpartition("}")[2]: value for name, value in element.attrib.items()} for element in elements]


@cache
def _local_name(tag: str) -> str:
    return tag.rpartition(":")[2]


@cache
def _column_index(letters: str) -> int:
    """0 for A, 26 for AA."""
    number = 0
    for letter in letters.upper():
        number = 26 * number + ord(letter) - ord("A") + 1
    return number - 1
