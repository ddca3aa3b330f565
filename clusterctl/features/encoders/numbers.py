"""Encoders of numbers, and of lists of them."""

import numpy as np

from clusterctl.core.arrays import Floats
from clusterctl.errors import DataError
from clusterctl.features.encoders.column import Column
from clusterctl.features.tally import Tally
from clusterctl.files.read.numbers import require_numbers
from clusterctl.files.read.parts import Cells


class Number(Column, frozen=True, kw_only=True):
    """A number, as it is or as log(1+x)."""

    log: bool = False

    @property
    def numeric(self) -> bool:
        return True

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

    def decode(self, features: Floats, rng: np.random.Generator | None = None) -> Floats:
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
