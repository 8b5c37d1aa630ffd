"""What every section of the Check page works with: the run, the table's answers, and the rows that are waiting."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from pages.shared import tab_memory
from pages.shared.reviewing import OpenRun
from pages.use_sections import ranked_list
from weakcore.analysis.answers import Choices, Drawn
from weakcore.checking.design import Design, aimed_design, design
from weakcore.runs.run import Answers
from weakcore.storage.project import Project
from weakcore.storage.table_answers import Changes, TableAnswers
from weakcore.tables.table import Table

MOST_WAITING = 400
"""An answer is taken only for one of the next so many rows. Rows chosen another way would bias the estimates."""


@dataclass(frozen=True, eq=False)
class Desk:
    opened: OpenRun
    answers: TableAnswers
    n_answers: int
    """How many the table had when the whole page was last drawn."""
    aimed: bool
    """The rows are drawn from the list on the Use page."""
    design: Design

    @classmethod
    def open(cls, opened: OpenRun, project: Project, aimed: bool) -> Self:
        """The order of the rows stays as it is while answers come, so that no row changes under the user's hand."""
        answers, run = TableAnswers.for_run(project, opened.run), opened.run

        def draw() -> Design:
            if not aimed:
                return design(run.as_trained.fit, run.spec.settings.seed)
            ranking = ranked_list.ranking_of(opened)
            return aimed_design(ranking.first(ranked_list.chosen_size(ranking)).rows, run.spec.settings.seed)

        depends_on = (opened.notes.id, aimed and ranked_list.choices())
        drawn = tab_memory.memory().remember("rows to check", depends_on, draw)
        return cls(opened, answers, len(answers.read()), aimed, drawn)

    @property
    def table(self) -> Table:
        return self.answers.project.table_as_trained(self.opened.run.source.options)

    @property
    def choices(self) -> Choices:
        return Choices.of(self.opened.run)

    def waiting(self, n: int, answers: Answers) -> Drawn:
        """The next `n` rows that have no true label."""
        known = self.opened.run.known
        return self.design.next_rows(n, np.r_[list(answers), [] if known is None else known.rows]).by_row

    def answerable(self) -> Drawn:
        """The rows whose answer can be given or changed now."""
        answers = self.answers.read()
        return {row: answer.density for row, answer in answers.items()} | dict(self.waiting(MOST_WAITING, answers))

    def save(self, changes: Changes) -> None:
        self.answers.change(changes, self.opened.notes.id)

    def save_words(self, words: dict[int, list[str]]) -> None:
        """No words take a row's answer back."""
        drawn = self.answerable()
        self.save({row: self.choices.read(said, drawn.get(row)) if said else None for row, said in words.items()})
