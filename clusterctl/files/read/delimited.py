"""CSV and TSV files, cut into parts at row ends and parsed by Arrow, one part to a thread.

Columns whose first rows are bare numbers are parsed straight to floats. That is only a guess, made
for speed: a part in which it fails is parsed again as text.
"""

from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from copy import copy
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np
import pyarrow as pa
from pyarrow import csv

from clusterctl.core.arrays import Ints
from clusterctl.errors import DataError
from clusterctl.files import arrow
from clusterctl.files.arrow import Array
from clusterctl.files.read import notation
from clusterctl.files.read.dialect import Dialect, detect_dialect
from clusterctl.files.read.names import column_names
from clusterctl.files.read.notation import DecimalMark
from clusterctl.files.read.parts import Cells, Part
from clusterctl.files.read.records import LINE_ENDS, count_lines, unquoted, whole_rows
from clusterctl.files.read.sources import Source
from clusterctl.settings.reading import Reading

CHUNK_BYTES = 2 << 20
BYTES_PER_COLUMN = 4 << 10  # a wide table gets larger parts, since each column has a fixed cost
MAX_PART_BYTES = 16 << 20
FOOTER_BYTES = 16 << 10
MANY_TEXTS = 200  # columns: for each that it parses as text, Arrow reserves a whole part's size


class TextFile:
    """A delimited file whose first rows have been looked at."""

    schema = None

    def __init__(
        self, source: Source, reading: Reading, mark: DecimalMark, *, empty_rows: bool
    ) -> None:
        self.source, self.encoding, self._empty_rows = source, reading.encoding, empty_rows
        chunks = source.chunks(CHUNK_BYTES, self.encoding)
        head = _head(chunks, reading.skip_rows or 0)
        self._piped = chain([head], chunks) if source.pipe else None
        _check_start(head, source.label)
        self.dialect = detect_dialect(head, reading, source.label)
        _check_utf8(head[: self.dialect.start], source.label, 1)
        self.names = column_names(self.dialect.titles, source.label)
        self.titles = dict(zip(self.names, self.dialect.titles, strict=True))
        self.line = count_lines(head[: self.dialect.start]) + 1
        self._span: tuple[int, int] | None = None
        self.is_empty = self.dialect.is_empty
        wary = self.dialect.delimiter == ";"  # the usual company of decimal commas
        shown = mark.shown or self._first_mark(head[self.dialect.start :], DecimalMark(wary=wary))
        self.mark = replace(mark, shown=shown, wary=wary)

    def parts(self, names: Sequence[str]) -> Iterator[Part]:
        """The rows below the header, in at least one part."""
        if self._span:
            chunks = self.source.between(*self._span, CHUNK_BYTES)
        else:
            chunks = self._piped or self.source.chunks(CHUNK_BYTES, self.encoding)
            chunks = _after(chunks, self.dialect.start)
        size = min(len(self.names) * BYTES_PER_COLUMN, MAX_PART_BYTES)
        held: list[TextPart] = []  # until it is known that the file does not end soon after
        for part in self._parts(chunks, size, self.mark):
            held.append(part)
            while sum(len(each.text) for each in held[1:]) > FOOTER_BYTES:
                yield held.pop(0)
        text = b"".join(each.text for each in held)
        if not self._span or self._span[1] == self.source.size:
            text = _without_blank_end(text, self.dialect.delimiter)
        yield replace(held[0], text=text)

    def between(self, start: int, stop: int, line: int) -> "TextFile":
        """The rows in a range of the stored bytes, which starts on this line."""
        rows = copy(self)
        rows._span, rows.line = (start, stop), line
        return rows

    def _parts(self, chunks: Iterator[bytes], size: int, mark: DecimalMark) -> Iterator["TextPart"]:
        label = self.source.label
        for text, line in whole_rows(chunks, self.dialect.delimiter, size, label, self.line):
            yield TextPart(text, line, label, self.names, self.dialect, mark, self._empty_rows)

    def _first_mark(self, rows: bytes, unknown: DecimalMark) -> str | None:
        """The decimal mark that the first rows show: a few cells if they are enough, else all."""
        mark, names = None, self.names
        for text, some in ((rows[: 1 << 14], names), (rows, names[:MANY_TEXTS]), (rows, names)):
            with suppress(DataError):  # the cut may split a row; true faults are met again later
                mark = next(self._parts(iter([text]), 0, unknown)).read(some).decimal
            if mark in (".", ",") or (text is rows and some == names):
                break
        return mark


