"""From a frame to a problem that can be scored honestly: sampled, rid of give-aways, and split without leaks."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
import pandas as pd

from weakcore.errors import InputError
from weakcore.evaluation.checks.giveaways import GIVES_AWAY, find_giveaways
from weakcore.features.encoding import Features
from weakcore.findings import Duplicates, Finding, GiveAway, Grouped, Subsampled
from weakcore.labels import kind_of
from weakcore.labels.likelihood import WeakLabels
from weakcore.learners.callback import Callback
from weakcore.learners.families import family_of
from weakcore.learners.problem import Problem
from weakcore.settings import Settings
from weakcore.splits.groups import default_group, find_copies, join_groups
from weakcore.splits.splitter import Splitter
from weakcore.tables.cells import read_keys
from weakcore.tables.names import find_columns

LEAST_GROUPS = 4
"""As many as the fewest folds that a preset makes."""
GROUPED = "It looks like an id that repeats, so rows that share one were kept on one side of every split."


class Prepared(NamedTuple):
    rows: np.ndarray
    """The positions in the frame of the problem's rows."""
    features: Features
    problem: Problem
    findings: list[Finding]


def prepare(
    frame: pd.DataFrame,
    labels: WeakLabels,
    settings: Settings,
    groups: np.ndarray | None,
    keep: tuple[str, ...],
    callback: Callback,
) -> Prepared:
    rng = np.random.default_rng(settings.seed)
    budget = family_of(kind_of(labels)).budgets[settings.preset]
    features = _usable(Features.fit(frame, keep))
    findings: list[Finding] = []

    already_grouped = groups is not None or labels.units.max() + 1 < labels.n_rows
    if not already_grouped and (name := default_group(frame, keep)):
        groups = read_keys(frame.iloc[:, find_columns(frame, [name])[name]])
        features = _usable(features.without({name: GROUPED}))
        findings.append(Grouped(f"{name!r} was left out. {GROUPED} Put it back if its rows are unrelated."))

    rows, weight = Splitter.subsample(labels, budget.n_rows(labels, len(features.roles)), rng)
    if len(rows) < labels.n_rows:
        text = (
            f"The model learned from a sample of {len(rows):,} of the {labels.n_rows:,} rows, weighted to match. "
            "Every row is still scored."
        )
        findings.append(Subsampled(text))
        frame, labels = frame.iloc[rows], labels.take(rows, weight)
    X = features.transform(frame)
    callback.check_cancelled()

    giveaways = find_giveaways(X, features, labels, rng)
    for name in giveaways:
        done = "put back, so the scores may be far too kind" if name in keep else "left out"
        findings.append(GiveAway(f"{name!r} was {done}. {GIVES_AWAY}", serious=name in keep))
    if dropped := [name for name in giveaways if name not in keep]:
        features = _usable(features.without(dict.fromkeys(dropped, GIVES_AWAY)))
        X = features.transform(frame)

    together, n_copies = find_copies(X, features.source, labels.units, rng)
    if n_copies:
        text = f"{n_copies:,} rows repeat another row. Copies were kept on one side of every split."
        findings.append(Duplicates(text))
    if groups is not None:
        together = join_groups(together, groups[rows])
    if (n_groups := len(np.unique(together))) < LEAST_GROUPS:
        raise InputError(
            f"The rows form only {n_groups} bags or groups, too few to hold some out. "
            f"Training needs at least {LEAST_GROUPS}."
        )

    splitter = Splitter(together)
    folds = splitter.split(labels, budget.fold_plan(labels), rng)
    problem = Problem(X, labels, splitter, folds, settings.seed, callback.check_cancelled)
    return Prepared(rows, features, problem, findings)


def _usable(features: Features) -> Features:
    if not len(features.roles):
        reasons = " ".join(f"{name!r}: {why}" for name, why in list(features.left_out.items())[:5])
        raise InputError(
            f"No usable feature is left to learn from. {reasons} Add columns that describe the rows, or put one back."
        )
    return features
