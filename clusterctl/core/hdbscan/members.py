"""Which rows belong to the selected clusters: their own, their fringes, and assigned noise.

HDBSCAN ends a cluster at the level at which it touches another. Between overlapping groups that is
well inside the crowd, and half of the table may be called noise. The *fringe* takes the edges of
the spanning tree on upwards, shortest first, so long as they join no two clusters and are within a
multiple of the typical level of the cluster that they extend. Time is linear.
"""

import numpy as np

from clusterctl.core.arrays import NOISE, Floats, Ints
from clusterctl.core.jit.lanes import bare
from clusterctl.core.spatial.index import Index
from clusterctl.core.spatial.links import Links
from clusterctl.core.spatial.nearest import nearest
from clusterctl.core.spatial.union_find import find, flatten

FRINGE = 3.0  # in a plane, a ninth of the typical density: about 95% of a Gaussian


def typical_levels(groups: Ints, levels: Floats, weights: Floats, count: int) -> Floats:
    """The geometric mean level of each group's points. Group -1 is left out."""
    bins = groups + 1
    logs = np.bincount(bins, weights * np.log(levels), count + 1)[1:]
    # Rounded up, so that on a grid a gap of exactly so many steps is within so many levels.
    return np.exp(logs / np.bincount(bins, weights, count + 1)[1:] + 1e-12)


def with_fringes(groups: Ints, edges: Links, limits: Floats) -> Ints:
    """Each point's group, or -1, after group i has grown along edges of up to `limits[i]`."""
    loose = groups == NOISE
    edges = edges.take(np.flatnonzero(loose.take(edges.first) | loose.take(edges.second)))
    sets, groups = np.arange(len(groups)), groups.copy()
    _grow(edges, limits, sets, groups)
    flatten(sets)
    return groups.take(sets)


def with_noise_assigned(groups: Ints, index: Index) -> Ints:
    """Each row's group, or for noise that of the nearest row that has one."""
    rows, inside, assigned = index.rows, groups != NOISE, groups.copy()
    members = Index.of(rows[inside], index.metric)
    assigned[~inside] = groups[inside][members.first[nearest(members, rows[~inside])[0]]]
    return assigned


@bare
def _grow(edges: Links, limits: Floats, sets: Ints, groups: Ints) -> None:
    for edge in range(len(edges.height)):
        one, other = find(sets, edges.first[edge]), find(sets, edges.second[edge])
        group = max(groups[one], groups[other])
        if min(groups[one], groups[other]) == NOISE and (
            group == NOISE or edges.height[edge] <= limits[group]
        ):
            sets[max(one, other)], groups[min(one, other)] = min(one, other), group
