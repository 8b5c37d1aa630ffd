"""Former names, until their last users have moved."""

from weakcore.storage.files import write_atomically
from weakcore.storage.run_store import RUN_SUFFIX, RunNotes
from weakcore.storage.run_store import RunStore as RunShelf

__all__ = ["RUN_SUFFIX", "RunNotes", "RunShelf", "write_atomically"]
