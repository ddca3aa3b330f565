"""Rows as points, for the metrics that do not measure the columns as they stand."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from clusterctl.core.arrays import Floats
from clusterctl.errors import DataError

ROUNDED = 1e-6  # of the largest distance: how far from symmetric a saved matrix may be
TICKS = 100_000  # in a second: dates are counted in these, so that equal gaps are equal
DAY = 86_400


@dataclass(frozen=True)
class Window:
    """How close in time two rows must be to have a distance at all. Time is their last column."""

    length: float  # in ticks if dated, and otherwise in the column's units
    dated: bool  # the column holds days since 1970
    stretch: float  # a power of two, which changes the shape of the tree's boxes and no result

    def __post_init__(self) -> None:
        if not (0 <= self.length < math.inf and 0 < self.stretch < math.inf):
            raise DataError("a time window needs a finite length and a positive stretch")

    @classmethod
    def of(cls, length: float, dated: bool, side: float) -> Self:
        """A window of so many seconds if dated, stretched to about a neighbourhood's `side`."""
        length = float(round(length * TICKS)) if dated else length
        exponent = math.frexp(side)[1] - math.frexp(length)[1] if length else 200
        return cls(length, dated, 2.0 ** min(max(exponent, -200), 200))

    def embed(self, times: Floats) -> Floats:
        """Times as a coordinate."""
        return (np.rint(times * (DAY * TICKS)) if self.dated else times) * self.stretch


def directions(rows: Floats) -> Floats:
    """Unit vectors, whose Euclidean order is that of cosine distances."""
    largest = np.abs(rows).max(axis=1, keepdims=True)
    if not largest.all():
        raise DataError(
            "a row of zeros has no direction, so no cosine distance: "
            "drop such rows, or use another --metric"
        )
    # Contiguous, so that a row's sum is rounded alike in whatever batch it arrives.
    tamed = np.ascontiguousarray(rows / largest)
    return tamed / np.sqrt(np.square(tamed).sum(axis=1, keepdims=True))  # type: ignore[no-any-return]


def on_the_globe(rows: Floats) -> Floats:
    """Latitude and longitude, in degrees, as unit vectors."""
    if rows.shape[1] != 2:
        raise DataError(
            f"haversine takes two columns, latitude and longitude, not {rows.shape[1]}: "
            "name them with -c"
        )
    for name, degrees, limit in (("latitude", rows[:, 0], 90), ("longitude", rows[:, 1], 360)):
        if (outside := np.abs(degrees) > limit).any():
            raise DataError(
                f"{name} {degrees[outside][0]:g} is beyond ±{limit}: haversine takes latitude, "
                "then longitude, in degrees"
            )
    # One place has one point: at a pole, and on either side of the date line.
    north, east = np.radians(rows[:, 0]), np.radians(rows[:, 1] % 360)
    ring = np.where(np.abs(rows[:, 0]) == 90, 0.0, np.cos(north))
    return np.column_stack([ring * np.cos(east), ring * np.sin(east), np.sin(north)])


def numbered(matrix: Floats) -> Floats:
    """A matrix of distances, with each row's own number as one more column.

    The distance from a row to any other is then in the other's column of that number.
    """
    if problem := matrix_problem(matrix):
        raise DataError(f"--metric precomputed takes a matrix of distances, but {problem}")
    distances = np.maximum(matrix / 2 + matrix.T / 2, 0.0)
    np.fill_diagonal(distances, 0.0)
    return np.column_stack([distances, np.arange(len(matrix))])


def matrix_problem(rows: Floats) -> str | None:
    """Why the rows are not a matrix of distances, if they are not."""
    if len(rows) != rows.shape[1]:
        return f"this has {len(rows):,} rows and {rows.shape[1]:,} columns of numbers"
    slack = ROUNDED * np.abs(rows).max()
    if (nonzero := np.flatnonzero(np.abs(rows.diagonal()) > slack)).size:
        row = nonzero[0]
        return f"row {row + 1} is {rows[row, row]:g} from itself: for similarities, give 1 - them"
    if rows.min() < -slack:
        return f"it holds {rows.min():g}, which is negative"
    if (uneven := np.abs(rows - rows.T) > slack).any():
        row, column = np.unravel_index(uneven.argmax(), rows.shape)
        there, back = rows[row, column], rows[column, row]
        return f"from row {row + 1} to row {column + 1} is {there:g}, and back is {back:g}"
    return None
