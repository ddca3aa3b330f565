"""Opening DATA: one table of rows, however many files and whatever their format."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from copy import copy
from dataclasses import replace
from functools import cached_property
from typing import Any, TypeAlias

import pyarrow as pa

from clusterctl.errors import DataError
from clusterctl.files import uris
from clusterctl.files.arrow import Schema
from clusterctl.files.read.delimited.file import TextFile
from clusterctl.files.read.names import Names
from clusterctl.files.read.notation import DecimalMark
from clusterctl.files.read.parts import Part
from clusterctl.files.read.sources import Source, find_sources
from clusterctl.files.read.typed import HeldTable, TypedFile, exact_type
from clusterctl.files.store.budget import TABLE_COLUMN, Budget
from clusterctl.files.store.shards import LocalShard, Shards
from clusterctl.settings.reading import Reading
from clusterctl.text import counted, listed, quoted

File: TypeAlias = TextFile | TypedFile


class Table:
    """Files with the same columns, read one after another. The first sets order and dialect."""

    def __init__(self, label: str, files: Sequence[File], reading: Reading, budget: Budget):
        self.label, self.files, self.budget = label, files, budget
        self.remote: Shards[Table] | None = None  # its shards, once they are given to workers
        first = files[0]
        self.names, self.dialect, self.decimal = first.names, first.dialect, first.mark.shown
        columns = f"a table of {counted(len(self.names), 'column')}"
        budget.require(len(self.names) * TABLE_COLUMN, columns, "give it fewer columns")
        self.titles = dict(first.titles)  # each name as the file has it; "" if it has none
        self.find = Names(self.names, label)
        for file in files[1:]:
            _check_alike(first, file)
        self._na = [self._scoped(code) for code in reading.na]
        self.date_order = reading.date_order

    @property
    def shards(self) -> Shards["Table"]:
        """The table where its rows are worked on."""
        return self.remote or LocalShard(self)

    def shard(self, files: Sequence[File]) -> "Table":
        """Some of its rows, for a worker, whose memory Dask looks after."""
        shard = copy(self)
        shard.files, shard.budget = files, Budget()
        return shard

    def parts(self, names: Sequence[str]) -> Iterator[Part]:
        """Every row, in order, in at least one part. Only these columns may be read from them."""
        for file in self.files:
            yield from file.parts(names)

    def na(self, name: str) -> tuple[str, ...]:
        """What --na calls missing in a column."""
        return tuple(code for column, code in self._na if column in (None, name))

    def is_at(self, path: str) -> bool:
        """Whether writing to this path would replace one of the table's files, or their folder."""
        return any(file.source.is_at(path) for file in self.files)

    @property
    def is_empty(self) -> bool:
        """Whether it has no row. Asking does not use up a pipe."""
        return all(file.is_empty for file in self.files)

    @property
    def warnings(self) -> tuple[str, ...]:
        """What was assumed about the header, where the user should know."""
        return (self.dialect.warning,) if self.dialect and self.dialect.warning else ()

    def footer_warnings(self) -> list[str]:
        """Which closing rows were left out. Ask after the rows have been read, or they will be."""
        footers = [each for own in self.shards.fetch(_footers) for each in own]
        others = f". Footers are left out of {counted(len(footers) - 1, 'more file')} too"
        return [footers[0] + others * (len(footers) > 1)] if footers else []

    @cached_property
    def schema(self) -> Schema | None:
        """The types that hold every file's columns, if the files have types."""
        if self.dialect:
            return None
        try:
            return pa.unify_schemas([f.schema for f in self.files], promote_options="permissive")
        except pa.ArrowException as error:
            raise DataError(f"the files of {self.label} have different types: {error}") from error

    def exact_schema(self, names: Sequence[str]) -> Schema | None:
        """The schema, with types that change no cell of these columns. It may read them."""
        if (schema := self.schema) is None:
            return None
        files = [file for file in self.files if isinstance(file, TypedFile)]
        for name in names:
            field = schema.field(name)
            if (kind := exact_type(files, name, field.type)) is None:
                kinds = listed(list(dict.fromkeys(str(f.schema.field(name).type) for f in files)))
                raise DataError(
                    f"column {name!r} has different types in the files of {self.label} ({kinds}), "
                    "and none holds all of its values: write CSV, or leave it out with --keep"
                )
            if kind != field.type:
                schema = schema.set(schema.get_field_index(name), field.with_type(kind))
        return schema

    def _scoped(self, code: str) -> tuple[str | None, str]:
        column, _, value = code.rpartition("=")
        if not column or not value:
            return None, code.strip()
        return self.find.one(column, "for --na"), value.strip()


