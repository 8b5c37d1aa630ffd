"""Totals and notes below the data. A row goes only if the rest of the table proves that it is not one of its rows."""

import re
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from weakcore.tables.grid import VALUE, Grid, looks_like_value
from weakcore.tables.numbers import parse_numbers
from weakcore.tables.options import DECIMALS
from weakcore.tables.subtotals import FIGURE, FOOT_ROWS, LEAST_DIGITS, MOST_FIGURES, agree
from weakcore.tables.text import Text, as_mask, drop_blanks, sample_values, trim

_TOTAL = re.compile(
    r"((grand |sub)?totals?( general| général)?|totale|totaal|sum|summ[ae]|somme|suma|razem|gesamt(summe|ergebnis)?"
    r"|average|mean|mittelwert|moyenne|итого|всего|[合総总][計计])\b( ?\(.*\))? ?:?",
    re.IGNORECASE,
)
_FEWEST_PARTS = 3  # A "sum" of fewer numbers may be a copy of one of them.
_FEWEST_LACKING = 2  # A real row may be the only one that lacks one cell.
_FIRST_ROWS = 200  # Most columns with blanks show one in these, which spares a look at the rest.
_TOTALS, _NOTE = "Totals", "A note below the table"


class Footer(NamedTuple):
    reasons: dict[int, str]
    """Why each row is not data, by its position."""
    notes: list[str]


def find_footer(grid: Grid, rows: np.ndarray) -> Footer:
    """Work upward from the last of these rows, for as long as each could be a total or a note.

    A row that only looks like one goes if a proven one stands above it, and otherwise stays.
    """
    figure = VALUE if grid.options.subtotals == "keep" else FIGURE
    foot = grid.read(rows[1:][-grid.most_rows(FOOT_ROWS) :]) if grid.cells.num_columns > 1 else {}
    candidates: list[_Row] = []
    for at, cells in reversed(foot.items()):
        row = _Row.of(at, cells, figure)
        if not (row.total_word or row.is_lone_text or row.is_figures_only):
            break
        candidates.insert(0, row)

    reasons: dict[int, str] = {}
    for i, row in enumerate(candidates):  # downward: the rows above one, less those proven not to be, are the data
        above = rows[: len(rows) - len(candidates) + i - len(reasons)]
        if reason := _proof(grid, above, row, after_a_gap=row.at - rows[len(above) - 1 + len(reasons)] > 1):
            reasons[row.at] = reason
        elif reasons and (row.is_named_total or row.is_lone_text):
            reasons[row.at] = _TOTALS if row.total_word else _NOTE
        elif reasons:
            break
    notes = [
        f"Row {row.at + 1:,} is named like a row of totals, but its figures do not add up, so it counts as data."
        for row in candidates
        if row.at not in reasons and row.is_named_total and _is_new(grid, rows[rows != row.at], row)
    ]
    return Footer(reasons, notes)


class _Row(NamedTuple):
    at: int
    cells: list[str]
    figures: list[int]
    """The columns in which it has a number."""
    words: list[int]
    """The columns in which it has anything else."""

    @classmethod
    def of(cls, at: int, cells: list[str], figure: re.Pattern[str]) -> _Row:
        filled = [column for column, cell in enumerate(cells) if cell]
        figures = [column for column in filled if figure.fullmatch(cells[column])]
        return cls(at, cells, figures, sorted(set(filled) - set(figures)))

    @property
    def text(self) -> str:
        return self.cells[self.words[0]] if self.words else ""

    @property
    def n_filled(self) -> int:
        return len(self.words) + len(self.figures)

    @property
    def total_word(self) -> bool:
        """Whether its only text starts like "Total"."""
        return len(self.words) == 1 and _TOTAL.match(self.text) is not None

    @property
    def is_named_total(self) -> bool:
        """Whether its only text is no more than such a word."""
        return len(self.words) == 1 and _TOTAL.fullmatch(self.text) is not None

    @property
    def is_lone_text(self) -> bool:
        """Whether it is one cell of text, or two cells such as "Printed:" and a date."""
        return bool(self.words) and self.n_filled <= 2 and self.n_filled < len(self.cells)

    @property
    def is_figures_only(self) -> bool:
        return not self.words and not all(self.cells)


