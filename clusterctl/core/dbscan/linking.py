"""The connected components of the core points, in one walk of the tree.

Each leaf looks at itself and the leaves before it, and joins what it finds in a union-find that all
threads share. A subtree whose core points are known to be connected has an *owner*, one of them,
and is passed over by points that are already connected to it. So a large eps costs no more than a
small one. The order of the joins changes the work, and never the components.
"""

from typing import NamedTuple

import numpy as np

from clusterctl.core.arrays import Ints
from clusterctl.core.jit.lanes import LANES, bare, each, scratch, spread, step, store, unlike
from clusterctl.core.spatial.index import Index
from clusterctl.core.spatial.kdtree import Tree, is_leaf, right_child
from clusterctl.core.spatial.union_find import find, flatten, shorten, union
from clusterctl.core.spatial.walk import Report, descend, near_node, search, to_tile

MIXED, EMPTY = -1, -2


class _Links(NamedTuple):
    cores: Ints  # by leaf: a bit for each core point
    parents: Ints  # by lane
    owners: Ints  # by node: a point, MIXED, or EMPTY of core points
    power: float
    radius: float


def link_cores(index: Index, cores: Ints, radius: float, report: Report) -> Ints:
    """The first point of each point's component. A point that is not core is alone in its own."""
    parents, owners = np.arange(len(cores) * LANES), np.full(len(index.tree.spans), MIXED)
    links = _Links(cores, parents, owners, index.metric.form.power, radius)
    search(_walk, index.tree, links, report=report)
    flatten(parents)
    return parents[: index.count]


@bare
def _walk(tree: Tree, first: int, last: int, stack: Ints, links: _Links) -> None:
    bounds = scratch()
    store(bounds, 0, spread(links.radius))
    for leaf in range(first, last):
        stack[0], top = 0, 1 if links.cores[leaf] else 0
        while top:
            top -= 1
            node = stack[top]
            if tree.spans[node, 0] > leaf:
                continue
            near = _unconnected(links, leaf, links.owners[node])
            if near:
                near = near_node(tree, leaf, tree, node, links.power, near, bounds, links.radius)
            if near and not is_leaf(tree, node):
                _inherit_owner(links, node, right_child(tree, node))
                top = descend(tree, node, tree.centers[leaf], stack, top)
            elif near:
                _join_leaves(tree, links, leaf, near, node)


@step
def _unconnected(links: _Links, leaf: int, owner: int) -> int:
    """The core points of a leaf that may not yet be connected to an owner."""
    if owner < 0:
        return links.cores[leaf] if owner == MIXED else 0
    return links.cores[leaf] & unlike(links.parents, leaf * LANES, find(links.parents, owner))  # type: ignore[no-any-return]


@step
def _inherit_owner(links: _Links, node: int, right: int) -> None:
    one, other = links.owners[node + 1], links.owners[right]
    if one == EMPTY or other == EMPTY:
        links.owners[node] = max(one, other)
    elif MIXED not in (one, other) and find(links.parents, one) == find(links.parents, other):
        links.owners[node] = one


@step
def _join_leaves(tree: Tree, links: _Links, leaf: int, near: int, node: int) -> None:
    parents, tile, joined = links.parents, tree.spans[node, 0], False
    if links.owners[node] == MIXED:
        links.owners[node] = _common_root(links, tile)
    owner = links.owners[node]
    for lane in each(near if owner != EMPTY else 0):
        root = find(parents, leaf * LANES + lane)
        others = links.cores[tile] & unlike(parents, tile * LANES, root)
        if others and (owner == MIXED or find(parents, owner) != root):
            found = to_tile(tree, leaf, lane, tree, tile, links.power, links.radius)
            for other in each(others & (found <= links.radius)):
                joined |= union(parents, root, tile * LANES + other)
                if owner != MIXED:
                    break
    if joined or owner >= 0:
        _common_root(links, leaf)


@bare
def _common_root(links: _Links, leaf: int) -> int:
    """Point a leaf's core points straight at their roots, and return its owner."""
    owner = EMPTY
    for lane in each(links.cores[leaf]):
        root = shorten(links.parents, leaf * LANES + lane)
        owner = root if owner in (EMPTY, root) else MIXED
    return owner
