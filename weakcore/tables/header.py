"""Which row holds the column names, and whether a row of units follows it."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from weakcore.errors import InputError
from weakcore.tables.grid import Grid, looks_like_value, ragged_error, value_columns
from weakcore.tables.numbers import cast_all, parse_numbers
from weakcore.tables.options import Ambiguous
from weakcore.tables.text import BLANKS
from weakcore.wording import count

_MOST_DETAIL_ROWS = 10  # of who exported the file, and when
_FEWEST_RISING = 6  # Fewer numbers in a row of data rise by chance too often: five do once in 120 rows.
_TELLING_COLUMNS = 3  # Values in this many columns make a row data, whatever it lacks.
_UNIT = re.compile(
    r"[(\[].*[)\]]|(in )?([%‰$€£¥#°]\w?|[kmcµμn]?(g|m|l|s|w|wh|v|a|hz|pa|b)[23²³]?|eur|usd|gbp|jpy|min|h|pcs"
    r"|(unit|count|year|month|day|hour|minute|second)s?)(/\w+)?",
    re.IGNORECASE,
)
_ID_NAME = re.compile(r"(?i)id$|^(no|nr|index|row)\b")


class _Head:
    """The first rows that hold anything. Those in its later half are taken to be data, and show what data look like."""

    def __init__(self, rows: dict[int, list[str]]) -> None:
        self.positions = list(rows)
        self.rows = list(rows.values())
        later = self.rows[len(rows) // 2 :]
        self.used_columns = [at for at, column in enumerate(zip(*later, strict=True)) if any(column)]
        self.value_columns = value_columns(self.rows) if len(rows) > 1 else []

    def n_gaps(self, i: int) -> int:
        """How many used columns row `i` leaves empty. The first alone doesn't count, as an index has no name."""
        empty = [column for column in self.used_columns if not self.rows[i][column]]
        only_the_first = empty == self.used_columns[:1] and len(self.used_columns) > 1
        return 0 if only_the_first else len(empty)

    def over_values(self, i: int) -> list[str]:
        return [self.rows[i][column] for column in self.value_columns]

    def follows_an_empty_row(self, i: int) -> bool:
        return self.positions[i] - self.positions[i - 1] > 1

    def has_only_names(self, i: int) -> bool:
        names = [self.rows[i][column] for column in self.used_columns if self.rows[i][column]]
        has_values = any(looks_like_value(cell) or cell.lower() in BLANKS for cell in self.over_values(i) if cell)
        return not self.n_gaps(i) and not has_values and len(set(names)) == len(names)

    def could_be_header(self, i: int) -> bool:
        return self.has_only_names(i) and not is_row_of_units(self.rows[i:])


def find_header(first_rows: dict[int, list[str]]) -> int:
    """The position of the first well-filled row, unless a row of names follows it before the data start."""
    head = _Head(first_rows)
    well_filled = (i for i in range(len(head.rows)) if head.n_gaps(i) < len(head.used_columns) / 2)
    first = next(well_filled, 0)
    if (later := _names_after_details(head, first) or _names_after_a_title(head, first)) is not None:
        return head.positions[later]
    over_values = [cell for cell in head.over_values(first) if cell]
    if over_values and all(map(looks_like_value, over_values)) and not _in_sequence(over_values):
        number = head.positions[first] + 1
        question = f"Row {number} looks like data, not like column names. Is it the header, or is there none (0)?"
        raise Ambiguous(question, "header_row", (str(number), "0"))
    return head.positions[first]


def _names_after_details(head: _Head, first: int) -> int | None:
    """Export details can be as wide as a narrow table. The real header then stands after an empty row."""
    if not head.value_columns and not head.rows[first][0].endswith(":"):
        return None
    for i in range(first + 1, min(first + _MOST_DETAIL_ROWS, len(head.rows) - 1)):
        starts_afresh = head.follows_an_empty_row(i) and head.rows[i] != head.rows[first]
        if starts_afresh and all(head.over_values(i)) and head.could_be_header(i):
            return i
    return None


def _names_after_a_title(head: _Head, first: int) -> int | None:
    """If the first well-filled row is not all names, a row that is, before any row of data."""
    if head.has_only_names(first):
        return None
    for i in range(first + 1, len(head.rows) - 1):
        stands_out = head.value_columns or head.follows_an_empty_row(i)
        if stands_out and head.could_be_header(i):
            return i
        has_values = head.value_columns and all(map(looks_like_value, head.over_values(i)[:_TELLING_COLUMNS]))
        if has_values or not head.n_gaps(i):
            break
    return None


def _in_sequence(cells: list[str]) -> bool:
    """Whether numbers or dates are names, such as 0, 1, 2, years or wavelengths."""
    values = parse_numbers(pa.array(cells), "point")
    if np.isnan(values).all():
        return len(cells) > 2 and cells == sorted(set(cells))
    steps = np.diff(values)
    counts_up = len(values) > 1 and (steps == 1).all()
    rises = len(values) >= _FEWEST_RISING and (steps > 0).all()
    return bool(counts_up or rises)


def column_names(grid: Grid, header: int, body: list[list[str]]) -> list[str]:
    """The names in the row at `header`, one for each column of the grid. `body` has the first rows below it."""
    names = grid.rows(header, header + 1)[0]
    written = grid.ragged.get(header, names)
    too_long = "".join(written[len(names) :]).strip()
    too_short = any(any(row[len(written) :]) for row in body)
    if too_short and len(written) == len(names) - 1 and _has_row_names(grid, header, names[0]):
        return ["", *names[:-1]]
    if too_short and len(written) == len(names) - 1:
        raise InputError(
            f"Row {header + 1:,} has {count(len(written), 'cell')} where the others have {len(names):,}. Name the "
            "column that lacks a name: the first, if it names the rows. Or put quotes around any cell that holds the "
            "separator. If the table starts further down, say where with --header-row."
        )
    if too_long or too_short:
        raise ragged_error(header, written, len(names))
    return names


def _has_row_names(grid: Grid, header: int, first_name: str) -> bool:
    """Whether the header lacks a cell because the first column names the rows, as in the files that R writes.

    The other causes, a missing last name or decimal commas between commas, would put every name on the wrong column.
    """
    first_column = grid.cells[0][header + 1 :].drop_null()
    if pc.count_distinct(first_column).as_py() < len(first_column):
        return False
    are_numbers = cast_all(first_column, pa.int64()) is not None
    numbered = are_numbers and grid.options.separator != "comma" and not _ID_NAME.search(first_name)
    return grid.quoted_start or numbered


def is_row_of_units(rows: list[list[str]]) -> bool:
    """Whether the first row has units above the numbers of the others, and little else."""
    row, numeric = rows[0], set(value_columns(rows[1:]))
    has_text_columns = len(numeric) < len(row)
    words = {at: cell for at, cell in enumerate(row) if cell.lower() not in BLANKS}
    if not words:  # Dashes for "no unit", above the numbers only.
        return has_text_columns and all(cell == "-" and at in numeric for at, cell in enumerate(row) if cell)
    units = [cell for at, cell in words.items() if at in numeric]
    if not units or any(map(looks_like_value, units)):
        return False
    if all(cell[0] in "([" for cell in words.values()):
        return True
    well_known = sum(bool(_UNIT.fullmatch(cell)) for cell in units) >= len(units) / 2
    nothing_else = has_text_columns and len(words) == len(units)
    several = len(set(units)) > 1 or (well_known and len(units) > 1)
    return well_known + nothing_else + several >= 2
