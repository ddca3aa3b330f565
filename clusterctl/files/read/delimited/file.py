"""A CSV or TSV file, cut at row ends into parts that any thread can parse."""

from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import suppress
from copy import copy
from dataclasses import replace
from itertools import chain

from clusterctl.errors import DataError
from clusterctl.files.read.delimited.dialect import detect_dialect
from clusterctl.files.read.delimited.footer import footer_rows
from clusterctl.files.read.delimited.part import MANY_TEXTS, TextPart
from clusterctl.files.read.delimited.records import LINE_ENDS, check_utf8, count_lines, whole_rows
from clusterctl.files.read.names import column_names
from clusterctl.files.read.notation import DecimalMark
from clusterctl.files.read.parts import Part
from clusterctl.files.read.sources import Source
from clusterctl.files.text import shown
from clusterctl.settings.reading import Reading
from clusterctl.text import counted, listed

CHUNK_BYTES = 2 << 20
BYTES_PER_COLUMN = 4 << 10  # a wide table gets larger parts, since each column has a fixed cost
MAX_PART_BYTES = 16 << 20
FOOTER_BYTES = 16 << 10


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
        if self.dialect.titles[0].startswith('{"'):
            raise DataError(f"{source.label} has JSON lines below other text: remove that text")
        check_utf8(head[: self.dialect.start], source.label, 1)
        self.names = column_names(self.dialect.titles, source.label)
        self.titles = dict(zip(self.names, self.dialect.titles, strict=True))
        self.line = count_lines(head[: self.dialect.start]) + 1
        self._span: tuple[int, int] | None = None
        self.is_empty = self.dialect.layout.rows[-1].start < self.dialect.start
        # The warning about its footer, or "" if it has none. That is known once the end is read.
        self._footer: str | None = "" if reading.no_footer else None
        # Semicolons usually go with decimal commas.
        mark = replace(mark, points_may_group=self.dialect.delimiter == ";")
        self.mark = replace(mark, shown=mark.shown or self._first_mark(head, mark))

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
        last = replace(held[0], text=b"".join(each.text for each in held))
        yield self._without_footer(last) if self._has_end else last

    def footer_warning(self) -> str | None:
        """Which rows at the end are not data, if any. It reads to the end if nothing has."""
        if self._footer is None and self._has_end:
            deque(self.parts(()), maxlen=0)
        return self._footer

    def between(self, start: int, stop: int, line: int) -> "TextFile":
        """The rows in a range of the stored bytes, which starts on this line."""
        rows = copy(self)
        rows._span, rows.line = (start, stop), line
        return rows

    @property
    def _has_end(self) -> bool:
        return not self._span or self._span[1] == self.source.size

    def _without_footer(self, last: TextPart) -> TextPart:
        text = _without_blank_end(last.text, self.dialect.delimiter)
        if self._footer == "" or not (rows := footer_rows(text, self.dialect)):
            self._footer = ""
        else:
            text = text[: rows[0].start]
            firsts = listed([shown(next(filter(None, row.cells))) for row in rows], 3)
            self._footer = (
                f"{last.label}, line {last.line + count_lines(text)}: a footer of "
                f"{counted(len(rows), 'row')} ({firsts}) is not clustered or written. "
                "If it is data, say --no-footer"
            )
        return replace(last, text=_without_blank_end(text, self.dialect.delimiter))

    def _parts(self, chunks: Iterator[bytes], size: int, mark: DecimalMark) -> Iterator[TextPart]:
        label = self.source.label
        for text, line in whole_rows(chunks, self.dialect.delimiter, size, label, self.line):
            yield TextPart(text, line, label, self.names, self.dialect, mark, self._empty_rows)

    def _first_mark(self, head: bytes, known: DecimalMark) -> str | None:
        """The decimal mark that the first rows show. For speed, a few cells are tried first."""
        rows, names, unknown = head[self.dialect.start :], self.names, replace(known, usual=None)
        mark = None
        for text, some in ((rows[: 1 << 14], names), (rows, names[:MANY_TEXTS]), (rows, names)):
            with suppress(DataError):  # the cut may split a row; true faults are met again later
                mark = next(self._parts(iter([text]), 0, unknown)).read(some).decimal
            if mark in (".", ",") or (text is rows and some == names):
                break
        return mark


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
    if head[:100].translate(None, b" \r\n\t").startswith(b'[{"'):
        raise DataError(f"{label} is a JSON array: make it JSON lines, as with `jq -c '.[]'`")
