"""A visitor's saved work: each table that they opened, with its marks, settings and runs.

Nothing here imports pandas until a table is read, so that the app's first page opens quickly.
"""

from __future__ import annotations

import hashlib
import os
import shutil
import threading
import time
from collections import deque
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Literal, TypeVar
from weakref import WeakValueDictionary

import msgspec
from msgspec.structs import replace
from platformdirs import user_data_path

from weakcore.errors import InputError
from weakcore.runs.spec import Spec
from weakcore.storage.shelf import RunShelf, new_id, write_atomically
from weakcore.tables.options import ReadOptions

if TYPE_CHECKING:
    from weakcore.tables.table import Table

T = TypeVar("T")
UNDO_STEPS = 50


def data_home() -> Path:
    return Path(os.environ.get("WEAKCORE_HOME") or user_data_path("weakcore", appauthor=False))


class Saved(msgspec.Struct, frozen=True, kw_only=True):
    """The contents of project.json."""

    version: Literal[1, 2] = 2
    name: str
    options: ReadOptions = msgspec.field(default_factory=ReadOptions)
    method: str | None = None
    specs: dict[str, Spec] = {}
    """One for each method tried, so that trying another loses no marks."""


class Memory:
    """The latest value of each of a few slow computations."""

    def __init__(self) -> None:
        self._memory: dict[str, tuple[object, Any]] = {}
        self._computing = threading.RLock()

    def remember(self, name: str, depends_on: object, compute: Callable[[], T]) -> T:
        """`compute()`, kept under `name` until `depends_on` differs."""
        with self._computing:
            memory = self._memory
            if name not in memory or memory[name][0] != depends_on:
                memory.pop(name, None)
                memory[name] = depends_on, compute()
            return memory[name][1]


class Project(Memory):
    """One uploaded file and the work done on it. Every change is on disk before its call returns."""

    def __init__(self, folder: Path) -> None:
        super().__init__()
        self.folder, self.id = folder, folder.name
        self.source, self.record = folder / "source", folder / "project.json"
        self.runs = RunShelf(folder / "runs")
        try:
            self.saved = msgspec.json.decode(self.record.read_bytes(), type=Saved)
        except (OSError, msgspec.DecodeError) as error:
            raise InputError(
                f"The saved table {self.id} is damaged, or comes from a newer Weakcore ({error}). It was left as it is."
            ) from None
        if self.saved.version == 1:
            self.saved = replace(self.saved, version=2, options=self.saved.options.as_version_1())
        self.revision = 0
        self._history: deque[Saved] = deque(maxlen=UNDO_STEPS)

    @property
    def spec(self) -> Spec | None:
        """None until a kind of label is chosen."""
        return self.saved.specs.get(self.saved.method or "")

    @property
    def table(self) -> Table:
        """Read on first use. Raises InputError, or Ambiguous, if the file can't be read with the saved options."""
        return self.remember("table", self.saved.options, lambda: self.read(self.saved.options))

    def read(self, options: ReadOptions) -> Table:
        from weakcore.tables.reading import read_table

        return read_table(self.source, self.saved.name, options)

    def forget(self) -> None:
        """Give back the memory of everything that can be read or computed again."""
        self._memory = {}
        self.runs.load.cache_clear()

    def set_spec(self, spec: Spec) -> None:
        if spec != (old := self.spec):
            before = self.saved
            self.save(replace(before, method=spec.method, specs=before.specs | {spec.method: spec}))
            if old is not None and replace(spec, settings=old.settings) != old:
                self._history.append(before)

    @property
    def can_undo(self) -> bool:
        return bool(self._history)

    def undo(self) -> None:
        """Take back the last change to the labels. Training settings stay as they are."""
        if self._history:
            past, now = self._history.pop(), self.saved
            specs = {name: replace(spec, settings=now.specs[name].settings) for name, spec in past.specs.items()}
            self.save(replace(now, method=past.method, specs=now.specs | specs))

    def save(self, saved: Saved) -> None:
        write_atomically(self.record, msgspec.json.encode(saved))
        self.saved = saved
        self.revision += 1


class Workspace:
    """The folder of one visitor, named by a hash of their secret so that a listing gives no secret away."""

    _open: ClassVar[WeakValueDictionary[Path, Project]] = WeakValueDictionary()  # tabs and jobs share one Project
    _opening = threading.Lock()

    def __init__(self, secret: str, home: Path | None = None) -> None:
        self.id = hashlib.sha256(secret.encode()).hexdigest()[:32]
        self.folder = (home or data_home()) / self.id
        self.uploaded_runs = RunShelf(self.folder / "runs")

    def ids(self) -> list[str]:
        """The projects, most recently used first."""
        records = sorted(self.folder.glob("*/project.json"), key=lambda path: -path.stat().st_mtime_ns)
        return [path.parent.name for path in records]

    def open(self, project_id: str) -> Project:
        with self._opening:
            folder = self.folder / project_id
            project = self._open[folder] = self._open.get(folder) or Project(folder)
            return project

    def touch(self, project_id: str) -> None:
        os.utime(self.folder / project_id / "project.json", ns=(time.time_ns(),) * 2)

    def create(self) -> None:
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)

    def add(self, data: bytes, saved: Saved) -> Project:
        """Keep a file. Its record is written last, so that a project is listed only once it is whole."""
        self.create()
        folder = self.folder / new_id()
        folder.mkdir()
        write_atomically(folder / "source", data)
        write_atomically(folder / "project.json", msgspec.json.encode(saved))
        return self.open(folder.name)

    def reread(self, project: Project, options: ReadOptions, training: bool = False) -> Project:
        """The project with its file read another way.

        Marks and runs refer to rows by position, which other options may shift. A project that has any, or is
        `training` one, is left as it is, and the new reading becomes a second project.
        """
        old = project.saved
        if training or project.runs.all() or any(spec.edits for spec in old.specs.values()):
            specs = {method: replace(spec, edits={}) for method, spec in old.specs.items()}
            return self.add(project.source.read_bytes(), replace(old, options=options, specs=specs))
        project.save(replace(old, options=options))
        project.forget()
        project._history.clear()
        return project

    def delete(self, project_id: str) -> None:
        folder = self.folder / project_id
        (folder / "project.json").unlink(missing_ok=True)
        shutil.rmtree(folder, ignore_errors=True)
