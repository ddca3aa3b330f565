"""Carrying a table's own cells to the output, changed no more than its format demands.

Text stays the same text, and Parquet keeps its types. When text goes to a format with types, only
the features become numbers, so an id such as `007` is safe.
"""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

import numpy as np
import pyarrow as pa

from clusterctl.core.arrays import Bools, Columns
from clusterctl.errors import DataError
from clusterctl.features.features import Features
from clusterctl.files import arrow
from clusterctl.files.arrow import Array, Schema
from clusterctl.files.read.notation import PADDING
from clusterctl.files.read.numbers import read_numbers
from clusterctl.files.read.parts import Cells, Part
from clusterctl.files.read.tables import Table
from clusterctl.files.write.filling import EXACT_BELOW, Fill, filled_rows, units, widened, with_fill
from clusterctl.files.write.geojson import point_features
from clusterctl.files.write.output import Encoded, Output
from clusterctl.settings.writing import Labelling


@dataclass(frozen=True)
class RowFormatter:
    """Which of a table's columns are written, and how."""

    label: str
    output: Output
    names: tuple[str, ...]  # the columns to read
    kept: tuple[str, ...]  # and to write: GeoJSON needs its coordinates even if they are not kept
    header: str  # their names as CSV
    prefix: str  # of the new columns' names
    schema: Schema | None  # their types, if they have any
    numeric: dict[str, tuple[str, ...]]  # the features, each with its codes for missing
    units: dict[str, tuple[str, str]] = field(default_factory=dict)  # of the columns to be filled

    @classmethod
    def of(
        cls,
        table: Table,
        labelling: Labelling,
        features: Features | None = None,
        *,
        preview: bool = False,
    ) -> "RowFormatter":
        """The formatter that the options ask for."""
        output, names = Output.of(labelling, table, preview=preview), table.names
        if labelling.keep or labelling.labels_only:
            names = tuple(table.find.select(labelling.keep, "--keep"))
        header, dialect = output.header(names), table.dialect
        if dialect and (names, output.delimiter) == (table.names, dialect.delimiter):
            header = dialect.header.decode() if dialect.header else header
        numeric = {name: features.na.get(name, ()) for name in features.numeric} if features else {}
        places = list(numeric)[:2] if output.format == "geojson" else []
        schema = table.exact_schema(names if output.format == "parquet" else ())
        read = tuple(dict.fromkeys([*names, *places]))
        return cls(table.label, output, read, names, header, labelling.column, schema, numeric)

    def check_free(self, new: Iterable[str]) -> None:
        """Refuse a new column that has the name of one that is carried."""
        if taken := sorted(set(new) & set(self.kept)):
            raise DataError(
                f"{self.label} already has a column {taken[0]!r}. "
                "Name the new one with --name, or use --keep or --labels-only"
            )

    def filling(self, table: Table, names: Sequence[str]) -> "RowFormatter":
        """The formatter for filling these columns, which takes a look at how they are written."""
        numeric = {name: self.numeric[name] for name in names if name in self.numeric}
        return replace(self, schema=widened(table, numeric), units=units(table, numeric))

    def labelled(self, part: Part | None, columns: Columns, usable: Bools) -> Encoded:
        """A part's rows with the new columns of those that are usable."""
        new = {self.prefix + end: arrow.from_numpy(values) for end, values in columns.items()}
        if not (usable.all() and len(usable)):
            positions = np.where(usable, np.cumsum(usable) - 1, -1)
            new = {name: arrow.take(cells, positions) for name, cells in new.items()}
        return self.encode(part, new)

    def encode(
        self, part: Part | None, new: dict[str, Array], filled: Mapping[str, Fill] | None = None
    ) -> Encoded:
        """A part's rows with new columns. The values in `filled` replace their cells."""
        self.check_free(new)
        output, filled = self.output, filled or {}
        if part is None or not self.names:
            return output.encode(new)
        lines = part.verbatim(self.names, output.delimiter) if output.format == "csv" else None
        if lines is None or filled:
            cells = part.read(self.names, self.numeric if self._adds_types else ())
            columns = {n: self._column(part, cells, n, filled.get(n)) for n in self.kept}
            self._check_count(cells.count, new)
            if output.format == "geojson":
                places = (read_numbers(cells, n, na).values for n, na in self.numeric.items())
                features = point_features(columns | new, next(places), next(places))
                return Encoded(b"", arrow.contents(features))
            if output.format != "csv":
                return output.encode(columns | new, self.schema)
            rewritten = output.lines(list(columns.values()))
            if lines is not None:
                changed = np.any([filled_rows(fill) for fill in filled.values()], axis=0)
                rewritten = arrow.choose(np.asarray(changed), rewritten, lines)
            lines = rewritten
        self._check_count(len(lines), new)
        return output.extend(self.header, lines, new)

    @property
    def _adds_types(self) -> bool:
        return self.schema is None and self.output.format != "csv"

    def _column(self, part: Part, cells: Cells, name: str, fill: Fill | None) -> Array:
        column = cells.columns[name]
        if self._adds_types and name in self.numeric:
            column = _as_numbers(part, cells, name, self.numeric[name])
        elif self._adds_types:
            column = arrow.only(column, arrow.lengths(column) > 0)
        if fill is None:
            return column
        stored = self.schema.field(name).type if self.schema else column.type
        decimal = "," if arrow.holds_text(column) and cells.decimal == "," else self.output.decimal
        if arrow.is_list(column):  # whose gaps may be single items
            values = read_numbers(cells, name, self.numeric[name]).values
            fill = np.where(np.isnan(fill), values if values.ndim == 2 else values[:, None], fill)
        return with_fill(column, fill, stored, self.units.get(name, ("", "")), decimal)

    def _check_count(self, count: int, new: dict[str, Array]) -> None:
        if any(len(cells) != count for cells in new.values()):
            raise DataError(f"{self.label} changed while it was being read")


def _as_numbers(part: Part, cells: Cells, name: str, na: Sequence[str]) -> Array:
    """Text as floats. Whole numbers too long for floats become integers, or else stay text."""
    values = read_numbers(cells, name, na).values
    if values.ndim > 1:
        return cells.columns[name]
    if (long := np.abs(values) >= EXACT_BELOW).any():
        text = arrow.only(arrow.trim(part.read([name]).columns[name], PADDING), ~np.isnan(values))
        if (long & ~arrow.matches(text, "[eE,]" if cells.decimal == "," else "[eE.]")).any():
            for kind in (pa.int64(), pa.uint64()):
                with suppress(pa.ArrowInvalid):
                    return arrow.cast(text, kind)
            return text
    return arrow.from_numpy(values)
