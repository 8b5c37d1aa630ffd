"""The file that a run was trained on, as stored."""

from typing import Self

from msgspec import field

from weakcore.runs.run import Source
from weakcore.storage.run_file.joins import JoinRecord
from weakcore.storage.run_file.record import Record
from weakcore.storage.run_file.spec import ReadOptionsRecord


class SourceRecord(Record):
    name: str
    options: ReadOptionsRecord
    notes: tuple[str, ...]
    scales: dict[str, str] = field(default_factory=dict)
    joins: tuple[JoinRecord, ...] = ()
    left_out: dict[str, str] = field(default_factory=dict)

    @classmethod
    def of(cls, source: Source) -> Self:
        return cls(
            name=source.name,
            options=ReadOptionsRecord.of(source.options),
            notes=source.notes,
            scales=source.scales,
            joins=tuple(map(JoinRecord.of, source.joins)),
            left_out=source.left_out,
        )

    def restore(self) -> Source:
        return Source(
            name=self.name,
            options=self.options.restore(),
            notes=self.notes,
            scales=self.scales,
            joins=tuple(join.restore() for join in self.joins),
            left_out=self.left_out,
        )
