"""All the searches for repeats, in order, and what the user is told of them."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np
import pandas as pd

from weakcore.evaluation.checks.repeats.copies import find_copies
from weakcore.evaluation.checks.repeats.entities import MIN_ENTITIES, Entity, find_entity
from weakcore.evaluation.checks.repeats.named_ids import find_named_id
from weakcore.evaluation.checks.repeats.near_copies import find_near_copies
from weakcore.evaluation.checks.repeats.similar_texts import find_similar_texts
from weakcore.evaluation.checks.repeats.units import Units
from weakcore.features.categories import CategoryEncoder
from weakcore.features.encoding import Features
from weakcore.findings import Duplicates, Finding, Grouped
from weakcore.labels.likelihood import WeakLabels
from weakcore.splits.groups import join_groups
from weakcore.tables.cells import read_keys
from weakcore.tables.names import find_column
from weakcore.tables.text import quoted
from weakcore.wording import count

MIN_JOINED_SHARE = 0.05
"""A search by likeness counts only if it joins this share of the rows beyond what is together already."""
MAX_GROUP_SHARE = 0.25
"""Nor does it count if its links chain into one group with this share of the rows, which no fold could hold."""
MOST_ROWS = 0.8
"""A code is only an id if this share of the rows belong to its entities."""

GROUPED = "It looks like an id that repeats, so rows that share one were kept on one side of every split."
_KEPT_TOGETHER = "They were kept on one side of every split, or the model would be scored on rows that it has seen."
_SWITCH = "If they are unrelated, switch grouping off."


class Repeats(NamedTuple):
    groups: np.ndarray
    """(n,) counted from 0."""
    left_out: dict[str, str]
    """A column that only names the entities, with the reason to give the user."""
    findings: list[Finding]


class NamedId(NamedTuple):
    column: str
    codes: np.ndarray
    finding: Finding


def group_by_named_id(frame: pd.DataFrame, keep: Collection[str]) -> NamedId | None:
    name = find_named_id(frame, keep)
    if name is None:
        return None
    codes = read_keys(frame.iloc[:, find_column(frame, name)])
    return NamedId(name, codes, _left_out_finding(name))


def _left_out_finding(name: str) -> Finding:
    return Grouped(f"{name!r} was left out. {GROUPED} {_SWITCH}", columns=(name,))


def find_repeats(
    frame: pd.DataFrame,
    features: Features,
    X: np.ndarray,
    labels: WeakLabels,
    given: np.ndarray,
    keep: Collection[str],
    rng: np.random.Generator,
) -> Repeats:
    """`given` are the (n,) groups that are known already, counted from 0. No column in `keep` is taken for an id."""
    unit, marked = labels.units, labels.naive_labels > 0
    groups = join_groups(given, find_copies(X, features.source, unit, rng)[unit])
    findings: list[Finding] = []
    if n_copies := _n_joined(given, groups):
        findings.append(
            Duplicates(f"{count(n_copies, 'row')} repeat{'s' * (n_copies == 1)} another row. {_KEPT_TOGETHER}")
        )

    def join(found: np.ndarray) -> int:
        """Take in these groups if they are worth it, and say how many rows they join."""
        nonlocal groups
        joined = join_groups(groups, found)
        n_joined, sizes = _n_joined(groups, joined), np.bincount(joined)
        has_chained = len(sizes) < MIN_ENTITIES or sizes.max() > MAX_GROUP_SHARE * len(X)
        if n_joined < MIN_JOINED_SHARE * len(X) or has_chained:
            return 0
        groups = joined
        return n_joined

    units = Units.of(frame, features, X, marked, unit, rng)
    left_out = {}
    code = find_entity(units, [name for name in units.codes if name not in keep], rng)
    if code and join(code.codes[unit]):
        left_out = {code.column: GROUPED} if _is_only_an_id(code, features) else {}
        findings.append(_left_out_finding(code.column) if left_out else _entity_finding(code.column))

    near = find_near_copies(units, rng)
    if near and (n_joined := join(near.groups[unit])):
        text = f"{n_joined:,} rows are near-copies of another row, going by {quoted(near.columns)}."
        findings.append(Duplicates(f"{text} {_KEPT_TOGETHER} {_SWITCH}", columns=tuple(near.columns)))

    number = find_entity(units, [name for name in units.numbers if name not in keep], rng)
    if number and not near and join(number.codes[unit]):
        findings.append(_entity_finding(number.column))

    terms = np.flatnonzero(features.roles == "term")
    if len(terms) and units.n_units == len(X):
        similar = find_similar_texts(X, terms, marked, rng)
        if similar is not None and (n_joined := join(similar)):
            text = f"{n_joined:,} rows have nearly the same text as another row, and the same label."
            findings.append(Duplicates(f"{text} {_KEPT_TOGETHER} {_SWITCH}"))
    return Repeats(groups, left_out, findings)


def _is_only_an_id(entity: Entity, features: Features) -> bool:
    """Other columns stay: a repeated text still has its words, and a category its common levels."""
    is_category = entity.column in features.encoders_of(CategoryEncoder)
    names_most_rows = (entity.codes >= 0).mean() >= MOST_ROWS
    return bool(entity.is_all_or_none and is_category and names_most_rows and len(features.columns) > 1)


def _entity_finding(name: str) -> Finding:
    text = f"Rows with the same {name!r} look like repeats of one thing, such as a customer. {_KEPT_TOGETHER} {_SWITCH}"
    return Grouped(text, columns=(name,))


def _n_joined(before: np.ndarray, after: np.ndarray) -> int:
    """The rows that are not in the first of the old groups that make up their new one."""
    first_row = np.unique(after, return_index=True)[1]
    return int((before != before[first_row[after]]).sum())
