"""HDBSCAN as its definition reads, on the whole distance matrix, for the tests to compare with."""

from dataclasses import dataclass, field

import numpy as np
from scipy.sparse.csgraph import connected_components


@dataclass
class Cluster:
    rows: np.ndarray
    top: float
    children: list = field(default_factory=list)
    bottom: float = np.inf
    stability: float = 0.0

    @property
    def densest(self):
        return min([self.bottom, *(child.densest for child in self.children)])

    def best(self):
        """The most stable disjoint clusters in this one."""
        below = [each for child in self.children for each in child.best()]
        return [self] if self.stability >= sum(each.stability for each in below) else below

    def leaves(self):
        return [each for child in self.children for each in child.leaves()] or [self]


def reachability(distances, min_samples):
    """Mutual reachability, with the core distances on the diagonal."""
    core = np.sort(distances, axis=1)[:, min_samples - 1]
    return np.maximum(distances, np.maximum.outer(core, core))


def condensed(reach, size):
    """The root, and the cluster and level at which each row is shed."""
    last, levels = np.empty(len(reach), object), np.empty(len(reach))

    def grow(cluster):
        rows, above = cluster.rows, cluster.top
        for level in _joining_levels(reach[np.ix_(rows, rows)]):
            linked = reach[np.ix_(rows, rows)] < level
            parts = connected_components(linked)[1]
            pieces = [rows[(parts == part) & linked.diagonal()] for part in np.unique(parts)]
            big = [piece for piece in pieces if len(piece) >= size]
            if len(big) == 1 and len(big[0]) == len(rows):
                continue
            cluster.stability += len(rows) * (1 / level - 1 / above) if level else 0
            cluster.bottom, last[rows], levels[rows], above = level, cluster, level, level
            if len(big) != 1:
                cluster.children = [grow(Cluster(piece, level)) for piece in big]
                return cluster
            rows = big[0]
        raise AssertionError("below its lowest level, nothing is left of a cluster")

    return grow(Cluster(np.arange(len(reach)), np.inf)), last, levels


def _joining_levels(reach):
    """The levels at which any two rows become connected, descending."""
    for via in range(len(reach)):
        reach = np.minimum(reach, np.maximum.outer(reach[:, via], reach[via]))
    return np.unique(reach)[::-1]


def partition(labels):
    """The clusters as a set of sets of rows, whatever their numbers."""
    return {frozenset(np.flatnonzero(labels == label)) for label in set(labels) - {-1}}