@dataclass(frozen=True)
class TextPart(Part):
    """Whole rows of text, from this line of the file on."""

    text: bytes
    line: int
    label: str
    names: tuple[str, ...]
    dialect: Dialect
    mark: DecimalMark
    empty_rows: bool  # whether a line of delimiters is a row

    def read(self, names: Sequence[str], numeric: Collection[str] = ()) -> Cells:
        _check_utf8(self.text, self.label, self.line)
        plain = {name for name, bare in zip(self.names, self.dialect.bare, strict=True) if bare}
        floats = set() if self.mark.doubts_points else plain.intersection(numeric)
        columns = self._parse_as_is(names, floats) or self._parse_tidied(names)
        named = dict(zip(names, columns, strict=True))
        return Cells(named, len(columns[0]), self.where, self.mark)

    def only(self, rows: Ints) -> Part:
        lines = (self.text[start : stop + 1] for start, stop in self._spans()[rows])
        return replace(self, text=b"".join(lines))

    def verbatim(self, names: Sequence[str], delimiter: str) -> Array | None:
        if delimiter != self.dialect.delimiter or tuple(names) != self.names:
            return None
        spans = self._spans()
        lasts = np.frombuffer(self.text, np.uint8)[spans[:, 1] - 1].tobytes()
        # Parsing has refused any ragged row, unless its last cells are empty or have no name.
        loose = b" " in lasts or delimiter.encode() in lasts or not self.dialect.titles[-1]
        return self._evened(spans) if loose else self._lines(spans)

    def where(self, row: int) -> str:
        """The file and line of a row."""
        start = self._spans()[row, 0]
        return f"{self.label}, line {self.line + count_lines(self.text[:start])}"

    def _parse_as_is(self, names: Sequence[str], floats: set[str]) -> list[Array] | None:
        """The columns, unless there are ragged rows, or rows of only spaces and delimiters."""
        if len(names) - len(floats) > MANY_TEXTS:
            return None
        try:
            columns = self._parse(names, floats)
        except pa.ArrowInvalid:
            return self._parse_as_is(names, set()) if floats else None
        first = columns[0]
        full = (
            not first.null_count
            if names[0] in floats
            else arrow.lengths(arrow.trim(first, " \t")).all()
        )
        return columns if full or len(first) == len(self._spans()) else None

    def _parse_tidied(self, names: Sequence[str]) -> list[Array]:
        """The columns as text. All cells are parsed as one column, and then dealt out."""
        lines, delimiter = self._evened(self._spans()), self.dialect.delimiter
        text = b"\n" + arrow.contents(arrow.join([lines, "\n"]))  # Arrow refuses empty text
        data = np.frombuffer(text, np.uint8).copy()
        data[unquoted(text, delimiter, delimiter)] = ord("\n")
        cells = csv.read_csv(
            pa.BufferReader(data),
            csv.ReadOptions(use_threads=False, block_size=len(data) + 1, column_names=["cell"]),
            csv.ParseOptions(
                delimiter=delimiter, newlines_in_values=True, ignore_empty_lines=False
            ),
            csv.ConvertOptions(column_types={"cell": pa.string()}, check_utf8=False),
        )["cell"].combine_chunks()
        places, count = {name: at for at, name in enumerate(self.names)}, len(lines)
        wanted = np.add.outer([places[name] for name in names], np.arange(count) * len(places))
        cells = arrow.take(cells, wanted.ravel() + 1)
        return [cells.slice(at * count, count) for at in range(len(names))]

    def _parse(self, names: Sequence[str], floats: set[str]) -> list[Array]:
        text = self.text
        if text[:1] in (b"", b"\xef"):  # Arrow refuses empty text, and drops what looks like a BOM
            text = b"\n" + text
        table = csv.read_csv(
            pa.BufferReader(text),
            csv.ReadOptions(use_threads=False, block_size=len(text) + 1, column_names=self.names),
            csv.ParseOptions(delimiter=self.dialect.delimiter, newlines_in_values=True),
            csv.ConvertOptions(
                column_types={
                    name: pa.float64() if name in floats else pa.string() for name in names
                },
                null_values=notation.MISSING,
                decimal_point="," if self.mark.shown == "," else ".",
                include_columns=names,
                check_utf8=False,
            ),
        )
        return [each.chunk(0) if each.num_chunks == 1 else each.combine_chunks() for each in table]

    def _spans(self) -> Ints:
        """m × 2: where each row that is not blank starts and stops."""
        delimiter = self.dialect.delimiter
        padding = " \t".replace(delimiter, "") if self.empty_rows else f" \t{delimiter}"
        stops = unquoted(self.text, LINE_ENDS, delimiter)
        spans = np.column_stack([np.append(0, stops[:-1] + 1), stops])
        spans = spans[spans[:, 0] < spans[:, 1]]
        firsts = np.frombuffer(self.text, np.uint8)[spans[:, 0]].tobytes()
        if any(character in firsts for character in padding.encode()):
            return spans[arrow.lengths(arrow.trim(self._lines(spans), padding)) > 0]
        return spans

    def _lines(self, spans: Ints) -> Array:
        lines_and_ends = arrow.between(self.text, np.append(spans, len(self.text)))
        return arrow.take(lines_and_ends, np.arange(0, spans.size, 2))

    def _evened(self, spans: Ints) -> Array:
        """The lines with a cell for each column. Only empty last cells may be extra or lacking."""
        lines, delimiter, width = self._lines(spans), self.dialect.delimiter, len(self.names)
        found = np.searchsorted(unquoted(self.text, delimiter, delimiter), spans)
        counts = found[:, 1] - found[:, 0] + 1
        if (counts == width).all():
            return lines
        named = max(
            (at + 1 for at, title in enumerate(self.dialect.titles) if title), default=width
        )
        rows = lines.to_pylist()
        for row in np.flatnonzero(counts != width).tolist():
            bare = rows[row].rstrip(f" {delimiter}")
            filled = counts[row] - rows[row].count(delimiter, len(bare))
            if (bare and counts[row] < named) or filled > width:
                raise DataError(
                    f"{self.where(row)}: expected {width} cells, found {counts[row]}. "
                    "Correct the row, or check --delimiter and --skip-rows"
                )
            rows[row] = bare + delimiter * (width - filled)
        return arrow.texts(rows)


