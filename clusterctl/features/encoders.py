"""Encoders: each turns one column's cells into features, and features back into cells."""

from typing import Any, ClassVar, Self

import msgspec
import numpy as np
from numpy.typing import NDArray

from clusterctl.core.arrays import Bools, Floats
from clusterctl.errors import DataError
from clusterctl.features.survey import Piece, Tally
from clusterctl.files.read.numbers import cell_error, require_numbers
from clusterctl.files.read.parts import Cells


class Column(msgspec.Struct, frozen=True, kw_only=True, tag_field="kind", tag=str.lower):
    """What every encoder can do. Its fields are saved with the model.

    A column's values are m numbers, or m × width for lists, with NaN for gaps.
    """

    numeric: ClassVar[bool] = True  # whether the cells are numbers

    column: str
    na: tuple[str, ...] = ()  # further spellings of missing

    @property
    def names(self) -> tuple[str, ...]:
        """A name for each of its features."""
        return (self.column,)

    @property
    def captions(self) -> tuple[str, ...]:
        """The names, for showing beside the features' values."""
        return self.names

    @property
    def width(self) -> int:
        """How many features it gives."""
        return len(self.names)

    def changed(self, **fields: Any) -> Self:
        """The same encoder with other values in these fields."""
        return msgspec.structs.replace(self, **fields)

    def read(self, cells: Cells) -> Floats:
        """The column's values. A cell that cannot be used is an error that shows it."""
        raise NotImplementedError

    def surveyed(self, piece: Piece) -> Floats:
        """The same, from what a survey kept of the cells."""
        return piece.column(self.column)

    def accepts(self, tally: Tally) -> bool:
        """Whether `read` would take every cell that was tallied."""
        return True

    def encode(self, values: Floats) -> Floats:
        """m values as m × width features. They may share memory."""
        return values if values.ndim == 2 else values[:, None]

    def decode(self, features: Floats) -> NDArray[Any]:
        """m × width features as the file would hold them, with a column for each number."""
        return features

    def refuse(self, cells: Cells, wrong: Bools, problem: str) -> None:
        """Raise an error that shows the first wrong cell, if there is one."""
        if wrong.any():
            raise cell_error(cells, self.column, int(np.nonzero(wrong)[0][0]), problem)


class Number(Column, frozen=True, kw_only=True):
    """A number, as it is or as log(1+x)."""

    log: bool = False

    @property
    def shape(self) -> tuple[int, ...]:
        """The shape of one cell's value."""
        return ()

    @property
    def captions(self) -> tuple[str, ...]:
        return tuple(f"log(1+{name})" for name in self.names) if self.log else self.names

    def read(self, cells: Cells) -> Floats:
        values = require_numbers(cells, self.column, self.na)
        if values.shape[1:] != self.shape:
            expected = f"list of {self.width} numbers" if self.shape else "number"
            self.refuse(cells, ~np.isnan(values), f"is not a {expected}")
            values = np.full(cells.count, np.nan)
        if self.log:
            self.refuse(cells, values <= -1, "has no log(1+x). Take the column out of --log")
        return values

    def accepts(self, tally: Tally) -> bool:
        shaped = tally.low > tally.high or tally.widths == set(self.shape)
        return shaped and not tally.strays and not (self.log and tally.low <= -1)

    def encode(self, values: Floats) -> Floats:
        return super().encode(np.log1p(values) if self.log else values)

    def decode(self, features: Floats) -> Floats:
        return np.expm1(features) if self.log else features


class Embedding(Number, frozen=True, kw_only=True):
    """A list of numbers, each of which is a feature."""

    length: int

    def __post_init__(self) -> None:
        if self.length < 1:
            raise DataError("an embedding needs at least one number")

    @property
    def shape(self) -> tuple[int, ...]:
        return (self.length,)

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(f"{self.column}[{at}]" for at in range(self.length))

    @property
    def width(self) -> int:
        return self.length


Encoder = Number | Embedding
