"""A spot check's answers as users write them: in the app, or in a sheet that goes out and comes back."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import pandas as pd

from weakcore.checking.answers import Answer
from weakcore.errors import InputError
from weakcore.findings import GiveAway
from weakcore.runs.inputs import read_labels
from weakcore.runs.run import Answers, Run
from weakcore.tables.table import Table
from weakcore.tables.text import fold

ROW, ANSWER = "weakcore_row", "weakcore_answer"


def answer_words(run: Run, answer: Answer | None) -> list[str]:
    """The choices that spell an answer. A row without an answer has none."""
    return [] if answer is None or answer.names is None else run.kind.target.answer_words(answer.names)


def from_values(classes: Sequence[str], rows: np.ndarray, values: np.ndarray) -> Answers:
    """From (n, K) true labels."""
    names = np.array(classes, object)
    return {int(row): Answer(tuple(names[chosen])) for row, chosen in zip(rows, values, strict=True)}


def from_truth(run: Run, table: Table, rows: np.ndarray) -> Answers:
    """The run's true labels of these rows, or none if any is blank, as blanks may not be at random."""
    labels, truth = read_labels(table, run.spec)
    if truth is None or not truth.known[rows].all():
        return {}
    return from_values(labels.classes, rows, truth.values[rows])


def questions(run: Run, table: Table, rows: np.ndarray) -> pd.DataFrame:
    """The rows to judge, numbered from 1, without the labels that would sway the judge."""
    giveaways = [name for one in run.fit.evaluation.findings if isinstance(one, GiveAway) for name in one.columns]
    telling = run.model.features.left_out.keys() & giveaways
    hidden = {fold(name) for name in (*run.spec.label, *run.spec.truth, *run.spec.known, *telling, ROW, ANSWER)}
    shown = [fold(name) not in hidden for name in table.frame.columns]
    return table.as_written(rows).loc[:, shown].set_axis(rows + 1)


def answer_sheet(run: Run, table: Table, rows: np.ndarray) -> pd.DataFrame:
    """What `read_answers` reads, once it is filled in. It holds the answers so far."""
    sheet = questions(run, table, rows)
    sheet.insert(0, ANSWER, ["|".join(answer_words(run, run.answers.get(row))) for row in rows.tolist()])
    return sheet.reset_index(names=ROW)


def read_answers(run: Run, sheet: Table, sample: np.ndarray) -> Answers:
    """The sheet's filled rows, in any order. Each must be one of the `sample`."""
    target, classes = run.kind.target, run.model.classes
    numbers = sheet.cells(ROW)
    values, filled, _ = target.read_answers(sheet.cells(ANSWER), classes)
    if not filled.any():
        raise InputError(f"{ANSWER!r} is blank on every row. Fill it in, save the file and upload it again.")
    numbers, values = numbers[filled], values[filled]
    rows = pd.to_numeric(numbers, errors="coerce") - 1

    def refuse(wrong: pd.Series | np.ndarray, cause: str) -> None:
        if wrong.any():
            raise InputError(f"Row {numbers[wrong].iloc[0]} in {ROW!r} {cause}.")

    refuse(~rows.isin(sample), "is not in this run's sample. Download the sample again, and fill in that file")
    refuse(rows.duplicated(), "is answered twice. Keep one answer")
    if not target.allows_several:
        refuse(values.sum(axis=1) > 1, "has several classes. Give its one true class")
    return from_values(classes, rows.to_numpy(), values)
