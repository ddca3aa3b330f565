"""Genie: single linkage that keeps the clusters' sizes from growing too unequal.

The edges of the spanning tree are taken shortest first. While the Gini index of the sizes is above
a threshold, only edges that touch a smallest cluster count, so outliers cannot stay apart until the
end (Gagolewski, Bartoszuk and Cena 2016). After the tree, time is O(n log n).
"""

from typing import NamedTuple

import numpy as np

from clusterctl.core.arrays import Floats, Ints
from clusterctl.core.jit.lanes import bare, step
from clusterctl.core.spatial.links import Links
from clusterctl.core.spatial.union_find import find


class _Sizes(NamedTuple):
    """The clusters' sizes."""

    counts: Ints  # how many clusters have each size
    below: Ints  # Fenwick trees over size, side by side: of the clusters, and of their rows


def genie_links(edges: Links, weights: Floats, threshold: float) -> Links:
    """The ascending edges of a spanning tree in Genie's order. Points weigh whole numbers."""
    sizes, count = weights.astype(np.int64), len(weights)
    room = int(sizes.sum()) + 1
    histogram = _Sizes(np.zeros(room, np.int64), np.zeros((room, 2), np.int64))
    order = np.empty(count - 1, np.int64)
    _order(edges, np.arange(count), sizes, histogram, np.arange(count), threshold, order)
    links = edges.take(order)
    # A merge that was forced early is as low as any after it, so that the heights ascend.
    return links._replace(height=np.minimum.accumulate(links.height[::-1])[::-1].copy())


@bare
def _order(
    edges: Links,
    sets: Ints,
    sizes: Ints,
    histogram: _Sizes,
    unused: Ints,
    limit: float,
    order: Ints,
) -> None:
    """`find(unused, i)` is the first edge from i on that has not been taken."""
    count, rows = len(sizes), len(histogram.counts) - 1
    inequality, placed = 0, 0  # the sum, over pairs of clusters, of the difference in size
    for point in range(count):
        inequality += _differences(histogram, sizes[point], point, placed)
        _record(histogram, sizes[point], 1)
        placed += sizes[point]
    smallest, forced = 1, 0  # no edge before `forced` touches a cluster of the smallest size
    for merge in range(count - 1):
        clusters, edge = count - merge, find(unused, 0)
        if inequality > limit * (clusters - 1) * rows:
            while not histogram.counts[smallest]:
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
        inequality += _join(histogram, sizes[one], sizes[other], clusters, rows)
        sets[max(one, other)], sizes[min(one, other)] = min(one, other), sizes[one] + sizes[other]


@step
def _join(histogram: _Sizes, one: int, other: int, clusters: int, rows: int) -> int:
    """Replace two sizes by their sum, and return the change in the sum of differences."""
    _record(histogram, one, -1)
    _record(histogram, other, -1)
    clusters, rows = clusters - 2, rows - one - other
    lost = _differences(histogram, one, clusters, rows) + _differences(
        histogram, other, clusters, rows
    )
    gained = _differences(histogram, one + other, clusters, rows)
    _record(histogram, one + other, 1)
    return gained - lost - abs(one - other)


@step
def _record(histogram: _Sizes, size: int, change: int) -> None:
    histogram.counts[size] += change
    slot = size
    while slot < len(histogram.below):
        histogram.below[slot, 0] += change
        histogram.below[slot, 1] += change * size
        slot += slot & -slot


@step
def _differences(histogram: _Sizes, size: int, clusters: int, rows: int) -> int:
    """The sum of the differences between a size and those of all the recorded clusters."""
    shortfall, slot = 0, size
    while slot:
        shortfall += size * histogram.below[slot, 0] - histogram.below[slot, 1]
        slot -= slot & -slot
    return 2 * shortfall + rows - size * clusters
