"""Parquet files."""

import re

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet

from weakcore.storage.saved_work.old_reader.grid import Grid, text_schema
from weakcore.tables.options import ReadOptions

_PANDAS_INDEX = re.compile(r"__index_level_\d+__")


def read_parquet(data: bytes, options: ReadOptions) -> Grid:
    file = pyarrow.parquet.ParquetFile(pa.BufferReader(data))
    names = tuple("" if _PANDAS_INDEX.fullmatch(name) else name for name in file.schema_arrow.names)
    schema = text_schema(len(names))
    batches = [pa.record_batch(list(map(_column_text, batch.columns)), schema=schema) for batch in file.iter_batches()]
    return Grid(pa.Table.from_batches(batches, schema), options, "Read as Parquet.", names=names)


def _column_text(column: pa.Array) -> pa.Array:
    if pa.types.is_list(column.type) or pa.types.is_large_list(column.type):
        return pc.binary_join(column.cast(pa.list_(pa.string())), "|").cast(pa.large_string())
    if pa.types.is_floating(column.type):
        column = pc.if_else(pc.is_nan(column), None, column)
    if pa.types.is_timestamp(column.type):
        column = column.cast(pa.timestamp("us", column.type.tz), safe=False)
        return pc.replace_substring(column.cast(pa.large_string()), ".000000", "")
    return column.cast(pa.large_string())
