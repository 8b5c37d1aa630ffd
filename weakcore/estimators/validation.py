"""The forms that labels and ids take in Python: arrays, lists, Series and frames."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_list_like
from scipy import sparse
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import column_or_1d

from weakcore.errors import InputError
from weakcore.labels.bags.likelihood import Bags
from weakcore.labels.candidates.likelihood import Candidates
from weakcore.labels.positives.likelihood import Positives
from weakcore.labels.targets import BINARY
from weakcore.tables.cells import read_flags
from weakcore.tables.frames import as_pandas
from weakcore.tables.sets import read_sets
from weakcore.tables.text import unique_names


@contextmanager
def as_input_error() -> Iterator[None]:
    """For scikit-learn's checks, whose messages already name the cause."""
    try:
        yield
    except ValueError as error:
        raise InputError(str(error)) from None


def require_labels(y: Any) -> None:
    if not is_list_like(y) and not hasattr(y, "__array__"):
        raise InputError(
            f"This estimator requires y to be passed, but the target y is {y!r}. Give a label for each row."
        )


def flags_of(y: Any) -> tuple[np.ndarray, np.ndarray]:
    """Each row's 1, 0 or -1 for blank, and the negative and the positive class as `y` writes them.

    Of two other numbers the greater is positive, as everywhere in scikit-learn.
    """
    require_labels(y)
    with as_input_error():
        given = column_or_1d(np.asarray(y), warn=True)
        values = pd.Series(given, name="y")
        if values.dtype.kind == "f":
            check_classification_targets(values.dropna())
    present = pd.Index(values.dropna().unique())
    words = any(isinstance(value, str) for value in present)
    advice = "Give 1 for positive and 0 otherwise."
    if len(present) > 2 and not words:
        raise InputError(f"Only binary classification is supported, but y has {len(present)} values. {advice}")
    try:
        flags = read_flags(values)
    except InputError:
        if words:
            raise InputError(
                f"y has the values {list(present[:5])}, and it isn't clear which is positive. {advice}"
            ) from None
        flags = np.where(values.isna(), -1, values.isin([present.max()]))
    # Among words, a blank such as "unknown" can stand for the other class.
    all_words = values.notna().all() and all(isinstance(value, str) for value in present)
    other = flags < 0 if all_words and not (flags == 0).any() else flags == 0
    both = other.any() and (flags == 1).any()
    return flags, given[[np.argmax(other), np.argmax(flags == 1)]] if both else np.array([0, 1])


def sets_of(y: Any) -> tuple[np.ndarray, np.ndarray]:
    """The n x K matrix and its classes, from 0/1 columns or from one set of names per row."""
    require_labels(y)
    y = y.toarray() if sparse.issparse(y) else as_pandas(y)
    if not isinstance(y, pd.DataFrame | pd.Series | list | tuple):
        y = np.asarray(y)
    if getattr(y, "ndim", 1) == 1 and _are_matrix_rows(rows := list(y)):
        y = np.array(rows)
    if getattr(y, "ndim", 1) == 2:
        table = pd.DataFrame(y)
        if (table.isin([0, 1]) | table.isna()).all(axis=None):
            return table.isin([1]).to_numpy(bool), table.columns.to_numpy()
        if table.shape[1] > 1:
            raise InputError("A matrix of labels may hold only 0 and 1. For names, give one set per row.")
        y = column_or_1d(np.asarray(y), warn=True)
    return _named_sets(pd.Series(list(y), dtype=object, name="y"))


def _are_matrix_rows(rows: list[Any]) -> bool:
    """Sequences of one length that hold only 0 and 1 are not sets of the classes 0 and 1."""
    ordered = all(isinstance(row, list | tuple | np.ndarray) and len(row) == len(rows[0]) > 1 for row in rows)
    return bool(rows) and ordered and bool(pd.DataFrame(rows).pipe(lambda t: t.isin([0, 1]) | t.isna()).all(axis=None))


def _named_sets(rows: pd.Series) -> tuple[np.ndarray, np.ndarray]:
    text = np.array([isinstance(row, str) for row in rows], bool)
    written, names = read_sets(rows.where(text).astype("str"))
    if (text | rows.isna()).all():
        return written, np.array(names)
    if text.any():
        rows = rows.mask(text, pd.Series([list(compress(names, held)) for held in written]))
    cells = rows.explode().dropna().infer_objects()
    if cells.dtype == object and cells.map(is_list_like).any():
        raise InputError("y holds sets within sets. Give one flat set of names for each row.")
    if cells.dtype.kind == "f":
        with as_input_error():
            check_classification_targets(cells)
    codes, classes = pd.factorize(cells, sort=True)
    values = np.zeros((len(rows), len(classes)), bool)
    values[cells.index, codes] = True
    return values, classes.to_numpy()


