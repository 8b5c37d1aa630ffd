"""The separator of a text file and the width of its table, from its first rows."""

import contextlib
import csv
import io
import re
from collections import Counter
from itertools import islice

from weakcore.tables.grid import looks_like_value
from weakcore.tables.options import SEPARATORS

HEAD_ROWS = 100
"""Enough rows to outnumber any title above the table."""

_CONVINCING_WIDTH = 4  # A title may hold a separator or two. Past this width, a row is no likelier to be the table's.
_QUOTED_NAMES = re.compile(r'"[^"\r\n]*"( "[^"\r\n]*")+[\r\n]')  # the header that R's write.table gives by default


def head_rows(head: str, mark: str, quoting: bool = True) -> list[list[str]]:
    """The first rows that hold anything, split at `mark`."""
    rows: list[list[str]] = []
    quote = '"' if quoting else None
    reader = csv.reader(io.StringIO(head, newline=""), delimiter=mark, skipinitialspace=mark != " ", quotechar=quote)
    with contextlib.suppress(csv.Error):  # A very long cell ends the sample.
        rows.extend(islice((row for row in reader if "".join(row).strip()), HEAD_ROWS))
    return rows


def table_width(rows: list[list[str]]) -> int:
    """That of most rows, or of the header if it is wider: some programs leave off the empty cells that end a row."""
    counts = Counter(len(row) for row in rows)
    usual = max(counts, key=lambda width: (width > 1, counts[width] * min(width, _CONVINCING_WIDTH)))
    first = next(at for at, row in enumerate(rows) if len(row) >= usual)
    header, *body = rows[first:]
    is_header = header[-1].strip() and not any(map(looks_like_value, header))
    if usual == 1 or not body or not is_header:
        return usual
    is_reached = any(len(row) == len(header) for row in body)
    return len(header) if is_reached or any(map(looks_like_value, body[0])) else usual


def find_separator(head: str, quoting: bool) -> str | None:
    """The name of the separator that splits the most rows alike; None for a single column."""
    if _QUOTED_NAMES.match(head):
        return "space"
    scores = {}
    for name, mark in SEPARATORS.items():
        if name == "space" or mark not in head:
            continue
        if head.startswith((f"sep={mark}", f'"sep={mark}"')):
            return name
        rows = head_rows(head, mark, quoting)
        if not rows or (width := table_width(rows)) == 1:
            continue
        widths = [len(row) for row in rows]
        first = widths.index(width)
        has_header = not any(map(looks_like_value, rows[first]))
        n_alike = sum(1 < other <= width for other in widths[first:]) if has_header else widths.count(width)
        fills_the_file = n_alike > max(1, (len(rows) - first) / 2)
        if widths[0] > 1 or fills_the_file:
            rare_in_cells = name in ("tab", "semicolon")  # commas are also decimal marks, and pipes join sets
            scores[name] = (n_alike / len(rows), rare_in_cells, width)
    return max(scores, key=scores.__getitem__, default=None)
