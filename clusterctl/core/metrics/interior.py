"""The inside of one cluster, as DBCV sees it: core distances, inner points and the widest gap.

A point's core distance takes in its whole cluster, so it is wide, and most edges tie with others.
Which points are inner then depends on which of the equally short trees is taken, and the index
moves by as much as 0.5. Other implementations use Prim's algorithm, which hangs points on a few
early hubs. So this tree is Prim's too, grown from the densest point so that row order has no say.
Time is O(d m²) for m points, and memory is linear.
"""

import math
from typing import NamedTuple

import numpy as np

from clusterctl.core.arrays import Floats, Ints
from clusterctl.core.jit.lanes import LANES, bare, each, larger, least, load, only, smaller, store
from clusterctl.core.progress import silent
from clusterctl.core.spatial.distances import Form, as_tiles, distances_to_tiles, reduced_to_tile
from clusterctl.core.spatial.index import Index
from clusterctl.core.spatial.kdtree import by_lane
from clusterctl.core.spatial.neighbours import find_neighbours
from clusterctl.core.threads import over_ranges

STRIDE = 8  # tiles that a run of points is measured against at a time


class Interior(NamedTuple):
    """The points of a cluster that are not leaves of its spanning tree."""

    points: Floats
    core: Floats  # reduced
    sparseness: float  # the longest edge between them


def interior_of(index: Index, dimensions: int) -> Interior:
    """A tree with no inner point, or no edge between two, stands whole for its interior."""
    if index.count == 1:
        return Interior(index.points, np.zeros(1), 0.0)
    core = index.metric.reduce_all(_core_distances(index, dimensions))
    densest_first = np.argsort(core, kind="stable")
    points, core = index.points[densest_first], core[densest_first]
    parents, lengths = np.zeros(index.count, np.int64), np.empty(index.count)
    tiles, floors = as_tiles(points), by_lane(core, np.inf)
    work = np.full(len(floors), np.inf), np.full(len(tiles), np.inf), np.ones(len(tiles), np.int64)
    _prim(points, tiles, index.metric.form.power, floors, *work, parents, lengths)
    inner = np.bincount(np.append(np.arange(1, index.count), parents[1:])) > 1
    inner |= not inner.any()
    edges = (inner & inner[parents])[1:]
    sparseness = index.metric.restore(lengths[1:][edges if edges.any() else ~edges].max())
    return Interior(points[inner], core[inner], float(sparseness))


@bare
def _prim(
    points: Floats, tiles: Floats, power: float, floors: Floats,
    offers: Floats, best_offers: Floats, unsettled: Ints, parents: Ints, lengths: Floats,
) -> None:  # fmt: skip
    """Grow the tree from point 0. Of equally short edges, a point keeps the first that it had.

    Each point has its core distance in `floors` and its least reach from the tree in `offers`,
    until it joins. Each tile has its least offer, and the lanes whose offers can still fall.
    """
    point = 0
    for _ in range(len(points) - 1):
        core, floors[point], offers[point] = floors[point], math.inf, math.inf
        best_offers[point // LANES] = least(load(offers, point // LANES * LANES))[0]
        best = 0
        for tile in range(len(tiles)):
            start = tile * LANES
            if unsettled[tile]:
                reach = reduced_to_tile(points[point], tiles, tile, power, math.inf)
                reach = larger(larger(reach, core), load(floors, start))
                for lane in each(reach < load(offers, start)):
                    parents[start + lane] = point
                store(offers, start, smaller(reach, load(offers, start)))
                best_offers[tile] = least(load(offers, start))[0]
                unsettled[tile] = load(floors, start) < load(offers, start)
            if best_offers[tile] < best_offers[best]:
                best = tile
        length, lane = least(load(offers, best * LANES))
        point = best * LANES + lane
        lengths[point] = length


def _core_distances(index: Index, dimensions: int) -> Floats:
    """The mean of (1 / distance)^d over the rows that are elsewhere, to the power -1 / d."""
    weights, listed = by_lane(index.weights, 0.0), find_neighbours(index, index, 0, 1, silent)
    closest = index.metric.restore(listed.distances[: index.count, 0])
    given = index.points, index.tree.tiles, weights, closest, index.metric.form, dimensions

    def add(start: int, stop: int) -> Floats:
        sums = np.zeros((stop - start, LANES))
        _add_nearness(*given, sums, start, stop, np.empty(STRIDE * LANES))
        return sums.sum(axis=1)  # type: ignore[no-any-return]

    sums = np.concatenate(over_ranges(add, index.count, 128))
    means = sums / (index.weights.sum() - index.weights)
    return closest * np.where(means > 0, means, 1.0) ** (-1 / dimensions)


@bare
def _add_nearness(
    points: Floats, tiles: Floats, weights: Floats, closest: Floats, form: Form, dimensions: int,
    sums: Floats, start: int, stop: int, distances: Floats,
) -> None:  # fmt: skip
    """Sum weight × (closest / distance)^d, which cannot overflow however large d is."""
    for first in range(0, len(tiles), STRIDE):
        last = min(first + STRIDE, len(tiles))
        for point in range(start, stop):
            distances_to_tiles(points[point], tiles, first, last, form, distances)
            own = (point - start) * LANES
            for tile in range(first, last):
                found = load(distances, (tile - first) * LANES)
                if found <= 0.0:
                    found = only(found, ~(found <= 0.0))
                ratio, term = closest[point] / found, load(weights, tile * LANES)
                exponent = dimensions
                while exponent:
                    if exponent & 1:
                        term = term * ratio
                    ratio, exponent = ratio * ratio, exponent >> 1
                store(sums, own, load(sums, own) + term)
