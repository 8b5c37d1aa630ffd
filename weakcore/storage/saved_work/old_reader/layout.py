"""Which row of a grid is the header, which rows are data, and which are set aside."""

import re
from typing import NamedTuple

import numpy as np
import pyarrow.compute as pc

from weakcore.storage.saved_work.old_reader.grid import VALUE, Grid, runs, value_columns
from weakcore.storage.saved_work.old_reader.totals import find_totals
from weakcore.storage.saved_work.old_reader.values import BLANKS, trim
from weakcore.tables.table import SetAside

_HEAD_ROWS = 60
_MOST_GAPS = 50
_UNIT = re.compile(
    r"[(\[].*[)\]]|(in )?([%‰$€£¥#°]\w?|[kmcµμn]?(g|m|l|s|w|wh|v|a|hz|pa|b)[23²³]?|eur|usd|gbp|jpy|min|h|pcs"
    r"|(unit|count|year|month|day|hour|minute|second)s?)(/\w+)?",
    re.IGNORECASE,
)


class Layout(NamedTuple):
    header_row: int
    """Counting from 1; 0 if there is none."""
    names: list[str]
    rows: np.ndarray
    """The positions of the data rows."""
    set_aside: tuple[SetAside, ...]


def find_layout(grid: Grid) -> Layout:
    if grid.names is not None:
        return Layout(0, list(grid.names), np.arange(len(grid.cells)), ())
    empty = _rows_like(grid, [""] * grid.cells.num_columns)
    empty = np.setdiff1d(empty, [at for at, row in grid.ragged.items() if "".join(row).strip()])
    filled = np.delete(np.arange(len(grid.cells)), empty)
    head = grid.read(filled[: grid.most_rows(_HEAD_ROWS)])
    header = _find_header(head) if grid.options.header_row is None else grid.options.header_row - 1
    reasons = dict.fromkeys(filled[filled < header].tolist(), "Above the header")
    rows = filled[filled > header]
    names = [f"column {i + 1}" for i in range(grid.cells.num_columns)]
    if header >= 0:
        body = [row for at, row in head.items() if at > header] or list(grid.read(rows[:_HEAD_ROWS]).values())
        names = grid.rows(header, header + 1)[0]
        if any(not VALUE.fullmatch(name) for name in names if name) and len(names) > 1:
            reasons |= dict.fromkeys(_rows_like(grid, names, header + 1).tolist(), "The header again")
        if len(body) > 2 and _is_units(body):
            reasons[int(rows[0])] = "Units"
    reasons |= find_totals(grid, rows[~np.isin(rows, list(reasons))])
    for at, row in grid.ragged.items():
        if at > header and at not in reasons and len(row) == 1 and row[0].startswith("# "):
            reasons[at] = "A comment"
    return Layout(header + 1, names, rows[~np.isin(rows, list(reasons))], _report(grid, reasons, empty))


def _rows_like(grid: Grid, cells: list[str], start: int = 0) -> np.ndarray:
    """The positions, from `start`, of the rows that hold just these cells."""
    rows = np.arange(start, len(grid.cells))
    for column, cell in zip(grid.cells.columns, cells, strict=True):
        if not len(rows):
            break
        if len(rows) > 8:
            some = trim(column[start:] if len(rows) == len(column) - start else column.take(rows))
            rows = rows[np.array(pc.equal(some.fill_null(""), cell))]
        else:
            rows = rows[[(column[row].as_py() or "").strip() == cell for row in rows.tolist()]]
    return rows


def _find_header(head: dict[int, list[str]]) -> int:
    """The first well-filled row, unless a row of names follows it before the data start."""
    rows = list(head.values())
    used = [i for i, column in enumerate(zip(*rows[len(rows) // 2 :], strict=True)) if any(column)]
    values = value_columns(rows) if len(rows) > 1 else []

    def gaps(row: list[str]) -> int:
        blank = [i for i in used if not row[i]]
        return 0 if blank == used[:1] and len(used) > 1 else len(blank)  # An index column has no name.

    def all_names(row: list[str]) -> bool:
        named = [row[i] for i in used if row[i]]
        words = not any(VALUE.fullmatch(row[i]) or (row[i] and row[i].lower() in BLANKS) for i in values)
        return not gaps(row) and words and len(set(named)) == len(named)

    positions = list(head)
    first = next((i for i, row in enumerate(rows) if gaps(row) < len(used) / 2), 0)
    for i in range(first + 1, min(first + 10, len(rows) - 1)):  # Export details can be as wide as a narrow table.
        fresh = positions[i] - positions[i - 1] > 1 and rows[i] != rows[first] and all(rows[i][j] for j in values)
        if fresh and (values or rows[first][0].endswith(":")) and all_names(rows[i]) and not _is_units(rows[i:]):
            return positions[i]
    if not all_names(rows[first]):
        for i in range(first + 1, len(rows) - 1):
            stands_out = values or positions[i] - positions[i - 1] > 1
            if all_names(rows[i]) and stands_out and not _is_units(rows[i:]):
                return positions[i]
            if not gaps(rows[i]) or (values and all(VALUE.fullmatch(rows[i][j]) for j in values[:3])):
                break
    return positions[first]


def _is_units(rows: list[list[str]]) -> bool:
    """Whether the first row has units above the numbers of the others, and little else."""
    row, values = rows[0], set(value_columns(rows[1:]))
    words = {i: cell for i, cell in enumerate(row) if cell.lower() not in BLANKS}
    above = [cell for i, cell in words.items() if i in values]
    if not words:  # Dashes for "no unit", above the numbers only.
        return len(values) < len(row) and all(cell == "-" and i in values for i, cell in enumerate(row) if cell)
    if not above or any(map(VALUE.fullmatch, above)):
        return False
    known = sum(bool(_UNIT.fullmatch(cell)) for cell in above) >= len(above) / 2
    others_blank = len(words) == len(above) and len(values) < len(row)
    bracketed = all(cell[0] in "([" for cell in above)
    return bracketed or known + others_blank + (len(set(above)) > 1 or (known and len(above) > 1)) >= 2


def _report(grid: Grid, reasons: dict[int, str], empty: np.ndarray) -> tuple[SetAside, ...]:
    rows = grid.read(np.array(sorted(reasons), dtype=int)) | grid.ragged
    aside = [SetAside(at + 1, reason, ", ".join(filter(None, rows[at]))[:200]) for at, reason in reasons.items()]
    gaps = runs(empty)
    aside += [SetAside(at + 1, f"Empty, to row {at + n:,}" if n > 1 else "Empty", "") for at, n in gaps[:_MOST_GAPS]]
    if rest := gaps[_MOST_GAPS:]:
        aside.append(SetAside(rest[0][0] + 1, f"Empty, the first of another {sum(n for _, n in rest):,}", ""))
    return tuple(sorted(aside))
