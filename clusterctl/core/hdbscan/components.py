"""The components that form as the edges of the spanning tree are added, shortest first.

Only those that are heavy enough to be clusters become nodes. A lighter one keeps its points in a
ring, and gives them all to the first node that takes it in. Time is almost linear.
"""

from typing import NamedTuple

import numpy as np

from clusterctl.core.arrays import Floats, Ints
from clusterctl.core.jit.lanes import bare
from clusterctl.core.jit.prefetch import AHEAD, prefetch
from clusterctl.core.spatial.links import Links
from clusterctl.core.spatial.union_find import find

LIGHT = -1


class Components(NamedTuple):
    """A tree with the root first, in which a node may be as high as its parent."""

    parent: Ints
    height: Floats
    size: Floats
    entries: Ints  # the lowest node that holds each point


def components(edges: Links, core: Floats, weights: Floats, least: float) -> Components:
    """Those that weigh `least` or more, as the whole must. A point is one from its core up."""
    count, alone = len(core), np.flatnonzero(weights >= least)
    room = count - 1 + len(alone)
    parent, entries = np.empty(room, np.int64), np.empty(count, np.int64)
    tree = Components(parent, np.empty(room), np.empty(room), entries)
    tree.height[count - 1 :], tree.size[count - 1 :] = core[alone], weights[alone]
    nodes = np.full(count, LIGHT)
    tree.entries[alone] = nodes[alone] = np.arange(count - 1, room)
    root = _join(edges, np.arange(count), np.arange(count), nodes, weights.copy(), least, tree)
    parent[root] = root
    parent[root:] -= root
    entries -= root
    return Components(parent[root:], tree.height[root:], tree.size[root:], entries)


@bare
def _join(
    edges: Links, sets: Ints, ring: Ints, nodes: Ints, sizes: Floats, least: float, tree: Components
) -> int:
    """Number the new nodes downwards, and return the last. `nodes` and `sizes` go by set."""
    node = len(edges.height)
    for edge in range(len(edges.height)):
        coming = edges.first[min(edge + AHEAD, len(edges.height) - 1)]
        prefetch(sizes, coming)  # the other end and both roots are mostly close by
        for array in (sets, ring, nodes):
            prefetch(array, coming)
        one, other = find(sets, edges.first[edge]), find(sets, edges.second[edge])
        root, size = min(one, other), sizes[one] + sizes[other]
        sets[max(one, other)], sizes[root] = root, size
        if size < least:
            ring[one], ring[other] = ring[other], ring[one]
            continue
        node -= 1
        tree.height[node], tree.size[node] = edges.height[edge], size
        for part in (one, other):
            if nodes[part] != LIGHT:
                tree.parent[nodes[part]] = node
                continue
            tree.entries[part], point = node, ring[part]
            while point != part:
                tree.entries[point], point = node, ring[point]
        nodes[root] = node
    return node
