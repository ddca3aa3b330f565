"""Weights: whole numbers count rows, and any others only say how rows compare."""

from dataclasses import dataclass

import numpy as np

from clusterctl.core.arrays import Floats
from clusterctl.features.survey import Piece, Survey


@dataclass(frozen=True)
class Weights:
    """A column, if there is one, and how its numbers become weights."""

    column: str | None = None
    largest: float = 1.0  # dividing by this first makes equal weights exactly 1
    factor: float = 1.0

    @classmethod
    def surveyed(cls, survey: Survey, column: str | None, *, likelihood: bool) -> "Weights":
        """Counts as they are, and relative weights with a mean of 1.

        For a `likelihood` they sum to the effective number of rows (Kish 1965) instead, or unequal
        weights would pass for more evidence than they are.
        """
        if column is None or survey.tallies[column].whole:
            return cls(column)
        shares = cls(column, survey.tallies[column].high)
        count, total, squares = survey.total(shares._sums)
        factor = total / squares if likelihood else count / total
        # Rounded, so that the order in which parts were summed does not show.
        return cls(column, shares.largest, float(f"{factor:.9g}"))

    def of(self, piece: Piece) -> Floats:
        """The weight of each row."""
        if self.column is None:
            return np.ones(piece.count)
        return piece.column(self.column) / self.largest * self.factor

    def _sums(self, piece: Piece) -> tuple[int, float, float]:
        weights = self.of(piece)
        return int(np.count_nonzero(weights)), float(weights.sum()), float(weights @ weights)
