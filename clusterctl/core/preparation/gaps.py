"""Values for gaps, where a method cannot leave them open.

A column's mean may lie between its groups, where the filled rows would form a cluster of their own.
So a row is filled from the nearest of a few typical rows, by the columns that it has. Those are the
medians of a partition of a sample, found as k-means finds its means, and the model keeps
them. Filling costs O(d) for each typical row and each row with a gap.
"""

from dataclasses import dataclass

import numpy as np

from clusterctl.core.arrays import Floats, Ints
from clusterctl.errors import DataError

DONORS = 16
ROWS_PER_DONOR = 10
FEWEST_ROWS = 5  # behind a typical row, so that a model does not hold a lone real one
ITERATIONS = 5


@dataclass(frozen=True)
class Donors:
    """Typical rows, from which others take the values that they lack."""

    rows: tuple[tuple[float, ...], ...]  # m × d
    spread: tuple[float, ...]  # d: the unit of each column, in finding the nearest

    def __post_init__(self) -> None:
        if set(map(len, self.rows)) != {len(self.spread)} or not min(self.spread, default=0) > 0:
            raise DataError("the rows that fill gaps need a positive spread for each column")

    @classmethod
    def of(cls, sample: Floats, spread: Floats) -> "Donors":
        """The typical rows of an n × d sample, which may have gaps."""
        middle = _medians(sample, np.zeros(sample.shape[1]))
        count = min(DONORS, max(len(sample) // ROWS_PER_DONOR, 1))
        fullest = np.random.default_rng(0).permutation(len(sample))
        fullest = fullest[np.isnan(sample[fullest]).sum(axis=1).argsort(kind="stable")[:count]]
        rows = np.where(np.isnan(sample[fullest]), middle, sample[fullest])
        for _ in range(ITERATIONS):
            nearest = _nearest(sample / spread, rows / spread)
            sizes = np.bincount(nearest)
            kept = np.flatnonzero(sizes >= min(FEWEST_ROWS, sizes.max()))
            rows = np.array([_medians(sample[nearest == at], middle) for at in kept])
        return cls(tuple(map(tuple, rows.tolist())), tuple(spread.tolist()))

    def fill(self, rows: Floats) -> Floats:
        """n × d rows with no gap left."""
        gappy = np.flatnonzero(np.isnan(rows).any(axis=1))
        if not len(gappy):
            return rows
        filled, own = rows.copy(order="K"), rows[gappy]
        donors, spread = np.array(self.rows), np.array(self.spread)
        nearest = donors[_nearest(own / spread, donors / spread)]
        filled[gappy] = np.where(np.isnan(own), nearest, own)
        return filled


def _nearest(rows: Floats, donors: Floats) -> Ints:
    rows = np.ascontiguousarray(rows)
    # fmax passes over NaN, so a gap adds nothing.
    squares = [np.fmax((rows - donor) ** 2, 0).sum(axis=1) for donor in donors]
    return np.asarray(np.argmin(squares, axis=0))


def _medians(rows: Floats, otherwise: Floats) -> Floats:
    """Each column's lower median, which is one of its values."""
    counts = np.count_nonzero(~np.isnan(rows), axis=0)
    medians = np.sort(rows, axis=0)[(counts - 1) // 2, np.arange(rows.shape[1])]
    return np.where(counts > 0, medians, otherwise)
