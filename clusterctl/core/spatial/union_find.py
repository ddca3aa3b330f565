"""Disjoint sets of 0..n-1, held in one array: `parents = np.arange(n)` to begin with.

A set's root is its smallest member, whatever the order of the joins. Path halving keeps the
amortised cost of a step logarithmic (Tarjan and van Leeuwen 1984).
"""

from clusterctl.core.arrays import Ints
from clusterctl.core.spatial.lanes import bare, step


@step
def find(parents: Ints, member: int) -> int:
    """The root of a member's set."""
    while parents[member] != member:
        parents[member] = parents[parents[member]]
        member = parents[member]
    return member


@step
def union(parents: Ints, left: int, right: int) -> bool:
    """Join two members' sets, and say whether they were apart."""
    left, right = find(parents, left), find(parents, right)
    parents[max(left, right)] = min(left, right)
    return left != right


@bare
def flatten(parents: Ints) -> None:
    """Point every member straight at its root."""
    for member in range(len(parents)):
        parents[member] = parents[parents[member]]  # a parent comes earlier, so it is done
