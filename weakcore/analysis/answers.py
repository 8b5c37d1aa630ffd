"""Answers as users give them: on the Check page, or in a sheet that goes out and comes back."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from weakcore.checking.answers import Answer
from weakcore.errors import InputError
from weakcore.findings import GiveAway
from weakcore.labels.targets import Target
from weakcore.runs.inputs import read_labels
from weakcore.runs.run import Answers, Run
from weakcore.runs.spec import Spec
from weakcore.tables.export import frame_to_csv
from weakcore.tables.names import TRUTH_NAME
from weakcore.tables.reading import read_table
from weakcore.tables.table import Table
from weakcore.tables.text import name_key

ROW, ANSWER, DENSITY = "weakcore_row", "weakcore_answer", "weakcore_density"
CANT_TELL = "can't tell"
CANT_TELL_SPELLINGS = (CANT_TELL, "can\N{RIGHT SINGLE QUOTATION MARK}t tell", "cant tell", "?")
SHEET_ROWS = 100
"""The rows that a sheet asks about: about a quarter of an hour's work."""

Drawn = Mapping[int, float | None]
"""Rows to ask about, in order, each with its `Answer.density`."""


class Choices(NamedTuple):
    """The words in which answers are given."""

    target: Target
    classes: tuple[str, ...]

    @classmethod
    def of(cls, run: Run) -> Self:
        return cls(run.kind.target, run.model.classes)

    @property
    def labels(self) -> list[str]:
        """All but `CANT_TELL`."""
        return self.target.answer_choices(self.classes)

    def spell(self, answer: Answer | None) -> list[str]:
        """A row without an answer has no words."""
        if answer is None:
            return []
        return [CANT_TELL] if answer.names is None else self.target.answer_words(answer.names)

    def read(self, words: Sequence[str], density: float | None) -> Answer:
        is_unsure = CANT_TELL in words and CANT_TELL not in self.classes
        return Answer(None if is_unsure else self.target.answer_names(words, self.classes), density)


def from_values(classes: Sequence[str], rows: np.ndarray, values: np.ndarray, drawn: Drawn | None = None) -> Answers:
    """From (n, K) true labels."""
    names, drawn = np.array(classes, object), drawn or {}
    return {
        row: Answer(tuple(names[chosen]), drawn.get(row)) for row, chosen in zip(rows.tolist(), values, strict=True)
    }


def from_truth(run: Run, table: Table, drawn: Drawn) -> Answers:
    """The run's true labels of these rows, or none if any is blank, as blanks may not be at random."""
    rows, (labels, truth) = np.array(list(drawn), int), read_labels(table, run.spec)
    if truth is None or not truth.known[rows].all():
        return {}
    return from_values(labels.classes, rows, truth.values[rows], drawn)


def sways(run: Run, table: Table) -> np.ndarray:
    """For each column, whether it would sway whoever answers: it holds labels, or gives them away."""
    giveaways = [name for one in run.fit.evaluation.findings if isinstance(one, GiveAway) for name in one.columns]
    telling = run.model.features.left_out.keys() & giveaways
    by_joins = run.source.left_out.keys() - set(table.label_keys(run.spec.label))  # a key says whose row it is
    unlearned = table.frame.columns.difference([*run.model.features.columns])  # a feature may be "actual_weight"
    labels = (*run.spec.label, *run.spec.truth, *run.spec.known, *filter(TRUTH_NAME.search, unlearned))
    hidden = {name_key(name) for name in (*labels, *telling, *by_joins, ROW, ANSWER, DENSITY)}
    return np.array([name_key(name) in hidden for name in table.frame.columns])


def questions(run: Run, table: Table, rows: np.ndarray) -> pd.DataFrame:
    """The rows to judge, numbered from 1, without the columns that would sway the judge."""
    return table.as_written(rows).loc[:, ~sways(run, table)].set_axis(rows + 1)


def answer_sheet(run: Run, table: Table | None, waiting: Drawn) -> pd.DataFrame:
    """What `read_answers` reads: the answers so far, and then the `waiting` rows. Without a table, no row's cells."""
    drawn = {row: answer.density for row, answer in run.answers.items()} | dict(waiting)
    rows, choices = np.array(list(drawn), int), Choices.of(run)
    sheet = pd.DataFrame(index=rows + 1) if table is None else questions(run, table, rows)
    sheet.insert(0, ANSWER, ["|".join(choices.spell(run.answers.get(row))) for row in drawn])
    sheet[DENSITY] = np.array(list(drawn.values()), float)
    return sheet.reset_index(names=ROW)


def write_answers(run: Run) -> bytes:
    """The file that `weakcore train --answers` takes."""
    return frame_to_csv(answer_sheet(run, None, {}))


def read_answers(choices: Choices, sheet: Table, n_rows: int, drawn: Drawn | None = None) -> Answers:
    """The sheet's filled rows, in any order. If the rows that were `drawn` are at hand, each must be one of them."""
    cells = sheet.cells(ANSWER)
    is_unsure = (cells.str.lower().isin(CANT_TELL_SPELLINGS) & ~cells.isin(choices.classes)).to_numpy(bool)
    values, filled, _ = choices.target.read_answers(cells.mask(is_unsure), choices.classes)
    filled = filled | is_unsure
    if not filled.any():
        raise InputError(f"{ANSWER!r} is blank on every row. Fill it in, save the file and give it again.")
    numbers, values = sheet.cells(ROW)[filled], values[filled]
    rows = pd.to_numeric(numbers, errors="coerce") - 1

    def refuse(wrong: pd.Series | np.ndarray, cause: str) -> None:
        if wrong.any():
            raise InputError(f"Row {numbers[wrong].iloc[0]} in {ROW!r} {cause}.")

    refuse(~rows.isin(np.arange(n_rows)), f"is not in the table, whose rows go from 1 to {n_rows:,}")
    refuse(rows.duplicated(), "is answered twice. Keep one answer")
    if not choices.target.allows_several:
        refuse(values.sum(axis=1) > 1, "has several classes. Give its one true class")
    positions = rows.to_numpy(int)
    if drawn is None:
        drawn = dict(zip(positions.tolist(), _densities(sheet)[filled], strict=True))
    refuse(~rows.isin(list(drawn)), "is not among the rows to check. Download them again, and fill in that file")
    unsure = {row: Answer(None, drawn[row]) for row in positions[is_unsure[filled]].tolist()}
    return from_values(choices.classes, positions, values, drawn) | unsure


def read_answers_file(path: Path, table: Table, spec: Spec) -> Answers:
    """A filled sheet, for a run that is yet to be trained."""
    labels = read_labels(table, spec).labels
    try:
        sheet = read_table(path, matters=lambda column: False)
        return read_answers(Choices(labels.target, labels.classes), sheet, labels.n_rows)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def _densities(sheet: Table) -> np.ndarray:
    """(rows,) each a positive float, or None where the sheet has none."""
    density = np.full(len(sheet.frame), np.nan)
    if DENSITY in sheet.frame:
        density = pd.to_numeric(sheet.frame[DENSITY], errors="coerce").to_numpy(float, na_value=np.nan)
    return np.where(np.isfinite(density) & (density > 0), density.astype(object), np.array(None))
