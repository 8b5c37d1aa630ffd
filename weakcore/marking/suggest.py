"""A first guess at where a table's weak labels are, from the names and the first rows of its columns."""

from contextlib import suppress
from typing import NamedTuple

import pandas as pd
from msgspec.structs import replace

from weakcore.errors import InputError
from weakcore.labels import KINDS
from weakcore.labels.profile import Profile
from weakcore.runs.inputs import read_labels
from weakcore.runs.spec import Spec
from weakcore.tables.names import TRUTH_NAME
from weakcore.tables.table import Table

MOST_ROWS, MOST_CELLS = 5_000, 1_000_000
"""A head of this size is read in a fraction of a second."""
CLEAR = 2
"""The strength of a guess that has two clues, such as a column's contents and its name."""


class Suggestion(NamedTuple):
    spec: Spec
    reason: str
    is_clear: bool
    """It is safe to train on without a look at the labels."""


def suggest(table: Table) -> dict[str, Suggestion]:
    """The best guess for each method that has one, likeliest first. There is always at least one."""
    head = table.head(min(MOST_ROWS, MOST_CELLS // table.frame.shape[1]))
    truth = tuple(name for name in head.frame.columns if TRUTH_NAME.search(name) and _is_discrete(head.frame[name]))
    profile = Profile(head, [name for name in head.frame.columns if name not in truth])
    guesses = [(method, guess) for method, kind in KINDS.items() for guess in kind.suggest(profile)]
    best: dict[str, Suggestion] = {}
    for method, guess in sorted(guesses, key=lambda pair: -pair[1].strength):
        if method not in best:
            spec = Spec(method=method, label=guess.marks.label, bag=guess.marks.bag)
            best[method] = Suggestion(_with_truth(head, spec, truth), guess.reason, guess.strength >= CLEAR)
    return best


def _is_discrete(cells: pd.Series) -> bool:
    has_fractions = cells.dtype.kind == "f" and (cells % 1 > 0).any()
    return cells.dtype.kind not in "Mm" and not has_fractions


def _with_truth(head: Table, spec: Spec, truth: tuple[str, ...]) -> Spec:
    """Columns named like true labels are never learned from by default: that would make any problem look feasible."""
    with suppress(InputError):
        if len(truth) in (1, len(spec.label)):
            read_labels(head, checked := replace(spec, truth=truth))
            return checked
    return replace(spec, ignore=truth)