def positives_of(y: Any) -> tuple[Positives, np.ndarray]:
    flags, classes = flags_of(y)
    return Positives.from_flags(flags, flags[:, None] == 1), classes


def candidates_of(y: Any) -> tuple[Candidates, np.ndarray]:
    sets, classes = sets_of(y)
    return Candidates.from_sets(sets, tuple(map(str, classes))), classes


def bag_labels_of(y: Any, bags: Any) -> tuple[Bags, np.ndarray]:
    """Without `bags`, each row is its own."""
    flags, classes = flags_of(y)
    ids = ids_of(range(len(flags)) if bags is None else bags)
    bag, _ = bags_of(ids, len(flags), "labels")
    return Bags.from_flags(flags, bag, ids), classes


def sets_over(classes: np.ndarray, y: Any) -> tuple[np.ndarray, np.ndarray]:
    """`y` as a matrix over a fitted model's classes, and which of its rows name a class that the model lacks."""
    values, names = sets_of(y)
    if np.array_equal(names, classes) or (isinstance(y, np.ndarray) and y.shape[1:] == classes.shape):
        return values, np.zeros(len(values), bool)
    match = names.astype(object)[:, None] == classes.astype(object)
    return values @ match, values @ ~match.any(1)


def true_flags_of(truth: Any, classes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """(rows, 1) yes or no, and which rows say either. `classes` is the negative and the positive as `y` wrote them."""
    values = pd.Series(column_or_1d(np.asarray(truth, object)), name="true labels").infer_objects()
    is_class = values.isin(list(classes))
    words = (
        values.astype(object).mask(is_class, np.where(values.isin([classes[1]]), "yes", "no"))
        if is_class.any()
        else values
    )
    return BINARY.read_answers(words, ("1",))[:2]


def true_sets_of(truth: Any, classes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """(rows, K) over these classes, and which rows have a label. An empty set is one, and a blank is not."""
    if np.ndim(truth if hasattr(truth, "ndim") else pd.Series(list(truth), dtype=object)) == 2:
        filled = pd.DataFrame(truth).notna().any(axis=1).to_numpy()
    else:
        filled = np.array([is_list_like(cell) or not (pd.isna(cell) or cell == "") for cell in truth], bool)
    values, names_other_class = sets_over(classes, truth)
    if names_other_class.any() and not values.any():
        raise InputError(f"The true labels share no name with the classes, such as {classes[0]!r}. Spell both alike.")
    return values, filled


def ids_of(ids: Any) -> pd.Series:
    """One id for each row. Several columns make one id together, and a blank in any of them makes it blank."""
    ids = as_pandas(ids)
    if isinstance(ids, pd.MultiIndex):
        ids = ids.to_frame()
    if getattr(ids, "ndim", 1) != 2:
        return pd.Series(ids)
    parts = pd.DataFrame(ids)
    if parts.shape[1] == 1:
        return parts.iloc[:, 0]
    return pd.Series(list(parts.itertuples(index=False, name=None))).mask(parts.isna().any(axis=1).to_numpy())


def names_of(given: Any) -> tuple[str, ...]:
    """Of the columns that something was given as. An array has none."""
    names = given.columns if isinstance(given, pd.DataFrame) else [getattr(given, "name", None)]
    return tuple(str(name) for name in names if name is not None)


def bags_of(ids: pd.Series, rows: int, what: str = "rows") -> tuple[np.ndarray, pd.Index]:
    """Each row's bag, counted from 0, and the bags' ids."""
    if len(ids) != rows or ids.isna().any():
        raise InputError(f"There are {rows:,} {what} but {ids.count():,} bag ids. Give one for each row of X.")
    return pd.factorize(ids)


def without_given(frame: pd.DataFrame, y: Any, ids: list[Any]) -> pd.DataFrame:
    """The frame less its columns that were also passed as labels, under their names, or as ids, in any form."""
    named = pd.DataFrame(y).items() if isinstance(y, pd.Series | pd.DataFrame) else ()
    keys = (pd.DataFrame(key if getattr(key, "ndim", 1) == 2 else ids_of(key)) for key in ids if key is not None)
    given = [*named, *((None, part) for key in keys for _, part in key.items())]

    def same(column: pd.Series, part: pd.Series) -> bool:
        """The first rows settle nearly every column."""
        return all(pd.Index(column.iloc[:rows]).equals(pd.Index(part.iloc[:rows])) for rows in (20, None))

    own = [
        any(wanted in (None, name) and same(column, part) for wanted, part in given) for name, column in frame.items()
    ]
    return frame.set_axis(unique_names(frame.columns), axis=1).loc[:, ~np.array(own)] if any(own) else frame
