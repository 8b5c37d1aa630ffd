"""Text files with a separator between the columns."""

import codecs
import contextlib
import csv
import re
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.csv
from msgspec.structs import replace

from weakcore.errors import InputError
from weakcore.tables import limits
from weakcore.tables.dialect import HEAD_ROWS, find_separator, head_rows, table_width
from weakcore.tables.encodings import encoding_title, non_ascii_examples, to_utf8
from weakcore.tables.grid import Grid, from_rows, ragged_error, text_schema
from weakcore.tables.options import SEPARATORS, ReadOptions
from weakcore.tables.quotes import check_quotes, close_up_quotes
from weakcore.tables.text import quoted

_NO_SEPARATOR = "\x1f"  # a character that no file has, for a single column
_LINES_PER_QUOTED_ROW = 4  # Before parsing, a file with quotes is refused only if far past the limit on rows.
_LONGEST_ROW = 16 * limits.MEGABYTE  # Arrow needs a whole row in one block.
_BLOCK_BYTES_PER_COLUMN = 8_192  # A wide table needs larger blocks, or each column comes in tiny chunks.
_MOST_RAGGED_ROWS = 100_000  # Each passes through Python.
_MOST_RAGGED_CELLS = 2_000_000
_CACHED_BYTES = 2**18


class _Dialect(NamedTuple):
    mark: str
    quoting: bool
    width: int


def read_delimited(data: bytes, options: ReadOptions, earlier: ReadOptions) -> Grid:
    data, encoding = to_utf8(data, options.encoding, earlier.encoding)
    if data.startswith(2 * codecs.BOM_UTF8):
        data = data.removeprefix(codecs.BOM_UTF8)  # Arrow skips one byte-order mark itself, without a copy
    if not data.endswith((b"\n", b"\r")):
        data += b"\n"

    head = data[: limits.MEGABYTE].decode("utf-8-sig", "ignore")
    quoting = options.quotes != "literal"
    separator = options.separator or find_separator(head, quoting)
    mark = SEPARATORS.get(separator or "", _NO_SEPARATOR)
    rows = head_rows(head, mark, quoting)
    if not rows:
        raise InputError("The file is empty, or does not start with a table. Export it again.")
    dialect = _Dialect(mark, quoting, table_width(rows))
    if quoting and _has_spaces_before_quotes(data, head, mark):
        data = close_up_quotes(data.removeprefix(codecs.BOM_UTF8), mark)

    n_lines = _count_lines(data, head)
    fewest_rows = (n_lines - 1) // (_LINES_PER_QUOTED_ROW if b'"' in data else 1)
    limits.check_shape(fewest_rows, dialect.width)
    limits.check((n_lines - 1) * dialect.width, "cells")

    whole_rows = rows[:-1]  # the head may end inside the last
    one_line_each = all(len(row) == dialect.width and "\n" not in "".join(row) for row in whole_rows)
    cells = _parse_on_threads(data, dialect, n_lines) if one_line_each and len(data) > limits.MEGABYTE else None
    cells, ragged = _parse_with_ragged_rows(data, dialect) if cells is None else (cells, {})
    limits.check(len(cells) - 1, "rows")

    columns = f"separated by {separator}s" if separator else "with one column"
    note = f"Read as {encoding_title(encoding)} text, {columns}."
    if not encoding.startswith("utf") and (examples := non_ascii_examples(data)):
        note += f" If cells such as {quoted(examples)} look wrong, choose another encoding."
    grid = Grid(
        cells, replace(options, encoding=encoding, separator=separator), note, ragged, quoted_start=head.startswith('"')
    )
    if len(cells) < n_lines and quoting:
        check_quotes(grid, data, mark)
    return grid


def _has_spaces_before_quotes(data: bytes, head: str, mark: str) -> bool:
    """Whether cells are written as `a, "b"`. The whole file is searched only if its first lines are spaced so."""
    opening = f'{mark} "'
    lines = [line for line in head.splitlines()[:HEAD_ROWS] if line.strip()]
    n_spaced = sum(line.count(mark) == line.count(f"{mark} ") > 0 for line in lines)
    return opening in head or (n_spaced > len(lines) / 2 and opening.encode() in data)


