"""A spot check's answers as users write them, and as they are saved: for each row, the names of its true label."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np
import pandas as pd

from weakcore.errors import InputError
from weakcore.evaluation.checks.giveaways import GIVES_AWAY
from weakcore.labels.base import WeakLabels
from weakcore.runs.inputs import read_labels
from weakcore.runs.run import Run
from weakcore.tables.cells import read_flags
from weakcore.tables.options import Ambiguous
from weakcore.tables.sets import read_sets
from weakcore.tables.table import Table
from weakcore.tables.text import fold, quoted

Answers = dict[int, tuple[str, ...]]
ROW, ANSWER = "weakcore_row", "weakcore_answer"
YES, NO, NONE = "yes", "no", "(none of these)"


def choices(labels: WeakLabels) -> list[str]:
    return [YES, NO] if labels.yes_no else [*labels.classes, NONE]


def takes_several(labels: WeakLabels) -> bool:
    return bool(labels.decide(np.ones((1, labels.width))).sum() > 1)


def to_words(labels: WeakLabels, names: tuple[str, ...] | None) -> list[str]:
    """The `choices` that spell an answer. A row without an answer has none."""
    if names is None:
        return []
    return [YES if names else NO] if labels.yes_no else list(names) or [NONE]


def to_names(labels: WeakLabels, words: list[str]) -> tuple[str, ...]:
    return labels.classes * (YES in words) if labels.yes_no else tuple(name for name in labels.classes if name in words)


def to_values(labels: WeakLabels, answers: Mapping[int, tuple[str, ...]]) -> tuple[np.ndarray, np.ndarray]:
    """The answered rows, and their n x K true labels."""
    rows = sorted(answers)
    return np.array(rows, int), np.array([np.isin(labels.classes, answers[row]) for row in rows], bool)


def from_values(labels: WeakLabels, rows: np.ndarray, values: np.ndarray) -> Answers:
    names = np.array(labels.classes, object)
    return {int(row): tuple(names[chosen]) for row, chosen in zip(rows, values, strict=True)}


def from_truth(run: Run, table: Table, rows: np.ndarray) -> Answers:
    """The run's true labels of these rows, or none if any is blank, as blanks may not be at random."""
    labels, truth = read_labels(table, run.spec)
    if truth is None or not truth.known[rows].all():
        return {}
    return from_values(labels, rows, truth.values[rows])


def questions(run: Run, table: Table, rows: np.ndarray) -> pd.DataFrame:
    """The rows to judge, numbered from 1, without the labels that would sway the judge."""
    telling = [name for name, why in run.model.features.left_out.items() if why == GIVES_AWAY]
    hidden = {fold(name) for name in (*run.spec.label, *run.spec.truth, *telling, ROW, ANSWER)}
    shown = [fold(name) not in hidden for name in table.written.columns]
    return table.written.iloc[rows].loc[:, shown].set_axis(rows + 1)


def answer_sheet(run: Run, table: Table, rows: np.ndarray, answers: Answers) -> pd.DataFrame:
    """What `read_answers` reads, once it is filled in."""
    sheet = questions(run, table, rows)
    sheet.insert(0, ANSWER, ["|".join(to_words(run.fit.labels, answers.get(row))) for row in rows.tolist()])
    return sheet.reset_index(names=ROW)


def read_answers(labels: WeakLabels, sheet: Table, sample: np.ndarray) -> Answers:
    """The sheet's filled rows, in any order. Each must be one of the `sample`."""
    numbers, cells = sheet.cells(ROW), sheet.cells(ANSWER)
    if labels.yes_no:
        # Read beside a yes and a no, a word such as "maybe" is refused, and never taken for either.
        try:
            flags = read_flags(pd.concat([cells, pd.Series([YES, NO])]))[:-2]
        except Ambiguous:
            raise InputError(f"{ANSWER!r} holds {quoted(cells.dropna().unique())}. Write yes or no.") from None
        values, filled = flags[:, None] == 1, flags >= 0
    else:
        found, names = read_sets(cells, choices(labels))
        if unknown := [name for name in names if name not in choices(labels)]:
            raise InputError(f"{ANSWER!r} holds {quoted(unknown)}. Write {quoted(choices(labels), 12)}.")
        values = found @ (np.array(names, object)[:, None] == np.array(labels.classes, object))
        filled = np.asarray(found.any(1))
    if not filled.any():
        raise InputError(f"{ANSWER!r} is blank on every row. Fill it in, save the file and upload it again.")
    rows = pd.to_numeric(numbers[filled], errors="coerce") - 1
    for wrong, cause in (
        (~rows.isin(sample), "is not in this run's sample. Download the sample again, and fill in that file"),
        (rows.duplicated(), "is answered twice. Keep one answer"),
        ((values[filled].sum(1) > 1) & (not takes_several(labels)), "has several classes. Give its one true class"),
    ):
        if wrong.any():
            raise InputError(f"Row {numbers[filled][wrong].iloc[0]} in {ROW!r} {cause}.")
    return from_values(labels, rows.to_numpy(), values[filled])
