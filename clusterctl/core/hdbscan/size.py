"""Choosing the minimum cluster size, from one tree.

Sizes are tried in steps of √2, and the clusters that each would select are judged by their
evidence. The tree is thinned as the size grows, so that the whole search takes linear time.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from clusterctl.core.arrays import Floats
from clusterctl.core.hdbscan.evidence import CERTAIN, CHANCE
from clusterctl.core.hdbscan.levels import CondensedTree, Levels, condense
from clusterctl.core.hdbscan.select import highest_splits, select
from clusterctl.core.spatial.index import SLACK
from clusterctl.settings.methods.hdbscan import Selection

MULTIPLICITY = 1.75  # the evidence needed for each factor of e by which a cluster is less than all
PEAKED, FLAT = -1, 3  # and beyond that: an even spread has larger chance clumps than a slope has


class Candidate(NamedTuple):
    """A minimum cluster size, its condensed tree, and the evidence for each cluster there."""

    size: int
    tree: CondensedTree
    evidence: Floats


def best_size(levels: Levels, evidence: Floats, least: int, rule: Selection) -> int | None:
    """The size that yields the most clusters beyond chance, or None if the rows are one group."""
    best, choice = -math.inf, None
    for candidate in _candidates(levels, evidence, least):
        chosen = select(candidate.tree, rule)
        found, sizes = candidate.evidence[chosen], candidate.tree.size[chosen]
        if (score := (np.minimum(found, CERTAIN) - CHANCE).sum()) > best:
            # The smaller a clump, the more places there were for one to arise.
            excess = found - MULTIPLICITY * np.log(levels.size[0] / sizes)
            peaked = (found > np.sqrt(sizes) + 1).any()  # density varies by a factor of e
            real = excess > (PEAKED if peaked else FLAT)
            best, choice = score, candidate.size if real.sum() > 1 else None
    return choice


def best_size_for(levels: Levels, evidence: Floats, least: int, k: int) -> int:
    """The size whose k highest clusters have the greatest product of weight and √evidence.

    Too small a size spends clusters on outliers, and too large a one cuts true clusters in two.
    """
    best, choice = -math.inf, least
    for size, tree, found in _candidates(levels, evidence, least):
        if len(tree.leaves) < k:
            break
        chosen = highest_splits(tree, k, np.zeros(len(found)))
        if (score := np.log(tree.size[chosen] * np.sqrt(1 + found[chosen])).sum()) >= best:
            best, choice = score, size
    return choice


def _candidates(levels: Levels, evidence: Floats, least: int) -> Iterator[Candidate]:
    """The sizes from `least` up, for as long as the tree splits."""
    steps = np.arange(2 * math.log2(max(levels.size[0] / least, 2)))
    sizes = np.unique(np.round(least * 2 ** (steps / 2)))
    grade = np.searchsorted(sizes * SLACK, levels.size, "right")
    for size in sizes:
        # A component that no later size can tell from its parent folds into it.
        heavy, starts = levels.heavy(size)
        levels, nodes, _ = levels.only(starts | heavy & (grade != grade.take(levels.parent)), heavy)
        evidence, grade = evidence.take(nodes), grade.take(nodes)
        tree, firsts, _ = condense(levels, size)
        if len(firsts) == 1:
            return
        yield Candidate(int(size), tree, evidence.take(firsts))
