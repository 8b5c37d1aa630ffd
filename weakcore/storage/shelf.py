"""A folder of finished runs, each beside the notes that its user has made on it."""

from __future__ import annotations

import os
import secrets
import threading
import time
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec
from msgspec.structs import replace

if TYPE_CHECKING:
    from weakcore.runs.run import Run

RUN_SUFFIX = ".weakcore"
_annotating = threading.Lock()


def write_atomically(path: Path, data: bytes) -> None:
    """Whenever the process dies, the file holds either all of its old bytes or all of the new ones.

    A link is followed, a file keeps its permissions, and a pipe or device is written to, not replaced.
    """
    if path.exists() and not path.is_file():
        path.write_bytes(data)
        return
    path = path.resolve()
    part = path.with_name(f".{new_id()}.part")
    try:
        with part.open("wb") as file:
            if path.exists():
                part.chmod(path.stat().st_mode)
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        part.replace(path)
    except OSError as error:
        if error.errno:
            error.filename = str(path)
        raise
    finally:
        part.unlink(missing_ok=True)


def new_id() -> str:
    return secrets.token_hex(8)


class RunNotes(msgspec.Struct, frozen=True, kw_only=True):
    """What is known about a run without opening it, and what the user has added since."""

    id: str
    title: str
    created: float
    threshold: float | None = None
    """The user's own cut on the probability. None keeps the run's."""
    target: float | None = None
    """The headline score that the user needs, if set after training."""
    answers: dict[int, tuple[str, ...]] = {}
    """Spot check: row position to the names of its true label."""
    sweeps: dict[str, Any] = {}
    """Finished sweeps by name, as `weakcore.analysis.sweeps` writes them."""


class RunShelf:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.load = lru_cache(maxsize=4)(self._load)

    def all(self) -> list[RunNotes]:
        """Newest first."""
        found = []
        for path in self.folder.glob("*.json"):
            with suppress(msgspec.DecodeError, FileNotFoundError):
                found.append(self.notes(path.stem))
        return sorted(found, key=lambda notes: -notes.created)

    def add(self, data: bytes, title: str, threshold: float | None = None) -> RunNotes:
        """Keep a run file. Its notes are written last, so that a run is listed only once it is whole."""
        notes = RunNotes(id=new_id(), title=title, created=time.time(), threshold=threshold)
        self.folder.mkdir(exist_ok=True)
        write_atomically(self.path(notes.id), data)
        return self._write(notes)

    def path(self, run_id: str) -> Path:
        return self.folder / (run_id + RUN_SUFFIX)

    def export(self, run_id: str) -> bytes:
        """The run file, with the threshold and the target that the user has set since training."""
        from weakcore.storage.archive import dumps

        run, notes = self.load(run_id), self.notes(run_id)
        settings = replace(run.spec.settings, target=notes.target or run.spec.settings.target)
        return dumps(replace(run, spec=replace(run.spec, settings=settings), threshold=notes.threshold))

    def notes(self, run_id: str) -> RunNotes:
        return msgspec.json.decode(self._notes_path(run_id).read_bytes(), type=RunNotes)

    def annotate(self, run_id: str, **changes: Any) -> RunNotes:
        """Save new values for fields of RunNotes."""
        with _annotating:  # a background job may be saving another field
            return self._write(replace(self.notes(run_id), **changes))

    def delete(self, run_id: str) -> None:
        self._notes_path(run_id).unlink(missing_ok=True)
        self.path(run_id).unlink(missing_ok=True)
        self.load.cache_clear()

    def _load(self, run_id: str) -> Run:
        from weakcore.storage.archive import loads

        return replace(loads(self.path(run_id).read_bytes()), threshold=None)  # here the notes hold it

    def _notes_path(self, run_id: str) -> Path:
        return self.folder / f"{run_id}.json"

    def _write(self, notes: RunNotes) -> RunNotes:
        write_atomically(self._notes_path(notes.id), msgspec.json.encode(notes))
        return notes
