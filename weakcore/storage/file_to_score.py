"""The file that a visitor last gave to be scored. It is kept so that a dropped connection does not lose it."""

from pathlib import Path
from typing import NamedTuple

import msgspec

from weakcore.storage.files import write_atomically
from weakcore.storage.run_file.spec import ReadOptionsRecord
from weakcore.storage.workspace import Workspace
from weakcore.tables.options import ReadOptions


class FileToScore(NamedTuple):
    name: str
    data: bytes
    options: ReadOptions


def _path(workspace: Workspace) -> Path:
    return workspace.folder / "to-score.msgpack"


def keep_file(workspace: Workspace, file: FileToScore) -> None:
    workspace.create()
    write_atomically(
        _path(workspace), msgspec.msgpack.encode((file.name, file.data, ReadOptionsRecord.of(file.options)))
    )


def kept_file(workspace: Workspace) -> FileToScore | None:
    """None if there is none that can be read. The user has the original."""
    try:
        name, data, options = msgspec.msgpack.decode(
            _path(workspace).read_bytes(), type=tuple[str, bytes, ReadOptionsRecord]
        )
    except OSError, ValueError:
        return None
    return FileToScore(name, data, options.restore())


def remove_file(workspace: Workspace) -> None:
    _path(workspace).unlink(missing_ok=True)
