"""Tables whose columns have types: what Parquet, Arrow, JSON lines and frames have in common."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import pyarrow as pa

from clusterctl.core.arrays import Ints
from clusterctl.files import arrow
from clusterctl.files.arrow import Array, Schema
from clusterctl.files.read.names import column_names
from clusterctl.files.read.notation import DecimalMark
from clusterctl.files.read.parts import Cells, Part
from clusterctl.files.read.sources import Source

PART_BYTES = 8 << 20
FEWEST_ROWS, MOST_ROWS = 256, 1 << 16  # in a part
UNVIEWED = {pa.string_view(): pa.string(), pa.binary_view(): pa.binary()}


class TypedFile(ABC):
    """A file of record batches. The keys in its folders' names are further columns."""

    dialect = None

    def __init__(self, source: Source, stored: Schema, mark: DecimalMark) -> None:
        self.source, self.mark = source, mark
        names = column_names(stored.names, source.label)
        self._stored = dict(zip(names, stored.names, strict=True))
        fields = [field.with_name(name) for field, name in zip(stored, names, strict=True)]
        keys = [pa.field(key, pa.string()) for key in source.keys if key not in names]
        self.schema = pa.schema(fields + keys, stored.metadata)
        self.names = tuple(self.schema.names)
        self.titles = {name: self._stored.get(name, name) for name in self.names}
        self._start = 0  # the number of its first row

    @abstractmethod
    def batches(self, stored: list[str]) -> Iterator[pa.RecordBatch]:
        """The rows, with at least the columns that are stored under these names."""

    @property
    def is_empty(self) -> bool:
        """Whether it has no row."""
        return not any(map(len, self.batches([])))

    def cut(self, size: int) -> Iterator[tuple["TypedFile", int]]:
        """Runs of rows of about `size` stored bytes, each with its bytes, if the format allows."""
        yield self, self.source.size

    def parts(self, names: Sequence[str]) -> Iterator[Part]:
        """These columns' rows, in at least one part."""
        start = self._start
        kinds = {name: usable_field(self.schema.field(name)).type for name in names}
        for batch in self.batches([self._stored[name] for name in names if name in self._stored]):
            columns = {name: arrow.cast(self._column(batch, name), kinds[name]) for name in names}
            yield TypedPart(columns, start, self.source.label, self.mark)
            start += len(batch)
        if start == self._start:
            columns = {name: pa.nulls(0, kinds[name]) for name in names}
            yield TypedPart(columns, 0, self.source.label, self.mark)

    def _column(self, batch: pa.RecordBatch, name: str) -> Array:
        if name not in self._stored:
            return pa.repeat(arrow.texts([self.source.keys[name]])[0], len(batch))
        return batch.column(self._stored[name])


class HeldTable(TypedFile):
    """An Arrow table in memory."""

    def __init__(self, source: Source, table: pa.Table, mark: DecimalMark) -> None:
        super().__init__(source, table.schema, mark)
        self._table = table

    def batches(self, stored: list[str]) -> Iterator[pa.RecordBatch]:
        return resized(self._table.to_batches(), stored)


@dataclass(frozen=True)
class TypedPart(Part):
    """Decoded columns, from this row of the file on."""

    columns: dict[str, Array]
    start: int
    label: str
    mark: DecimalMark

    def read(self, names: Sequence[str], numeric: Collection[str] = ()) -> Cells:
        columns = {name: self.columns[name] for name in names}
        return Cells(columns, len(columns[names[0]]), self.where, self.mark)

    def only(self, rows: Ints) -> Part:
        columns = {name: arrow.take(cells, rows) for name, cells in self.columns.items()}
        return replace(self, columns=columns)

    def where(self, row: int) -> str:
        """The file and number of a row."""
        return f"{self.label}, row {self.start + row + 1}"


def exact_type(files: Sequence[TypedFile], name: str, common: pa.DataType) -> pa.DataType | None:
    """A type that holds every file's cells in a column unchanged: `common`, or one file's own."""

    def holds(kind: pa.DataType) -> bool:
        others = (file for file in files if file.schema.field(name).type != kind)
        parts = (part for file in others for part in file.parts([name]))
        return all(arrow.fits(part.read([name]).columns[name], kind) for part in parts)

    own = (file.schema.field(name).type for file in files)
    return next(filter(holds, dict.fromkeys([common, *own])), None)


def resized(batches: Iterable[pa.RecordBatch], names: list[str]) -> Iterator[pa.RecordBatch]:
    """Some columns of the batches, which are joined or cut to about the size of a part."""

    def joined(held: list[pa.RecordBatch], size: int) -> Iterator[pa.RecordBatch]:
        table = pa.Table.from_batches(held)
        rows = part_rows(size / len(table))
        for start in range(0, len(table), rows):
            yield from table.slice(start, rows).combine_chunks().to_batches()

    held, size = [], 0
    for batch in filter(len, batches):
        wanted = batch.select(names or batch.schema.names[:1])
        # The dictionaries of several batches may not fit the indices of one.
        held.append(wanted.cast(pa.schema(map(usable_field, wanted.schema))))
        if (size := size + batch.nbytes) >= PART_BYTES:
            yield from joined(held, size)
            held, size = [], 0
    if held:
        yield from joined(held, size)


def part_rows(row_bytes: float) -> int:
    """How many rows of this size make a part."""
    return int(min(max(PART_BYTES / max(row_bytes, 1), FEWEST_ROWS), MOST_ROWS))


def usable_field(field: pa.Field) -> pa.Field:
    """The field without views, which Arrow's functions lack, and with dictionaries of text only.

    Their indices are wide enough for the dictionaries of all parts together.
    """
    return retyped(field, _usable_type)


def retyped(field: pa.Field, change: Callable[[pa.DataType], pa.DataType]) -> pa.Field:
    """The field with a change made to its type, or to those of its items at any depth."""
    kind = field.type
    if not kind.num_fields:
        return field.with_type(change(kind))
    if pa.types.is_struct(kind):
        return field.with_type(pa.struct(retyped(each, change) for each in kind))
    if pa.types.is_map(kind):
        key, item = retyped(kind.key_field, change), retyped(kind.item_field, change)
        return field.with_type(pa.map_(key, item, kind.keys_sorted))
    if pa.types.is_large_list(kind):
        return field.with_type(pa.large_list(retyped(kind.value_field, change)))
    if pa.types.is_list(kind) or pa.types.is_fixed_size_list(kind):
        items = retyped(kind.value_field, change)
        return field.with_type(pa.list_(items, getattr(kind, "list_size", -1)))
    return field


def _usable_type(kind: pa.DataType) -> pa.DataType:
    if not pa.types.is_dictionary(kind):
        return next((new for old, new in UNVIEWED.items() if old == kind), kind)
    values = _usable_type(kind.value_type)
    return pa.dictionary(pa.int32(), values, kind.ordered) if values in arrow.TEXT else values