def _count_lines(data: bytes, head: str) -> int:
    """With NumPy, in pieces that fit the processor's cache, this is over twice as fast as `bytes.count`."""
    codes = np.frombuffer(data, np.uint8)
    pieces = (codes[start : start + _CACHED_BYTES] for start in range(0, len(data), _CACHED_BYTES))
    n_lines = sum(int(np.count_nonzero(piece == ord("\n"))) for piece in pieces)
    if re.search("\r[^\n]", head):  # the line ends of old Macs
        n_lines += data.count(b"\r") - data.count(b"\r\n")
    return n_lines


def _read_csv(data: bytes, dialect: _Dialect, block_size: int, on_ragged: Callable[..., str] | None) -> pa.Table:
    """Every cell as text, so that a surprise late in the file cannot be misread and exports repeat what was written."""
    schema = text_schema(dialect.width)
    in_order = on_ragged is not None  # Arrow can number ragged rows only when it reads on one thread.
    return pyarrow.csv.read_csv(
        pa.BufferReader(data),
        pyarrow.csv.ReadOptions(column_names=schema.names, use_threads=not in_order, block_size=block_size),
        pyarrow.csv.ParseOptions(
            delimiter=dialect.mark,
            quote_char='"' if dialect.quoting else False,
            newlines_in_values=in_order,
            ignore_empty_lines=False,
            invalid_row_handler=on_ragged,
        ),
        pyarrow.csv.ConvertOptions(column_types=schema, null_values=[""], strings_can_be_null=True, check_utf8=False),
    )


def _parse_on_threads(data: bytes, dialect: _Dialect, n_lines: int) -> pa.Table | None:
    """The cells, if each line is a whole row."""
    block_size = int(np.clip(dialect.width * _BLOCK_BYTES_PER_COLUMN, limits.MEGABYTE, _LONGEST_ROW))
    with contextlib.suppress(pa.ArrowInvalid):
        if len(cells := _read_csv(data, dialect, block_size, None)) == n_lines:
            return cells
    return None


def _parse_with_ragged_rows(data: bytes, dialect: _Dialect) -> tuple[pa.Table, dict[int, list[str]]]:
    """`Grid.cells` and `Grid.ragged`."""
    ragged: dict[int, list[str]] = {}
    most_ragged = min(_MOST_RAGGED_ROWS, _MOST_RAGGED_CELLS // dialect.width)
    quote = '"' if dialect.quoting else None

    def keep_ragged(row: pyarrow.csv.InvalidRow) -> str:
        try:
            ragged[row.number - 1] = next(csv.reader([row.text], delimiter=dialect.mark, quotechar=quote))
        except csv.Error:
            ragged[row.number - 1] = [row.text] * row.actual_columns
        return "skip" if len(ragged) < most_ragged else "error"

    try:
        regular = _read_csv(data, dialect, _LONGEST_ROW, keep_ragged)
    except pa.ArrowInvalid:
        if len(ragged) >= most_ragged:
            below_any_title = sorted(ragged)[HEAD_ROWS]
            raise ragged_error(below_any_title, ragged[below_any_title], dialect.width) from None
        raise InputError(
            f'A row is longer than the limit of {_LONGEST_ROW // limits.MEGABYTE} MB, or opens a quote (") and does '
            "not close it. Shorten the row, close the quote, or say --quotes literal."
        ) from None
    return _put_back(regular, ragged, dialect.width), ragged


def _put_back(regular: pa.Table, ragged: dict[int, list[str]], width: int) -> pa.Table:
    """All rows in the file's order."""
    if not ragged:
        return regular
    fitted = from_rows(list(ragged.values()), width)
    first, last = min(ragged), max(ragged)
    if last - first < len(ragged):  # one block of rows, such as a title, which needs no copy
        return pa.concat_tables([regular[:first], fitted, regular[first:]])
    regular_positions = np.delete(np.arange(len(regular) + len(ragged)), list(ragged))
    positions = np.concatenate([regular_positions, list(ragged)])
    return pa.concat_tables([regular, fitted]).take(np.argsort(positions))
