"""Writing batches of rows as Parquet, in types that hold every cell exactly."""

from collections.abc import Iterable
from itertools import chain
from typing import BinaryIO

import pyarrow as pa
from pyarrow import parquet

from clusterctl.errors import DataError
from clusterctl.files import arrow
from clusterctl.files.arrow import Array, Schema
from clusterctl.files.read.typed import UNVIEWED, usable_field

GROUP_BYTES = 16 << 20


def record_batch(columns: dict[str, Array], stored: Schema | None) -> pa.RecordBatch:
    """The columns, with the types and metadata of those that `stored` describes."""
    known = {field.name: field for field in stored or ()}
    fields = [known.get(name) or pa.field(name, cells.type) for name, cells in columns.items()]
    whole = known.keys() <= columns.keys()  # pandas' metadata names every column
    schema = pa.schema(map(_writable, fields), stored.metadata if stored and whole else None)
    return _cast(columns.values(), schema)


def write_parquet(file: BinaryIO, batches: Iterable[pa.RecordBatch]) -> None:
    """Write at least one batch, in the types of the first."""
    remaining = iter(batches)
    first = next(remaining)
    schema = first.schema
    # Floats seldom repeat, and trying a dictionary on them doubles the time.
    repeating = [field.name for field in schema if not pa.types.is_floating(field.type)]
    with parquet.ParquetWriter(file, schema, use_dictionary=repeating) as writer:
        group, size = [], 0
        for batch in chain([first], remaining):
            group.append(batch if batch.schema == schema else _as_first(batch, schema))
            if (size := size + batch.get_total_buffer_size()) >= GROUP_BYTES:
                writer.write_table(pa.Table.from_batches(group))
                group, size = [], 0
        if group:
            writer.write_table(pa.Table.from_batches(group))


def _writable(field: pa.Field) -> pa.Field:
    """The writer takes a column of views, but not views within a column."""
    return field if field.type in list(UNVIEWED) else usable_field(field)


def _as_first(batch: pa.RecordBatch, schema: Schema) -> pa.RecordBatch:
    """Text gets its type batch by batch, so a later one may need another than the first."""
    for cells, field in zip(batch.columns, schema, strict=True):
        if cells.type != field.type and not arrow.fits(cells, field.type):
            raise DataError(
                f"column {field.name!r} starts as {field.type} and goes on as {cells.type}, so one "
                "type would change some cells: write CSV or JSON lines, or leave it out with --keep"
            )
    return _cast(batch.columns, schema)


def _cast(columns: Iterable[Array], schema: Schema) -> pa.RecordBatch:
    return pa.RecordBatch.from_arrays(list(map(arrow.cast, columns, schema.types)), schema=schema)
