"""How a second file is joined. Imports no pandas, so that the command line and the app start quickly."""

from collections.abc import Iterator

from msgspec import Struct, field

from weakcore.tables.options import ReadOptions

IDS_A_FILE = 10**9
"""Row r of the k-th joined file, counted from 1, is appended under the id k · IDS_A_FILE + r. No file is that long."""


class Join(Struct, frozen=True, kw_only=True):
    """With the two files, all that is needed to make the same table again."""

    file: str
    options: ReadOptions = field(default_factory=ReadOptions)
    """How that file is read."""
    key: str
    file_key: str
    exact: bool = False
    """Keys that differ in case, padding or leading zeros don't match."""
    appended: tuple[int, ...] = ()
    """The ids, in the file, of its rows that become rows of the table."""

    def appended_ids(self, place: int) -> list[int]:
        """Those rows' ids in the table, if `place` files were joined before this one."""
        return [(place + 1) * IDS_A_FILE + row_id for row_id in self.appended]

    def as_arguments(self) -> Iterator[tuple[str, object]]:
        """The name and value of each command-line option that gives this join. True is an option without a value."""
        yield "join", self.file
        yield "key", self.key
        yield "file_key", None if self.file_key == self.key else self.file_key
        yield "exact_keys", self.exact or None
        yield "append", bool(self.appended) or None
        yield from (
            ("file_option", f"{name}={value}") for name, value in self.options.as_arguments() if value is not None
        )


class Joined(Struct, frozen=True):
    """A join, and what it did to a table."""

    join: Join
    columns: tuple[str, ...]
    """Those that it added. The first says "yes" on the rows that are in the file."""
    giveaways: dict[str, str] = {}
    """The table's columns that tell the appended rows from the others, and how."""

    def describe(self) -> list[str]:
        added = ", ".join(f"'{name}'" for name in self.columns)
        left_out = [f"'{name}' is not learned from. {why}" for name, why in self.giveaways.items()]
        return [f"Added, as labels and not as features: {added}.", *left_out]
