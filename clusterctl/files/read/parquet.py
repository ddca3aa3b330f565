"""Parquet files, read in batches of the columns that are wanted."""

import math
from collections.abc import Iterable, Iterator
from contextlib import suppress
from copy import copy
from functools import partial
from itertools import islice

import numpy as np
import pyarrow as pa
from pyarrow import parquet

from clusterctl.core.threads import thread_count
from clusterctl.files import arrow
from clusterctl.files.read.notation import DecimalMark
from clusterctl.files.read.sources import Source
from clusterctl.files.read.typed import FEWEST_ROWS, PART_BYTES, TypedFile, part_rows
from clusterctl.files.store.budget import THREAD, Budget
from clusterctl.files.store.spill import SpillList

SPARK = b"org.apache.spark.version"  # it stores microseconds, so its INT96 times need no check
PARTS_IN_LIMIT = 64  # so many would fit in --memory-limit if every row held the longest text
DECODER_BYTES = 5 << 20  # the most that Arrow holds for a column: a page and a dictionary, twice


class ParquetFile(TypedFile):
    """A Parquet file whose footer has been read."""

    def __init__(self, source: Source, mark: DecimalMark, budget: Budget) -> None:
        with source.seekable() as file:
            footer = parquet.read_metadata(file)
            self._reader = partial(
                parquet.ParquetFile,
                coerce_int96_timestamp_unit=_int96_unit(file, footer),
                page_checksum_verification=True,
            )
            stored = self._reader(file, metadata=footer).schema_arrow
            super().__init__(source, stored, mark)
        self._decoder_limit = THREAD + budget.row_allowance()
        self._largest_part = min(budget.limit / PARTS_IN_LIMIT, 4 * PART_BYTES)
        self._groups: list[int] | None = None  # unless it is all of them

    def cut(self, size: int) -> Iterator[tuple["ParquetFile", int]]:
        """Runs of row groups of about `size` stored bytes, each with its bytes."""
        if (count := round(self.source.size / size)) < 2:
            yield self, self.source.size
            return
        with self.source.seekable() as file:
            footer = parquet.read_metadata(file)
        rows = np.array([footer.row_group(at).num_rows for at in range(footer.num_row_groups)])
        starts, total = np.cumsum(rows) - rows, max(footer.num_rows, 1)
        runs = (starts + rows // 2) * count // total  # the one that each group's middle falls in
        for groups in np.split(np.arange(len(runs)), np.flatnonzero(np.diff(runs)) + 1):
            run = copy(self)
            run._groups, run._start = groups.tolist(), int(starts[groups[:1]].sum())
            yield run, int(self.source.size * (rows[groups].sum() / total))

    def batches(self, stored: list[str]) -> Iterator[pa.RecordBatch]:
        if thread_count() > 1:
            pa.set_cpu_count(thread_count())
        # Each read of a remote file is a request, so there they are few and large.
        buffer = max(PART_BYTES // (len(stored) or 1) if self.source.filesystem else 0, 1 << 16)
        with self.source.seekable() as file:
            reader = self._reader(file, buffer_size=buffer, pre_buffer=False)
            longest = self._longest_text(file, reader.metadata)
            rows = _batch_rows(reader, self._groups, longest / self._largest_part)
            for batch in self._decoded(reader, stored, rows):
                batch.validate(full=True)
                yield batch

    def _longest_text(self, file: pa.NativeFile, footer: parquet.FileMetaData) -> int:
        """The bytes of the longest text in the first dictionaries, which later rows may repeat."""
        names = [self.titles[field.name] for field in self.schema if field.type in arrow.TEXT]
        names = [name for name in names if name not in self.source.keys]
        if not names:
            return 0
        reader = self._reader(
            file, metadata=footer, read_dictionary=names, buffer_size=1 << 16, pre_buffer=False
        )
        with suppress(OSError):  # text in a delta encoding cannot be read as a dictionary
            for batch in reader.iter_batches(1, self._groups, names):
                texts = (arrow.cast(column.dictionary, pa.string()) for column in batch.columns)
                return max(int(arrow.lengths(each).max(initial=0)) for each in texts)
        return 0

    def _decoded(
        self, reader: parquet.ParquetFile, wanted: list[str], rows: int
    ) -> Iterator[pa.RecordBatch]:
        """The batches. If decoders for all columns would not fit, a few are read at a time."""
        footer, threaded = reader.metadata, thread_count() > 1
        read = partial(reader.iter_batches, rows, use_threads=threaded)
        count = math.ceil(_decoder_bytes(footer) / self._decoder_limit) or 1
        # Arrow ends a batch with its row group if it reads a dictionary, so then all batches do.
        if count == 1 and not any(map(_has_dictionary, self.schema.types)):
            yield from read(self._groups, wanted)
            return
        step = math.ceil(len(self._stored) / count)
        subsets = [wanted[at : at + step] for at in range(0, len(wanted) or 1, step)]
        for group in self._groups or range(footer.num_row_groups):
            others = [_spilled(read([group], subset)) for subset in subsets[1:]]
            for batches in zip(read([group], subsets[0]), *others, strict=True):
                names = [name for batch in batches for name in batch.schema.names]
                columns = [column for batch in batches for column in batch.columns]
                yield pa.record_batch(columns, names) if others else batches[0]


def _spilled(batches: Iterable[pa.RecordBatch]) -> SpillList[pa.RecordBatch]:
    spilled: SpillList[pa.RecordBatch] = SpillList(0)
    for batch in batches:
        spilled.append(batch, 1)
    arrow.release()
    return spilled


def _has_dictionary(kind: pa.DataType) -> bool:
    inner = (kind.field(at).type for at in range(kind.num_fields))
    return bool(pa.types.is_dictionary(kind)) or any(map(_has_dictionary, inner))


def _decoder_bytes(footer: parquet.FileMetaData) -> int:
    # Not column by column: asking a damaged footer about one can abort the process.
    stored = footer.row_group(0).total_byte_size if footer.num_row_groups else 0
    return int(min(3 * stored, DECODER_BYTES * footer.num_columns))


def _batch_rows(reader: parquet.ParquetFile, groups: list[int] | None, share: float) -> int:
    """Rows that take about PART_BYTES, whichever columns are read. One takes at least `share`."""
    fields = reader.schema_arrow
    varying = [each.name for each in fields if not pa.types.is_primitive(each.type)]
    size = 8.0 * len(fields)
    # Text that repeats is stored once, so only decoding shows its size.
    for first in islice(reader.iter_batches(FEWEST_ROWS, groups, varying), bool(varying)):
        size += 2 * first.get_total_buffer_size() / max(len(first), 1)
    return part_rows(max(size, share * PART_BYTES))


def _int96_unit(file: pa.NativeFile, footer: parquet.FileMetaData) -> str:
    """The unit for old INT96 timestamps, which no 64-bit type holds whole.

    Microseconds, unless the file has finer times and no date beyond nanoseconds' range (2262).
    """
    if SPARK in (footer.metadata or {}):
        return "us"
    fine = parquet.ParquetFile(file, metadata=footer)
    coarse = parquet.ParquetFile(file, metadata=footer, coerce_int96_timestamp_unit="us")
    pairs = zip(fine.schema_arrow, coarse.schema_arrow, strict=True)
    names = [one.name for one, other in pairs if one != other and pa.types.is_timestamp(one.type)]
    finer = False
    for name in names:
        readings = (each.iter_batches(columns=[name]) for each in (fine, coarse))
        for batches in zip(*readings, strict=True):
            nanos, micros = (arrow.to_ints(each.column(0), null=0) for each in batches)
            if (nanos // 1000 != micros).any():
                return "us"
            finer |= bool((nanos % 1000).any())
    return "ns" if finer else "us"
