"""Tables whose columns have types: what Parquet, Arrow and a data frame have in common."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace

import pyarrow as pa

from clusterctl.core.arrays import Ints
from clusterctl.files import arrow
from clusterctl.files.arrow import Array, Schema
from clusterctl.files.read.names import column_names
from clusterctl.files.read.parts import Cells, Part
from clusterctl.files.read.sources import Source

PART_BYTES = 8 << 20
FEWEST_ROWS, MOST_ROWS = 256, 1 << 16  # in a part


class TypedFile(ABC):
    """A file of record batches. The keys in its folders' names are further columns."""

    dialect = None

    def __init__(self, source: Source, stored: Schema, decimal: str | None) -> None:
        self.source, self.decimal = source, decimal
        names = column_names(stored.names, source.label)
        self._stored = dict(zip(names, stored.names, strict=True))
        fields = [field.with_name(name) for field, name in zip(stored, names, strict=True)]
        keys = [pa.field(key, pa.string()) for key in source.keys if key not in names]
        self.schema = pa.schema(fields + keys, stored.metadata)
        self.names = tuple(self.schema.names)
        self._start = 0  # the number of its first row

    @abstractmethod
    def batches(self, stored: list[str]) -> Iterator[pa.RecordBatch]:
        """The rows, with at least the columns that are stored under these names."""

    def cut(self, size: int) -> Iterator[tuple["TypedFile", int]]:
        """Runs of rows of about `size` stored bytes, each with its bytes, if the format allows."""
        yield self, self.source.size

    def parts(self, names: Sequence[str]) -> Iterator[Part]:
        """These columns' rows, in at least one part."""
        start = self._start
        for batch in self.batches([self._stored[name] for name in names if name in self._stored]):
            columns = {name: self._column(batch, name) for name in names}
            yield TypedPart(columns, start, self.source.label, self.decimal)
            start += len(batch)
        if start == self._start:
            columns = {name: pa.nulls(0, _usable(self.schema.field(name).type)) for name in names}
            yield TypedPart(columns, 0, self.source.label, self.decimal)

    def _column(self, batch: pa.RecordBatch, name: str) -> Array:
        if name not in self._stored:
            return pa.repeat(arrow.texts([self.source.keys[name]])[0], len(batch))
        column = batch.column(self._stored[name])
        return arrow.cast(column, _usable(column.type))


class HeldTable(TypedFile):
    """An Arrow table in memory."""

    def __init__(self, source: Source, table: pa.Table, decimal: str | None = None) -> None:
        super().__init__(source, table.schema, decimal)
        self._table = table

    def batches(self, stored: list[str]) -> Iterator[pa.RecordBatch]:
        table = self._table
        rows = part_rows(table.get_total_buffer_size() / max(len(table), 1))
        wanted = table.select(stored or table.column_names[:1])
        for start in range(0, len(table), rows):
            yield from wanted.slice(start, rows).combine_chunks().to_batches()


@dataclass(frozen=True)
class TypedPart(Part):
    """Decoded columns, from this row of the file on."""

    columns: dict[str, Array]
    start: int
    label: str
    decimal: str | None

    def read(self, names: Sequence[str], numeric: Collection[str] = ()) -> Cells:
        columns = {name: self.columns[name] for name in names}
        return Cells(columns, len(columns[names[0]]), self.where, self.decimal)

    def only(self, rows: Ints) -> Part:
        columns = {name: arrow.take(cells, rows) for name, cells in self.columns.items()}
        return replace(self, columns=columns)

    def where(self, row: int) -> str:
        """The file and number of a row."""
        return f"{self.label}, row {self.start + row + 1}"


def part_rows(row_bytes: float) -> int:
    """How many rows of this size make a part."""
    return int(min(max(PART_BYTES / max(row_bytes, 1), FEWEST_ROWS), MOST_ROWS))


def _usable(kind: pa.DataType) -> pa.DataType:
    """The type without views, which Arrow's functions lack, and with dictionaries of text only."""
    if pa.types.is_dictionary(kind):
        values = _usable(kind.value_type)
        return (
            pa.dictionary(kind.index_type, values, kind.ordered) if values in arrow.TEXT else values
        )
    if pa.types.is_struct(kind):
        return pa.struct([field.with_type(_usable(field.type)) for field in kind])
    if pa.types.is_map(kind):
        return pa.map_(_usable(kind.key_type), _usable(kind.item_type))
    if isinstance(kind, pa.ListType | pa.LargeListType | pa.FixedSizeListType):
        items = _usable(kind.value_type)
        return kind if items == kind.value_type else pa.list_(items)
    return {pa.string_view(): pa.string(), pa.binary_view(): pa.binary()}.get(kind, kind)
