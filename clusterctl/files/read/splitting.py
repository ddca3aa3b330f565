"""Cutting a table into shards, each of which a worker can read without the others.

The cuts depend on the files alone, so no sum depends on how many workers there are. Parquet is cut
between row groups, and plain text at line ends that lie outside quotes.
"""

import codecs
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from clusterctl.files.read.delimited.file import CHUNK_BYTES, TextFile
from clusterctl.files.read.delimited.records import count_lines, unquoted
from clusterctl.files.read.tables import File, Table
from clusterctl.files.store.shards import Shards

Spread = Callable[[Sequence[Any]], Shards[Any]]  # hands one value to each shard

LEAST_BYTES = 1 << 20
MOST_BYTES = 256 << 20


@dataclass(frozen=True)
class LineRange:
    """Whole lines of a text file, before it is known whether they start inside a quoted cell."""

    stop: int
    lines: int
    ends_quoted: tuple[bool, bool]  # if it starts outside quotes, and if inside


def split(table: Table, spread: Spread) -> Shards[Table]:
    """The table in shards. Their size and number both grow as the square root of its size."""
    total = sum(file.source.size for file in table.files)
    size = min(max(math.isqrt(total * LEAST_BYTES), LEAST_BYTES), MOST_BYTES)
    groups: list[list[File]] = []
    filled = size
    for whole in table.files:
        cut = _cut_text(whole, size, spread) if isinstance(whole, TextFile) else whole.cut(size)
        for file, length in cut:
            if filled + length / 2 >= size:
                groups.append([])
                filled = 0
            groups[-1].append(file)
            filled += length
    return spread([table.shard(files) for files in groups])


def _cut_text(file: TextFile, size: int, spread: Spread) -> Iterator[tuple[File, int]]:
    start, end, line = file.dialect.start, file.source.size, file.line
    count = round((end - start) / size)
    is_plain = file.source.format == "text" and not file.source.codec
    if count < 2 or not is_plain or codecs.lookup(file.encoding).name != "utf-8":
        yield file, end
        return
    marks = [start + (end - start) * at // count for at in range(count + 1)]
    ranges = spread([(file, *span) for span in pairwise(marks)]).fetch(_line_range)
    lines, quoted = 0, False
    for each in ranges:
        lines, quoted = lines + each.lines, each.ends_quoted[quoted]
        if each.stop > start and (not quoted or each.stop == end):
            yield file.between(start, each.stop, line), each.stop - start
            start, line, lines = each.stop, line + lines, 0


def _line_range(job: tuple[TextFile, int, int]) -> LineRange:
    """The lines that start from one position up to another."""
    file, first, last = job
    start = first if first == file.dialect.start else _line_start(file, first)
    stop, delimiter = _line_start(file, last), file.dialect.delimiter
    with file.source.seekable() as stream:
        text = stream.read_at(stop - start, start)
    if b'"' not in text:
        return LineRange(stop, count_lines(text), (False, True))
    # A byte that no row ends with is put last, to see whether it is found outside quotes.
    outside, inside = (
        len(marked) - 1 not in unquoted(marked, "\0", delimiter)
        for marked in (text + b"\0", b'" ' + text + b"\0")
    )
    return LineRange(stop, count_lines(text), (outside, inside))


def _line_start(file: TextFile, position: int) -> int:
    """The first start of a line from a position on, or the end of the file."""
    with file.source.seekable() as stream:
        for start in range(position - 1, file.source.size, CHUNK_BYTES):
            if (found := stream.read_at(CHUNK_BYTES, start).find(b"\n")) >= 0:
                return int(start + found + 1)
    return file.source.size
