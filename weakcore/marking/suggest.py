"""A first guess at where a table's weak labels are, from the names and the first rows of its columns."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

import numpy as np
import pandas as pd
from msgspec.structs import replace

from weakcore.errors import InputError
from weakcore.runs.inputs import read_labels
from weakcore.runs.spec import Spec
from weakcore.tables.cells import NO, YES, read_flags, read_keys
from weakcore.tables.options import Ambiguous
from weakcore.tables.sets import read_sets
from weakcore.tables.table import Table
from weakcore.tables.text import fold

CELLS = 1_000_000
ROWS = 5_000
MOST_NAMES = 100
"""A column with more, and no telling name, is likelier to be free text."""
TRUTH = re.compile(r"(?i)^(true|truth|actual|gold|ground.?truth)([\W_]|$)|[\W_]truth$")
LABEL = re.compile(
    r"(?i)label|target|class|report|flag|positive|outcome|result|confirm|known|churn|fraud|spam|fail|^[sy]$"
)
CANDIDATES = re.compile(r"(?i)candidate|possible|option|shortlist|maybe|partial")
TAGS = re.compile(r"(?i)tag|label|genre|topic|categories|keyword")
BAG = re.compile(r"(?i)bag|batch|lot|group|shipment")


class Suggestion(NamedTuple):
    spec: Spec
    reason: str
    strength: float = 0


def suggest(table: Table) -> dict[str, Suggestion]:
    """The best guess for each method that has one, likeliest first. "pu" always has one: rows can be marked by hand."""
    rows = min(ROWS, CELLS // table.frame.shape[1])
    head = table.head(rows)
    truth = tuple(name for name in head.frame.columns if TRUTH.search(name) and _is_discrete(head.frame[name]))
    names = [name for name in head.frame.columns if name not in truth]
    distinct = {name: len(set(map(str, head.frame[name].dropna().head(200)))) for name in names}
    flags = {}
    for name in names:
        with suppress(InputError):
            if distinct[name] <= 6 and (read := _flags(head, name)).min() < read.max() == 1:
                flags[name] = read
    others = [name for name in names if name not in flags and head.frame[name].dtype.kind not in "fM"]
    found = [*_positives(flags), *_bags(head, flags, others), *_sets(head, others), *_matrices(flags)]
    found.append(
        Suggestion(Spec(method="pu"), "No column looks like a label, but you can mark positive rows yourself.")
    )
    best: dict[str, Suggestion] = {}
    for one in sorted(found, key=lambda one: -one.strength):
        if one.spec.method not in best:
            best[one.spec.method] = one._replace(spec=_with_truth(head, one.spec, truth))
    return best


def _flags(head: Table, name: str) -> np.ndarray:
    """A column of PASS and FAIL, or of yes and x, is still suggested. The user then says which values are positive."""
    try:
        return read_flags(head.cells(name))
    except Ambiguous as error:
        if {*map(fold, error.choices)} <= YES | NO | {"x"}:
            return read_flags(head.cells(name), [value for value in error.choices if fold(value) not in NO])
        if len(error.choices) == 2 and LABEL.search(name):
            return read_flags(head.cells(name), error.choices[:1])
        raise


def _is_discrete(cells: pd.Series) -> bool:
    return cells.dtype.kind != "M" and (cells.dtype.kind != "f" or not (cells % 1 > 0).any())


def _with_truth(head: Table, spec: Spec, truth: tuple[str, ...]) -> Spec:
    """Columns named like true labels are never learned from by default: that would make any problem look feasible."""
    with suppress(InputError):
        if len(truth) in (1, len(spec.label)):
            read_labels(head, checked := replace(spec, truth=truth))
            return checked
    return replace(spec, ignore=truth)


def _positives(flags: dict[str, np.ndarray]) -> Iterator[Suggestion]:
    for name, values in reversed(flags.items()):
        sparse = (values < 0).mean() > 0.3
        if sparse or LABEL.search(name):
            reason = f"'{name}' marks some rows{' and leaves many blank' if sparse else ' as positive'}."
            yield Suggestion(Spec(method="pu", label=(name,)), reason, 0.5 + sparse + bool(LABEL.search(name)))


def _bags(head: Table, flags: dict[str, np.ndarray], others: list[str]) -> Iterator[Suggestion]:
    labels = sorted(flags, key=lambda name: not LABEL.search(name))[:20]
    for bag in sorted(others, key=lambda name: not BAG.search(name))[: 50 if labels else 0]:
        codes = read_keys(head.cells(bag))
        # The first rows of a long, shuffled table hold few rows of any one bag, so only its name speaks for the column.
        scattered = codes.max() > len(codes) / 1.5
        if codes.min() < 0 or not (codes.max() >= 2 if BAG.search(bag) else codes.max() >= 20 and not scattered):
            continue
        for label in labels:
            yes, no = (np.bincount(codes, flags[label] == value) for value in (1, 0))
            if scattered and (yes > 1).sum() < 5:
                continue
            blank = (flags[label] < 0).any()
            # An x/blank column agrees with any grouping unless it fills whole bags.
            whole = no.any() or not blank or np.array_equal(yes > 0, yes == np.bincount(codes))
            if whole and not (yes * no).any() and (not no.any() or (yes + no).all()):
                hints = bool(BAG.search(bag)) + bool(LABEL.search(label))
                reason = f"'{label}' has one value for all rows with the same '{bag}'."
                yield Suggestion(Spec(method="mil", label=(label,), bag=bag), reason, 1 + 1.1 * hints)


def _sets(head: Table, others: list[str]) -> Iterator[Suggestion]:
    for name in others:
        if head.frame[name].dtype.kind in "iub":
            continue
        with suppress(InputError):
            values, classes = read_sets(head.cells(name))
            most = len(values) / 4 if TAGS.search(name) or CANDIDATES.search(name) else min(len(values) / 4, MOST_NAMES)
            if (values.sum(axis=1) > 1).mean() > 0.02 and len(classes) < most:
                yield from _both_kinds((name,), name, values, f"'{name}' holds sets of {len(classes)} names")


def _matrices(flags: dict[str, np.ndarray]) -> Iterator[Suggestion]:
    families = defaultdict(list)
    for name in flags:
        families[re.split(r"[\W_\d]", name)[0]].append(name)
    for stem, names in families.items():
        if len(names) > 1 and (CANDIDATES.search(stem) or TAGS.search(stem) or LABEL.search(stem)):
            values = np.column_stack([flags[name] == 1 for name in names])
            yield from _both_kinds(tuple(names), stem, values, f"{len(names)} yes/no columns start with '{stem}'")


def _both_kinds(columns: tuple[str, ...], name: str, values: np.ndarray, reason: str) -> Iterator[Suggestion]:
    """Sets may be candidates or tags. The name decides; failing that, tags leave some rows empty."""
    gaps = not values.any(axis=1).all()
    for method, hint, lean in (("pll", CANDIDATES, not gaps), ("lcforest", TAGS, gaps)):
        strength = 1.2 + 0.2 * lean + (1.7 if hint is CANDIDATES else 1.4) * bool(hint.search(name))
        yield Suggestion(Spec(method=method, label=columns), f"{reason}.", strength)
