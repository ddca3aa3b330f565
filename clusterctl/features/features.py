"""How a table's cells become rows of numbers.

It is saved with the model, so new rows are matched by name and cannot be read another way.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from clusterctl.core.arrays import Bools, Floats
from clusterctl.errors import DataError
from clusterctl.files.read.numbers import cell_error, read_floats, require_numbers
from clusterctl.files.read.parts import MAX_COLUMNS, Cells, Part
from clusterctl.files.read.tables import Table

Missing = Literal["skip", "error", "mean", "marginalize"]


@dataclass(frozen=True)
class Features:
    """The columns to cluster, and what is done to them."""

    columns: tuple[str, ...]
    log: tuple[str, ...] = ()  # the columns replaced by log(1+x)
    missing: Missing = "skip"
    fill: tuple[float, ...] = ()  # each feature's mean, if gaps take that
    na: dict[str, tuple[str, ...]] = field(default_factory=dict)  # each column's codes for missing
    embeddings: dict[str, int] = field(default_factory=dict)  # the width of each column of lists

    def __post_init__(self) -> None:
        if not self.columns or len(set(self.columns)) < len(self.columns):
            raise DataError("the features need at least one column, and none twice")
        if not {*self.log, *self.na, *self.embeddings} <= set(self.columns):
            raise DataError("the features' log, na and embeddings may name only their columns")
        if min(self.embeddings.values(), default=1) < 1 or self.width > MAX_COLUMNS:
            raise DataError(f"there must be from 1 to {MAX_COLUMNS:,} features")
        expected = self.width if self.missing == "mean" else 0
        if len(self.fill) != expected or not all(map(math.isfinite, self.fill)):
            raise DataError(f"the features need {expected} finite fill values")

    @property
    def width(self) -> int:
        """How many features there are."""
        return len(self.columns) + sum(width - 1 for width in self.embeddings.values())

    @property
    def names(self) -> tuple[str, ...]:
        """A name for each feature: the column's, or `vector[0]` and so on."""
        return tuple(
            f"{name}[{at}]" if name in self.embeddings else name
            for name in self.columns
            for at in range(self.embeddings.get(name, 1))
        )

    @property
    def captions(self) -> tuple[str, ...]:
        """The names, for showing beside values: `log(1+spend)` where that is what they are."""
        names = self.names
        return tuple(
            f"log(1+{name})" if column in self.log else name
            for column, span in self.spans.items()
            for name in names[span]
        )

    @property
    def spans(self) -> dict[str, slice]:
        """Where each column lies among the features."""
        spans, start = {}, 0
        for name in self.columns:
            spans[name] = slice(start, start := start + self.embeddings.get(name, 1))
        return spans

    def matched(self, table: Table) -> "Features":
        """The same features under this table's spelling of their names, with its --na too."""
        own = {name: table.find.require(name, "(the model needs it)") for name in self.columns}
        na = {own[name]: (*self.na.get(name, ()), *table.na(own[name])) for name in own}
        return replace(
            self,
            columns=tuple(own.values()),
            log=tuple(own[name] for name in self.log),
            na={name: codes for name, codes in na.items() if codes},
            embeddings={own[name]: width for name, width in self.embeddings.items()},
        )

    def read(self, part: Part) -> Floats:
        """m × d, with NaN for gaps. Any cell that cannot be used is an error that shows it."""
        cells = part.read(self.columns, self.columns)
        if not (self.log or self.embeddings or self.missing == "error"):
            names, rows = read_floats(cells, {name: self.na.get(name, ()) for name in self.columns})
            if len(names) == len(self.columns):
                return rows
        return self.assemble([self._checked(cells, name) for name in self.columns])

    def assemble(self, columns: Sequence[Floats]) -> Floats:
        """m × d, from the numbers of each column."""
        if self.embeddings:
            rows = np.empty((len(columns[0]), self.width), order="F")
            for span, values in zip(self.spans.values(), columns, strict=True):
                rows[:, span] = values if values.ndim == 2 else values[:, None]
        else:
            rows = np.array(columns).T
        for span in map(self.spans.__getitem__, self.log):
            np.log1p(rows[:, span], out=rows[:, span])
        return rows

    def usable(self, rows: Floats) -> tuple[Floats, Bools, Floats]:
        """The rows that can be clustered, which they are, and each feature's count of gaps."""
        gaps = np.isnan(rows)
        if not gaps.any():
            return rows, np.ones(len(rows), bool), np.zeros(self.width)
        lacking = gaps.all if self.missing in ("mean", "marginalize") else gaps.any
        kept = ~np.asarray(lacking(axis=1))
        filled = np.where(gaps, self.fill, rows) if self.missing == "mean" else rows
        return filled.T.compress(kept, axis=1).T, kept, gaps.sum(axis=0, dtype=np.float64)

    def _checked(self, cells: Cells, name: str) -> Floats:
        values = require_numbers(cells, name, self.na.get(name, ()))

        def refuse(wrong: Bools, problem: str) -> None:
            if wrong.any():
                raise cell_error(cells, name, int(np.nonzero(wrong)[0][0]), problem)

        width = self.embeddings.get(name)
        if values.shape[1:] != ((width,) if width else ()):
            refuse(
                ~np.isnan(values), f"is not a {f'list of {width} numbers' if width else 'number'}"
            )
            values = np.full(cells.count, np.nan)
        if name in self.log:
            refuse(values <= -1, "has no log(1+x). Take the column out of --log")
        if self.missing == "error":
            refuse(np.isnan(values), "is missing. Fill it, or fit with --missing skip or mean")
        return values
