"""Writing batches of rows as Parquet, in types that hold every cell exactly."""

from collections.abc import Iterable
from contextlib import suppress
from itertools import chain
from typing import BinaryIO

import pyarrow as pa
from pyarrow import parquet

from clusterctl.errors import DataError
from clusterctl.files.arrow import Array, Schema

GROUP_BYTES = 16 << 20


def record_batch(columns: dict[str, Array], stored: Schema | None) -> pa.RecordBatch:
    """The columns, with the types and metadata of those that `stored` describes."""
    known = {field.name: field for field in stored or ()}
    fields = [known.get(name) or pa.field(name, cells.type) for name, cells in columns.items()]
    whole = known.keys() <= columns.keys()  # pandas' metadata names every column
    schema = pa.schema(map(_writable, fields), stored.metadata if stored and whole else None)
    return _conformed(columns.values(), schema)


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
            group.append(batch if batch.schema == schema else _conformed(batch.columns, schema))
            if (size := size + batch.get_total_buffer_size()) >= GROUP_BYTES:
                writer.write_table(pa.Table.from_batches(group))
                group, size = [], 0
        if group:
            writer.write_table(pa.Table.from_batches(group))


def _writable(field: pa.Field) -> pa.Field:
    """The field without views, and with indices for the dictionaries of any number of batches."""
    kind = field.type
    if pa.types.is_dictionary(kind) and kind.index_type.bit_width < 32:
        kind = pa.dictionary(pa.int32(), kind.value_type, kind.ordered)
    elif pa.types.is_struct(kind):
        kind = pa.struct(map(_writable, kind))
    elif pa.types.is_map(kind):
        kind = pa.map_(_writable(kind.key_field), _writable(kind.item_field), kind.keys_sorted)
    elif pa.types.is_large_list(kind):
        kind = pa.large_list(_writable(kind.value_field))
    elif pa.types.is_list(kind) or pa.types.is_fixed_size_list(kind):
        kind = pa.list_(_writable(kind.value_field), getattr(kind, "list_size", -1))
    elif pa.types.is_string_view(kind):
        kind = pa.string()
    elif pa.types.is_binary_view(kind):
        kind = pa.binary()
    return field.with_type(kind)


def _conformed(columns: Iterable[Array], schema: Schema) -> pa.RecordBatch:
    return pa.RecordBatch.from_arrays(list(map(_exactly, columns, schema)), schema=schema)


def _exactly(cells: Array, field: pa.Field) -> Array:
    if cells.type == field.type:
        return cells
    with suppress(pa.ArrowInvalid, pa.ArrowNotImplementedError):
        cast = cells.cast(field.type)
        unchecked = pa.types.is_decimal(cells.type) or pa.types.is_string(cells.type)  # by `cast`
        if not unchecked or cast.cast(cells.type) == cells:
            return cast
    raise DataError(
        f"column {field.name!r} holds both {cells.type} and {field.type}, and Parquet's one type "
        "for it would change some cells: write CSV or JSON lines, or leave it out with --keep"
    )
