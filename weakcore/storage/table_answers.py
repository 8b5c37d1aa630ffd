"""The answers that the user has given for a table's rows. They outlive its runs, and count for later ones.

Each run also keeps the answers that it rests on, so that checking rows for one run never changes another's verdict.
"""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Literal, NamedTuple, Self

import msgspec

from weakcore.checking.answers import Answer
from weakcore.errors import InputError
from weakcore.runs.run import Answers, Run
from weakcore.runs.spec import Spec
from weakcore.storage.files import write_atomically
from weakcore.storage.project import Project
from weakcore.storage.run_file.record import Record
from weakcore.storage.saved_work.records import AnswersById, answers_by_id, answers_by_position

Changes = Mapping[int, Answer | None]
"""By row position. None takes an answer back."""


class Question(Record):
    """What was asked of each row. A yes to "is it fraud?" must not teach a model of who will leave."""

    columns: tuple[str, ...]
    positive: tuple[str, ...]
    classes: tuple[str, ...]

    @classmethod
    def of(cls, spec: Spec, classes: Sequence[str]) -> Self:
        return cls(spec.label if spec.weaken is None else spec.truth, spec.positive, tuple(classes))

    def is_same_as(self, other: Question) -> bool:
        """One column in common is enough, so that a source of votes can be added or dropped."""
        same_columns = self.columns == other.columns or not set(self.columns).isdisjoint(other.columns)
        return same_columns and set(self.positive) == set(other.positive) and set(self.classes) == set(other.classes)


class QuestionRecord(Record):
    question: Question
    answers_by_row_id: AnswersById
    """In the order in which they were given."""


class AnswersRecord(Record, kw_only=True):
    """answers.json"""

    format: Literal["weakcore answers"] = "weakcore answers"
    version: Literal[3] = 3
    questions: list[QuestionRecord]

    def find(self, question: Question) -> QuestionRecord:
        """A new question is added, with no answers."""
        for asked in self.questions:
            if asked.question.is_same_as(question):
                return asked
        self.questions.append(QuestionRecord(question, {}))
        return self.questions[-1]


class TableAnswers(NamedTuple):
    """Those to one question."""

    project: Project
    question: Question

    @classmethod
    def for_run(cls, project: Project, run: Run) -> Self:
        return cls(project, Question.of(run.spec, run.model.classes))

    def read(self) -> Answers:
        stored = _load(self.project).find(self.question).answers_by_row_id
        return answers_by_position(stored, self.project.runs.row_ids())

    def change(self, changes: Changes, run_id: str) -> None:
        """Save the changes, and let this run rest on all the answers. Raises OutOfDate if it has been deleted."""
        project, row_ids = self.project, self.project.runs.row_ids()
        with project.lock:
            project.runs.notes(run_id)  # nothing is saved from a page that is out of date
            record = _load(project)
            asked = record.find(self.question)
            changed = {**answers_by_position(asked.answers_by_row_id, row_ids), **changes}
            answers = {row: answer for row, answer in changed.items() if answer is not None}
            asked.answers_by_row_id = answers_by_id(answers, row_ids)
            write_atomically(project.answers_path, msgspec.json.encode(record))
            project.runs.annotate(run_id, answers=answers)


def _load(project: Project) -> AnswersRecord:
    try:
        return msgspec.json.decode(project.answers_path.read_bytes(), type=AnswersRecord)
    except FileNotFoundError:
        return _gathered_from_runs(project)
    except ValueError as error:
        raise InputError(
            f"This table's answers are damaged, or come from a newer Weakcore ({error}). They were left as they are."
        ) from error


def _gathered_from_runs(project: Project) -> AnswersRecord:
    """Versions 1 and 2 kept answers only with a run. Where two runs differ on a row, the newer one counts."""
    record = AnswersRecord(questions=[])
    for notes in reversed(project.runs.all()):
        if notes.answers:
            with suppress(InputError):  # without its run, nothing says what was asked
                run = project.runs.load(notes.id)
                asked = record.find(Question.of(run.spec, run.model.classes))
                asked.answers_by_row_id |= answers_by_id(notes.answers, project.runs.row_ids())
    return record
