"""How a table's cells become rows of numbers: an encoder for each column, and a rule for gaps.

It is saved with the model, so new rows are matched by name and cannot be read another way.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal

import numpy as np

from clusterctl.core.arrays import Bools, Floats
from clusterctl.core.preparation.gaps import Donors
from clusterctl.core.threads import in_parallel
from clusterctl.errors import DataError
from clusterctl.features.encoders import Encoder, Number
from clusterctl.features.encoders.encoding import Encoding, codes_last
from clusterctl.files.read.numbers import read_floats
from clusterctl.files.read.parts import MAX_COLUMNS, Cells, Part
from clusterctl.files.read.tables import Table

Missing = Literal["skip", "error", "nearest", "mean", "marginalize"]


@dataclass(frozen=True)
class Features(Encoding):
    """The columns to cluster, and what is done to them."""

    missing: Missing = "skip"
    fill: tuple[float, ...] = ()  # each feature's mean, if gaps take that
    decimal: Literal[".", ","] | None = None  # for new text that does not show its own mark
    donors: Donors | None = None  # if gaps take the nearest's values; without, rows are skipped
    fewest: int = 1  # the columns that a row needs, for its gaps to take the nearest's values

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
        if self.donors and len(self.donors.spread) != self.width:
            raise DataError(f"the rows that fill gaps need {self.width} values each")

    def having(self, encoders: Sequence[Encoder]) -> "Features":
        """The features with these encoders in place of their columns' own."""
        new = {each.column: each for each in encoders}
        return replace(self, encoders=codes_last([new.get(e.column, e) for e in self.encoders]))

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
            for caption, values in each.shown(centres[:, spans[each.column]]).items()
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

    def usable(self, rows: Floats) -> tuple[Floats, Bools, Floats]:
        """The rows that can be clustered, filled; which they are; and each feature's gaps."""
        if self.missing == "nearest" and not self.donors:
            return replace(self, missing="skip").usable(rows)
        rows, kept, gaps = self.placeable(rows)
        return self.filled(rows) if gaps.any() else rows, kept, gaps

    def placeable(self, rows: Floats) -> tuple[Floats, Bools, Floats]:
        """The same, with the gaps still open."""
        gaps = np.isnan(rows)
        if not gaps.any():
            return rows, np.ones(len(rows), bool), np.zeros(self.width)
        if self.missing == "nearest":
            # A category counts once, and an embedding as each of its numbers.
            spans = [self.spans[name] for name in self.categories]
            counted = np.delete(gaps, [at for s in spans for at in range(s.start + 1, s.stop)], 1)
            kept = (~counted).sum(axis=1) >= max(self.fewest, 1)
        else:
            kept = ~(gaps.all if self.missing in ("mean", "marginalize") else gaps.any)(axis=1)
        return rows.T.compress(kept, axis=1).T, kept, gaps.sum(axis=0, dtype=np.float64)

    def filled(self, rows: Floats) -> Floats:
        """The rows with values in their gaps, if the rule for gaps gives any."""
        if self.missing == "nearest" and self.donors:
            return self.donors.fill(rows)
        return np.where(np.isnan(rows), self.fill, rows) if self.missing == "mean" else rows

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
