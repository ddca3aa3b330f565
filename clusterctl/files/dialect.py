"""Working out a text file's delimiter and header from its first rows.

The delimiter is the one that gives the most rows the same number of cells. The header is the row
above the data that has the most words over the columns of numbers.
"""

import csv
import re
from collections import Counter
from dataclasses import dataclass, replace
from itertools import islice, pairwise

from clusterctl.errors import DataError
from clusterctl.files.notation import MISSING, PADDING, is_bare, is_number
from clusterctl.files.records import MAX_ROW_BYTES
from clusterctl.settings.tables import Reading

DELIMITERS = "\t;|,"  # a tie goes to the earlier, since commas are also found inside cells
SAMPLE_ROWS = 120
SAMPLE_CELLS = 8000
SAMPLE_COLUMNS = 100
YEARS = range(1800, 2101)
_LINE = re.compile(rb"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")
_BOM = b"\xef\xbb\xbf"


@dataclass(frozen=True)
class Dialect:
    """The layout of one text file."""

    delimiter: str
    titles: tuple[str, ...]  # the header's cells, one for each column; "" where there is none
    header: bytes | None  # the header's own text, if it has a cell for every column
    start: int  # the byte at which the data starts
    bare: tuple[bool, ...]  # for each column, whether its first cells are bare numbers
    warning: str | None = None


@dataclass(frozen=True)
class _Row:
    cells: list[str]  # without padding
    titles: list[str]  # as written
    start: int
    stop: int

    @property
    def filled(self) -> int:
        return sum(map(bool, self.cells))


def detect_dialect(head: bytes, reading: Reading, label: str) -> Dialect:
    """The dialect of a file that starts with these bytes, as far as `reading` leaves it open."""
    start = len(_BOM) if head.startswith(_BOM) else 0
    for line in islice(_LINE.finditer(head, start), min(reading.skip_rows or 0, len(head))):
        start = line.end()
    delimiter = reading.separator
    if hint := re.compile(rb'(?i)"?sep=([ -~\t])"?[,;\t]*(?:\r\n|\r|\n)').match(head, start):
        start, delimiter = hint.end(), delimiter or hint[1].decode()
    delimiter = delimiter or _delimiter(head, start, reading.decimal)
    rows = _rows(head, start, delimiter)
    if not rows:
        raise DataError(f"{label} is empty" + (" after --skip-rows" if reading.skip_rows else ""))
    layout = _Layout(rows)
    if reading.no_header:
        return layout.dialect(delimiter, None, start)
    fixed = reading.skip_rows is not None
    if (header := layout.header(rows[:1] if fixed else rows)) is None:
        dialect = layout.dialect(delimiter, None, start if fixed else layout.first_data_row().start)
        warning = f"{label} starts with numbers, so it is read as having no header (--no-header)"
        return replace(dialect, warning=warning)
    dialect = layout.dialect(delimiter, header, header.stop)
    if dialect.titles == tuple(header.titles):
        dialect = replace(dialect, header=head[header.start : header.stop].rstrip(b"\r\n"))
    if layout.doubts(header):
        warning = (
            f"the first row of {label} is read as column names. If it is data, say --no-header"
        )
        return replace(dialect, warning=warning)
    return dialect


def _rows(head: bytes, start: int, delimiter: str) -> list[_Row]:
    """The first rows that are not blank."""
    csv.field_size_limit(2 * MAX_ROW_BYTES)
    stop = start

    def decoded(line: re.Match[bytes]) -> str:
        nonlocal stop
        stop = line.end()
        return line[0].decode(errors="replace")

    rows: list[_Row] = []
    for titles in csv.reader(map(decoded, _LINE.finditer(head, start)), delimiter=delimiter):
        cells = [title.strip(PADDING) for title in titles]
        if any(cells):
            rows.append(_Row(cells, titles, start, stop))
        if len(rows) == SAMPLE_ROWS or (len(rows) > 8 and len(rows) * len(cells) > SAMPLE_CELLS):
            break
        start = stop
    return rows


def _delimiter(head: bytes, start: int, decimal: str | None) -> str:
    def agreement(delimiter: str) -> float:
        rows = _rows(head, start, delimiter) if delimiter.encode() in head else []
        width, count = _usual_width(rows) if rows else (1, 0)
        return count / len(rows) if width > 1 else 0.0

    first, *others = [
        line[0].strip() for line in islice(_LINE.finditer(head, start), SAMPLE_ROWS)
    ] or [b""]
    lone = all(re.fullmatch(rb"-?\d*(,\d+)?|[A-Za-z/#?]+", line) for line in others)
    if lone and decimal != "." and not re.search(b"[,;|\t]", first) and b"," in b"".join(others):
        return ";"  # one column, with decimal commas
    scores = {delimiter: agreement(delimiter) for delimiter in DELIMITERS}
    if any(scores.values()):
        return max(scores, key=scores.__getitem__)
    return ","


def _usual_width(rows: list[_Row]) -> tuple[int, int]:
    """The commonest number of cells, the larger of equals, and how many rows have it."""
    counts = Counter(len(row.cells) for row in rows)
    return max(counts.items(), key=lambda item: (item[1], item[0]))


