"""Which rows of a grid are data, and which are set aside."""

from typing import NamedTuple

import numpy as np
import pyarrow.compute as pc

from weakcore.errors import InputError
from weakcore.tables.footer import find_footer
from weakcore.tables.grid import Grid, looks_like_value, ragged_error, stretches, value_columns
from weakcore.tables.header import column_names, find_header, is_row_of_units
from weakcore.tables.subtotals import find_subtotals
from weakcore.tables.table import SetAside
from weakcore.tables.text import BLANKS, LEAST_ALIKE, PADDING

_HEAD_ROWS = 60  # twice as many as the longest title
_MOST_GAPS_LISTED = 50
_FEW_ROWS = 8  # So few are quicker to compare in Python than in Arrow.
_FEWEST_SHORT_ROWS = 3
_LEAST_SHORT_SHARE = 0.02  # Fewer short rows than these two are damage, not the habit of the program that wrote them.
_SHORT_ROWS_EXAMINED = 1_000


class Layout(NamedTuple):
    header_row: int
    """Counting from 1; 0 if there is none."""
    names: list[str]
    rows: np.ndarray
    """The positions of the data rows."""
    set_aside: tuple[SetAside, ...] = ()
    notes: tuple[str, ...] = ()


def find_layout(grid: Grid) -> Layout:
    if grid.names is not None:
        return Layout(0, list(grid.names), np.arange(len(grid.cells)))
    empty = _empty_rows(grid)
    filled = np.delete(np.arange(len(grid.cells)), empty)
    if not len(filled):
        raise InputError("The file is empty. Export it again.")
    head = grid.read(filled[: grid.most_rows(_HEAD_ROWS)])
    header = find_header(head) if grid.options.header_row is None else grid.options.header_row - 1
    if header >= 0 and header not in filled:
        raise InputError(f"Row {header + 1:,} is empty, so it cannot be the header. Correct --header-row.")

    reasons = dict.fromkeys(filled[filled < header].tolist(), "Above the header")
    below = filled[filled > header]
    body = [row for at, row in head.items() if at > header] or list(grid.read(below[:_HEAD_ROWS]).values())
    names = [f"column {i + 1}" for i in range(grid.cells.num_columns)]
    if header >= 0:
        names = column_names(grid, header, body)
        if len(names) > 1 and not all(looks_like_value(name) for name in names if name):
            reasons |= dict.fromkeys(_rows_like(grid, names, header + 1).tolist(), "The header again")
        if len(body) > 2 and is_row_of_units(body):
            reasons[int(below[0])] = "Units"
    comments = [at for at, row in grid.ragged.items() if at > header and len(row) == 1 and row[0].startswith("# ")]
    reasons |= dict.fromkeys(comments, "A comment")

    def remaining() -> np.ndarray:
        return below[~np.isin(below, list(reasons))]

    if grid.options.subtotals != "keep":
        reasons |= dict.fromkeys(find_subtotals(grid, remaining()).tolist(), "A subtotal")
    footer = find_footer(grid, remaining())
    reasons |= footer.reasons
    rows = remaining()
    notes = [*footer.notes, *_check_ragged_rows(grid, rows, names)]
    if header in grid.ragged and names[1:] == [name.strip() for name in grid.ragged[header]]:
        notes.append("The header is one name short, so the first column is taken to name the rows.")
    return Layout(header + 1, names, rows, _list_set_aside(grid, reasons, empty), tuple(notes))


def _empty_rows(grid: Grid) -> np.ndarray:
    look_empty = _rows_like(grid, [""] * grid.cells.num_columns)
    filled_past_the_width = [at for at, row in grid.ragged.items() if "".join(row).strip()]
    return np.setdiff1d(look_empty, filled_past_the_width)


def _rows_like(grid: Grid, cells: list[str], start: int = 0) -> np.ndarray:
    """The positions, from `start`, of the rows that hold just these cells."""
    rows = np.arange(start, len(grid.cells))
    for column, cell in zip(grid.cells.columns, cells, strict=True):
        if not len(rows):
            break
        if len(rows) <= _FEW_ROWS:
            same = np.array([(column[row].as_py() or "").strip() == cell for row in rows.tolist()])
        else:
            candidates = column[start:] if len(rows) == len(column) - start else column.take(rows)
            trimmed = pc.utf8_trim(candidates, PADDING)
            same = np.array(pc.equal(trimmed, cell).fill_null(not cell))
        rows = rows[same]
    return rows


def _check_ragged_rows(grid: Grid, rows: np.ndarray, names: list[str]) -> list[str]:
    """Refuse a row of data that has too many cells, or too few unless it is clear that its last ones are missing."""
    positions = np.intersect1d(list(grid.ragged), rows).astype(int).tolist() if grid.ragged else []
    for at in positions:
        if "".join(grid.ragged[at][len(names) :]).strip():
            raise ragged_error(at, grid.ragged[at], len(names))
    short = [at for at in positions if any(names[len(grid.ragged[at]) :])]
    if not short:
        return []
    is_a_habit = len(short) >= max(_FEWEST_SHORT_ROWS, _LEAST_SHORT_SHARE * len(rows))
    whole = rows[~np.isin(rows, short)][:_HEAD_ROWS]
    short_rows = [grid.ragged[at] for at in short[:_SHORT_ROWS_EXAMINED]]
    if not is_a_habit or not len(whole) or not _line_up(short_rows, list(grid.read(whole).values())):
        raise ragged_error(short[0], grid.ragged[short[0]], len(names))
    return [f"Rows that end early, whose last cells count as blank: {len(short):,}, from row {short[0] + 1:,}."]


def _line_up(short: list[list[str]], whole: list[list[str]]) -> bool:
    """Whether the short rows have values and words in the same columns as the whole ones, so that no cell has moved."""
    if any(len(row) < 2 for row in short) and len(whole[0]) > 2:
        return False  # more likely the rest of a cell that holds a line break
    numeric = value_columns(whole)
    for at, column in enumerate(zip(*whole, strict=True)):
        cells = [row[at].strip() for row in short if at < len(row) and row[at].strip().lower() not in BLANKS]
        expected = [cell for cell in column if cell.lower() not in BLANKS]
        is_uniform = len(set(map(looks_like_value, expected))) == 1
        n_alike = sum(looks_like_value(cell) == (at in numeric) for cell in cells)
        if is_uniform and n_alike < LEAST_ALIKE * len(cells):
            return False
    return True


def _list_set_aside(grid: Grid, reasons: dict[int, str], empty: np.ndarray) -> tuple[SetAside, ...]:
    rows = grid.read(np.array(sorted(reasons), dtype=int)) | grid.ragged
    listed = [SetAside(at + 1, reason, ", ".join(filter(None, rows[at]))[:200]) for at, reason in reasons.items()]
    gaps = stretches(empty)
    for start, length in gaps[:_MOST_GAPS_LISTED]:
        listed.append(SetAside(start + 1, f"Empty, to row {start + length:,}" if length > 1 else "Empty", ""))
    if unlisted := gaps[_MOST_GAPS_LISTED:]:
        n_rows = sum(length for _, length in unlisted)
        listed.append(SetAside(unlisted[0][0] + 1, f"Empty, the first of another {n_rows:,}", ""))
    return tuple(sorted(listed))
