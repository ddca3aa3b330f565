"""Exactly k clusters, by merging finer communities.

No resolution may give k, and one that does tends to cut large groups in even pieces. So the search
starts from half as many again, and merges the pair that gains most modularity until k are left
(Clauset, Newman and Moore 2004). The resolution for that lies midway between the one that gives k
and the one that the evidence favours, which leaves small groups apart before it cuts large ones.
"""

import heapq
import math
from collections.abc import Callable

import numpy as np

from clusterctl.core.arrays import Floats, Ints
from clusterctl.core.graph.communities import Communities
from clusterctl.core.graph.graph import Graph, consecutive
from clusterctl.core.graph.resolution import Sweep

SURPLUS = 1.5


def exactly(
    k: int, communities: Communities, sweep: Sweep, centres_of: Callable[[Ints], Floats]
) -> Ints:
    """Each node's cluster. There are k nodes or more."""
    graph, wanted = communities.graph, min(math.ceil(SURPLUS * k), communities.graph.size)
    finer = _giving(wanted, sweep)
    while (found := communities.at(finer)).max() + 1 < wanted:
        finer *= max(math.sqrt(2), wanted / (found.max() + 1))
    resolution = math.sqrt(_giving(k, sweep) * sweep.resolutions[sweep.chosen])
    merger = _Merger(graph.aggregated(found), resolution, centres_of(found))
    return merger.down_to(k).take(found)


def _giving(count: int, sweep: Sweep) -> float:
    """About the lowest resolution that gives so many clusters."""
    enough = sweep.resolutions[sweep.counts >= count]
    return float(enough[0] if len(enough) else sweep.resolutions[-1] * count / sweep.counts[-1])


class _Merger:
    """Greedy merging of a graph's nodes. One with no edge may join the nearest by centre."""

    def __init__(self, graph: Graph, resolution: float, centres: Floats) -> None:
        self.price, self.centres = resolution / graph.degrees.sum(), centres - centres.mean(axis=0)
        self.squares = np.square(self.centres).sum(axis=1)
        self.degrees, self.owners = graph.degrees.tolist(), np.arange(graph.size)
        self.links: list[dict[int, float]] = [{} for _ in range(graph.size)]
        for source, target, weight in zip(
            graph.sources.tolist(), graph.targets.tolist(), graph.weights.tolist(), strict=True
        ):
            self.links[source][target] = weight
        self.heap: list[tuple[float, int, int]] = []

    def down_to(self, k: int) -> Ints:
        """Each node's group, of k."""
        surplus = len(self.links) - k
        for node in range(len(self.links) if surplus else 0):
            self._offer(node)
        while surplus:
            loss, one, other = heapq.heappop(self.heap)
            if other in self.links[one] and loss == self._loss(one, other):  # else it is stale
                self._merge(one, other)
                if surplus := surplus - 1:
                    self._offer(one)
        return consecutive(self.owners)

    def _loss(self, one: int, other: int) -> float:
        return float(self.price * self.degrees[one] * self.degrees[other] - self.links[one][other])

    def _offer(self, node: int) -> None:
        if not self.links[node]:
            own = self.owners == node
            middle = self.centres[own].mean(axis=0)
            gaps = self.squares - 2 * np.einsum("cd,d->c", self.centres, middle)
            nearest = int(self.owners[~own][gaps[~own].argmin()])
            self.links[node][nearest] = self.links[nearest][node] = 0.0
        for other in self.links[node]:
            heapq.heappush(self.heap, (self._loss(node, other), node, other))

    def _merge(self, kept: int, gone: int) -> None:
        links = self.links
        for other, weight in links[gone].items():
            del links[other][gone]
            if other != kept:
                links[kept][other] = links[other][kept] = links[kept].get(other, 0.0) + weight
        links[gone] = {}
        self.degrees[kept] += self.degrees[gone]
        self.owners[self.owners == gone] = kept