def _proof(grid: Grid, above: np.ndarray, row: _Row, after_a_gap: bool) -> str | None:
    """Why the row is not data, given the rows of data above it."""
    if row.is_figures_only:
        return _TOTALS if _n_lacking(grid, above, row) and _n_sums(grid, above, row) >= 2 else None
    if row.total_word:
        is_new = _is_new(grid, above, row)
        if _n_sums(grid, above, row) >= (1 if is_new else min(2, len(row.figures) or 1)):
            return _TOTALS
        if row.is_named_total and is_new and _holds_the_means(grid, above, row):
            return _TOTALS
        if row.is_named_total and _is_among_values(grid, above, row) and _n_lacking(grid, above, row):
            return _TOTALS
    if not row.is_lone_text:
        return None
    n_lacking = _n_lacking(grid, above, row)
    is_bare_line = len(grid.ragged.get(row.at, ())) == 1 and re.search(r"[\s`]", row.text) is not None
    if row.n_filled == 1 and n_lacking >= _FEWEST_LACKING and (after_a_gap or is_bare_line):
        return _NOTE
    if is_bare_line and after_a_gap:
        return _NOTE
    is_sparse = is_bare_line or (n_lacking and len(row.cells) > 2)  # beside one column of labels, it may be unlabelled
    return _NOTE if is_sparse and _is_out_of_place(grid, above, row) else None


def _column(grid: Grid, above: np.ndarray, column: int) -> Text:
    unbroken = above[-1] - above[0] + 1 == len(above)
    return trim(grid.cells[column].slice(above[0], len(above)) if unbroken else grid.cells[column].take(above))


def _n_lacking(grid: Grid, above: np.ndarray, row: _Row) -> int:
    """How many cells the row lacks that every row above has, up to `_FEWEST_LACKING`."""
    found = 0
    for column, cell in enumerate(row.cells):
        if not cell and found < _FEWEST_LACKING:
            found += all(_column(grid, some, column).null_count == 0 for some in (above[:_FIRST_ROWS], above))
    return found


def _is_new(grid: Grid, above: np.ndarray, row: _Row) -> bool:
    """Whether no row above has the same text, as those of a class called "average" would."""
    return not as_mask(pc.equal(_column(grid, above, row.words[0]), row.text)).any()


def _is_among_values(grid: Grid, above: np.ndarray, row: _Row) -> bool:
    """Whether the row's text stands in a column of numbers or dates."""
    few = sample_values(_column(grid, above, row.words[0])).to_pylist()
    return bool(few) and all(map(looks_like_value, few)) and _is_new(grid, above, row)


def _is_out_of_place(grid: Grid, above: np.ndarray, row: _Row) -> bool:
    """Whether the row's text is a caption, or a phrase that is longer than its column's or stands among values."""
    if row.text.endswith(":"):
        return True
    n_spaces = row.text.count(" ")
    most_spaces = pc.max(pc.count_substring(_column(grid, above, row.words[0]), " ")).as_py() or 0
    may_be_a_name = n_spaces == 1 and re.fullmatch(r"\D+", row.text) and row.at not in grid.ragged
    return (n_spaces > most_spaces and not may_be_a_name) or (n_spaces > 0 and _is_among_values(grid, above, row))


def _readings(grid: Grid, above: np.ndarray, row: _Row, column: int) -> list[tuple[np.ndarray, float]]:
    """The numbers above one of the row's figures, and that figure, under each decimal mark."""
    figure = pa.array([row.cells[column]], pa.large_string())
    text = drop_blanks(pa.chunked_array([*_column(grid, above, column).chunks, figure]))
    columns = (parse_numbers(text, mark) for mark in DECIMALS)
    return [(values[:-1][np.isfinite(values[:-1])], values[-1]) for values in columns]


def _n_sums(grid: Grid, above: np.ndarray, row: _Row) -> int:
    """How many of the row's figures are the sums of their columns, up to 2."""
    found = 0
    for column in row.figures[:MOST_FIGURES]:
        if found < 2:
            readings = _readings(grid, above, row, column)
            found += any(
                np.count_nonzero(parts) >= _FEWEST_PARTS and agree(parts.sum(), sum_) for parts, sum_ in readings
            )
    return found


def _holds_the_means(grid: Grid, above: np.ndarray, row: _Row) -> bool:
    """Whether every figure is its column's mean as rounded for display, with too many digits for chance."""
    n_digits = 0
    for column in row.figures[:MOST_FIGURES]:
        decimals = re.search(r"[.,](\d+)\D*$", row.cells[column])
        half_a_digit = 0.5 * 10.0 ** -(len(decimals[1]) if decimals else 0)
        matches = [
            parts
            for parts, mean in _readings(grid, above, row, column)
            if len(parts) >= _FEWEST_PARTS and abs(parts.mean() - mean) <= half_a_digit * (1 + 1e-9)
        ]
        if not matches:
            return False
        if np.ptp(matches[0]) > 0:  # any row holds the mean of a constant
            n_digits += len(re.sub(r"\D", "", row.cells[column]).lstrip("0"))
    return n_digits >= LEAST_DIGITS
