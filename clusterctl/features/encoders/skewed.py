"""Encoders of skewed numbers: on a straighter scale, or as ordered bands."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from clusterctl.core.arrays import Floats
from clusterctl.core.preparation.bands import Bands
from clusterctl.core.preparation.power import Power
from clusterctl.errors import DataError
from clusterctl.features.encoders.numbers import Number
from clusterctl.features.encoders.words import Category
from clusterctl.features.survey import Piece
from clusterctl.files.read.parts import Cells


class Straightened(Number, frozen=True, kw_only=True):
    """A number under a power transformation."""

    power: Power

    @property
    def captions(self) -> tuple[str, ...]:
        return (self.power.formula(self.column),)

    def encode(self, values: Floats) -> Floats:
        return self.power.apply(values)[:, None]

    def decode(self, features: Floats, rng: np.random.Generator | None = None) -> Floats:
        return self.power.undo(features)

    def shown(self, centres: Floats) -> dict[str, list[Any]]:
        return {self.column: self.decode(centres)[:, 0].tolist()}

    def log_jacobian(self, features: Floats) -> Floats:
        """What a density of the features lacks of one in the file's units."""
        return self.power.log_jacobian(features[:, 0])


class Banded(Category, frozen=True, kw_only=True):
    """A number that has heaps, as the category of its band."""

    bands: Bands

    def __post_init__(self) -> None:
        if self.count != len(self.bands.names):
            raise DataError(f"column {self.column!r} needs a level for each band")

    @classmethod
    def of(cls, number: Number, bands: Bands) -> "Banded":
        """The encoder that takes a plain number's place in a mixture."""
        own: Any = {"column": number.column, "na": number.na, "one_hot": False, "numbers": True}
        return cls(levels=bands.names, bands=bands, **own)

    def read(self, cells: Cells) -> Floats:
        return self.bands.apply(Number(column=self.column, na=self.na).read(cells))

    def surveyed(self, piece: Piece) -> Floats:
        return self.bands.apply(piece.column(self.column))

    def decode(self, features: Floats, rng: np.random.Generator | None = None) -> NDArray[Any]:
        if self.one_hot and rng is None:  # a centre has a share of each band
            return features @ self.bands.undo(np.arange(self.count, dtype=np.float64)[:, None])
        return self.bands.undo(self.as_codes(features), rng)

    def shown(self, centres: Floats) -> dict[str, list[Any]]:
        return {self.column: self.decode(centres)[:, 0].tolist()}

    def log_jacobian(self, features: Floats) -> Floats:
        """What the probability of a band lacks of a density in the file's units."""
        return self.bands.log_density(self.as_codes(features)[:, 0])
