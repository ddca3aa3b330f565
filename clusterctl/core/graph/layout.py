"""Places in the plane for a graph's nodes, for a map: O(edges) for each of 150 passes.

Edges pull and random pairs push, with the heavy-tailed forces and the sampling of UMAP (McInnes,
Healy and Melville 2018). Edges between clusters pull less, so that the clusters stand apart.
"""

import numpy as np

from clusterctl.core.arrays import Floats, Ints
from clusterctl.core.graph.graph import Graph
from clusterctl.core.jit.lanes import bare, step

PASSES = 150
PUSHES = 4  # for each pull
ACROSS = 0.05  # the pull of an edge between clusters
SPAN = 10.0  # of the start
LONGEST_STEP = 4.0


def lay_out(graph: Graph, clusters: Ints, centres: Floats) -> Floats:
    """n × 2 places. Each cluster starts where the principal axes of the k × d centres put it."""
    random = np.random.default_rng(0)
    left, sizes, _ = np.linalg.svd(centres - centres.mean(axis=0), full_matrices=False)
    starts = np.pad(left * sizes, ((0, 0), (0, 2)))[:, :2]
    starts *= SPAN / (np.abs(starts).max() or 1)
    places: Floats = starts[clusters] + random.normal(scale=0.5, size=(graph.size, 2))
    sources, targets = graph.sources, graph.targets.astype(np.int64)
    chances = graph.weights * np.where(clusters[sources] == clusters[targets], 1, ACROSS)
    for done in range(PASSES):
        pulling = np.flatnonzero(random.random(len(chances)) < chances)
        others = random.integers(graph.size, size=(len(pulling), PUSHES))
        _move(places, sources[pulling], targets[pulling], others, 1 - done / PASSES)
    return places


@bare
def _move(places: Floats, sources: Ints, targets: Ints, others: Ints, rate: float) -> None:
    for edge in range(len(sources)):
        own, target = places[sources[edge]], places[targets[edge]]
        pull = rate / (1 + _square(own, target))
        for axis in range(2):
            shift = pull * (target[axis] - own[axis]) / 2
            own[axis] += shift
            target[axis] -= shift
        for other in others[edge]:
            square = _square(own, places[other])
            push = 1 / ((0.001 + square) * (1 + square))
            for axis in range(2):
                shift = push * (own[axis] - places[other, axis])
                own[axis] += rate * min(max(shift, -LONGEST_STEP), LONGEST_STEP)


@step
def _square(one: Floats, other: Floats) -> float:
    return float((one[0] - other[0]) ** 2 + (one[1] - other[1]) ** 2)
