"""Genie: single linkage that keeps the clusters' sizes from growing too unequal.

The edges of the spanning tree are taken shortest first. While the Gini index of the sizes is above
a threshold, only edges that touch a smallest cluster count, so outliers cannot stay apart until the
end (Gagolewski, Bartoszuk and Cena 2016). After the tree, time is O(n log n).
"""

from typing import NamedTuple

import numpy as np

from clusterctl.core.arrays import Floats, Ints
from clusterctl.core.hierarchy.merges import Links
from clusterctl.core.jit.lanes import bare, step
from clusterctl.core.spatial.union_find import find


class _Census(NamedTuple):
    """The clusters' sizes."""

    tally: Ints  # how many clusters have each size
    below: Ints  # Fenwick trees over size, side by side: of the clusters, and of their rows


def genie_links(edges: Links, weights: Floats, threshold: float) -> Links:
    """The ascending edges of a spanning tree in Genie's order. Points weigh whole numbers."""
    sizes, count = weights.astype(np.int64), len(weights)
    room = int(sizes.sum()) + 1
    census = _Census(np.zeros(room, np.int64), np.zeros((room, 2), np.int64))
    order = np.empty(count - 1, np.int64)
    _order(edges, np.arange(count), sizes, census, np.arange(count), threshold, order)
    links = edges.take(order)
    # A merge that was forced early is as low as any after it, so that the heights ascend.
    return links._replace(height=np.minimum.accumulate(links.height[::-1])[::-1].copy())


@bare
def _order(
    edges: Links, sets: Ints, sizes: Ints, census: _Census, unused: Ints, limit: float, order: Ints
) -> None:
    """`find(unused, i)` is the first edge from i on that has not been taken."""
    count, rows = len(sizes), len(census.tally) - 1
    gaps, placed = 0, 0  # the sum, over pairs of clusters, of the difference in size
    for point in range(count):
        gaps += _gaps(census, sizes[point], point, placed)
        _record(census, sizes[point], 1)
        placed += sizes[point]
    smallest, forced = 1, 0  # no edge before `forced` touches a cluster of the smallest size
    for merge in range(count - 1):
        clusters, edge = count - merge, find(unused, 0)
        if gaps > limit * (clusters - 1) * rows:
            while not census.tally[smallest]:
                smallest, forced = smallest + 1, 0
            edge = find(unused, forced)
            while (
                sizes[find(sets, edges.first[edge])] != smallest
                and sizes[find(sets, edges.second[edge])] != smallest
            ):
                edge = find(unused, edge + 1)
            forced = edge
        order[merge], unused[edge] = edge, edge + 1
        one, other = find(sets, edges.first[edge]), find(sets, edges.second[edge])
        gaps += _join(census, sizes[one], sizes[other], clusters, rows)
        sets[max(one, other)], sizes[min(one, other)] = min(one, other), sizes[one] + sizes[other]


@step
def _join(census: _Census, one: int, other: int, clusters: int, rows: int) -> int:
    """Replace two sizes by their sum, and return the change in the sum of differences."""
    _record(census, one, -1)
    _record(census, other, -1)
    clusters, rows = clusters - 2, rows - one - other
    lost = _gaps(census, one, clusters, rows) + _gaps(census, other, clusters, rows)
    gained = _gaps(census, one + other, clusters, rows)
    _record(census, one + other, 1)
    return gained - lost - abs(one - other)


@step
def _record(census: _Census, size: int, change: int) -> None:
    census.tally[size] += change
    slot = size
    while slot < len(census.below):
        census.below[slot, 0] += change
        census.below[slot, 1] += change * size
        slot += slot & -slot


@step
def _gaps(census: _Census, size: int, clusters: int, rows: int) -> int:
    """The sum of the differences between a size and those of all the recorded clusters."""
    shortfall, slot = 0, size
    while slot:
        shortfall += size * census.below[slot, 0] - census.below[slot, 1]
        slot -= slot & -slot
    return 2 * shortfall + rows - size * clusters
