"""Which columns, or words, the traces of the marking accuse."""

from collections import defaultdict
from itertools import chain
from typing import Literal, NamedTuple

import numpy as np

from weakcore.evaluation.checks.leaks.first_candidate import find_ordered_picks
from weakcore.evaluation.checks.leaks.ordinary_model import pure_recall
from weakcore.evaluation.checks.leaks.traces import NEARLY_ALL, PURE_RANGE, Form, Trace, find_traces, joint_recall
from weakcore.evaluation.checks.sample import Sample
from weakcore.features.dates import DateEncoder
from weakcore.labels.likelihood import WeakLabels

TELLING_SHARE = 0.3
"""Traces count once they pick this share of the marks that honest columns can't. Fewer never reach "feasible"."""
TELLING_SHARE_OF_BLANKS = 0.02
"""A cell that only marked rows have filled needs no such share, since few causes look like that."""
TELLING_SHARE_OF_WORDS = 0.6
"""Several spellings of one tag follow most of the marks between them, which honest keywords seldom do."""
CROWDING_AUC = 0.8
"""Marks that a leak missed lie anywhere among the unmarked rows, at an AUC of 0.5. A measurement's lie at its end."""
MANY_COLUMNS = 6
"""With traces in more columns than this, the labels are complete."""
FEW_COLUMNS = 3
"""A leak sits in a few columns. Where more measurements agree, the classes are simply far apart."""


class Suspect(NamedTuple):
    column: str
    form: Form | Literal["date", "order", "overlap"]
    """An "overlap" is a number that tells the marks well but not cleanly, as an honest measurement might."""
    terms: tuple[str, ...] = ()
    """The words that are accused, if it is not the whole column."""


def needed_recall(labels: WeakLabels, share: float = TELLING_SHARE) -> float:
    return labels.knowable_share + share * (1 - labels.knowable_share)


def find_suspects(sample: Sample, labels: WeakLabels) -> list[Suspect]:
    """`labels` are those of the sample's rows."""
    ordered_picks = find_ordered_picks(sample) if labels.names_candidates else []
    traces = [trace for trace in find_traces(sample) if trace.column not in ordered_picks]
    traces = _without_keywords(_without_measurements(traces, sample, labels), sample)
    accused = _accuse(traces, sample, labels)
    bookkeeping = [trace for trace in accused if _is_bookkeeping(trace, sample)]
    if len(bookkeeping) < len(accused) and _look_complete(accused, sample, labels):
        accused = bookkeeping
    suspects = [_as_suspect(of_column, sample) for of_column in _by_column(accused)]
    return suspects + [Suspect(name, "order") for name in ordered_picks]


def _look_complete(accused: list[Trace], sample: Sample, labels: WeakLabels) -> bool:
    """Whether purity is the rule in this table, and so no fault: many columns show it, or the others do together."""
    if not labels.knowable_share and len(_by_column(accused)) > MANY_COLUMNS:
        return True
    return pure_recall(sample, ~_features_of(accused, sample)) >= needed_recall(labels)


def _by_column(traces: list[Trace]) -> list[list[Trace]]:
    by_column = defaultdict(list)
    for trace in traces:
        by_column[trace.column].append(trace)
    return list(by_column.values())


def _without_measurements(traces: list[Trace], sample: Sample, labels: WeakLabels) -> list[Trace]:
    """Drop the ranges of numbers that are honest: many that agree, and those that describe a whole bag."""
    measured = {
        trace.column: trace.feature for trace in traces if trace.form == "range" and not _is_date(trace, sample)
    }
    if len(measured) > FEW_COLUMNS or len(measured) > max(1, len(sample.features.columns) / 2):
        honest = set(measured)
    else:
        honest = {name for name, feature in measured.items() if _describes_bags(sample.X[:, feature], labels.units)}
    return [trace for trace in traces if trace.column not in honest or trace.form != "range"]


def _without_keywords(traces: list[Trace], sample: Sample) -> list[Trace]:
    """Drop words that each hold few of the marks, and not most between them, as honest keywords do."""
    words = [trace for trace in traces if trace.form == "word"]
    if joint_recall(words, sample) >= TELLING_SHARE_OF_WORDS:
        return traces
    return [trace for trace in traces if trace.form != "word" or trace.recall >= TELLING_SHARE]


def _describes_bags(values: np.ndarray, unit: np.ndarray) -> bool:
    """A lot's temperature may well tell which lots fail. That it can't tell which row is a finding of its own."""
    first_row = np.unique(unit, return_index=True)[1]
    return len(first_row) < len(unit) and bool((values == values[first_row[unit]]).all())


def _accuse(traces: list[Trace], sample: Sample, labels: WeakLabels) -> list[Trace]:
    needed, telling = needed_recall(labels), traces
    if labels.knowable_share:
        # Honest columns are pure too, so the blame goes to those that tell too much by themselves, or about one class.
        alone = [of_column for of_column in _by_column(traces) if joint_recall(of_column, sample) >= needed]
        telling = list(chain(*alone)) or [trace for trace in traces if trace.recall >= NEARLY_ALL]
    if joint_recall(telling, sample) >= needed:
        return telling
    blanks = [trace for trace in traces if trace.form == "blank"]
    if joint_recall(blanks, sample) >= needed_recall(labels, TELLING_SHARE_OF_BLANKS):
        return blanks
    return [trace for trace in blanks if trace.recall >= NEARLY_ALL]


def _is_date(trace: Trace, sample: Sample) -> bool:
    return trace.column in sample.features.encoders_of(DateEncoder)


def _is_bookkeeping(trace: Trace, sample: Sample) -> bool:
    """A blank, a date or a word that follows nearly every mark is a record of it, even if the labels are complete."""
    if trace.form == "blank":
        return trace.recall >= NEARLY_ALL
    return (trace.form == "word" or _is_date(trace, sample)) and joint_recall([trace], sample) >= NEARLY_ALL


def _features_of(traces: list[Trace], sample: Sample) -> np.ndarray:
    """(d,) bool: the accused words, and every feature of the other accused columns."""
    source = sample.features.source
    is_accused = np.isin(source, [source[trace.feature] for trace in traces if trace.form != "word"])
    is_accused[[trace.feature for trace in traces]] = True
    return is_accused


def _as_suspect(traces: list[Trace], sample: Sample) -> Suspect:
    """`traces` are of one column. A blank among them explains the others."""
    forms = [trace.form for trace in sorted(traces, key=lambda trace: -trace.recall)]
    column = traces[0].column
    if "blank" in forms:
        return Suspect(column, "blank")
    if "word" in forms:
        terms = dict.fromkeys(sample.features.term_of(trace.feature) for trace in traces)
        return Suspect(column, "word", tuple(terms))
    if _is_date(traces[0], sample):
        return Suspect(column, "date")
    overlaps = all(trace.form == "range" and _overlaps(trace, sample) for trace in traces)
    return Suspect(column, "overlap" if overlaps else forms[0])


def _overlaps(trace: Trace, sample: Sample) -> bool:
    """Whether unmarked rows reach into the range, or the marks outside it crowd to one side, as along a measurement."""
    values, marked = sample.X[~trace.rows, trace.feature], sample.marked[~trace.rows, trace.output]
    if trace.purity < PURE_RANGE:
        return True
    if not marked.any():
        return False
    unmarked = np.sort(values[~marked])
    twice_the_ranks = np.searchsorted(unmarked, values[marked]) + np.searchsorted(unmarked, values[marked], "right")
    auc = twice_the_ranks.mean() / (2 * len(unmarked))
    return bool(max(auc, 1 - auc) >= CROWDING_AUC)