class _Layout:
    """What the first rows show: how wide the table is, and which columns hold numbers."""

    def __init__(self, rows: list[_Row]) -> None:
        self.rows = rows
        self.width, _ = _usual_width(rows)
        usual = [row.cells for row in rows if len(row.cells) == self.width]
        self.body = list(zip(*usual[len(usual) // 2 :], strict=True))  # by column, below any titles
        self.used = max(at + 1 for at, column in enumerate(self.body) if any(column))
        self.numeric = [
            at for at, cells in enumerate(self.body[:SAMPLE_COLUMNS]) if _numeric(cells)
        ]

    def header(self, rows: list[_Row]) -> _Row | None:
        """Which of these rows names the columns, if any does."""
        data = next((at for at, row in enumerate(rows) if self._is_data(row)), None)
        if data is None:
            full = (row for row in rows if self._fits(row) and 2 * row.filled > self.used)
            return next(full, rows[0])
        above = rows[:data]
        best = max(filter(self._fits, above), key=self._merit, default=None)
        words = self._words(best) if best else 0
        if 2 * words <= len(self.numeric) and self._labels(rows[data]):
            return rows[data]
        if words:
            return best
        # A header of the wrong width is an error to report, not a title to pass over.
        return next((row for row in above if row.filled > 1 and row.cells[0][:1] != "#"), None)

    def first_data_row(self) -> _Row:
        """The first row of a table that has no header."""
        return next(row for row in self.rows if self._fits(row))

    def dialect(self, delimiter: str, header: _Row | None, start: int) -> Dialect:
        """The dialect with this header, and with data from this byte on."""
        titles = self._titles(header) if header else [""] * self.width
        rows = (
            row.cells for row in self.rows if row.start >= start and len(row.cells) == len(titles)
        )
        columns = [set(column) - MISSING for column in zip(*rows, strict=True)]
        bare = [bool(cells) and all(map(is_bare, cells)) for cells in columns]
        return Dialect(delimiter, tuple(titles), None, start, tuple(bare or [False] * len(titles)))

    def _titles(self, header: _Row) -> list[str]:
        """The header's cells, lined up with the columns."""
        if self._lacks_corner(header):
            return ["", *header.titles]
        if not self._fits(header):
            return header.titles
        return [*header.titles, *[""] * self.width][: self.width]

    def doubts(self, header: _Row) -> bool:
        """Whether the header is numbers, other than a series of years."""
        labels = self._labels(header) if self._is_data(header) else []
        return bool(labels) and (len(labels) < 2 or labels[0] not in YEARS)

    def _fits(self, row: _Row) -> bool:
        spans = len(row.cells) >= self.used and not any(row.cells[self.width :])
        return spans or self._lacks_corner(row)

    def _lacks_corner(self, row: _Row) -> bool:
        """Whether this is a header as R writes it, with no cell above the row names."""
        names = self.body[0]
        if not 1 < len(row.cells) == self.used - 1 or len(set(names)) < max(len(names), 2):
            return False
        counted = all(a.isdecimal() and b == str(int(a[:18]) + 1) for a, b in pairwise(names))
        return counted or 0 not in self.numeric

    def _over_numbers(self, row: _Row) -> list[str]:
        cells = (row.cells[at] for at in self.numeric if at < len(row.cells))
        return [cell for cell in cells if cell not in MISSING]

    def _words(self, row: _Row) -> int:
        return sum(not is_number(cell) for cell in self._over_numbers(row))

    def _merit(self, row: _Row) -> tuple[int, int, bool]:
        follows_gap = row is not self.rows[0] and all(each.stop != row.start for each in self.rows)
        return self._words(row), row.filled, follows_gap

    def _is_data(self, row: _Row) -> bool:
        if len(row.cells) < self.used or row.filled < min(self.used, 3):
            return False
        return bool(self._over_numbers(row)) and not self._words(row)

    def _labels(self, row: _Row) -> list[int]:
        """The row's numbers if they are years, or count evenly, over cells that do not."""
        cells = self._over_numbers(row)
        if not all(cell.isdecimal() and len(cell) < 10 for cell in cells):
            return []
        labels = [int(cell) for cell in cells]
        steps = {after - before for before, after in pairwise(labels)}
        below = [cell for at in self.numeric for cell in self.body[at] if cell not in MISSING]
        whole = [int(cell) for cell in below if cell.isdecimal() and len(cell) < 10]
        if all(label in YEARS for label in labels) and len(set(labels)) == len(labels):
            return labels if 2 * sum(value in YEARS for value in whole) < len(below) else []
        even = len(steps) == 1 and 0 not in steps and (len(labels) > 3 or labels[:2] == [0, 1])
        return labels if even and 2 * len(whole) < len(below) else []


def _numeric(cells: tuple[str, ...]) -> bool:
    present = [cell for cell in cells if cell not in MISSING]
    return 2 * sum(map(is_number, present)) > len(present)
