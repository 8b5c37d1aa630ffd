"""From a frame to a problem that can be scored honestly: sampled, rid of give-aways, and split without leaks."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from weakcore.errors import InputError
from weakcore.evaluation.checks.leaks.giveaways import confirmed, find_giveaways, leave_out_giveaways
from weakcore.evaluation.checks.leaks.predictable import should_be_unpredictable
from weakcore.evaluation.checks.repeats.grouping import GROUPED, find_repeats, group_by_named_id
from weakcore.features.encoding import Features
from weakcore.findings import Finding, Subsampled
from weakcore.labels import kind_of
from weakcore.labels.likelihood import WeakLabels
from weakcore.learners.callback import Callback
from weakcore.learners.families import family_of
from weakcore.learners.problem import Problem
from weakcore.rules.hiding import RulesUsed
from weakcore.settings import Settings
from weakcore.splits.groups import join_groups
from weakcore.splits.splitter import Splitter
from weakcore.wording import agreeing, count

LEAST_GROUPS = 4
"""As many as the fewest folds that a preset makes."""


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
    rules: RulesUsed | None = None,
) -> Prepared:
    rng = np.random.default_rng(settings.seed)
    budget = family_of(kind_of(labels)).budgets[settings.preset]
    features = _usable(Features.fit(frame, keep))
    findings: list[Finding] = []
    if rules:  # before any check, so that none takes a rule's words for a leak
        features, hidden = rules.hide(features, keep)
        features, findings = _usable(features), [rules.doubt, *hidden]

    n_units = labels.units.max() + 1  # the rows of a bag are one unit
    has_bags = n_units < labels.n_rows
    if settings.grouping and groups is None and not has_bags and (named := group_by_named_id(frame, keep)):
        groups = named.codes
        features = _usable(features.without({named.column: GROUPED}))
        findings.append(named.finding)

    whole_frame, whole_labels = frame, labels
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

    # The checks draw from a stream of their own, so that one which finds nothing changes no fold.
    checks_rng = rng.spawn(1)[0]
    # (n,) codes, like scikit-learn's `groups`: no split parts the rows that share one.
    split_groups = labels.units if groups is None else join_groups(labels.units, groups[rows])
    if settings.grouping:
        split_groups, id_column, found = find_repeats(frame, features, X, labels, split_groups, keep, checks_rng)
        findings += found
        if id_column:
            features = features.without(id_column)
            X = features.transform(frame)
    if (n_groups := len(np.unique(split_groups))) < LEAST_GROUPS:
        raise InputError(
            f"The rows form only {count(n_groups, 'bag')} or {agreeing(n_groups, 'group', 'groups')}, too few to hold "
            f"some out. Training needs at least {LEAST_GROUPS}."
        )
    callback.check_cancelled()

    if should_be_unpredictable(labels, settings):
        suspects = find_giveaways(features, X, labels, split_groups, checks_rng)
        if suspects := confirmed(suspects, features, whole_frame, whole_labels, checks_rng):
            features, found = leave_out_giveaways(suspects, features, labels, keep)
            findings += found
            X = features.transform(frame)

    splitter = Splitter(split_groups)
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
