"""Choosing disjoint clusters from a condensed tree. Each rule returns their nodes, ascending."""

import numpy as np

from clusterctl.core.arrays import Bools, Floats, Ints
from clusterctl.core.hdbscan.levels import CondensedTree
from clusterctl.core.hdbscan.trees import least_under, owners, sums_under
from clusterctl.core.jit.lanes import bare
from clusterctl.settings.methods.hdbscan import Selection

ROOT = np.zeros(1, np.int64)


def select(tree: CondensedTree, rule: Selection, allow_root: bool = False) -> Ints:
    """The leaves, or the clusters of greatest total stability (excess of mass)."""
    marked = np.zeros(len(tree.parent), np.bool_)
    if rule == "leaf":
        marked[tree.leaves] = True
    else:
        _excess_of_mass(tree.parent, tree.stability, np.zeros(len(marked)), marked)
    marked[0] &= allow_root
    return _highest(tree, marked)


def join_within(tree: CondensedTree, chosen: Ints, distance: float, allow_root: bool) -> Ints:
    """Replace the chosen clusters that meet others within `distance` by their unions."""
    marked = np.zeros(len(tree.parent), np.bool_)
    marked[chosen] = True
    marked |= (tree.bottom <= distance) & (sums_under(tree.parent, marked) > 0)
    marked[0] &= allow_root
    return _highest(tree, marked)


def highest_splits(tree: CondensedTree, k: int, rank: Floats | Ints) -> Ints:
    """The k clusters that the highest splits leave, in a tree with at least k leaves.

    At each split the largest child carries its parent on, and the others are branches, of which the
    first k - 1 are kept. Ties go to the larger one, then to the one that holds the least `rank`.
    """
    order = np.lexsort((least_under(tree.parent, rank), -tree.size, -tree.top))[1:]
    forks, firsts = np.unique(tree.parent[order], return_index=True)
    branches = np.delete(order, firsts)[: k - 1]
    largest = order[firsts][np.searchsorted(forks, tree.parent[branches])]
    kept = np.zeros(len(tree.parent), np.bool_)
    kept[np.concatenate([ROOT, branches, largest])] = True
    return np.flatnonzero(kept & (sums_under(tree.parent, kept) == 1))


def _highest(tree: CondensedTree, marked: Bools) -> Ints:
    """The marked nodes that have no marked ancestor."""
    nodes = np.flatnonzero(marked)
    return nodes.compress(owners(tree.parent, nodes)[nodes] == np.arange(len(nodes)))


@bare
def _excess_of_mass(parent: Ints, stability: Floats, below: Floats, marked: Bools) -> None:
    """Mark each node that is as stable as the best choice among its descendants."""
    for node in range(len(parent) - 1, -1, -1):
        marked[node] = stability[node] >= below[node]
        below[parent[node]] += max(stability[node], below[node])
