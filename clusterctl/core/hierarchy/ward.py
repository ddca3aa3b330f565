"""Ward's linkage (1963) without a distance matrix.

Merging two clusters adds |a - b|² / (1/m + 1/n) to the sum of squares, where a and b are their
centroids and m and n their weights. A merge never brings a third cluster nearer, so two clusters
that are each other's nearest can be merged at once, and following nearest neighbours always leads
to such a pair (Murtagh 1983). That takes under 3n searches, here in a kd-tree of the centroids that
is rebuilt whenever half of them are gone. A search from an outlier is slow, and would be repeated
after every merge near it, so costly clusters wait for a later tree. Time is near O(n log n) for
narrow tables and O(d n²) for wide ones; memory is linear.
"""

import math
from typing import NamedTuple

import numpy as np

from clusterctl.core.arrays import Bools, Floats, Ints
from clusterctl.core.jit import kernel
from clusterctl.core.jit.lanes import LANES, Lanes, bare, least, load, only, scratch, step, store
from clusterctl.core.progress import Progress, silent
from clusterctl.core.spatial.distances import reduced_to_tile
from clusterctl.core.spatial.index import Index
from clusterctl.core.spatial.kdtree import (
    Tree,
    build_tree,
    by_lane,
    is_leaf,
    node_minima,
    right_child,
)
from clusterctl.core.spatial.links import Links
from clusterctl.core.spatial.walk import DEPTH, descend

WORK = 2**28  # the most cells that one kernel call reads, so that progress moves
COSTLY = 16  # times the median cost of a cluster's cheapest merge
SAMPLE = 64
FINISHED = -1  # in place of a chain's length


class _Clusters(NamedTuple):
    """The clusters, by their places in the tree. One that is gone is infinitely far away."""

    inverse_weights: Floats
    names: Ints  # one of the index's points
    costs: Floats  # of the merge that made it
    chained: Bools
    deferred: Bools  # merged since the tree was built, or found costly
    node_weights: Floats  # by node: the weight of its lightest cluster


