"""The visitor who started the app, and who should find the same work in every browser."""

import secrets
from pathlib import Path

from weakcore.storage.files import write_atomically
from weakcore.storage.workspace import Workspace

SECRET_BYTES = 32


def become_owner(home: Path, visitor: str | None) -> str:
    """The owner's secret, for a browser that has so far been `visitor`. The work that it has done comes along."""
    record = home / "owner" / "secret"
    if not record.exists():
        record.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        write_atomically(record, (visitor or secrets.token_hex(SECRET_BYTES)).encode())
    owner = record.read_text(encoding="utf-8")
    if visitor and visitor != owner:
        Workspace(owner, home).take_over(Workspace(visitor, home))
    return owner
