"""The run file: a zip of one JSON document and its arrays. Nothing in it is ever executed."""

import io
import zipfile
from pathlib import Path
from typing import Protocol, runtime_checkable

import msgspec
import numpy as np

from weakcore.errors import InputError
from weakcore.runs.run import Run
from weakcore.storage.files import write_atomically
from weakcore.storage.run_file.migrations import migrate
from weakcore.storage.run_file.run import RunRecord

FORMAT = "weakcore run"
VERSION = 3
DOCUMENT = "run.json"
# Far above any real run, and low enough that a small file which unpacks without end can't use up the memory.
MAX_BYTES = 3 * 2**30
MAX_DOCUMENT_BYTES = 2**28


class _Contents(msgspec.Struct):
    format: str
    version: int
    run: msgspec.Raw = msgspec.Raw(b"null")
    """Left as text until the version is known."""


class _TooNew(Exception):
    pass


def dumps(run: Run) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:

        def write_array(array: np.ndarray | np.generic) -> object:
            """What stands for the array in the document: its entry's name, or a single number itself."""
            if isinstance(array, np.generic):
                return array.item()
            name = f"arrays/{len(archive.filelist)}.npy"
            saved = io.BytesIO()
            np.save(saved, array, allow_pickle=False)
            compression = zipfile.ZIP_STORED if array.dtype == np.float32 else zipfile.ZIP_DEFLATED  # hardly shrinks
            archive.writestr(name, saved.getvalue(), compression)
            return name

        record = msgspec.json.encode(RunRecord.of(run), enc_hook=write_array)
        _check_readable(record)
        archive.writestr(DOCUMENT, msgspec.json.encode(_Contents(FORMAT, VERSION, msgspec.Raw(record))))
    return buffer.getvalue()


def _check_readable(record: bytes) -> None:
    """Types are checked only in reading, so a value of the wrong one would give a file that never opens."""
    try:
        msgspec.json.decode(record, type=RunRecord, dec_hook=lambda _type, _name: np.empty(0))
    except msgspec.ValidationError as error:
        raise InputError(f"The run can't be saved, as one of its values has the wrong type ({error}).") from None


def loads(data: bytes) -> Run:
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            run = _read_record(archive).restore()
        run.model.try_out()
        run.summary()
    except _TooNew as error:
        raise InputError(str(error)) from None
    except Exception as error:  # whatever is wrong with the file, it is the file that is wrong
        raise InputError(
            "This is not a Weakcore run file, or it is damaged. Download or save the run again."
        ) from error
    return run


def _read_record(archive: zipfile.ZipFile) -> RunRecord:
    unread = {entry.filename: entry.file_size for entry in archive.filelist}
    if sum(unread.values()) > MAX_BYTES or unread[DOCUMENT] > MAX_DOCUMENT_BYTES:
        raise ValueError("too large")

    def read_entry(name: str) -> bytes:
        with archive.open(name) as entry:
            return entry.read(unread.pop(name) + 1)  # each entry once, and no more than it declares

    def read_array(_: type, name: str) -> np.ndarray:
        array = np.lib.format.read_array(io.BytesIO(read_entry(name)), allow_pickle=False)
        if array.dtype.kind not in "biuf":
            raise ValueError("not an array of numbers")
        return array

    contents = msgspec.json.decode(read_entry(DOCUMENT), type=_Contents)
    if contents.format != FORMAT or contents.version < 1:
        raise ValueError("another format")
    if contents.version > VERSION:
        raise _TooNew(
            f"This run file has format version {contents.version}, and this Weakcore reads up to {VERSION}. "
            "Upgrade Weakcore."
        )
    if contents.version == VERSION:
        return msgspec.json.decode(contents.run, type=RunRecord, dec_hook=read_array)
    migrated = migrate(msgspec.json.decode(contents.run), contents.version, read_entry)
    return msgspec.convert(migrated, RunRecord, str_keys=True)


@runtime_checkable
class MakesRun(Protocol):
    def to_run(self) -> Run: ...


def save_run(run: Run | MakesRun, path: str | Path) -> None:
    """A run or a fitted estimator."""
    run = run.to_run() if isinstance(run, MakesRun) else run
    if not isinstance(run, Run):
        raise InputError(f"A {type(run).__name__} has no run file. Give a run, or one of Weakcore's estimators.")
    write_atomically(Path(path), dumps(run))


def load_run(path: str | Path) -> Run:
    return loads(Path(path).read_bytes())
