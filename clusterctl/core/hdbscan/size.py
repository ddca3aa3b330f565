"""Choosing the minimum cluster size: the one that yields the most clusters that are not chance.

Even in uniform noise, rows clump. But a chance clump of s rows falls apart almost as soon as it has
parted from the rest: it halves within a fall in log density of the order of 1 / √s. So that fall,
times √s, is a cluster's *evidence*, and reads like a z-score. Sizes are tried in steps of √2. Each
selected cluster scores its evidence less what chance could give, and the best total wins.

The tree is thinned as the size grows, so that the whole search takes linear time.
"""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from clusterctl.core.arrays import Floats, Ints
from clusterctl.core.hdbscan.levels import SLACK, Levels, condense
from clusterctl.core.hdbscan.select import select
from clusterctl.core.hdbscan.trees import sums_under
from clusterctl.core.spatial.index import Index
from clusterctl.core.spatial.lanes import bare
from clusterctl.core.spatial.neighbours import core_distances
from clusterctl.settings.hdbscan import Selection

CHANCE = 3.5  # the evidence that a clump in one Gaussian or uniform cloud seldom reaches
CERTAIN = 3 * CHANCE  # beyond which more evidence for one cluster cannot outvote the others
NEAR, FAR = 5, 10  # the neighbours whose distances show the data's dimension and regularity
SAMPLE = 600


class Choice(NamedTuple):
    """A minimum cluster size, and whether it gives at least two clusters that are not chance."""

    size: int
    splits: bool


def choose_size(
    levels: Levels, entries: Ints, index: Index, rows: Floats, least: int, rule: Selection
) -> Choice:
    """The best size from `least` up. `entries` and `rows` follow the index's points."""
    if index.count <= FAR:  # too few distinct rows to tell what chance looks like
        return Choice(least, len(condense(levels, least)[0].parent) > 1)
    evidence = _evidence(levels, entries, *_texture(index, rows))
    best, choice = -math.inf, Choice(least, False)
    for size, chosen in _selections(levels, least, rule):
        score = (np.minimum(evidence[chosen], CERTAIN) - CHANCE).sum()
        if score > best:
            best, choice = score, Choice(size, (evidence[chosen] > CHANCE).sum() > 1)
    return choice if choice.splits else Choice(least, False)


def _selections(levels: Levels, least: int, rule: Selection) -> Iterator[tuple[int, Ints]]:
    """Each size that splits the tree, and the first components of the clusters that it selects."""
    steps = np.arange(2 * math.log2(max(levels.size[0] / least, 2)))
    sizes = np.unique(np.round(least * 2 ** (steps / 2)))
    names, grade = np.arange(len(levels.size)), np.searchsorted(sizes * SLACK, levels.size, "right")
    for size in sizes:
        # A component that no later size tells from its parent folds into it.
        heavy, starts = levels.heavy(size)
        kept = starts | heavy & (grade != grade.take(levels.parent))
        levels, nodes, _ = levels.only(kept, heavy)
        names, grade = names.take(nodes), grade.take(nodes)
        tree, firsts, _ = condense(levels, size)
        if len(firsts) == 1:
            return
        yield int(size), names[firsts[select(tree, rule)]]


def _evidence(levels: Levels, entries: Ints, dimension: float, precision: float) -> Floats:
    """The evidence for a cluster that starts at each component."""
    halves = np.arange(len(levels.parent))
    _find_halves(levels.parent, levels.size, np.full(len(halves), -1), halves)
    fall = np.log(levels.height.take(levels.parent) / levels.height.take(halves))
    # Copies and weights are no further witnesses. Nor is the length of a filament: one gap cuts it.
    points = sums_under(levels.parent, np.bincount(entries, minlength=len(halves)) * 1.0)
    if dimension < 2:
        points = np.minimum(points, FAR * points ** max(dimension - 1, 0))
    return precision * fall * np.sqrt(points)  # type: ignore[no-any-return]


def _texture(index: Index, rows: Floats) -> tuple[float, float]:
    """The data's local dimension, and the factor from log distance to log density.

    For rows that fall at random these are equal (Levina and Bickel 2004). The factor is taken from
    the scatter, so it is larger for evenly spread rows, in which a smaller dip means something.
    """
    sample = rows[:: index.count // SAMPLE + 1]
    distinct = replace(index, weights=np.ones(index.count))
    near, far = (core_distances(distinct, rank, sample) for rank in (NEAR, FAR))
    ratios = np.log(far[near > 0] / near[near > 0]) if near.any() else np.zeros(1)
    steps = 1 / np.arange(NEAR - 1, FAR - 1)  # of each log ratio, if random and in one dimension
    dimension = steps.sum() / max(ratios.mean(), 1e-3)
    return dimension, math.sqrt(np.square(steps).sum()) / max(ratios.std(), 1e-3)


@bare
def _find_halves(parent: Ints, size: Floats, heir: Ints, halves: Ints) -> None:
    """The lowest component under each that still has over half of its weight."""
    for node in range(len(parent) - 1, -1, -1):
        if heir[node] >= 0:
            halves[node] = halves[heir[node]]
            while 2 * size[halves[node]] <= size[node]:
                halves[node] = parent[halves[node]]
        if 2 * size[node] > size[parent[node]]:
            heir[parent[node]] = node
