"""From a frame to a problem that can be scored honestly: sampled, rid of give-aways, and split without leaks."""

from __future__ import annotations

import numpy as np
import pandas as pd

from weakcore.errors import InputError
from weakcore.evaluation.checks.giveaways import GIVES_AWAY, find_giveaways
from weakcore.features.encoding import Features
from weakcore.labels.base import Finding, WeakLabels
from weakcore.learners import presets
from weakcore.learners.folds import Problem, thin
from weakcore.learners.step import Watcher
from weakcore.settings import Settings
from weakcore.splits.groups import default_group, find_copies, join_groups
from weakcore.tables.cells import read_keys
from weakcore.tables.names import find_columns

LEAST_GROUPS = 4
GROUPED = "It looks like an id that repeats, so rows that share one were kept on one side of every split."


def prepare(
    frame: pd.DataFrame,
    labels: WeakLabels,
    settings: Settings,
    groups: np.ndarray | None,
    keep: tuple[str, ...],
    watcher: Watcher,
) -> tuple[np.ndarray, Features, Problem, list[Finding]]:
    """The table rows that are learned from, their encoding, the problem that they make, and what the checks found."""
    rng, features = np.random.default_rng(settings.seed), _usable(Features.fit(frame, keep))
    findings = []
    if groups is None and (name := default_group(frame, labels.bagged, keep)):
        groups = read_keys(frame.iloc[:, find_columns(frame, [name])[name]])
        features = _usable(features.without({name: GROUPED}))
        findings.append(Finding("groups", f"{name!r} was left out. {GROUPED} Put it back if its rows are unrelated."))
    rows, weight = thin(labels, presets.row_budget(labels, len(features.roles), settings.preset), rng)
    if len(rows) < labels.n:
        text = (
            f"The model learned from a sample of {len(rows):,} of the {labels.n:,} rows, weighted to match. "
            "Every row is still scored."
        )
        findings.append(Finding("sample", text))
        frame, labels = frame.iloc[rows], labels.take(rows, weight)
    X = features.transform(frame)
    watcher.pulse()
    giveaways = find_giveaways(X, features, labels, rng)
    for name in giveaways:
        kept = name in keep
        text = f"{name!r} was {'put back, so the scores may be far too kind' if kept else 'left out'}. {GIVES_AWAY}"
        findings.append(Finding("give-away", text, serious=kept))
    if dropped := [name for name in giveaways if name not in keep]:
        features = _usable(features.without(dict.fromkeys(dropped, GIVES_AWAY)))
        X = features.transform(frame)
    together, copies = find_copies(X, features.source, labels.unit, rng)
    if copies:
        findings.append(
            Finding("duplicates", f"{copies:,} rows repeat another row. Copies were kept on one side of every split.")
        )
    together = join_groups(together, groups[rows]) if groups is not None else together
    if (count := len(np.unique(together))) < LEAST_GROUPS:
        raise InputError(
            f"The rows form only {count} bags or groups, too few to hold some out. "
            f"Training needs at least {LEAST_GROUPS}."
        )
    folds = presets.plan_folds(labels, together, settings.preset, rng)
    return rows, features, Problem(X, labels, together, folds, settings.seed, watcher.pulse), findings


def _usable(features: Features) -> Features:
    if not len(features.roles):
        reasons = " ".join(f"{name!r}: {why}" for name, why in list(features.left_out.items())[:5])
        raise InputError(
            f"No usable feature is left to learn from. {reasons} Add columns that describe the rows, or put one back."
        )
    return features
