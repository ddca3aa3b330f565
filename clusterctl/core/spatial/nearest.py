"""Each query's one nearest point. Of equally near points, the smallest coordinates win."""

import math

import numpy as np

from clusterctl.core.arrays import Bools, Floats, Ints
from clusterctl.core.spatial.distances import reduced_to_tile
from clusterctl.core.spatial.index import Index
from clusterctl.core.spatial.kdtree import Tree, by_lane, is_leaf, precedes
from clusterctl.core.spatial.lanes import LANES, bare, each, larger, least, load
from clusterctl.core.spatial.walk import Report, descend, node_minima, reduced_to_box, search


def nearest(index: Index, rows: Floats, within: float = math.inf) -> tuple[Ints, Floats]:
    """Each row's nearest point and the distance to it; -1 and infinity if none is `within`."""
    if not len(rows):
        return np.empty(0, np.int64), np.empty(0)
    queries = Index.of(rows, index.metric)
    eligible, asking = np.ones(index.count, bool), np.ones(queries.count, bool)
    points, reduced = nearest_among(index, eligible, queries, asking, within)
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
    return points[: queries.count], np.where(points < 0, np.inf, bounds)[: queries.count]


@bare
def _walk(
    queries: Tree, first: int, last: int, stack: Ints,
    tree: Tree, barred: Floats, barred_nodes: Floats, power: float, bounds: Floats, points: Ints,
) -> None:  # fmt: skip
    for leaf in range(first, last):
        stack[0], top = 0, 1
        while top:
            top -= 1
            node = stack[top]
            box = larger(reduced_to_box(queries.tiles, leaf, tree, node, power), barred_nodes[node])
            wanting = box <= load(bounds, leaf * LANES)
            if wanting and not is_leaf(tree, node):
                top = descend(tree, node, queries.centers[leaf], stack, top)
                continue
            tile = tree.spans[node, 0]
            for lane in each(wanting):
                query = leaf * LANES + lane
                found = reduced_to_tile(queries.tiles[leaf, :, lane], tree.tiles, tile, power)
                found = larger(found, load(barred, tile * LANES))
                if found <= bounds[query]:
                    # A leaf is sorted by coordinates, so the first of its nearest is the one.
                    distance, other = least(found)
                    held = points[query]
                    if (
                        held < 0
                        or distance < bounds[query]
                        or precedes(
                            tree.tiles[tile, :, other], tree.tiles[held // LANES, :, held % LANES]
                        )
                    ):
                        bounds[query], points[query] = distance, tile * LANES + other
