"""A table's cells and row ids, stored when its file is first read.

Marks, answers and runs rest on these rows, so no later change to the rules of reading can move them. The file is
Arrow IPC: a column of ids, a column of text for each of the table's, and a `CellsRecord` in the schema's metadata.
"""

import hashlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import msgspec
from msgspec.structs import replace
lazy import pyarrow as pa

from weakcore.errors import InputError
from weakcore.storage.files import write_atomically
from weakcore.storage.run_file.record import Record
from weakcore.tables.options import ReadOptions
lazy from weakcore.tables.reading import Cells
lazy from weakcore.tables.table import SetAside

ID_COLUMN = "row id"
METADATA_KEY = b"weakcore"


class CellsRecord(Record):
    column_names: tuple[str, ...]
    notes: tuple[str, ...]
    set_aside: tuple[tuple[int, str, str], ...]
    """Each row's number in the file, why it is not data, and what it says."""
    sheets: tuple[str, ...]
    found: dict[str, str | int]
    """The reading options that were worked out from the file."""


def layout_options(options: ReadOptions) -> dict[str, str | int]:
    """Those of the given options that decide the rows and cells, as against how the cells are typed."""
    given = msgspec.structs.asdict(options).items()
    return {name: value for name, value in given if value is not None and name not in ReadOptions.ABOUT_VALUES}


def cells_path(folder: Path, options: ReadOptions) -> Path:
    """Named after the options, so that project.json is never beside cells that were read another way."""
    digest = hashlib.sha256(msgspec.json.encode(layout_options(options), order="sorted")).hexdigest()
    return folder / f"cells-{digest[:16]}.arrow"


def joined_path(folder: Path, file_id: str) -> Path:
    """The cells of a second file."""
    return folder / f"joined-{file_id}.arrow"


def save_cells(path: Path, cells: Cells) -> None:
    record = CellsRecord(
        column_names=tuple(cells.column_names),
        notes=tuple(cells.notes),
        set_aside=tuple((row.row, row.reason, row.text) for row in cells.set_aside),
        sheets=tuple(cells.sheets),
        found=layout_options(cells.options),
    )
    columns = {ID_COLUMN: cells.row_ids} | {str(number): column for number, column in enumerate(cells.columns)}
    table = pa.table(columns, metadata={METADATA_KEY: msgspec.json.encode(record)})
    buffer = pa.BufferOutputStream()
    with pa.ipc.new_file(buffer, table.schema, options=pa.ipc.IpcWriteOptions(compression="lz4")) as writer:
        writer.write_table(table)
    write_atomically(path, memoryview(buffer.getvalue()))


def load_cells(path: Path, options: ReadOptions) -> Cells:
    with _reporting_damage(path), pa.OSFile(str(path)) as file:
        table = pa.ipc.open_file(file).read_all()
        table.validate(full=True)
        record = msgspec.json.decode(table.schema.metadata[METADATA_KEY], type=CellsRecord)
    return Cells(
        column_names=record.column_names,
        columns=table.columns[1:],
        row_ids=table[ID_COLUMN].to_numpy(),
        notes=record.notes,
        set_aside=tuple(SetAside(*row) for row in record.set_aside),
        sheets=record.sheets,
        options=replace(options, **record.found),
    )


def load_row_ids(path: Path) -> Sequence[int]:
    with _reporting_damage(path), pa.OSFile(str(path)) as file:
        ids = pa.ipc.open_file(file, options=pa.ipc.IpcReadOptions(included_fields=[0])).read_all()
    return ids[ID_COLUMN].to_numpy()


@contextmanager
def _reporting_damage(path: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise InputError(
            f"The stored rows of the saved table {path.parent.name} are damaged. Open its file again."
        ) from error
