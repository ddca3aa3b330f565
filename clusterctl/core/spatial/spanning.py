"""The exact minimum spanning tree, plain or by mutual reachability.

In each round of Borůvka's algorithm (1926), every component takes its shortest edge to another, so
there are at most log₂ n rounds. The neighbours that were found with the core distances settle most
points' shortest edge, and the tree is searched for the rest. Time is near O(n log n) for narrow
tables and O(d n²) for wide ones; memory is linear.
"""

import math
from functools import partial
from typing import NamedTuple

import numpy as np

from clusterctl.core.arrays import Bools, Floats, Ints
from clusterctl.core.jit.lanes import bare
from clusterctl.core.progress import Progress, silent
from clusterctl.core.spatial.index import Index
from clusterctl.core.spatial.kdtree import Points
from clusterctl.core.spatial.neighbours import Neighbours, find_neighbours
from clusterctl.core.spatial.outsiders import Forest, find_outsiders, just_above
from clusterctl.core.spatial.union_find import flatten, union
from clusterctl.core.threads import over_ranges


class SpanningTree(NamedTuple):
    """The m - 1 edges between an index's m points, unsorted, and the points' core distances."""

    first: Ints
    second: Ints
    length: Floats
    core: Floats


def spanning_tree(
    index: Index, min_samples: float = 0, progress: Progress = silent
) -> SpanningTree:
    """The tree in which no edge is shorter than the core distance of either end."""
    edges, restore = _reduced_tree(index, min_samples, progress), index.metric.restore
    return edges._replace(length=restore(edges.length), core=restore(edges.core))


def _reduced_tree(index: Index, min_samples: float, progress: Progress) -> SpanningTree:
    # The wider the table, the more a search costs beside a list.
    kept = min(4 + index.tree.tiles.shape[1] // 3, 24)
    listed = find_neighbours(index, index, min_samples, kept, progress)
    count, forest = index.count, Forest.of(index.tree, listed.core)
    (first, second), winners = np.empty((2, count), np.int64), np.empty(count, np.int32)
    edges = SpanningTree(first[:-1], second[:-1], np.empty(count - 1), listed.core[:count])
    done, spent = 0, np.zeros(count, bool)  # a list is spent when it holds no outsider

    def report(_: float) -> None:
        progress("spanning tree", math.log(count / (count - done)), math.log(count))

    while done < count - 1:
        over_ranges(partial(_consult_lists, forest, listed, spent), count, 65536)
        find_outsiders(index.tree, forest, index.metric.form.power, report)
        done = _take_shortest(forest, winners, edges, done)
    return edges


@bare
def _consult_lists(forest: Forest, listed: Neighbours, spent: Bools, start: int, stop: int) -> None:
    """Replace the partners that have become insiders, where the lists can, and lower ceilings."""
    roots, core = forest.roots, forest.core
    for point in range(start, stop):
        root, partner, reach = roots[point], forest.partners[point], forest.floors[point]
        if partner >= 0 and roots[partner] == root:
            partner = forest.partners[point] = -1
        if partner < 0:
            if spent[point]:
                continue
            unlisted, reach = max(listed.distances[point, -1], core[point]), math.inf
            for place in range(listed.points.shape[1]):
                other = listed.points[point, place]
                if roots[other] != root:
                    through = max(listed.distances[point, place], core[point], core[other])
                    if through < reach:
                        partner, reach = other, through
            spent[point] = partner < 0
            forest.partners[point] = partner if reach <= unlisted else -1
            forest.floors[point] = max(forest.floors[point], min(reach, unlisted))
        if just_above(reach) < forest.ceilings[root]:
            forest.ceilings[root] = just_above(reach)


@bare
def _take_shortest(forest: Forest, winners: Points, edges: SpanningTree, done: int) -> int:
    """Add each component's shortest edge, unless a tie would make it close a loop."""
    roots, floors = forest.roots, forest.floors
    for point in range(len(winners)):
        winners[point], root = -1, roots[point]
        if floors[point] < forest.ceilings[root] and forest.partners[point] >= 0:
            winners[root], forest.ceilings[root] = point, floors[point]
    for root in range(len(winners)):
        point = winners[root]
        if point >= 0:
            forest.ceilings[root] = math.inf
            if union(roots, point, forest.partners[point]):
                edges.first[done], edges.second[done] = point, forest.partners[point]
                edges.length[done] = floors[point]
                done += 1
    flatten(roots)
    return done
