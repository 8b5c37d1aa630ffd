"""A folder of finished runs, each beside the notes that its user has made on it."""

import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace

from weakcore.checking.answers import Answer
from weakcore.errors import OutOfDate
from weakcore.storage.files import new_id, write_atomically
from weakcore.storage.saved_work.migrations import migrate_notes
from weakcore.storage.saved_work.records import NotesRecord, answers_by_id, answers_by_position
lazy from weakcore.runs.run import Run
lazy from weakcore.storage.archive import dumps, loads

RUN_SUFFIX = ".weakcore"
RUN_DELETED = "its run has been deleted"
NO_TARGET = 0.0
"""In a run's notes: the user has cleared the target, even if the run was trained with one."""
RUNS_IN_MEMORY = 6
"""As many as Compare shows."""
_changing = threading.RLock()


class RunNotes(msgspec.Struct, frozen=True, kw_only=True):
    """What is known about a run without opening it, and what the user has added since."""

    id: str
    title: str
    created: float
    threshold: float | None = None
    """The user's own cut on the probability. None keeps the run's."""
    target: float | None = None
    """The headline score that the user needs, if set after training, or NO_TARGET."""
    answers: dict[int, Answer] | None = None
    """Those that the run rests on, by row position. None keeps the ones in its file."""
    revision: int = 0
    """How often its file has been rewritten."""
    sweeps: dict[str, Any] = {}
    """Finished sweeps by name, as `weakcore.storage.sweeps` writes them."""


class RunStore:
    """`row_ids` gives the ids of the runs' table. Uploaded runs have no table, and so no new answers."""

    def __init__(self, folder: Path, row_ids: Callable[[], Sequence[int]] = tuple) -> None:
        self.folder, self.row_ids = folder, row_ids
        self._order = folder / "order.txt"
        self._loaded = lru_cache(maxsize=RUNS_IN_MEMORY)(self._load)
        self._with_choices = lru_cache(maxsize=RUNS_IN_MEMORY)(self._choose)

    def all(self) -> list[RunNotes]:
        """Newest first. Notes that are damaged, or of a later version, are left alone and not listed."""
        found = []
        for path in self.folder.glob("*.json"):
            with suppress(ValueError, IndexError):
                found.append(self.notes(path.stem))
        return sorted(found, key=lambda notes: -notes.created)

    def numbers(self) -> dict[str, int]:
        """Each run's number by its id, counted from the oldest. A deleted run keeps its own, so that no other moves."""
        earlier = self._order.read_text(encoding="utf-8").split() if self._order.exists() else []
        in_order = dict.fromkeys([*earlier, *(notes.id for notes in reversed(self.all()))])
        return {run_id: number for number, run_id in enumerate(in_order, start=1)}

    def add(self, data: bytes, title: str, threshold: float | None = None) -> RunNotes:
        """Keep a run file. Its notes are written last, so that a run is listed only once it is whole."""
        notes = RunNotes(id=new_id(), title=title, created=time.time(), threshold=threshold)
        self.folder.mkdir(exist_ok=True)
        write_atomically(self.path(notes.id), data)
        return self._write(notes)

    def path(self, run_id: str) -> Path:
        return self.folder / (run_id + RUN_SUFFIX)

    def open(self, notes: RunNotes) -> Run:
        """The run with what its user has set since training."""
        answers = None if notes.answers is None else tuple(notes.answers.items())
        return self._with_choices(notes.id, notes.revision, notes.threshold, notes.target, answers)

    def load(self, run_id: str) -> Run:
        """The run as its file has it."""
        return self._loaded(run_id, self.notes(run_id).revision)

    def rewrite(self, run_id: str, run: Run) -> None:
        """Put this run in place of the file's, and keep the notes. Raises OutOfDate if it has been deleted."""
        data = dumps(run)
        with _changing:
            notes = self.notes(run_id)
            write_atomically(self.path(run_id), data)
            self._write(replace(notes, revision=notes.revision + 1))

    def export(self, run_id: str) -> bytes:
        """The run file, with what the user has set since training."""
        return dumps(self.open(self.notes(run_id)))

    def notes(self, run_id: str) -> RunNotes:
        """Raises OutOfDate if the run has been deleted."""
        document = msgspec.json.decode(_read(self._notes_path(run_id)), type=dict)
        if "version" in document:
            record = msgspec.convert(document, NotesRecord, str_keys=True)
        else:
            record = migrate_notes(document, self.row_ids() if document.get("answers") else ())
        stored = record.answers_by_row_id
        return RunNotes(
            id=record.id,
            title=record.title,
            created=record.created,
            threshold=record.threshold,
            target=record.target,
            answers=None if stored is None else answers_by_position(stored, self.row_ids()),
            revision=record.revision,
            sweeps=record.sweeps,
        )

    def annotate(self, run_id: str, **changes: Any) -> RunNotes:
        """Save new values for fields of RunNotes. Raises OutOfDate if the run has been deleted."""
        with _changing:  # a background job may be saving another field
            return self._write(replace(self.notes(run_id), **changes))

    def mark_used(self, run_id: str) -> None:
        """Note that the run's list has been downloaded. Raises OutOfDate if the run has been deleted."""
        with _changing, suppress(OSError):  # a download needs no disk
            self.notes(run_id)
            self._used_path(run_id).touch()

    def is_used(self, run_id: str) -> bool:
        return self._used_path(run_id).exists()

    def delete(self, run_id: str) -> None:
        with _changing:
            with suppress(OSError):  # deleting is how room is made on a full disk
                write_atomically(self._order, "\n".join(self.numbers()).encode())
            self._notes_path(run_id).unlink(missing_ok=True)
            self.path(run_id).unlink(missing_ok=True)
            self._used_path(run_id).unlink(missing_ok=True)
        self.forget()

    def forget(self) -> None:
        """Give back the memory of the runs that were opened."""
        self._loaded.cache_clear()
        self._with_choices.cache_clear()

    def _choose(
        self,
        run_id: str,
        revision: int,
        threshold: float | None,
        target: float | None,
        answers: tuple[tuple[int, Answer], ...] | None,
    ) -> Run:
        run = self._loaded(run_id, revision)
        return run.with_choices(threshold, target, run.answers if answers is None else dict(answers))

    def _load(self, run_id: str, revision: int) -> Run:
        """The `revision` keeps a file that has been rewritten from being found in the cache."""
        return loads(_read(self.path(run_id)))

    def _notes_path(self, run_id: str) -> Path:
        return self.folder / f"{run_id}.json"

    def _used_path(self, run_id: str) -> Path:
        return self.folder / f"{run_id}.used"

    def _write(self, notes: RunNotes) -> RunNotes:
        record = NotesRecord(
            id=notes.id,
            title=notes.title,
            created=notes.created,
            threshold=notes.threshold,
            target=notes.target,
            answers_by_row_id=None if notes.answers is None else answers_by_id(notes.answers, self.row_ids()),
            revision=notes.revision,
            sweeps=notes.sweeps,
        )
        write_atomically(self._notes_path(notes.id), msgspec.json.encode(record))
        return notes


def _read(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except FileNotFoundError:
        raise OutOfDate(RUN_DELETED) from None
