"""Each query's one nearest point. Of equally near points, the smallest coordinates win."""

import math

import numpy as np

from clusterctl.core.arrays import Bools, Floats, Ints
from clusterctl.core.jit.lanes import LANES, bare, each, larger, least, load, step
from clusterctl.core.spatial.index import Index
from clusterctl.core.spatial.kdtree import Tree, by_lane, node_minima
from clusterctl.core.spatial.walk import Report, next_tile, search, to_tile


def nearest(index: Index, rows: Floats, within: float = math.inf) -> tuple[Ints, Floats]:
    """Each row's nearest point and the distance to it; -1 and infinity if none is `within`."""
    if not len(rows):
        return np.empty(0, np.int64), np.empty(0)
    queries = Index.of(rows, index.metric, among=index)
    eligible, active = np.ones(index.count, bool), np.ones(queries.count, bool)
    points, reduced = nearest_among(index, eligible, queries, active, within)
    reduced[points < 0] = np.inf
    return points[queries.inverse], index.metric.restore(reduced)[queries.inverse]


def nearest_among(
    index: Index,
    eligible: Bools,
    queries: Index,
    active: Bools,
    within: float,
    report: Report | None = None,
) -> tuple[Ints, Floats]:
    """The nearest eligible point of each active query, and the reduced distance."""
    bounds = by_lane(np.where(active, index.metric.reduce(within), -1.0), -1.0)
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
        stack[0], top, active = 0, 1, load(own, 0) >= 0.0
        while top:
            top, tile, near = next_tile(
                queries, leaf, tree, barred_nodes, power, active, own, stack, top
            )
            for lane in each(near):
                query = leaf * LANES + lane
                found = to_tile(queries, leaf, lane, tree, tile, power, own[lane])
                distance, other = least(larger(found, load(barred, tile * LANES)))
                point = tile * LANES + other  # the first of equals: a leaf is sorted by coordinates
                if distance < own[lane] or (
                    distance == own[lane] and _precedes(tree, point, points[query])
                ):
                    own[lane], points[query] = distance, point


@step
def _precedes(tree: Tree, point: int, other: int) -> bool:
    """Whether a point has the smaller coordinates, first column first. Any precedes -1."""
    if other < 0:
        return True
    own = tree.tiles[point // LANES, :, point % LANES]
    theirs = tree.tiles[other // LANES, :, other % LANES]
    for column in range(len(own)):
        if own[column] != theirs[column]:
            return own[column] < theirs[column]  # type: ignore[no-any-return]
    return False
