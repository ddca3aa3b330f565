"""Working out a text file's delimiter and header from its first rows.

The delimiter is the one that gives the most rows the same number of cells.
"""

import csv
import re
from codecs import BOM_UTF8
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from clusterctl.errors import DataError
from clusterctl.files.read.delimited.header import Layout, Row, usual_width
from clusterctl.files.read.delimited.records import MAX_ROW_BYTES
from clusterctl.files.read.notation import PADDING
from clusterctl.settings.reading import Reading

DELIMITERS = "\t;|,"  # a tie goes to the earlier, since commas are also found inside cells
SAMPLE_ROWS = 120
SAMPLE_CELLS = 8000
_LINE = re.compile(rb"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")
_HINT = re.compile(rb'(?i)"?sep=([\t !#-~])"?[,;\t]*(?:\r\n|\r|\n)')


@dataclass(frozen=True)
class Dialect:
    """The layout of one text file."""

    delimiter: str
    titles: tuple[str, ...]  # the header's cells, one for each column; "" where there is none
    header: bytes | None  # the header's own text, if it has a cell for every column
    start: int  # the byte at which the data starts
    bare: tuple[bool, ...]  # for each column, whether its first cells are bare numbers
    layout: Layout
    warning: str | None

    @property
    def has_title(self) -> bool:
        """Whether lines other than the header were found above the data."""
        return sum(row.stop <= self.start for row in self.layout.rows) > any(self.titles)


def detect_dialect(head: bytes, reading: Reading, label: str) -> Dialect:
    """The dialect of a file that starts with these bytes, as far as `reading` leaves it open."""
    start, hinted = _start(head, reading.skip_rows or 0)
    delimiter = reading.separator or hinted or _delimiter(head, start, reading.decimal)
    if not (rows := _rows(head, start, delimiter)):
        raise DataError(f"{label} is empty" + (" after --skip-rows" if reading.skip_rows else ""))
    layout, fixed = Layout(rows), reading.skip_rows is not None
    header = None if reading.no_header else layout.header(rows[:1] if fixed else rows)
    if reading.header and not header:
        header = rows[0] if fixed else layout.first_data_row()
    text = warning = None
    if header:
        titles, start = layout.titles(header), header.stop
        text = head[header.start : start].rstrip(b"\r\n") if titles == header.titles else None
        if layout.is_doubtful(header) and not reading.header:
            warning = f"the first row of {label} is read as names. If it is data, say --no-header"
    else:
        titles = [""] * layout.width
        if not reading.no_header:
            start = start if fixed else layout.first_data_row().start
            warning = f"{label} starts with numbers, so it is read with --no-header"
            warning += ". If they are names, say --header"
    bare = layout.bare(len(titles), start)
    return Dialect(delimiter, tuple(titles), text, start, bare, layout, warning)


def _start(head: bytes, skipped: int) -> tuple[int, str | None]:
    """The byte after any BOM, skipped lines and Excel's `sep=` line, and what that line names."""
    start = len(BOM_UTF8) if head.startswith(BOM_UTF8) else 0
    for line in islice(_LINE.finditer(head, start), min(skipped, len(head))):
        start = line.end()
    hint = _HINT.match(head, start)
    return (hint.end(), hint[1].decode()) if hint else (start, None)


def parse_rows(text: bytes, start: int, delimiter: str) -> Iterator[Row]:
    """The rows that are not blank, from a byte on. It is slow, so it is for a few rows."""
    csv.field_size_limit(2 * MAX_ROW_BYTES)
    stop = start

    def decoded(line: re.Match[bytes]) -> str:
        nonlocal stop
        stop = line.end()
        return line[0].decode(errors="replace")

    for titles in csv.reader(map(decoded, _LINE.finditer(text, start)), delimiter=delimiter):
        cells = [title.strip(PADDING) for title in titles]
        if any(cells):
            yield Row(cells, titles, start, stop)
        start = stop


def _rows(head: bytes, start: int, delimiter: str) -> list[Row]:
    """A sample of the first rows."""
    rows: list[Row] = []
    for row in islice(parse_rows(head, start, delimiter), SAMPLE_ROWS):
        rows.append(row)
        if len(rows) > 8 and len(rows) * len(row.cells) > SAMPLE_CELLS:
            break
    return rows


def _delimiter(head: bytes, start: int, decimal: str | None) -> str:
    def agreement(delimiter: str) -> float:
        rows = _rows(head, start, delimiter) if delimiter.encode() in head else []
        width, count = usual_width(rows) if rows else (1, 0)
        return count / len(rows) if width > 1 else 0.0

    if decimal != "." and _is_one_column_with_commas(head, start):
        return ";"
    scores = {delimiter: agreement(delimiter) for delimiter in DELIMITERS}
    return max(scores, key=scores.__getitem__) if any(scores.values()) else ","


def _is_one_column_with_commas(head: bytes, start: int) -> bool:
    """Whether a single name stands over numbers such as `1,5`, which are not two cells each."""
    lines = [line[0].strip() for line in islice(_LINE.finditer(head, start), SAMPLE_ROWS)]
    if len(lines) < 2 or re.search(b"[,;|\t]", lines[0]) or b"," not in b"".join(lines):
        return False
    return all(re.fullmatch(rb"-?\d*(,\d+)?|[A-Za-z/#?]+", line) for line in lines[1:])
