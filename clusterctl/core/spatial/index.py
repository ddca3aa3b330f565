"""The distinct rows of a table, with their weights, in a kd-tree.

Copies of a row are one weighted point, so they cost nothing and get equal results. The points are
in the tree's order, which the order of the rows cannot change: nor, then, can it change anything
that is computed from an index.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from clusterctl.core.arrays import Floats, Ints
from clusterctl.core.spatial.distances import Metric
from clusterctl.core.spatial.kdtree import Tree, build_tree
from clusterctl.core.spatial.lanes import bare, step
from clusterctl.errors import DataError


@dataclass(frozen=True, eq=False)
class Index:
    """The m distinct points among n rows."""

    metric: Metric
    tree: Tree
    weights: Floats  # m: the total of each point's rows
    first: Ints  # m: each point's first row
    inverse: Ints  # n: each row's point

    @classmethod
    def of(cls, rows: Floats, metric: Metric, weights: Floats | None = None) -> Self:
        """The index of n × d finite rows."""
        if not len(rows):
            raise DataError("there are no rows to cluster")
        points = metric.embed(rows)
        first, inverse = _distinct(points)
        tree, order = build_tree(points if len(first) == len(points) else points.take(first, 0))
        metric.check_span(float(np.ptp(tree.boxes[0], axis=0).max()))
        positions = np.empty_like(order)
        positions[order] = np.arange(len(order))
        inverse = positions.take(inverse)
        return cls(metric, tree, _totals(inverse, weights), first.take(order), inverse)

    @property
    def count(self) -> int:
        """The number of points."""
        return len(self.first)

    @cached_property
    def points(self) -> Floats:
        """The m × d embedded points."""
        tiles = self.tree.tiles
        return np.ascontiguousarray(tiles.transpose(0, 2, 1).reshape(-1, tiles.shape[1]))[
            : self.count
        ]


def _totals(inverse: Ints, weights: Floats | None) -> Floats:
    if weights is not None and (weights != np.rint(weights)).any():
        ascending = np.argsort(weights)  # so that the rounding does not depend on row order
        inverse, weights = inverse[ascending], weights[ascending]
    return np.bincount(inverse, weights).astype(np.float64)


def _distinct(points: Floats) -> tuple[Ints, Ints]:
    """The first row of each distinct point, and the number of each row's point."""
    first, inverse = np.empty(len(points), np.int64), np.empty(len(points), np.int64)
    table = np.full(2 << len(points).bit_length(), -1, np.int32)
    return first[: _number(points, table, first, inverse)], inverse


@bare
def _number(points: Floats, table: NDArray[np.int32], first: Ints, inverse: Ints) -> int:
    """Number the points through an open-addressed hash table of rows."""
    last = len(table) - 1
    for row in range(len(points)):  # apart, so that the next loop's cache misses overlap
        code = np.int64(0)
        for column in range(points.shape[1]):
            code ^= np.float64(points[row, column] + 0.0).view(np.int64)  # −0 becomes 0
            code = (code ^ code >> 32) * 0x2545F4914F6CDD1D
            code = (code ^ code >> 29) * 0x2545F4914F6CDD1D
        inverse[row] = code >> 30 & last
    count = 0
    for row in range(len(points)):
        slot = inverse[row]
        while table[slot] >= 0 and not _same(points, row, table[slot]):
            slot = (slot + 1) & last
        if table[slot] < 0:
            table[slot], first[count], inverse[row] = row, row, count
            count += 1
        else:
            inverse[row] = inverse[table[slot]]
    return count


@step
def _same(points: Floats, row: int, other: int) -> bool:
    for column in range(points.shape[1]):  # noqa: SIM110
        if points[row, column] != points[other, column]:
            return False
    return True
