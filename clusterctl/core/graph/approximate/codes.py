"""Points as 16-bit integers: half the memory of single precision, and about twice the speed.

A point at the rim is 23,000 steps from the centre, and rounding changes a distance by about half a
step, whatever the width.
"""

import math
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from clusterctl.core.arrays import Floats, Ints
from clusterctl.core.graph.rows import Table
from clusterctl.core.jit import kernel
from clusterctl.core.jit.lanes import bare
from clusterctl.core.threads import over_ranges

Shorts = NDArray[np.int16]

RIM = 23_000  # the square of twice this fits 31 bits
SAMPLE = 4000
FAR_SHARE = 0.001  # of the rows, which are drawn in to the rim so that they do not set the step


class Codes(NamedTuple):
    """n rounded points."""

    values: Shorts  # n × an even width
    lengths: Ints  # n, squared

    @classmethod
    def of(cls, table: Table, rows: Ints, *, directions: bool) -> Self:
        """The codes of these rows, which are in random order, or of their unit vectors."""
        centre, radius = np.zeros(table.shape[1]), 0.0
        if not directions:
            sample = table[rows[:SAMPLE]].astype(np.float64)
            centre = np.median(sample, axis=0)
            radius = float(np.quantile(np.linalg.norm(sample - centre, axis=1), 1 - FAR_SHARE))
        values = np.zeros((len(rows), len(centre) + len(centre) % 2), np.int16)
        codes = cls(values, np.empty(len(rows), np.int64))

        def fill(start: int, stop: int) -> None:
            _round(table, rows[start:stop], centre, radius, values[start:stop])
            _measure(values[start:stop], codes.lengths[start:stop])

        over_ranges(fill, len(rows), 1024)
        return codes

    def means(self, rows: Ints, groups: Ints) -> Self:
        """The mean of each group that has any of these rows."""
        sizes = np.bincount(groups)
        sums = np.zeros((len(sizes), self.values.shape[1]), np.int32)
        _add(self.values, rows, groups, sums)
        values = (sums[sizes > 0] / sizes[sizes > 0, None]).astype(np.int16)
        lengths = np.empty(len(values), np.int64)
        _measure(values, lengths)
        return type(self)(values, lengths)

    def take(self, rows: Ints) -> Self:
        """Some of the points."""
        return type(self)(self.values.take(rows, 0), self.lengths.take(rows))


@kernel(fast=True)
def _round(table: Table, rows: Ints, centre: Floats, radius: float, values: Shorts) -> None:
    for place in range(len(rows)):
        row, code, square = table[rows[place]], values[place], 0.0
        for column in range(len(row)):
            square += (row[column] - centre[column]) ** 2
        scale = RIM / max(math.sqrt(square), radius, 1e-300)
        for column in range(len(row)):
            code[column] = np.int32(np.rint((row[column] - centre[column]) * scale))


@bare
def _measure(values: Shorts, lengths: Ints) -> None:
    for row in range(len(values)):
        code, square = values[row], np.int32(0)
        for column in range(len(code)):
            square = np.int32(square + code[column] * code[column])
        lengths[row] = square


@bare
def _add(values: Shorts, rows: Ints, groups: Ints, sums: NDArray[np.int32]) -> None:
    for place in range(len(rows)):
        code, total = values[rows[place]], sums[groups[place]]
        for column in range(len(code)):
            total[column] += code[column]
