"""Rows that sum up the data rather than belong to them: subtotals within a table, totals and notes below it."""

import re
from itertools import product

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from weakcore.tables.grid import VALUE, Grid, value_columns
from weakcore.tables.numbers import parse_numbers
from weakcore.tables.text import trim

_FOOT_ROWS = 12
_TOTAL = re.compile(
    r"((grand |sub)?totals?( general| général)?|totale|totaal|sum|summe|gesamt(summe|ergebnis)?|average|mean|[合総]計)"
    r"\b( ?\(.*\))? ?:?",
    re.IGNORECASE,
)
_SUBTOTAL = r"(?i)\b(sub-?|sous-)?(total[es]?|totaal|sum|average|mean)\b|(summe|ergebnis)\b|[小集合総]計"


def find_totals(grid: Grid, rows: np.ndarray) -> dict[int, str]:
    """Why each such row is not data, by its position."""
    subtotals = _find_subtotals(grid, rows)
    return dict.fromkeys(subtotals.tolist(), "A subtotal") | _find_foot(grid, rows[~np.isin(rows, subtotals)])


def _find_subtotals(grid: Grid, rows: np.ndarray) -> np.ndarray:
    """Rows such as "North Total", whose figures are the sums or the means of the rows since the one before.

    If a table has any, its last group has one, so the whole table is searched only if a row near its end is so named.
    """
    foot = grid.read(rows[-grid.most_rows(_FOOT_ROWS) :]).values()
    named = [(row, i) for row in foot for i, cell in enumerate(row) if re.search(_SUBTOTAL, cell)]
    if not named:
        return rows[:0]
    columns = [grid.cells[i] for i in {i for _, i in named}]
    labelled = np.any([pc.match_substring_regex(cells, _SUBTOTAL).fill_null(False) for cells in columns], axis=0)
    marks = np.flatnonzero(labelled[rows])
    sizes = np.diff(marks, prepend=-1) - 1
    if np.count_nonzero(sizes) < 2:
        return rows[:0]
    figures = sorted({i for row, _ in named for i, cell in enumerate(row) if VALUE.fullmatch(cell)})[:6]
    for i, mark in product(figures, ("point", "comma")):
        values = parse_numbers(trim(grid.cells[i]), mark)[rows]
        counted = np.isfinite(values) & ~labelled[rows]
        sums, counts = (np.diff(part.cumsum()[marks], prepend=0) for part in (np.where(counted, values, 0), counted))
        for summary in (sums, sums / counts.clip(1)):
            proven = np.isclose(summary, values[marks], 1e-4, 0.005) & (sizes > 0)
            if proven.sum() >= 0.8 * np.count_nonzero(sizes) and (proven & (summary != 0) & (counts > 1)).any():
                # A total of totals has no rows of its own, and goes with the subtotal just above it.
                return rows[marks[proven[np.maximum.accumulate(np.arange(len(marks)) * (sizes > 0))]]]
    return rows[:0]


def _find_foot(grid: Grid, rows: np.ndarray) -> dict[int, str]:
    """Totals and notes below the data."""
    foot = grid.read(rows[-grid.most_rows(_FOOT_ROWS) :])
    body = list(grid.read(rows[: min(grid.most_rows(_FOOT_ROWS), max(1, len(rows) - 1))]).values())
    always = [i for i, column in enumerate(zip(*body, strict=True)) if all(column)]
    reasons: dict[int, str] = {}
    notes: dict[int, str] = {}
    for back, (at, row) in enumerate(reversed(foot.items()), start=1):
        if back >= len(rows) or len(row) == 1:
            break
        filled = [i for i, cell in enumerate(row) if cell]
        words = [i for i in filled if not VALUE.fullmatch(row[i])]
        label = _TOTAL.match(row[words[0]]) if len(words) == 1 else None
        labelled = label is not None and label[0] == row[words[0]]
        lacking = any(not row[i] for i in always)
        if (labelled and (lacking or words[0] in value_columns(body))) or (
            (label or (lacking and not words)) and _adds_up(grid, rows[:-back], row, 1 if label else 2)
        ):
            reasons |= notes | {at: "Totals"}
        elif labelled:
            notes[at] = "Totals"  # Such as an average: it goes only with a proven total above it.
        elif len(filled) == 1 and (lacking or at in grid.ragged):
            notes[at] = "A note below the table"
            apart = at - rows[-back - 1] > 1 and words and len(always) > 2
            if apart or (words and len(grid.ragged.get(at, ())) == 1 and re.search(r"[\s`]", row[0])):
                reasons |= notes
        else:
            break
    return reasons


def _adds_up(grid: Grid, rows: np.ndarray, row: list[str], needed: int) -> bool:
    """Whether at least `needed` of the row's numbers are the sums of their columns."""
    found = 0
    for i in [i for i, cell in enumerate(row) if VALUE.fullmatch(cell)][:6]:
        text = trim(pa.chunked_array([*grid.cells[i].take(rows).chunks, pa.array([row[i]], pa.large_string())]))
        readings = (parse_numbers(text, mark) for mark in ("point", "comma"))
        found += any(
            np.count_nonzero(parts := v[:-1][np.isfinite(v[:-1])]) > 2 and np.isclose(parts.sum(), v[-1], 1e-4, 0.005)
            for v in readings
        )
        if found >= needed:
            return True
    return False
