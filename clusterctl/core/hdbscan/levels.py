"""The components of the spanning tree at every distance, and the condensed tree that they form.

A *level* is a mutual reachability distance. Edges of one length are one level, so a node may have
many children, and nothing depends on which of several equal trees was found. Condensing joins each
chain of components that only shed noise into one cluster. Both steps take linear time.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from clusterctl.core.arrays import Bools, Floats, Ints
from clusterctl.core.hdbscan.components import components
from clusterctl.core.hdbscan.trees import children, contract, least_under
from clusterctl.core.jit.lanes import bare
from clusterctl.core.spatial.index import SLACK
from clusterctl.core.spatial.links import Links
from clusterctl.errors import DataError

SHORTEST = 1e-290  # below which a sum of inverse distances could overflow


@dataclass(frozen=True, eq=False)
class Levels:
    """A tree of components, the root first. Each is whole from its height up to its parent's."""

    parent: Ints
    height: Floats
    size: Floats  # the weight of its rows
    stability: Floats  # size × (1 / height − 1 / the parent's height)

    @classmethod
    def of(
        cls, edges: Links, core: Floats, weights: Floats, least: float, step: float, copies: float
    ) -> tuple[Self, Ints]:
        """The components that weigh at least `least`, and the lowest one that holds each point.

        The edges ascend. The whole is a component however little it weighs. Nothing parts below
        `step`, and copies of a row count as this far apart, or as far as their nearest neighbour.
        """
        tree = components(edges, core, weights, min(least * SLACK, weights.sum() * (1 - 1e-9)))
        np.maximum(tree.height, step, out=tree.height)
        nodes, parent, home = contract(tree.parent, tree.height < tree.height.take(tree.parent))
        height, size = tree.height.take(nodes), tree.size.take(nodes)
        if not height.all():
            height = np.where(height > 0, height, np.minimum(_tops(parent, height), copies))
        np.maximum(height, SHORTEST, out=height)
        stability = size * (1 / height - 1 / _tops(parent, height))
        return cls(parent, height, size, stability), home.take(tree.entries)

    def heavy(self, least: float) -> tuple[Bools, Bools]:
        """Which components weigh at least `least`, and which of those have such a sibling."""
        heavy = self.size >= least * SLACK
        heavy[0] = True
        forks = np.bincount(self.parent[1:], heavy[1:], len(heavy)) > 1
        return heavy, heavy & forks.take(self.parent)

    def shed_at(self, least: float) -> Floats:
        """Each component's height or, if it weighs under `least`, its first heavy ancestor's."""
        nodes, _, home = contract(self.parent, self.size >= least * SLACK)
        return self.height.take(nodes).take(home)

    def only(self, kept: Bools, counted: Bools) -> tuple["Levels", Ints, Ints]:
        """As `contract`. A kept component is prolonged by the counted ones that fold into it."""
        nodes, parent, home = contract(self.parent, kept)
        height, stability = self.height.take(nodes), np.zeros(len(nodes))
        _fold(self.height, self.stability, counted, home, height, stability)
        return Levels(parent, height, self.size.take(nodes), stability), nodes, home


@dataclass(frozen=True, eq=False)
class CondensedTree:
    """The candidate clusters, the root first."""

    parent: Ints
    bottom: Floats  # the level below which each splits or vanishes
    size: Floats
    stability: Floats

    def __post_init__(self) -> None:
        nodes = np.arange(self.parent.size)
        arrays = self.parent, self.bottom, self.size, self.stability
        if not len(nodes) or any(array.shape != nodes.shape for array in arrays):
            raise DataError("a condensed tree needs a parent, bottom, size and stability per node")
        if ((self.parent < 0) | (self.parent >= np.maximum(nodes, 1)) | (self.bottom <= 0)).any():
            raise DataError("a condensed tree's parents must come first, at positive levels")

    @property
    def top(self) -> Floats:
        """The level at which each cluster joins its siblings. The root's is infinite."""
        return _tops(self.parent, self.bottom)

    @property
    def leaves(self) -> Ints:
        """The clusters that never split."""
        return np.flatnonzero(children(self.parent) == 0)

    @property
    def densest(self) -> Floats:
        """The lowest level that anything in each cluster lasts to."""
        return least_under(self.parent, self.bottom)


def condense(levels: Levels, least: float) -> tuple[CondensedTree, Ints, Ints]:
    """The clusters that weigh at least `least`, their first components, and each component's."""
    heavy, starts = levels.heavy(least)
    clusters, nodes, home = levels.only(starts, heavy)
    tree = CondensedTree(clusters.parent, clusters.height, clusters.size, clusters.stability)
    return tree, nodes, home


def _tops(parent: Ints, height: Floats) -> Floats:
    tops = height.take(parent)
    tops[0] = np.inf
    return tops


@bare
def _fold(
    height: Floats, stability: Floats, counted: Bools, home: Ints, lowest: Floats, total: Floats
) -> None:
    for node in range(len(home)):
        if counted[node]:
            lowest[home[node]] = min(lowest[home[node]], height[node])
            total[home[node]] += stability[node]
