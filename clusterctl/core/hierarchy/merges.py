"""A binary tree of merges, numbered as SciPy numbers it.

The n leaves are nodes 0..n-1, and merge i makes node n + i. Children therefore come before their
parents, and every walk of the tree is a plain loop, however deep the tree is.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from clusterctl.core.arrays import Bools, Floats, Ints
from clusterctl.core.jit.lanes import bare
from clusterctl.core.spatial.links import Links
from clusterctl.core.spatial.union_find import find


@dataclass(frozen=True, eq=False)
class Merges:
    """The n - 1 merges of n leaves. `left` is the lower-numbered child."""

    left: Ints
    right: Ints
    height: Floats
    size: Ints

    @classmethod
    def of(cls, links: Links) -> Self:
        """Number the nodes that the links make."""
        count = len(links.height) + 1
        left, right = np.empty((2, count - 1), np.int64)
        sizes = np.ones(2 * count - 1, np.int64)
        _number(links.first, links.second, np.arange(count), np.arange(count), left, right, sizes)
        return cls(left, right, links.height, sizes[count:])

    @property
    def leaves(self) -> int:
        """The number of leaves."""
        return len(self.height) + 1

    def as_linkage(self) -> Floats:
        """The (n - 1) × 4 matrix that `scipy.cluster.hierarchy` takes."""
        return np.column_stack([self.left, self.right, self.height, self.size])

    def highest_below(self) -> Floats:
        """The greatest height at or under each merge: its own, unless the tree has inversions."""
        highest_below = np.concatenate([np.zeros(self.leaves), self.height])
        _raise_to_children(self.left, self.right, highest_below)
        return highest_below[self.leaves :]

    def tops(self, made: Bools) -> Ints:
        """Each node's highest ancestor, when only the marked merges are made."""
        tops = np.arange(2 * self.leaves - 1)
        _copy_from_ancestors(self.left, self.right, made, tops)
        return tops


@bare
def _number(
    first: Ints, second: Ints, sets: Ints, nodes: Ints, left: Ints, right: Ints, sizes: Ints
) -> None:
    for merge in range(len(first)):
        one, other = find(sets, first[merge]), find(sets, second[merge])
        left[merge], right[merge] = min(nodes[one], nodes[other]), max(nodes[one], nodes[other])
        root, node = min(one, other), len(sets) + merge
        sets[max(one, other)], nodes[root] = root, node
        sizes[node] = sizes[left[merge]] + sizes[right[merge]]


@bare
def _raise_to_children(left: Ints, right: Ints, heights: Floats) -> None:
    for merge in range(len(left)):
        node = len(left) + 1 + merge
        heights[node] = max(heights[node], heights[left[merge]], heights[right[merge]])


@bare
def _copy_from_ancestors(left: Ints, right: Ints, made: Bools, tops: Ints) -> None:
    for merge in range(len(left) - 1, -1, -1):
        if made[merge]:
            tops[left[merge]] = tops[right[merge]] = tops[len(left) + 1 + merge]
