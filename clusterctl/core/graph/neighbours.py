"""Each row's nearest neighbours, exactly where that is quick, and the graph that joins them."""

from typing import NamedTuple

import numpy as np

from clusterctl.core.arrays import Floats, Ints
from clusterctl.core.graph.approximate.codes import Codes
from clusterctl.core.graph.approximate.search import search
from clusterctl.core.graph.graph import Graph
from clusterctl.core.graph.rows import Table
from clusterctl.core.progress import Progress
from clusterctl.core.spatial.distances import Metric
from clusterctl.core.spatial.index import Index
from clusterctl.core.spatial.kdtree import Points
from clusterctl.core.spatial.neighbours import find_neighbours
from clusterctl.settings.methods.leiden import LeidenSettings

NARROW = 8  # columns, up to which a kd-tree is quick at any length
QUICK = 2e10  # rows² × columns, up to which every pair can be compared
FEW = 3000  # rows
FINEST = 30  # steps of the rounding: neighbours that are nearer cannot be ranked
LEAST_SHARE = 1e-100  # of the heaviest weight, so that no degree underflows


class Neighbours(NamedTuple):
    """The k nearest other nodes of each of n nodes. Rows at one point are one node."""

    nodes: Ints  # each row's node
    points: Points  # n × k, nearest first
    distances: Floats  # n × k, reduced, in any unit
    recall: float  # the share of the true neighbours that are listed

    def graph(self, weights: Floats) -> Graph:
        """The graph of nodes with these weights.

        An arc weakens with its length beyond the node's shortest, on the node's own scale, so that
        dense and sparse regions are joined alike. Where every node is joined to every other, a
        row with copies is also its own nearest neighbour, or a few such rows would all be one.
        """
        if not self.points.size:
            return Graph.of(self.points, self.distances, np.ones(1))
        looped = (weights >= 2) & (self.points.shape[1] == len(weights) - 1)
        shares = np.maximum(weights / weights.max(), LEAST_SHARE)
        arcs = self.distances - np.where(looped, 0, self.distances[:, 0])[:, None]
        scales = arcs.mean(axis=1, keepdims=True)
        arcs /= -np.where(scales > 0, scales, 1)
        np.exp(arcs, out=arcs)
        arcs *= shares[:, None]
        return Graph.of(self.points, arcs, 2 * shares * looped)


def nearest_neighbours(
    table: Table, rows: Ints, settings: LeidenSettings, progress: Progress
) -> Neighbours:
    """The nearest neighbours among these rows, which are in random order."""
    count, width = len(rows), table.shape[1]
    metric, size = Metric.of(settings), settings.neighbors
    quick = width <= NARROW or count <= FEW or count**2 * width <= QUICK
    if not quick and metric.form.power == 2:
        directions = metric.name == "cosine"
        codes = Codes.of(table, rows, directions=directions)
        if directions:  # refuses a row of zeros
            metric.embed(table[rows[codes.lengths == 0]].astype(np.float64))
        found = search(codes, size, progress)
        # Directions that near are as good as copies. Other points may be a world of their own.
        if directions or np.quantile(found.distances[:, -1], 0.05) >= FINEST**2:
            return Neighbours(np.argsort(found.order), found.points, found.distances, found.recall)
    index = Index.of(table[rows].astype(np.float64, copy=False), metric)
    _, points, distances = find_neighbours(index, index, 1, size, progress)
    return Neighbours(index.inverse, points[: index.count], distances[: index.count], 1.0)