@contextmanager
def open_table(
    reading: Reading,
    *,
    once: bool = False,
    budget: Budget = Budget(),
    usual_decimal: str | None = None,
    empty_rows: bool = False,
) -> Iterator[Table]:
    """The table that the settings name.

    With `once`, piped text is streamed and not kept. Numbers that fit either decimal mark are read
    with `usual_decimal`. With `empty_rows`, a line of delimiters above other rows is a row of gaps.
    """
    mark = DecimalMark(reading.decimal, usual_decimal)

    def opened(source: Source) -> File:
        # Each format's library is slow to import, so only a file of that format does it.
        own = reading
        match source.format:
            case "Parquet":
                from clusterctl.files.read.parquet import ParquetFile

                return ParquetFile(source, mark, budget)
            case "Arrow":
                from clusterctl.files.read.ipc import ArrowFile

                return ArrowFile(source, mark)
            case "JSON lines":
                from clusterctl.files.read.jsonl import JsonFile

                return JsonFile(source, reading.encoding, mark)
            case "workbook":
                from clusterctl.files.read.delimited.workbook import sheet_as_text

                source, own = sheet_as_text(source, reading, budget)
        return TextFile(source, own, replace(mark, shown=own.decimal), empty_rows=empty_rows)

    with ExitStack() as stack:
        sources = find_sources(reading.data, stack, once=once)
        filled = [source for source in sources if source.magic] or sources
        if odd := [source for source in filled if source.format != filled[0].format]:
            both = f"{filled[0].label} and {odd[0].label}"
            raise DataError(f"{both} are in different formats: pick the files with a glob")
        files = [opened(source) for source in filled]
        label = files[0].source.label if len(sources) == 1 else uris.plain(str(reading.data))
        yield Table(label, files, reading, budget)


def is_table(data: Any) -> bool:
    """Whether this is a table that `table_of` takes, and not an array or a single column."""
    is_column = isinstance(data, pa.ChunkedArray) or len(getattr(data, "shape", (0, 0))) == 1
    return hasattr(data, "__arrow_c_stream__") and not is_column


def table_of(
    data: Any,
    extra: Mapping[str, Any] | None = None,
    *,
    label: str = "the table",
    na: Sequence[str] = (),
    usual_decimal: str | None = None,
) -> Table:
    """A pandas, Polars or Arrow table, with any `extra` arrays, series or lists as columns."""
    try:
        held = pa.RecordBatchReader.from_stream(data).read_all()
        for name, values in (extra or {}).items():
            if len(values) != len(held):
                raise DataError(f"{label} has {len(held):,} rows, and {name} has {len(values):,}")
            streams = hasattr(values, "__arrow_c_stream__")
            held = held.append_column(name, pa.chunked_array(values if streams else [values]))
    except DataError:
        raise
    except (pa.ArrowException, ValueError, TypeError, OverflowError) as error:
        raise DataError(f"cannot read {label}: {'. '.join(map(str, error.args))}") from error
    file = HeldTable(Source(label, "", b"", piped=True), held, DecimalMark(usual=usual_decimal))
    return Table(label, [file], Reading(na=tuple(na)), Budget())


def _footers(table: Table) -> list[str]:
    return [text for f in table.files if isinstance(f, TextFile) and (text := f.footer_warning())]


def _check_alike(first: File, other: File) -> None:
    both = f"{first.source.label} and {other.source.label}"
    if odd := sorted(set(first.names) ^ set(other.names)):
        raise DataError(f"{both} have different columns: only one of them has {quoted(odd)}")
