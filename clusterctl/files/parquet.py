"""Parquet files, read in batches of the columns that are wanted, and written in row groups."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import BinaryIO

import pyarrow as pa
from pyarrow import parquet

from clusterctl.core.arrays import Ints
from clusterctl.core.threads import thread_count
from clusterctl.files import arrow, notation
from clusterctl.files.arrow import Array
from clusterctl.files.names import column_names
from clusterctl.files.parts import Cells, Part
from clusterctl.files.sources import Source
from clusterctl.settings.tables import Reading

PART_CELLS = 1 << 20
GROUP_BYTES = 32 << 20


class ParquetFile:
    """A Parquet file whose footer has been read."""

    dialect = None

    def __init__(self, source: Source, reading: Reading) -> None:
        self.source, self.decimal = source, reading.decimal
        with source.seekable() as file:
            stored = parquet.ParquetFile(file).schema_arrow
            self._stored = dict(
                zip(column_names(stored.names, source.label), stored.names, strict=True)
            )
        fields = [field.with_name(name) for field, name in zip(stored, self._stored, strict=True)]
        keys = [pa.field(key, pa.string()) for key in source.keys if key not in self._stored]
        self.schema = pa.schema(fields + keys, stored.metadata)
        self.names = tuple(self.schema.names)

    def parts(self, names: Sequence[str]) -> Iterator[Part]:
        """These columns' rows, in at least one part."""
        pa.set_cpu_count(thread_count())
        wanted, start = [self._stored[name] for name in names if name in self._stored], 0
        with self.source.seekable() as file:
            reader = parquet.ParquetFile(file, buffer_size=1 << 16, pre_buffer=False)
            for batch in reader.iter_batches(_batch_rows(reader.metadata), columns=wanted):
                batch.validate(full=True)
                columns = {name: self._column(batch, name) for name in names}
                yield ParquetPart(columns, start, self.source.label, self.decimal)
                start += len(batch)
        if not start:
            columns = {name: pa.nulls(0, self.schema.field(name).type) for name in names}
            yield ParquetPart(columns, 0, self.source.label, self.decimal)

    def _column(self, batch: pa.RecordBatch, name: str) -> Array:
        if name in self._stored:
            return batch.column(self._stored[name])
        return pa.repeat(arrow.texts([self.source.keys[name]])[0], len(batch))


@dataclass(frozen=True)
class ParquetPart(Part):
    """Decoded columns, from this row of the file on."""

    columns: dict[str, Array]
    start: int
    label: str
    decimal: str | None

    def read(self, names: Sequence[str], numeric: Collection[str] = ()) -> Cells:
        columns = {name: self.columns[name] for name in names}
        decimal = self.decimal or notation.decimal_mark(list(columns.values()))
        return Cells(columns, len(columns[names[0]]), decimal, self.where)

    def only(self, rows: Ints) -> Part:
        columns = {name: arrow.take(cells, rows) for name, cells in self.columns.items()}
        return replace(self, columns=columns)

    def where(self, row: int) -> str:
        """The file and number of a row."""
        return f"{self.label}, row {self.start + row + 1}"


def write_parquet(file: BinaryIO, batches: Iterable[pa.RecordBatch]) -> None:
    """Write at least one batch, all of one schema."""
    remaining = iter(batches)
    first = next(remaining)
    # Floats seldom repeat, and trying a dictionary on them doubles the time.
    repeating = [field.name for field in first.schema if not pa.types.is_floating(field.type)]
    with parquet.ParquetWriter(file, first.schema, use_dictionary=repeating) as writer:
        group, size = [], 0
        for batch in chain([first], remaining):
            group.append(batch)
            if (size := size + batch.nbytes) >= GROUP_BYTES:
                writer.write_table(pa.Table.from_batches(group))
                group, size = [], 0
        if group:
            writer.write_table(pa.Table.from_batches(group))


def _batch_rows(footer: parquet.FileMetaData) -> int:
    """Rows that hold about PART_CELLS values. It is the same whichever columns are read."""
    if not footer.num_row_groups:
        return 1
    group = footer.row_group(0)
    values = sum(group.column(at).num_values for at in range(group.num_columns))
    return int(min(max(PART_CELLS * group.num_rows // max(values, 1), 256), 1 << 16))
