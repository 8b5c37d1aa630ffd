"""A visitor's saved work: each table that they opened, and the run files that they uploaded."""

import hashlib
import os
import shutil
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import ClassVar
from weakref import WeakValueDictionary

from msgspec.structs import replace
from platformdirs import user_data_path
lazy import numpy as np

from weakcore.errors import InputError, OutOfDate
from weakcore.storage.files import ID_PATTERN, PARTIAL_PATTERN, new_id, partial_path, write_atomically
from weakcore.storage.project import TABLE_DELETED, Project, Saved
from weakcore.storage.run_store import RUN_SUFFIX, RunStore
from weakcore.storage.saved_work.cells import cells_path, joined_path, layout_options, save_cells
from weakcore.tables.options import ReadOptions
lazy from weakcore.tables.reading import Cells, read_cells

__all__ = ["Project", "Saved", "Workspace", "clear_unfinished_files", "data_home"]

VISITOR_ID_LENGTH = 32
CHOSEN_RUN = "chosen-run"


def data_home() -> Path:
    return Path(os.environ.get("WEAKCORE_HOME") or user_data_path("weakcore", appauthor=False))


def clear_unfinished_files(home: Path) -> None:
    """Remove what a killed server left half written or half deleted. Call it before any visitor is served."""
    for visitor in home.glob("[0-9a-f]" * VISITOR_ID_LENGTH):
        partial = list(visitor.rglob(PARTIAL_PATTERN))
        unlisted_runs = [run for run in visitor.rglob(ID_PATTERN + RUN_SUFFIX) if not run.with_suffix(".json").exists()]
        for path in (*partial, *unlisted_runs):
            with suppress(OSError):  # a read-only disk is named when something is saved
                shutil.rmtree(path) if path.is_dir() else path.unlink()


