"""What every encoder can do."""

from typing import Any, Self

import msgspec
import numpy as np
from numpy.typing import NDArray

from clusterctl.core.arrays import Bools, Floats
from clusterctl.features.survey import Piece
from clusterctl.features.tally import Tally
from clusterctl.files.read.numbers import cell_error
from clusterctl.files.read.parts import Cells


class Column(msgspec.Struct, frozen=True, kw_only=True, tag_field="kind", tag=str.lower):
    """The treatment of one column. Its fields are saved with the model.

    A column's values are m numbers, or m × width for lists, with NaN for gaps.
    """

    column: str
    na: tuple[str, ...] = ()  # further spellings of missing

    @property
    def numeric(self) -> bool:
        """Whether the cells are numbers."""
        return False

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

    def decode(self, features: Floats, rng: np.random.Generator | None = None) -> NDArray[Any]:
        """m × width features as the file would hold them, with a column for each number.

        Text is an array of objects, with None for a gap. Where a feature stands for a range of
        values, `rng` draws one.
        """
        return features

    def shown(self, centres: Floats) -> dict[str, list[Any]]:
        """k × width centres for people to read: a list of k for each caption."""
        return dict(zip(self.captions, centres.T.tolist(), strict=True))

    def refuse(self, cells: Cells, wrong: Bools, problem: str) -> None:
        """Raise an error that shows the first wrong cell, if there is one."""
        if wrong.any():
            raise cell_error(cells, self.column, int(np.nonzero(wrong)[0][0]), problem)
