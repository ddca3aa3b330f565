"""The encoders of several columns, side by side: what the features are, and where each lies."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, pairwise, starmap
from typing import Any

import numpy as np
from numpy.typing import NDArray

from clusterctl.core.arrays import Floats
from clusterctl.features.encoders import Banded, Category, Embedding, Encoder, Number, Straightened


def codes_last(encoders: Sequence[Encoder]) -> tuple[Encoder, ...]:
    """The encoders in the order that mixtures need."""
    return tuple(sorted(encoders, key=lambda each: isinstance(each, Category) and not each.one_hot))


@dataclass(frozen=True)
class Encoding:
    """An encoder for each column."""

    encoders: tuple[Encoder, ...]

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

    @cached_property
    def transformed(self) -> tuple[Straightened | Banded, ...]:
        """The encoders that --transform chose."""
        return tuple(each for each in self.encoders if isinstance(each, Straightened | Banded))

    @property
    def levels(self) -> tuple[int, ...]:
        """How many levels each feature of codes has. Those features come last."""
        return tuple(each.count for each in self.categories.values() if not each.one_hot)

    def log_jacobian(self, rows: Floats) -> Floats:
        """What to add to each row's log density, for that of its values in the file's units."""
        total = np.zeros(len(rows))
        for each in self.transformed:
            total += np.nan_to_num(each.log_jacobian(rows[:, self.spans[each.column]]))
        return total

    def encode(self, columns: Sequence[Floats]) -> Floats:
        """m × d, from the values of each column."""
        rows = np.empty((len(columns[0]), self.width), order="F")
        for encoder, values in zip(self.encoders, columns, strict=True):
            rows[:, self.spans[encoder.column]] = encoder.encode(values)
        return rows

    def decode(
        self, rows: Floats, rng: np.random.Generator | None = None
    ) -> dict[str, NDArray[Any]]:
        """m × d features as the file would hold them, with a column for each number of a list."""
        columns: dict[str, NDArray[Any]] = {}
        for each in self.encoders:
            cells = np.ascontiguousarray(each.decode(rows[:, self.spans[each.column]], rng).T)
            columns |= zip(each.names if len(cells) > 1 else [each.column], cells, strict=True)
        return columns
