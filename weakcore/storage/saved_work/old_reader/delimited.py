"""Text files with a separator between the columns."""

import codecs
import contextlib
import csv
import io
import re
from collections import Counter
from itertools import islice

import chardet
import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.csv

from weakcore.storage.saved_work.old_reader.grid import Grid, from_rows, text_schema
from weakcore.tables.options import ReadOptions

SEPARATORS = {"comma": ",", "semicolon": ";", "tab": "\t", "pipe": "|"}
MEGABYTE = 2**20
_DETECTED = ("utf-8", "utf-16", "cp1252", "cp932", "ascii", "utf-8-sig", "utf-16-le", "utf-16-be")
_ENCODING_TITLES = {"utf-8": "UTF-8", "utf-8-sig": "UTF-8", "cp1252": "Windows-1252", "cp932": "Shift-JIS"}
_NO_SEPARATOR = "\x1f"
_HEAD_ROWS = 100
_STEP = 2**16
_BLOCK = 16 * MEGABYTE


def read_delimited(data: bytes, options: ReadOptions) -> Grid:
    data, encoding = _to_utf8(data, options.encoding)
    data = data[3:] if data.startswith(2 * codecs.BOM_UTF8) else data  # Arrow skips one byte-order mark, uncopied
    head = data[:MEGABYTE].decode("utf-8-sig", "ignore")
    separator = options.separator or _find_separator(head)
    mark = SEPARATORS.get(separator or "", _NO_SEPARATOR)
    rows = _head_rows(head, mark)
    width = _usual_width(rows)
    spaced = sum(line.count(mark) == line.count(f"{mark} ") > 0 for line in head.splitlines()[:_HEAD_ROWS])
    if f'{mark} "' in head or (spaced > len(rows) / 2 and f'{mark} "'.encode() in data):
        data = _close_up_quotes(data.removeprefix(codecs.BOM_UTF8), mark)
    if not data.endswith((b"\n", b"\r")):
        data += b"\n"
    cells, ragged = _parse(data, mark, width)
    title = _ENCODING_TITLES.get(encoding, encoding.upper())
    note = f"Read as {title} text, " + (f"separated by {separator}s." if separator else "with one column.")
    return Grid(cells, msgspec.structs.replace(options, encoding=encoding, separator=separator), note, ragged)


def _to_utf8(data: bytes, encoding: str | None) -> tuple[bytes, str]:
    # Plain ASCII says nothing about the encoding, so the sample starts where that ends.
    start = next((at for at in range(0, len(data), _STEP) if not data[at : at + _STEP].isascii()), 0)
    encoding = encoding or chardet.detect(data[start : start + 4 * _STEP], include_encodings=_DETECTED)["encoding"]
    encoding = codecs.lookup(encoding or "utf-8").name.replace("ascii", "utf-8")
    return data if encoding.startswith("utf-8") else data.decode(encoding).encode(), encoding


def _head_rows(head: str, mark: str) -> list[list[str]]:
    rows: list[list[str]] = []
    reader = csv.reader(io.StringIO(head, newline=""), delimiter=mark, skipinitialspace=True)
    with contextlib.suppress(csv.Error):  # A very long cell ends the sample.
        rows.extend(islice((row for row in reader if "".join(row).strip()), _HEAD_ROWS))
    return rows


def _usual_width(rows: list[list[str]]) -> int:
    counts = Counter(len(row) for row in rows)
    return max(counts, key=lambda width: (width > 1, counts[width] * min(width, 4)))


def _find_separator(head: str) -> str | None:
    """The separator that splits the most rows alike; None for a single column."""
    scores = {}
    for word, mark in SEPARATORS.items():
        if head.startswith((f"sep={mark}", f'"sep={mark}"')):
            return word
        rows = _head_rows(head, mark) if mark in head else []
        if rows and (width := _usual_width(rows)) > 1:
            widths = [len(row) for row in rows]
            alike = widths.count(width)
            if widths[0] > 1 or alike > max(1, (len(rows) - widths.index(width)) / 2):
                # Commas and pipes also occur inside cells, as decimal marks and in sets.
                scores[word] = (alike / len(rows), word in ("tab", "semicolon"), width)
    return max(scores, key=scores.__getitem__, default=None)


def _close_up_quotes(data: bytes, mark: str) -> bytes:
    """Drop the spaces between a separator and a quoted cell, which would make the quotes part of the cell."""
    ends = re.escape(mark) + r"\r\n"
    return re.sub(rf'(?<![^{ends}]) *+("(?:[^"]++|"")*+")(?![^{ends}])'.encode(), rb"\1", data)


def _parse(data: bytes, mark: str, width: int) -> tuple[pa.Table, dict[int, list[str]]]:
    """Every cell as text, so that a surprise late in the file cannot be misread and exports repeat what was written."""
    ragged: dict[int, list[str]] = {}

    def keep_ragged(row: pyarrow.csv.InvalidRow) -> str:
        try:
            ragged[row.number - 1] = next(csv.reader([row.text], delimiter=mark))
        except csv.Error:
            ragged[row.number - 1] = [row.text] * row.actual_columns
        return "skip"

    schema = text_schema(width)
    cells = pyarrow.csv.read_csv(
        pa.BufferReader(data),
        pyarrow.csv.ReadOptions(column_names=schema.names, use_threads=False, block_size=_BLOCK),
        pyarrow.csv.ParseOptions(
            delimiter=mark, newlines_in_values=True, ignore_empty_lines=False, invalid_row_handler=keep_ragged
        ),
        pyarrow.csv.ConvertOptions(column_types=schema, null_values=[""], strings_can_be_null=True, check_utf8=False),
    )
    if not ragged:
        return cells, ragged
    if max(ragged) - min(ragged) < len(ragged):
        at = min(ragged)
        return pa.concat_tables([cells[:at], from_rows(list(ragged.values()), width), cells[at:]]), ragged
    positions = np.concatenate([np.delete(np.arange(len(cells) + len(ragged)), list(ragged)), list(ragged)])
    return pa.concat_tables([cells, from_rows(list(ragged.values()), width)]).take(np.argsort(positions)), ragged
