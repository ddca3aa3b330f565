"""The distinct rows of a table, with their weights, in a kd-tree.

Copies of a row are one weighted point, so they cost nothing and get equal results. The points are
in the tree's order, which the order of the rows cannot change: nor, then, can it change anything
that is computed from an index.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from clusterctl.core.arrays import Floats, Ints
from clusterctl.core.spatial.copies import distinct
from clusterctl.core.spatial.distances import Metric
from clusterctl.core.spatial.kdtree import Tree, build_tree
from clusterctl.errors import DataError

SLACK = 1 - 1e-12  # ten weights of 0.1 make 1, however their sum is rounded


@dataclass(frozen=True, eq=False)
class Index:
    """The m distinct points among n rows."""

    metric: Metric
    source: Floats  # the n × d rows
    tree: Tree
    weights: Floats  # m: the total of each point's rows
    first: Ints  # m: each point's first row
    inverse: Ints  # n: each row's point

    @classmethod
    def of(
        cls,
        rows: Floats,
        metric: Metric,
        weights: Floats | None = None,
        *,
        among: "Index | None" = None,
    ) -> Self:
        """The index of n × d finite rows, which may be queries to be looked up `among` others."""
        if not len(rows):
            raise DataError("there are no rows to cluster")
        points = metric.embed(rows)
        copies = distinct(points)
        window = metric.window.length * metric.window.stretch if metric.window else np.inf
        tree, order = build_tree(points.take(copies[0], 0) if copies else points, window)
        metric.check_span(tree.boxes[0], *([among.tree.boxes[0]] if among else []))
        positions = np.empty_like(order)
        positions[order] = np.arange(len(order))
        if copies is None:
            own = np.ones(len(rows)) if weights is None else weights.take(order)
            return cls(metric, rows, tree, own, order, positions)
        first, inverse = copies[0].take(order), positions.take(copies[1])
        return cls(metric, rows, tree, _totals(inverse, weights), first, inverse)

    @property
    def count(self) -> int:
        """The number of points."""
        return len(self.first)

    @cached_property
    def points(self) -> Floats:
        """The m × d embedded points."""
        by_row = np.ascontiguousarray(self.tree.tiles.transpose(0, 2, 1))
        return by_row.reshape(-1, by_row.shape[2])[: self.count]

    @cached_property
    def rows(self) -> Floats:
        """A row for each point. Most metrics embed rows as they are."""
        embedded = self.metric.name in ("cosine", "haversine") or self.metric.window
        return self.source.take(self.first, axis=0) if embedded else self.points


def _totals(inverse: Ints, weights: Floats | None) -> Floats:
    if weights is not None and (weights != np.rint(weights)).any():
        ascending = np.argsort(weights)  # so that the rounding does not depend on row order
        inverse, weights = inverse[ascending], weights[ascending]
    return np.bincount(inverse, weights).astype(np.float64)
