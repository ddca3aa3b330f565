"""The k-distance curve, and the eps that it suggests.

A row's k-distance is the least eps that makes it a core row. Sorted, these rise slowly through the
clusters and then steeply through the noise. The knee between the two is where the curve lies
farthest below the straight line between its ends (Satopää, Albrecht, Irwin and Raghavan 2011).
At the knee itself most rows are core, but thin clusters can still fall apart at chance gaps. So a
few radii from there upwards are tried, and eps is taken where the number of clusters holds longest.
"""

import math
from dataclasses import dataclass
from itertools import groupby
from typing import Self

import numpy as np

from clusterctl.core.arrays import Floats
from clusterctl.core.dbscan.cores import as_flags, find_cores
from clusterctl.core.dbscan.linking import link_cores
from clusterctl.core.preparation.discrete import FEW, are_places, spacings
from clusterctl.core.progress import Progress, silent
from clusterctl.core.spatial.index import Index
from clusterctl.core.spatial.neighbours import core_distances
from clusterctl.core.spatial.walk import reporter

MOST_MEASURED = 20_000  # points, spread evenly through the tree, each measured against all
FEWEST_POINTS = 10  # that make a curve, when all others are core at any eps
OUTLYING = 0.01  # the share of the rows that is left off the top, lest one far row set the scale
VOLUMES = (1, 1.41, 2, 2.83, 4)  # of the balls that are tried, beside that at the knee
SIZEABLE = 0.01  # the share of the rows that makes a cluster count in a trial


@dataclass(frozen=True)
class KDistances:
    """Ascending k-distances, and the share of the rows that are core at each."""

    distances: Floats
    shares: Floats

    @classmethod
    def of(cls, index: Index, min_samples: int, progress: Progress = silent) -> Self:
        """The curve of an index's rows."""
        chosen = slice(None, None, -(-index.count // MOST_MEASURED))
        sample = index.rows[chosen] if index.count > MOST_MEASURED else None
        distances = core_distances(index, min_samples, sample, progress)
        order = np.argsort(distances, kind="stable")
        totals = index.weights[chosen][order].cumsum()
        return cls(distances[order], totals / totals[-1])

    def knee(self) -> float:
        """The distance at the knee. Rows with k copies say nothing of eps, and are left out."""
        copies = np.searchsorted(self.distances, 0.0, side="right")
        if copies and len(self.distances) - copies < FEWEST_POINTS:
            return 0.0
        below = self.shares[copies - 1] if copies else 0.0
        shares = (self.shares[copies:] - below) / ((1 - below) or 1.0)
        kept = max(int(np.searchsorted(shares, 1 - OUTLYING, side="right")), 1)
        distances, shares = self.distances[copies:][:kept], shares[:kept]
        rise, run = distances[-1] - distances[0], shares[-1] - shares[0]
        return float(distances[np.argmax(shares * rise - distances * run)])


def choose_eps(index: Index, curve: KDistances, min_samples: int, progress: Progress) -> float:
    """The middle of the longest run of trials with as many sizeable clusters; the first if tied."""
    knee, least = curve.knee(), SIZEABLE * index.weights.sum()
    if not knee and index.count > FEW and not are_places(index, min_samples):
        knee = float(np.median(spacings(index, 2)))  # repeated values on a grid: join its steps

    def clusters(eps: float) -> int:
        radius, report = index.metric.reduce(eps), reporter(progress, f"trying eps {eps:g}")
        cores = find_cores(index, radius, min_samples, report)
        weights = index.weights * as_flags(cores, index.count)
        return int((np.bincount(link_cores(index, cores, radius, report), weights) >= least).sum())

    width = index.rows.shape[1]
    trials = sorted({_rounded_up(knee * volume ** (1 / width)) for volume in VOLUMES})
    steadiest = max((list(run) for _, run in groupby(trials, clusters)), key=len)
    return steadiest[len(steadiest) // 2]


def _rounded_up(distance: float) -> float:
    """The next number of three digits: easy to type again, and clear of the ties at `distance`."""
    if distance == 0:
        return 0.0
    exponent = math.floor(math.log10(distance)) - 2
    return float(f"{math.floor(distance / 10.0**exponent + 1e-6) + 1}e{exponent}")
