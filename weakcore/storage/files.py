"""Writing files so that a crash or a full disk never leaves half of one."""

import os
import secrets
from contextlib import suppress
from pathlib import Path

ID_PATTERN = "[0-9a-f]" * 16
"""Matches what `new_id` gives, in a glob."""
PARTIAL_PATTERN = f".{ID_PATTERN}.part"


def new_id() -> str:
    return secrets.token_hex(8)


def partial_path(path: Path) -> Path:
    """A hidden name beside `path`, under which a file or folder is made before it is renamed."""
    return path.with_name(f".{new_id()}.part")


def write_atomically(path: Path, data: bytes | memoryview) -> None:
    """Whenever the process dies, the file holds either all of its old bytes or all of the new ones.

    A link is followed, a file keeps its permissions, and a pipe or device is written to, not replaced.
    """
    try:
        if path.exists() and not path.is_file():
            path.write_bytes(data)
        else:
            _replace(path.resolve(), data)
    except OSError as error:
        if error.errno:
            error.filename = str(path)
        raise


def _replace(path: Path, data: bytes | memoryview) -> None:
    partial = partial_path(path)
    try:
        with partial.open("wb") as file:
            if path.exists():
                partial.chmod(path.stat().st_mode)
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        with suppress(OSError):  # it has been renamed, or could not be made
            partial.unlink()
