"""Before training: leave out what gives the weak label away, and say so."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np
import pandas as pd

from weakcore.evaluation.checks.leaks.predictable import ask_about, if_honest
from weakcore.evaluation.checks.leaks.suspects import Suspect, find_suspects
from weakcore.evaluation.checks.leaks.traces import find_traces
from weakcore.evaluation.checks.sample import Sample
from weakcore.features.encoding import Features
from weakcore.features.text import TextEncoder
from weakcore.findings import Finding, GiveAway
from weakcore.labels.likelihood import WeakLabels
from weakcore.splits.splitter import Splitter
from weakcore.tables.text import quoted

CONFIRMING_ROWS = 200_000
"""Encoding a few columns of more rows would take seconds."""
HIDDEN_POSITIVES = 50
"""A suspect is confirmed on so many rows that, were half the positives unmarked, this many of those would be in."""

HOW = {
    "blank": "whether it is filled singles out the marked rows",
    "value": "some of its values are found on hardly any but marked rows",
    "range": "some of its values are found on hardly any but marked rows",
    "date": "some of its dates are found on hardly any but marked rows, as if marking had changed them",
    "word": "hardly any but marked rows do that",
    "order": "it names one of each row's candidates by a fixed order, as the true class would not",
}


class Cleared(NamedTuple):
    features: Features
    findings: list[Finding]


def leave_out_giveaways(
    suspects: list[Suspect], features: Features, labels: WeakLabels, keep: Collection[str]
) -> Cleared:
    """A suspect stays if it is in `keep`, may well be honest, or is all that there is. The finding is then serious."""
    cleared = features
    in_doubt = [suspect.column for suspect in suspects if suspect.form == "overlap"]
    findings = [ask_about(in_doubt, labels)] if in_doubt else []
    for suspect in (suspect for suspect in suspects if suspect.column not in in_doubt):
        name, why = suspect.column, _why(suspect)
        if name in keep:
            text = f"{name!r} was put back, so the scores may be far too kind. {why} {if_honest(labels)}"
            findings.append(GiveAway(text.strip(), serious=True, columns=(name,)))
        elif suspect.terms:
            cleared = cleared.without_terms(name, suspect.terms)
            findings.append(GiveAway(f"Some words of {name!r} were left out. {why}", columns=(name,)))
        else:
            reason = f"{why} {if_honest(labels) if suspect.form in ('value', 'range') else ''}".strip()
            cleared = cleared.without({name: reason})
            findings.append(GiveAway(f"{name!r} was left out. {reason}", columns=(name,)))
    if not len(cleared.roles):
        return Cleared(features, [ask_about([suspect.column for suspect in suspects], labels)])
    return Cleared(cleared, findings)


def _why(suspect: Suspect) -> str:
    subject = f"Its use of {quoted(suspect.terms)} gives" if suspect.terms else "It gives"
    return f"{subject} the weak label away: {HOW[suspect.form]}."


def find_giveaways(
    features: Features, X: np.ndarray, labels: WeakLabels, groups: np.ndarray, rng: np.random.Generator
) -> list[Suspect]:
    sample, sampled_labels = Sample.draw(features, X, labels, groups, rng)
    return find_suspects(sample, sampled_labels)


def confirmed(
    suspects: list[Suspect], features: Features, frame: pd.DataFrame, labels: WeakLabels, rng: np.random.Generator
) -> list[Suspect]:
    """The suspects that leave a trace in a larger sample of the whole table too.

    With few marks in a long table, a small sample may miss every hidden positive, and an honest column looks pure.
    """
    n_rows = min(HIDDEN_POSITIVES * labels.n_rows // labels.is_marked.sum(), CONFIRMING_ROWS)
    if not suspects or n_rows <= Sample.MIN_ROWS or labels.n_rows <= Sample.MIN_ROWS:
        return suspects
    rows, weight = Splitter.subsample(labels, n_rows, rng)
    accused = _only(suspects, features)
    sample = Sample(accused, accused.transform(frame.iloc[rows]), labels.naive_labels[rows] > 0, weight, rows)
    still = {trace.column for trace in find_traces(sample)}
    return [suspect for suspect in suspects if suspect.column in still]


def _only(suspects: list[Suspect], features: Features) -> Features:
    """The features of just these columns and words."""
    terms = {suspect.column: suspect.terms for suspect in suspects}
    features = features.without({name: "" for name in features.columns if name not in terms})
    for column, encoder in features.encoders_of(TextEncoder).items():
        features = features.without_terms(column, set(encoder.terms) - set(terms[column]))
    return features
