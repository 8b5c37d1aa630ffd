"""One uploaded table and the work done on it.

Nothing here imports pandas until a table is read, so that the app's first page opens quickly.
"""

import threading
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple, cast

import msgspec
from msgspec.structs import replace
lazy import numpy as np

from weakcore.errors import InputError, OutOfDate, explain_os_error
from weakcore.runs.spec import Spec
from weakcore.storage.files import write_atomically
from weakcore.storage.memory import Memory
from weakcore.storage.run_file.joins import JoinRecord
from weakcore.storage.run_file.spec import ReadOptionsRecord, SpecRecord
from weakcore.storage.run_store import RunStore
from weakcore.storage.saved_work.cells import cells_path, joined_path, load_cells, load_row_ids, save_cells
from weakcore.storage.saved_work.migrations import migrate_project
from weakcore.storage.saved_work.records import MethodRecord, ProjectRecord
from weakcore.tables.join.choices import Join
from weakcore.tables.options import ReadOptions
lazy from weakcore.tables.join.match import Match
lazy from weakcore.tables.join.second_file import type_second_file
lazy from weakcore.tables.reading import Cells, read_cells, table_from_cells
lazy from weakcore.tables.table import Table

UNDO_STEPS = 50
TABLE_DELETED = "its table has been deleted"


class Saved(msgspec.Struct, frozen=True, kw_only=True):
    """What the user has chosen for a table."""

    name: str
    copy: int = 1
    """Counts the visitor's tables of this name."""
    options: ReadOptions = msgspec.field(default_factory=ReadOptions)
    method: str | None = None
    specs: dict[str, Spec] = {}
    """One for each method tried, so that trying another loses no marks."""
    joins: dict[str, Join] = {}
    """The second files, in order, by the id under which their cells are stored."""
    before_what_if: dict[str, Spec] = {}
    """For each method, its spec without marks as "What if" was last switched on."""

    @property
    def title(self) -> str:
        """The name, in a form that no other table of the visitor has."""
        return self.name if self.copy == 1 else f"{self.name} ({self.copy})"

    @property
    def has_marks(self) -> bool:
        return any(spec.edits for spec in self.specs.values())

    def encode(self, row_ids: Sequence[int]) -> bytes:
        """`row_ids` are those of the file's own rows."""
        row_ids = _with_appended(row_ids, self.joins)
        joins = {file_id: JoinRecord.of(join) for file_id, join in self.joins.items()}
        methods = {method: MethodRecord.of(spec, row_ids) for method, spec in self.specs.items()}
        options = ReadOptionsRecord.of(self.options)
        record = ProjectRecord(
            name=self.name,
            copy=self.copy,
            options=options,
            method=self.method,
            methods=methods,
            joins=joins,
            before_what_if={method: SpecRecord.of(spec) for method, spec in self.before_what_if.items()},
        )
        return msgspec.json.encode(record)


def _with_appended(row_ids: Sequence[int], joins: dict[str, Join]) -> Sequence[int]:
    appended = [row_id for place, join in enumerate(joins.values()) for row_id in join.appended_ids(place)]
    if not appended:
        return row_ids
    return cast("Sequence[int]", np.r_[row_ids, appended])


class Target(NamedTuple):
    """What a page showed when it was drawn, and so what a change made on that page is meant for."""

    project_id: str
    options: ReadOptions
    method: str | None
    """None if any will do."""
    joins: tuple[str, ...] = ()