def ward_merges(index: Index, progress: Progress = silent) -> Links:
    """The m - 1 merges, children before parents. SciPy's height is √(2 × the cost)."""
    total = index.count - 1
    merges = Links(np.empty(total, np.int64), np.empty(total, np.int64), np.empty(total))
    centroids = index.points - _origin(index.points)
    inverse_weights, names, costs = 1 / index.weights, np.arange(index.count), np.zeros(index.count)
    done, stack = 0, np.empty(DEPTH, np.int64)
    while done < total:
        tree, order = build_tree(centroids)
        inverse_weights = by_lane(inverse_weights[order], 1.0)
        chained, deferred = np.zeros((2, len(order)), bool)
        node_weights = node_minima(tree, 1 / inverse_weights)
        clusters = _Clusters(
            inverse_weights, names[order], costs[order], chained, deferred, node_weights
        )
        state, length = (tree, clusters, merges, np.zeros(len(order), np.int64), stack), 0
        goal, searches = done + len(order) // 2, WORK // centroids.size + 1
        ceiling = _ceiling(tree, clusters, stack)
        while length != FINISHED:
            done, length = _follow_chain(*state, ceiling, length, done, goal, searches)
            progress("merging", done, total)
        left = np.flatnonzero(np.isfinite(tree.tiles[:, 0]))
        centroids = np.ascontiguousarray(tree.tiles[left // LANES, :, left % LANES])
        inverse_weights, names, costs = (
            inverse_weights[left],
            clusters.names[left],
            clusters.costs[left],
        )
    return merges._replace(height=np.sqrt(2 * merges.height))


def _origin(points: Floats) -> Floats:
    """A shift that is exact, and keeps a large offset from costing the centroids their digits."""
    low, high = points.min(axis=0), points.max(axis=0)
    return np.where(high - low < np.minimum(abs(low), abs(high)), low, 0.0)


def _ceiling(tree: Tree, clusters: _Clusters, stack: Ints) -> float:
    """A cost above that of most clusters' cheapest merge."""
    sample = np.arange(0, len(clusters.names), len(clusters.names) // SAMPLE + 1)
    costs = np.empty(len(sample))
    _cheapest(tree, clusters, sample, stack, costs)
    return math.nextafter(COSTLY * float(np.sort(costs)[len(costs) // 2]), math.inf)


@bare
def _cheapest(tree: Tree, clusters: _Clusters, sample: Ints, stack: Ints, costs: Floats) -> None:
    for at in range(len(sample)):
        nearest = _nearer_than(math.inf, tree, clusters, sample[at], stack)
        costs[at] = _cost(tree, clusters, sample[at], nearest)


@bare
def _follow_chain(
    tree: Tree, clusters: _Clusters, merges: Links, chain: Ints, stack: Ints,
    ceiling: float, length: int, done: int, goal: int, searches: int,
) -> tuple[int, int]:  # fmt: skip
    """Extend the chain of nearest neighbours, and merge its end whenever that turns back."""
    for _ in range(searches):
        if length == 0:
            while clusters.deferred[chain[0]]:  # chains start from each cluster in turn
                chain[0] += 1
                if chain[0] == len(chain):
                    return done, FINISHED
            clusters.chained[chain[0]], length = True, 1
        end, before, cost = chain[length - 1], -1, ceiling
        if length > 1:
            before = chain[length - 2]
            cost = _cost(tree, clusters, end, before)
        nearer = _nearer_than(cost, tree, clusters, end, stack)
        # Only rounding can lead further back along the chain, and that is a tie.
        if nearer >= 0 and not clusters.chained[nearer]:
            chain[length], clusters.chained[nearer] = nearer, True
            length += 1
            continue
        if length == 1:
            clusters.chained[end], clusters.deferred[end], length = False, True, 0
            continue
        merges.first[done], merges.second[done] = clusters.names[before], clusters.names[end]
        merges.height[done] = _merge(tree, clusters, before, end, cost)
        _refit(tree, clusters, end // LANES, stack)
        if before // LANES != end // LANES:
            _refit(tree, clusters, before // LANES, stack)
        done, length = done + 1, length - 2
        if done == goal:
            return done, FINISHED
    return done, length


@kernel(inline=True)
def _centroid(tree: Tree, cluster: int) -> Floats:
    return tree.tiles[cluster // LANES, :, cluster % LANES]


@step
def _costs(tree: Tree, clusters: _Clusters, cluster: int, tile: int, bound: float) -> Lanes:
    """The cost of merging a cluster with each one in a tile."""
    squares = reduced_to_tile(_centroid(tree, cluster), tree.tiles, tile, 2.0, bound)
    return squares / (
        load(clusters.inverse_weights, tile * LANES) + clusters.inverse_weights[cluster]
    )


@step
def _cost(tree: Tree, clusters: _Clusters, cluster: int, other: int) -> float:
    costs = scratch()
    store(costs, 0, _costs(tree, clusters, cluster, other // LANES, math.inf))
    return costs[other % LANES]  # type: ignore[no-any-return]


@bare
def _nearer_than(cost: float, tree: Tree, clusters: _Clusters, cluster: int, stack: Ints) -> int:
    """The cluster that is cheapest to merge with, if it is below this cost; otherwise -1."""
    centroid, nearest = _centroid(tree, cluster), -1
    stack[0], top = 0, 1
    while top:
        top -= 1
        node, squares = stack[top], 0.0
        for column in range(len(centroid)):
            value = centroid[column]
            inside = min(max(value, tree.boxes[node, 0, column]), tree.boxes[node, 1, column])
            squares += (value - inside) * (value - inside)
        bound = cost * (clusters.inverse_weights[cluster] + 1 / clusters.node_weights[node])
        if squares >= bound:
            continue
        if not is_leaf(tree, node):
            top = descend(tree, node, centroid, stack, top)
            continue
        tile = tree.spans[node, 0]
        costs = _costs(tree, clusters, cluster, tile, 1.001 * bound)
        cheaper = costs < cost
        if tile == cluster // LANES:
            cheaper &= ~(1 << cluster % LANES)
        if cheaper:
            cost, lane = least(only(costs, cheaper))
            nearest = tile * LANES + lane
    return nearest


@step
def _merge(tree: Tree, clusters: _Clusters, kept: int, gone: int, cost: float) -> float:
    """Merge two clusters in the place of the heavier, and return a cost no less than theirs."""
    inverse_weights = clusters.inverse_weights
    if inverse_weights[gone] < inverse_weights[kept]:
        kept, gone = gone, kept
    share = inverse_weights[kept] / (inverse_weights[kept] + inverse_weights[gone])
    centroid, other = _centroid(tree, kept), _centroid(tree, gone)
    for column in range(len(centroid)):
        centroid[column] += share * (other[column] - centroid[column])
        other[column] = math.inf
    inverse_weights[kept] = share * inverse_weights[gone]
    clusters.chained[kept] = False
    clusters.deferred[kept] = clusters.deferred[gone] = True
    clusters.costs[kept] = max(cost, clusters.costs[kept], clusters.costs[gone])
    return clusters.costs[kept]  # type: ignore[no-any-return]


@bare
def _refit(tree: Tree, clusters: _Clusters, leaf: int, path: Ints) -> None:
    """Fit the boxes and weights of a leaf and its ancestors to the clusters that they now hold."""
    boxes, weights, width = tree.boxes, clusters.node_weights, tree.tiles.shape[1]
    node, depth = 0, 0
    while not is_leaf(tree, node):
        path[depth], depth = node, depth + 1
        node = node + 1 if leaf < tree.spans[node + 1, 1] else right_child(tree, node)
    present = load(tree.tiles, leaf * width * LANES) < math.inf
    weights[node] = least(only(1.0 / load(clusters.inverse_weights, leaf * LANES), present))[0]
    for column in range(width):
        values = load(tree.tiles, (leaf * width + column) * LANES)
        boxes[node, 0, column] = least(values)[0]
        boxes[node, 1, column] = -least(only(0.0 - values, present))[0]
    for level in range(depth - 1, -1, -1):
        node = path[level]
        left, right = node + 1, right_child(tree, node)
        weights[node] = min(weights[left], weights[right])
        for column in range(width):
            boxes[node, 0, column] = min(boxes[left, 0, column], boxes[right, 0, column])
            boxes[node, 1, column] = max(boxes[left, 1, column], boxes[right, 1, column])
