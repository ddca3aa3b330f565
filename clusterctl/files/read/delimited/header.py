"""Finding the header among a text file's first rows, or finding that there is none.

The lower rows show which columns hold numbers. The header is the row above the data with the most
words over those columns; anything above it is a title. Numbers are names only if they are unlike
the cells below them: years, even steps over fractions, or far outside their columns' ranges.
"""

from collections import Counter
from dataclasses import dataclass
from itertools import islice, pairwise

from clusterctl.files.read.notation import MISSING, is_bare, is_number

SAMPLE_COLUMNS = 100
YEARS = range(1800, 2101)
BOUNDS = tuple("<>≤≥")  # as in `<0.5`, a measurement below the limit of detection
FEWEST_ODD, FEWEST_BELOW = 3, 5  # cells unlike their columns, and cells to tell that by


@dataclass(frozen=True)
class Row:
    """A row that is not blank, and the bytes that it spans."""

    cells: list[str]  # without padding
    titles: list[str]  # as written
    start: int
    stop: int

    @property
    def filled(self) -> int:
        return sum(map(bool, self.cells))

    @property
    def is_comment(self) -> bool:
        return self.cells[0].startswith("#")


def usual_width(rows: list[Row]) -> tuple[int, int]:
    """The commonest number of cells, the larger of equals, and how many rows have it."""
    counts = Counter(len(row.cells) for row in rows)
    return max(counts.items(), key=lambda item: (item[1], item[0]))