class Project(Memory):
    """Every change is on disk before its call returns. A visitor's tabs and jobs share one of these for a table."""

    def __init__(self, folder: Path) -> None:
        super().__init__()
        self.folder, self.id = folder, folder.name
        self.source, self.record = folder / "source", folder / "project.json"
        self.answers_path = folder / "answers.json"
        self.lock = threading.RLock()
        self.revision = 0
        self._history: deque[Saved] = deque(maxlen=UNDO_STEPS)
        self.saved = self._load()
        self.runs = RunStore(
            folder / "runs", lambda: _with_appended(self._row_ids(self.saved.options), self.saved.joins)
        )

    @property
    def has_results(self) -> bool:
        """Runs or answers, which rest on the rows as they are read now."""
        return self.answers_path.exists() or bool(self.runs.all())

    @property
    def spec(self) -> Spec | None:
        """None until a kind of label is chosen."""
        return self.saved.specs.get(self.saved.method or "")

    @property
    def table(self) -> Table:
        """Read on first use. Raises InputError, or Ambiguous, if the file can't be read with the saved options."""
        options = self.saved.options
        return self.remember("table", options, lambda: self._typed(options))

    def table_as_trained(self, options: ReadOptions) -> Table:
        """The same rows, typed as a run's `source.options` say. The user may have set other types since."""
        about_values = {name: getattr(options, name) for name in ReadOptions.ABOUT_VALUES}
        if replace(self.table.options, **about_values) == self.table.options:
            return self.table
        as_trained = replace(self.saved.options, **about_values)
        return self.remember("table as trained", as_trained, lambda: self._typed(as_trained))

    def cells(self, options: ReadOptions) -> Cells:
        """The file is split into rows and cells once for each way of reading it. After that they come from disk."""
        path = cells_path(self.folder, options)
        if path.exists():
            return load_cells(path, options)
        cells = read_cells(self.source, options)
        save_cells(path, cells)
        return cells

    def joined_cells(self, file_id: str) -> Cells:
        return load_cells(joined_path(self.folder, file_id), self.saved.joins[file_id].options)

    def forget(self) -> None:
        """Give back the memory of everything that can be read or computed again."""
        super().forget()
        self.runs.forget()

    @property
    def target(self) -> Target:
        saved = self.saved
        return Target(self.id, saved.options, saved.method, tuple(saved.joins))

    def check(self, target: Target) -> None:
        """Raise OutOfDate unless this project is still what a page showed."""
        now = self.target
        if now.project_id != target.project_id or not self.record.exists():
            raise OutOfDate(TABLE_DELETED)
        if now.options != target.options:
            raise OutOfDate("its table is now read in another way")
        if now.joins != target.joins:
            raise OutOfDate("a second file has been joined to its table, or taken away")
        if target.method not in (None, now.method):
            raise OutOfDate("another kind of label has been chosen for its table")

    @contextmanager
    def changing(self, target: Target) -> Iterator[None]:
        """Check the target, and keep other tabs out until the changes that are meant for it have been made."""
        with self.lock:
            self.check(target)
            yield

    def set_spec(self, spec: Spec) -> None:
        before, old_spec = self.saved, self.spec
        if spec == old_spec:
            return
        self.save(replace(before, method=spec.method, specs=before.specs | {spec.method: spec}))
        labels_changed = old_spec is not None and replace(spec, settings=old_spec.settings) != old_spec
        if labels_changed:
            self._history.append(before)

    @property
    def can_undo(self) -> bool:
        return bool(self._history)

    def undo(self) -> None:
        """Take back the last change to the labels. Training settings stay as they are."""
        if self._history:
            past, now = self._history[-1], self.saved
            specs = {name: replace(spec, settings=now.specs[name].settings) for name, spec in past.specs.items()}
            self.save(replace(now, method=past.method, specs=now.specs | specs))
            self._history.pop()

    def save(self, saved: Saved) -> None:
        """The marks in `saved` count the rows that its own options give."""
        write_atomically(self.record, saved.encode(self._row_ids(saved.options) if saved.has_marks else ()))
        old_options, old_joins, self.saved = self.saved.options, self.saved.joins, saved
        self.revision += 1
        if saved.options != old_options or saved.joins != old_joins:
            self.forget()
        if saved.joins != old_joins:
            self._history.clear()  # it may name columns and rows that are gone
        if (old_cells := cells_path(self.folder, old_options)) != cells_path(self.folder, saved.options):
            self._history.clear()  # its marks count the old rows
            old_cells.unlink(missing_ok=True)

    def _typed(self, options: ReadOptions) -> Table:
        table = table_from_cells(self.saved.name, self.cells(options))
        for file_id, join in self.saved.joins.items():
            table = Match(table, type_second_file(table, join.file, self.joined_cells(file_id)), join).joined
        return table

    def _row_ids(self, options: ReadOptions) -> Sequence[int]:
        path = cells_path(self.folder, options)
        if not path.exists():
            self.cells(options)
        return self.remember("row ids", path, lambda: load_row_ids(path))

    def _load(self) -> Saved:
        try:
            document = msgspec.json.decode(self.record.read_bytes(), type=dict)
            if document.get("version") in (1, 2):
                record = migrate_project(self.folder, document)
            else:
                record = msgspec.convert(document, ProjectRecord, str_keys=True)
            options = record.options.restore()
            has_marks = any(work.marks_by_row_id for work in record.methods.values())
            joins = {file_id: join.restore() for file_id, join in record.joins.items()}
            row_ids = _with_appended(self._row_ids(options), joins) if has_marks else ()
            specs = {method: work.restore(row_ids) for method, work in record.methods.items()}
            before_what_if = {method: spec.restore() for method, spec in record.before_what_if.items()}
        except OSError as error:
            raise InputError(f"The saved table {self.id} could not be opened. {explain_os_error(error)}") from error
        except Exception as error:  # whatever is wrong with the folder, the visitor's other tables must still open
            raise InputError(
                f"The saved table {self.id} is damaged, or comes from a newer Weakcore ({error}). It was left as it is."
            ) from error
        return Saved(
            name=record.name,
            copy=record.copy,
            options=options,
            method=record.method,
            specs=specs,
            joins=joins,
            before_what_if=before_what_if,
        )
