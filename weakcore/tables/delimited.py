"""Text files with a separator between the columns."""

import codecs
import contextlib
import csv
import io
import re
from collections import Counter
from collections.abc import Callable
from itertools import islice

import chardet
import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from weakcore.errors import InputError
from weakcore.tables import limits
from weakcore.tables.grid import Grid, from_rows, text_schema
from weakcore.tables.options import ENCODINGS, SEPARATORS, ReadOptions
from weakcore.wording import count

_DETECTED = ("utf-8", "utf-16", "cp1252", "cp932", "ascii", "utf-8-sig", "utf-16-le", "utf-16-be")
_ENCODING_TITLES = {"utf-8": "UTF-8", "utf-8-sig": "UTF-8", "cp1252": "Windows-1252", "cp932": "Shift-JIS"}
_NO_SEPARATOR = "\x1f"
_HEAD_ROWS = 100
_LINES_PER_QUOTED_ROW = 4
_STEP = 2**16
_BLOCK = 16 * limits.MEGABYTE


def read_delimited(data: bytes, options: ReadOptions) -> Grid:
    data, encoding = _to_utf8(data, options.encoding)
    data = data[3:] if data.startswith(2 * codecs.BOM_UTF8) else data  # Arrow skips one byte-order mark, uncopied
    head = data[: limits.MEGABYTE].decode("utf-8-sig", "ignore")
    separator = options.separator or _find_separator(head)
    mark = SEPARATORS.get(separator or "", _NO_SEPARATOR)
    rows = _head_rows(head, mark)
    if not rows:
        raise InputError("The file is empty, or does not start with a table. Export it again.")
    width = _usual_width(rows)
    spaced = sum(line.count(mark) == line.count(f"{mark} ") > 0 for line in head.splitlines()[:_HEAD_ROWS])
    if f'{mark} "' in head or (spaced > len(rows) / 2 and f'{mark} "'.encode() in data):
        data = _close_up_quotes(data.removeprefix(codecs.BOM_UTF8), mark)
    if not data.endswith((b"\n", b"\r")):
        data += b"\n"
    lines = _count_lines(data, head)
    limits.check_shape((lines - 1) // (_LINES_PER_QUOTED_ROW if b'"' in data else 1), width)
    limits.check((lines - 1) * width, "cells")
    simple = all(len(row) == width and "\n" not in "".join(row) for row in rows[:-1])
    cells, ragged = _parse(data, mark, width, lines if simple else None)
    limits.check(len(cells) - 1, "rows")
    if len(cells) < lines:
        _check_quotes(cells, data)
    title = _ENCODING_TITLES.get(encoding, encoding.upper())
    note = f"Read as {title} text, " + (f"separated by {separator}s." if separator else "with one column.")
    return Grid(cells, msgspec.structs.replace(options, encoding=encoding, separator=separator), note, ragged)


def _to_utf8(data: bytes, encoding: str | None) -> tuple[bytes, str]:
    # Plain ASCII says nothing about the encoding, so the sample starts where that ends.
    start = next((at for at in range(0, len(data), _STEP) if not data[at : at + _STEP].isascii()), 0)
    encoding = encoding or chardet.detect(data[start : start + 4 * _STEP], include_encodings=_DETECTED)["encoding"]
    if encoding is None:
        raise InputError(
            "The file is not a table: it holds a picture or other binary data. Save the table as CSV, .xlsx or "
            "Parquet. If it is text after all, name its encoding with --encoding."
        )
    try:
        encoding = codecs.lookup(encoding).name.replace("ascii", "utf-8")
        if encoding.startswith("utf-8"):
            whole = pa.py_buffer(np.array([0, len(data)], dtype=np.int64))
            pa.LargeStringArray.from_buffers(1, whole, pa.py_buffer(data)).validate(full=True)
        else:
            data = data.decode(encoding).encode()
        return data, encoding
    except (ValueError, LookupError):
        raise InputError(
            f"The file cannot be read as {encoding} text. Save it as UTF-8, or name its encoding with --encoding: "
            f"{' or '.join(ENCODINGS)}."
        ) from None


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
    for word, mark in list(SEPARATORS.items())[:4]:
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


def _count_lines(data: bytes, head: str) -> int:
    codes = np.frombuffer(data, np.uint8)
    lines = sum(np.count_nonzero(codes[at : at + 4 * _STEP] == ord("\n")) for at in range(0, len(data), 4 * _STEP))
    return int(lines) + (data.count(b"\r") - data.count(b"\r\n") if re.search("\r[^\n]", head) else 0)


def _close_up_quotes(data: bytes, mark: str) -> bytes:
    """Drop the spaces between a separator and a quoted cell, which would make the quotes part of the cell."""
    ends = re.escape(mark) + r"\r\n"
    return re.sub(rf'(?<![^{ends}]) *+("(?:[^"]++|"")*+")(?![^{ends}])'.encode(), rb"\1", data)


def _read_csv(data: bytes, mark: str, width: int, on_ragged: Callable[..., str] | None) -> pa.Table:
    """Arrow can number ragged rows only when it reads on one thread."""
    schema, careful = text_schema(width), on_ragged is not None
    block = _BLOCK if careful else int(np.clip(width * 8_192, limits.MEGABYTE, _BLOCK))
    return pyarrow.csv.read_csv(
        pa.BufferReader(data),
        pyarrow.csv.ReadOptions(column_names=schema.names, use_threads=not careful, block_size=block),
        pyarrow.csv.ParseOptions(
            delimiter=mark, newlines_in_values=careful, ignore_empty_lines=False, invalid_row_handler=on_ragged
        ),
        pyarrow.csv.ConvertOptions(column_types=schema, null_values=[""], strings_can_be_null=True, check_utf8=False),
    )


def _parse(data: bytes, mark: str, width: int, lines: int | None) -> tuple[pa.Table, dict[int, list[str]]]:
    """Every cell as text, so that a surprise late in the file cannot be misread and exports repeat what was written."""
    ragged: dict[int, list[str]] = {}
    most_ragged = 2_000_000 // max(width, 20)

    def keep_ragged(row: pyarrow.csv.InvalidRow) -> str:
        try:
            ragged[row.number - 1] = next(csv.reader([row.text], delimiter=mark))
        except csv.Error:
            ragged[row.number - 1] = [row.text] * row.actual_columns
        return "skip" if len(ragged) < most_ragged else "error"

    if lines and len(data) > limits.MEGABYTE:  # Each row promises to be one line, so blocks can be read side by side.
        with contextlib.suppress(pa.ArrowInvalid):
            if len(cells := _read_csv(data, mark, width, None)) == lines:
                return cells, {}
    try:
        cells = _read_csv(data, mark, width, keep_ragged)
    except pa.ArrowInvalid:
        if len(ragged) >= most_ragged:
            position = sorted(ragged)[_HEAD_ROWS]
            raise ragged_error(position, ragged[position], width) from None
        raise InputError(
            f'A row is longer than the limit of {_BLOCK // limits.MEGABYTE} MB, or opens a quote (") and does not '
            "close it. Shorten the row or close the quote."
        ) from None
    if not ragged:
        return cells, ragged
    if max(ragged) - min(ragged) < len(ragged):
        at = min(ragged)
        return pa.concat_tables([cells[:at], from_rows(list(ragged.values()), width), cells[at:]]), ragged
    positions = np.concatenate([np.delete(np.arange(len(cells) + len(ragged)), list(ragged)), list(ragged)])
    return pa.concat_tables([cells, from_rows(list(ragged.values()), width)]).take(np.argsort(positions)), ragged


def _check_quotes(cells: pa.Table, data: bytes) -> None:
    """A quote that is never closed swallows the rows after it, so a cell of several lines must be quoted in full."""
    for column in cells.columns:
        offset = 0
        rows = np.flatnonzero(np.array(pc.match_substring_regex(column, r"[\r\n]").fill_null(False)))
        for row, cell in zip(rows.tolist(), column.take(rows).to_pylist(), strict=True):
            found = data.find(('"' + cell.replace('"', '""') + '"').encode(), offset)
            if found < 0:
                raise InputError(f'Row {row + 1:,} opens a quote (") and does not close it. Close or remove the quote.')
            offset = found


def ragged_error(position: int, row: list[str], width: int) -> InputError:
    return InputError(
        f"Row {position + 1:,} has {count(len(row), 'cell')} where the others have {width:,}: "
        f"'{', '.join(row)[:80]}'. "
        "Add the missing cells, or put quotes around any cell that holds the separator. "
        "If the table starts further down, say where with --header-row."
    )
