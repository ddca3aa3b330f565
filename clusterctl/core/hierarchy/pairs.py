"""Distances between small clusters, straight from their points, and the first merges they allow.

Under complete, average and weighted linkage, two clusters that are each other's nearest will merge
whatever else does (Bruynooghe 1977). A round finds all such pairs in O(d m²) time, on every thread
and without a matrix. A few rounds leave a third of the points, and so a ninth of the matrix.
"""

from functools import partial
from typing import NamedTuple

import numpy as np

from clusterctl.core.arrays import Floats, Ints
from clusterctl.core.jit.lanes import LANES, bare
from clusterctl.core.spatial.distances import Form, as_tiles, distances_to_tiles
from clusterctl.core.spatial.index import Index
from clusterctl.core.spatial.links import Links
from clusterctl.core.threads import in_parallel

BATCH = 16  # clusters measured together
TASKS = 16  # fixed, so that ties do not depend on the threads


class Clusters(NamedTuple):
    """An index's points, arranged so that each cluster is a run of them."""

    points: Floats
    tiles: Floats
    form: Form
    farthest: bool  # a distance is the greatest between points, and not the mean by `shares`
    names: Ints  # each point's number in the index
    shares: Floats  # of its cluster; they add up to 1
    owners: Ints  # its cluster
    starts: Ints  # each cluster's first point, then the number of points
    sizes: Floats  # each cluster's weight


def singletons(index: Index, farthest: bool) -> Clusters:
    """Every point as a cluster of its own."""
    count, geometry = index.count, (index.points, index.tree.tiles, index.metric.form, farthest)
    numbers = np.arange(count)
    return Clusters(
        *geometry, numbers, np.ones(count), numbers, np.arange(count + 1), index.weights
    )


def merge_mutual_pairs(clusters: Clusters, by_size: bool) -> tuple[Clusters, Links]:
    """One round. A union's parts count by their weights, or else equally."""
    found = list(in_parallel(partial(_nearest, clusters), range(TASKS)))
    distances, others = (np.array(each) for each in zip(*found, strict=True))
    numbers = np.arange(len(clusters.sizes))
    heights, nearest = distances.min(axis=0), others[distances.argmin(axis=0), numbers]
    later = (nearest[nearest] == numbers) & (nearest < numbers)
    unions = (np.cumsum(~later) - 1)[np.where(later, nearest, numbers)]
    parts = clusters.sizes if by_size else np.ones(len(numbers))
    shares = clusters.shares * (parts / np.bincount(unions, parts)[unions])[clusters.owners]
    order = np.argsort(unions[clusters.owners], kind="stable")
    points, owners = clusters.points[order], unions[clusters.owners][order]
    merged = clusters._replace(
        points=points,
        tiles=as_tiles(points),
        names=clusters.names[order],
        shares=shares[order],
        owners=owners,
        starts=np.append(0, np.bincount(owners).cumsum()),
        sizes=np.bincount(unions, clusters.sizes).astype(np.float64),
    )
    leaders = clusters.names[clusters.starts[:-1]]
    return merged, Links(leaders[nearest[later]], leaders[later], heights[later])


def measure(clusters: Clusters, first: int, cells: Floats, rows: Ints) -> None:
    """Put the distance from cluster `first + i` to each later cluster j at `cells[rows[i] + j]`."""
    stride = 1 + 256 // (clusters.points.shape[1] + 4)  # as many tiles as stay in the cache
    _measure(clusters, first, cells, rows, *np.empty((2, stride * LANES)))


def _nearest(clusters: Clusters, task: int) -> tuple[Floats, Ints]:
    """Each cluster's least distance, and to which, among the pairs that fall to this task."""
    count = len(clusters.sizes)
    least, nearest, cells = np.full(count, np.inf), np.arange(count), np.empty(BATCH * count)
    for first in range(task * BATCH, count, TASKS * BATCH):
        rows = np.arange(min(BATCH, count - first)) * count
        measure(clusters, first, cells, rows)
        _lower(first, cells.reshape(BATCH, count)[: len(rows)], least, nearest)
    return least, nearest


@bare
def _measure(
    clusters: Clusters, first: int, cells: Floats, rows: Ints, found: Floats, total: Floats
) -> None:
    starts, shares, stride = clusters.starts, clusters.shares, len(found) // LANES
    for row in range(len(rows)):
        line = cells[rows[row] + first + row + 1 : rows[row] + len(starts) - 1]
        for other in range(len(line)):
            line[other] = 0.0
    for tile in range(starts[first] // LANES, len(clusters.tiles), stride):
        last = min(tile + stride, len(clusters.tiles))
        for row in range(len(rows)):
            begin, end = starts[first + row], starts[first + row + 1]
            for point in range(begin, end):
                out = total if point == begin else found
                place = clusters.points[point]
                distances_to_tiles(place, clusters.tiles, tile, last, clusters.form, out)
                _blend(total, out, shares[point], point == begin, clusters.farthest)
            low, high = max(end, tile * LANES), min(last * LANES, len(shares))
            later, owners = total[low - tile * LANES :], clusters.owners[low:high]
            weights = shares[low:high]
            for other in range(len(owners)):
                cell = np.uint64(rows[row] + owners[other])
                if clusters.farthest:
                    cells[cell] = max(cells[cell], later[other])
                else:
                    cells[cell] += weights[other] * later[other]


@bare
def _blend(total: Floats, found: Floats, share: float, is_first: bool, farthest: bool) -> None:
    if farthest:
        for lane in range(0 if is_first else len(total)):
            total[lane] = max(total[lane], found[lane])
    elif is_first:
        for lane in range(len(total)):
            total[lane] *= share
    else:
        for lane in range(len(total)):
            total[lane] += share * found[lane]


@bare
def _lower(first: int, table: Floats, least: Floats, nearest: Ints) -> None:
    """Take account of the distances from some clusters to all later ones, in both directions."""
    for row in range(len(table)):
        own = first + row
        line, theirs, best = table[row, own + 1 :], least[own + 1 :], least[own]
        for other in range(len(line)):
            if line[other] < max(best, theirs[other]):  # seldom
                if line[other] < best:
                    best, nearest[own] = line[other], own + 1 + other
                if line[other] < theirs[other]:
                    theirs[other], nearest[own + 1 + other] = line[other], own
        least[own] = best
