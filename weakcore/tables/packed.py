"""Compressed formats: gzip and Parquet. Each is measured against the limits before it fills memory."""

import gzip
import io
import re
from collections.abc import Iterator
from contextlib import contextmanager

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet

from weakcore.errors import InputError
from weakcore.tables import limits
from weakcore.tables.grid import Grid, text_schema
from weakcore.tables.options import ReadOptions

BATCH_CELLS = 500_000
_PANDAS_INDEX = re.compile(r"__index_level_\d+__")


@contextmanager
def damage(kind: str) -> Iterator[None]:
    """The libraries fail on damaged files in many ways, a Rust panic (no Exception) among them."""
    try:
        yield
    except (InputError, KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:
        raise InputError(
            f"The file is not a readable {kind}: it may be damaged or cut short. Save it again."
        ) from error


def check_unpacked(size: int) -> None:
    limits.check(size / limits.MEGABYTE, "MB", "Unpacked, the file")


def unzip(data: bytes) -> bytes:
    unpacked = io.BytesIO()
    with damage("gzip file"), gzip.open(io.BytesIO(data)) as stream:
        while block := stream.read(limits.MEGABYTE):
            unpacked.write(block)
            check_unpacked(unpacked.tell())
    return unpacked.getvalue()


def read_parquet(data: bytes, options: ReadOptions) -> Grid:
    with damage("Parquet file"):
        file = pyarrow.parquet.ParquetFile(pa.BufferReader(data))
        names = tuple("" if _PANDAS_INDEX.fullmatch(name) else name for name in file.schema_arrow.names)
        limits.check_shape(file.metadata.num_rows, len(names))
        check_unpacked(sum(file.metadata.row_group(i).total_byte_size for i in range(file.num_row_groups)))
        schema, batches, size = text_schema(len(names)), [], 0
        for batch in file.iter_batches(batch_size=min(8_192, BATCH_CELLS // len(names))):
            size += batch.nbytes
            check_unpacked(size)
            batches.append(pa.record_batch(list(map(_column_text, batch.columns, names)), schema=schema))
    return Grid(pa.Table.from_batches(batches, schema), options, "Read as Parquet.", names=names)


def _column_text(column: pa.Array, name: str) -> pa.Array:
    try:
        if pa.types.is_list(column.type) or pa.types.is_large_list(column.type):
            return pc.binary_join(column.cast(pa.list_(pa.string())), "|").cast(pa.large_string())
        if pa.types.is_floating(column.type):
            column = pc.if_else(pc.is_nan(column), None, column)
        if pa.types.is_timestamp(column.type):
            column = column.cast(pa.timestamp("us", column.type.tz), safe=False)
            return pc.replace_substring(column.cast(pa.large_string()), ".000000", "")
        return column.cast(pa.large_string())
    except (pa.ArrowNotImplementedError, pa.ArrowInvalid):
        raise InputError(f"Column '{name}' holds nested or binary values. Remove it or save it as text.") from None
