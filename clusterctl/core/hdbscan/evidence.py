"""How far each cluster is from being a chance clump.

Even in uniform noise, rows clump. But a chance clump of s rows falls apart almost as soon as it has
parted from the rest: it halves within a fall in log density of the order of 1 / √s. So that fall,
times √s, is a cluster's *evidence*, and reads roughly like a z-score. Time is linear.
"""

import math

import numpy as np

from clusterctl.core.arrays import Floats, Ints
from clusterctl.core.hdbscan.levels import Levels
from clusterctl.core.hdbscan.trees import sums_under
from clusterctl.core.jit.lanes import bare
from clusterctl.core.preparation.discrete import FEW, spacings
from clusterctl.core.spatial.index import Index

NEAR, FAR = 5, 10  # the neighbours whose distances show the data's dimension and regularity
CHANCE = 3.5  # the evidence that a clump in a Gaussian or uniform cloud seldom reaches
CERTAIN = 3 * CHANCE  # beyond which more evidence for one cluster cannot outvote the others
PLAIN_GAP = 3  # times a cluster's widest gap: one so far from the rest is certain, however small


def evidence(levels: Levels, entries: Ints, index: Index) -> Floats:
    """The evidence for a cluster that starts at each component, given each point's lowest."""
    if index.count <= FEW:  # too few to tell what chance looks like, so each is taken as it is
        return np.full(len(levels.parent), 1e3)
    dimension, precision = _local_dimension(index)
    halves = np.arange(len(levels.parent))
    _find_halves(levels.parent, levels.size, np.full(len(halves), -1), halves)
    fall = np.log(levels.height.take(levels.parent) / levels.height.take(halves))
    # Only distinct points count, and of a filament only its width, since one gap cuts it.
    points = sums_under(levels.parent, np.bincount(entries, minlength=len(halves)))
    if dimension < 2:
        points = np.minimum(points, FAR * points ** max(dimension - 1, 0))
    found = precision * fall * np.sqrt(points)
    apart = np.flatnonzero(levels.height.take(levels.parent) > PLAIN_GAP * levels.height)
    found[apart] = np.maximum(found[apart], CERTAIN * (points[apart] >= NEAR - 2))
    return found


def _local_dimension(index: Index) -> tuple[float, float]:
    """The data's local dimension, and the factor from log distance to log density.

    For rows that fall at random these are equal (Levina and Bickel 2004). The factor is taken from
    the scatter, so it is larger for evenly spread rows, in which a smaller dip means something.
    """
    near, far = spacings(index, NEAR), spacings(index, FAR)
    ratios = np.log(far[near > 0] / near[near > 0]) if near.any() else np.zeros(1)
    steps = 1 / np.arange(NEAR - 1, FAR - 1)  # of each log ratio, if random and in one dimension
    dimension = steps.sum() / max(ratios.mean(), 1e-3)
    return dimension, math.sqrt(np.square(steps).sum()) / max(ratios.std(), 1e-3)


@bare
def _find_halves(parent: Ints, size: Floats, largest_child: Ints, halves: Ints) -> None:
    """The lowest component under each that still has over half of its weight."""
    for node in range(len(parent) - 1, -1, -1):
        if largest_child[node] >= 0:
            halves[node] = halves[largest_child[node]]
            while 2 * size[halves[node]] <= size[node]:
                halves[node] = parent[halves[node]]
        if 2 * size[node] > size[parent[node]]:
            largest_child[parent[node]] = node
