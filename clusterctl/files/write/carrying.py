"""Carrying a table's own cells to the output, changed no more than its format demands.

Text stays the same text, and Parquet keeps its types. When text goes to a format with types, only
the features become numbers, so an id such as `007` is safe.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from clusterctl.core.arrays import Floats
from clusterctl.errors import DataError, UsageError
from clusterctl.features.features import Features
from clusterctl.files import arrow
from clusterctl.files.arrow import Array, Schema
from clusterctl.files.read.numbers import read_numbers
from clusterctl.files.read.parts import Cells, Part
from clusterctl.files.read.tables import Table
from clusterctl.files.text import as_text
from clusterctl.files.uris import plain
from clusterctl.files.write.formats import Encoded, Output
from clusterctl.settings.writing import Labelling


@dataclass(frozen=True)
class Carrier:
    """Which of a table's columns are written, and how."""

    label: str
    output: Output
    names: tuple[str, ...]
    header: str  # those columns' names as CSV
    schema: Schema | None  # their types, if they have any
    numeric: dict[str, tuple[str, ...]]  # the features, each with its codes for missing

    @classmethod
    def of(
        cls,
        table: Table,
        labelling: Labelling,
        features: Features | None = None,
        *,
        preview: bool = False,
    ) -> "Carrier":
        """The carrier that the options ask for."""
        output, names = Output.of(labelling, table, preview=preview), table.names
        if labelling.keep or labelling.labels_only:
            names = tuple(table.find.select(labelling.keep, "--keep"))
            if table.is_at(output.path):
                raise UsageError(f"-o {plain(output.path)} would replace the input with part of it")
        if (len(table.files) > 1 or table.remote) and table.is_at(output.path):
            raise UsageError(f"-o {plain(output.path)} would replace files that are being read")
        header = output.header(names)
        dialect = table.dialect
        if (
            dialect
            and dialect.header
            and (names, output.delimiter) == (table.names, dialect.delimiter)
        ):
            header = dialect.header.decode()
        numeric = {name: features.na.get(name, ()) for name in features.columns} if features else {}
        return cls(table.label, output, names, header, table.schema, numeric)

    def check_free(self, new: Iterable[str]) -> None:
        """Refuse a new column that has the name of one that is carried."""
        if taken := sorted(set(new) & set(self.names)):
            raise DataError(
                f"{self.label} already has a column {taken[0]!r}. "
                "Name the new one with --name, or use --keep or --labels-only"
            )

    def widened(self, names: Iterable[str]) -> "Carrier":
        """The carrier with these columns stored as floats, so that they can take any value."""
        if (schema := self.schema) is None:
            return self
        for at in map(schema.get_field_index, names):
            field = schema.field(at)
            schema = schema.set(at, field.with_type(_with_fractions(field.type)))
        return replace(self, schema=schema)

    def encode(
        self, part: Part | None, new: dict[str, Array], filled: dict[str, Floats] | None = None
    ) -> Encoded:
        """A part's rows with new columns. Numbers in `filled` (m × width) replace their cells."""
        self.check_free(new)
        output = self.output
        if part is None or not self.names:
            return output.encode(new)
        lines = part.verbatim(self.names, output.delimiter) if output.format == "csv" else None
        if lines is None or filled:
            cells = part.read(self.names, () if output.format == "csv" else self.numeric)
            columns = {
                name: self._column(cells, name, (filled or {}).get(name)) for name in self.names
            }
            if output.format != "csv":
                self._check_count(cells.count, new)
                return output.encode(columns | new, self.schema)
            rewritten = output.lines(list(columns.values()))
            if lines is not None and filled:
                changed = ~np.asarray(np.isnan(np.hstack(list(filled.values()))).all(axis=1))
                rewritten = arrow.choose(changed, rewritten, lines)
            lines = rewritten
        self._check_count(len(lines), new)
        return output.extend(self.header, lines, new)

    def _column(self, cells: Cells, name: str, filled: Floats | None) -> Array:
        column = cells.columns[name]
        typed = self.schema is None and self.output.format != "csv"
        if filled is None and not (typed and name in self.numeric):
            return arrow.only(column, arrow.lengths(column) > 0) if typed else column
        if filled is not None and arrow.is_text(column) and not typed:
            text = as_text(arrow.from_numpy(filled[:, 0]), self.output.decimal)
            return arrow.choose(arrow.present(text), text, as_text(column))
        values = read_numbers(cells, name, self.numeric[name]).values
        if filled is not None:
            values = np.where(
                np.isnan(filled), values if values.ndim == 2 else values[:, None], filled
            )
        numbers = arrow.from_numpy(values.ravel())
        if arrow.is_list(column):
            numbers = pa.FixedSizeListArray.from_arrays(numbers, values.shape[1])
        return arrow.cast(numbers, self.schema.field(name).type) if self.schema else numbers

    def _check_count(self, count: int, new: dict[str, Array]) -> None:
        if any(len(cells) != count for cells in new.values()):
            raise DataError(f"{self.label} changed while it was being read")


def _with_fractions(kind: pa.DataType) -> pa.DataType:
    if pa.types.is_nested(kind):
        return kind if pa.types.is_floating(kind.value_type) else pa.list_(pa.float64())
    return kind if pa.types.is_floating(kind) or kind in arrow.TEXT else pa.float64()
