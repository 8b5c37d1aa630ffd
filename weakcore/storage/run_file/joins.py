"""How a second file was joined, as stored in run files and in saved work. Neither holds any of its keys."""

from typing import Self

from weakcore.storage.run_file.record import Record
from weakcore.storage.run_file.spec import ReadOptionsRecord
from weakcore.tables.join.choices import Join


class JoinRecord(Record):
    file: str
    options: ReadOptionsRecord
    key: str
    file_key: str
    exact: bool
    appended: tuple[int, ...]

    @classmethod
    def of(cls, join: Join) -> Self:
        return cls(join.file, ReadOptionsRecord.of(join.options), join.key, join.file_key, join.exact, join.appended)

    def restore(self) -> Join:
        return Join(
            file=self.file,
            options=self.options.restore(),
            key=self.key,
            file_key=self.file_key,
            exact=self.exact,
            appended=self.appended,
        )
