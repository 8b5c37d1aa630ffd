"""One row's answer, as a run file and saved work both store it."""

from typing import Self

from weakcore.checking.answers import Answer
from weakcore.storage.run_file.record import Record


class AnswerRecord(Record):
    names: tuple[str, ...] | None
    density: float | None = None

    @classmethod
    def of(cls, answer: Answer) -> Self:
        return cls(answer.names, answer.density)

    def restore(self) -> Answer:
        return Answer(self.names, self.density)