class Layout:
    """What the first rows show: how wide the table is, and which columns hold numbers."""

    def __init__(self, rows: list[Row]) -> None:
        self.rows = rows
        self.width, _ = usual_width(rows)
        usual = [row.cells for row in rows if len(row.cells) == self.width]
        self.body = list(zip(*usual[len(usual) // 2 :], strict=True))  # by column, below any titles
        self.used = max(at + 1 for at, column in enumerate(self.body) if any(column))  # columns
        self.numeric = [
            at for at, cells in enumerate(self.body[:SAMPLE_COLUMNS]) if _mostly_numbers(cells)
        ]

    def header(self, rows: list[Row]) -> Row | None:
        """Which of these rows names the columns, if any does."""
        data = next((at for at, row in enumerate(rows) if self._is_full_data(row)), None)
        if data is None:
            full = (row for row in rows if self.fits(row) and 2 * row.filled > self.used)
            row = next(full, rows[0])
            return None if self.is_data(row) and not self._is_numeric_header(row) else row
        above = rows[:data]
        best = max(filter(self.fits, above), key=self._rank, default=None)
        words = self.word_count(best) if best else 0
        if 2 * words <= len(self.numeric) and self._is_numeric_header(rows[data]):
            return rows[data]
        if words:
            return best
        # A header of the wrong width is an error to report, not a title to pass over.
        misfits = (row for row in above if not self.fits(row) and not row.is_comment)
        return next((row for row in misfits if row.filled > 1), None)

    def first_data_row(self) -> Row:
        """The first row of a table that has no header."""
        return next(row for row in self.rows if self.fits(row))

    def bare(self, width: int, start: int) -> tuple[bool, ...]:
        """For each column, whether its cells from this byte on are bare numbers or gaps."""
        rows = (row.cells for row in self.rows if row.start >= start and len(row.cells) == width)
        columns = [set(column) - MISSING for column in zip(*rows, strict=True)] or [set()] * width
        return tuple(bool(cells) and all(map(is_bare, cells)) for cells in columns)

    def titles(self, header: Row) -> list[str]:
        """The header's cells, lined up with the columns."""
        if self._lacks_index_name(header):
            return ["", *header.titles]
        if not self.fits(header):
            return header.titles
        return [*header.titles, *[""] * self.width][: self.width]

    def is_doubtful(self, header: Row) -> bool:
        """Whether the header is numbers, other than a series of years."""
        if not self.is_data(header):
            return False
        series = self._series(header)
        return len(series) < 2 or series[0] not in YEARS

    def fits(self, row: Row) -> bool:
        """Whether a row is as wide as the table."""
        spans = len(row.cells) >= self.used and not any(row.cells[self.width :])
        return spans or self._lacks_index_name(row)

    def _lacks_index_name(self, row: Row) -> bool:
        """Whether this is a header as R writes it, with no cell above the row names."""
        names = self.body[0]
        if not 1 < len(row.cells) == self.used - 1 or len(set(names)) < max(len(names), 2):
            return False
        counted = all(a.isdecimal() and b == str(int(a[:18]) + 1) for a, b in pairwise(names))
        return counted or 0 not in self.numeric

    def _numeric_cells(self, row: Row) -> list[str]:
        """A row's cells in the numeric columns, other than gaps."""
        cells = (row.cells[at] for at in self.numeric if at < len(row.cells))
        return [cell for cell in cells if cell not in MISSING]

    def word_count(self, row: Row) -> int:
        """How many words a row has in the numeric columns."""
        return sum(not is_number(cell) for cell in self._numeric_cells(row))

    def _rank(self, row: Row) -> tuple[int, bool, int, bool, bool]:
        """How like a header a row is. Of equals the first wins, so that no data is passed over."""
        words = {cell for cell in self._numeric_cells(row) if not is_number(cell)}
        names = sum(not word.startswith(BOUNDS) for word in words)
        filled = len(set(row.cells[self.numeric[0] :]) - {""})  # an index may have no name
        follows_gap = row is not self.rows[0] and all(each.stop != row.start for each in self.rows)
        return names, bool(words), filled, follows_gap, not row.is_comment

    def is_data(self, row: Row) -> bool:
        """Whether a row has numbers, and no words, in the numeric columns."""
        return len(row.cells) >= self.used and self.has_numbers(row) and not self.word_count(row)

    def has_numbers(self, row: Row) -> bool:
        """Whether a row has any number in the numeric columns."""
        return any(map(is_number, self._numeric_cells(row)))

    def _is_full_data(self, row: Row) -> bool:
        """Two cells are not enough: they may be a line such as `Rows:,150` above the table."""
        return row.filled >= min(self.used, 3) and self.is_data(row)

    def _is_numeric_header(self, row: Row) -> bool:
        """Whether a row of numbers names the columns."""
        return bool(self._series(row)) or self._stands_out(row)

    def _stands_out(self, row: Row) -> bool:
        """Whether a row's cells are distinct, and most are unlike the cells below them."""
        below = [each.cells for each in self.rows if each.start > row.start and self.fits(each)]
        columns = islice(zip(row.cells, *below, strict=False), SAMPLE_COLUMNS)
        odd = [each for cell, *cells in columns if (each := _is_odd(cell, cells)) is not None]
        distinct = len(set(filter(None, row.cells))) == row.filled
        return distinct and sum(odd) >= FEWEST_ODD and 2 * sum(odd) > len(odd)

    def _series(self, row: Row) -> list[int]:
        """The row's numbers if they are years, or count evenly, over cells that do not."""
        cells = self._numeric_cells(row)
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


def _mostly_numbers(cells: tuple[str, ...]) -> bool:
    present = [cell for cell in cells if cell not in MISSING]
    return 2 * sum(map(is_number, present)) > len(present)


def _is_odd(cell: str, below: list[str]) -> bool | None:
    """Whether a cell is outside its column's categories, or far outside its range, if either."""
    below = [each for each in below if each not in MISSING]
    if len(below) < FEWEST_BELOW or cell in MISSING:
        return None
    if all(map(is_bare, [cell, *below])):
        value, *values = (float(each.replace(",", ".")) for each in (cell, *below))
        low, high = min(values), max(values)
        return max(low - value, value - high) >= high - low > 0
    return cell not in below if 2 * len(set(below)) <= len(below) else None