def _head(chunks: Iterator[bytes], skipped: int) -> bytes:
    """Enough of the start to show the dialect, even after skipped lines or with very long rows."""
    head = bytearray()
    lines = 0
    for chunk in chunks:
        head += chunk
        lines += count_lines(chunk)
        if lines > skipped + 8 or (lines >= skipped and len(head) > MAX_PART_BYTES):
            break
    return bytes(head)


def _after(chunks: Iterator[bytes], start: int) -> Iterator[bytes]:
    for chunk in chunks:
        yield chunk[start:]
        start = max(start - len(chunk), 0)


def _without_blank_end(text: bytes, delimiter: str) -> bytes:
    last = len(text.rstrip(f" \t{delimiter}{LINE_ENDS}".encode()))
    return text[: last + len(text[last:].splitlines(keepends=True)[0])] if last else b"\n"


def _check_start(head: bytes, label: str) -> None:
    if head.startswith((b"\xff\xfe", b"\xfe\xff")) or b"\0" in head[:4]:
        raise DataError(f"{label} is not UTF-8 text. If it is UTF-16, say --encoding utf-16")
    if head[:100].translate(None, b" \r\n\t[").startswith(b'{"'):
        raise DataError(f"{label} is JSON: give the table as CSV, TSV or Parquet")


def _check_utf8(text: bytes, label: str, line: int) -> None:
    try:
        text.isascii() or text.decode()
    except UnicodeDecodeError as error:
        raise DataError(
            f"{label}, line {line + count_lines(text[: error.start])}: the text is not UTF-8. "
            "Name its encoding, as in --encoding cp1252"
        ) from error