class Workspace:
    """The folder of one visitor, named by a hash of their secret so that a listing gives no secret away."""

    _open: ClassVar[WeakValueDictionary[Path, Project]] = WeakValueDictionary()  # tabs and jobs share one Project
    _opening = threading.Lock()

    def __init__(self, secret: str, home: Path | None = None) -> None:
        self.id = hashlib.sha256(secret.encode()).hexdigest()[:VISITOR_ID_LENGTH]
        self.folder = (home or data_home()) / self.id
        self.uploaded_runs = RunStore(self.folder / "runs")

    def ids(self) -> list[str]:
        """The projects, most recently used first."""
        records = sorted(self.folder.glob("[!.]*/project.json"), key=lambda path: -path.stat().st_mtime_ns)
        return [path.parent.name for path in records]

    def open(self, project_id: str) -> Project:
        """Raises OutOfDate if it has been deleted, and InputError if it can't be opened."""
        folder = self.folder / project_id
        if not folder.exists():
            raise OutOfDate(TABLE_DELETED)
        with self._opening:
            project = self._open[folder] = self._open.get(folder) or Project(folder)
            return project

    def projects(self) -> list[Project]:
        """Those that can be opened, most recently used first."""
        found = []
        for project_id in self.ids():
            with suppress(InputError):
                found.append(self.open(project_id))
        return found

    def chosen_run(self) -> str | None:
        """The id of the run that the visitor looked at last, with which a new or reloaded tab starts."""
        with suppress(OSError):
            return (self.folder / CHOSEN_RUN).read_text(encoding="utf-8") or None
        return None

    def choose_run(self, run_id: str | None) -> None:
        with suppress(OSError):  # work on a read-only disk can still be looked at
            write_atomically(self.folder / CHOSEN_RUN, (run_id or "").encode())

    def touch(self, project_id: str) -> None:
        with suppress(OSError):  # work on a read-only disk can still be looked at
            os.utime(self.folder / project_id / "project.json", ns=(time.time_ns(),) * 2)

    def create(self) -> None:
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)

    def check_writable(self) -> None:
        """Raise the OSError that saving would meet now."""
        self.create()
        trial = partial_path(self.folder / "trial")
        write_atomically(trial, bytes(2**16))  # more than fits in a folder's own entry, so it needs free blocks
        trial.unlink()

    def add(
        self, data: bytes, saved: Saved, cells: Cells | None = None, joined: dict[str, Cells] | None = None
    ) -> Project:
        """Keep a file, with the `cells` that any marks in `saved` count, and those of its `joined` files.

        The folder gets its name once it is whole.
        """
        self.create()
        saved = self._as_next_copy(saved)
        folder = self.folder / new_id()
        partial = partial_path(folder)
        try:
            partial.mkdir()
            write_atomically(partial / "source", data)
            if cells is not None:
                save_cells(cells_path(partial, saved.options), cells)
            for file_id, file_cells in (joined or {}).items():
                save_cells(joined_path(partial, file_id), file_cells)
            write_atomically(partial / "project.json", saved.encode(() if cells is None else cells.row_ids.tolist()))
            partial.rename(folder)
        finally:
            shutil.rmtree(partial, ignore_errors=True)
        return self.open(folder.name)

    def _as_next_copy(self, saved: Saved) -> Saved:
        copies = [other.saved.copy for other in self.projects() if other.saved.name == saved.name]
        return replace(saved, copy=max(copies, default=0) + 1)

    def take_over(self, other: Workspace) -> None:
        """Move another visitor's tables and uploaded runs here."""
        self.create()
        self.uploaded_runs.folder.mkdir(exist_ok=True)
        for project_id in other.ids():
            with suppress(InputError):  # a damaged table moves as it is
                project = other.open(project_id)
                project.save(self._as_next_copy(project.saved))
            (other.folder / project_id).rename(self.folder / project_id)
        for path in other.uploaded_runs.folder.glob(f"{ID_PATTERN}.*"):
            path.rename(self.uploaded_runs.folder / path.name)

    def reread(self, project: Project, options: ReadOptions, training: bool = False) -> Project:
        """The project with its file read another way.

        Options that only say how cells are typed change no row. Others may. Then each mark follows its row's id, if
        that row still says the same. If a mark can't follow, or the project has runs or is `training` one, it is left
        as it is, and the new reading becomes a second project. So it does if second files were joined to the old rows;
        they have to be joined again.
        """
        old = project.saved
        new = replace(old, options=options)
        if layout_options(options) == layout_options(old.options):
            project.save(new)
            return project

        cells, moves = _follow_marks(project, options) if old.has_marks else (None, {})
        specs = {
            method: replace(spec, edits={moves[row]: names for row, names in spec.edits.items() if row in moves})
            for method, spec in old.specs.items()
        }
        new = replace(new, specs=specs, joins={})
        marks_lost = any(row not in moves for spec in old.specs.values() for row in spec.edits)
        if training or marks_lost or old.joins or project.has_results:
            return self.add(project.source.read_bytes(), new, cells)
        if cells is not None:
            save_cells(cells_path(project.folder, options), cells)
        project.save(new)
        return project

    def delete(self, project_id: str) -> None:
        folder = self.folder / project_id
        with suppress(FileNotFoundError):
            shutil.rmtree(folder.rename(partial_path(folder)), ignore_errors=True)


def _follow_marks(project: Project, options: ReadOptions) -> tuple[Cells | None, dict[int, int]]:
    """The cells that `options` give, and the new position of each marked row that has the same id and text there."""
    try:
        new = read_cells(project.source, options)
    except InputError:  # the Data page will say what the file needs
        return None, {}
    old = project.cells(project.saved.options)
    if len(new.columns) != len(old.columns):
        return new, {}

    marked = np.array(sorted({row for spec in project.saved.specs.values() for row in spec.edits}))
    marked = marked[marked < len(old.row_ids)]  # the others are on appended rows
    _, kept, positions = np.intersect1d(old.row_ids[marked], new.row_ids, return_indices=True)
    marked = marked[kept]
    same = np.ones(len(marked), dtype=bool)
    for old_column, new_column in zip(old.columns, new.columns, strict=True):
        before = old_column.take(marked).to_numpy(zero_copy_only=False)
        after = new_column.take(positions).to_numpy(zero_copy_only=False)
        same &= before == after
    return new, dict(zip(marked[same].tolist(), positions[same].tolist(), strict=True))
