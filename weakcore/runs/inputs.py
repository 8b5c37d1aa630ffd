"""From a table and a spec to what training takes: weak labels and columns. True labels are read here too."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from msgspec import structs

from weakcore.checking.answers import TrueLabels
from weakcore.errors import InputError
from weakcore.evaluation.checks.repeats.grouping import group_by_named_id
from weakcore.evaluation.time.column import TimeChoice, read_time_choice
from weakcore.labels import KINDS
from weakcore.labels.likelihood import WeakLabels
from weakcore.labels.reading import Truth
from weakcore.rules.hiding import RulesUsed, rules_used
from weakcore.rules.matching import cast_votes, matches
from weakcore.rules.rule import Rule
from weakcore.runs.spec import Spec
from weakcore.settings import Settings
from weakcore.tables.cells import leaves_open, read_keys
from weakcore.tables.names import find_columns
from weakcore.tables.table import Table
from weakcore.tables.text import quoted


class TableLabels(NamedTuple):
    labels: WeakLabels
    truth: Truth | None


class FitInputs(NamedTuple):
    """The arguments of `training.fit`, apart from the labels."""

    frame: pd.DataFrame
    settings: Settings
    groups: np.ndarray | None
    keep: tuple[str, ...]
    time: TimeChoice
    rules: RulesUsed | None


def read_labels(table: Table, spec: Spec, match: Callable[[Table, Rule], np.ndarray] = matches) -> TableLabels:
    """Labels that are read but can't be learned from, such as none marked yet, are left to `Kind.validate`.

    `match` finds a rule's rows, and may remember them.
    """
    if spec.weaken is not None:
        return _weakened(table, spec, spec.weaken)
    kind = KINDS[spec.method]
    if rules := spec.active_rules:
        labels = kind.read_with_rules(table, spec, cast_votes(rules, [match(table, rule) for rule in rules]))
    else:
        labels = kind.read(table, spec)
    return TableLabels(labels, kind.read_truth(table, spec, labels) if spec.truth else None)


def _weakened(table: Table, spec: Spec, chosen: dict[str, float]) -> TableLabels:
    kind = KINDS[spec.method]
    if not spec.truth:
        raise InputError("Weak labels are made from true ones. Choose the fully labelled column.")
    sliders = {name: chosen.get(name, slider.default) for name, slider in kind.sliders.items()}
    for name, slider in kind.sliders.items():
        if not slider.low <= sliders[name] <= slider.high:
            raise InputError(
                f"{slider.title} is {sliders[name]:g}, but must be from {slider.low:g} to {slider.high:g}."
            )
    truth = kind.target.read(table, spec, None)
    rng = np.random.default_rng([spec.settings.seed, 1])  # a stream apart from the one that draws the folds
    labels = kind.weaken_grouped(truth, sliders, rng, lambda: _named_groups(table, spec))
    return TableLabels(labels, kind.complete_truth(truth, labels))


def read_known(table: Table, spec: Spec, labels: WeakLabels) -> TrueLabels:
    """The true labels that the user gives to learn from. A blank is always unknown, even among nothing but yeses."""
    if not spec.known:
        return TrueLabels.given_with(labels, None)
    known = labels.target.read(table, structs.replace(spec, truth=spec.known), labels.classes)
    if not labels.target.has_names:  # a column without any no is read as if all its blanks were noes
        is_answered = known.values[:, 0] | ~leaves_open(table.cells(spec.known[0]))
        known = known._replace(known=known.known & is_answered)
    return TrueLabels.given_with(labels, known)


def feature_frame(table: Table, spec: Spec) -> pd.DataFrame:
    """The table less its label, bag, group, truth and ignored columns, and those that a second file rules out."""
    reserved = _as_named_in(table, spec.reserved)
    ruled_out = _as_named_in(table, list(table.left_out_by_joins(spec.label)))
    put_back = _as_named_in(table, spec.keep)
    return table.frame.drop(columns=[*reserved, *(name for name in ruled_out if name not in put_back)])


def _as_named_in(table: Table, names: Sequence[str]) -> tuple[str, ...]:
    """The table's own spellings of these columns' names."""
    return tuple(table.frame.columns[at] for at in find_columns(table.frame, names).values())


def left_out_by_joins(table: Table, spec: Spec) -> dict[str, str]:
    """The table's own columns that `feature_frame` lacks only because of a second file, with the reasons."""
    chosen = _as_named_in(table, (*spec.reserved, *spec.keep))
    unchosen = set(table.own_columns) - set(chosen)
    return {name: why for name, why in table.left_out_by_joins(spec.label).items() if name in unchosen}


def _groups(table: Table, spec: Spec) -> np.ndarray | None:
    """Rows that got their label through one key have it in common, so they are a group unless the user names others."""
    if spec.group is not None:
        return read_keys(table.cells(spec.group))
    if not spec.settings.grouping:
        return None
    keys = (read_keys(table.cells(key)) for key in table.label_keys(spec.label) if key not in spec.keep)
    return next((codes for codes in keys if _has_repeats(codes)), None)


def _has_repeats(codes: np.ndarray) -> bool:
    """`codes` count the distinct keys from 0, and are -1 for a blank."""
    n_keys, n_filled = codes.max() + 1, (codes >= 0).sum()
    return bool(n_keys < n_filled)


def _named_groups(table: Table, spec: Spec) -> np.ndarray | None:
    """The groups that the user names or, failing that, those of a repeating id, by which training will group."""
    groups = _groups(table, spec)
    if groups is not None or not spec.settings.grouping:
        return groups
    named_id = group_by_named_id(feature_frame(table, spec), spec.keep)
    return named_id.codes if named_id else None


def fit_inputs(table: Table, spec: Spec) -> FitInputs:
    settings = spec.settings
    if spec.weaken is not None:  # these marks were drawn at random by us
        settings = structs.replace(settings, marking="random")
    frame = feature_frame(table, spec)
    if spec.ignore and frame.columns.empty:
        raise InputError(
            f"No column is left to learn from, as you have left out {quoted(spec.ignore, 5)}. "
            "Take one off the list of columns to leave out (--ignore)."
        )
    groups = _groups(table, spec)
    keep = _as_named_in(table, spec.keep)
    time = read_time_choice(table.frame, spec.time)
    return FitInputs(frame, settings, groups, keep, time, rules_used(table, spec.active_rules))
