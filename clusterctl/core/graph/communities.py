"""The communities of one graph at any resolution, each for about one pass over its edges.

A large graph is first aggregated into small communities. The search happens among those, and one
iteration on the whole graph then puts single nodes right.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from clusterctl.core.arrays import Ints
from clusterctl.core.graph.graph import Graph
from clusterctl.core.graph.leiden import leiden
from clusterctl.core.threads import in_parallel

LARGE = 20_000  # nodes
FINE_RESOLUTION = 1024
HALVINGS = 12


@dataclass(frozen=True, eq=False)
class Communities:
    """A graph, and the smaller one that stands in for it."""

    graph: Graph
    parts: Ints  # each node's node in the smaller graph
    smaller: Graph
    seed: int

    @classmethod
    def of(cls, graph: Graph, seed: int) -> Self:
        """Prepare to search a graph."""
        if graph.size <= LARGE:
            return cls(graph, np.arange(graph.size), graph, seed)
        parts = leiden(graph, FINE_RESOLUTION, np.random.default_rng(seed), iterations=1)
        return cls(graph, parts, graph.aggregated(parts), seed)

    def at(self, resolution: float) -> Ints:
        """Each node's community."""
        found = self._of_parts(resolution).take(self.parts)
        if self.smaller is self.graph:
            return found
        return leiden(self.graph, resolution, np.random.default_rng(self.seed), found, 1)

    def _of_parts(self, resolution: float) -> Ints:
        """Each part's community: the best of a few starts."""
        starts, iterations = (4, 3) if self.smaller is self.graph else (2, 2)

        def attempt(start: int) -> tuple[float, Ints]:
            random = np.random.default_rng([self.seed, start])
            found = leiden(self.smaller, resolution, random, iterations=iterations)
            return self.smaller.modularity(found, resolution), found

        return max(in_parallel(attempt, range(starts)), key=lambda each: each[0])[1]

    def within(self, clusters: Ints, resolution: float, most: int) -> Ints:
        """Each node's community, where none may span two clusters. A lower resolution is taken if
        there would be more than `most`, beyond one for each cluster.
        """
        _, pieces = np.unique(clusters * self.smaller.size + self.parts, return_inverse=True)
        graph = self.graph.aggregated(pieces)
        owners = np.empty(graph.size, np.int64)
        owners[pieces] = clusters
        inside = owners.take(graph.sources) == owners.take(graph.targets)
        graph, found = graph._replace(weights=graph.weights * inside), np.arange(graph.size)
        random = np.random.default_rng(self.seed)
        for lower in resolution / 2 ** np.arange(HALVINGS):
            graph = graph.aggregated(found)
            found = leiden(graph, lower, random)
            pieces = found.take(pieces)
            if found.max() <= most + clusters.max():
                break
        return pieces
