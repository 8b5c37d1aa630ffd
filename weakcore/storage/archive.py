"""The run file: a zip of one JSON document and its arrays as raw numbers. Nothing in it is ever executed."""

from __future__ import annotations

import io
import zipfile
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from msgspec.structs import replace

from weakcore.errors import InputError
from weakcore.runs.run import Run
from weakcore.storage.shelf import write_atomically

FORMAT = "weakcore run"
VERSION = 2
MOST_BYTES = 3 * 2**30
MOST_JSON_BYTES = 2**28


class Header(msgspec.Struct):
    format: str
    version: int


class Document(Header):
    run: Run


def dumps(run: Run) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:

        def put(value: Any) -> Any:
            if isinstance(value, np.generic):
                return value.item()
            name, array = f"arrays/{len(archive.filelist)}", np.ascontiguousarray(value, value.dtype.newbyteorder("<"))
            # The layout is kept, since BLAS rounds differently on a transposed matrix. Floats hardly compress.
            order = "F" if value.flags.f_contiguous and value.ndim > 1 else "C"
            packing = zipfile.ZIP_STORED if array.dtype == np.float32 else zipfile.ZIP_DEFLATED
            archive.writestr(name, array.ravel(order).view(np.uint8).data, packing)  # type: ignore[arg-type]
            return {"file": name, "dtype": array.dtype.str, "shape": value.shape, "order": order}

        archive.writestr("run.json", msgspec.json.encode(Document(FORMAT, VERSION, run), enc_hook=put))
    return buffer.getvalue()


def loads(data: bytes) -> Run:
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            return _read(archive)
    except _TooNew as error:
        raise InputError(str(error)) from None
    except Exception as error:  # whatever is wrong with the file, it is the file that is wrong
        raise InputError(
            "This is not a Weakcore run file, or it is damaged. Download or save the run again."
        ) from error


class _TooNew(Exception):
    pass


def _read(archive: zipfile.ZipFile) -> Run:
    unread = {entry.filename: entry.file_size for entry in archive.filelist}
    if sum(unread.values()) > MOST_BYTES or unread["run.json"] > MOST_JSON_BYTES:
        raise ValueError("too large")

    def take(name: str) -> bytes:
        with archive.open(name) as entry:
            return entry.read(unread.pop(name) + 1)  # each entry once, and no more than it declares

    def get(_: type, entry: dict[str, Any]) -> np.ndarray:
        dtype = np.dtype(entry["dtype"])
        if dtype.kind not in "biuf":
            raise ValueError("not an array of numbers")
        return np.frombuffer(bytearray(take(entry["file"])), dtype).reshape(entry["shape"], order=entry["order"])

    text = take("run.json")
    header = msgspec.json.decode(text, type=Header)
    if header.format != FORMAT:
        raise ValueError("another format")
    if header.version > VERSION:
        raise _TooNew(
            f"This run file has format version {header.version}, and this Weakcore reads up to {VERSION}. "
            "Upgrade Weakcore."
        )
    run = msgspec.json.decode(text, type=Document, dec_hook=get).run
    if header.version == 1:
        run = replace(run, source=replace(run.source, options=run.source.options.as_version_1()))
    run.model.try_out()
    run.summary()
    return run


def save_run(run: Run, path: str | Path) -> None:
    if not isinstance(run, Run):
        raise InputError("Only a run, which weakcore.train makes, has a run file. Pickle an estimator instead.")
    write_atomically(Path(path), dumps(run))


def load_run(path: str | Path) -> Run:
    return loads(Path(path).read_bytes())
