"""Trees held as an array of parents. Node 0 is the root and its own parent; parents come first."""

import numpy as np

from clusterctl.core.arrays import Bools, Floats, Ints
from clusterctl.core.jit.lanes import bare


def contract(parent: Ints, kept: Bools) -> tuple[Ints, Ints, Ints]:
    """The tree of the root and the marked nodes.

    Returns those nodes, their new parents, and the new number of each old node's lowest kept
    ancestor, which may be itself.
    """
    nodes, parents, home = (np.empty(len(parent), np.int64) for _ in range(3))
    count = _contract(parent, kept, nodes, parents, home)
    return nodes[:count], parents[:count], home


def owners(parent: Ints, nodes: Ints) -> Ints:
    """For each node, the position in `nodes` of its highest ancestor there, or -1."""
    owner = np.full(len(parent), -1)
    owner[nodes] = np.arange(len(nodes))
    _copy_from_ancestors(parent, owner)
    return owner


def children(parent: Ints) -> Ints:
    """How many children each node has."""
    return np.bincount(parent[1:], minlength=len(parent))


def sums_under(parent: Ints, values: Floats | Ints | Bools) -> Floats:
    """The sum of the values in each node's subtree."""
    sums = values.astype(np.float64)
    _sum_upwards(parent, sums)
    return sums


def least_under(parent: Ints, values: Floats | Ints) -> Floats:
    """The least value in each node's subtree."""
    least = values.astype(np.float64)
    _minimum_upwards(parent, least)
    return least


@bare
def _contract(parent: Ints, kept: Bools, nodes: Ints, parents: Ints, home: Ints) -> int:
    nodes[0] = parents[0] = home[0] = 0
    count = 1
    for node in range(1, len(parent)):  # without a branch, which would be mispredicted
        nodes[count], parents[count] = node, home[parent[node]]
        home[node] = count if kept[node] else parents[count]
        count += kept[node]
    return count


@bare
def _copy_from_ancestors(parent: Ints, owner: Ints) -> None:
    for node in range(1, len(parent)):
        if owner[parent[node]] >= 0:
            owner[node] = owner[parent[node]]


@bare
def _sum_upwards(parent: Ints, values: Floats) -> None:
    for node in range(len(parent) - 1, 0, -1):
        values[parent[node]] += values[node]


@bare
def _minimum_upwards(parent: Ints, values: Floats) -> None:
    for node in range(len(parent) - 1, 0, -1):
        values[parent[node]] = min(values[parent[node]], values[node])
