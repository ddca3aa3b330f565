"""Disjoint sets of 0..n-1, held in one array: `parents = np.arange(n)` to begin with.

A set's root is its smallest member, whatever the order of the joins. Path halving keeps the
amortised cost of a step logarithmic (Tarjan and van Leeuwen 1984). Threads may share the array: a
root changes only by compare-and-swap, and any other entry only to one of its ancestors.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from clusterctl.core.jit.atomic import compare_and_swap
from clusterctl.core.jit.lanes import bare, step

Parents = NDArray[np.signedinteger[Any]]


@step
def find(parents: Parents, member: int) -> int:
    """The root of a member's set."""
    parent = parents[member]
    while parent != member:
        above = parents[parent]
        if above == parent:  # without a write, which would take the cache line from other threads
            return parent  # type: ignore[no-any-return]
        parents[member], member = above, above
        parent = parents[member]
    return member


@step
def shorten(parents: Parents, member: int) -> int:
    """Point a member straight at its root, and return that."""
    root = find(parents, member)
    if root < parents[member]:
        parents[member] = root
    return root


@step
def union(parents: Parents, left: int, right: int) -> bool:
    """Join two members' sets, and say whether they were apart."""
    while True:
        left, right = find(parents, left), find(parents, right)
        later = max(left, right)
        if left == right or compare_and_swap(parents, later, later, min(left, right)):
            return left != right


@bare
def flatten(parents: Parents) -> None:
    """Point every member straight at its root."""
    for member in range(len(parents)):
        parents[member] = parents[parents[member]]  # a parent comes earlier, so it is done
