"""The forms that labels take in a table, shared by the kinds: a yes/no column, a column of sets, 0/1 columns."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from weakcore.errors import InputError
from weakcore.settings import Marks
from weakcore.tables.cells import read_flags, read_keys
from weakcore.tables.sets import read_sets
from weakcore.tables.table import Table
from weakcore.wording import count


class Truth(NamedTuple):
    values: np.ndarray
    """n x K bool. A known row whose class is not among `classes` is all False."""
    known: np.ndarray
    classes: tuple[str, ...] = ("1",)

    def take(self, rows: np.ndarray) -> Truth:
        return self._replace(values=self.values[rows], known=self.known[rows])


def one_column(columns: Sequence[str], what: str) -> str:
    if len(columns) != 1:
        raise InputError(f"{what} must be in one column, but {len(columns) or 'none'} were chosen. Choose one.")
    return columns[0]


def read_bag_ids(table: Table, column: str | None) -> np.ndarray:
    """(n,) each row's bag, counted from 0."""
    if column is None:
        raise InputError(
            "Multiple-instance learning needs to know each row's bag. Choose the column of bag ids (--bag)."
        )
    bag = read_keys(table.cells(column))
    if (blank := np.flatnonzero(bag < 0)).size:
        raise InputError(
            f"The bag id in {column!r} is blank on {count(len(blank), 'row')}, first on row {blank[0] + 1:,} of the "
            "data. Give every row its bag's id; if it is written once for each bag, fill it down."
        )
    return bag


def read_bag_flags(table: Table, marks: Marks) -> np.ndarray:
    """(n,) each row's bag label: 1, 0, or -1 for a blank.

    Counts and shares are refused, unless the user has named every value from some level up as positive.
    """
    cells = table.cells(one_column(marks.label, "The bag labels"))
    typed = table.frame[cells.name]
    values = np.unique(typed.dropna()) if typed.dtype.kind in "iuf" else np.array([])
    are_amounts = len(values) > 2 and values[0] >= 0
    if not are_amounts or marks.positive:
        flags = read_flags(cells, marks.positive)
        if not are_amounts or values[0] > 0 or typed[flags == 1].max() == values[-1]:
            return flags
    are_shares = (values % 1 > 0).any() or cells.str.contains("%").any()
    raise InputError(
        f"Column {cells.name!r} holds {'shares' if are_shares else 'counts'}, from {values[0]:g} to {values[-1]:g}, "
        "but a bag's label must be yes or no: whether any of its rows is positive. Add a column that says yes "
        "where this one is above 0, or name each value that means positive (--positive)."
    )


def read_yes_no_truth(table: Table, marks: Marks) -> Truth:
    cells = table.cells(one_column(marks.truth, "The true labels"))
    try:
        flags = read_flags(cells, marks.positive)
    except InputError:  # the positive values may describe the weak column alone
        if not marks.label:
            raise
        flags = read_flags(cells)
    known = flags >= 0 if (flags == 0).any() else np.ones(len(flags), bool)  # in an x/blank column, blank is no
    return Truth(flags[:, None] == 1, known)


def read_matrix(table: Table, columns: Sequence[str], known: Sequence[str] = ()) -> Truth:
    """One column of sets, or one 0/1 column for each class. Rows are known unless wholly blank."""
    if not columns:
        raise InputError(
            "No label column was chosen. Choose one column of sets such as cat|dog, or several 0/1 columns."
        )
    if len(columns) == 1:
        values, classes = read_sets(table.cells(columns[0]), known)
        return Truth(values, np.asarray(values.any(1)), classes)
    cells = [table.cells(column) for column in columns]
    if repeated := [name for name, count in Counter(column.name for column in cells).items() if count > 1]:
        raise InputError(f"The column {repeated[0]!r} was chosen twice. Choose each class's column once.")
    flags = np.column_stack([read_flags(column) for column in cells])
    return Truth(flags == 1, flags.max(1) >= 0, tuple(columns))


def read_matrix_truth(table: Table, marks: Marks, classes: tuple[str, ...] | None) -> Truth:
    """True classes are matched to the weak ones by name; as many 0/1 columns as weak ones, by position."""
    truth = read_matrix(table, marks.truth, classes or ())
    if classes is None or classes == truth.classes or len(marks.truth) == len(marks.label) > 1:
        return truth._replace(classes=classes or truth.classes)
    position = {name.casefold(): k for k, name in enumerate(truth.classes)}
    found = np.array([position.get(name.casefold(), -1) for name in classes], int)
    if classes and truth.classes and (found < 0).all():
        raise InputError(
            f"The true labels in {marks.truth[0]!r}, such as {truth.classes[0]!r}, share no name with the weak labels, "
            f"such as {classes[0]!r}. Spell both alike, or leave the true labels out."
        )
    return Truth(np.pad(truth.values, ((0, 0), (0, 1))).take(found, axis=1), truth.known, classes)


def apply_edits(
    values: np.ndarray, classes: tuple[str, ...], edits: Mapping[int, tuple[str, ...]]
) -> tuple[np.ndarray, tuple[str, ...]]:
    """The labels with edited rows replaced. A new name becomes a new class."""
    if not edits:
        return values, classes
    rows = np.fromiter(edits, int, len(edits))
    if rows.min() < 0 or rows.max() >= len(values):
        raise InputError(f"Row {rows.max() + 1:,} is marked, but the table has {len(values):,} rows. Clear the marks.")
    codes, sets = pd.factorize(pd.Series(list(edits.values()), dtype=object))
    classes = tuple(dict.fromkeys([*classes, *(name for names in sets for name in names)]))
    values = np.pad(values, ((0, 0), (0, len(classes) - values.shape[1])))
    values[rows] = np.array([[name in names for name in classes] for names in sets], bool)[codes]
    return values, classes


def join_sets(values: np.ndarray, classes: Sequence[str]) -> np.ndarray:
    """Each row's names joined by |."""
    packed = np.ascontiguousarray(np.packbits(values, axis=1))
    _, first, codes = np.unique(packed.view(f"V{packed.shape[1]}").ravel(), return_index=True, return_inverse=True)
    names = np.array(classes, object)
    return np.array(["|".join(names[values[row]]) for row in first], object)[codes]
