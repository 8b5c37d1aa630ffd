"""Saved work of versions 1 and 2, which kept marks and answers by position, brought to today's version."""

import os
from collections.abc import Sequence
from pathlib import Path

import msgspec

from weakcore.storage.files import write_atomically
from weakcore.storage.run_file.record import Document
from weakcore.storage.run_file.spec import (
    ReadOptionsRecord,
    SpecRecord,
    options_from_version_1,
    options_from_version_2,
)
from weakcore.storage.saved_work.cells import cells_path, load_row_ids, save_cells
from weakcore.storage.saved_work.records import MethodRecord, NotesRecord, ProjectRecord, RowLabels, by_id
lazy from weakcore.storage.saved_work.old_reader.reading import read_cells


def migrate_project(folder: Path, old: Document) -> ProjectRecord:
    """Store the rows that the old positions count, and then replace project.json.

    Until that last step the folder is still whole old work, so after a crash the migration simply runs again.
    A table with no marks and no runs rests on no rows, and is read by today's rules.
    """
    given = old.get("options", {})
    if old["version"] == 1:
        given = options_from_version_1(given)
    options = msgspec.convert(options_from_version_2(given), ReadOptionsRecord)
    specs = {
        method: msgspec.convert(spec, SpecRecord, str_keys=True).restore()
        for method, spec in old.get("specs", {}).items()
    }

    row_ids: Sequence[int] = ()
    if any(spec.edits for spec in specs.values()) or any(folder.glob("runs/*.json")):
        path = cells_path(folder, options.restore())
        save_cells(path, read_cells((folder / "source").read_bytes(), options.restore()))
        row_ids = load_row_ids(path)

    methods = {method: MethodRecord.of(spec, row_ids) for method, spec in specs.items()}
    record = ProjectRecord(name=old["name"], options=options, method=old.get("method"), methods=methods)
    record = msgspec.json.decode(encoded := msgspec.json.encode(record), type=ProjectRecord)  # checks the old types

    path = folder / "project.json"
    last_used = path.stat().st_mtime_ns
    write_atomically(path, encoded)
    os.utime(path, ns=(last_used, last_used))  # Saved work is listed in this order
    return record


def migrate_notes(old: Document, row_ids: Sequence[int]) -> NotesRecord:
    """Old notes have no version. The rows under a run never change, so they can be converted whenever they are read."""
    answers = msgspec.convert(old.get("answers", {}), RowLabels, str_keys=True)
    stored = {row_id: {"names": names} for row_id, names in by_id(answers, row_ids).items()}
    return msgspec.convert(old | {"answers_by_row_id": stored or None}, NotesRecord)
