"""Parsing whole rows of delimited text with Arrow.

Columns whose first rows are bare numbers are parsed straight to floats. That is only a guess, made
for speed: a part in which it fails is parsed again as text.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
from pyarrow import csv

from clusterctl.core.arrays import Ints
from clusterctl.errors import DataError
from clusterctl.files import arrow
from clusterctl.files.arrow import Array
from clusterctl.files.read.delimited.dialect import Dialect
from clusterctl.files.read.delimited.records import LINE_ENDS, check_utf8, count_lines, unquoted
from clusterctl.files.read.notation import MISSING, DecimalMark
from clusterctl.files.read.parts import Cells, Part

MANY_TEXTS = 200  # columns: for each that it parses as text, Arrow reserves a whole part's size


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
        check_utf8(self.text, self.label, self.line)
        plain = {name for name, bare in zip(self.names, self.dialect.bare, strict=True) if bare}
        floats = set() if self.mark.doubts_points else plain.intersection(numeric)
        columns = self._parse_as_is(names, floats) or self._parse_padded(names)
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
        return self._padded(spans) if loose else self._lines(spans)

    def where(self, row: int) -> str:
        """The file and line of a row."""
        start = self._spans()[row, 0]
        return f"{self.label}, line {self.line + count_lines(self.text[:start])}"

    def _parse_as_is(self, names: Sequence[str], floats: set[str]) -> list[Array] | None:
        """The columns, or None if there are ragged or blank rows, or too many texts."""
        if len(names) - len(floats) > MANY_TEXTS:
            return None
        try:
            columns = self._parse(names, floats)
        except pa.ArrowInvalid:
            return self._parse_as_is(names, set()) if floats else None
        first = columns[0]
        if names[0] in floats:
            full = not first.null_count
        else:
            full = bool(arrow.lengths(arrow.trim(first, " \t")).all())
        return columns if full or len(first) == len(self._spans()) else None

    def _parse_padded(self, names: Sequence[str]) -> list[Array]:
        """The columns as text. All cells are parsed as one column, and then split up."""
        lines, delimiter = self._padded(self._spans()), self.dialect.delimiter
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
                null_values=MISSING,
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

    def _padded(self, spans: Ints) -> Array:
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
