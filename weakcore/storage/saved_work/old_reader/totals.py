"""Subtotals within a table, and totals and notes below it."""

import re
from itertools import product

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from weakcore.storage.saved_work.old_reader.grid import VALUE, Grid, value_columns
from weakcore.storage.saved_work.old_reader.values import parse_numbers, trim

DECIMALS = ("point", "comma")
_FOOT_ROWS, _FIRST_GROUPS, _MOST_NESTED = 12, 200, 1000
_LEAST_DIGITS = 4
"""Two or three single digits add up by chance in one small table of a hundred."""
_TOTAL = re.compile(
    r"((grand |sub)?totals?( general| général)?|totale|totaal|sum|summe|gesamt(summe|ergebnis)?|average|mean|[合総]計)"
    r"\b( ?\(.*\))? ?:?",
    re.IGNORECASE,
)
_AMOUNT = re.compile(rf"([A-Z]{{3}} ?)?{VALUE.pattern}([^\W\d]{{1,3}}\.?)?")
"""A figure, perhaps with a currency's code or a short unit."""
_SUBTOTAL = r"(?i)\b(sub-?|sous-)?(total[es]?|totaal|sum|average|mean)\b|(summe|ergebnis)\b|[小集合総]計"


def find_totals(grid: Grid, rows: np.ndarray) -> dict[int, str]:
    """Why each such row is not data, by its position."""
    if grid.options.subtotals == "keep":
        return _find_foot(grid, rows, VALUE)
    subtotals = _find_subtotals(grid, rows)
    return dict.fromkeys(subtotals.tolist(), "A subtotal") | _find_foot(grid, rows[~np.isin(rows, subtotals)], _AMOUNT)


def _find_subtotals(grid: Grid, rows: np.ndarray) -> np.ndarray:
    """Rows such as "North Total", whose figures are the sums or the means of the rows since the one before.

    If a table has any, its last group has one, so the table is searched only if a row near its end is so named.
    """
    foot = grid.read(rows[-grid.most_rows(_FOOT_ROWS) :]).values()
    named = [(row, i) for row in foot for i, cell in enumerate(row) if re.search(_SUBTOTAL, cell)]
    if not named:
        return rows[:0]
    columns = [grid.cells[i] for i in {i for _, i in named}]
    labelled = np.any([pc.match_substring_regex(cells, _SUBTOTAL).fill_null(False) for cells in columns], axis=0)
    if len(marks := np.flatnonzero(labelled[rows])) < 2:
        return rows[:0]
    figures = sorted({i for row, _ in named for i, cell in enumerate(row) if _AMOUNT.fullmatch(cell)})[:6]
    for i, decimal, mean in product(figures, DECIMALS, (False, True)):
        for some in (marks[:_FIRST_GROUPS], marks):  # A class called "average" fails on the first few.
            values = parse_numbers(trim(grid.cells[i][: rows[some[-1]] + 1]), decimal)[rows[: some[-1] + 1]]
            if not len(found := _summaries(values, some, mean)):
                break
        else:
            return rows[found]
    return rows[:0]


def _summaries(values: np.ndarray, marks: np.ndarray, mean: bool) -> np.ndarray:
    """The marks whose values sum up the rows above them, or none if that could be chance."""
    counted = np.isfinite(values)
    counted[marks] = False
    sums, counts = (np.r_[0, part.cumsum()[marks]] for part in (np.where(counted, values, 0), counted))

    def summary(first: np.ndarray, last: np.ndarray) -> np.ndarray:
        return (sums[last + 1] - sums[first]) / ((counts[last + 1] - counts[first]).clip(1) if mean else 1)

    place, has_rows = np.arange(len(marks)), np.diff(marks, prepend=-1) > 1
    expected = summary(place, place)
    proven = has_rows & _agree(expected, values[marks])
    # Years, serial numbers and columns of zeros agree too, but with any row of the group as well.
    telling = has_rows & (np.diff(counts) > 1) & ~_agree(expected, values[marks - 1], slack=10)
    groups, evidence = has_rows.sum(), expected[proven & telling]
    if proven.sum() < 0.8 * groups or len(evidence) < max(2, 0.8 * telling.sum(), 0.1 * groups):
        return marks[:0]
    if sum(len(f"{value:g}") for value in evidence[:_LEAST_DIGITS]) < _LEAST_DIGITS:
        return marks[:0]
    for at in place[1:][~has_rows[1:]]:  # A total of totals has no rows of its own.
        starts = np.r_[0, place[max(at - _MOST_NESTED, 0) : at]]
        proven[at] = proven[at - 1] and _agree(summary(starts, at), values[marks[at]]).any()
    return marks[proven]


def _agree(computed: np.ndarray, written: np.ndarray, slack: int = 1) -> np.ndarray:
    """Equal, but for the rounding of figures for display."""
    return np.isclose(computed, written, slack * 1e-4, slack * 0.005)


def _find_foot(grid: Grid, rows: np.ndarray, figure: re.Pattern[str]) -> dict[int, str]:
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
        figures = [i for i in filled if figure.fullmatch(row[i])]
        words = sorted({*filled} - {*figures})
        label = _TOTAL.match(row[words[0]]) if len(words) == 1 else None
        labelled = label is not None and label[0] == row[words[0]]
        lacking = any(not row[i] for i in always)
        if (labelled and (lacking or words[0] in value_columns(body))) or (
            (label or (lacking and not words)) and _adds_up(grid, rows[:-back], row, figures, 1 if label else 2)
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


def _adds_up(grid: Grid, rows: np.ndarray, row: list[str], figures: list[int], needed: int) -> bool:
    """Whether at least `needed` of the row's figures are the sums of their columns."""
    found = 0
    for i in figures[:6]:
        text = trim(pa.chunked_array([*grid.cells[i].take(rows).chunks, pa.array([row[i]], pa.large_string())]))
        readings = (parse_numbers(text, mark) for mark in DECIMALS)
        found += any(
            np.count_nonzero(parts := v[:-1][np.isfinite(v[:-1])]) > 2 and _agree(parts.sum(), v[-1]) for v in readings
        )
        if found >= needed:
            return True
    return False
