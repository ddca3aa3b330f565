"""For each point, the nearest point of another component, by mutual reachability.

The reach between two points is the largest of their distance and their two core distances. This
search is one round of Borůvka's algorithm, and three things keep it short. Subtrees inside the
query's own component are skipped (March, Ram and Gray 2010). A point looks no further than the best
edge that its component has. And its partner, or a lower bound, is kept for later rounds.

Threads lower the components' ceilings without a lock. A lost update only costs time: a ceiling is
always above its component's least reach, so each point that has that reach finds it, and finds the
same partner, the first in a fixed order.
"""

from typing import NamedTuple

import numpy as np

from clusterctl.core.arrays import Floats, Ints
from clusterctl.core.jit.lanes import (
    LANES,
    bare,
    each,
    larger,
    least,
    load,
    only,
    scratch,
    step,
    store,
    unlike,
)
from clusterctl.core.spatial.distances import reduced_to_tile
from clusterctl.core.spatial.kdtree import Points, Tree, is_leaf, node_minima, right_child
from clusterctl.core.spatial.walk import Report, descend, largest_bound, near_node, search

MIXED = -1


class Forest(NamedTuple):
    """Components as they grow. Arrays are by lane unless noted, and distances are reduced."""

    core: Floats  # infinite in spare lanes
    node_core: Floats  # by node: the least in it
    roots: Points  # the union-find array; between rounds, each point's component
    owners: Points  # by node: the component of all its points, or MIXED
    partners: Points  # the nearest point of another component, or -1 if it is not known
    floors: Floats  # the reach to the partner, or else a lower bound on it
    ceilings: Floats  # by root: only a reach below this is wanted

    @classmethod
    def of(cls, tree: Tree, core: Floats) -> "Forest":
        """Every point on its own."""
        lanes, owners = len(core), np.empty(len(tree.spans), np.int32)
        state = np.full(lanes, -1, np.int32), core.copy(), np.full(lanes, np.inf)
        return cls(core, node_minima(tree, core), np.arange(lanes, dtype=np.int32), owners, *state)


def boruvka_round(tree: Tree, forest: Forest, power: float, report: Report) -> None:
    """Give a partner to every point without one that has the least reach of its component."""
    _find_owners(tree, forest)
    search(_walk, tree, forest, power, report=report)


@step
def next_above(reach: float) -> float:
    """A ceiling that admits this reach and its ties."""
    return reach * (1 + 2.0**-52) + 2.0**-1022


@bare
def _find_owners(tree: Tree, forest: Forest) -> None:
    owners = forest.owners
    for node in range(len(owners) - 1, -1, -1):
        if is_leaf(tree, node):
            start = tree.spans[node, 0] * LANES
            owner = forest.roots[start]
            owners[node] = MIXED if unlike(forest.roots, start, owner) else owner
        else:
            agreed = owners[node + 1] == owners[right_child(tree, node)]
            owners[node] = owners[node + 1] if agreed else MIXED


@bare
def _walk(tree: Tree, first: int, last: int, stack: Ints, forest: Forest, power: float) -> None:
    bounds = scratch()
    for leaf in range(first, last):
        start = leaf * LANES
        for lane in range(LANES):
            known = forest.partners[start + lane] >= 0
            bounds[lane] = 0.0 if known else forest.ceilings[forest.roots[start + lane]]
        active = searched = load(forest.floors, start) < load(bounds, 0)
        store(bounds, 0, 0.0 - only(0.0 - load(bounds, 0), searched))  # −∞ for the others
        stack[0], top, widest = 0, 1, largest_bound(bounds)
        while top and active:
            top -= 1
            node = stack[top]
            near = active if forest.node_core[node] < widest else 0
            if forest.owners[node] != MIXED:
                near &= unlike(forest.roots, start, forest.owners[node])
            if near:
                near = near_node(tree, leaf, tree, node, power, near, bounds, widest)
            if near and not is_leaf(tree, node):
                top = descend(tree, node, tree.centers[leaf], stack, top)
            elif near:
                for lane in each(near & (forest.node_core[node] < load(bounds, 0))):
                    _scan(tree, forest, power, leaf, lane, tree.spans[node, 0], bounds)
                active, widest = load(forest.floors, start) < load(bounds, 0), largest_bound(bounds)
        for lane in each(searched):
            forest.floors[start + lane] = max(forest.floors[start + lane], bounds[lane])


@step
def _scan(
    tree: Tree, forest: Forest, power: float, leaf: int, lane: int, tile: int, bounds: Floats
) -> None:
    """Look in one tile for a better partner for one point."""
    point = leaf * LANES + lane
    root = forest.roots[point]
    ceiling = forest.ceilings[root]
    if ceiling < bounds[lane]:
        bounds[lane], forest.partners[point] = ceiling, -1
    found = reduced_to_tile(tree.tiles[leaf, :, lane], tree.tiles, tile, power, bounds[lane])
    found = larger(larger(found, load(forest.core, tile * LANES)), forest.core[point])
    better = (found < bounds[lane]) & unlike(forest.roots, tile * LANES, root)
    if better:
        reach, other = least(only(found, better))
        bounds[lane], forest.partners[point] = reach, tile * LANES + other
        if next_above(reach) < ceiling:
            forest.ceilings[root] = next_above(reach)
