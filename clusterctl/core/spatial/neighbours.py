"""Each query's nearest points, and the core distances that follow from them.

A query's core distance is the least radius within which the points weigh `min_samples`. Queries
keep their k nearest points in a heap, at about O(k log k + log n) each when the table is narrow and
O(d n) when it is wide. Only a few neighbours outlive the search, so memory does not grow with k.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from clusterctl.core.arrays import Floats, Ints
from clusterctl.core.progress import Progress, silent
from clusterctl.core.spatial.distances import reduced_to_tile
from clusterctl.core.spatial.index import Index
from clusterctl.core.spatial.kdtree import Tree, by_lane, is_leaf
from clusterctl.core.spatial.lanes import LANES, bare, each, load, step, store
from clusterctl.core.spatial.walk import descend, reduced_to_box, reporter, search

SLACK = 1 - 1e-12  # ten weights of 0.1 make 1, however their sum is rounded


class Neighbours(NamedTuple):
    """For each lane of the queries. Distances are reduced."""

    core: Floats
    points: NDArray[np.int32]  # lanes × kept, nearest first
    distances: Floats  # lanes × kept


class _Heaps(NamedTuple):
    """One leaf's nearest points so far, the farthest of each query first."""

    distances: Floats  # 32 × k
    points: Ints  # 32 × k
    bounds: Floats  # 32: the farthest, side by side
    found: Floats  # 32: the distances to one tile


def core_distances(
    index: Index, min_samples: float, rows: Floats | None = None, progress: Progress = silent
) -> Floats:
    """The core distance of each point, or of each given row. At most that to the farthest point."""
    if rows is None:
        core = find_neighbours(index, index, min_samples, 0, progress).core[: index.count]
    elif len(rows):
        queries = Index.of(rows, index.metric)
        core = find_neighbours(index, queries, min_samples, 0, progress).core[queries.inverse]
    else:
        core = np.empty(0)
    return index.metric.restore(core)


def find_neighbours(
    index: Index, queries: Index, min_samples: float, kept: int, progress: Progress
) -> Neighbours:
    """Core distances, and the `kept` nearest points. A point is its own nearest."""
    core, need = by_lane(np.full(queries.count, np.inf), -1.0), min_samples * SLACK
    shape = len(core), min(kept, index.count)
    result = Neighbours(core, np.empty(shape, np.int32), np.empty(shape))
    given = index.tree, index.weights, index.metric.form.power, need, result

    def walk(tree: Tree, first: int, last: int, stack: Ints) -> None:
        # Light points take more to make up the weight, so some queries go again.
        size = max(math.ceil(need / max(typical, need / index.count)), shape[1], 1)
        while np.isinf(core[first * LANES : last * LANES]).any():
            room = LANES, min(size, index.count)
            heaps = _Heaps(np.empty(room), np.empty(room, np.int64), *np.empty((2, LANES)))
            _walk(tree, first, last, stack, heaps, *given)
            size *= 2

    typical = float(np.quantile(index.weights[:: index.count // 1000 + 1], 0.25, method="lower"))
    search(walk, queries.tree, report=reporter(progress, "finding neighbours"))
    core[queries.count :] = np.inf
    return result


@bare
def _walk(
    queries: Tree, first: int, last: int, stack: Ints, heaps: _Heaps,
    tree: Tree, weights: Floats, power: float, need: float, result: Neighbours,
) -> None:  # fmt: skip
    for leaf in range(first, last):
        unknown = math.inf <= load(result.core, leaf * LANES)
        for lane in range(LANES):
            heaps.bounds[lane] = math.inf if unknown >> lane & 1 else 0.0
            for place in range(heaps.distances.shape[1]):
                heaps.distances[lane, place] = math.inf
        stack[0], top = 0, 1
        while top:
            top -= 1
            node = stack[top]
            wanting = reduced_to_box(queries.tiles, leaf, tree, node, power) < load(heaps.bounds, 0)
            if wanting and not is_leaf(tree, node):
                top = descend(tree, node, queries.centers[leaf], stack, top)
                continue
            tile = tree.spans[node, 0]
            for lane in each(wanting):
                found = reduced_to_tile(queries.tiles[leaf, :, lane], tree.tiles, tile, power)
                nearer = found < heaps.bounds[lane]
                if nearer:
                    store(heaps.found, 0, found)
                    _admit(heaps, lane, nearer, tile)
        for lane in each(unknown):
            _conclude(heaps, lane, weights, need, result, leaf * LANES + lane)


@step
def _admit(heaps: _Heaps, lane: int, nearer: int, tile: int) -> None:
    distances, points = heaps.distances[lane], heaps.points[lane]
    for other in each(nearer):
        if heaps.found[other] < distances[0]:
            _replace_farthest(
                distances, points, len(points), heaps.found[other], tile * LANES + other
            )
    heaps.bounds[lane] = distances[0]


@step
def _replace_farthest(
    distances: Floats, points: Ints, size: int, distance: float, point: int
) -> None:
    hole, child = 0, 1
    while child < size:
        child += distances[min(child + 1, size - 1)] > distances[child]
        if distances[child] <= distance:
            break
        distances[hole], points[hole] = distances[child], points[child]
        hole, child = child, 2 * child + 1
    distances[hole], points[hole] = distance, point


@step
def _conclude(
    heaps: _Heaps, lane: int, weights: Floats, need: float, result: Neighbours, query: int
) -> None:
    """Sort a heap, and record its nearest points and the radius at which they weigh enough."""
    distances, points = heaps.distances[lane], heaps.points[lane]
    for size in range(len(points) - 1, 0, -1):
        distance, point = distances[size], points[size]
        distances[size], points[size] = distances[0], points[0]
        _replace_farthest(distances, points, size, distance, point)
    for place in range(result.points.shape[1]):
        result.points[query, place] = points[place]
        result.distances[query, place] = distances[place]
    for place in range(len(points)):
        need -= weights[points[place]]
        if need <= 0 or place == len(weights) - 1:
            result.core[query] = distances[place]
            break
