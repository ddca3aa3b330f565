"""The silhouette (Rousseeuw 1987): how much nearer a row is to its own cluster than to the next.

Rows are sorted by cluster, and each pair is measured once and credited to both of its rows. A
cluster's sums are folded into a running minimum as soon as they are whole. So time is O(n² d) and
memory is O(n d). Beyond `EXACT_ROWS`, a seeded sample of every cluster stands for the table.
"""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from clusterctl.core.arrays import Floats
from clusterctl.core.metrics.bands import Band, band_measure
from clusterctl.core.metrics.groups import Groups
from clusterctl.core.progress import Progress, silent
from clusterctl.core.spatial.distances import Metric
from clusterctl.core.threads import in_parallel

BAND = 256  # rows of one cluster that are measured in one call


@dataclass(frozen=True)
class Silhouette:
    """Silhouettes, from -1 to 1: of the table, of its k clusters, and of the m rows measured."""

    mean: float
    clusters: NDArray[Any]  # k labels, ascending
    sizes: Floats  # k weights, in the whole table
    means: Floats  # k
    values: list[Floats]  # for each cluster, those of its measured rows
    sampled: bool

    @property
    def rows(self) -> int:
        """How many rows were measured."""
        return sum(map(len, self.values))


def silhouette(
    rows: ArrayLike,
    labels: ArrayLike,
    metric: Metric = Metric(),
    *,
    weights: ArrayLike | None = None,
    seed: int = 0,
    progress: Progress = silent,
) -> Silhouette:
    """The silhouettes of n × d rows. Noise is set aside, and a row alone in its cluster has 0."""
    whole = Groups.of(rows, labels, weights)
    groups = whole.measured(seed)
    own, other = _distances(groups, metric, progress)
    neighbours = groups.sizes[groups.owners] - np.minimum(groups.weights, 1.0)
    with np.errstate(divide="ignore", invalid="ignore"):
        own /= neighbours
        values = np.nan_to_num((other - own) / np.maximum(own, other))
    means = groups.average(values)
    mean = float(np.average(means, weights=whole.sizes))
    parts = np.split(values, groups.edges[1:-1])
    return Silhouette(mean, whole.names, whole.sizes, means, parts, groups is not whole)


def _distances(groups: Groups, metric: Metric, progress: Progress) -> tuple[Floats, Floats]:
    """Each row's total distance to its own cluster, and its least mean distance to another."""
    edges, sizes, count = groups.edges, groups.sizes, len(groups.rows)
    bands = [
        Band(cluster, start, min(start + BAND, end))
        for cluster, (first, end) in enumerate(pairwise(edges.tolist()))
        for start in range(first, end, BAND)
    ]
    measure = band_measure(groups, metric)
    own, other, pending = np.zeros(count), np.full(count, np.inf), np.zeros(count)
    for (cluster, start, stop), (sums, later, *_) in zip(
        bands, in_parallel(measure, bands), strict=True
    ):
        band = slice(start, stop)
        own[band] = sums[:, cluster] + pending[band]
        onward = (sums / sizes)[:, cluster + 1 :].min(axis=1, initial=np.inf)
        other[band] = np.minimum(other[band], onward)
        pending[stop:] += later[stop:]
        if stop == edges[cluster + 1]:
            np.minimum(other[stop:], pending[stop:] / sizes[cluster], out=other[stop:])
            pending[stop:] = 0.0
        progress("silhouette", count**2 - (count - stop) ** 2, count**2)
    return own, other
