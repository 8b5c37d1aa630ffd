"""The JSON files of saved work. In memory a row goes by its position in the table; here it goes by its id."""

from bisect import bisect_left
from collections.abc import Mapping, Sequence
from typing import Any, Literal, Self

from msgspec import field
from msgspec.structs import replace

from weakcore.checking.answers import Answer
from weakcore.runs.spec import Spec
from weakcore.storage.run_file.answers import AnswerRecord
from weakcore.storage.run_file.joins import JoinRecord
from weakcore.storage.run_file.record import Record
from weakcore.storage.run_file.spec import ReadOptionsRecord, SpecRecord

RowLabels = dict[int, tuple[str, ...]]
"""For some rows, the names that make up each one's label."""
AnswersById = dict[int, AnswerRecord]


def by_id[T](by_position: Mapping[int, T], row_ids: Sequence[int]) -> dict[int, T]:
    return {int(row_ids[position]): names for position, names in by_position.items()}


def by_position[T](by_id: Mapping[int, T], row_ids: Sequence[int]) -> dict[int, T]:
    """`row_ids` rise. Raises ValueError for an id that is not among them."""
    found = {}
    for row_id, names in by_id.items():
        position = bisect_left(row_ids, row_id)
        if position == len(row_ids) or row_ids[position] != row_id:
            raise ValueError(f"there is no row {row_id}")
        found[position] = names
    return found


def answers_by_id(answers: Mapping[int, Answer], row_ids: Sequence[int]) -> AnswersById:
    return by_id({row: AnswerRecord.of(answer) for row, answer in answers.items()}, row_ids)


def answers_by_position(stored: AnswersById, row_ids: Sequence[int]) -> dict[int, Answer]:
    return {row: answer.restore() for row, answer in by_position(stored, row_ids).items()}


class MethodRecord(Record):
    """The work done on a table with one kind of label."""

    spec: SpecRecord
    """Its `edits` are empty."""
    marks_by_row_id: RowLabels

    @classmethod
    def of(cls, spec: Spec, row_ids: Sequence[int]) -> Self:
        return cls(spec=SpecRecord.of(replace(spec, edits={})), marks_by_row_id=by_id(spec.edits, row_ids))

    def restore(self, row_ids: Sequence[int]) -> Spec:
        return replace(self.spec.restore(), edits=by_position(self.marks_by_row_id, row_ids))


class ProjectRecord(Record, kw_only=True):
    """project.json"""

    format: Literal["weakcore table"] = "weakcore table"
    version: Literal[3] = 3
    name: str
    copy: int = 1
    options: ReadOptionsRecord
    method: str | None
    methods: dict[str, MethodRecord]
    joins: dict[str, JoinRecord] = field(default_factory=dict)
    """In the order in which they are made, by the id under which the second file's cells are stored."""
    before_what_if: dict[str, SpecRecord] = field(default_factory=dict)


class NotesRecord(Record, kw_only=True):
    """runs/<id>.json"""

    format: Literal["weakcore run notes"] = "weakcore run notes"
    version: Literal[3] = 3
    id: str
    title: str
    created: float
    threshold: float | None = None
    target: float | None = None
    answers_by_row_id: AnswersById | None = None
    revision: int = 0
    sweeps: dict[str, Any] = field(default_factory=dict)
