"""After training: marks that the model tells nearly perfectly, though no one column gave them away.

Either the labels are complete, or a few columns know of the marking between them, as two dates do that differ only on
marked rows. Where many columns each tell the marks, the labels are complete. Otherwise the data can't say, so we ask.
"""

from collections.abc import Sequence

import numpy as np

from weakcore.evaluation.checks.leaks.ordinary_model import gains, pure_recall, top_weights
from weakcore.evaluation.checks.leaks.suspects import FEW_COLUMNS, needed_recall
from weakcore.evaluation.checks.sample import Sample, purity
from weakcore.features.encoding import Features
from weakcore.findings import Finding, Predictable
from weakcore.labels import kind_of
from weakcore.labels.likelihood import WeakLabels
from weakcore.learners.problem import Problem
from weakcore.settings import Settings
from weakcore.tables.text import quoted

NEARLY_PERFECT = 0.92
"""Of purity and recall, as their harmonic mean. An honest model gets there only if 85% of the positives are marked."""
MIN_GAIN_SHARE = 0.1
"""A column is named if it helps at least this share as much as the one that helps most."""
MIN_MARKS = 20
"""Fewer may be told perfectly by luck, and get the verdict "too few labels" anyway."""


def should_be_unpredictable(labels: WeakLabels, settings: Settings) -> bool:
    """False for labels that are exact or come from rules, which honest columns may match perfectly."""
    return labels.is_ambiguous and settings.marking != "rule"


def check_predictability(
    problem: Problem, features: Features, scores: np.ndarray, settings: Settings, earlier: Sequence[Finding]
) -> list[Finding]:
    """`scores` are the model's, of shape (n, K), for the problem's held-out rows. `earlier` are the findings so far."""
    if any(finding.serious and finding.lasting for finding in earlier):
        return []
    labels = problem.labels
    if not should_be_unpredictable(labels, settings) or labels.knowable_share > 0:
        return []
    if not _is_nearly_perfect(problem.held_out_labels, scores):
        return []
    sample, _ = Sample.draw(features, problem.X, labels, problem.splitter.groups, np.random.default_rng(problem.seed))
    # A text is many columns in one, so each of its words counts on its own.
    is_term = features.roles == "term"
    part = np.where(is_term, len(features.columns) + np.arange(len(is_term)), features.source)
    gain = np.bincount(part, gains(sample))
    strongest = np.argsort(-gain, kind="stable")[:FEW_COLUMNS]
    if pure_recall(sample, ~np.isin(part, strongest)) >= needed_recall(labels):
        return []
    named = [one for one in strongest if gain[one] >= MIN_GAIN_SHARE * gain.max()]
    columns = dict.fromkeys(sample.column_of(int(np.argmax(part == one))) for one in named)
    return [ask_about(list(columns), labels)]


def _is_nearly_perfect(labels: WeakLabels, scores: np.ndarray) -> bool:
    marked = labels.naive_labels > 0
    if marked.sum() < MIN_MARKS:
        return False
    weight = np.repeat(labels.weight, marked.shape[1])
    marked_weight, total_weight = top_weights(scores.ravel(), marked.ravel(), weight)
    recall = marked_weight / marked_weight[-1]
    purities = purity(marked_weight, total_weight, marked_weight[-1] / total_weight[-1]).clip(0)
    return bool((2 * purities * recall > NEARLY_PERFECT * (purities + recall)).any())


def ask_about(columns: Sequence[str], labels: WeakLabels) -> Finding:
    text = (
        f"The marked rows can be told from the others too well, by {quoted(columns)}. Was any of that filled in or "
        f"changed when the rows were marked? Then leave it out, as new rows won't have it. {if_honest(labels)}"
    )
    return Predictable(text.strip(), serious=True, columns=tuple(columns))


def if_honest(labels: WeakLabels) -> str:
    """How the user can say that the labels are complete or come from rules, if this kind of label can be."""
    settings = kind_of(labels).settings_if_complete(labels)
    if not settings:
        return ""
    complete = ", ".join(f"'{name}' to {value:g}" for name, value in settings.items())
    return f"If instead no mark is missing, set {complete}; if a rule made the marks, set 'marking' to 'rule'."
