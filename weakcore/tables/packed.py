"""Compressed formats: gzip and Parquet. Each is measured against the limits before it fills memory."""

import gzip
import io
import re
import uuid
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet

from weakcore.errors import InputError
from weakcore.tables import limits
from weakcore.tables.durations import write_duration
from weakcore.tables.grid import Grid, text_schema
from weakcore.tables.options import ReadOptions

BATCH_CELLS = 500_000
"""The cells that are converted at a time, between checks on memory."""

_BATCH_ROWS = 8_192  # One long text, stored once, may be repeated in every row of a batch.
_PANDAS_INDEX = re.compile(r"__index_level_\d+__")


@contextmanager
def reporting_damage(kind: str) -> Iterator[None]:
    """The libraries fail on damaged files in many ways, a Rust panic (no Exception) among them."""
    try:
        yield
    except InputError, KeyboardInterrupt, SystemExit:
        raise
    except BaseException as error:
        raise InputError(
            f"The file is not a readable {kind}: it may be damaged or cut short. Save it again."
        ) from error


def check_unpacked(size: int) -> None:
    limits.check(size / limits.MEGABYTE, "MB", "Unpacked, the file")


def unzip(data: bytes) -> bytes:
    unpacked = io.BytesIO()
    with reporting_damage("gzip file"), gzip.open(io.BytesIO(data)) as stream:
        while block := stream.read(limits.MEGABYTE):
            unpacked.write(block)
            check_unpacked(unpacked.tell())
    return unpacked.getvalue()


def read_parquet(data: bytes, options: ReadOptions) -> Grid:
    with reporting_damage("Parquet file"):
        file = pyarrow.parquet.ParquetFile(pa.BufferReader(data))
        names = tuple("" if _PANDAS_INDEX.fullmatch(name) else name for name in file.schema_arrow.names)
        limits.check_shape(file.metadata.num_rows, len(names))
        check_unpacked(sum(file.metadata.row_group(i).total_byte_size for i in range(file.num_row_groups)))
        schema, batches, size = text_schema(len(names)), [], 0
        for batch in file.iter_batches(batch_size=min(_BATCH_ROWS, BATCH_CELLS // len(names))):
            size += batch.nbytes
            check_unpacked(size)
            texts = [_column_text(*named, options) for named in zip(batch.columns, names, strict=True)]
            batches.append(pa.record_batch(texts, schema=schema))
    return Grid(pa.Table.from_batches(batches, schema), options, "Read as Parquet.", names=names)


def _column_text(column: pa.Array, name: str, options: ReadOptions) -> pa.Array:
    try:
        return _as_text(column, options).cast(pa.large_string())
    except pa.ArrowNotImplementedError, pa.ArrowInvalid:
        raise InputError(f"Column '{name}' holds nested or binary values. Remove it or save it as text.") from None


def _as_text(column: pa.Array, options: ReadOptions) -> pa.Array:
    """The column as a CSV file would have it, or as anything that Arrow casts to that."""
    if isinstance(column, pa.ExtensionArray):
        column = column.storage
    kind = column.type
    if pa.types.is_list(kind) or pa.types.is_large_list(kind) or pa.types.is_fixed_size_list(kind):
        return _join_lists(column)
    if kind == pa.binary(16):
        return pa.array([cell and str(uuid.UUID(bytes=cell)) for cell in column.to_pylist()], pa.string())
    if pa.types.is_floating(kind):
        return pc.if_else(pc.is_nan(column), None, column)
    if pa.types.is_timestamp(kind):
        microseconds = column.cast(pa.timestamp("us", kind.tz), safe=False)
        return pc.replace_substring(microseconds.cast(pa.string()), ".000000", "")
    if pa.types.is_duration(kind) and options.all_formats:
        lengths = column.cast(pa.duration("us"), safe=False).to_pylist()
        return pa.array(
            [None if cell is None else write_duration(cell.total_seconds()) for cell in lengths], pa.string()
        )
    return column


def _join_lists(column: pa.Array) -> pa.Array:
    """["a", null, "b"] as a|b. Arrow's join is null if any item is, so those go first."""
    lists = column.cast(pa.list_(pa.string()))
    items = lists.flatten()
    owners = pc.list_parent_indices(lists).filter(items.is_valid()).to_numpy()
    offsets = np.r_[0, np.bincount(owners, minlength=len(lists)).cumsum()]
    return pc.binary_join(pa.ListArray.from_arrays(offsets, items.drop_null(), mask=lists.is_null()), "|")
