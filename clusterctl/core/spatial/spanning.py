"""The exact minimum spanning tree, plain or by mutual reachability.

In each round of Borůvka's algorithm (1926), every component takes its shortest edge to another, so
there are at most log₂ n rounds. The neighbours that were found with the core distances settle most
points' shortest edge, and the tree is searched for the rest. Time is near O(n log n) for narrow
tables and O(d n²) for wide ones; memory is linear.
"""

import math
from functools import partial

import numpy as np

from clusterctl.core.arrays import Bools, Floats
from clusterctl.core.jit.lanes import bare
from clusterctl.core.progress import Progress, silent
from clusterctl.core.spatial.boruvka import Forest, boruvka_round, next_above
from clusterctl.core.spatial.index import Index
from clusterctl.core.spatial.kdtree import Points
from clusterctl.core.spatial.links import Links
from clusterctl.core.spatial.neighbours import Neighbours, find_neighbours
from clusterctl.core.spatial.union_find import flatten, union
from clusterctl.core.threads import over_ranges


def spanning_tree(
    index: Index, min_samples: float = 0, progress: Progress = silent
) -> tuple[Links, Floats]:
    """The m - 1 edges, unsorted, and the m core distances, which no edge at a point is below."""
    # The wider the table, the more a search costs beside a list.
    kept = min(4 + index.tree.tiles.shape[1] // 3, 24)
    listed = find_neighbours(index, index, min_samples, kept, progress)
    count, forest = index.count, Forest.of(index.tree, listed.core)
    (first, second), winners = np.empty((2, count), np.int64), np.empty(count, np.int32)
    edges = Links(first[:-1], second[:-1], np.empty(count - 1))
    done, exhausted = 0, np.zeros(count, bool)  # lists with no point of another component

    def report(_: float) -> None:
        progress("spanning tree", math.log(count / (count - done)), math.log(count))

    while done < count - 1:
        over_ranges(partial(_partners_from_lists, forest, listed, exhausted), count, 65536)
        boruvka_round(index.tree, forest, index.metric.form.power, report)
        done = _take_shortest(forest, winners, edges, done)
    restore = index.metric.restore
    return edges._replace(height=restore(edges.height)), restore(listed.core[:count])


@bare
def _partners_from_lists(
    forest: Forest, listed: Neighbours, exhausted: Bools, start: int, stop: int
) -> None:
    """Replace partners that are now in the same component from the lists, and lower ceilings."""
    roots, core = forest.roots, forest.core
    for point in range(start, stop):
        root, partner, reach = roots[point], forest.partners[point], forest.floors[point]
        if partner >= 0 and roots[partner] == root:
            partner = forest.partners[point] = -1
        if partner < 0:
            if exhausted[point]:
                continue
            unlisted, reach = max(listed.distances[point, -1], core[point]), math.inf
            for place in range(listed.points.shape[1]):
                other = listed.points[point, place]
                if roots[other] != root:
                    through = max(listed.distances[point, place], core[point], core[other])
                    if through < reach:
                        partner, reach = other, through
            exhausted[point] = partner < 0
            forest.partners[point] = partner if reach <= unlisted else -1
            forest.floors[point] = max(forest.floors[point], min(reach, unlisted))
        if next_above(reach) < forest.ceilings[root]:
            forest.ceilings[root] = next_above(reach)


@bare
def _take_shortest(forest: Forest, winners: Points, edges: Links, done: int) -> int:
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
                edges.height[done] = floors[point]
                done += 1
    flatten(roots)
    return done
