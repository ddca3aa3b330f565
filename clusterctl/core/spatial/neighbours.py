"""Each query's nearest points, and the core distances that follow from them.

A query's core distance is the least radius within which the points weigh `min_samples`. Queries
keep a sorted list of k points, at about O(k + log n) steps each when the table is narrow and O(d n)
when it is wide. Only a few neighbours are kept after the search, so memory does not grow with k.
"""

import math
from typing import NamedTuple

import numpy as np

from clusterctl.core.arrays import Floats, Ints
from clusterctl.core.jit.lanes import LANES, bare, each, least, load, scratch, step, store
from clusterctl.core.progress import Progress, silent
from clusterctl.core.spatial.distances import FAR, reduced_to_tile
from clusterctl.core.spatial.index import SLACK, Index
from clusterctl.core.spatial.kdtree import Points, Tree, by_lane
from clusterctl.core.spatial.walk import next_tile, reporter, search


class Neighbours(NamedTuple):
    """For each lane of the queries. Distances are reduced."""

    core: Floats
    points: Points  # lanes × kept, nearest first
    distances: Floats  # lanes × kept


class _Lists(NamedTuple):
    """One leaf's nearest points so far, nearest first, and the candidates in the present tile."""

    distances: Floats  # 32 × k
    points: Ints  # 32 × k
    candidates: Floats  # 32 × 32
    new_distances: Floats  # 32 × 32: the candidates that are taken, nearest first
    new_points: Ints  # 32 × 32

    @classmethod
    def of(cls, size: int) -> "_Lists":
        kept, new = (LANES, size), (LANES, LANES)
        old = np.empty(kept), np.empty(kept, np.int64)
        return cls(*old, np.empty(new), np.empty(new), np.empty(new, np.int64))


def core_distances(
    index: Index, min_samples: float, rows: Floats | None = None, progress: Progress = silent
) -> Floats:
    """The core distance of each point, or of each given row. At most that to the farthest point."""
    if rows is None:
        core = find_neighbours(index, index, min_samples, 0, progress).core[: index.count]
    elif len(rows):
        queries = Index.of(rows, index.metric, among=index)
        core = find_neighbours(index, queries, min_samples, 0, progress).core[queries.inverse]
    else:
        core = np.empty(0)
    return index.metric.restore(core)


def find_neighbours(
    index: Index, queries: Index, min_samples: float, kept: int, progress: Progress
) -> Neighbours:
    """Core distances, and the `kept` points that follow the nearest, which is the query itself."""
    core, need = by_lane(np.full(queries.count, np.inf), -1.0), min_samples * SLACK
    shape = len(core), min(kept, index.count - 1)
    result = Neighbours(core, np.empty(shape, np.int32), np.empty(shape))
    given = index.tree, index.weights, index.metric.form.power, need, result

    def walk(tree: Tree, first: int, last: int, stack: Ints) -> None:
        # Light points take more to make up the weight, so some queries go again.
        size = max(math.ceil(min(need / typical, index.count)), shape[1] + 1)
        while np.isinf(core[first * LANES : last * LANES]).any():
            _walk(tree, first, last, stack, _Lists.of(min(size, index.count)), *given)
            size *= 2

    typical = float(index.weights.mean())
    search(walk, queries.tree, report=reporter(progress, "finding neighbours"))
    core[queries.count :] = np.inf
    return result


@bare
def _walk(
    queries: Tree, first: int, last: int, stack: Ints, lists: _Lists,
    tree: Tree, weights: Floats, power: float, need: float, result: Neighbours,
) -> None:  # fmt: skip
    bounds = scratch()
    for leaf in range(first, last):
        unknown = math.inf <= load(result.core, leaf * LANES)
        for lane in range(LANES):
            bounds[lane] = FAR if unknown >> lane & 1 else 0.0
            for place in range(lists.distances.shape[1]):
                lists.distances[lane, place] = FAR
        stack[0], top = 0, 1
        while top:
            top, tile, near = next_tile(
                queries, leaf, tree, None, power, unknown, bounds, stack, top
            )
            for lane in each(near):
                query = queries.tiles[leaf, :, lane]
                found = reduced_to_tile(query, tree.tiles, tile, power, bounds[lane])
                store(lists.candidates, lane * LANES, found)
                near ^= (not found < bounds[lane]) << lane
            _admit(lists, near, tile, bounds)
        for lane in each(unknown):
            _record(lists, lane, weights, need, result, leaf * LANES + lane)


@step
def _admit(lists: _Lists, lanes: int, tile: int, bounds: Floats) -> None:
    """Take each query's best candidates. Interleaved queries keep the processor busy."""
    size, new = lists.points.shape[1], 0
    while lanes:
        for lane in each(lanes):
            distance, other = least(load(lists.candidates, lane * LANES))
            # Each new point must displace one from the end.
            if new < size and distance < lists.distances[lane, size - 1 - new]:
                lists.new_distances[lane, new] = distance
                lists.new_points[lane, new] = tile * LANES + other
                lists.candidates[lane, other] = math.inf
            else:
                bounds[lane], lanes = _merge(lists, lane, new), lanes ^ 1 << lane
        new += 1


@step
def _merge(lists: _Lists, lane: int, new: int) -> float:
    """Put a query's new points in their places, and return the distance to the last point."""
    distances, points = lists.distances[lane], lists.points[lane]
    old = len(points) - new
    while new:
        distance = lists.new_distances[lane, new - 1]
        while old and distances[old - 1] > distance:
            old -= 1
            distances[old + new], points[old + new] = distances[old], points[old]
        new -= 1
        distances[old + new], points[old + new] = distance, lists.new_points[lane, new]
    return distances[-1]  # type: ignore[no-any-return]


@step
def _record(
    lists: _Lists, lane: int, weights: Floats, need: float, result: Neighbours, query: int
) -> None:
    """Record a query's nearest points, and the radius at which they weigh enough."""
    distances, points = lists.distances[lane], lists.points[lane]
    for place in range(result.points.shape[1]):
        result.points[query, place] = points[place + 1]
        result.distances[query, place] = distances[place + 1]
    for place in range(len(points)):
        need -= weights[points[place]]
        if need <= 0 or place == len(weights) - 1:
            result.core[query] = distances[place]
            break
