"""Encoders of ordered words and of categories."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from clusterctl.core.arrays import Floats
from clusterctl.errors import DataError
from clusterctl.features.categories import GAPS, Categories, categorise, level_key
from clusterctl.features.encoders.column import Column
from clusterctl.features.encoders.numbers import Number
from clusterctl.features.survey import Piece
from clusterctl.features.tally import Tally
from clusterctl.files.read.parts import Cells
from clusterctl.text import Share


class Words(Column, frozen=True, kw_only=True):
    """Values from a list, as their positions in it. Any other value is a gap."""

    levels: tuple[str, ...]

    def __post_init__(self) -> None:
        if not self.levels:
            raise DataError(f"column {self.column!r} needs at least one level")

    @property
    def codes(self) -> dict[str, int]:
        """The number of each value, by its `level_key`."""
        return {level_key(name): code for code, name in enumerate(self.levels)}

    def read(self, cells: Cells) -> Floats:
        return self.numbered(categorise(cells.columns[self.column], (*GAPS, *self.na)))

    def surveyed(self, piece: Piece) -> Floats:
        return self.numbered(piece.levels(self.column))

    def numbered(self, column: Categories) -> Floats:
        """Each cell's code."""
        codes = self.codes
        own = [codes.get(level_key(name), np.nan) for name in column.names]
        return np.array([*own, np.nan])[column.codes]


class Ordinal(Words, frozen=True, kw_only=True):
    """Ordered words, as their ranks from 0."""

    def decode(self, features: Floats, rng: np.random.Generator | None = None) -> NDArray[Any]:
        nearest = np.rint(features).clip(0, len(self.levels) - 1)
        return _looked_up([*self.levels, None], nearest)


class Category(Words, frozen=True, kw_only=True):
    """Unordered values, commonest first: one feature of codes, or one 0/1 feature for each level.

    Rare values share a last level.
    """

    pooled: tuple[str, ...] = ()
    one_hot: bool = True
    numbers: bool = False  # whether its values are read as numbers, in any notation

    @property
    def count(self) -> int:
        """How many levels it has."""
        return len(self.levels) + bool(self.pooled)

    @property
    def numeric(self) -> bool:
        return self.numbers

    @property
    def names(self) -> tuple[str, ...]:
        levels = (*self.levels, "(other)")[: self.count]
        return tuple(f"{self.column}={each}" for each in levels) if self.one_hot else (self.column,)

    @property
    def codes(self) -> dict[str, int]:
        return dict.fromkeys(map(level_key, self.pooled), len(self.levels)) | super().codes

    def read(self, cells: Cells) -> Floats:
        if not self.numbers:
            return super().read(cells)
        values = Number(column=self.column, na=self.na).read(cells)
        return self.numbered(Categories.of_numbers(values))

    def accepts(self, tally: Tally) -> bool:
        return not (self.numbers and tally.strays)

    def encode(self, values: Floats) -> Floats:
        if not self.one_hot:
            return values[:, None]
        indicators: Floats = (values == np.arange(self.count)[:, None]).T.astype(np.float64)
        indicators[np.isnan(values)] = np.nan
        return indicators

    def decode(self, features: Floats, rng: np.random.Generator | None = None) -> NDArray[Any]:
        names = (*self.levels, *self.pooled[:1])  # the commonest of the rare values stands for all
        values = [*map(float, names), np.nan] if self.numbers else [*names, None]
        return _looked_up(values, self.as_codes(features))

    def as_codes(self, features: Floats) -> Floats:
        """Its features as m × 1 codes."""
        if not self.one_hot:
            return features
        return np.where(np.isnan(features[:, :1]), np.nan, features.argmax(axis=1)[:, None])

    def shown(self, centres: Floats) -> dict[str, list[Any]]:
        return {name: list(map(Share, own)) for name, own in super().shown(centres).items()}


def _looked_up(values: Sequence[Any], codes: Floats) -> NDArray[Any]:
    """The value of each code, and the last one for a gap."""
    return np.array(values).take(np.nan_to_num(codes, nan=-1).astype(int))
