"""An undirected, weighted graph in compressed sparse rows. Everything here is O(edges)."""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from clusterctl.core.arrays import Floats, Ints
from clusterctl.core.jit.lanes import bare, step
from clusterctl.core.spatial.kdtree import Points


class Graph(NamedTuple):
    """Each edge is listed at both of its ends. Loops are not listed: they count in `degrees`."""

    starts: Ints  # n + 1: where each node's edges begin
    targets: NDArray[np.uint32]  # unsigned, which spares kernels a test for negative indices
    weights: Floats
    degrees: Floats  # n

    @classmethod
    def of(cls, neighbours: Points, weights: Floats, loops: Floats) -> Self:
        """From n × k arcs and their weights. An arc and its reverse add up to one edge."""
        count = len(neighbours)
        sizes = np.bincount(neighbours.ravel(), minlength=count) + neighbours.shape[1]
        starts = np.append(0, sizes.cumsum())
        both = cls(starts, np.empty(starts[-1], np.uint32), np.empty(starts[-1]), loops.copy())
        _list_at_both_ends(neighbours, weights, starts[:-1].copy(), both)
        return both.aggregated(np.arange(count))

    @property
    def size(self) -> int:
        """The number of nodes."""
        return len(self.degrees)

    @property
    def sources(self) -> Ints:
        """The node at which each listed edge begins."""
        return np.arange(self.size).repeat(np.diff(self.starts))

    def aggregated(self, groups: Ints) -> Self:
        """The graph with one node for each group. Groups are numbered from 0, with no gaps."""
        degrees = np.bincount(groups, self.degrees).astype(np.float64, copy=False)
        count, room = len(degrees), len(self.targets)
        starts, targets = np.zeros(count + 1, np.int64), np.empty(room, np.uint32)
        merged = type(self)(starts, targets, np.empty(room), degrees)
        _merge(self, groups, np.argsort(groups, kind="stable"), np.full(count, -1), merged)
        return merged._replace(targets=targets[: starts[-1]], weights=merged.weights[: starts[-1]])

    def thinned(self, edges: int, random: np.random.Generator) -> Self:
        """A graph of about so many edges at most, with the same degrees and expected weights.

        Light edges are drawn with chances that follow their weights, and all made equally heavy.
        """
        if len(self.weights) <= 2 * edges:
            return self
        least = self.weights.sum() / (2 * edges)
        kept = self.at_both_ends(random.random(2**16), random) * least < self.weights
        weights = np.maximum(self.weights, least) * kept
        return self._replace(weights=weights).aggregated(np.arange(self.size))

    def at_both_ends(self, draws: Floats, random: np.random.Generator) -> Floats:
        """One of the draws for each edge, and the same one in both of its listings."""
        keys = random.integers(len(draws), size=self.size)
        return draws.take(keys.take(self.sources) + keys.take(self.targets), mode="wrap")

    def modularity(self, communities: Ints, resolution: float = 1.0) -> float:
        """The share of weight within communities, less `resolution` times what chance gives."""
        total = self.degrees.sum()
        expected = np.square(np.bincount(communities, self.degrees) / total).sum()
        return float(1 - self.cuts(communities).sum() / total - resolution * expected)

    def cuts(self, communities: Ints) -> Floats:
        """The weight of each node's edges that leave its community."""
        cuts = np.zeros(self.size)
        _add_cuts(self, communities, cuts)
        return cuts


def consecutive(groups: Ints) -> Ints:
    """The same groups, numbered from 0 with no gaps."""
    numbers: Ints = (np.bincount(groups) > 0).cumsum() - 1
    return numbers.take(groups)


@step
def edges_of(graph: Graph, node: int) -> range:
    """Where a node's edges are listed."""
    return range(np.uint64(graph.starts[node]), np.uint64(graph.starts[node + 1]))


@bare
def _list_at_both_ends(neighbours: Points, weights: Floats, ends: Ints, graph: Graph) -> None:
    for node in range(len(neighbours)):
        for place in range(neighbours.shape[1]):
            other, weight = np.int64(neighbours[node, place]), weights[node, place]
            for source, target in ((node, other), (other, node)):
                graph.targets[ends[source]], graph.weights[ends[source]] = target, weight
                graph.degrees[source] += weight
                ends[source] += 1


@bare
def _merge(graph: Graph, groups: Ints, by_group: Ints, places: Ints, merged: Graph) -> None:
    """`places` says where the latest edge to each group was listed."""
    end = 0
    for node in by_group:
        group = groups[node]
        start = merged.starts[group]
        for edge in edges_of(graph, node):
            other, weight = np.uint64(groups[graph.targets[edge]]), graph.weights[edge]
            if other == group or weight == 0:
                continue
            if places[other] < start:
                places[other], merged.targets[end], merged.weights[end] = end, other, 0.0
                end += 1
            merged.weights[places[other]] += weight
        merged.starts[group + 1] = end


@bare
def _add_cuts(graph: Graph, communities: Ints, cuts: Floats) -> None:
    for node in range(len(cuts)):
        own, cut = communities[node], 0.0
        for edge in edges_of(graph, node):
            cut += graph.weights[edge] * (communities[graph.targets[edge]] != own)
        cuts[node] = cut
