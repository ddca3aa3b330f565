"""Each query's one nearest point. Of equally near points, the smallest coordinates win."""

import math

import numpy as np

from clusterctl.core.arrays import Bools, Floats, Ints
from clusterctl.core.jit.lanes import LANES, Lanes, bare, each, larger, least, load, step
from clusterctl.core.spatial.distances import reduced_to_tile
from clusterctl.core.spatial.index import Index
from clusterctl.core.spatial.kdtree import Tree, by_lane, is_leaf, precedes
from clusterctl.core.spatial.walk import Report, descend, near_node, node_minima, search, widest_of


def nearest(index: Index, rows: Floats, within: float = math.inf) -> tuple[Ints, Floats]:
    """Each row's nearest point and the distance to it; -1 and infinity if none is `within`."""
    if not len(rows):
        return np.empty(0, np.int64), np.empty(0)
    queries = Index.of(rows, index.metric, among=index)
    eligible, asking = np.ones(index.count, bool), np.ones(queries.count, bool)
    points, reduced = nearest_among(index, eligible, queries, asking, within)
    reduced[points < 0] = np.inf
    return points[queries.inverse], index.metric.restore(reduced)[queries.inverse]


def nearest_among(
    index: Index,
    eligible: Bools,
    queries: Index,
    asking: Bools,
    within: float,
    report: Report | None = None,
) -> tuple[Ints, Floats]:
    """The nearest eligible point of each query that is asking, and the reduced distance."""
    bounds = by_lane(np.where(asking, index.metric.reduce(within), -1.0), -1.0)
    points = np.full(len(bounds), -1)
    barred = by_lane(np.where(eligible, 0.0, np.inf), np.inf)
    given = index.tree, barred, node_minima(index.tree, barred), index.metric.form.power
    search(_walk, queries.tree, *given, bounds, points, report=report)
    return points[: queries.count], bounds[: queries.count]


@bare
def _walk(
    queries: Tree, first: int, last: int, stack: Ints,
    tree: Tree, barred: Floats, barred_nodes: Floats, power: float, bounds: Floats, points: Ints,
) -> None:  # fmt: skip
    for leaf in range(first, last):
        own = bounds[leaf * LANES :]
        asking, widest = load(own, 0) >= 0.0, widest_of(own)
        stack[0], top = 0, 1 if asking else 0
        while top:
            top -= 1
            node = stack[top]
            if barred_nodes[node]:
                continue
            wanting = near_node(queries, leaf, tree, node, power, asking, own, widest)
            if wanting and not is_leaf(tree, node):
                top = descend(tree, node, queries.centers[leaf], stack, top)
            elif wanting:
                tile = tree.spans[node, 0]
                for lane in each(wanting):
                    query = queries.tiles[leaf, :, lane]
                    found = reduced_to_tile(query, tree.tiles, tile, power, own[lane])
                    found = larger(found, load(barred, tile * LANES))
                    if found <= own[lane]:
                        _offer(tree.tiles, tile, found, leaf * LANES + lane, bounds, points)
                widest = widest_of(own)


@step
def _offer(
    tiles: Floats, tile: int, found: Lanes, query: int, bounds: Floats, points: Ints
) -> None:
    distance, lane = least(found)  # the first of equals, and a leaf is sorted by coordinates
    held = points[query]
    if (
        held < 0
        or distance < bounds[query]
        or precedes(tiles[tile, :, lane], tiles[held // LANES, :, held % LANES])
    ):
        bounds[query], points[query] = distance, tile * LANES + lane
