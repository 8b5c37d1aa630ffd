"""Rows such as "North Total", whose figures are the sums or the means of the rows since the one before."""

import re
from itertools import product

import numpy as np
import pyarrow.compute as pc

from weakcore.tables.grid import VALUE, Grid
from weakcore.tables.numbers import parse_numbers
from weakcore.tables.options import DECIMALS
from weakcore.tables.text import as_mask, trim

FOOT_ROWS = 12
"""The most rows of totals and notes below a table."""

MOST_FIGURES = 6
"""The most columns that are added up to test a row."""

LEAST_DIGITS = 4
"""Two or three single digits add up by chance in one small table of a hundred."""

FIGURE = re.compile(rf"([A-Z]{{3}} ?)?{VALUE.pattern}([^\W\d]{{1,3}}\.?)?")
"""A number, perhaps with a currency's code or a short unit."""

_SUBTOTAL = r"(?i)\b(sub-?|sous-)?(total[es]?|totaal|sum|average|mean)\b|(summe|ergebnis)\b|[小集合総]計"
_FIRST_GROUPS = 200  # A class called "average" fails on these, before the whole column is parsed.
_MOST_NESTED = 1_000  # subtotals under one total
_LEAST_PROVEN = 0.8  # A cell may have been corrected by hand after the subtotals were pasted in.
_LEAST_TELLING = 0.1  # of the groups; the others may have one row each
_RELATIVE_ROUNDING, _CENT_ROUNDING = 1e-4, 0.005


def agree(computed: np.ndarray, written: np.ndarray | float, slack: int = 1) -> np.ndarray:
    """Equal, but for the rounding of figures for display."""
    return np.isclose(computed, written, rtol=slack * _RELATIVE_ROUNDING, atol=slack * _CENT_ROUNDING)


def find_subtotals(grid: Grid, rows: np.ndarray) -> np.ndarray:
    """The positions of the subtotals among these rows.

    If a table has any, its last group has one, so the table is searched only if a row near its end is so named.
    """
    foot = grid.read(rows[-grid.most_rows(FOOT_ROWS) :]).values()
    named = [(row, at) for row in foot for at, cell in enumerate(row) if re.search(_SUBTOTAL, cell)]
    if not named:
        return rows[:0]
    name_columns = {at for _, at in named}
    is_named = np.any([as_mask(pc.match_substring_regex(grid.cells[at], _SUBTOTAL)) for at in name_columns], axis=0)
    candidates = np.flatnonzero(is_named[rows])
    if len(candidates) < 2:
        return rows[:0]

    def proven(column: int, decimal: str, mean: bool, some: np.ndarray) -> np.ndarray:
        down_to_the_last = rows[: some[-1] + 1]
        text = trim(grid.cells[column][: down_to_the_last[-1] + 1])
        return _summaries(parse_numbers(text, decimal)[down_to_the_last], some, mean)

    figure_columns = sorted({at for row, _ in named for at, cell in enumerate(row) if FIGURE.fullmatch(cell)})
    for attempt in product(figure_columns[:MOST_FIGURES], DECIMALS, (False, True)):
        if len(proven(*attempt, candidates[:_FIRST_GROUPS])) and len(found := proven(*attempt, candidates)):
            return rows[found]
    return rows[:0]


def _summaries(values: np.ndarray, candidates: np.ndarray, mean: bool) -> np.ndarray:
    """The candidates whose values sum up the rows above them, or none if that could be chance.

    `values` has shape (rows,), and `candidates` holds positions in it. Group g is the rows just above candidate g.
    """
    counted = np.isfinite(values)
    counted[candidates] = False
    running_sum = np.r_[0, np.where(counted, values, 0).cumsum()[candidates]]
    running_count = np.r_[0, counted.cumsum()[candidates]]

    def summary(first_group: np.ndarray, last_group: np.ndarray) -> np.ndarray:
        total = running_sum[last_group + 1] - running_sum[first_group]
        n_values = running_count[last_group + 1] - running_count[first_group]
        return total / n_values.clip(1) if mean else total

    groups = np.arange(len(candidates))
    has_rows = np.diff(candidates, prepend=-1) > 1
    expected = summary(groups, groups)
    proven = has_rows & agree(expected, values[candidates])

    # Years, serial numbers and columns of zeros agree too, but with any row of the group as well.
    like_the_row_above = agree(expected, values[candidates - 1], slack=10)
    telling = has_rows & (np.diff(running_count) > 1) & ~like_the_row_above
    evidence = expected[proven & telling]
    n_groups = has_rows.sum()
    least_evidence = max(2, _LEAST_PROVEN * telling.sum(), _LEAST_TELLING * n_groups)
    n_digits = sum(len(f"{value:g}") for value in evidence[:LEAST_DIGITS])
    if proven.sum() < _LEAST_PROVEN * n_groups or len(evidence) < least_evidence or n_digits < LEAST_DIGITS:
        return candidates[:0]

    for group in groups[1:][~has_rows[1:]]:  # A total of totals has no rows of its own.
        first_groups = np.r_[0, groups[max(group - _MOST_NESTED, 0) : group]]
        sums_up_some = agree(summary(first_groups, group), values[candidates[group]]).any()
        proven[group] = proven[group - 1] and sums_up_some
    return candidates[proven]
