"""How a table's cells become rows of numbers: an encoder for each column, and a rule for gaps.

It is saved with the model, so new rows are matched by name and cannot be read another way.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate, pairwise, starmap
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from clusterctl.core.arrays import Bools, Floats
from clusterctl.core.threads import in_parallel
from clusterctl.errors import DataError
from clusterctl.features.encoders import Category, Embedding, Encoder, Number
from clusterctl.files.read.numbers import read_floats
from clusterctl.files.read.parts import MAX_COLUMNS, Cells, Part
from clusterctl.files.read.tables import Table

Missing = Literal["skip", "error", "mean", "marginalize"]


@dataclass(frozen=True)
class Features:
    """The columns to cluster, and what is done to them."""

    encoders: tuple[Encoder, ...]
    missing: Missing = "skip"
    fill: tuple[float, ...] = ()  # each feature's mean, if gaps take that
    decimal: Literal[".", ","] | None = None  # for new text that does not show its own mark

    def __post_init__(self) -> None:
        if not self.columns or len(set(self.columns)) < len(self.columns):
            raise DataError("the features need at least one column, and none twice")
        if self.width > MAX_COLUMNS:
            raise DataError(f"there must be from 1 to {MAX_COLUMNS:,} features")
        if any(e.column not in self.categories for e in self.encoders[::-1][: len(self.levels)]):
            raise DataError("features of codes must come last")
        expected = self.width if self.missing == "mean" else 0
        if len(self.fill) != expected or not all(map(math.isfinite, self.fill)):
            raise DataError(f"the features need {expected} finite fill values")

    @cached_property
    def columns(self) -> tuple[str, ...]:
        """The columns that a table must have."""
        return tuple(each.column for each in self.encoders)

    @cached_property
    def width(self) -> int:
        """How many features there are."""
        return sum(each.width for each in self.encoders)

    @cached_property
    def names(self) -> tuple[str, ...]:
        """A name for each feature: the column's, or `vector[0]` and so on."""
        return tuple(name for each in self.encoders for name in each.names)

    @property
    def captions(self) -> tuple[str, ...]:
        """The names, for showing beside values: `log(1+spend)` where that is what they are."""
        return tuple(name for each in self.encoders for name in each.captions)

    @cached_property
    def spans(self) -> dict[str, slice]:
        """Where each column lies among the features."""
        ends = accumulate((each.width for each in self.encoders), initial=0)
        return dict(zip(self.columns, starmap(slice, pairwise(ends)), strict=True))

    @property
    def numeric(self) -> tuple[str, ...]:
        """The columns whose cells are numbers."""
        return tuple(each.column for each in self.encoders if each.numeric)

    @property
    def log(self) -> tuple[str, ...]:
        """The columns that are replaced by log(1+x)."""
        return tuple(each.column for each in self.encoders if isinstance(each, Number) and each.log)

    @property
    def na(self) -> dict[str, tuple[str, ...]]:
        """The columns that have codes for missing, with those codes."""
        return {each.column: each.na for each in self.encoders if each.na}

    @property
    def embeddings(self) -> dict[str, int]:
        """The length of each column of lists."""
        return {each.column: each.length for each in self.encoders if isinstance(each, Embedding)}

    @cached_property
    def categories(self) -> dict[str, Category]:
        """The encoder of each column of unordered categories."""
        return {each.column: each for each in self.encoders if isinstance(each, Category)}

    @property
    def levels(self) -> tuple[int, ...]:
        """How many levels each feature of codes has. Those features come last."""
        return tuple(each.count for each in self.categories.values() if not each.one_hot)

    @cached_property
    def one_hot(self) -> "Features":
        """The features with a 0/1 indicator for each level, in place of any codes."""
        if not self.levels:
            return self
        coded = self.categories
        return Features(
            tuple(e.changed(one_hot=True) if e.column in coded else e for e in self.encoders)
        )

    def indicated(self, rows: Floats) -> Floats:
        """m × d features as those of `one_hot`."""
        if not self.levels:
            return rows
        first = self.width - len(self.levels)
        coded = zip(self.one_hot.categories.values(), rows[:, first:].T, strict=True)
        return np.hstack([rows[:, :first], *(each.encode(codes) for each, codes in coded)])

    def shown(self, centres: Floats) -> dict[str, list[Any]]:
        """k centres of the first so many `one_hot` features, by caption, for people to read."""
        spans = self.one_hot.spans
        return {
            caption: values
            for each in self.one_hot.encoders
            if spans[each.column].stop <= centres.shape[1]
            for caption, values in zip(
                each.captions, each.shown(centres[:, spans[each.column]]), strict=True
            )
        }

    def encodes_like(self, other: "Features") -> bool:
        """Whether both give a complete row the same numbers."""
        ours, theirs = ([e.changed(na=()) for e in each.encoders] for each in (self, other))
        return ours == theirs

    def reads_like(self, other: "Features") -> bool:
        """Whether both also use the same rows, and treat their gaps alike."""
        return replace(self, decimal=None) == replace(other, decimal=None)

    def matched(self, table: Table) -> "Features":
        """The same features under this table's spelling of their names, with its --na too."""

        def respelt(encoder: Encoder) -> Encoder:
            name = table.find.require(encoder.column, "(the model needs it)")
            return encoder.changed(column=name, na=(*encoder.na, *table.na(name)))

        return replace(self, encoders=tuple(map(respelt, self.encoders)))

    def read(self, part: Part) -> Floats:
        """m × d, with NaN for gaps. Any cell that cannot be used is an error that shows it."""
        cells = part.read(self.columns, self.numeric)
        if self._plain:
            names, rows = read_floats(cells, {each.column: each.na for each in self.encoders})
            if len(names) == len(self.columns):
                return rows
        return self.encode([self._values(cells, each) for each in self.encoders])

    def read_all(self, table: Table) -> Floats:
        """The same for a whole table, whose columns are matched by name."""
        own = self.matched(table)
        return np.concatenate(list(in_parallel(own.read, table.parts(own.columns))))

    def encode(self, columns: Sequence[Floats]) -> Floats:
        """m × d, from the values of each column."""
        rows = np.empty((len(columns[0]), self.width), order="F")
        for encoder, values in zip(self.encoders, columns, strict=True):
            rows[:, self.spans[encoder.column]] = encoder.encode(values)
        return rows

    def decode(self, rows: Floats) -> dict[str, NDArray[Any]]:
        """m × d features as the file would hold them, with a column for each number of a list."""
        columns: dict[str, NDArray[Any]] = {}
        for each in self.encoders:
            cells = np.ascontiguousarray(each.decode(rows[:, self.spans[each.column]]).T)
            columns |= zip(each.names if len(cells) > 1 else [each.column], cells, strict=True)
        return columns

    def usable(self, rows: Floats) -> tuple[Floats, Bools, Floats]:
        """The rows that can be clustered, which they are, and each feature's count of gaps."""
        gaps = np.isnan(rows)
        if not gaps.any():
            return rows, np.ones(len(rows), bool), np.zeros(self.width)
        lacking = gaps.all if self.missing in ("mean", "marginalize") else gaps.any
        kept = ~np.asarray(lacking(axis=1))
        filled = np.where(gaps, self.fill, rows) if self.missing == "mean" else rows
        return filled.T.compress(kept, axis=1).T, kept, gaps.sum(axis=0, dtype=np.float64)

    @cached_property
    def _plain(self) -> bool:
        """Whether the features are the cells as they stand, so all can be read at once."""
        bare = all(each == Number(column=each.column) for each in self.encoders)
        return bare and self.missing != "error"

    def _values(self, cells: Cells, encoder: Encoder) -> Floats:
        values = encoder.read(cells)
        if self.missing == "error":
            remedy = "Fill it, or fit with --missing skip or mean"
            problem = "is missing" if encoder.numeric else "is missing, or a value that is new"
            encoder.refuse(cells, np.isnan(values), f"{problem}. {remedy}")
        return values
